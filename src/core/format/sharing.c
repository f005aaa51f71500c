#include "core/format/sharing.h"

#include <stdlib.h>

typedef struct {
  uint32_t offset;
  uint32_t share;
  bool closes;   // the wrapper of a bare one
  uint32_t size; // of what is put in
} splice;

uint32_t ms_share_of(ms_sharing *sharing, ms_printer *printer, const ms_snapshot *snapshot,
                     const ms_node *node) {
  if (MS_UNLIKELY(!sharing->numbers)) {
    sharing->numbers = calloc(MS_COUNT(ms_node, snapshot->nodes) + 1, sizeof *sharing->numbers);
    if (!sharing->numbers) ms_stop_for_memory(printer);
  }
  uint32_t *number = &sharing->numbers[node->identity];
  if (*number) return *number;
  *(ms_share *)ms_add(printer, &sharing->shares, sizeof(ms_share)) =
      (ms_share){.start = (uint32_t)printer->out.size};
  return *number = (uint32_t)MS_COUNT(ms_share, sharing->shares);
}

void ms_print_ref(ms_sharing *sharing, ms_printer *printer, uint32_t number) {
  ms_share *share = ms_share_at(sharing, number);
  if (!share->id) share->id = ++sharing->ids;
  ms_print_literal(printer, "{\"$ref\":");
  ms_print_integer(printer, share->id);
  ms_print_literal(printer, "},");
}

void ms_begin_share(ms_sharing *sharing, ms_printer *printer, uint32_t number, uint32_t parent) {
  ms_share *share = ms_share_at(sharing, number);
  share->progress = MS_PRINTED;
  share->start = (uint32_t)printer->out.size;
  share->parent = parent;
  share->level = parent ? ms_share_at(sharing, parent)->level + 1 : 1;
  if (MS_COUNT(uint32_t, sharing->trail) < share->level)
    ms_add(printer, &sharing->trail, sizeof(uint32_t));
  MS_ARRAY(uint32_t, sharing->trail)[share->level - 1] = number;
  *(splice *)ms_add(printer, &sharing->splices, sizeof(splice)) =
      (splice){.offset = share->start, .share = number};
}

void ms_end_bare_share(ms_sharing *sharing, ms_printer *printer, uint32_t number) {
  ms_share_at(sharing, number)->bare = true;
  *(splice *)ms_add(printer, &sharing->splices, sizeof(splice)) =
      (splice){.offset = (uint32_t)printer->out.size - 1, .share = number, .closes = true};
}

bool ms_is_above(const ms_sharing *sharing, uint32_t number, uint32_t parent) {
  const ms_share *share = ms_share_at(sharing, number);
  return parent && share->progress == MS_PRINTED &&
         share->level <= ms_share_at(sharing, parent)->level &&
         MS_ARRAY(uint32_t, sharing->trail)[share->level - 1] == number;
}

// The part that the two trails have in common stays.
void ms_retrace(ms_sharing *sharing, uint32_t parent) {
  uint32_t *trail = MS_ARRAY(uint32_t, sharing->trail);
  while (parent) {
    const ms_share *share = ms_share_at(sharing, parent);
    if (trail[share->level - 1] == parent) return;
    trail[share->level - 1] = parent;
    parent = share->parent;
  }
}

// A shared object always gets its `$type`, since a load may reach it by any of its references.
static void print_identity(ms_printer *printer, const ms_share *share) {
  bool list = !share->bare && printer->out.data[share->start] == '[';
  const char *second = printer->out.data + share->start + 1;
  bool empty = !share->bare && (*second == ']' || *second == '}');
  if (list || share->bare) ms_print_char(printer, '{');
  ms_print(printer, list ? "\"$list\":" : "\"$id\":", list ? 8 : 6);
  ms_print_integer(printer, share->id);
  if (list) ms_print_char(printer, '}');
  ms_print_char(printer, ',');
  if (share->node->layout && !share->tagged) ms_print_tag(printer, share->node->layout);
  if (share->bare) ms_print_literal(printer, "\"$value\":");
  printer->out.size -= empty;
}

// Prints what is to be put in at the end of the text, for now.
static void print_insertions(ms_sharing *sharing, ms_printer *printer) {
  for (size_t i = 0; i < MS_COUNT(splice, sharing->splices); i++) {
    splice *next = MS_ARRAY(splice, sharing->splices) + i;
    const ms_share *share = ms_share_at(sharing, next->share);
    size_t start = printer->out.size;
    if (share->id && next->closes) ms_print_char(printer, '}');
    if (share->id && !next->closes) print_identity(printer, share);
    next->offset += !share->bare;
    next->size = (uint32_t)(printer->out.size - start);
  }
}

// From the end backwards, so that the text is spread out where it lies.
void ms_splice_ids(ms_sharing *sharing, ms_printer *printer, ms_span opening) {
  size_t end = printer->out.size;
  ms_print(printer, opening.at, opening.size);
  print_insertions(sharing, printer);
  size_t shift = printer->out.size - end;
  if (shift == 0) return;
  const char *inserted = memcpy(ms_room(printer, shift), printer->out.data + end, shift);
  char *text = printer->out.data;
  for (size_t i = MS_COUNT(splice, sharing->splices); i-- > 0;) {
    splice next = MS_ARRAY(splice, sharing->splices)[i];
    if (!next.size) continue;
    memmove(text + next.offset + shift, text + next.offset, end - next.offset);
    shift -= next.size;
    memcpy(text + next.offset + shift, inserted + shift, next.size);
    end = next.offset;
  }
  if (shift) memmove(text + shift, text, end);
  memcpy(text, inserted, shift);
}

void ms_sharing_free(ms_sharing *sharing) {
  free(sharing->numbers);
  ms_buffer_free(&sharing->shares);
  ms_buffer_free(&sharing->trail);
  ms_buffer_free(&sharing->splices);
  ms_buffer_free(&sharing->needs);
}
