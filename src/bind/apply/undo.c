#include "bind/apply/undo.h"

#include <string.h>

#include "bind/objects/member_copy.h"
#include "bind/plan/types.h"
#include "bind/plan/value_plan.h"

typedef enum {
  OLD_NIL,
  OLD_BOOLEAN,
  OLD_INTEGER,
  OLD_REAL,
  OLD_KEPT,
  OLD_NUMBERS,  // a value type, and the numbers it had, since it may be a view of its owner
  OLD_SNAPSHOT, // a function that turns the field's current value back into the old one
  REPLAY,       // the next `count` steps, once undone, are undone again in the order of the fields
  FILLED_VALUE,
  FILLED_STRUCT,
  FILLED_ITEMS, // `kept` is their count
  OLD_MEMBER,
  SWAPPED,
  CALL,
  OLD_METATABLE,
  RESERVE, // memory that the steps after it may need in order to be undone
} step_type;

typedef struct {
  uint8_t type; // a step_type
  bool is_raw;  // it has a key in place of a field
  uint32_t object;
  union {
    const msl_field *field;
    const msl_plan *plan;
    struct {
      uint32_t key; // kept, or 0 for `position`
      int32_t position;
    };
  };
  union {
    int64_t integer;
    double real;
    size_t count;
    void *container;
    struct {
      uint32_t kept;
      uint32_t bytes; // where its copy starts in `undo->bytes`
    };
  };
} step;

typedef struct {
  const moonstow_container *host;
  void *container;
} owned_container;

MS_INLINE void add(msl_job *job, msl_undo *undo, step next) {
  *(step *)msl_append(job, &undo->steps, sizeof next) = next;
}

static uint32_t keep_bytes(msl_job *job, msl_undo *undo, const void *bytes, size_t size) {
  size_t at = undo->bytes.size;
  if (at > UINT32_MAX) msl_raise_memory(job);
  if (size) memcpy(msl_append(job, &undo->bytes, size), bytes, size);
  return (uint32_t)at;
}

MS_INLINE void add_with_old_value(msl_job *job, msl_undo *undo, step next, int old) {
  lua_State *L = job->L;
  int type = lua_type(L, old);
  if (type == LUA_TBOOLEAN) {
    next.type = OLD_BOOLEAN;
    next.integer = lua_toboolean(L, old);
  } else if (type == LUA_TNUMBER && msl_isinteger(L, old)) {
    next.type = OLD_INTEGER;
    next.integer = (int64_t)lua_tointeger(L, old);
  } else if (type == LUA_TNUMBER) {
    next.type = OLD_REAL;
    next.real = lua_tonumber(L, old);
  } else if (type != LUA_TNIL) {
    next.type = OLD_KEPT;
    next.kept = msl_keep(job, old);
  }
  add(job, undo, next);
}

void msl_log_field(msl_job *job, msl_undo *undo, uint32_t object, const msl_field *field, int old) {
  add_with_old_value(job, undo, (step){OLD_NIL, .object = object, .field = field}, old);
}

void msl_log_raw_member(msl_job *job, msl_undo *undo, uint32_t table, int key, int old) {
  step next = {OLD_NIL, .is_raw = true, .object = table};
  lua_Number number = lua_type(job->L, key) == LUA_TNUMBER ? lua_tonumber(job->L, key) : 0;
  next.position = number >= 1 && number <= INT32_MAX ? (int32_t)number : 0;
  next.key = next.position && next.position == number ? 0 : msl_keep(job, key);
  add_with_old_value(job, undo, next, old);
}

void msl_log_metatable(msl_job *job, msl_undo *undo, int table) {
  step next = {OLD_METATABLE, .object = msl_keep(job, table)};
  next.kept = lua_getmetatable(job->L, table) ? msl_keep_top(job) : 0;
  add(job, undo, next);
}

