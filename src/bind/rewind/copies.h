// Shallow copies of live tables, which a snapshot writes back into the very same tables.
//
// The copies are one userdata. Its user value lists every Lua value that they mention, which keeps
// those alive, so C can compare each by its address.
#ifndef MSL_REWIND_COPIES_H
#define MSL_REWIND_COPIES_H

#include "bind/vm/table.h"
#include "core/address_map.h"

typedef enum {
  MSL_COPY_FALSE,
  MSL_COPY_TRUE,
  MSL_COPY_INTEGER,
  MSL_COPY_REAL,
  MSL_COPY_LISTED, // the number of a value in the list
} msl_copy_type;

typedef struct {
  uint64_t value;
  uint32_t key;    // a position, or else the key's number in the list
  uint8_t type;    // the msl_copy_type of `value`
  bool positioned; // `key` is a position
} msl_copied_member;

// One table. Its members end where those of the next row start.
typedef struct {
  uint32_t table, metatable; // numbers in the list; 0 for no metatable
  size_t first_member;
} msl_copied_row;

// What C knows of a value in the list.
typedef struct {
  uint64_t identity; // an address, or the bits of a key that is a number or a boolean
  uint32_t next;     // another value whose identity has the same slot in the map
  uint8_t type;      // a msl_item_type
  bool met : 1;      // the walk has queued it
  bool walked : 1;   // the walk has copied it, and met its members
  bool copied : 1;   // it has been copied by itself, which is done only once
  bool judged : 1;   // a metatable, of whose tables `plain` is known
  bool plain : 1;
  bool callback : 1; // a key such as `on_deserialized`
} msl_listed;

enum { MSL_RECENT_BITS = 7 };

typedef struct {
  ms_buffer listed, rows, members;
  bool direct;
  // Only while tables are being copied.
  ms_address_map addresses;
  ms_buffer queue;
  uint32_t recent[1 << MSL_RECENT_BITS]; // keys and metatables repeat, and skip the map
  // Only while they are being put back.
  ms_buffer changed_rows, added_members;
} msl_copies;

// The stack of each function that takes the copies: they, their list, and then its own arguments.
enum { MSL_COPIES = 1, MSL_COPIES_LIST, MSL_COPIES_ARGUMENTS };

msl_copies *msl_enter_copies(lua_State *L);
void *msl_extend_or_raise(lua_State *L, ms_buffer *buffer, size_t size);

static inline msl_listed *msl_listed_at(const msl_copies *copies, uint32_t number) {
  return MS_ARRAY(msl_listed, copies->listed) + number - 1;
}

static inline size_t msl_members_end(const msl_copies *copies, size_t row) {
  return row + 1 < MS_COUNT(msl_copied_row, copies->rows)
             ? MS_ARRAY(msl_copied_row, copies->rows)[row + 1].first_member
             : MS_COUNT(msl_copied_member, copies->members);
}

// Whether a key is a whole number that fits a member's `key`.
MS_INLINE bool msl_to_position(const msl_item *key, uint32_t *position) {
  if (key->type == MSL_ITEM_INTEGER) {
    *position = (uint32_t)key->integer;
    return (uint64_t)key->integer <= INT32_MAX;
  }
  if (MSL_HAS_INTEGERS || key->type != MSL_ITEM_REAL || !(key->real > 0 && key->real <= INT32_MAX))
    return false;
  *position = (uint32_t)key->real;
  return *position == key->real;
}

// `item` is the cursor's key or value.
MS_INLINE uint64_t msl_identity_of(const msl_cursor *cursor, const msl_item *item, bool is_key,
                                   bool direct) {
  if (item->type == MSL_ITEM_STRING) return (uintptr_t)item->bytes;
  if (item->type == MSL_ITEM_TABLE) return (uintptr_t)item->table;
  if (item->type != MSL_ITEM_OTHER) return item->type <= MSL_ITEM_TRUE ? 0 : item->bits;
  msl_push_item(cursor, item, is_key, direct);
  // A light userdata may point at another object, so each Lua type has its own identities.
  uint64_t identity = (uintptr_t)lua_topointer(cursor->L, -1) ^ (uint64_t)lua_type(cursor->L, -1)
                                                                    << 60;
  lua_pop(cursor->L, 1);
  return identity;
}

// Each adds its functions to the table on top of the stack.
void msl_open_copies(lua_State *L);
void msl_open_putting_back(lua_State *L);

#endif
