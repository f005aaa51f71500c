// Finds what has changed since a scan. A node's state is a hash of the bits of its members, so
// telling that it has not changed reads nothing but the live table.
#ifndef MSL_CHANGES_H
#define MSL_CHANGES_H

#include "bind/lib/direct.h"
#include "bind/lib/record.h"

// Objects and strings count by address. The record keeps them alive, so no address is used again.
MS_INLINE uint64_t msl_bits_of(lua_State *L, const msl_item *item, int index, bool direct) {
  uint64_t bits = item->bits;
  if (item->type == MSL_ITEM_STRING) bits = (uintptr_t)item->bytes;
  if (item->type == MSL_ITEM_TABLE) bits = (uintptr_t)item->table;
  if (item->type == MSL_ITEM_OTHER && !direct) bits = (uintptr_t)lua_topointer(L, index);
  return bits ^ (item->type + 1) * MS_GOLDEN_RATIO;
}

// Of a function's upvalue, on top of the stack, after those before it.
MS_INLINE uint64_t msl_add_upvalue_state(lua_State *L, uint64_t state) {
  msl_item item = msl_item_at(L, -1, lua_type(L, -1));
  return msl_mix(state, msl_bits_of(L, &item, -1, false));
}

// Asks the processor for a later node's value, and for the slots or upvalues of a nearer one.
MS_INLINE void msl_look_ahead(const msl_record *record, uint32_t number) {
  enum { TABLE_AHEAD = 16, SLOTS_AHEAD = 8 };
  if (!record->is_direct || number + TABLE_AHEAD > msl_node_count(record)) return;
  ms_prefetch((uintptr_t)msl_address_of(record, number + TABLE_AHEAD), MS_CACHE_LINE);
  uint8_t kind = msl_node_of(record, number + SLOTS_AHEAD)->kind;
  if (kind == MSL_NODE_TABLE) msl_prefetch_slots(msl_address_of(record, number + SLOTS_AHEAD));
  if (kind == MSL_NODE_FUNCTION)
    msl_prefetch_upvalues(msl_address_of(record, number + SLOTS_AHEAD));
}

// `values` is where the record's table of those is on the stack.
uint64_t msl_state_of(lua_State *L, const msl_record *record, uint32_t number, int values);

// The methods of a live record.
extern const luaL_Reg msl_changes_methods[];

#endif
