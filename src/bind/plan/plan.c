// The plan compiler. It copies descriptions that lua/moonstow/plans/describe_plan.lua has made.
#include "bind/plan/plan.h"

#include <string.h>

#include "bind/vm/request.h"

enum { RUNNER = 1, DESCRIPTION, CONSTANTS };

// Pops a value into the constants, and returns its index.
static int keep(lua_State *L) {
  msl_runner *runner = lua_touserdata(L, RUNNER);
  msl_rawseti(L, CONSTANTS, runner->constants + 1);
  return ++runner->constants;
}

static int keep_copy(lua_State *L, int index) {
  lua_pushvalue(L, index);
  return keep(L);
}

static int constant_at(lua_State *L, int table, const char *name) {
  if (msl_getfield(L, table, name) != LUA_TNIL) return keep(L);
  lua_pop(L, 1);
  return 0;
}

static int choice_at(lua_State *L, int table, const char *name, const char *const choices[]) {
  lua_getfield(L, table, name);
  int choice = luaL_checkoption(L, -1, NULL, choices);
  lua_pop(L, 1);
  return choice;
}

static msl_text text_at(lua_State *L, int table, const char *name) {
  msl_text text = {0};
  lua_getfield(L, table, name);
  const char *bytes = luaL_checklstring(L, -1, &text.size);
  char *padded = lua_newuserdata(L, text.size + MS_KEY_PADDING);
  memset(padded, 0, text.size + MS_KEY_PADDING);
  text.bytes = memcpy(padded, bytes, text.size);
  keep(L);
  lua_pop(L, 1);
  return text;
}

// Pushes zeroed memory that lives as long as the runner.
static void *push_block(lua_State *L, size_t size) {
  void *block = memset(lua_newuserdata(L, size), 0, size);
  keep_copy(L, -1);
  return block;
}

static void fill_kind(lua_State *L, int table, msl_kind *kind) {
  static const char *const ids[] = {"bool",   "int",   "uint",  "mask",  "real",
                                    "string", "bytes", "coded", "asset", "ref",
                                    "list",   "map",   "any",   "type",  NULL};
  luaL_checkstack(L, LUA_MINSTACK, "lists of lists");
  kind->id = (msl_kind_id)choice_at(L, table, "id", ids);
  kind->single = msl_request_flag(L, table, "single");
  // On some processors LuaJIT tags integers too, which no program can see.
  kind->keeps_integers = MSL_HAS_INTEGERS && msl_request_flag(L, table, "keeps_integers");
  kind->named = msl_request_flag(L, table, "named");
  kind->is_signed = msl_request_flag(L, table, "signed");
  lua_getfield(L, table, "bits");
  kind->bits = (uint8_t)lua_tointeger(L, -1);
  lua_pop(L, 1);
  kind->source = keep_copy(L, table);
  kind->store = constant_at(L, table, "store");
  kind->restore = constant_at(L, table, "restore");
  kind->expected = text_at(L, table, "expected").bytes;
  if (msl_getfield(L, table, "of") != LUA_TNIL) {
    kind->of = push_block(L, sizeof *kind->of);
    lua_pop(L, 1);
    fill_kind(L, lua_gettop(L), kind->of);
  }
  lua_pop(L, 1);
}

