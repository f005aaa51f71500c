#include "bind/apply/survey.h"

#include <stdlib.h>

#include "bind/apply/assign.h"
#include "bind/apply/members.h"
#include "bind/apply/tables.h"
#include "bind/apply/versions.h"

// A value, and what its place declares it to be.
typedef struct {
  ms_json_node *node;
  msl_kind *kind;
} place;

typedef struct {
  msl_load *load;
  ms_buffer *places, *found;
} survey;

// The load complains of what is malformed if it comes to it, so the survey passes over that.
static bool locate(msl_load *load, ms_json_node *node, msl_stored *stored) {
  if ((node->flags | msl_follow(load, node)->flags) & MS_INDEX_FAULTY) return false;
  msl_locate(load, node, stored);
  return msl_origin_of(stored) != MS_FROM_NAME && node->kind != MS_JSON_NULL;
}

// The plan for a type's name or a component's key, on top of the stack, which it pops. NULL if that
// has no converter.
static msl_plan *plan_named(msl_load *load) {
  lua_State *L = load->job.L;
  msl_push_constant(&load->job, MSL_HOOK_PLAN_TO_SURVEY);
  lua_insert(L, -2);
  lua_call(L, 1, 1);
  msl_plan *plan = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return plan;
}

// NULL unless the kind's values can be instances that have versions.
static msl_plan *plan_of_kind(msl_load *load, msl_kind *kind) {
  if (kind->id != MSL_KIND_TYPE) return NULL;
  if (!kind->plan) {
    msl_push_constant(&load->job, kind->source);
    if (!plan_named(load)) return NULL;
  }
  return msl_plan_of_kind(&load->job, kind);
}

static void add_place(survey *task, ms_json_node *node, msl_kind *kind) {
  msl_kind *inner = kind;
  while (inner->of) inner = inner->of;
  if (inner->id != MSL_KIND_TYPE || (inner->plan && inner->plan->form == MSL_PLAN_NUMBERS)) return;
  *(place *)msl_append(&task->load->job, task->places, sizeof(place)) = (place){node, kind};
}

static void add_fields(survey *task, msl_plan *plan, const msl_stored *stored) {
  msl_load *load = task->load;
  size_t first = msl_find_fields(load, plan, stored, &(bool){false});
  for (size_t i = 0; i < plan->count; i++) {
    msl_member_place member = MS_ARRAY(msl_member_place, load->members)[first + i];
    if (member.node &&
        !(member.old_name && msl_has_conversion(load, plan->fields + i, member.old_name)))
      add_place(task, member.node, &plan->fields[i].kind);
  }
  load->members.size = first * sizeof(msl_member_place);
}

// Returns whether the instance, and what each module adds to it, is up to date.
static bool add_instance(survey *task, msl_plan *plan, const msl_stored *stored) {
  msl_load *load = task->load;
  if (!msl_is_current(load, plan, stored)) return false;
  if (stored->node->kind != MS_JSON_OBJECT) return true;
  if (plan->form == MSL_PLAN_FIELDS) add_fields(task, plan, stored);
  ms_json_node *patches = plan->patches ? msl_marker_of(stored, MS_MARKER_PATCHES) : NULL;
  for (size_t i = 0; patches && i < plan->patches->count; i++) {
    msl_field *module = plan->patches->fields + i;
    ms_json_node *node = msl_member_named(load, patches, module->stored);
    msl_stored part;
    if (node && locate(load, node, &part) &&
        !add_instance(task, msl_plan_of_kind(&load->job, &module->kind), &part))
      return false;
  }
  return true;
}

static void visit_instance(survey *task, msl_plan *plan, const msl_stored *stored);

static void visit_scene(survey *task, const msl_stored *scene) {
  msl_load *load = task->load;
  ms_json_node *objects = msl_member_named(load, scene->node, MSL_TEXT("objects"));
  objects = objects ? msl_follow(load, objects) : NULL;
  if (!objects || objects->kind != MS_JSON_OBJECT) return;
  int plans = (lua_newtable(load->job.L), lua_gettop(load->job.L));
  for (ms_json_node *id = objects + 1; id < ms_json_skip(objects); id = ms_json_skip(id + 1)) {
    ms_json_node *object = msl_follow(load, id + 1);
    if (object->kind != MS_JSON_OBJECT) continue;
    for (ms_json_node *key = object + 1; key < ms_json_skip(object); key = ms_json_skip(key + 1)) {
      msl_stored stored;
      if (msl_is_marker(key) || !locate(load, key + 1, &stored) || stored.type) continue;
      msl_push_text(load, key);
      if (msl_rawget(load->job.L, plans) == LUA_TNIL) {
        msl_push_text(load, key);
        lua_pushvalue(load->job.L, -1);
        lua_pushlightuserdata(load->job.L, plan_named(load));
        lua_pushvalue(load->job.L, -1);
        lua_replace(load->job.L, plans + 1);
        lua_rawset(load->job.L, plans);
      }
      msl_plan *plan = lua_touserdata(load->job.L, -1);
      lua_settop(load->job.L, plans);
      if (plan && plan->form != MSL_PLAN_SCENE) visit_instance(task, plan, &stored);
    }
  }
  lua_pop(load->job.L, 1);
}

