#include "bind/capture/misfits.h"

#include "bind/capture/seen.h"
#include "bind/vm/table.h"

enum { MOST_LOOKALIKES = 8 }; // in one table

typedef struct {
  msl_field *field;
  uint32_t message; // among the job's kept values
} misspelling;

void msl_check_stand_in(msl_capture *capture, msl_plan *plan, int object) {
  lua_State *L = capture->job.L;
  const void *metatable = lua_istable(L, object) ? msl_metatable_of(L, object) : NULL;
  if (!metatable || metatable == plan->stand_in) return;
  msl_push_constant(&capture->job, plan->check_stand_in);
  lua_pushvalue(L, object);
  lua_call(L, 1, 1);
  if (lua_toboolean(L, -1)) plan->stand_in = metatable;
  lua_pop(L, 1);
}

bool msl_would_slice(msl_capture *capture, msl_kind *kind, int object) {
  msl_job *job = &capture->job;
  if (!lua_istable(job->L, object) || !msl_metatable_of(job->L, object) ||
      msl_cached_plan_of(job, object) || !msl_plan_of_kind(job, kind)->would_slice)
    return false;
  msl_push_constant(job, kind->plan->would_slice);
  lua_pushvalue(job->L, object);
  msl_push_constant(job, kind->source);
  lua_call(job->L, 2, 1);
  bool would = lua_toboolean(job->L, -1);
  lua_pop(job->L, 1);
  return would;
}

// The same for names that differ only in case, underscores and order.
static uint32_t letters_of(const char *name, size_t size) {
  uint32_t sum = 0;
  for (size_t i = 0; i < size; i++) {
    uint32_t letter = (uint8_t)name[i] | 0x20;
    sum += name[i] == '_' ? 0 : letter * letter * letter;
  }
  return sum;
}

static bool is_in_doubt(const msl_capture *capture, const msl_field *field) {
  return field->misspelling && !field->was_present && field->last_doubt != capture->job.serial;
}

// Finds the fields that have a lookalike among the table's keys. It runs no Lua code.
MS_INLINE size_t find_lookalikes(msl_capture *capture, msl_plan *plan, int table, bool direct,
                                 msl_field **found) {
  lua_State *L = capture->job.L;
  msl_cursor cursor = msl_open_cursor(L, lua_topointer(L, table), table, direct);
  msl_item key = {0};
  msl_item value = {0};
  size_t count = 0;
  while (msl_next(&cursor, &key, &value, direct)) {
    if (key.type != MSL_ITEM_STRING) continue;
    uint32_t letters = letters_of(key.bytes, key.size);
    for (msl_field *field = plan->fields; field < plan->fields + plan->count; field++) {
      if (field->letters == letters && is_in_doubt(capture, field) && count < MOST_LOOKALIKES)
        found[count++] = field;
    }
  }
  return count;
}

void msl_note_misspellings(msl_capture *capture, msl_plan *plan, int table) {
  msl_job *job = &capture->job;
  msl_field *found[MOST_LOOKALIKES];
  for (msl_field *field = plan->fields; field < plan->fields + plan->count; field++) {
    if (!field->letters) field->letters = letters_of(field->key, strlen(field->key));
  }
  size_t count = job->runner->direct ? find_lookalikes(capture, plan, table, true, found)
                                     : find_lookalikes(capture, plan, table, false, found);
  for (size_t i = 0; i < count; i++) {
    msl_before_lua(capture);
    msl_push_constant(job, found[i]->misspelling);
    lua_pushvalue(job->L, table);
    lua_call(job->L, 1, 1);
    if (lua_isnil(job->L, -1)) {
      lua_pop(job->L, 1);
      continue;
    }
    found[i]->last_doubt = job->serial;
    misspelling noted = {found[i], msl_keep_top(job)};
    *(misspelling *)msl_append(job, &capture->misspellings, sizeof noted) = noted;
  }
}

// A subclass has a plan of its own, with a copy of the field.
static bool has_any_object(const msl_capture *capture, const msl_field *field) {
  const msl_plan *last = NULL;
  for (uint32_t i = 1; i <= MS_COUNT(ms_node, capture->snapshot.nodes); i++) {
    const ms_node *node = msl_node(capture, i);
    if (!node->layout || msl_plan_of_node(node) == last) continue;
    last = msl_plan_of_node(node);
    for (const msl_field *other = last->fields; other < last->fields + last->count; other++) {
      if (other->declaration == field->declaration && other->was_present) return true;
    }
  }
  return false;
}

void msl_refuse_misspellings(msl_capture *capture) {
  for (size_t i = 0; i < MS_COUNT(misspelling, capture->misspellings); i++) {
    misspelling noted = MS_ARRAY(misspelling, capture->misspellings)[i];
    noted.field->was_present = has_any_object(capture, noted.field);
    if (noted.field->was_present) continue;
    capture->snapshot.cells.size = 0; // no one place is to blame
    msl_push_kept(&capture->job, noted.message);
    msl_fail_capture(capture, "%s", lua_tostring(capture->job.L, -1));
  }
}