void msl_reserve_for_keys(msl_job *job, msl_undo *undo, size_t count) {
  enum { BYTES_OF_A_SLOT = 40 };
  (void)msl_newbareuserdata(job->L, 2 * count * BYTES_OF_A_SLOT);
  add(job, undo, (step){RESERVE, .object = msl_keep_top(job)});
}

// False unless the old value, on top of the stack, has to be copied because it may be a view.
static bool log_copy(msl_job *job, msl_undo *undo, uint32_t object, msl_field *field) {
  lua_State *L = job->L;
  int old = lua_gettop(L);
  if (field->kind.id != MSL_KIND_TYPE || !msl_is_object(lua_type(L, old))) return false;
  const msl_plan *plan = msl_plan_of_kind(job, &field->kind);
  step next = {.type = OLD_NUMBERS, .object = object, .field = field};
  double numbers[MSL_MAX_VALUE_NUMBERS];
  if (plan->form == MSL_PLAN_NUMBERS) {
    if (msl_get_numbers(job, plan, old, numbers) >= 0) return false;
    next.bytes = keep_bytes(job, undo, numbers, plan->count * sizeof *numbers);
  } else if (plan->value || (lua_type(L, old) == MSL_TCDATA && !plan->component)) {
    msl_push_session_hook(job, MSL_HOOK_KEEP_STATE);
    msl_push_constant(job, plan->source);
    lua_pushvalue(L, old);
    lua_call(L, 3, 1);
    next.type = OLD_SNAPSHOT;
  } else {
    return false;
  }
  next.kept = msl_keep(job, -1);
  add(job, undo, next);
  return true;
}

// A setter may empty and refill the very table that the getter hands out.
static bool log_contents(msl_job *job, msl_undo *undo, uint32_t object, const msl_field *field) {
  lua_State *L = job->L;
  if (!field->set || !(msl_is_container_kind(&field->kind) || field->kind.id == MSL_KIND_ANY))
    return false;
  if (!lua_istable(L, -1)) return false;
  msl_push_session_hook(job, MSL_HOOK_NOTE_CONTENTS);
  lua_pushvalue(L, -3);
  lua_call(L, 2, 1);
  add(job, undo,
      (step){.type = OLD_SNAPSHOT, .object = object, .field = field, .kept = msl_keep(job, -1)});
  return true;
}

// For what is on top of the stack: a part or a view would show whatever the load then stores.
static void replace_with_copy(msl_job *job, const msl_member *member) {
  msl_misfit misfit;
  if (!msl_push_checked(job->L, -1, member, &misfit)) {
    luaL_error(job->L, "a load could not be undone, since %s%s is not %s", member->name,
               misfit.path, misfit.expected);
  }
  lua_remove(job->L, -2);
}

bool msl_runs_code_when_set(lua_State *L, int object) {
  return !lua_istable(L, object) || msl_has_metafield(L, object, "__newindex");
}

static void log_all_fields(msl_job *job, msl_undo *undo, msl_plan *plan, int object) {
  lua_State *L = job->L;
  int top = lua_gettop(L);
  uint32_t kept = msl_keep(job, object);
  size_t replay = MS_COUNT(step, undo->steps);
  bool raw = !msl_runs_code_when_set(L, object);
  bool is_struct = msl_to_handle(L, object); // even if the plan, as a patch's, is for any object
  add(job, undo, (step){.type = REPLAY});
  for (size_t i = 0; i < plan->count; i++) {
    msl_field *field = &plan->fields[i];
    if (field->write_only || (plan->layout && !field->set)) continue;
    if (raw && !field->get && !field->set) {
      // A default that it inherits must not become a member of its own.
      msl_push_constant(job, field->name);
      lua_rawget(L, object);
    } else {
      // A field that is not always written may not always be readable.
      (field->write_if ? msl_try_field : msl_get_field)(job, field, object);
    }
    const msl_handle *part = is_struct ? msl_to_struct_or_list(L, -1) : NULL;
    if (part && part->owner) replace_with_copy(job, part->member);
    if (!log_copy(job, undo, kept, field) && !log_contents(job, undo, kept, field))
      msl_log_field(job, undo, kept, field, top + 1);
    MS_ARRAY(step, undo->steps)[replay].count++;
    lua_settop(L, top);
  }
}

