#include "bind/capture/seen.h"

#include "bind/capture/names.h"
#include "bind/capture/scratch.h"

// A small value is captured before a map would pay, so until then all seen objects are one chain.
enum { MAX_UNMAPPED = 12 };

MS_INLINE uint32_t *slot_of(msl_capture *capture, const void *address) {
  uint32_t *slot = ms_address_slot(&capture->addresses, address);
  if (MS_UNLIKELY(!slot)) msl_raise_memory(&capture->job);
  return slot;
}

MS_OUT_OF_LINE void map_all(msl_capture *capture) {
  for (uint32_t i = 1; i <= MS_COUNT(msl_seen, capture->seen); i++) {
    msl_seen *seen = msl_seen_at(capture, i);
    uint32_t *slot = slot_of(capture, seen->address);
    seen->next = *slot;
    *slot = i;
  }
}

// The head of the chain that the address would be in. `spare` stands for it until there is a map.
MS_INLINE uint32_t *chain_of(msl_capture *capture, const void *address, uint32_t *spare) {
  if (MS_UNLIKELY(!capture->addresses.pages)) {
    *spare = (uint32_t)MS_COUNT(msl_seen, capture->seen);
    if (*spare < MAX_UNMAPPED) return spare;
    map_all(capture);
  }
  return slot_of(capture, address);
}

void msl_expect_table(msl_capture *capture, const void *table) {
  if (capture->addresses.pages) ms_prefetch((uintptr_t)slot_of(capture, table), 1);
}

MS_INLINE uint32_t find_from(const msl_capture *capture, const void *address, uint32_t number) {
  while (number && msl_seen_at(capture, number)->address != address)
    number = msl_seen_at(capture, number)->next;
  return number;
}

uint32_t msl_next_seen(msl_capture *capture, const void *address, uint32_t from) {
  uint32_t spare = 0;
  return find_from(capture, address,
                   from ? msl_seen_at(capture, from)->next : *chain_of(capture, address, &spare));
}

MS_INLINE uint32_t add_seen(msl_capture *capture, const void *address, msl_kind *kind, int type,
                            uint32_t node, uint32_t next) {
  msl_seen *seen = msl_append(&capture->job, &capture->seen, sizeof *seen);
  *seen = (msl_seen){address, kind, capture->setting, node, next, .type = (uint8_t)type};
  uint32_t number = (uint32_t)MS_COUNT(msl_seen, capture->seen);
  msl_enqueue(capture, &capture->queue, number);
  return number;
}

static bool is_same_place(const msl_seen *seen, const msl_kind *kind, const msl_setting *setting) {
  return seen->kind == kind && seen->setting.mode == setting->mode &&
         (kind || seen->setting.policy == setting->policy);
}

// Takes what is known of a table that has been refilled out of the chain at `link`.
static void forget(msl_capture *capture, uint32_t *link, const void *address) {
  for (uint32_t number = *link; number; number = *link) {
    msl_seen *seen = msl_seen_at(capture, number);
    if (seen->address == address) {
      *link = seen->next;
    } else {
      link = &seen->next;
    }
  }
}

// For an address that is known. Returns the seen object if it is new after all.
MS_OUT_OF_LINE uint32_t meet_again(msl_capture *capture, const void *address, msl_kind *kind,
                                   int type, uint32_t *chain) {
  uint32_t twin = 0;
  for (uint32_t i = find_from(capture, address, *chain); i;
       i = find_from(capture, address, msl_seen_at(capture, i)->next)) {
    const msl_seen *seen = msl_seen_at(capture, i);
    if (seen->type != type) continue;
    ms_node *node = msl_node(capture, seen->node);
    msl_node(capture, node->identity)->flags |= MS_NODE_SHARED;
    capture->has_shared = true;
    if (!twin || !seen->sliced) twin = i;
    if (!is_same_place(seen, kind, &capture->setting)) continue;
    if (capture->checking) msl_put(capture, ms_put_tag, MS_CELL_NULL);
    if (!capture->checking) msl_put(capture, ms_put_count, MS_CELL_NODE, seen->node);
    return 0;
  }
  uint32_t node = msl_add_node(capture, NULL, 0);
  uint32_t number = *chain = add_seen(capture, address, kind, type, node, *chain);
  if (twin) {
    msl_seen *other = msl_seen_at(capture, twin);
    other->has_twins = msl_seen_at(capture, number)->has_twins = capture->has_twins = true;
    if (!other->sliced)
      msl_node(capture, node)->identity = msl_node(capture, other->node)->identity;
  }
  msl_put(capture, ms_put_count, MS_CELL_NODE, node);
  return number;
}

