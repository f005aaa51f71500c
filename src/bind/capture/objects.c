#include "bind/capture/objects.h"

#include "bind/capture/misfits.h"
#include "bind/capture/names.h"
#include "bind/capture/scratch.h"
#include "bind/capture/sequence.h"
#include "bind/capture/simple.h"
#include "bind/capture/tables.h"
#include "bind/capture/twins.h"
#include "bind/objects/wide.h"
#include "bind/plan/value_plan.h"
#include "core/format/format.h"
#include "core/number.h"

// Past so many, only formatting can tell whether they nest too deeply.
enum { SURELY_LOADABLE = 8 };

static void count_nested(msl_capture *capture) {
  if (capture->setting.nested < SURELY_LOADABLE) capture->setting.nested++;
  if (capture->setting.nested == SURELY_LOADABLE) capture->may_not_print = true;
}

// They have no ids, so nothing else would stop one that keeps making another.
_Noreturn static void fail_nested_values(msl_capture *capture) {
  msl_fail(&capture->job, MS_LIMIT_EXCEEDED, 0, "value types nest too deeply here");
}

static bool runs_code(msl_capture *capture, const msl_plan *plan, int object) {
  return plan->form == MSL_PLAN_FUNCTIONS || plan->form == MSL_PLAN_SCENE || plan->has_getters ||
         plan->filtered || plan->patches ||
         (plan->callbacks && msl_may_have_callbacks(&capture->job, object, MSL_KEY_ON_SERIALIZING));
}

// What a getter or `write` gave may change with the next call of one. So the tables that are
// queued from `first` on are visited at once, as far as that calls none.
static void hurry(msl_capture *capture, size_t first) {
  if (capture->hurrying || first == MS_COUNT(uint32_t, capture->queue)) return;
  lua_State *L = capture->job.L;
  int top = lua_gettop(L);
  msl_setting setting = capture->setting;
  size_t gap = msl_open_gap(capture);
  capture->hurrying = true;
  for (size_t i = first; i < MS_COUNT(uint32_t, capture->queue); i++) {
    uint32_t number = MS_ARRAY(uint32_t, capture->queue)[i];
    const msl_seen *seen = msl_seen_at(capture, number);
    if (seen->planned || seen->visited || seen->waited || msl_visit_directly(capture, number))
      continue;
    uint32_t node = msl_seen_at(capture, number)->node;
    msl_plan *plan = msl_open_seen(capture, number);
    if (plan && runs_code(capture, plan, top + 1)) {
      // If its row has begun, it has to be looked up again.
      ms_node *later = msl_node(capture, node);
      msl_seen_at(capture, number)->planned = !(later->flags & MS_NODE_MARKED);
      later->flags &= (uint16_t)~MS_NODE_MARKED;
      later->form = MS_FORM_PENDING;
      msl_seen_at(capture, number)->visited = false;
    } else if (plan) {
      msl_run_plan(capture, node, plan, top + 1);
    }
    lua_settop(L, top);
  }
  capture->hurrying = false;
  capture->setting = setting;
  msl_close_gap(capture, gap);
  msl_before_lua(capture);
}

// Stands where a function of the object at `holder` has just given something.
typedef struct {
  size_t queued;
  int holder;
  uint8_t fresh;
} freshness;

static freshness begin_fresh(msl_capture *capture, int holder) {
  freshness outer = {MS_COUNT(uint32_t, capture->queue), capture->holder, capture->setting.fresh};
  capture->holder = holder;
  capture->setting.fresh = MSL_FRESH_LEVELS;
  return outer;
}

static void end_fresh(msl_capture *capture, freshness outer) {
  hurry(capture, outer.queued);
  capture->holder = outer.holder;
  capture->setting.fresh = outer.fresh;
}

void msl_capture_now(msl_capture *capture, msl_plan *plan, int object) {
  uint32_t node = msl_add_node(capture, plan, MS_NODE_UNTRACKED);
  msl_setting setting = capture->setting;
  msl_node(capture, node)->form = MS_FORM_ERROR;
  msl_put(capture, ms_put_count, MS_CELL_NODE, node);
  size_t gap = msl_open_gap(capture);
  if (!plan->part && ++capture->setting.values > MS_MAX_FILE_NESTING) fail_nested_values(capture);
  msl_need_stack(&capture->job);
  bool awaited = msl_begin_object(capture, plan, object);
  size_t first = MS_COUNT(uint32_t, capture->queue);
  const msl_plan *outer = capture->part;
  if (MS_UNLIKELY(plan->part)) capture->part = plan;
  msl_run_plan(capture, node, plan, object);
  capture->part = outer;
  if (awaited) hurry(capture, first);
  if (awaited) msl_end_object(capture, node);
  capture->setting = setting;
  msl_close_gap(capture, gap);
}