void msl_log_struct(msl_job *job, msl_undo *undo, const msl_plan *plan, int handle) {
  const char *instance = msl_instance(job->L, lua_touserdata(job->L, handle));
  step next = {.type = FILLED_STRUCT, .plan = plan};
  next.bytes = keep_bytes(job, undo, instance + plan->members_from, plan->members_size);
  next.object = msl_keep(job, handle);
  add(job, undo, next);
  for (size_t i = 0; plan->has_setters && i < plan->count; i++) {
    const msl_field *field = &plan->fields[i];
    if (field->set && field->member && !field->member->flat)
      msl_log_member(job, undo, field, handle);
  }
}

void msl_log_member(msl_job *job, msl_undo *undo, const msl_field *field, int handle) {
  msl_push_slot(job->L, (msl_slot){handle, field->member, 0});
  replace_with_copy(job, field->member);
  step next = {.type = OLD_MEMBER, .field = field, .kept = msl_keep_top(job)};
  next.object = msl_keep(job, handle);
  add(job, undo, next);
}

void msl_log_items(msl_job *job, msl_undo *undo, const msl_plan *plan, int part) {
  const msl_handle *list = lua_touserdata(job->L, part);
  step next = {.type = FILLED_ITEMS, .object = msl_keep(job, part), .plan = plan};
  size_t count = 0;
  const char *items = msl_items_of(job->L, list, &count);
  next.kept = (uint32_t)count;
  next.bytes = keep_bytes(job, undo, items, count * list->member->item->size);
  add(job, undo, next);
}

void msl_swap_in_empty(msl_job *job, msl_undo *undo, int part) {
  const msl_handle *handle = lua_touserdata(job->L, part);
  const moonstow_container *host = handle->member->container;
  step next = {.type = SWAPPED, .object = msl_keep(job, part)};
  void *live = msl_instance(job->L, handle);
  if (!ms_buffer_reserve(&undo->containers, sizeof(owned_container))) msl_raise_memory(job);
  next.container = host->create(live, host->context);
  if (!next.container) msl_raise_memory(job);
  *(owned_container *)msl_append(job, &undo->containers, sizeof(owned_container)) =
      (owned_container){host, next.container};
  add(job, undo, next);
  host->swap(live, next.container, host->context);
}

bool msl_log_object(msl_job *job, msl_undo *undo, msl_plan *plan, int object) {
  bool active = plan->has_setters || (!plan->layout && msl_runs_code_when_set(job->L, object)) ||
                (plan->callbacks && msl_may_have_callbacks(job, object, MSL_KEY_ON_DESERIALIZING));
  if (plan->layout) msl_log_struct(job, undo, plan, object);
  if (active) log_all_fields(job, undo, plan, object);
  return active || plan->layout;
}

void msl_log_value(msl_job *job, msl_undo *undo, const msl_plan *plan, int value,
                   const double *old) {
  step next = {.type = FILLED_VALUE, .object = msl_keep(job, value), .plan = plan};
  next.bytes = keep_bytes(job, undo, old, plan->count * sizeof *old);
  add(job, undo, next);
}

void msl_log_call(msl_job *job, msl_undo *undo) {
  add(job, undo, (step){.type = CALL, .object = msl_keep(job, -1)});
  lua_pop(job->L, 1);
}

typedef struct {
  msl_job *job;
  const char *bytes;
  step step;
  bool replaying;
} undoing;

enum { OBJECT = MSL_FRAME + 1, CURRENT, OLD };

static bool has_numbers(const undoing *task, const msl_plan *plan, int index,
                        const double *numbers) {
  double actual[MSL_MAX_VALUE_NUMBERS];
  return msl_get_numbers(task->job, plan, index, actual) < 0 &&
         memcmp(actual, numbers, plan->count * sizeof *numbers) == 0;
}