// Returns the seen object if it is new.
MS_INLINE uint32_t meet(msl_capture *capture, const void *address, msl_kind *kind, int type) {
  uint32_t spare = 0;
  uint32_t *chain = chain_of(capture, address, &spare);
  capture->meetings++;
  if (find_from(capture, address, *chain)) return meet_again(capture, address, kind, type, chain);
  uint32_t node = msl_add_node(capture, NULL, 0);
  msl_put(capture, ms_put_count, MS_CELL_NODE, node);
  return *chain = add_seen(capture, address, kind, type, node, *chain);
}

// For the table on top of the stack, which a getter or `write` has just given.
static uint32_t meet_fresh(msl_capture *capture, const void *address, msl_kind *kind) {
  uint32_t known = msl_next_seen(capture, address, 0);
  if (known && msl_is_refilled(capture, known)) {
    if (!capture->addresses.pages) map_all(capture);
    forget(capture, slot_of(capture, address), address);
  }
  uint32_t number = meet(capture, address, kind, LUA_TTABLE);
  if (number) msl_note_contents(capture, number);
  return number;
}

// Replaces the object on top of the stack with the one that stands for all of its identity.
MS_OUT_OF_LINE const void *take_canonical(msl_capture *capture) {
  lua_State *L = capture->job.L;
  msl_before_lua(capture);
  msl_push_session_hook(&capture->job, MSL_HOOK_CANONICAL);
  lua_pushvalue(L, -3);
  lua_call(L, 2, 1);
  lua_replace(L, -2);
  return lua_topointer(L, -1);
}

void msl_meet(msl_capture *capture, msl_kind *kind, int index, int type) {
  lua_State *L = capture->job.L;
  const void *address = lua_topointer(L, index);
  if (type == LUA_TNIL || (type == LUA_TLIGHTUSERDATA && !address)) {
    msl_put(capture, ms_put_tag, MS_CELL_NULL);
    return;
  }
  lua_pushvalue(L, index);
  if (MS_UNLIKELY(capture->job.runner->identifies) && (type == LUA_TUSERDATA || type == MSL_TCDATA))
    address = take_canonical(capture);
  uint32_t number = type == LUA_TTABLE && capture->setting.fresh
                        ? meet_fresh(capture, address, kind)
                        : meet(capture, address, kind, type);
  if (!number) {
    lua_pop(L, 1);
    return;
  }
  uint32_t live_id = msl_keep_top(&capture->job);
  msl_node(capture, msl_seen_at(capture, number)->node)->live_id = live_id;
}

void msl_meet_table(msl_capture *capture, const void *table) {
  meet(capture, table, NULL, LUA_TTABLE);
}

void msl_queue_node(msl_capture *capture, uint32_t node, int index) {
  // It has no address, since no other place is to find it.
  uint32_t number = add_seen(capture, NULL, NULL, lua_type(capture->job.L, index), node,
                             (uint32_t)MS_COUNT(msl_seen, capture->seen));
  msl_seen_at(capture, number)->planned = true;
  msl_node(capture, node)->live_id = msl_keep(&capture->job, index);
}

void msl_keep_all_seen(msl_capture *capture) {
  enum { AHEAD = 16 }; // LuaJIT's write barrier reads each table that it is given
  while (capture->kept_seen < MS_COUNT(msl_seen, capture->seen)) {
    if (capture->kept_seen + AHEAD < MS_COUNT(msl_seen, capture->seen))
      ms_prefetch((uintptr_t)msl_seen_at(capture, capture->kept_seen + AHEAD)->address, 1);
    const msl_seen *seen = msl_seen_at(capture, ++capture->kept_seen);
    if (msl_node(capture, seen->node)->live_id) continue;
    msl_push_direct(capture->job.L, &(msl_item){MSL_ITEM_TABLE, .table = seen->address});
    msl_node(capture, seen->node)->live_id = msl_keep_top(&capture->job);
  }
}
