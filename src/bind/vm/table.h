// Going through a table: by Lua's API, or directly through its memory, which is several times as
// quick. Each function takes `direct` as a constant, so that a loop is compiled for one way.
//
// The direct reader changes nothing of Lua's but a stack slot that it has just pushed, and the
// integers of a list that a load is filling. No Lua code and no step of the collector may run while
// a cursor or an item is in use. It is used only where msl_probe_tables has found the layout that
// it expects.
#ifndef MSL_TABLE_H
#define MSL_TABLE_H

#include <lualib.h>
#include <stddef.h>

#include "bind/vm/item.h"

#if MOONSTOW_DIRECT && LUA_VERSION_NUM == 504
#include "bind/vm/direct_lua54.h"
#define MSL_HAS_DIRECT 1
#elif MOONSTOW_DIRECT && defined(LUA_JITLIBNAME) && UINTPTR_MAX > UINT32_MAX
#include "bind/vm/direct_luajit.h"
#define MSL_HAS_DIRECT 1
#else
#define MSL_HAS_DIRECT 0
#endif

// `msl_direct_member` finds no name that is longer.
enum { MSL_LONGEST_INTERNED = 40 };

// Whether this state's tables can be read directly.
bool msl_probe_tables(lua_State *L);

typedef struct {
  lua_State *L;
  int index; // of the table; the key and the value are on top of the stack, unless it is direct
  bool started;
#if MSL_HAS_DIRECT
  const msl_vm_value *array, *slot, *array_end;
  const msl_vm_node *node, *nodes_end;
#endif
} msl_cursor;

// A direct cursor needs only `table`, and another only the absolute `index`.
MS_INLINE msl_cursor msl_open_cursor(lua_State *L, const void *table, int index, bool direct) {
  msl_cursor cursor = {.L = L, .index = index};
#if MSL_HAS_DIRECT
  if (direct) {
    const msl_vm_table *own = table;
    uint32_t size = msl_vm_array_size(own);
    cursor.array = cursor.slot = own->array;
    cursor.array_end = size ? own->array + size : own->array;
    cursor.node = own->nodes;
    cursor.nodes_end = own->nodes + msl_vm_node_count(own);
  }
#endif
  (void)table, (void)direct;
  return cursor;
}

// False at the end, with the stack as it was at the start.
MS_INLINE bool msl_next(msl_cursor *cursor, msl_item *key, msl_item *value, bool direct) {
  lua_State *L = cursor->L;
#if MSL_HAS_DIRECT
  while (direct && cursor->slot != cursor->array_end) {
    if (!msl_vm_slot_value(cursor->slot++, value)) continue;
    *key = (msl_item){MSL_ITEM_INTEGER,
                      .integer = cursor->slot - 1 - cursor->array + MSL_VM_FIRST_INDEX};
    return true;
  }
  while (direct && cursor->node != cursor->nodes_end) {
    if (!msl_vm_node_value(cursor->node++, value)) continue;
    msl_vm_node_key(cursor->node - 1, key);
    return true;
  }
#endif
  if (direct) return false;
  cursor->started ? lua_pop(L, 1) : lua_pushnil(L);
  cursor->started = true;
  if (!lua_next(L, cursor->index)) return false;
  *key = msl_item_at(L, -2, lua_type(L, -2));
  *value = msl_item_at(L, -1, lua_type(L, -1));
  return true;
}

// Only for a direct cursor: gives the next member if it is a number and its key is `position`.
MS_INLINE bool msl_next_number(msl_cursor *cursor, int64_t position, msl_item *value) {
#if MSL_HAS_DIRECT
  bool found = cursor->slot != cursor->array_end &&
               cursor->slot - cursor->array + MSL_VM_FIRST_INDEX == position &&
               msl_vm_slot_value(cursor->slot, value) &&
               (value->type == MSL_ITEM_INTEGER || value->type == MSL_ITEM_REAL);
  if (found) cursor->slot++;
  return found;
#else
  return (void)cursor, (void)position, (void)value, false;
#endif
}

// Pushes a string, a table or another object that the direct reader gave. It allocates nothing.
MS_INLINE void msl_push_direct(lua_State *L, const msl_item *item) {
  lua_pushnil(L);
#if MSL_HAS_DIRECT
  msl_vm_set(((const msl_vm_state *)(const void *)L)->top - 1, item);
#endif
  (void)item;
}

// Pushes the cursor's key or value, which is a table or another object.
MS_INLINE void msl_push_item(const msl_cursor *cursor, const msl_item *item, bool is_key,
                             bool direct) {
  direct ? msl_push_direct(cursor->L, item) : lua_pushvalue(cursor->L, is_key ? -2 : -1);
}

// The rest are only for the direct reader.
#if MSL_HAS_DIRECT

MS_INLINE const void *msl_direct_metatable(const void *table) {
  return ((const msl_vm_table *)table)->metatable;
}

// A raw member, by the bytes of a Lua string. False if there is none, or the name is long.
MS_INLINE bool msl_direct_member(const void *table, const char *name, msl_item *value) {
  const msl_vm_node *node = msl_vm_find(table, name);
  return node && msl_vm_node_value(node, value);
}

// The item under an integer key. False if there is none, or the table keeps it with other keys.
MS_INLINE bool msl_direct_item(const void *table, int64_t key, msl_item *value) {
  const msl_vm_table *own = table;
  uint64_t slot = (uint64_t)key - MSL_VM_FIRST_INDEX;
  return slot < msl_vm_array_size(own) && msl_vm_slot_value(own->array + slot, value);
}

// False if the cursor's table had no slot ready for the key when the cursor was opened. The
// collector need not be told of a number.
MS_INLINE bool msl_direct_set_integer(const msl_cursor *cursor, int64_t key, int64_t value) {
  uint64_t slot = (uint64_t)key - MSL_VM_FIRST_INDEX;
  if (slot >= (uint64_t)(cursor->array_end - cursor->array)) return false;
  msl_vm_set_integer((msl_vm_value *)cursor->array + slot, value);
  return true;
}

// Asks the processor for what that item points to, with nothing read from there.
MS_INLINE void msl_prefetch_item(const void *table, int64_t key, size_t bytes) {
  const msl_vm_table *own = table;
  uint64_t slot = (uint64_t)key - MSL_VM_FIRST_INDEX;
  if (slot < msl_vm_array_size(own)) ms_prefetch(msl_vm_address(own->array + slot), bytes);
}

// Asks the processor for the first of a table's slots.
MS_INLINE void msl_prefetch_slots(const void *table) {
  const msl_vm_table *own = table;
  ms_prefetch((uintptr_t)own->nodes, 3 * MS_CACHE_LINE);
  ms_prefetch((uintptr_t)own->array, MS_CACHE_LINE);
}

#else

#define msl_direct_metatable(table) ((void)(table), (const void *)NULL)
#define msl_direct_member(table, name, value) ((void)(table), (void)(name), (void)(value), false)
#define msl_direct_item(table, key, value) ((void)(table), (void)(key), (void)(value), false)
#define msl_direct_set_integer(cursor, key, value) ((void)(cursor), false)
#define msl_prefetch_item(table, key, bytes) ((void)(table))
#define msl_prefetch_slots(table) ((void)(table))

#endif

#endif
