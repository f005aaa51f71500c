// Running a field list over the members in a file.
#include "bind/reader.h"
#include "bind/struct_memory.h"
#include "bind/value_plan.h"

// Our own files have the members in the order of the fields, so the next one is tried first.
typedef struct {
  ms_json_node *object;
  ms_json_node *next;
  int convert; // which entry of the field's `was` matched, or 0
} cursor;

static ms_json_node *find_former(msl_reader *reader, const msl_field *field, cursor *members) {
  lua_State *L = reader->job.L;
  ms_json_node *found = NULL;
  msl_push_constant(&reader->job, field->was);
  for (int at = 1; !found && at < (int)msl_rawlen(L, -1); at += 2) {
    msl_text name;
    lua_rawgeti(L, -1, at);
    name.bytes = lua_tolstring(L, -1, &name.size);
    found = msl_member_named(reader, members->object, name);
    lua_pop(L, 1);
    if (found) members->convert = at + 1;
  }
  lua_pop(L, 1);
  return found;
}

static inline ms_json_node *find_member(msl_reader *reader, const msl_field *field,
                                        cursor *members) {
  ms_json_node *found = members->next + 1;
  members->convert = 0;
  if (members->next == members->object + members->object->span ||
      !msl_key_is(reader, members->next, field->stored)) {
    found = msl_member_named(reader, members->object, field->stored);
    if (!found && field->was) found = find_former(reader, field, members);
    if (!found) return NULL;
  }
  members->next = ms_json_skip(found);
  return found;
}

// As we write it: every member, in order, and each a real. If not, `numbers` holds nothing of use.
static inline bool take_all_numbers(const msl_reader *reader, const msl_plan *plan,
                                    const ms_json_node *node, bool single, double *numbers) {
  if (node->kind != MS_JSON_OBJECT || node->count != plan->count || !plan->count) return false;
  const ms_json_node *key = node + 1;
  for (size_t i = 0; i < plan->count; i++, key += 2) {
    const msl_field *field = &plan->fields[i];
    if (key[1].kind != MS_JSON_REAL || !msl_key_is(reader, key, field->stored)) return false;
    numbers[i] = single || field->kind.single ? msl_to_single(reader, key + 1) : key[1].real;
  }
  return true;
}

// Reads the members over `numbers`. A tolerant load keeps each number that is wrong.
static bool take_numbers(msl_reader *reader, const msl_plan *plan, ms_json_node *node, bool single,
                         double *numbers) {
  size_t present = 0;
  cursor members = {node, node + 1, 0};
  for (size_t i = 0; node->kind == MS_JSON_OBJECT && i < plan->count; i++) {
    const msl_field *field = &plan->fields[i];
    ms_json_node *member = find_member(reader, field, &members);
    if (!member) continue;
    present++;
    if (member->kind == MS_JSON_NULL) continue;
    if (!msl_to_real(reader, member, single || field->kind.single, &numbers[i])) {
      msl_mismatch(reader, member, "a number");
    }
  }
  if (present) return true;
  if (node->kind != MS_JSON_OBJECT) {
    msl_mismatch(reader, node, plan->expected);
  } else {
    lua_pushfstring(reader->job.L, "expected %s, found an object with none of its members",
                    plan->expected);
    msl_complain(reader, MS_FIELD_MAP_FAILED, node);
  }
  return false;
}

// Whether the cdata at `value` has made an infinity of one of the numbers that it was given.
static bool has_overflowed(const msl_job *job, const msl_plan *plan, int value,
                           const double *numbers) {
  if (lua_type(job->L, value) != MSL_TCDATA) return false;
  for (size_t i = 0; i < plan->count; i++) {
    if (!msl_overflows_float(numbers[i])) continue;
    double held[MSL_MAX_VALUE_NUMBERS];
    msl_get_numbers(job, plan, value, held);
    if (held[i] != numbers[i]) return true;
  }
  return false;
}

msl_result msl_read_numbers(msl_reader *reader, const msl_plan *plan, const msl_stored *stored,
                            int live, bool pattern) {
  msl_job *job = &reader->job;
  double old[MSL_MAX_VALUE_NUMBERS];
  double numbers[MSL_MAX_VALUE_NUMBERS];
  size_t size = plan->count * sizeof *numbers;
  bool diff = msl_marker_of(stored, MSL_DIFF);
  if (live && !pattern && !stored->in_place &&
      take_all_numbers(reader, plan, stored->node, false, numbers) &&
      msl_is_bare_value(job, plan, live)) {
    if (msl_has_numbers(job, plan, live, numbers)) return MSL_KEPT;
    msl_push_bare_value(job, plan, numbers);
    return MSL_PUSHED;
  }
  if (pattern && msl_may_fill_in_place(job, plan, live)) live = 0;
  if (!live || pattern) memset(old, 0, size);
  bool whole = live && !pattern && msl_get_numbers(job, plan, live, old) < 0;
  if (diff && !whole) return msl_lacks_base(reader, stored->node);
  memcpy(numbers, old, size);
  if (!take_numbers(reader, plan, stored->node, false, numbers)) return MSL_WRONG;
  if (whole && memcmp(old, numbers, size) == 0) return MSL_KEPT;
  bool changes_live =
      stored->in_place || (live && !pattern && msl_may_fill_in_place(job, plan, live));
  if (changes_live && !reader->restoring) msl_log_value(job, &reader->undo, plan, live, old);
  if (stored->in_place) {
    msl_fill_numbers(job, plan, live, numbers);
  } else {
    msl_push_like(job, plan, live, numbers);
  }
  if (!has_overflowed(job, plan, stored->in_place ? live : lua_gettop(job->L), numbers))
    return stored->in_place ? MSL_KEPT : MSL_PUSHED;
  if (!stored->in_place) lua_pop(job->L, 1);
  if (changes_live) msl_fill_numbers(job, plan, live, old);
  return msl_mismatch(reader, stored->node, MSL_FITS_FLOAT);
}

