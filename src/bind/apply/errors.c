#include "bind/apply/errors.h"

#include <stdlib.h>

enum { LONGEST_QUOTE = 40 };

typedef struct {
  uint32_t offset;
  uint32_t kept;
  ms_code code;
} warning;

void msl_warn(msl_load *load, ms_code code, const ms_json_node *node) {
  warning next = {node->offset, msl_keep(&load->job, -1), code};
  *(warning *)msl_append(&load->job, &load->warnings, sizeof next) = next;
  lua_pop(load->job.L, 1);
}

msl_result msl_complain(msl_load *load, ms_code code, const ms_json_node *node) {
  if (load->manner.strict) msl_fail_at(load, code, node, "%s", lua_tostring(load->job.L, -1));
  msl_warn(load, code, node);
  return MSL_WRONG;
}

void msl_raise_last_warning(msl_load *load) {
  size_t count = MS_COUNT(warning, load->warnings);
  if (count == 0) return;
  warning last = MS_ARRAY(warning, load->warnings)[count - 1];
  msl_push_kept(&load->job, last.kept);
  ms_fail(&load->job.error, last.code, last.offset, "%s", lua_tostring(load->job.L, -1));
  msl_raise(&load->job);
}

static const char *push_description(const msl_load *load, const ms_json_node *node) {
  lua_State *L = load->job.L;
  const char *text = load->tape.text + node->offset;
  switch (node->kind) {
  case MS_JSON_NULL: return lua_pushfstring(L, "null");
  case MS_JSON_FALSE: return lua_pushfstring(L, "false");
  case MS_JSON_TRUE: return lua_pushfstring(L, "true");
  case MS_JSON_ARRAY: return lua_pushfstring(L, "a list");
  case MS_JSON_OBJECT:
    return lua_pushfstring(L, ms_find_marker((ms_json_node *)node, MS_MARKER_VALUE)
                                  ? "a single value, as a `write` gives"
                                  : "an object");
  case MS_JSON_STRING:
    msl_push_text(load, node);
    msl_describe(L, -1);
    break;
  default: {
    size_t size = strcspn(text, ",]} \t\r\n/");
    lua_pushlstring(L, text, size < LONGEST_QUOTE ? size : LONGEST_QUOTE);
    lua_pushfstring(L, "the number %s", lua_tostring(L, -1));
  }
  }
  lua_remove(L, -2);
  return lua_tostring(L, -1);
}

msl_result msl_mismatch(msl_load *load, const ms_json_node *node, const char *expected) {
  lua_State *L = load->job.L;
  lua_pushfstring(L, "expected %s, found %s", expected, push_description(load, node));
  lua_remove(L, -2);
  return msl_complain(load, MS_FIELD_MAP_FAILED, node);
}

msl_result msl_lacks_base(msl_load *load, const ms_json_node *diff) {
  lua_pushliteral(load->job.L, "this is a diff, and there is nothing here to apply it to; "
                               "load it over a copy of its base with decode_into");
  return msl_complain(load, MS_FIELD_MAP_FAILED, diff);
}

static int compare_warnings(const void *a, const void *b) {
  const warning *left = a;
  const warning *right = b;
  if (left->offset != right->offset) return left->offset < right->offset ? -1 : 1;
  return left->kept < right->kept ? -1 : 1;
}

// In the order of the text, so that finding all their places takes one pass over it.
void msl_place_warnings(msl_load *load) {
  lua_State *L = load->job.L;
  size_t count = MS_COUNT(warning, load->warnings);
  if (count == 0) return;
  qsort(load->warnings.data, count, sizeof(warning), compare_warnings);
  for (size_t i = 0; i < count; i++) {
    warning next = MS_ARRAY(warning, load->warnings)[i];
    msl_place place;
    msl_find_place(&load->scanner, next.offset, false, &place);
    msl_push_session_hook(&load->job, MSL_HOOK_WARN);
    msl_push_kept(&load->job, next.kept);
    lua_pushstring(L, place.path);
    lua_pushinteger(L, (lua_Integer)place.line);
    lua_pushinteger(L, (lua_Integer)place.column);
    lua_call(L, 5, 0);
  }
  load->warnings.size = 0;
}

void msl_fail_for_loop(msl_load *load, const ms_json_node *node) {
  msl_fail_at(load, MS_FIELD_MAP_FAILED, node,
              "this is part of a loop, so its converter needs `create`");
}
