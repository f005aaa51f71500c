#include "bind/apply/numbers.h"

#include "bind/apply/errors.h"
#include "bind/apply/fill_rule.h"
#include "bind/apply/unknown.h"
#include "bind/plan/value_plan.h"

bool msl_take_numbers(msl_load *load, const msl_plan *plan, ms_json_node *node, bool single,
                      double *numbers) {
  if (node->kind != MS_JSON_OBJECT) {
    msl_mismatch(load, node, plan->expected);
    return false;
  }
  size_t present = 0;
  bool strays = false;
  size_t first = msl_find_fields(load, plan, &(msl_stored){.node = node}, &strays);
  for (size_t i = 0; i < plan->count; i++) {
    const msl_field *field = &plan->fields[i];
    ms_json_node *member = MS_ARRAY(msl_member_place, load->members)[first + i].node;
    if (!member) continue;
    present++;
    if (member->kind == MS_JSON_NULL) continue;
    if (!msl_to_real(load, member, single || field->kind.single, &numbers[i])) {
      msl_mismatch(load, member, "a number");
    }
  }
  if (strays && present) msl_leave_strays(load, plan, node, first, 0);
  load->members.size = first * sizeof(msl_member_place);
  if (present || (!strays && ms_find_marker(node, MS_MARKER_DIFF))) return true;
  lua_pushfstring(load->job.L, "expected %s, found an object with none of its members",
                  plan->expected);
  msl_complain(load, MS_FIELD_MAP_FAILED, node);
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

bool msl_replace_bare_value(msl_load *load, const msl_plan *plan, ms_json_node *node, int live,
                            msl_result *result) {
  double numbers[MSL_MAX_VALUE_NUMBERS];
  if (plan->form != MSL_PLAN_NUMBERS || node->flags & MS_JSON_MARKED ||
      !msl_take_all_numbers(load, plan, node, false, numbers) ||
      !msl_is_bare_value(&load->job, plan, live) ||
      msl_treat(load, plan, &(msl_stored){.node = node}, live) == MSL_FILL)
    return false;
  bool stays = !msl_is_building(load) && msl_has_numbers(&load->job, plan, live, numbers);
  *result = stays ? MSL_UNCHANGED : MSL_PUSHED;
  if (*result == MSL_PUSHED) msl_push_bare_value(&load->job, plan, numbers);
  return true;
}

msl_result msl_read_numbers(msl_load *load, const msl_plan *plan, const msl_stored *stored,
                            int live, bool pattern) {
  msl_job *job = &load->job;
  double old[MSL_MAX_VALUE_NUMBERS];
  double numbers[MSL_MAX_VALUE_NUMBERS];
  size_t size = plan->count * sizeof *numbers;
  bool fills = msl_treat(load, plan, stored, live) == MSL_FILL;
  if (pattern && msl_may_fill_in_place(job, plan, live)) live = 0;
  bool changes_live = fills || (live && msl_may_fill_in_place(job, plan, live));
  if (changes_live && msl_is_building(load)) return MSL_LEFT;
  if (!live || pattern) memset(old, 0, size);
  bool whole = live && !pattern && msl_get_numbers(job, plan, live, old) < 0;
  if (msl_has_marker(stored, MS_MARKER_DIFF) && !whole) return msl_lacks_base(load, stored->node);
  memcpy(numbers, old, size);
  if (!msl_take_numbers(load, plan, stored->node, false, numbers)) return MSL_WRONG;
  // The game may still change an equal value that the first pass finds.
  if (whole && !msl_is_building(load) && memcmp(old, numbers, size) == 0) return MSL_UNCHANGED;
  if (changes_live) msl_log_value(job, &load->undo, plan, live, old);
  if (fills) {
    msl_fill_numbers(job, plan, live, numbers);
  } else {
    msl_push_like(job, plan, live, numbers);
  }
  if (!has_overflowed(job, plan, fills ? live : lua_gettop(job->L), numbers))
    return fills ? MSL_UNCHANGED : MSL_PUSHED;
  if (!fills) lua_pop(job->L, 1);
  if (changes_live) msl_fill_numbers(job, plan, live, old);
  return msl_mismatch(load, stored->node, MSL_FITS_FLOAT);
}
