#include "bind/apply/context.h"

#include "bind/apply/errors.h"
#include "bind/apply/scalars.h"
#include "bind/apply/values.h"

static const char BOX[] = "box";

// Each `ctx:get` runs a loop of its own on the C stack. This many fit in 128 KiB of that.
enum { MAX_NESTING = 57 };

void msl_open_context(msl_load *load) {
  lua_State *L = load->job.L;
  if (load->box) return;
  for (int slot = MSL_CONSTANTS; slot <= MSL_FRAME; slot++) {
    if (slot == MSL_ROOT) continue;
    msl_need_table(&load->job, slot);
    lua_pushvalue(L, slot);
    lua_rawseti(L, MSL_SESSION, slot);
  }
  msl_load **box = lua_newuserdata(L, sizeof(msl_load *));
  *box = NULL;
  lua_setfield(L, MSL_SESSION, BOX);
  *box = load;
  load->box = box;
}

void msl_call_converter(msl_load *load, ms_json_node *node, ms_json_node *reading, int arguments,
                        int results) {
  msl_manner manner = load->manner;
  ms_json_node *outer = load->reading;
  uint32_t nesting = load->nesting;
  if (nesting == MAX_NESTING)
    msl_fail_at(load, MS_LIMIT_EXCEEDED, node, "objects that must be read at once nest too deeply");
  msl_open_context(load);
  load->offset = node->offset;
  load->fuel -= MSL_FUEL_OF_A_CALL;
  load->calls++;
  load->nesting++;
  load->reading = reading;
  lua_call(load->job.L, arguments, results);
  // The converter may have caught an error that `ctx:get` raised halfway.
  load->manner = manner;
  load->reading = outer;
  load->nesting = nesting;
}

// For a function that takes the session first: puts the load's frame in its place.
static msl_load *enter_context(lua_State *L) {
  lua_getfield(L, 1, BOX);
  msl_load **box = lua_touserdata(L, -1);
  if (!box || !*box) luaL_error(L, "this ctx belongs to a load that is over");
  if (box && *box && (*box)->job.L != L)
    luaL_error(L, "a ctx cannot be used from another coroutine");
  lua_pop(L, 1);
  for (int slot = MSL_CONSTANTS; slot <= MSL_FRAME; slot++) {
    lua_rawgeti(L, slot, slot);
    lua_insert(L, slot);
  }
  lua_remove(L, MSL_FRAME + 1);
  return box ? *box : NULL;
}

typedef struct {
  ms_json_node *node;
  uint32_t table; // kept
} given_table;

void msl_note_node(msl_load *load, int table, ms_json_node *node) {
  given_table given = {node, msl_keep(&load->job, table)};
  *(given_table *)msl_append(&load->job, &load->given, sizeof given) = given;
}

// Many converters never call `ctx`, so their tables enter MSL_NODES only now.
static ms_json_node *node_of(msl_load *load, int table) {
  lua_State *L = load->job.L;
  for (size_t i = 0; i < MS_COUNT(given_table, load->given); i++) {
    msl_push_kept(&load->job, MS_ARRAY(given_table, load->given)[i].table);
    lua_pushlightuserdata(L, MS_ARRAY(given_table, load->given)[i].node);
    lua_rawset(L, MSL_NODES);
  }
  load->given.size = 0;
  lua_pushvalue(L, table);
  lua_rawget(L, MSL_NODES);
  ms_json_node *node = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return node;
}

// Converters mostly walk a list in order, so the search goes on from the last item found.
static ms_json_node *item_at(msl_load *load, ms_json_node *array, lua_Number wanted) {
  msl_item_hint *hint = &load->hint;
  if (hint->array != array || (lua_Number)hint->position > wanted) {
    *hint = (msl_item_hint){array, ms_first_item(array), 1};
  }
  ms_json_node *end = array + array->span;
  for (; hint->item < end && (lua_Number)hint->position < wanted; hint->position++) {
    hint->item = ms_json_skip(hint->item);
  }
  return hint->item < end && (lua_Number)hint->position == wanted ? hint->item : NULL;
}

