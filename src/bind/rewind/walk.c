// The walk that copies all the objects that a value leads to, and lists those that need Lua's help.
// Those are listed depth first, as a save meets them, since their setters and callbacks run in
// turn.
#include "bind/rewind/copies.h"

enum { BATCH = 32, FETCHED_MEMBERS = 16, NEEDS_LUA = -1 };

// The arguments of `copy_reachable`.
enum { VALUE = MSL_COPIES_ARGUMENTS, KIND, JUDGE, OTHERS, KNOWN, FILTER, ANCHORS, ASKS_ALWAYS };

// What an object is to the snapshot, which decides whether a name keeps C from copying it.
typedef enum {
  REACHED, // any name does, and so does belonging to a scene
  SUBJECT, // only an anchor's does
  WATCHED, // none does
} role;

// An object that has been met. Both it and its kind are numbers in the list.
typedef struct {
  uint32_t object, kind;
  uint16_t role;
  uint16_t needs_lua; // it has been visited, and waits for the places before it
} place;

// What the judge has said of all the objects that have one metatable, in places of one kind.
typedef struct {
  uint32_t kind;  // with its slot, this tells the metatable
  uint32_t next;  // another verdict that has the same slot, counted from 1
  int32_t layout; // or NEEDS_LUA
  bool is_table;
} verdict;

typedef struct {
  lua_State *L;
  msl_copies *copies;
  const msl_name_filter *filter;
  bool asks_always;
} walker;

MS_INLINE void meet(const walker *walk, place met) {
  msl_listed *listed = msl_listed_at(walk->copies, met.object);
  bool is_usual = !met.kind && met.role == REACHED;
  if (listed->type < MSL_ITEM_TABLE || (is_usual && listed->met)) return;
  *(place *)msl_extend_or_raise(walk->L, &walk->copies->queue, sizeof met) = met;
  listed->met |= is_usual;
}

static void push_kind(lua_State *L, uint32_t kind) {
  kind ? (void)msl_rawgeti(L, MSL_COPIES_LIST, kind) : lua_pushboolean(L, false);
}

// Whether Lua must decide on the object, for its name or its Lua type.
static bool is_special(const walker *walk, place met) {
  lua_State *L = walk->L;
  const void *address = msl_listed_address(walk->copies, met.object);
  bool is_table = msl_listed_at(walk->copies, met.object)->type == MSL_ITEM_TABLE;
  if (is_table && (met.role == WATCHED || !msl_may_be_named(walk->filter, address))) return false;
  bool special = (msl_rawgeti(L, MSL_COPIES_LIST, met.object) != LUA_TUSERDATA && !is_table) ||
                 msl_rawget(L, met.role == SUBJECT ? ANCHORS : KNOWN) != LUA_TNIL;
  lua_pop(L, 1);
  return special;
}

static int32_t layout_for(const walker *walk, place met, uint32_t metatable) {
  lua_State *L = walk->L;
  msl_copies *copies = walk->copies;
  bool is_table = msl_listed_at(copies, met.object)->type == MSL_ITEM_TABLE;
  if (!met.kind && !metatable && !walk->asks_always && is_table) return 0;
  // The map takes any number for an address, and is quickest if those of a walk lie close together.
  uintptr_t key = (uintptr_t)(met.kind + metatable) << MS_GRAIN_BITS;
  uint32_t *slot = ms_address_slot(&copies->verdict_slots, (const void *)key); // NOLINT
  if (!slot) return luaL_error(L, "not enough memory");
  for (uint32_t number = *slot; number;) {
    const verdict *known = MS_ARRAY(verdict, copies->verdicts) + number - 1;
    if (known->kind == met.kind && known->is_table == is_table) return known->layout;
    number = known->next;
  }
  lua_pushvalue(L, JUDGE);
  (void)msl_rawgeti(L, MSL_COPIES_LIST, met.object);
  push_kind(L, met.kind);
  lua_call(L, 2, 2);
  int32_t layout = lua_toboolean(L, -2) ? (int32_t)lua_tointeger(L, -2) : NEEDS_LUA;
  if (lua_toboolean(L, -1)) {
    *(verdict *)msl_extend_or_raise(L, &copies->verdicts, sizeof(verdict)) =
        (verdict){met.kind, *slot, layout, is_table};
    *slot = (uint32_t)MS_COUNT(verdict, copies->verdicts);
  }
  lua_pop(L, 2);
  return layout;
}

