#include "bind/apply/assign.h"

#include "bind/apply/errors.h"

int msl_push_live_field(msl_load *load, const msl_field *field, msl_target *target,
                        bool *borrowed) {
  lua_State *L = load->job.L;
  // Only a table with no __newindex is logged field by field.
  if (!target->logged && !field->get) {
    msl_push_constant(&load->job, field->name);
    target->inherits = msl_rawget(L, target->object) == LUA_TNIL;
    if (!target->inherits) return lua_gettop(L);
    lua_pop(L, 1);
  }
  if (!target->fresh) {
    (field->write_if ? msl_try_field : msl_get_field)(&load->job, field, target->object);
    return lua_gettop(L);
  }
  // A new instance takes components, and the forms of values, from the one that it replaces.
  if (msl_try_field(&load->job, field, target->object) != LUA_TNIL) return lua_gettop(L);
  *borrowed = target->replaced && msl_try_field(&load->job, field, target->replaced) != LUA_TNIL;
  return *borrowed ? lua_gettop(L) : 0;
}

void msl_assign_field(msl_load *load, const msl_field *field, msl_target *target,
                      ms_json_node *node, int live) {
  lua_State *L = load->job.L;
  int value = lua_gettop(L);
  load->offset = node->offset;
  if (field->member && !field->set) {
    char *instance = msl_instance(L, lua_touserdata(L, target->object));
    const char *expected = msl_store_member(L, value, field->member, instance);
    if (expected) msl_mismatch(load, node, expected);
    return;
  }
  if (!target->logged) {
    if (msl_identical(L, live, value)) return;
    if (!target->kept) target->kept = msl_keep(&load->job, target->object);
    if (!field->get && target->inherits) {
      lua_pushnil(L);
      live = value + 1;
    }
    msl_log_field(&load->job, &load->undo, target->kept, field, live);
  }
  msl_set_field(&load->job, field, target->object, value);
}

bool msl_has_conversion(msl_load *load, const msl_field *field, int entry) {
  msl_push_constant(&load->job, field->was);
  bool converts = msl_rawgeti(load->job.L, -1, entry) == LUA_TFUNCTION;
  lua_pop(load->job.L, 2);
  return converts;
}

void msl_convert_former(msl_load *load, const msl_field *field, int entry) {
  lua_State *L = load->job.L;
  msl_push_constant(&load->job, field->was);
  lua_rawgeti(L, -1, entry);
  lua_replace(L, -2);
  lua_insert(L, -2);
  lua_call(L, 1, 1);
}

void msl_preserve(msl_load *load, int table) {
  msl_push_constant(&load->job, MSL_HOOK_PRESERVE);
  lua_pushvalue(load->job.L, table);
  lua_call(load->job.L, 1, 1);
  msl_log_call(&load->job, &load->undo);
}

void msl_keep_state(msl_load *load, const msl_plan *plan, int object) {
  msl_push_session_hook(&load->job, MSL_HOOK_KEEP_STATE);
  msl_push_constant(&load->job, plan->source);
  lua_pushvalue(load->job.L, object);
  lua_call(load->job.L, 3, 1);
  msl_log_call(&load->job, &load->undo);
}
