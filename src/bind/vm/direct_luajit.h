// The direct reader for LuaJIT 2.1 with 64-bit references: its tables as they lie in memory.
// See table.h.
#ifndef MSL_DIRECT_LUAJIT_H
#define MSL_DIRECT_LUAJIT_H

#include "bind/vm/item.h"

#define MSL_VM_HEADER                                                                              \
  const void *next_object;                                                                         \
  uint8_t marked, tag

typedef struct {
  MSL_VM_HEADER;
  uint8_t reserved, algorithm;
  uint32_t id, hash, size;
  char bytes[];
} msl_vm_string;

// A double, or else a tag in the top 17 bits and a pointer below them.
typedef uint64_t msl_vm_value;

typedef struct msl_vm_node {
  msl_vm_value value, key;
  const struct msl_vm_node *next;
} msl_vm_node;

typedef struct {
  MSL_VM_HEADER;
  uint8_t absent_metamethods, colocated;
  const msl_vm_value *array;
  const void *gray, *metatable;
  const msl_vm_node *nodes;
  uint32_t array_size, mask;
} msl_vm_table;

typedef struct {
  MSL_VM_HEADER;
  uint8_t function_id, status;
  const void *globals, *gray, *base;
  msl_vm_value *top;
} msl_vm_state;

// The tags, inverted.
enum {
  MSL_VM_NIL,
  MSL_VM_FALSE,
  MSL_VM_TRUE,
  MSL_VM_STRING = 4,
  MSL_VM_TABLE = 11,
  MSL_VM_INTEGER = 13, // only on processors that keep integers apart; all above it are doubles
};
enum { MSL_VM_POINTER_BITS = 47, MSL_VM_FIRST_INDEX = 0 };

MS_INLINE uint32_t msl_vm_array_size(const msl_vm_table *table) {
  return table->array_size;
}

MS_INLINE uint32_t msl_vm_node_count(const msl_vm_table *table) {
  return table->mask + 1;
}

MS_INLINE msl_vm_value msl_vm_tagged(uint64_t tag, const void *object) {
  return ~tag << MSL_VM_POINTER_BITS | (uintptr_t)object;
}

// Of the object in the slot, if that is what it holds.
MS_INLINE uintptr_t msl_vm_address(const msl_vm_value *slot) {
  return (uintptr_t)(*slot & ((UINT64_C(1) << MSL_VM_POINTER_BITS) - 1));
}

// False for nil.
MS_INLINE bool msl_vm_slot_value(const msl_vm_value *slot, msl_item *item) {
  uint64_t tag = ~*slot >> MSL_VM_POINTER_BITS;
  const void *object = (const void *)msl_vm_address(slot); // NOLINT(performance-no-int-to-ptr)
  const msl_vm_string *string = object;
  if (tag > MSL_VM_INTEGER) {
    *item = (msl_item){MSL_ITEM_REAL, .bits = *slot};
  } else if (tag == MSL_VM_STRING) {
    *item = (msl_item){MSL_ITEM_STRING, .bytes = string->bytes, .size = string->size};
  } else if (tag == MSL_VM_TABLE) {
    *item = (msl_item){MSL_ITEM_TABLE, .table = object};
  } else if (tag == MSL_VM_NIL) {
    return false;
  } else if (tag <= MSL_VM_TRUE) {
    *item = (msl_item){.type = tag == MSL_VM_TRUE ? MSL_ITEM_TRUE : MSL_ITEM_FALSE};
  } else if (tag == MSL_VM_INTEGER) {
    *item = (msl_item){MSL_ITEM_INTEGER, .integer = (int32_t)*slot};
  } else {
    *item = (msl_item){MSL_ITEM_OTHER, .bits = *slot};
  }
  return true;
}

MS_INLINE bool msl_vm_node_value(const msl_vm_node *node, msl_item *value) {
  return msl_vm_slot_value(&node->value, value);
}

// Only of a node that has a value.
MS_INLINE void msl_vm_node_key(const msl_vm_node *node, msl_item *key) {
  msl_vm_slot_value(&node->key, key);
}

// `name` is the bytes of a Lua string.
MS_INLINE const msl_vm_node *msl_vm_find(const msl_vm_table *table, const char *name) {
  const msl_vm_string *key = (const void *)(name - offsetof(msl_vm_string, bytes));
  const msl_vm_node *node = table->nodes + (key->id & table->mask);
  while (node && node->key != msl_vm_tagged(MSL_VM_STRING, key)) node = node->next;
  return node;
}

// For a string, a table or another object.
MS_INLINE void msl_vm_set(msl_vm_value *slot, const msl_item *item) {
  if (item->type == MSL_ITEM_STRING) {
    *slot = msl_vm_tagged(MSL_VM_STRING, item->bytes - offsetof(msl_vm_string, bytes));
    return;
  }
  *slot = item->type == MSL_ITEM_TABLE ? msl_vm_tagged(MSL_VM_TABLE, item->table) : item->bits;
}

MS_INLINE void msl_vm_set_integer(msl_vm_value *slot, int64_t value) {
  *slot = (msl_item){MSL_ITEM_REAL, .real = (double)value}.bits;
}

// What can be told of a table and a string with no pointer followed.
static inline bool msl_vm_looks_right(const msl_vm_table *table, const char *bytes, size_t size) {
  const msl_vm_string *string = (const void *)(bytes - offsetof(msl_vm_string, bytes));
  // A string's header is read last, since it is shorter with 32-bit references.
  return table->tag == MSL_VM_TABLE && string->size == size && string->tag == MSL_VM_STRING;
}

#endif