static const char *store_integer(msl_reader *reader, const msl_field *field,
                                 const ms_json_node *node, char *instance) {
  const msl_member *member = field->member;
  bool negative = false;
  uint64_t magnitude = 0;
  if (!msl_to_whole(reader, node, &negative, &magnitude)) return field->kind.expected;
  int64_t value = (int64_t)(negative ? 0 - magnitude : magnitude);
  if (field->kind.id == MSL_KIND_UINT && negative && magnitude) return field->kind.expected;
  if (field->kind.id == MSL_KIND_MASK) {
    if (magnitude > UINT32_MAX || !msl_kind_admits(&field->kind, value))
      return field->kind.expected;
    negative = member->type == MSL_MEMBER_INT && (int32_t)value < 0;
    magnitude = negative ? 0 - (uint64_t)(int64_t)(int32_t)value : (uint32_t)value;
  }
  return msl_store_integer(reader->job.L, member, instance, negative, magnitude);
}

static const char *store_numbers(msl_reader *reader, const msl_field *field, ms_json_node *node,
                                 const msl_handle *handle) {
  const msl_member *member = field->member;
  int count = msl_count_numbers(member);
  double numbers[MSL_MAX_NUMBERS];
  if (member->type == MSL_MEMBER_REAL) {
    if (!msl_to_real(reader, node, field->kind.single, numbers)) return field->kind.expected;
  } else if (!take_all_numbers(reader, field->kind.plan, node, field->kind.single, numbers)) {
    msl_load_numbers(numbers, count, handle->instance + member->offset, member->single);
    if (!take_numbers(reader, field->kind.plan, node, field->kind.single, numbers)) return NULL;
  }
  // A warning can run the collector, and a finaliser can release the struct.
  char *memory = msl_instance(reader->job.L, handle) + member->offset;
  return msl_store_numbers(numbers, count, memory, member->single) ? NULL : MSL_FITS_FLOAT;
}

// A member's store may have left the text of `expected` on top of the stack.
static void refuse_stored(msl_reader *reader, const ms_json_node *node, const char *expected) {
  lua_State *L = reader->job.L;
  bool pushed = lua_type(L, -1) == LUA_TSTRING && lua_tostring(L, -1) == expected;
  msl_mismatch(reader, node, expected);
  lua_pop(L, pushed);
}

// Stores straight into a native struct, if the field's kind and the value allow.
static bool store_directly(msl_reader *reader, msl_field *field, ms_json_node *node,
                           const msl_handle *handle) {
  lua_State *L = reader->job.L;
  if (node->flags & MS_JSON_MARKED) return false;
  msl_direct access = msl_direct_access(&reader->job, field);
  char *instance = msl_instance(L, handle);
  const char *expected = NULL;
  switch (access) {
  case MSL_DIRECT_UNKNOWN:
  case MSL_DIRECT_NONE: return false;
  case MSL_DIRECT_BOOL:
    if (node->kind != MS_JSON_TRUE && node->kind != MS_JSON_FALSE) return false;
    msl_store_bool(field->member, instance, node->kind == MS_JSON_TRUE);
    break;
  case MSL_DIRECT_ASSET:
  case MSL_DIRECT_CHARS:
    if (access == MSL_DIRECT_ASSET && reader->job.runner->finds_assets) return false;
    if (node->kind != MS_JSON_STRING) return false;
    expected = msl_store_chars(L, field->member, instance, msl_text_of(reader, node));
    break;
  case MSL_DIRECT_INTEGER: expected = store_integer(reader, field, node, instance); break;
  case MSL_DIRECT_REAL:
  case MSL_DIRECT_NUMBERS: expected = store_numbers(reader, field, node, handle); break;
  }
  if (expected) refuse_stored(reader, node, expected);
  return true;
}

