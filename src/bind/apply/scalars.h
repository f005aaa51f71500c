// Reading numbers and strings, exactly. Those that return bool give false for another kind of
// value.
#ifndef MSL_APPLY_SCALARS_H
#define MSL_APPLY_SCALARS_H

#include "bind/apply/state.h"

msl_result msl_read_number(msl_load *load, const ms_json_node *node); // as near as this Lua can
double msl_to_single(const msl_load *load, const ms_json_node *node); // of a real
bool msl_to_real(msl_load *load, ms_json_node *node, bool single, double *value);
bool msl_to_whole(const msl_load *load, const ms_json_node *node, bool *negative,
                  uint64_t *magnitude);
msl_result msl_read_real(msl_load *load, const msl_kind *kind, ms_json_node *node);
msl_result msl_read_integer(msl_load *load, const msl_kind *kind, const ms_json_node *node,
                            int live);
msl_result msl_read_string(msl_load *load, ms_json_node *node, const char *expected);
msl_result msl_read_base64(msl_load *load, const ms_json_node *node);
// Into `load->bytes`. False if the string is not base64.
bool msl_decode_base64(msl_load *load, const ms_json_node *node, ms_error *error);

// For a node that is no array and no object.
MS_INLINE void msl_push_leaf(msl_load *load, const ms_json_node *node) {
  lua_State *L = load->job.L;
  if (node->kind == MS_JSON_INTEGER && msl_holds_integer(node->integer)) {
    msl_pushint64(L, node->integer);
  } else if (node->kind == MS_JSON_REAL) {
    lua_pushnumber(L, node->real);
  } else if (node->kind == MS_JSON_STRING) {
    msl_push_text(load, node);
  } else if (node->kind == MS_JSON_NULL) {
    lua_pushlightuserdata(L, NULL);
  } else if (node->kind == MS_JSON_TRUE || node->kind == MS_JSON_FALSE) {
    lua_pushboolean(L, node->kind == MS_JSON_TRUE);
  } else {
    msl_read_number(load, node);
  }
}

// Sets the items from `item` on, from `*position` on, for as long as they are such leaves. Returns
// the first that is none, or `end`.
MS_INLINE ms_json_node *msl_set_leaf_items(msl_load *load, int table, ms_json_node *item,
                                           const ms_json_node *end, int64_t *position) {
  if (item == end || item->kind >= MS_JSON_ARRAY) return item;
  lua_State *L = load->job.L;
  const void *direct = load->job.runner->direct ? lua_topointer(L, table) : NULL;
  int64_t next = *position;
  for (; item < end && item->kind < MS_JSON_ARRAY; item++, next++) {
    if (direct && item->kind == MS_JSON_INTEGER) {
      msl_cursor slots = msl_open_cursor(L, direct, table, true);
      while (item < end && item->kind == MS_JSON_INTEGER && msl_holds_integer(item->integer) &&
             msl_direct_set_integer(&slots, next, item->integer))
        item++, next++;
      if (item == end || item->kind >= MS_JSON_ARRAY) break;
    }
    msl_push_leaf(load, item);
    msl_rawseti(L, table, next);
  }
  load->fuel -= next - *position;
  *position = next;
  return item;
}

// Also for `$number` and `$bytes`. False, with nothing pushed, for a table or an object.
bool msl_push_scalar(msl_load *load, ms_json_node *node);

#endif
