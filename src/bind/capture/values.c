#include "bind/capture/values.h"

#include "bind/capture/plans.h"
#include "bind/capture/sequence.h"
#include "bind/capture/simple.h"
#include "bind/capture/tables.h"
#include "bind/plan/value_plan.h"
#include "core/number.h"

// Values that each hold the next twice would be written more times at each level. So deep ones are
// met, which writes each once.
static bool may_repeat(const msl_capture *capture, const msl_plan *plan, int type) {
  return plan->form == MSL_PLAN_FUNCTIONS && type == LUA_TTABLE &&
         capture->setting.values >= MSL_SURELY_LOADABLE;
}

static void capture_typed(msl_capture *capture, msl_kind *kind, int index, int type) {
  msl_plan *declared = msl_plan_of_kind(&capture->job, kind);
  if (declared->form == MSL_PLAN_NUMBERS) {
    double numbers[MSL_MAX_VALUE_NUMBERS];
    int lacking = msl_get_numbers(&capture->job, declared, index, numbers);
    if (lacking >= 0) {
      msl_fail_capture(capture, "expected %s, found %s with no number '%s'", kind->expected,
                       msl_describe(capture->job.L, index), declared->fields[lacking].stored.bytes);
    }
    msl_put_numbers(capture, declared, numbers, kind->single, true);
  } else if (msl_is_object(type) && !declared->part &&
             (!declared->value || may_repeat(capture, declared, type))) {
    msl_meet(capture, kind, index, type);
  } else if (declared->value || declared->part || declared->form == MSL_PLAN_FUNCTIONS) {
    msl_capture_now(capture, declared, index);
  } else {
    msl_fail_kind(capture, kind->expected, index);
  }
}

// Only a 64-bit member of a cdata could take back more digits than a Lua number holds.
bool msl_capture_boxed(msl_capture *capture, const msl_kind *kind, int index) {
  lua_State *L = capture->job.L;
  msl_push_constant(&capture->job, MSL_HOOK_UNBOX);
  lua_pushvalue(L, index);
  lua_call(L, 1, 1);
  msl_item item = msl_item_at(L, -1, lua_type(L, -1));
  bool negative = false;
  uint64_t bits = 0;
  bool wide = item.type == MSL_ITEM_STRING && kind->bits == 64 && kind->id != MSL_KIND_MASK &&
              ms_parse_whole(item.bytes, item.bytes + item.size, &negative, &bits) &&
              (kind->id == MSL_KIND_INT || !negative);
  bits = negative ? 0 - bits : bits;
  if (wide)
    msl_put(capture, ms_put_cell, negative ? MS_CELL_INT64 : MS_CELL_UINT64, &bits, sizeof bits);
  bool captured = wide || msl_put_simple(capture, kind, &item);
  lua_pop(L, 1);
  return captured;
}

static bool capture_coded(msl_capture *capture, const msl_kind *kind, int index) {
  lua_State *L = capture->job.L;
  msl_push_constant(&capture->job, kind->store);
  lua_pushvalue(L, index);
  lua_call(L, 1, 1);
  int type = lua_type(L, -1);
  if (type != LUA_TNIL && kind->named && lua_istable(L, index)) {
    msl_meet(capture, NULL, index, LUA_TTABLE); // a placeholder, which the save may drop
  } else if (type != LUA_TNIL) {
    msl_capture_value(capture, NULL, lua_gettop(L), type);
  }
  lua_pop(L, 1);
  return type != LUA_TNIL;
}

static void capture_base64(msl_capture *capture, msl_text text) {
  msl_count_string(capture, text.size);
  msl_put(capture, ms_put_count, MS_CELL_BASE64, (uint32_t)text.size);
  msl_put_bytes(capture, text.bytes, text.size);
}

