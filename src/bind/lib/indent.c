#include "bind/lib/indent.h"

#include "bind/vm/result.h"
#include "core/json_writer.h"
#include "core/stable_ids.h"

// native.indent(valid_json) -> text | failure
static int indent(lua_State *L) {
  size_t size = 0;
  const char *text = luaL_checklstring(L, 1, &size);
  ms_buffer *out = msl_push_buffer(L);
  if (!ms_json_indent(out, text, size, UINT32_MAX)) {
    return msl_failure(L, MS_LIMIT_EXCEEDED, "the indented text does not fit in memory");
  }
  msl_push_and_free(L, out);
  return 1;
}

// native.stabilize_ids(compact_data) -> text | failure
static int stabilize_ids(lua_State *L) {
  ms_span data;
  data.at = luaL_checklstring(L, 1, &data.size);
  ms_buffer *out = msl_push_buffer(L);
  ms_error error;
  if (!ms_stabilize_ids(out, data, &error)) return msl_failure_from(L, &error);
  msl_push_and_free(L, out);
  return 1;
}

void msl_open_indent(lua_State *L) {
  lua_pushcfunction(L, stabilize_ids);
  lua_setfield(L, -2, "stabilize_ids");
  lua_pushcfunction(L, indent);
  lua_setfield(L, -2, "indent");
}
