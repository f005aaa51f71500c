#include "bind/apply/struct.h"

#include "bind/apply/errors.h"
#include "bind/apply/numbers.h"
#include "bind/plan/struct_memory.h"

static const char *store_integer(msl_load *load, const msl_field *field, const ms_json_node *node,
                                 char *instance) {
  const msl_member *member = field->member;
  bool negative = false;
  uint64_t magnitude = 0;
  if (!msl_to_whole(load, node, &negative, &magnitude)) return field->kind.expected;
  int64_t value = (int64_t)(negative ? 0 - magnitude : magnitude);
  if (field->kind.id == MSL_KIND_UINT && negative && magnitude) return field->kind.expected;
  if (field->kind.id == MSL_KIND_MASK) {
    if (magnitude > UINT32_MAX || !msl_kind_admits(&field->kind, value))
      return field->kind.expected;
    negative = member->type == MSL_MEMBER_INT && (int32_t)value < 0;
    magnitude = negative ? 0 - (uint64_t)(int64_t)(int32_t)value : (uint32_t)value;
  }
  return msl_store_integer(load->job.L, member, instance, negative, magnitude);
}

static const char *store_numbers(msl_load *load, const msl_field *field, ms_json_node *node,
                                 const msl_handle *handle) {
  const msl_member *member = field->member;
  int count = msl_count_numbers(member);
  double numbers[MSL_MAX_NUMBERS];
  if (member->type == MSL_MEMBER_REAL) {
    if (!msl_to_real(load, node, field->kind.single, numbers)) return field->kind.expected;
  } else if (!msl_take_all_numbers(load, field->kind.plan, node, field->kind.single, numbers)) {
    msl_load_numbers(numbers, count, msl_instance(load->job.L, handle) + member->offset,
                     member->single);
    if (!msl_take_numbers(load, field->kind.plan, node, field->kind.single, numbers)) return NULL;
  }
  // A warning can run the collector, and a finaliser can release the struct.
  char *memory = msl_instance(load->job.L, handle) + member->offset;
  return msl_store_numbers(numbers, count, memory, member->single) ? NULL : MSL_FITS_FLOAT;
}

// A member's store may have left the text of `expected` on top of the stack.
static void fail_on_stored(msl_load *load, const ms_json_node *node, const char *expected) {
  lua_State *L = load->job.L;
  bool pushed = lua_type(L, -1) == LUA_TSTRING && lua_tostring(L, -1) == expected;
  msl_mismatch(load, node, expected);
  lua_pop(L, pushed);
}

bool msl_store_directly(msl_load *load, msl_field *field, ms_json_node *node,
                        const msl_handle *handle) {
  lua_State *L = load->job.L;
  if (node->flags & MS_JSON_MARKED) return false;
  msl_direct access = msl_direct_access(&load->job, field);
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
    if (access == MSL_DIRECT_ASSET && load->job.runner->finds_assets) return false;
    if (node->kind != MS_JSON_STRING || !field->member->flat) return false;
    expected = msl_store_chars(L, field->member, instance, msl_text_of(load, node));
    break;
  case MSL_DIRECT_INTEGER: expected = store_integer(load, field, node, instance); break;
  case MSL_DIRECT_REAL:
  case MSL_DIRECT_NUMBERS: expected = store_numbers(load, field, node, handle); break;
  }
  if (expected) fail_on_stored(load, node, expected);
  return true;
}

static bool take_numbers(const msl_load *load, const msl_field *field, const ms_json_node *node,
                         char *memory) {
  const msl_member *member = field->member;
  double numbers[MSL_MAX_NUMBERS];
  bool taken = member->type == MSL_MEMBER_VALUE
                   ? msl_take_all_numbers(load, field->kind.plan, node, field->kind.single, numbers)
                   : node->kind == MS_JSON_REAL;
  if (taken && member->type == MSL_MEMBER_REAL)
    numbers[0] = field->kind.single ? msl_to_single(load, node) : node->real;
  return taken && msl_store_numbers(numbers, msl_count_numbers(member), memory, member->single);
}

static bool take_text(const msl_load *load, const msl_member *member, const ms_json_node *node,
                      char *instance, bool staged) {
  if (node->kind != MS_JSON_STRING) return false;
  msl_text text = msl_text_of(load, node);
  if (!member->flat) return staged && !msl_store_string(member, instance + member->offset, text);
  return text.size < member->size && !msl_store_chars(load->job.L, member, instance, text);
}

// Runs no Lua, so what is unusual or wrong is left for a second try.
MS_INLINE bool take(const msl_load *load, const msl_field *field, const ms_json_node *node,
                    char *instance, bool staged) {
  const msl_member *member = field->member;
  switch (field->direct) {
  case MSL_DIRECT_INTEGER:
    // A mask's sign is a matter for store_integer.
    return node->kind == MS_JSON_INTEGER &&
           (field->kind.id == MSL_KIND_INT ||
            (node->integer >= 0 &&
             (field->kind.id == MSL_KIND_UINT || node->integer <= INT32_MAX))) &&
           msl_try_store_integer(member, instance, node->integer);
  case MSL_DIRECT_BOOL:
    if (node->kind != MS_JSON_TRUE && node->kind != MS_JSON_FALSE) return false;
    msl_store_bool(member, instance, node->kind == MS_JSON_TRUE);
    return true;
  case MSL_DIRECT_REAL:
  case MSL_DIRECT_NUMBERS: return take_numbers(load, field, node, instance + member->offset);
  case MSL_DIRECT_CHARS: return take_text(load, member, node, instance, staged);
  default: return false;
  }
}

MS_INLINE bool take_struct(const msl_load *load, const msl_plan *plan, ms_json_node *node,
                           char *instance, bool staged) {
  if (node->kind != MS_JSON_OBJECT || node->count != plan->count) return false;
  ms_json_node *key = node + 1;
  for (const msl_field *field = plan->fields; field < plan->fields + plan->count; field++) {
    if (!msl_key_is(load, key, field->stored) || !take(load, field, key + 1, instance, staged))
      return false;
    key = ms_json_skip(key + 1);
  }
  return true;
}

void msl_take_items(const msl_load *load, msl_item_run *run, char *items, size_t count) {
  size_t size = run->field.member->size;
  size_t position = run->position;
  ms_json_node *node = run->node;
  for (; position < count; position++, node = ms_json_skip(node)) {
    char *item = items + position * size;
    if (!(run->plan ? take_struct(load, run->plan, node, item, run->staged)
                    : take(load, &run->field, node, item, run->staged)))
      break;
  }
  run->position = position;
  run->node = node;
}

bool msl_can_take_structs(msl_load *load, msl_plan *plan) {
  if (!msl_only_copies(&load->job, plan) || plan->read || plan->after_load ||
      plan->has_former_names || plan->layout->after_load || plan->layout->check)
    return false;
  for (const msl_field *field = plan->fields; field < plan->fields + plan->count; field++) {
    if (field->apply_if || field->write_only) return false;
  }
  return true;
}

void msl_run_check(msl_load *load, const ms_json_node *node, const msl_handle *handle) {
  const msl_struct *layout = handle->layout;
  const char *instance = msl_find_memory(handle);
  const char *error = instance ? layout->check(instance, layout->check_context) : NULL;
  if (error) msl_fail_at(load, MS_FIELD_MAP_FAILED, node, "%s", error);
}
