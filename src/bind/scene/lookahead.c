#include "bind/scene/lookahead.h"

#include "bind/scene/order.h"

// How many objects ahead each step runs. Each reads what the one before asked for.
enum { FOOTPRINT_AHEAD = 6, OBJECT_AHEAD = 3, MEMBERS_AHEAD = 2, SLOTS_AHEAD = 1 };
enum { LIST_AHEAD = 10, LISTS_AT_A_TIME = 8 };

// In cache lines. An allocator tends to put a table's slots, and the values that it was made with,
// just after it.
enum { SMALL_REACH = 2, TABLE_REACH = 19, STRUCT_REACH = 6 };

// Each run is the address of its first cache line, plus its length in lines.
enum { MAX_RUNS = 12, LONGEST_RUN = MS_CACHE_LINE - 1 };

// The string is the start of this, as far as the last run.
typedef struct {
  uint64_t fingerprints;
  uintptr_t runs[MAX_RUNS];
  size_t count;
} footprint;

// Joins the lines to a run that they touch, or else starts one.
static void cover(footprint *object, uintptr_t address, uintptr_t lines) {
  uintptr_t from = address / MS_CACHE_LINE;
  for (size_t i = 0; i < object->count; i++) {
    uintptr_t start = object->runs[i] / MS_CACHE_LINE;
    uintptr_t end = start + object->runs[i] % MS_CACHE_LINE;
    uintptr_t first = from < start ? from : start;
    uintptr_t last = from + lines > end ? from + lines : end;
    if (last - first > end - start + lines || last - first > LONGEST_RUN) continue;
    object->runs[i] = first * MS_CACHE_LINE + (last - first);
    return;
  }
  if (object->count < MAX_RUNS) object->runs[object->count++] = from * MS_CACHE_LINE + lines;
}

static void cover_component(footprint *object, lua_State *L, int index) {
  uintptr_t address = (uintptr_t)lua_topointer(L, index);
  object->fingerprints += msl_fingerprint(lua_topointer(L, index));
  if (lua_istable(L, index)) {
    cover(object, address, TABLE_REACH);
    return;
  }
  // Lua keeps what it knows of a userdata just before the address that it gives out.
  cover(object, address - MS_CACHE_LINE, SMALL_REACH + 1);
  const msl_handle *handle = msl_to_handle(L, index);
  if (handle) cover(object, (uintptr_t)handle->instance, STRUCT_REACH);
}

int msl_footprint(lua_State *L) {
  footprint object = {.count = 0};
  luaL_checktype(L, 2, LUA_TTABLE);
  cover(&object, (uintptr_t)luaL_checkstring(L, 1) - MS_CACHE_LINE / 2, SMALL_REACH);
  for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) cover_component(&object, L, lua_gettop(L));
  lua_pushlstring(L, (const char *)&object,
                  offsetof(footprint, runs) + object.count * sizeof *object.runs);
  return 1;
}

static void push_footprint(lua_State *L, int order, int64_t at, int64_t ahead) {
  msl_rawgeti(L, order, at + ahead * MSL_ORDER_STRIDE + MSL_ORDER_FOOTPRINT);
}

bool msl_footprint_has(lua_State *L, int order, int64_t at, uint64_t fingerprints) {
  push_footprint(L, order, at, 0);
  const char *bytes = lua_tostring(L, -1);
  bool same = bytes && memcmp(bytes, &fingerprints, sizeof fingerprints) == 0;
  lua_pop(L, 1);
  return same;
}

static int push_list(lua_State *L, int order, int64_t at, int64_t ahead) {
  return msl_rawgeti(L, order, at + ahead * MSL_ORDER_STRIDE + MSL_ORDER_COMPONENTS);
}

// Only Lua knows where a table's slots are. Looking into several tables in a row lets the processor
// wait for all of them at once.
static void touch_lists(lua_State *L, int order, int64_t at) {
  int top = lua_gettop(L);
  for (int64_t ahead = 0; ahead < LISTS_AT_A_TIME; ahead++) {
    if (push_list(L, order, at, ahead) == LUA_TTABLE) lua_rawgeti(L, -1, 0);
  }
  lua_settop(L, top);
}

