#include "bind/plan/value_plan.h"

#include <math.h>
#include <string.h>

static double *own_numbers(const msl_job *job, const msl_plan *plan, int index) {
  return plan->whole_value ? msl_to_value(job->L, index, (msl_value_type)plan->value_type) : NULL;
}

int msl_get_numbers(const msl_job *job, const msl_plan *plan, int index, double *numbers) {
  lua_State *L = job->L;
  int type = lua_type(L, index);
  const double *own = type == LUA_TUSERDATA ? own_numbers(job, plan, index) : NULL;
  if (own) {
    memcpy(numbers, own, plan->count * sizeof *numbers);
    return -1;
  }
  if (!msl_is_object(type) || (type != LUA_TTABLE && !msl_metatable_of(L, index))) {
    memset(numbers, 0, plan->count * sizeof *numbers);
    return 0;
  }
  int lacking = -1;
  for (size_t i = 0; i < plan->count; i++) {
    msl_push_constant(job, plan->fields[i].name);
    bool present = msl_gettable(L, index) == LUA_TNUMBER;
    numbers[i] = present ? lua_tonumber(L, -1) : 0;
    if (!present && lacking < 0) lacking = (int)i;
  }
  lua_pop(L, (int)plan->count);
  return lacking;
}

static void set_members(const msl_job *job, const msl_plan *plan, int index, const double *numbers,
                        void (*set)(lua_State *, int)) {
  for (size_t i = 0; i < plan->count; i++) {
    msl_push_constant(job, plan->fields[i].name);
    lua_pushnumber(job->L, numbers[i]);
    set(job->L, index);
  }
}

void msl_fill_numbers(const msl_job *job, const msl_plan *plan, int index, const double *numbers) {
  set_members(job, plan, index, numbers, lua_settable);
}

static bool has_computed_members(const msl_job *job, const msl_plan *plan, int table) {
  lua_State *L = job->L;
  if (plan->count == 0 || !luaL_getmetafield(L, table, "__newindex")) return false;
  msl_push_constant(job, plan->fields[0].name);
  bool computed = msl_rawget(L, table) == LUA_TNIL;
  lua_pop(L, 2);
  return computed;
}

// As in { 1, 2, 3 }, with a metatable that makes `x` of the first item.
static bool members_are_items(const msl_job *job, const msl_plan *plan, int table) {
  lua_State *L = job->L;
  bool same = true;
  for (size_t i = 0; same && i < plan->count; i++) {
    if (msl_rawgeti(L, table, (int64_t)i + 1) != LUA_TNUMBER) {
      lua_pop(L, 1);
      return false;
    }
    msl_push_constant(job, plan->fields[i].name);
    lua_gettable(L, table);
    same = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
  }
  return same;
}

// A table that only stands for numbers kept elsewhere.
static bool is_proxy(const msl_job *job, const msl_plan *plan, int table) {
  return has_computed_members(job, plan, table) && !members_are_items(job, plan, table);
}

bool msl_may_fill_in_place(const msl_job *job, const msl_plan *plan, int live) {
  if (lua_istable(job->L, live)) return is_proxy(job, plan, live);
  return msl_is_object(lua_type(job->L, live)) && !own_numbers(job, plan, live);
}

static void push_table(const msl_job *job, const msl_plan *plan, int live, const double *numbers) {
  lua_State *L = job->L;
  lua_createtable(L, 0, (int)plan->count);
  int table = lua_gettop(L);
  bool computed = false;
  if (live) {
    bool has_metatable = lua_getmetatable(L, live);
    if (has_metatable) lua_setmetatable(L, table);
    computed = has_metatable && has_computed_members(job, plan, live);
    // An instance may hold its class, and a converter may list only some of the numbers.
    if (has_metatable || !plan->whole_value) msl_copy_members(L, live, table);
  }
  set_members(job, plan, table, numbers, computed ? lua_settable : lua_rawset);
}

bool msl_is_bare_value(const msl_job *job, const msl_plan *plan, int index) {
  return plan->whole_value && lua_istable(job->L, index) && !msl_metatable_of(job->L, index);
}

// NaN if the member is no number.
MS_INLINE double number_in(const msl_job *job, int table, const msl_field *field) {
  lua_State *L = job->L;
  msl_item item;
  if (job->runner->direct && msl_direct_member(lua_topointer(L, table), field->key, &item) &&
      item.type == MSL_ITEM_REAL)
    return item.real;
  msl_push_constant(job, field->name);
  double number = msl_rawget(L, table) == LUA_TNUMBER ? lua_tonumber(L, -1) : NAN;
  lua_pop(L, 1);
  return number;
}

bool msl_has_numbers(const msl_job *job, const msl_plan *plan, int table, const double *numbers) {
  for (size_t i = 0; i < plan->count; i++) {
    double live = number_in(job, table, plan->fields + i);
    if (live != numbers[i] || !signbit(live) != !signbit(numbers[i])) return false;
  }
  return true;
}

void msl_push_bare_value(const msl_job *job, const msl_plan *plan, const double *numbers) {
  lua_createtable(job->L, 0, (int)plan->count);
  set_members(job, plan, -3, numbers, lua_rawset);
}

static bool push_own_copy(lua_State *L, int live) {
  for (int type = 0; type < MSL_VALUE_TYPES; type++) {
    const double *numbers = msl_to_value(L, live, (msl_value_type)type);
    if (!numbers) continue;
    double copy[MSL_MAX_NUMBERS];
    memcpy(copy, numbers, (size_t)msl_value_infos[type].numbers * sizeof *numbers);
    return msl_push_numbers(L, (msl_value_type)type, copy);
  }
  return false;
}

// `create` is given the members by name.
static void push_created(msl_job *job, const msl_plan *plan, const double *numbers) {
  msl_push_session_hook(job, MSL_HOOK_CREATE_VALUE);
  msl_push_constant(job, plan->source);
  push_table(job, plan, 0, numbers);
  lua_call(job->L, 3, 1);
}

void msl_push_like(msl_job *job, const msl_plan *plan, int live, const double *numbers) {
  lua_State *L = job->L;
  int type = live ? lua_type(L, live) : LUA_TNIL;
  if (type == LUA_TTABLE &&
      !(msl_metatable_of(L, live) && (plan->create || is_proxy(job, plan, live)))) {
    push_table(job, plan, live, numbers);
    return;
  }
  bool ours = type == LUA_TUSERDATA ? own_numbers(job, plan, live) != NULL
                                    : type == LUA_TNIL && !plan->create;
  if (ours && plan->whole_value) {
    msl_push_numbers(L, (msl_value_type)plan->value_type, numbers);
    return;
  }
  if (type == LUA_TUSERDATA && push_own_copy(L, live)) {
    // It has the form of the live one already.
  } else if (plan->create) {
    push_created(job, plan, numbers);
  } else if (msl_is_object(type) && msl_metatable_of(L, live)) {
    lua_pushvalue(L, live);
  } else if (plan->value_type >= 0) {
    msl_push_value(L, (msl_value_type)plan->value_type);
  } else {
    lua_newtable(L);
    if (plan->metatable) {
      msl_push_constant(job, plan->metatable);
      lua_setmetatable(L, -2);
    }
  }
  msl_fill_numbers(job, plan, lua_gettop(L), numbers);
}
