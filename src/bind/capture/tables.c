#include "bind/capture/tables.h"

#include "bind/capture/shapes.h"

enum { ITEMS_AT_A_TIME = 64, KEYS_AHEAD = 16, STRING_HEAD = 16 };

// What an open class leaves out of its instances.
typedef struct {
  const msl_plan *plan;
  const void *own_class; // as its member `class`, which the class's library puts back
  const void *methods;   // as any member
} filter;

MS_INLINE bool is_left_out(const msl_capture *capture, const filter *owner, const msl_item *key,
                           const msl_item *value, bool direct) {
  if (value->type == MSL_ITEM_TABLE && value->table == owner->methods) return true;
  if (key->type != MSL_ITEM_STRING) return false;
  if (key->bytes == capture->job.runner->keys[MSL_KEY_CLASS] && value->type == MSL_ITEM_TABLE &&
      value->table == owner->own_class)
    return true;
  if (!owner->plan->unsaved) return false;
  msl_item found;
  if (direct) return msl_direct_member(owner->plan->skipped, key->bytes, &found);
  lua_State *L = capture->job.L;
  msl_push_constant(&capture->job, owner->plan->unsaved);
  lua_pushvalue(L, -3);
  bool skipped = msl_rawget(L, -2) != LUA_TNIL;
  lua_pop(L, 2);
  return skipped;
}

MS_INLINE void put_item(msl_capture *capture, const msl_cursor *cursor, const msl_item *item,
                        bool is_key, bool direct) {
  if (msl_put_scalar(capture, item)) return;
  if (direct && item->type == MSL_ITEM_TABLE && !capture->setting.fresh) {
    msl_meet_table(capture, item->table);
    return;
  }
  lua_State *L = capture->job.L;
  msl_push_item(cursor, item, is_key, direct);
  msl_meet(capture, NULL, lua_gettop(L), lua_type(L, -1));
  lua_pop(L, 1);
}

// Takes the numbers that follow the first `count` items, and returns the new count.
MS_INLINE uint32_t put_numbers(msl_capture *capture, msl_cursor *cursor, uint32_t count) {
  for (;;) {
    uint8_t *out = msl_cells(capture, (size_t)ITEMS_AT_A_TIME * MS_CELL_ROOM);
    uint32_t last = count + ITEMS_AT_A_TIME;
    msl_item value;
    for (; count < last && msl_next_number(cursor, (int64_t)count + 1, &value); count++) {
      out = value.type == MSL_ITEM_INTEGER ? ms_put_integer(out, value.integer)
                                           : msl_put_real(out, value.real);
    }
    msl_end_cells(capture, out);
    if (count < last) return count;
  }
}

MS_INLINE bool is_position(const msl_item *key, int64_t position) {
  if (key->type == MSL_ITEM_INTEGER) return key->integer == position;
  return !MSL_HAS_INTEGERS && key->type == MSL_ITEM_REAL && key->real == (double)position;
}

// `table` is NULL unless the table is read directly.
MS_OUT_OF_LINE void note_length(msl_capture *capture, uint32_t node, const void *table, int index) {
  lua_State *L = capture->job.L;
  table ? msl_push_direct(L, &(msl_item){MSL_ITEM_TABLE, .table = table}) : lua_pushvalue(L, index);
  msl_put_note(capture, node, msl_rawlen(L, -1));
  lua_pop(L, 1);
}

// The keys and values of a large map lie anywhere in memory. So the next few are expected in one
// go, and the processor waits for them all at once.
MS_OUT_OF_LINE void expect_members(msl_capture *capture, msl_cursor ahead) {
  msl_item key = {0};
  msl_item value = {0};
  for (int i = 0; i < KEYS_AHEAD && msl_next(&ahead, &key, &value, true); i++) {
    if (key.type == MSL_ITEM_STRING) ms_prefetch((uintptr_t)key.bytes - STRING_HEAD, MS_CACHE_LINE);
    if (value.type == MSL_ITEM_TABLE) msl_expect_table(capture, value.table);
  }
}