// From the last to the first, since the queue is taken from its end.
MS_INLINE void meet_members(const walker *walk, const msl_layout *layout, size_t first) {
  const msl_copies *copies = walk->copies;
  const msl_copied_member *members = MS_ARRAY(msl_copied_member, copies->members);
  uint16_t held = layout->has_components ? SUBJECT : layout->is_watched ? WATCHED : REACHED;
  for (size_t i = MS_COUNT(msl_copied_member, copies->members); i-- > first;) {
    if (!members[i].leads_on) continue;
    bool has_listed_key = !layout->has_fields && !members[i].positioned;
    if (has_listed_key) meet(walk, (place){.object = members[i].key});
    if (members[i].type != MSL_COPY_LISTED) continue;
    place met = {(uint32_t)members[i].value, layout->item_kind, held, false};
    if (layout->has_fields)
      met.kind = MS_ARRAY(msl_layout_field, copies->fields)[layout->first_field + i - first].kind;
    if (layout->has_components && has_listed_key) met.kind = members[i].key;
    meet(walk, met);
  }
}

// Copies an object and meets its members, unless it needs Lua's help.
static bool visit(const walker *walk, place met) {
  msl_copies *copies = walk->copies;
  if (is_special(walk, met)) return false;
  uint32_t metatable = msl_list_metatable(walk->L, copies, met.object);
  int32_t number = layout_for(walk, met, metatable);
  if (number == NEEDS_LUA) return false;
  msl_layout layout = *msl_layout_at(copies, (size_t)number);
  msl_listed *listed = msl_listed_at(copies, met.object);
  if (listed->walked && !layout.is_watched) return listed->layout == number;
  size_t first = MS_COUNT(msl_copied_member, copies->members);
  msl_copied_row row = {met.object, metatable, .layout = (uint16_t)number};
  if (msl_add_row(walk->L, copies, row) && layout.refuses_callbacks && (metatable || number)) {
    copies->rows.size -= sizeof row;
    copies->members.size = first * sizeof(msl_copied_member);
    return false;
  }
  if (!layout.is_watched) {
    listed = msl_listed_at(copies, met.object);
    listed->walked = true;
    listed->layout = (uint16_t)number;
  }
  meet_members(walk, &layout, first);
  return true;
}

// Asks the processor for what the listing of a table's members will read: each inner table, and the
// slot of its address.
MS_INLINE void fetch_members(msl_copies *copies, const void *table) {
  msl_cursor cursor = msl_open_cursor(NULL, table, 0, true);
  msl_item key = {0};
  msl_item value = {0};
  for (int i = 0; i < FETCHED_MEMBERS && msl_next(&cursor, &key, &value, true); i++) {
    if (value.type != MSL_ITEM_TABLE) continue;
    ms_prefetch((uintptr_t)value.table, 1);
    ms_prefetch((uintptr_t)ms_address_slot(&copies->addresses, value.table), 1);
  }
}

// Takes the objects that were met last, since they lie near those just copied. It takes several, so
// that the processor can fetch them all at once.
static size_t take_batch(msl_copies *copies, place *batch) {
  size_t waiting = MS_COUNT(place, copies->queue);
  size_t count = waiting < BATCH ? waiting : BATCH;
  const void *tables[BATCH];
  size_t table_count = 0;
  copies->queue.size -= count * sizeof *batch;
  for (size_t i = 0; i < count; i++) {
    batch[i] = MS_ARRAY(place, copies->queue)[waiting - count + i];
    if (!copies->direct || msl_listed_at(copies, batch[i].object)->type != MSL_ITEM_TABLE) continue;
    tables[table_count] = msl_listed_address(copies, batch[i].object);
    ms_prefetch((uintptr_t)tables[table_count++], MS_CACHE_LINE);
  }
  for (size_t i = 0; i < table_count; i++) msl_prefetch_slots(tables[i]);
  for (size_t i = 0; MSL_LISTING_READS && i < table_count; i++) fetch_members(copies, tables[i]);
  return count;
}

