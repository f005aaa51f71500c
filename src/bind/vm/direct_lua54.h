// The direct reader for Lua 5.4: its tables as they lie in memory. See table.h.
#ifndef MSL_DIRECT_LUA54_H
#define MSL_DIRECT_LUA54_H

#include "bind/vm/item.h"

#define MSL_VM_HEADER                                                                              \
  const void *next_object;                                                                         \
  uint8_t tag, marked

typedef struct {
  MSL_VM_HEADER;
  uint8_t extra, short_size;
  unsigned hash;
  size_t long_size;
  char bytes[];
} msl_vm_string;

typedef union {
  const void *object;
  int64_t integer;
  double real;
  uint64_t bits;
} msl_vm_payload;

typedef struct {
  msl_vm_payload payload;
  uint8_t tag;
} msl_vm_value;

typedef struct {
  msl_vm_payload payload;
  uint8_t tag, key_tag;
  int next; // how far on the next node of its chain is
  msl_vm_payload key;
} msl_vm_node;

typedef struct {
  MSL_VM_HEADER;
  uint8_t flags, log_nodes;
  unsigned limit; // the array's size, unless `#` has left a hint here
  const msl_vm_value *array;
  const msl_vm_node *nodes, *last_free;
  const void *metatable;
} msl_vm_table;

typedef struct {
  MSL_VM_HEADER;
  uint8_t status, allows_hooks;
  unsigned short calls;
  msl_vm_value *top;
} msl_vm_state;

enum {
  MSL_VM_FALSE = 1,
  MSL_VM_TRUE = 17,
  MSL_VM_INTEGER = 3,
  MSL_VM_REAL = 19,
  MSL_VM_SHORT_STRING = 68,
  MSL_VM_LONG_STRING = 84,
  MSL_VM_TABLE = 69,
  MSL_VM_TYPE_BITS = 15,
  MSL_VM_LIMIT_IS_HINT = 128, // in `flags` since 5.4.1; 5.4.0 fails the probe
  MSL_VM_FIRST_INDEX = 1,     // the key of an array's first slot
};

MS_INLINE uint32_t msl_vm_array_size(const msl_vm_table *table) {
  if (!(table->flags & MSL_VM_LIMIT_IS_HINT) || table->limit < 2) return table->limit;
  return UINT32_C(1) << (64 - ms_leading_zeros(table->limit - 1));
}

MS_INLINE uint32_t msl_vm_node_count(const msl_vm_table *table) {
  return UINT32_C(1) << table->log_nodes;
}

// False for nil.
MS_INLINE bool msl_vm_decode(msl_vm_payload payload, uint8_t tag, msl_item *item) {
  const msl_vm_string *string = payload.object;
  if (tag == MSL_VM_INTEGER) {
    *item = (msl_item){MSL_ITEM_INTEGER, .integer = payload.integer};
  } else if (tag == MSL_VM_REAL) {
    *item = (msl_item){MSL_ITEM_REAL, .real = payload.real};
  } else if (tag == MSL_VM_SHORT_STRING) {
    *item = (msl_item){MSL_ITEM_STRING, .bytes = string->bytes, .size = string->short_size};
  } else if (tag == MSL_VM_TABLE) {
    *item = (msl_item){MSL_ITEM_TABLE, .table = payload.object};
  } else if (!(tag & MSL_VM_TYPE_BITS)) {
    return false;
  } else if (tag == MSL_VM_FALSE || tag == MSL_VM_TRUE) {
    *item = (msl_item){.type = tag == MSL_VM_TRUE ? MSL_ITEM_TRUE : MSL_ITEM_FALSE};
  } else if (tag == MSL_VM_LONG_STRING) {
    *item = (msl_item){MSL_ITEM_STRING, .bytes = string->bytes, .size = string->long_size};
  } else {
    *item = (msl_item){MSL_ITEM_OTHER, .bits = payload.bits, .size = tag};
  }
  return true;
}

MS_INLINE bool msl_vm_slot_value(const msl_vm_value *slot, msl_item *value) {
  return msl_vm_decode(slot->payload, slot->tag, value);
}

// Of the object in the slot, if that is what it holds.
MS_INLINE uintptr_t msl_vm_address(const msl_vm_value *slot) {
  return (uintptr_t)slot->payload.object;
}

MS_INLINE bool msl_vm_node_value(const msl_vm_node *node, msl_item *value) {
  return node->tag & MSL_VM_TYPE_BITS && msl_vm_decode(node->payload, node->tag, value);
}

// Only of a node that has a value.
MS_INLINE void msl_vm_node_key(const msl_vm_node *node, msl_item *key) {
  msl_vm_decode(node->key, node->key_tag, key);
}

// `name` is the bytes of a Lua string. A long one is never found.
MS_INLINE const msl_vm_node *msl_vm_find(const msl_vm_table *table, const char *name) {
  const msl_vm_string *key = (const void *)(name - offsetof(msl_vm_string, bytes));
  const msl_vm_node *node = table->nodes + (key->hash & (msl_vm_node_count(table) - 1));
  for (; node->key_tag != MSL_VM_SHORT_STRING || node->key.object != key; node += node->next) {
    if (!node->next) return NULL;
  }
  return node;
}

// For a string, a table or another object.
MS_INLINE void msl_vm_set(msl_vm_value *slot, const msl_item *item) {
  if (item->type == MSL_ITEM_STRING) {
    const msl_vm_string *string = (const void *)(item->bytes - offsetof(msl_vm_string, bytes));
    slot->payload.object = string;
    slot->tag = string->tag == LUA_TSTRING ? MSL_VM_SHORT_STRING : MSL_VM_LONG_STRING;
    return;
  }
  if (item->type == MSL_ITEM_TABLE) slot->payload.object = item->table;
  if (item->type != MSL_ITEM_TABLE) slot->payload.bits = item->bits;
  slot->tag = item->type == MSL_ITEM_TABLE ? MSL_VM_TABLE : (uint8_t)item->size;
}

MS_INLINE void msl_vm_set_integer(msl_vm_value *slot, int64_t value) {
  slot->payload.integer = value;
  slot->tag = MSL_VM_INTEGER;
}

// What can be told of a table and a string with no pointer followed.
static inline bool msl_vm_looks_right(const msl_vm_table *table, const char *bytes, size_t size) {
  const msl_vm_string *string = (const void *)(bytes - offsetof(msl_vm_string, bytes));
  return sizeof(lua_Integer) == 8 && sizeof(lua_Number) == 8 && table->tag == LUA_TTABLE &&
         string->tag == LUA_TSTRING && string->short_size == size;
}

#endif