// The old value itself if it is still what it was, so that whoever shared it shares it again.
static void push_old_numbers(const undoing *task) {
  const msl_plan *plan = task->step.field->kind.plan;
  double numbers[MSL_MAX_VALUE_NUMBERS];
  memcpy(numbers, task->bytes + task->step.bytes, plan->count * sizeof *numbers);
  msl_push_kept(task->job, task->step.kept);
  if (task->replaying && has_numbers(task, plan, CURRENT, numbers)) {
    lua_pushvalue(task->job->L, CURRENT);
  } else if (!has_numbers(task, plan, OLD, numbers)) {
    msl_push_like(task->job, plan, OLD, numbers);
  }
}

static void push_old(const undoing *task) {
  lua_State *L = task->job->L;
  const step *last = &task->step;
  switch (last->type) {
  case OLD_BOOLEAN: lua_pushboolean(L, (int)last->integer); break;
  case OLD_INTEGER: msl_pushint64(L, last->integer); break;
  case OLD_REAL: lua_pushnumber(L, last->real); break;
  case OLD_KEPT: msl_push_kept(task->job, last->kept); break;
  case OLD_NUMBERS: push_old_numbers(task); break;
  case OLD_SNAPSHOT:
    msl_push_kept(task->job, last->kept);
    lua_pushvalue(L, CURRENT);
    lua_call(L, 1, 2); // the value, and the table that it is a copy of or nil
    lua_insert(L, -2);
    break;
  default: lua_pushnil(L);
  }
}

static void restore_field(const undoing *task) {
  lua_State *L = task->job->L;
  const msl_field *field = task->step.field;
  if (task->replaying && field->apply_if && !msl_holds(task->job, field->apply_if, OBJECT)) return;
  msl_try_field(task->job, field, OBJECT);
  push_old(task);
  // A getter may hand out the object that a setter then copies, so being the same proves nothing.
  bool copied = task->step.type == OLD_NUMBERS || task->step.type == OLD_SNAPSHOT;
  bool refilled = !task->replaying && copied && field->kind.id == MSL_KIND_TYPE;
  if (refilled || !msl_identical(L, CURRENT, -1))
    msl_set_field(task->job, field, OBJECT, lua_gettop(L));
  if (task->step.type != OLD_SNAPSHOT || lua_isnil(L, OLD)) return;
  // A setter that keeps what it is given did not change the table, and another step restores that.
  msl_try_field(task->job, field, OBJECT);
  if (lua_rawequal(L, -1, OLD + 1)) msl_set_field(task->job, field, OBJECT, OLD);
}

// `bytes` is a copy of the instance from the offset `from` on.
static void restore_members(const msl_plan *plan, char *instance, const char *bytes, size_t from) {
  for (size_t i = 0; i < plan->count; i++) {
    const msl_member *member = plan->fields[i].member;
    if (!member || !member->flat) continue;
    memcpy(instance + member->offset, bytes + (member->offset - from), member->size);
  }
}

static void restore_struct(const undoing *task) {
  const msl_plan *plan = task->step.plan;
  char *instance = msl_instance(task->job->L, lua_touserdata(task->job->L, OBJECT));
  restore_members(plan, instance, task->bytes + task->step.bytes, plan->members_from);
}

static void restore_items(const undoing *task) {
  const msl_handle *list = lua_touserdata(task->job->L, OBJECT);
  const char *bytes = task->bytes + task->step.bytes;
  size_t size = list->member->item->size;
  size_t count = 0;
  char *item = msl_items_of(task->job->L, list, &count);
  for (size_t i = 0; i < count && i < task->step.kept; i++, item += size, bytes += size) {
    if (task->step.plan)
      restore_members(task->step.plan, item, bytes, 0);
    else
      memcpy(item, bytes, size);
  }
}