static void prefetch_runs(const char *runs, size_t size) {
  for (size_t i = offsetof(footprint, runs); runs && i < size; i += sizeof(uintptr_t)) {
    uintptr_t run = 0;
    memcpy(&run, runs + i, sizeof run);
    ms_prefetch(run, run % MS_CACHE_LINE * MS_CACHE_LINE);
  }
}

static void look_ahead_directly(const void *order, int64_t at) {
  msl_item item;
  msl_prefetch_item(order, at + LIST_AHEAD * MSL_ORDER_STRIDE + MSL_ORDER_COMPONENTS,
                    MS_CACHE_LINE + 1);
  msl_prefetch_item(order, at + LIST_AHEAD * MSL_ORDER_STRIDE + MSL_ORDER_FOOTPRINT,
                    SMALL_REACH * MS_CACHE_LINE);
  at += OBJECT_AHEAD * MSL_ORDER_STRIDE;
  if (msl_direct_item(order, at + MSL_ORDER_COMPONENTS, &item) && item.type == MSL_ITEM_TABLE)
    msl_prefetch_slots(item.table);
  if (msl_direct_item(order, at + MSL_ORDER_FOOTPRINT, &item) && item.type == MSL_ITEM_STRING)
    prefetch_runs(item.bytes, item.size);
}

void msl_look_ahead(const msl_job *job, int order, int64_t at) {
  lua_State *L = job->L;
  if (job->runner->direct) {
    look_ahead_directly(lua_topointer(L, order), at);
    return;
  }
  if (at / MSL_ORDER_STRIDE % LISTS_AT_A_TIME == 0) touch_lists(L, order, at);
  push_list(L, order, at, LIST_AHEAD);
  msl_prefetch_value(L, -1);
  push_footprint(L, order, at, FOOTPRINT_AHEAD);
  ms_prefetch((uintptr_t)lua_topointer(L, -1), SMALL_REACH * MS_CACHE_LINE);
  push_footprint(L, order, at, OBJECT_AHEAD);
  msl_text runs = msl_to_text(L, -1);
  prefetch_runs(runs.bytes, runs.size);
  lua_pop(L, 3);
}

MS_INLINE void prefetch_members(const void *order, int64_t at, bool slots) {
  enum { MOST_MEMBERS = 32 };
  msl_item list;
  msl_item key;
  msl_item component;
  msl_item member;
  if (!msl_direct_item(order, at + MSL_ORDER_COMPONENTS, &list) || list.type != MSL_ITEM_TABLE)
    return;
  msl_cursor components = msl_open_cursor(NULL, list.table, 0, true);
  for (int left = MOST_MEMBERS; left > 0 && msl_next(&components, &key, &component, true); left--) {
    if (component.type != MSL_ITEM_TABLE) continue;
    msl_cursor members = msl_open_cursor(NULL, component.table, 0, true);
    for (; left > 0 && msl_next(&members, &key, &member, true); left--) {
      if (member.type != MSL_ITEM_TABLE) continue;
      slots ? msl_prefetch_slots(member.table)
            : ms_prefetch((uintptr_t)member.table, MS_CACHE_LINE + 1);
    }
  }
}

void msl_look_ahead_at_members(const msl_job *job, int order, int64_t at) {
  if (!job->runner->direct) return;
  const void *table = lua_topointer(job->L, order);
  prefetch_members(table, at + MEMBERS_AHEAD * MSL_ORDER_STRIDE, false);
  prefetch_members(table, at + SLOTS_AHEAD * MSL_ORDER_STRIDE, true);
}

void msl_prefetch_fields(const msl_job *job, const msl_plan *plan, int object) {
  lua_State *L = job->L;
  if (!lua_istable(L, object)) return;
  for (size_t i = 0; i < plan->count; i++) {
    if (plan->fields[i].kind.id != MSL_KIND_TYPE) continue;
    msl_push_constant(job, plan->fields[i].name);
    if (msl_rawget(L, object) == LUA_TTABLE) msl_prefetch_value(L, -1);
    lua_pop(L, 1);
  }
}