// For what msl_put_simple has turned down. False if the value is of another kind.
static bool capture_as(msl_capture *capture, msl_kind *kind, int index, int type) {
  switch (kind->id) {
  case MSL_KIND_REAL:
  case MSL_KIND_INT:
  case MSL_KIND_UINT:
  case MSL_KIND_MASK: return type == MSL_TCDATA && msl_capture_boxed(capture, kind, index);
  case MSL_KIND_BYTES:
    if (type == LUA_TSTRING) capture_base64(capture, msl_to_text(capture->job.L, index));
    return type == LUA_TSTRING;
  case MSL_KIND_CODED:
  case MSL_KIND_ASSET: return capture_coded(capture, kind, index);
  case MSL_KIND_REF:
    if (!msl_is_object(type)) return false;
    msl_meet(capture, kind, index, type);
    return true;
  case MSL_KIND_LIST:
  case MSL_KIND_MAP:
    if (type == LUA_TTABLE) msl_meet(capture, kind, index, type);
    return type == LUA_TTABLE || msl_capture_native_list(capture, kind, index);
  case MSL_KIND_ANY: msl_meet(capture, NULL, index, type); return true;
  case MSL_KIND_TYPE: capture_typed(capture, kind, index, type); return true;
  default: return false;
  }
}

void msl_capture_value(msl_capture *capture, msl_kind *kind, int index, int type) {
  msl_item item = msl_item_at(capture->job.L, index, type);
  if (!kind) {
    if (!msl_put_scalar(capture, &item)) msl_meet(capture, NULL, index, type);
  } else if (!msl_put_simple(capture, kind, &item) && !capture_as(capture, kind, index, type)) {
    msl_fail_kind(capture, kind->expected, index);
  }
}

// Returns where the head is. It is kept up to date, so that a failure's place can be found.
static size_t begin_container(msl_capture *capture, uint32_t node, ms_table_head head) {
  msl_begin_row(capture, node, MS_FORM_TABLE);
  msl_put_bytes(capture, &head, sizeof head);
  return capture->snapshot.cells.size - sizeof head;
}

static void capture_list(msl_capture *capture, uint32_t node, msl_kind *of, int list) {
  lua_State *L = capture->job.L;
  size_t length = msl_rawlen(L, list);
  if (!msl_is_sequence(capture, list, length))
    msl_fail_capture(capture, "expected a list, found a table with holes or other keys");
  msl_node(capture, node)->flags |= MS_NODE_LIST;
  begin_container(capture, node, (ms_table_head){.items = (uint32_t)length});
  for (size_t i = 1; i <= length; i++) {
    int type = msl_rawgeti(L, list, (int64_t)i);
    msl_capture_value(capture, of, list + 1, type);
    lua_pop(L, 1);
  }
}

// It goes through a copy, since capturing a value may run code that changes the table.
static void capture_map(msl_capture *capture, uint32_t node, msl_kind *of, int map) {
  lua_State *L = capture->job.L;
  lua_newtable(L);
  msl_copy_members(L, map, map + 1);
  ms_table_head head = {0};
  msl_node(capture, node)->flags |= MS_NODE_MAP;
  size_t start = begin_container(capture, node, head);
  for (lua_pushnil(L); lua_next(L, map + 1); lua_pop(L, 1)) {
    msl_put(capture, ms_put_tag, MS_CELL_KEY);
    msl_capture_value(capture, NULL, map + 2, lua_type(L, map + 2));
    head.keyed++;
    memcpy(capture->snapshot.cells.data + start, &head, sizeof head);
    msl_capture_value(capture, of, map + 3, lua_type(L, map + 3));
  }
  if (head.keyed) msl_put_note(capture, node, msl_rawlen(L, map));
  lua_pop(L, 1);
}

// Other metatables are not stored in a declared place, where no save need fail over one.
static void put_named_metatable(msl_capture *capture, uint32_t node, int table) {
  lua_State *L = capture->job.L;
  if (msl_has_metafield(L, table, "__gc") || !lua_getmetatable(L, table)) return;
  if (msl_is_named(&capture->job, table + 1)) {
    msl_put_marker(capture, node, MS_MARKER_META);
    msl_meet(capture, NULL, table + 1, LUA_TTABLE);
  }
  lua_pop(L, 1);
}

void msl_capture_container(msl_capture *capture, uint32_t node, msl_kind *kind, int table) {
  if (msl_has_metafield(capture->job.L, table, "__pairs"))
    msl_fail_capture(capture, "expected %s, found a proxy with __pairs", kind->expected);
  capture->setting.values = 0;
  if (msl_metatable_of(capture->job.L, table)) put_named_metatable(capture, node, table);
  (kind->id == MSL_KIND_LIST ? capture_list : capture_map)(capture, node, kind->of, table);
}