// Moves the places at the end of the queue that need Lua to the list of the others.
static void hand_over(const walker *walk, int64_t *others) {
  lua_State *L = walk->L;
  ms_buffer *queue = &walk->copies->queue;
  for (; queue->size; queue->size -= sizeof(place)) {
    place last = MS_ARRAY(place, *queue)[MS_COUNT(place, *queue) - 1];
    if (!last.needs_lua) return;
    (void)msl_rawgeti(L, MSL_COPIES_LIST, last.object);
    msl_rawseti(L, OTHERS, ++*others);
    push_kind(L, last.kind);
    msl_rawseti(L, OTHERS, ++*others);
    lua_pushboolean(L, last.role == SUBJECT);
    msl_rawseti(L, OTHERS, ++*others);
  }
}

static void finish_queue(const walker *walk) {
  ms_buffer *queue = &walk->copies->queue;
  int64_t others = (int64_t)msl_rawlen(walk->L, OTHERS);
  for (place batch[BATCH]; queue->size; hand_over(walk, &others)) {
    for (size_t i = 0, count = take_batch(walk->copies, batch); i < count; i++) {
      if (!batch[i].needs_lua && visit(walk, batch[i])) continue;
      batch[i].needs_lua = true;
      *(place *)msl_extend_or_raise(walk->L, queue, sizeof(place)) = batch[i];
    }
  }
}

// The number here of what has the number `number` in the list on top of the stack.
static uint32_t list_again(const walker *walk, uint32_t number) {
  (void)msl_rawgeti(walk->L, -1, number);
  number = msl_list_top(walk->L, walk->copies);
  lua_pop(walk->L, 1);
  return number;
}

// Whether the walk has already copied the object of an earlier row, as one of the same kind.
static bool is_walked_as(const msl_copies *copies, uint32_t object, const void *kind) {
  const msl_listed *listed = msl_listed_at(copies, object);
  return listed->walked &&
         msl_listed_address(copies, msl_layout_at(copies, listed->layout)->kind) == kind;
}

static void meet_objects_of(const walker *walk, const msl_copies *earlier) {
  msl_copies *copies = walk->copies;
  msl_getuservalue(walk->L, VALUE);
  for (size_t i = 0; i < MS_COUNT(msl_copied_row, earlier->rows); i++) {
    const msl_copied_row *row = msl_row_at(earlier, i);
    const msl_layout *layout = msl_layout_at(earlier, row->layout);
    const msl_listed *past = msl_listed_at(earlier, row->object);
    if (layout->is_watched || (past->replaced && layout->has_entry)) continue;
    uint32_t object = list_again(walk, row->object);
    msl_listed *listed = msl_listed_at(copies, object);
    if (past->walked && past->layout == row->layout) {
      if (is_walked_as(copies, object, msl_listed_address(earlier, layout->kind))) continue;
      uint32_t kind = layout->kind ? list_again(walk, layout->kind) : 0;
      meet(walk, (place){object, kind, SUBJECT, false});
    } else if (listed->type == MSL_ITEM_TABLE && !listed->copied) {
      listed->copied = true;
      msl_add_row(
          walk->L, copies,
          (msl_copied_row){object, .metatable = msl_list_metatable(walk->L, copies, object)});
    }
  }
  lua_pop(walk->L, 1);
}

// native.copy_reachable(copies, value, kind, judge, others, known, filter, anchors, asks_always)
static int copy_reachable(lua_State *L) {
  msl_copies *copies = msl_enter_copies(L);
  lua_settop(L, ASKS_ALWAYS);
  walker walk = {L, copies, lua_touserdata(L, FILTER), lua_toboolean(L, ASKS_ALWAYS)};
  const msl_copies *earlier = msl_to_copies(L, VALUE);
  copies->queue.size = 0;
  if (earlier) {
    meet_objects_of(&walk, earlier);
  } else {
    lua_pushvalue(L, KIND);
    uint32_t kind = lua_toboolean(L, KIND) ? msl_list_top(L, copies) : 0;
    lua_pushvalue(L, VALUE);
    bool is_component = lua_type(L, KIND) == LUA_TSTRING;
    meet(&walk, (place){msl_list_top(L, copies), kind, is_component ? SUBJECT : REACHED, false});
  }
  finish_queue(&walk);
  return 0;
}

void msl_open_copying_walk(lua_State *L) {
  lua_pushcfunction(L, copy_reachable);
  lua_setfield(L, -2, "copy_reachable");
}