MS_INLINE void copy_members(msl_capture *capture, uint32_t node, const filter *owner,
                            const void *table, int index, bool direct) {
  ms_table_head head = {0};
  bool may_have_holes = false;
  msl_keys keys;
  keys.hash = keys.count = 0;
  if (!msl_node(capture, node)->layout) capture->setting.values = 0;
  msl_begin_row(capture, node, MS_FORM_TABLE);
  size_t start = capture->snapshot.cells.size;
  msl_end_cells(capture, msl_cells(capture, sizeof head) + sizeof head);
  msl_cursor cursor = msl_open_cursor(capture->job.L, table, index, direct);
  msl_item key = {0};
  msl_item value = {0};
  while (msl_next(&cursor, &key, &value, direct)) {
    if (owner && is_left_out(capture, owner, &key, &value, direct)) continue;
    bool is_item = false;
    if (key.type == MSL_ITEM_STRING && key.size <= MS_LONGEST_SHORT_STRING &&
        keys.count < MSL_MAX_SHAPE_KEYS) {
      msl_add_key(&keys, &key);
    } else if (!keys.count && !head.keyed && is_position(&key, (int64_t)head.items + 1)) {
      is_item = true;
      head.items++;
    } else {
      msl_put(capture, ms_put_tag, MS_CELL_KEY);
      put_item(capture, &cursor, &key, true, direct);
      if (++head.keyed % KEYS_AHEAD == 0 && direct &&
          (key.type == MSL_ITEM_STRING || value.type == MSL_ITEM_TABLE))
        expect_members(capture, cursor);
      may_have_holes |= key.type == MSL_ITEM_INTEGER || key.type == MSL_ITEM_REAL;
    }
    put_item(capture, &cursor, &value, false, direct);
    bool is_number = value.type == MSL_ITEM_INTEGER || value.type == MSL_ITEM_REAL;
    if (direct && is_item && is_number) head.items = put_numbers(capture, &cursor, head.items);
  }
  if (MS_UNLIKELY(may_have_holes)) note_length(capture, node, direct ? table : NULL, index);
  bool data = capture->setting.mode == MSL_MODE_DATA;
  if (data) msl_node(capture, node)->flags |= MS_NODE_DATA;
  if (keys.count) head.shape = msl_shape_of(capture, &keys, data);
  memcpy(capture->snapshot.cells.data + start, &head, sizeof head);
}

MS_OUT_OF_LINE void copy_directly(msl_capture *capture, uint32_t node, const filter *owner,
                                  const void *table) {
  copy_members(capture, node, owner, table, 0, true);
}

// The collector may take from a weak table what has only been met, so that is kept at once.
static bool is_weak(const msl_job *job, int index) {
  return msl_has_metakey(job, index, MSL_KEY_MODE);
}

static bool links_to(const msl_job *job, int holder, msl_constant key, int value) {
  lua_State *L = job->L;
  msl_push_constant(job, (int)key);
  lua_rawget(L, holder);
  bool links = lua_rawequal(L, -1, value);
  lua_pop(L, 1);
  return links;
}

// The class is the metatable itself or its `__index`; middleclass keeps the metatable in the class.
static filter filter_of(msl_capture *capture, const msl_plan *plan, int object) {
  msl_job *job = &capture->job;
  lua_State *L = job->L;
  filter owner = {.plan = plan};
  if (!lua_getmetatable(L, object)) return owner;
  int metatable = lua_gettop(L);
  msl_push_constant(job, MSL_KEY_INDEX);
  if (msl_rawget(L, metatable) == LUA_TTABLE && !msl_is_named(job, metatable + 1))
    owner.methods = lua_topointer(L, -1);
  msl_push_constant(job, MSL_KEY_CLASS);
  int class = metatable + 2;
  if (plan->create && msl_rawget(L, object) == LUA_TTABLE &&
      (lua_rawequal(L, class, metatable) || lua_rawequal(L, class, metatable + 1) ||
       links_to(job, class, MSL_KEY_INSTANCE_DICT, metatable)))
    owner.own_class = lua_topointer(L, class);
  lua_settop(L, metatable - 1);
  return owner;
}

void msl_capture_table(msl_capture *capture, uint32_t node, const msl_plan *plan, int index) {
  lua_State *L = capture->job.L;
  const void *metatable = msl_metatable_of(L, index);
  filter owner = plan ? filter_of(capture, plan, index) : (filter){0};
  bool direct = capture->job.runner->direct && !(metatable && is_weak(&capture->job, index));
  if (metatable && metatable == capture->job.runner->list_mark)
    msl_node(capture, node)->flags |= MS_NODE_LIST;
  capture->era++;
  if (direct) {
    copy_directly(capture, node, plan ? &owner : NULL, lua_topointer(L, index));
  } else {
    copy_members(capture, node, plan ? &owner : NULL, NULL, index, false);
  }
  msl_before_lua(capture);
}

void msl_learn_class(msl_capture *capture, msl_plan *plan, int index) {
  msl_job *job = &capture->job;
  if (!job->runner->direct || is_weak(job, index)) return;
  // What is stored beside an instance's own members takes Lua's help, as its plan's first use does.
  if (plan && (capture->has_kept || plan->version != 1 || plan->patches ||
               (plan->announced && plan->last_job != job->serial)))
    return;
  filter owner = plan ? filter_of(capture, plan, index) : (filter){0};
  msl_class *class = msl_class_of(job, index);
  if (!class ||
      (plan && (plan->stored.acyclic || plan->value || (plan->callbacks && class->save_callbacks))))
    return;
  class->plain = true;
  class->plan = plan;
  class->own_class = owner.own_class;
  class->methods = owner.methods;
}