static void swap_back(const undoing *task) {
  const msl_handle *part = lua_touserdata(task->job->L, OBJECT);
  const moonstow_container *host = part->member->container;
  host->swap(msl_instance(task->job->L, part), task->step.container, host->context);
}

static void restore_value(const undoing *task) {
  double numbers[MSL_MAX_VALUE_NUMBERS];
  memcpy(numbers, task->bytes + task->step.bytes, task->step.plan->count * sizeof *numbers);
  msl_fill_numbers(task->job, task->step.plan, OBJECT, numbers);
}

static void restore_raw_member(const undoing *task) {
  const step *last = &task->step;
  last->key ? msl_push_kept(task->job, last->key) : lua_pushinteger(task->job->L, last->position);
  push_old(task);
  lua_rawset(task->job->L, OBJECT);
}

static void undo_step(void *argument) {
  const undoing *task = argument;
  lua_State *L = task->job->L;
  msl_push_kept(task->job, task->step.object);
  switch (task->step.type) {
  case CALL: lua_call(L, 0, 0); break;
  case FILLED_STRUCT: restore_struct(task); break;
  case FILLED_ITEMS: restore_items(task); break;
  case SWAPPED: swap_back(task); break;
  case OLD_MEMBER:
    msl_push_kept(task->job, task->step.kept);
    msl_store_checked(L, (msl_slot){OBJECT, task->step.field->member, 0});
    break;
  case FILLED_VALUE: restore_value(task); break;
  case OLD_METATABLE:
    task->step.kept ? msl_push_kept(task->job, task->step.kept) : lua_pushnil(L);
    lua_setmetatable(L, OBJECT);
    break;
  case RESERVE: break;
  default: task->step.is_raw ? restore_raw_member(task) : restore_field(task);
  }
}

void msl_roll_back(msl_job *job, msl_undo *undo, size_t mark) {
  lua_State *L = job->L;
  int top = lua_gettop(L);
  for (size_t i = mark / sizeof(step); i < MS_COUNT(step, undo->steps); i++) {
    if (MS_ARRAY(step, undo->steps)[i].type != RESERVE) continue;
    lua_pushboolean(L, false);
    msl_rawseti(L, MSL_KEPT, MS_ARRAY(step, undo->steps)[i].object);
  }
  for (; undo->steps.size > mark; undo->steps.size -= sizeof(step)) {
    const step *last = MS_ARRAY(step, undo->steps) + MS_COUNT(step, undo->steps) - 1;
    bool replaying = last->type == REPLAY;
    for (size_t i = 0; i < (replaying ? last->count : 1); i++) {
      undoing task = {job, undo->bytes.data ? undo->bytes.data : "", last[replaying + i],
                      replaying};
      (void)msl_protect(job, undo_step, &task);
      lua_settop(L, top);
    }
  }
}

void msl_announce_structs(msl_job *job, const msl_undo *undo) {
  for (size_t i = 0; i < MS_COUNT(step, undo->steps); i++) {
    const step *filled = MS_ARRAY(step, undo->steps) + i;
    if (filled->type != FILLED_STRUCT) continue;
    if (filled->plan->layout && !filled->plan->layout->after_load) continue;
    msl_push_kept(job, filled->object);
    const msl_handle *handle = lua_touserdata(job->L, -1);
    const msl_struct *layout = handle->layout;
    char *instance = msl_find_memory(handle);
    if (instance && layout->after_load) layout->after_load(instance, layout->context);
    lua_pop(job->L, 1);
  }
}

void msl_free_undo(msl_undo *undo) {
  for (size_t i = 0; i < MS_COUNT(owned_container, undo->containers); i++) {
    owned_container owned = MS_ARRAY(owned_container, undo->containers)[i];
    owned.host->destroy(owned.container, owned.host->context);
  }
  ms_buffer_free(&undo->containers);
  ms_buffer_free(&undo->steps);
  ms_buffer_free(&undo->bytes);
}
