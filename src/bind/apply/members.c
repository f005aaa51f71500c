#include "bind/apply/members.h"

static msl_member_place find_former(msl_load *load, const msl_field *field, ms_json_node *object) {
  lua_State *L = load->job.L;
  msl_member_place found = {0};
  msl_push_constant(&load->job, field->was);
  for (int at = 1; !found.node && at < (int)msl_rawlen(L, -1); at += 2) {
    lua_rawgeti(L, -1, at);
    found = (msl_member_place){msl_member_named(load, object, msl_to_text(L, -1)), at + 1};
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return found;
}

// Our own files have the members in the order of the fields, so the search starts at `next`.
MS_INLINE size_t field_named(const msl_load *load, const msl_plan *plan, const ms_json_node *key,
                             size_t next) {
  for (size_t tried = 0; tried < plan->count; tried++, next++) {
    if (next == plan->count) next = 0;
    if (msl_key_is(load, key, plan->fields[next].stored)) return next;
  }
  return SIZE_MAX;
}

size_t msl_find_fields(msl_load *load, const msl_plan *plan, const msl_stored *stored,
                       bool *strays) {
  ms_json_node *object = stored->node;
  size_t first = MS_COUNT(msl_member_place, load->members);
  size_t size = plan->count * sizeof(msl_member_place);
  *strays =
      !size || msl_has_marker(stored, MS_MARKER_ITEMS) || msl_has_marker(stored, MS_MARKER_PAIRS);
  if (!size) return first;
  msl_member_place *places = memset(msl_append(&load->job, &load->members, size), 0, size);
  size_t next = 0;
  for (ms_json_node *key = object + 1; key < object + object->span; key = ms_json_skip(key + 1)) {
    size_t field = field_named(load, plan, key, next);
    if (field == SIZE_MAX) {
      *strays |= ms_marker_at(key) == MS_MARKERS;
      continue;
    }
    places[field].node = key + 1;
    next = field + 1;
  }
  for (size_t i = 0; plan->has_former_names && i < plan->count; i++) {
    if (plan->fields[i].was && (!places[i].node || plan->fields[i].converts_own_name))
      places[i] = find_former(load, &plan->fields[i], object);
  }
  return first;
}