bool msl_is_plain_instance(const msl_capture *capture, const msl_plan *plan, int index) {
  return plan->form == MSL_PLAN_OPEN && !plan->filtered && lua_istable(capture->job.L, index) &&
         !msl_has_metakey(&capture->job, index, MSL_KEY_PAIRS);
}

// An open class that an earlier save has compiled is learnt with no Lua run, and so nothing kept.
MS_OUT_OF_LINE const msl_class *learn_open_class(msl_capture *capture, const void *table) {
  lua_State *L = capture->job.L;
  msl_push_direct(L, &(msl_item){MSL_ITEM_TABLE, .table = table});
  int object = lua_gettop(L);
  msl_plan *plan =
      capture->job.mode == MSL_MODE_LIVE ? msl_cached_plan_of(&capture->job, object) : NULL;
  if (plan && msl_is_plain_instance(capture, plan, object)) msl_learn_class(capture, plan, object);
  lua_pop(L, 1);
  return msl_known_class(&capture->job, msl_direct_metatable(table));
}

static bool is_named(const msl_capture *capture, const void *table) {
  if (!msl_may_be_named(capture->job.runner->names, table)) return false;
  lua_State *L = capture->job.L;
  msl_push_direct(L, &(msl_item){MSL_ITEM_TABLE, .table = table});
  bool named = msl_is_named(&capture->job, lua_gettop(L));
  lua_pop(L, 1);
  return named;
}

// An instance may have callbacks of its own, or a `class` other than the one that is known.
static bool is_usual_instance(const msl_runner *runner, const msl_class *class, const void *table) {
  msl_item found;
  if (class->plan->callbacks &&
      (msl_direct_member(table, runner->keys[MSL_KEY_ON_SERIALIZING], &found) ||
       msl_direct_member(table, runner->keys[MSL_KEY_ON_SERIALIZED], &found)))
    return false;
  return !class->plan->create || !msl_direct_member(table, runner->keys[MSL_KEY_CLASS], &found) ||
         found.type != MSL_ITEM_TABLE || found.table == class->own_class;
}

bool msl_visit_directly(msl_capture *capture, uint32_t number) {
  const msl_runner *runner = capture->job.runner;
  msl_seen *seen = msl_seen_at(capture, number);
  if (!runner->direct || seen->type != LUA_TTABLE || seen->kind || seen->planned) return false;
  const void *table = seen->address;
  const void *metatable = msl_direct_metatable(table);
  bool live = seen->setting.mode == MSL_MODE_LIVE;
  if (live && is_named(capture, table)) return false;
  ms_node *node = msl_node(capture, seen->node);
  const msl_class *class = NULL;
  if (!metatable || metatable == runner->list_mark) {
    if (live && runner->inspects_plain_tables) return false;
    if (metatable) node->flags |= MS_NODE_LIST;
  } else {
    class = msl_known_class(&capture->job, metatable);
    if (seen->setting.mode != capture->job.mode) return false;
    if (!class) class = learn_open_class(capture, table);
    if (!class || !class->plain) return false;
    if (class->plan && (seen->setting.policy || !is_usual_instance(runner, class, table)))
      return false;
  }
  uint32_t own = seen->node;
  uint32_t meetings = capture->meetings;
  msl_start_visit(capture, number);
  if (class && class->plan) {
    node->layout = &class->plan->stored;
    if (!msl_is_root(capture, number)) node->flags |= MS_NODE_TAGGED;
    capture->setting.policy = class->plan->policy;
    copy_directly(capture, own, &(filter){class->plan, class->own_class, class->methods}, table);
  } else {
    if (class && live) msl_put_marker(capture, own, MS_MARKER_META);
    if (class && live) msl_meet_table(capture, metatable);
    copy_directly(capture, own, NULL, table);
  }
  msl_seen_at(capture, number)->flat = meetings == capture->meetings;
  return true;
}

MS_INLINE bool has_only_positions(lua_State *L, int index, size_t length, bool direct) {
  int top = lua_gettop(L);
  msl_cursor cursor = msl_open_cursor(L, lua_topointer(L, index), index, direct);
  msl_item key = {0};
  msl_item value = {0};
  size_t count = 0;
  bool fits = true;
  for (; fits && msl_next(&cursor, &key, &value, direct); count++) {
    double at = key.type == MSL_ITEM_INTEGER ? (double)key.integer : 0;
    if (!MSL_HAS_INTEGERS && key.type == MSL_ITEM_REAL) at = key.real;
    fits = at >= 1 && at <= (double)length && at == (double)(size_t)at;
  }
  lua_settop(L, top);
  return fits && count == length;
}

bool msl_is_sequence(const msl_capture *capture, int index, size_t length) {
  return capture->job.runner->direct ? has_only_positions(capture->job.L, index, length, true)
                                     : has_only_positions(capture->job.L, index, length, false);
}