static ms_json_node *paired_with(msl_load *load, ms_json_node *pairs, int key) {
  lua_State *L = load->job.L;
  for (ms_json_node *pair = pairs + 1; pair < pairs + pairs->span; pair = ms_json_skip(pair)) {
    if (pair->kind != MS_JSON_ARRAY || pair->count != 2 || !msl_push_scalar(load, pair + 1))
      continue;
    bool same = lua_rawequal(L, -1, key);
    lua_pop(L, 1);
    if (same) return ms_json_skip(pair + 1);
  }
  return NULL;
}

// The member of the node under the key at `key`, or NULL.
static ms_json_node *member_at(msl_load *load, ms_json_node *node, int key) {
  lua_State *L = load->job.L;
  if (lua_type(L, key) == LUA_TSTRING && node->kind == MS_JSON_OBJECT) {
    bool escaped = lua_tostring(L, key)[0] == '$';
    if (escaped) lua_pushfstring(L, "$%s", lua_tostring(L, key));
    ms_json_node *member = msl_member_named(load, node, msl_to_text(L, escaped ? -1 : key));
    lua_pop(L, escaped);
    if (member) return member;
  }
  msl_stored stored;
  msl_locate(load, node, &stored);
  ms_json_node *items =
      node->kind == MS_JSON_ARRAY ? node : msl_marker_of(&stored, MS_MARKER_ITEMS);
  ms_json_node *pairs = msl_marker_of(&stored, MS_MARKER_PAIRS);
  ms_json_node *found =
      items && lua_type(L, key) == LUA_TNUMBER ? item_at(load, items, lua_tonumber(L, key)) : NULL;
  return found || !pairs ? found : paired_with(load, pairs, key);
}

// The arguments of the functions that `ctx` calls, once the load's frame is under them.
enum { DATA = MSL_FRAME + 1, KEY, KIND, LIVE };

// native.warn(session, message, fails) gives it the place of the value being read. With `fails`,
// it fails a strict load.
static int warn(lua_State *L) {
  lua_settop(L, 5);
  msl_load *load = enter_context(L);
  ms_json_node place = {.offset = (uint32_t)load->offset};
  bool fails = lua_toboolean(L, DATA + 1);
  lua_settop(L, DATA);
  if (fails) msl_complain(load, MS_FIELD_MAP_FAILED, &place);
  if (!fails) msl_warn(load, MS_FIELD_MAP_FAILED, &place);
  return 0;
}

// The file decides what `data` is, so a scalar in a table's place is its fault, not the script's.
static void complain_unless_absent(msl_load *load) {
  lua_State *L = load->job.L;
  if (lua_isnil(L, DATA) || lua_islightuserdata(L, DATA)) return;
  ms_json_node place = {.offset = (uint32_t)load->offset};
  lua_pushfstring(L, "expected an object or a list, found %s", msl_describe(L, DATA));
  msl_complain(load, MS_FIELD_MAP_FAILED, &place);
}

// native.read_member(session, data, key or nil, kind, live) -> value, true
// It returns nothing if `data` is a table that is not from this load.
static int read_member(lua_State *L) {
  lua_settop(L, 5);
  msl_load *load = enter_context(L);
  msl_need_stack(&load->job);
  ms_json_node *node = node_of(load, DATA);
  if (!node && lua_istable(L, DATA)) return 0;
  if (!node) complain_unless_absent(load);
  if (node && !lua_isnil(L, KEY)) node = member_at(load, node, KEY);
  lua_settop(L, LIVE);
  if (!node || node->kind == MS_JSON_NULL) {
    lua_pushboolean(L, true);
    return 2;
  }
  size_t offset = load->offset;
  msl_kind *kind = lua_touserdata(L, KIND);
  int live = lua_isnil(L, LIVE) ? 0 : LIVE;
  load->offset = node->offset;
  bool own = lua_isnil(L, KEY) && node == load->reading;
  (void)msl_run_now(load, (own ? msl_read_own_data : msl_read)(load, kind, node, live));
  load->offset = offset;
  lua_pushboolean(L, true);
  return 2;
}

// native.is_runtime_error() -> whether Lua itself raised the error, and not a call of `error`.
// It is for a message handler to call.
static int is_runtime_error(lua_State *L) {
  lua_Debug raiser;
  lua_pushboolean(L, lua_getstack(L, 2, &raiser) && lua_getinfo(L, "S", &raiser) &&
                         *raiser.what != 'C');
  return 1;
}

void msl_open_context_functions(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"read_member", read_member},
      {"warn", warn},
      {"is_runtime_error", is_runtime_error},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
}