// Values that each hold the next twice would be written more times at each level. So deep ones are
// met, which writes each once.
static bool may_repeat(const msl_capture *capture, const msl_plan *plan, int type) {
  return plan->form == MSL_PLAN_FUNCTIONS && type == LUA_TTABLE &&
         capture->setting.values >= SURELY_LOADABLE;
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
static bool capture_boxed(msl_capture *capture, const msl_kind *kind, int index) {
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
  case MSL_KIND_MASK: return type == MSL_TCDATA && capture_boxed(capture, kind, index);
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

// The table is on top of the stack.
static void capture_container(msl_capture *capture, uint32_t node, msl_kind *kind, int table) {
  if (msl_has_metafield(capture->job.L, table, "__pairs"))
    msl_fail_capture(capture, "expected %s, found a proxy with __pairs", kind->expected);
  capture->setting.values = 0;
  if (msl_metatable_of(capture->job.L, table)) put_named_metatable(capture, node, table);
  (kind->id == MSL_KIND_LIST ? capture_list : capture_map)(capture, node, kind->of, table);
}

// A diff takes a member that is left out for nil, so it is told of one that may not be.
static ms_cell_tag withheld(msl_capture *capture, const msl_field *field, int object) {
  if (!capture->snapshot.for_diff) return MS_CELL_ABSENT;
  if (field->get) return MS_CELL_WITHHELD;
  bool is_nil = msl_try_field(&capture->job, field, object) == LUA_TNIL;
  lua_pop(capture->job.L, 1);
  return is_nil ? MS_CELL_ABSENT : MS_CELL_WITHHELD;
}

// Whether an enum, or the first of those in its lists and maps, is held as a number.
static bool holds_numbers(lua_State *L, const msl_kind *kind, int index) {
  enum { MOST_LOOKED_AT = 64 };
  if (!kind->of || !lua_istable(L, index)) return lua_type(L, index) == LUA_TNUMBER;
  int top = lua_gettop(L);
  bool holds = false;
  bool has_name = false;
  int left = MOST_LOOKED_AT;
  for (lua_pushnil(L); left-- && lua_checkstack(L, 4) && lua_next(L, index); lua_pop(L, 1)) {
    holds |= holds_numbers(L, kind->of, top + 2);
    has_name |= lua_type(L, top + 2) == LUA_TSTRING;
  }
  lua_settop(L, top);
  return holds && !has_name;
}

// The field's value is on top of the stack.
static void note_form(msl_capture *capture, const msl_plan *plan, const msl_field *field,
                      int type) {
  lua_State *L = capture->job.L;
  bool is_noted = type == LUA_TNIL
                      ? !field->optional
                      : field->numeric && holds_numbers(L, &field->kind, lua_gettop(L));
  if (!is_noted) return;
  ms_field_note note = {(uint32_t)(field - plan->fields),
                        type == LUA_TNIL ? MS_MARKER_NIL : MS_MARKER_NUMERIC};
  *(ms_field_note *)msl_append(&capture->job, &capture->field_notes, sizeof note) = note;
}

static void put_field_notes(msl_capture *capture, uint32_t node, size_t from) {
  ms_buffer *notes = &capture->field_notes;
  msl_put_note(capture, node, (notes->size - from) / sizeof(ms_field_note));
  msl_put_bytes(capture, notes->data + from, notes->size - from);
  notes->size = from;
}

// Returns whether the object lacks a field that may be misspelt.
static bool capture_field(msl_capture *capture, const msl_plan *plan, msl_field *field, int object,
                          const msl_handle *handle) {
  lua_State *L = capture->job.L;
  int type = LUA_TNIL;
  if (field->write_if && !msl_holds(&capture->job, field->write_if, object)) {
    ms_cell_tag tag = withheld(capture, field, object);
    msl_put(capture, ms_put_tag, tag);
    return false;
  }
  if (handle && field->member && !field->get) {
    if (msl_put_member(capture, field, handle) || msl_capture_member(capture, field, object))
      return false;
    msl_push_member(L, field->member, msl_instance(L, handle));
    type = lua_type(L, -1);
  } else {
    type = msl_get_field(&capture->job, field, object);
  }
  if (type == LUA_TNIL) {
    msl_put(capture, ms_put_tag, field->optional ? MS_CELL_NULL : MS_CELL_ABSENT);
  } else if (type == LUA_TTABLE && (field->get || !lua_istable(L, object))) {
    freshness outer = begin_fresh(capture, object);
    msl_capture_value(capture, &field->kind, lua_gettop(L), type);
    end_fresh(capture, outer);
  } else {
    msl_capture_value(capture, &field->kind, lua_gettop(L), type);
  }
  if (field->keeps_form && lua_istable(L, object)) note_form(capture, plan, field, type);
  lua_pop(L, 1);
  field->was_present |= type != LUA_TNIL;
  return field->misspelling && !field->was_present;
}

static void capture_fields(msl_capture *capture, uint32_t node, msl_plan *plan, int object) {
  lua_State *L = capture->job.L;
  const msl_handle *handle = plan->layout ? lua_touserdata(L, object) : NULL;
  bool direct = capture->job.runner->direct && !handle && lua_istable(L, object);
  const void *table = direct ? lua_topointer(L, object) : NULL;
  const msl_field *end = plan->fields + plan->count;
  bool in_doubt = false;
  size_t notes = capture->field_notes.size;
  msl_begin_row(capture, node, MS_FORM_FIELDS);
  for (msl_field *field = plan->fields; field < end; field++) {
    if (handle) field = msl_put_struct_fields(capture, field, end, handle);
    if (table) field = msl_put_table_fields(capture, field, end, table);
    if (field == end) break;
    in_doubt |= capture_field(capture, plan, field, object, handle);
  }
  if (capture->field_notes.size > notes) put_field_notes(capture, node, notes);
  if (MS_UNLIKELY(in_doubt) && lua_istable(L, object)) msl_note_misspellings(capture, plan, object);
}

static void capture_numbers(msl_capture *capture, uint32_t node, const msl_plan *plan, int object) {
  double numbers[MSL_MAX_VALUE_NUMBERS];
  int lacking = msl_get_numbers(&capture->job, plan, object, numbers);
  if (lacking >= 0) {
    msl_fail_capture(capture, "this %s has no number '%s'", plan->name.bytes,
                     plan->fields[lacking].stored.bytes);
  }
  msl_begin_row(capture, node, MS_FORM_FIELDS);
  msl_put_numbers(capture, plan, numbers, false, false);
}

static void capture_open(msl_capture *capture, uint32_t node, msl_plan *plan, int object) {
  lua_State *L = capture->job.L;
  if (msl_is_plain_instance(capture, plan, object)) {
    if (msl_cached_plan_of(&capture->job, object) == plan) msl_learn_class(capture, plan, object);
    msl_capture_table(capture, node, plan, object);
    return;
  }
  msl_push_constant(&capture->job, MSL_HOOK_OPEN_MEMBERS);
  msl_push_constant(&capture->job, plan->source);
  lua_pushvalue(L, object);
  lua_call(L, 2, 2);
  if (lua_toboolean(L, -1)) {
    msl_put_marker(capture, node, MS_MARKER_RAW);
    msl_put(capture, ms_put_tag, MS_CELL_TRUE);
  }
  msl_capture_table(capture, node, NULL, lua_gettop(L) - 1);
  lua_pop(L, 2);
}

// Whether `write` gave a table whose contents are the data, and not an object to convert in turn.
static bool gave_plain_table(const msl_capture *capture, int object, int data) {
  lua_State *L = capture->job.L;
  if (!lua_istable(L, data)) return false;
  const void *metatable = msl_metatable_of(L, data);
  return !metatable || metatable == capture->job.runner->list_mark || lua_rawequal(L, data, object);
}

static void capture_written(msl_capture *capture, uint32_t node, const msl_plan *plan, int object) {
  lua_State *L = capture->job.L;
  msl_push_session_hook(&capture->job, MSL_HOOK_CALL_WRITE);
  msl_push_constant(&capture->job, plan->source);
  lua_pushvalue(L, object);
  lua_call(L, 3, 1);
  int data = lua_gettop(L);
  if (plan->stored.needs_data) count_nested(capture);
  freshness outer = begin_fresh(capture, object);
  if (gave_plain_table(capture, object, data)) {
    msl_capture_table(capture, node, NULL, data);
  } else {
    int type = lua_type(L, data);
    if (msl_is_object(type) || type == LUA_TFUNCTION)
      msl_node(capture, node)->flags |= MS_NODE_BRACED;
    msl_begin_row(capture, node, MS_FORM_VALUE);
    msl_capture_value(capture, NULL, data, type);
  }
  end_fresh(capture, outer);
  lua_pop(L, 1);
}

// What is stored before an object's own members: its version, mods' fields, and what a load kept.
MS_OUT_OF_LINE void put_markers(msl_capture *capture, uint32_t node, msl_plan *plan, int object) {
  msl_job *job = &capture->job;
  msl_announce_plan(job, plan);
  bool has_kept = capture->has_kept && msl_has_kept_members(job, object);
  if (has_kept || plan->version == 0) {
    msl_push_session_hook(job, MSL_HOOK_FURTHER_MEMBERS);
    msl_push_constant(job, plan->source);
    lua_pushvalue(job->L, object);
    lua_call(job->L, 3, 1);
    msl_put_marker(capture, node, MS_MARKERS);
    msl_meet_data(capture, lua_gettop(job->L));
    lua_pop(job->L, 1);
  } else if (plan->version != 1) {
    msl_put_marker(capture, node, MS_MARKER_VERSION);
    msl_put(capture, ms_put_integer, plan->version);
  }
  if (!plan->patches) return;
  msl_put_marker(capture, node, MS_MARKER_PATCHES);
  msl_capture_now(capture, plan->patches, object);
}

void msl_run_plan(msl_capture *capture, uint32_t node, msl_plan *plan, int object) {
  if (plan->check_stand_in) msl_check_stand_in(capture, plan, object);
  capture->setting.policy = plan->policy;
  if (!(msl_node(capture, node)->flags & MS_NODE_UNTRACKED)) capture->setting.values = 0;
  capture->has_data_needs |= plan->stored.needs_data;
  capture->has_acyclic |= plan->stored.acyclic;
  // So that a host's vector in an untyped place does not come back as ours.
  if (plan->value && plan->value_type >= 0 &&
      !msl_to_value(capture->job.L, object, (msl_value_type)plan->value_type))
    msl_node(capture, node)->flags |= MS_NODE_BOUND;
  if (MS_UNLIKELY(plan->unusual || capture->has_kept)) put_markers(capture, node, plan, object);
  switch (plan->form) {
  case MSL_PLAN_FIELDS: capture_fields(capture, node, plan, object); break;
  case MSL_PLAN_NUMBERS: capture_numbers(capture, node, plan, object); break;
  case MSL_PLAN_OPEN: capture_open(capture, node, plan, object); break;
  case MSL_PLAN_FUNCTIONS: capture_written(capture, node, plan, object); break;
  case MSL_PLAN_SCENE: msl_fail_capture(capture, "a scene cannot be stored here");
  }
}

bool msl_begin_object(msl_capture *capture, const msl_plan *plan, int object) {
  lua_State *L = capture->job.L;
  if (!plan->callbacks || !msl_may_have_callbacks(&capture->job, object, MSL_KEY_ON_SERIALIZING))
    return false;
  msl_push_session_hook(&capture->job, MSL_HOOK_SERIALIZING);
  lua_pushvalue(L, object);
  lua_call(L, 2, 1);
  bool awaited = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return awaited;
}

void msl_end_object(msl_capture *capture, uint32_t node) {
  uint8_t form = msl_node(capture, node)->form;
  msl_before_lua(capture);
  msl_node(capture, node)->form = MS_FORM_ERROR;
  msl_push_session_hook(&capture->job, MSL_HOOK_SERIALIZED);
  lua_call(capture->job.L, 1, 0);
  msl_node(capture, node)->form = form;
}

// `{ kind, value }` from `ctx:write`, or `{ nil, value }` for a live value within plain data.
static void capture_placeholder(msl_capture *capture, uint32_t number, int placeholder) {
  lua_State *L = capture->job.L;
  const msl_seen *seen = msl_seen_at(capture, number);
  bool in_data = capture->setting.mode == MSL_MODE_DATA;
  if (capture->setting.mode == MSL_MODE_JSON)
    msl_fail_capture(capture, "expected plain data, found a result of ctx:write");
  capture->setting.mode = MSL_MODE_LIVE;
  capture->setting.fresh = capture->hurrying ? seen->setting.fresh : 0;
  if (!in_data) count_nested(capture);
  msl_node(capture, seen->node)->flags |= MS_NODE_UNTRACKED | (in_data ? MS_NODE_DATA : 0);
  msl_begin_row(capture, seen->node, MS_FORM_VALUE);
  msl_rawgeti(L, placeholder, 1);
  int type = msl_rawgeti(L, placeholder, 2);
  msl_kind *kind = msl_to_kind(&capture->job, placeholder + 1);
  if (!kind && !lua_isnil(L, placeholder + 1))
    msl_fail_capture(capture, "this result of ctx:write has been changed, or is from other rules");
  msl_capture_value(capture, kind, placeholder + 2, type);
  lua_pop(L, 2);
}

static bool claims_items(lua_State *L, int proxy) {
  luaL_callmeta(L, proxy, "__len");
  bool claims = lua_tonumber(L, -1) > 0;
  lua_pop(L, 1);
  return claims;
}

static bool capture_json_integer(msl_capture *capture, uint32_t node, int index) {
  if (!capture->job.runner->exact_json) return false;
  msl_node(capture, node)->flags |= MS_NODE_DATA;
  msl_begin_row(capture, node, MS_FORM_VALUE);
  return capture_boxed(capture, &(msl_kind){.id = MSL_KIND_INT, .bits = 64}, index);
}

static bool capture_wide(msl_capture *capture, uint32_t node, int index) {
  const msl_wide *wide = msl_to_wide(capture->job.L, index);
  if (!wide) return false;
  uint64_t bits = wide->negative ? 0 - wide->magnitude : wide->magnitude;
  msl_node(capture, node)->flags |= MS_NODE_DATA | MS_NODE_UNTRACKED;
  msl_begin_row(capture, node, MS_FORM_VALUE);
  msl_put(capture, ms_put_cell, wide->negative ? MS_CELL_INT64 : MS_CELL_UINT64, &bits,
          sizeof bits);
  return true;
}

static void capture_plain_data(msl_capture *capture, uint32_t node, int index) {
  lua_State *L = capture->job.L;
  if (lua_type(L, index) == LUA_TUSERDATA && capture_wide(capture, node, index)) return;
  if (lua_type(L, index) == MSL_TCDATA && capture_json_integer(capture, node, index)) return;
  if (!lua_istable(L, index)) msl_fail_kind(capture, "plain data", index);
  if (msl_has_metafield(L, index, "__pairs"))
    msl_fail_capture(capture, "expected plain data, found a proxy with __pairs");
  bool lists = msl_has_metafield(L, index, "__len") && msl_has_metafield(L, index, "__index");
  if (lists && msl_rawlen(L, index) == 0 && claims_items(L, index))
    msl_fail_capture(capture, "expected plain data, found a proxy with __len and __index");
  if (!lists && capture->setting.mode == capture->job.mode) msl_learn_class(capture, NULL, index);
  msl_capture_table(capture, node, NULL, index);
}

// A value type that has `write` is printed at each of its places.
static msl_plan *untrack_value(msl_capture *capture, uint32_t node, msl_plan *plan) {
  if (!plan->value || plan->form != MSL_PLAN_FUNCTIONS) return plan;
  msl_node(capture, node)->flags |= MS_NODE_UNTRACKED;
  capture->has_written_values = true;
  if (++capture->setting.values > MS_MAX_FILE_NESTING) fail_nested_values(capture);
  return plan;
}

static msl_plan *plan_in_field(msl_capture *capture, uint32_t number, int object) {
  msl_job *job = &capture->job;
  msl_kind *kind = msl_seen_at(capture, number)->kind;
  bool sliced = false;
  if (kind->plan && kind->plan->value)
    return untrack_value(capture, msl_seen_at(capture, number)->node, kind->plan);
  msl_plan *plan = msl_plan_in(job, kind, object, &sliced);
  if (!plan) {
    msl_push_constant(job, MSL_HOOK_TYPE_NAME);
    lua_pushvalue(job->L, object);
    lua_pushboolean(job->L, true);
    lua_call(job->L, 2, 1);
    msl_fail_capture(capture, "expected %s, found %s", kind->expected, lua_tostring(job->L, -1));
  }
  if (sliced) msl_slice(capture, number);
  if (!msl_same_type(plan, kind->plan) ||
      (plan->form == MSL_PLAN_SCENE && !msl_is_root(capture, number)))
    msl_node(capture, msl_seen_at(capture, number)->node)->flags |= MS_NODE_TAGGED;
  return plan;
}

// Returns the plan that is still to be run, if any.
static msl_plan *follow(msl_capture *capture, uint32_t node, msl_naming naming) {
  if (naming == MSL_MEMBERS) {
    msl_capture_table(capture, node, NULL, lua_gettop(capture->job.L));
    lua_pop(capture->job.L, 1);
  }
  if (naming != MSL_PLANNED) return NULL;
  msl_node(capture, node)->flags |= MS_NODE_TAGGED;
  return msl_plan_of_node(msl_node(capture, node));
}

static msl_plan *open_undeclared(msl_capture *capture, uint32_t number, int object) {
  msl_job *job = &capture->job;
  uint32_t node = msl_seen_at(capture, number)->node;
  bool plain = false;
  msl_plan *plan =
      msl_is_object(lua_type(job->L, object)) ? msl_plan_of(job, object, &plain) : NULL;
  if (plain) {
    msl_capture_table(capture, node, NULL, object);
    return NULL;
  }
  if (!plan && msl_visit_native_list(capture, node, object)) return NULL;
  if (!plan) {
    msl_naming naming = msl_store_by_name(capture, number, object, true);
    if (naming != MSL_UNNAMED) return follow(capture, node, naming);
    // This fails the save only if it is printed, since a twin or a scene may yet store the object.
    msl_node(capture, node)->form = MS_FORM_UNCONVERTED;
    capture->may_not_print = true;
    return NULL;
  }
  if (capture->setting.policy) plan = msl_plan_under(job, plan, capture->setting.policy);
  // The root is stored bare: its reader is told the type.
  if (!msl_is_root(capture, number)) msl_node(capture, node)->flags |= MS_NODE_TAGGED;
  return untrack_value(capture, node, plan);
}

static msl_plan *open_live(msl_capture *capture, uint32_t number, int object) {
  msl_kind *kind = msl_seen_at(capture, number)->kind;
  uint32_t node = msl_seen_at(capture, number)->node;
  if (kind && kind->id != MSL_KIND_TYPE) msl_node(capture, node)->flags |= MS_NODE_DECLARED;
  msl_naming naming = msl_store_by_name(capture, number, object, false);
  if (naming != MSL_UNNAMED) return follow(capture, node, naming);
  if (!kind) return open_undeclared(capture, number, object);
  if (kind->id == MSL_KIND_TYPE) {
    bool is_cut = !msl_is_root(capture, number) && msl_would_slice(capture, kind, object);
    return (is_cut ? open_undeclared : plan_in_field)(capture, number, object);
  }
  if (kind->id == MSL_KIND_REF) {
    msl_node(capture, node)->form = MS_FORM_PROMISE;
    msl_node(capture, node)->flags |= MS_NODE_SHARED;
    capture->has_twins = true;
  } else {
    capture_container(capture, node, kind, object);
  }
  return NULL;
}

msl_plan *msl_open_seen(msl_capture *capture, uint32_t number) {
  lua_State *L = capture->job.L;
  msl_before_lua(capture);
  msl_need_stack(&capture->job);
  msl_start_visit(capture, number);
  const msl_seen *seen = msl_seen_at(capture, number);
  uint32_t node = seen->node;
  uint32_t meetings = capture->meetings;
  msl_node(capture, node)->form = MS_FORM_ERROR;
  msl_push_kept(&capture->job, msl_node(capture, node)->live_id);
  int object = lua_gettop(L);
  msl_plan *plan = NULL;
  if (seen->planned) {
    plan = msl_plan_of_node(msl_node(capture, node));
  } else if (!seen->kind && msl_metatable_of(L, object) == capture->job.runner->placeholder) {
    capture_placeholder(capture, number, object);
  } else if (capture->setting.mode == MSL_MODE_LIVE) {
    plan = open_live(capture, number, object);
  } else {
    capture_plain_data(capture, node, object);
  }
  assert(lua_gettop(L) == object);
  msl_seen_at(capture, number)->flat = meetings == capture->meetings;
  if (!plan) return NULL;
  msl_node(capture, node)->layout = &plan->stored;
  bool has_twins = msl_seen_at(capture, number)->has_twins;
  return has_twins && msl_share_row(capture, node, lua_topointer(L, object)) ? NULL : plan;
}
