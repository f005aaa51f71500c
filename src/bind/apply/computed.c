#include "bind/apply/computed.h"

#include <math.h>

#include "bind/apply/errors.h"
#include "bind/apply/match.h"
#include "bind/apply/sequence.h"
#include "bind/apply/values.h"
#include "bind/plan/struct_memory.h"

enum { COMPARED_LEVELS = 4 };

static bool is_same_number(double a, double b, bool single) {
  return a == b || (isnan(a) && isnan(b)) || (single && (float)a == (float)b);
}

static bool is_equal(lua_State *L, int a, int b) {
  if (!luaL_getmetafield(L, a, "__eq")) return false;
  lua_pushvalue(L, a);
  lua_pushvalue(L, b);
  lua_call(L, 2, 1);
  bool equal = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return equal;
}

static bool is_alike(lua_State *L, int a, int b, bool single, int levels);

// Whether the table `b` has all that `a` has.
static bool is_within(lua_State *L, int a, int b, bool single, int levels) {
  int top = lua_gettop(L);
  bool within = true;
  for (lua_pushnil(L); within && lua_next(L, a); lua_pop(L, 2)) {
    lua_pushvalue(L, top + 1);
    lua_rawget(L, b);
    within = is_alike(L, top + 2, top + 3, single, levels);
  }
  lua_settop(L, top);
  return within;
}

static bool is_alike(lua_State *L, int a, int b, bool single, int levels) {
  if (lua_rawequal(L, a, b)) return true;
  if (lua_type(L, a) != lua_type(L, b)) return false;
  if (lua_type(L, a) == LUA_TNUMBER) {
    return !(msl_isinteger(L, a) && msl_isinteger(L, b)) &&
           is_same_number(lua_tonumber(L, a), lua_tonumber(L, b), single);
  }
  if (!lua_istable(L, a)) return is_equal(L, a, b);
  return levels > 0 && is_within(L, a, b, single, levels - 1) &&
         is_within(L, b, a, single, levels - 1);
}

static bool can_fill(lua_State *L, const msl_kind *kind, const ms_json_node *node, int given) {
  if (node->kind == MS_JSON_NULL) return false;
  if (kind->id == MSL_KIND_TYPE) return msl_is_object(lua_type(L, given));
  if (kind->id != MSL_KIND_ANY) return msl_is_container_kind(kind) && lua_istable(L, given);
  return node->kind >= MS_JSON_ARRAY && msl_is_object(lua_type(L, given));
}

// Whether what `get` gave is itself filled. If not, the stored value is only compared with it.
static bool is_filled(lua_State *L, const msl_kind *kind, const ms_json_node *node, int given) {
  return msl_to_list(L, given) || can_fill(L, kind, node, given);
}

static msl_result ask_for_value(msl_load *load, msl_kind *kind, ms_json_node *node, int given) {
  lua_State *L = load->job.L;
  if (msl_to_list(L, given)) return msl_fill_native_list(load, kind, node, given);
  if (can_fill(L, kind, node, given)) {
    if (kind->id != MSL_KIND_TYPE || msl_plan_of_kind(&load->job, kind)->form != MSL_PLAN_SCENE)
      msl_match(load, node, given);
    return msl_read_into(load, msl_declared(kind), node, given);
  }
  return node->kind == MS_JSON_NULL ? MSL_UNCHANGED : msl_read(load, kind, node, given);
}

static void get_field(msl_load *load, const msl_field *field, int object) {
  (field->write_if ? msl_try_field : msl_get_field)(&load->job, field, object);
}

static void check_field(msl_load *load, const msl_field *field, const ms_json_node *node,
                        int object, int given, msl_result result) {
  lua_State *L = load->job.L;
  if (node->kind == MS_JSON_NULL) {
    lua_pushnil(L);
  } else if (is_filled(L, &field->kind, node, given)) {
    lua_pushvalue(L, given);
  } else if (result != MSL_PUSHED) {
    return;
  }
  int expected = lua_gettop(L);
  get_field(load, field, object);
  const msl_kind *inner = field->kind.of ? field->kind.of : &field->kind;
  if (is_alike(L, expected, expected + 1, inner->single, COMPARED_LEVELS)) return;
  lua_pushfstring(L,
                  "'%s' cannot be loaded, since the struct has no such member and `get` gives "
                  "another value; give the field a `set`, or `write_only = true`",
                  field->key);
  msl_complain(load, MS_FIELD_MAP_FAILED, node);
}

msl_result msl_fill_computed(msl_load *load, msl_frame *frame, size_t places, msl_result result) {
  lua_State *L = load->job.L;
  int64_t *position = &frame->cursor.position;
  for (; *position < (int64_t)frame->plan->count; ++*position, result = MSL_NOTHING) {
    msl_field *field = &frame->plan->fields[*position];
    ms_json_node *node = MS_ARRAY(msl_member_place, load->members)[places + (size_t)*position].node;
    if (result == MSL_NOTHING) {
      if (!field->through_get || !node || (node->kind == MS_JSON_NULL && !field->optional))
        continue;
      load->offset = node->offset;
      if (field->apply_if && !msl_holds(&load->job, field->apply_if, frame->first)) continue;
      get_field(load, field, frame->first);
      result = ask_for_value(load, &field->kind, node, lua_gettop(L));
      if (result == MSL_WAITING) lua_pop(L, 1);
      if (!msl_is_result(result)) return result;
    }
    int given = lua_gettop(L) - (result == MSL_PUSHED);
    check_field(load, field, node, frame->first, given, result);
    lua_settop(L, given - 1);
  }
  return MSL_NOTHING;
}