// Pushes the field's live value and returns its position, or 0 if the place is new.
static int push_live(msl_reader *reader, const msl_field *field, msl_target *target,
                     bool *borrowed) {
  lua_State *L = reader->job.L;
  // Only a table with no __newindex is logged field by field.
  if (!target->logged && !field->get) {
    msl_push_constant(&reader->job, field->name);
    target->inherits = msl_rawget(L, target->object) == LUA_TNIL;
    if (!target->inherits) return lua_gettop(L);
    lua_pop(L, 1);
  }
  if (!target->fresh) {
    (field->write_if ? msl_try_field : msl_get_field)(&reader->job, field, target->object);
    return lua_gettop(L);
  }
  // A new instance takes components, and the forms of values, from the one that it replaces.
  if (msl_try_field(&reader->job, field, target->object) != LUA_TNIL) return lua_gettop(L);
  *borrowed = target->former && msl_try_field(&reader->job, field, target->former) != LUA_TNIL;
  return *borrowed ? lua_gettop(L) : 0;
}

static void assign(msl_reader *reader, const msl_field *field, msl_target *target,
                   ms_json_node *node, int live) {
  lua_State *L = reader->job.L;
  int value = lua_gettop(L);
  reader->offset = node->offset;
  if (field->member && !field->set) {
    char *instance = msl_instance(L, lua_touserdata(L, target->object));
    const char *expected = msl_store_member(L, value, field->member, instance);
    if (expected) msl_mismatch(reader, node, expected);
    return;
  }
  if (!target->logged) {
    if (msl_identical(L, live, value)) return;
    if (!target->anchor) target->anchor = msl_anchor(&reader->job, target->object);
    if (!field->get && target->inherits) {
      lua_pushnil(L);
      live = value + 1;
    }
    msl_log_field(&reader->job, &reader->undo, target->anchor, field, live);
  }
  msl_set_field(&reader->job, field, target->object, value);
}

// Passes the value on top of the stack through the function that goes with its former name.
static void convert_former(msl_reader *reader, const msl_field *field, int entry) {
  lua_State *L = reader->job.L;
  msl_push_constant(&reader->job, field->was);
  lua_rawgeti(L, -1, entry);
  lua_replace(L, -2);
  lua_insert(L, -2);
  lua_call(L, 1, 1);
}

static bool has_conversion(msl_reader *reader, const msl_field *field, int entry) {
  msl_push_constant(&reader->job, field->was);
  bool converts = msl_rawgeti(reader->job.L, -1, entry) == LUA_TFUNCTION;
  lua_pop(reader->job.L, 2);
  return converts;
}

static msl_result read_field(msl_reader *reader, msl_field *field, ms_json_node *node, int live,
                             int former_name) {
  if (node->kind == MS_JSON_NULL) {
    lua_pushnil(reader->job.L);
    return MSL_PUSHED;
  }
  bool converts = former_name && has_conversion(reader, field, former_name);
  // What is to be converted is not comparable with the live value.
  msl_result result = msl_read_kind(reader, &field->kind, node, converts ? 0 : live);
  if (converts && result == MSL_PUSHED) convert_former(reader, field, former_name);
  return result;
}

static void apply(msl_reader *reader, msl_field *field, msl_target *target, ms_json_node *node,
                  int former_name) {
  bool borrowed = false;
  bool wants_live =
      !target->logged || field->kind.id >= MSL_KIND_CODED || field->kind.id == MSL_KIND_MASK;
  int live = wants_live ? push_live(reader, field, target, &borrowed) : 0;
  msl_result result = read_field(reader, field, node, live, former_name);
  if (result == MSL_WRONG && target->former) {
    borrowed = msl_try_field(&reader->job, field, target->former) != LUA_TNIL;
  }
  if (result == MSL_PUSHED || borrowed) assign(reader, field, target, node, live);
}

static bool is_removed(const msl_reader *reader, const msl_field *field, ms_json_node *removed) {
  for (ms_json_node *name = removed + 1; name < removed + removed->span;
       name = ms_json_skip(name)) {
    if (name->kind == MS_JSON_STRING && msl_key_is(reader, name, field->stored)) return true;
  }
  return false;
}

void msl_fill_fields(msl_reader *reader, msl_plan *plan, const msl_stored *stored,
                     msl_target *target) {
  lua_State *L = reader->job.L;
  int top = lua_gettop(L);
  const msl_handle *handle = plan->layout ? lua_touserdata(L, target->object) : NULL;
  ms_json_node *removed = msl_marker_of(stored, MSL_REMOVED);
  ms_json_node nothing = {.offset = stored->node->offset, .kind = MS_JSON_NULL};
  cursor members = {stored->node, stored->node + 1, 0};
  for (size_t i = 0; i < plan->count; i++) {
    msl_field *field = &plan->fields[i];
    ms_json_node *node = find_member(reader, field, &members);
    if (node && node->kind == MS_JSON_NULL && !field->optional && !reader->pinned) continue;
    if (!node && removed && is_removed(reader, field, removed)) node = &nothing;
    if (!node || field->write_only) continue;
    reader->offset = node->offset;
    if (field->apply_if && !msl_holds(&reader->job, field->apply_if, target->object)) continue;
    bool direct =
        handle && field->member && !field->set && !members.convert && node->kind != MS_JSON_NULL;
    if (direct && store_directly(reader, field, node, handle)) continue;
    apply(reader, field, target, node, members.convert);
    lua_settop(L, top);
  }
}