static void visit_instance(survey *task, msl_plan *plan, const msl_stored *stored) {
  if (plan->form == MSL_PLAN_SCENE) {
    if (stored->node->kind == MS_JSON_OBJECT) visit_scene(task, stored);
  } else if (!plan->value && !add_instance(task, plan, stored)) {
    msl_outdated old = {stored->node, plan};
    *(msl_outdated *)msl_append(&task->load->job, task->found, sizeof old) = old;
  }
}

static void add_items(survey *task, const msl_stored *stored, msl_kind *of) {
  ms_json_node *node = stored->node;
  ms_json_node *items = node->kind == MS_JSON_ARRAY ? node : msl_marker_of(stored, MS_MARKER_ITEMS);
  ms_json_node *pairs = msl_marker_of(stored, MS_MARKER_PAIRS);
  for (ms_json_node *item = items ? ms_first_item(items) : NULL; item && item < ms_json_skip(items);
       item = ms_json_skip(item))
    add_place(task, item, of);
  for (ms_json_node *pair = pairs ? pairs + 1 : NULL; pair && pair < ms_json_skip(pairs);
       pair = ms_json_skip(pair)) {
    if (pair->kind == MS_JSON_ARRAY && pair->count == 2)
      add_place(task, ms_json_skip(pair + 1), of);
  }
  if (node->kind != MS_JSON_OBJECT) return;
  for (ms_json_node *key = node + 1; key < ms_json_skip(node); key = ms_json_skip(key + 1)) {
    if (ms_marker_at(key) == MS_MARKERS) add_place(task, key + 1, of);
  }
}

// Such a table has no version, and is not read as the type of its place. Its patch has no `$meta`,
// but if that is shared it is told by the lack of a `$type`.
static bool has_raw_members(const msl_stored *stored) {
  return msl_has_marker(stored, MS_MARKER_META) || msl_origin_of(stored) != MS_FROM_FILE ||
         (stored->shared && !stored->type && msl_has_marker(stored, MS_MARKER_DIFF));
}

// What names its type is visited for that, wherever it lies.
static void visit_place(survey *task, place next) {
  msl_stored stored;
  if (!locate(task->load, next.node, &stored) || stored.type) return;
  if (stored.shared && stored.node->notes & MSL_NOTE_SURVEYED) return;
  if (stored.shared) stored.node->notes |= MSL_NOTE_SURVEYED;
  msl_plan *plan = plan_of_kind(task->load, next.kind);
  if (plan && !has_raw_members(&stored)) visit_instance(task, plan, &stored);
  if (next.kind->of && stored.node->kind >= MS_JSON_ARRAY) add_items(task, &stored, next.kind->of);
}

static void visit_places(survey *task) {
  while (task->places->size) {
    task->places->size -= sizeof(place);
    visit_place(task, MS_ARRAY(place, *task->places)[MS_COUNT(place, *task->places)]);
  }
}

static msl_plan *plan_of_type(msl_load *load, const ms_json_node *type) {
  msl_word *word = msl_word_of(load, type);
  if (word && word->is_surveyed) return word->surveyed_plan;
  msl_push_text(load, type);
  msl_plan *plan = plan_named(load);
  if (word) {
    word->is_surveyed = true;
    word->surveyed_plan = plan;
  }
  return plan;
}

static int compare_nodes(const void *a, const void *b) {
  const ms_json_node *left = ((const msl_outdated *)a)->node;
  const ms_json_node *right = ((const msl_outdated *)b)->node;
  return (left > right) - (left < right);
}

static void keep_outermost(ms_buffer *found) {
  msl_outdated *all = MS_ARRAY(msl_outdated, *found);
  size_t count = MS_COUNT(msl_outdated, *found);
  size_t kept = 0;
  size_t sorted = 1;
  while (sorted < count && all[sorted - 1].node < all[sorted].node) sorted++;
  if (sorted < count) qsort(all, count, sizeof *all, compare_nodes);
  for (size_t i = 0; i < count; i++) {
    if (!kept || all[i].node >= ms_json_skip(all[kept - 1].node)) all[kept++] = all[i];
  }
  found->size = kept * sizeof *all;
}

void msl_survey(msl_load *load, msl_kind *kind, ms_json_node *root, ms_buffer *places,
                ms_buffer *found) {
  survey task = {load, places, found};
  if (kind) add_place(&task, root, kind);
  visit_places(&task);
  for (size_t i = 0; i < MS_COUNT(uint32_t, load->tape.marked); i++) {
    ms_json_node *node = ms_node_in(&load->tape, &load->tape.marked, i);
    msl_stored stored;
    if (node->flags & MS_INDEX_REFERENCE || !locate(load, node, &stored)) continue;
    msl_kind *raw = stored.type ? NULL : msl_raw_class_of(load, &stored).kind;
    msl_plan *plan = stored.type ? plan_of_type(load, stored.type) : NULL;
    if (raw) plan = plan_of_kind(load, raw);
    if (raw && plan && plan->version != 1) node->notes |= MSL_NOTE_SURVEYED; // see data.c
    if (plan) visit_instance(&task, plan, &stored);
    visit_places(&task);
  }
  // The names of a whole game mean nothing until its root has been read.
  for (size_t i = 0; i < MS_COUNT(msl_word, load->words); i++)
    MS_ARRAY(msl_word, load->words)[i].is_class_known = false;
  keep_outermost(found);
}