static void fill_field(lua_State *L, int table, const msl_struct *layout, msl_field *field) {
  lua_getfield(L, table, "kind");
  fill_kind(L, lua_gettop(L), &field->kind);
  lua_getfield(L, table, "name");
  if (layout) field->member = msl_find_member(layout, lua_tostring(L, -1));
  field->key = lua_tostring(L, -1);
  field->name = keep(L);
  lua_pop(L, 1);
  field->stored = text_at(L, table, "stored");
  field->get = constant_at(L, table, "get");
  field->set = constant_at(L, table, "set");
  field->write_if = constant_at(L, table, "write_if");
  field->apply_if = constant_at(L, table, "apply_if");
  field->was = constant_at(L, table, "was");
  field->make_default = constant_at(L, table, "make_default");
  field->keeps_form = msl_request_flag(L, table, "keeps_form");
  field->yields = msl_request_flag(L, table, "yields");
  if (msl_getfield(L, table, "numeric") != LUA_TNIL) {
    field->numeric = push_block(L, sizeof *field->numeric);
    lua_pop(L, 1);
    fill_kind(L, lua_gettop(L), field->numeric);
  }
  lua_pop(L, 1);
  field->misspelling = constant_at(L, table, "misspelling");
  lua_getfield(L, table, "declaration");
  field->declaration = lua_topointer(L, -1);
  lua_pop(L, 1);
  field->converts_own_name = msl_request_flag(L, table, "converts_own_name");
  field->optional = msl_request_flag(L, table, "optional");
  field->write_only = msl_request_flag(L, table, "write_only");
  field->through_get = layout && !field->member && !field->set && !field->write_only;
  if (field->through_get) field->write_only = true; // until the other fields have been loaded
  if (field->member && field->member->type == MSL_MEMBER_OPTIONAL) field->optional = true;
  if (field->member && field->member->single) field->kind.single = true;
}

static ms_span span_at(lua_State *L, int table, const char *name) {
  msl_text text = text_at(L, table, name);
  return (ms_span){text.bytes, text.size};
}

static void fill_fields(lua_State *L, int list, msl_plan *plan) {
  ms_span *keys = push_block(L, msl_rawlen(L, list) * sizeof *keys);
  lua_pop(L, 1);
  for (size_t i = 1; msl_rawgeti(L, list, (int64_t)i) != LUA_TNIL; i++) {
    msl_field field = {0};
    fill_field(L, lua_gettop(L), plan->layout, &field);
    keys[plan->count] = span_at(L, lua_gettop(L), "key");
    lua_pop(L, 1);
    if (plan->layout && !field.member && !field.get) continue;
    if (field.was) plan->has_former_names = true;
    if (field.set) plan->has_setters = true;
    if (field.get || field.write_if) plan->has_getters = true;
    plan->fields[plan->count++] = field;
  }
  plan->stored.keys = keys;
  plan->stored.count = (uint32_t)plan->count;
  lua_pop(L, 1);
}

static void span_members(msl_plan *plan) {
  size_t from = SIZE_MAX;
  size_t to = 0;
  for (size_t i = 0; i < plan->count; i++) {
    const msl_member *member = plan->fields[i].member;
    if (!member || !member->flat) continue;
    if (member->offset < from) from = member->offset;
    if (member->offset + member->size > to) to = member->offset + member->size;
  }
  plan->members_from = to ? from : 0;
  plan->members_size = to - plan->members_from;
}

static void link_value_type(msl_plan *plan) {
  for (int type = 0; type < MSL_VALUE_TYPES; type++) {
    if (strcmp(msl_value_infos[type].name, plan->name.bytes) == 0) plan->value_type = type;
  }
  if (plan->value_type < 0) return;
  const msl_value_info *info = &msl_value_infos[plan->value_type];
  plan->whole_value = info->members == info->numbers && plan->count == (size_t)info->numbers;
  for (size_t i = 0; plan->whole_value && i < plan->count; i++) {
    plan->whole_value = strcmp(plan->fields[i].stored.bytes, info->member_names[i]) == 0;
  }
}

static void fill_versioning(lua_State *L, msl_plan *plan) {
  plan->removed = constant_at(L, DESCRIPTION, "removed");
  plan->version = (int64_t)msl_request_count(L, DESCRIPTION, "version", 1);
  lua_getfield(L, DESCRIPTION, "patches");
  plan->patches = lua_touserdata(L, -1);
  lua_pop(L, 1);
  plan->part = msl_request_flag(L, DESCRIPTION, "part");
  plan->announced = msl_request_flag(L, DESCRIPTION, "announced");
  plan->unusual = plan->version != 1 || plan->patches || plan->announced;
}

