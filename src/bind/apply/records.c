// The records lie in one array. The index has the number of a shared object's, so that a `$ref`
// needs no search, and a hash table has the numbers of the rest.
#include "bind/apply/records.h"

enum { FIRST_SLOTS = 16 };

static uint32_t *slot_for(const msl_load *load, ms_json_node *node) {
  if (ms_starts_with_id(node)) return &ms_shared_of(&load->index, node)->notes;
  size_t mask = MS_COUNT(uint32_t, load->record_slots) - 1;
  size_t at = (size_t)((uint64_t)(node - ms_json_root(&load->tape)) * MS_GOLDEN_RATIO >> 32);
  for (;; at++) {
    uint32_t *slot = MS_ARRAY(uint32_t, load->record_slots) + (at & mask);
    if (!*slot || MS_ARRAY(msl_record, load->records)[*slot - 1].node == node) return slot;
  }
}

msl_record *msl_look_up_record(const msl_load *load, const ms_json_node *node) {
  return MS_ARRAY(msl_record, load->records) + *slot_for(load, (ms_json_node *)node) - 1;
}

static void grow_slots(msl_load *load) {
  size_t count = MS_COUNT(msl_record, load->records);
  size_t slots = FIRST_SLOTS;
  while (slots <= 4 * count) slots *= 2;
  ms_buffer larger = {0};
  memset(msl_append(&load->job, &larger, slots * sizeof(uint32_t)), 0, slots * sizeof(uint32_t));
  ms_buffer_free(&load->record_slots);
  load->record_slots = larger;
  for (size_t i = 0; i < count; i++)
    *slot_for(load, MS_ARRAY(msl_record, load->records)[i].node) = (uint32_t)i + 1;
}

msl_record *msl_need_record(msl_load *load, ms_json_node *node) {
  if (node->notes & MSL_NOTE_RECORDED) return msl_look_up_record(load, node);
  size_t count = MS_COUNT(msl_record, load->records);
  bool is_hashed = !ms_starts_with_id(node);
  if (is_hashed && 2 * count >= MS_COUNT(uint32_t, load->record_slots)) grow_slots(load);
  if (!count) // each shared object will get one
    (void)ms_buffer_reserve(&load->records,
                            MS_COUNT(ms_shared, load->index.shared) * sizeof(msl_record));
  msl_record *record = msl_append(&load->job, &load->records, sizeof *record);
  *record = (msl_record){.node = node};
  *slot_for(load, node) = (uint32_t)count + 1;
  node->notes |= MSL_NOTE_RECORDED;
  ms_shared *shared =
      is_hashed && node->flags & MS_INDEX_HAS_ID ? ms_shared_of(&load->index, node) : NULL;
  if (shared && ms_json_root(&load->tape) + shared->node == node)
    shared->notes = (uint32_t)count + 1;
  return record;
}

msl_record *msl_remember(msl_load *load, ms_json_node *node, int index) {
  uint32_t value = msl_keep(&load->job, index);
  msl_record *record = msl_need_record(load, node);
  record->value = value;
  if (record->progress == MSL_UNREAD) record->progress = MSL_WHOLE;
  return record;
}