static void enter(lua_State *L) {
  lua_settop(L, DESCRIPTION);
  msl_getuservalue(L, RUNNER);
}

// native.compile_plan(runner, description) -> plan
static int compile_plan(lua_State *L) {
  static const char *const forms[] = {"fields", "numbers", "open", "functions", "scene", NULL};
  enter(L);
  lua_getfield(L, DESCRIPTION, "fields");
  int fields = lua_gettop(L);
  lua_getfield(L, DESCRIPTION, "struct");
  const msl_struct *layout = msl_to_struct(L, -1);
  msl_plan *plan = push_block(L, sizeof *plan + msl_rawlen(L, fields) * sizeof(msl_field));
  plan->form = (msl_plan_form)choice_at(L, DESCRIPTION, "form", forms);
  plan->layout = layout;
  plan->name = text_at(L, DESCRIPTION, "type");
  plan->stored.name = (ms_span){plan->name.bytes, plan->name.size};
  plan->stored.quoted_name = span_at(L, DESCRIPTION, "quoted");
  plan->expected = text_at(L, DESCRIPTION, "expected").bytes;
  plan->source = keep_copy(L, DESCRIPTION);
  plan->module = constant_at(L, DESCRIPTION, "module");
  plan->create = constant_at(L, DESCRIPTION, "create");
  plan->metatable = constant_at(L, DESCRIPTION, "metatable");
  plan->write = constant_at(L, DESCRIPTION, "write");
  plan->read = constant_at(L, DESCRIPTION, "read");
  plan->after_load = constant_at(L, DESCRIPTION, "after_load");
  lua_getfield(L, DESCRIPTION, "unsaved");
  plan->skipped = lua_topointer(L, -1);
  lua_pop(L, 1);
  plan->skip = constant_at(L, DESCRIPTION, "skip");
  plan->policy = constant_at(L, DESCRIPTION, "policy");
  plan->unsaved = constant_at(L, DESCRIPTION, "unsaved");
  plan->would_slice = constant_at(L, DESCRIPTION, "would_slice");
  plan->check_stand_in = constant_at(L, DESCRIPTION, "check_stand_in");
  plan->value = msl_request_flag(L, DESCRIPTION, "value");
  plan->component = msl_request_flag(L, DESCRIPTION, "component");
  plan->creates_blindly = msl_request_flag(L, DESCRIPTION, "creates_blindly");
  plan->callbacks = msl_request_flag(L, DESCRIPTION, "callbacks");
  plan->stored.written = plan->form == MSL_PLAN_FUNCTIONS;
  plan->stored.is_native = plan->layout != NULL;
  plan->stored.needs_data = plan->stored.written && !plan->create && !plan->component;
  plan->stored.acyclic = msl_request_flag(L, DESCRIPTION, "acyclic");
  plan->filtered = msl_request_flag(L, DESCRIPTION, "filtered");
  fill_versioning(L, plan);
  fill_fields(L, fields, plan);
  span_members(plan);
  luaL_argcheck(L, plan->form != MSL_PLAN_NUMBERS || plan->count <= MSL_MAX_VALUE_NUMBERS,
                DESCRIPTION, "too many numbers for a value type");
  plan->value_type = -1;
  if (msl_request_flag(L, DESCRIPTION, "ours")) link_value_type(plan);
  return 1;
}

// native.compile_kind(runner, description) -> kind
static int compile_kind(lua_State *L) {
  enter(L);
  msl_kind *kind = push_block(L, sizeof *kind);
  kind->self = keep_copy(L, -1);
  fill_kind(L, DESCRIPTION, kind);
  return 1;
}

void msl_open_plans(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"compile_kind", compile_kind},
      {"compile_plan", compile_plan},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
}
