// Shallow copies of live objects, which a snapshot writes back into the very same objects.
//
// The copies are one userdata. Its user value lists every Lua value that they mention, which keeps
// those alive, so C can compare each by its address.
#ifndef MSL_REWIND_COPIES_H
#define MSL_REWIND_COPIES_H

#include "bind/objects/value.h"
#include "bind/plan/name_filter.h"
#include "core/address_map.h"
#include "core/error.h"

typedef enum {
  MSL_COPY_FALSE,
  MSL_COPY_TRUE,
  MSL_COPY_INTEGER,
  MSL_COPY_REAL,
  MSL_COPY_LISTED, // the number of a value in the list
  MSL_COPY_NIL,    // only a field can be nil
} msl_copy_type;

typedef struct {
  uint64_t value;
  uint32_t key;    // a position, or else the key's number in the list
  uint8_t type;    // the msl_copy_type of `value`
  bool positioned; // `key` is a position
  bool leads_on;   // the key or the value is an object, which the walk has to meet
} msl_copied_member;

// One object. Its members end where those of the next row start.
typedef struct {
  uint32_t object, metatable; // numbers in the list; 0 for no metatable
  uint32_t first_member;
  uint16_t layout;
  bool displaced; // its object stands for another now, so no entry is made of the row
} msl_copied_row;

#define MSL_MAX_LAYOUT UINT16_MAX

// Names and kinds are numbers in the list. C only hands a kind to Lua, and 0 is that of any value.
typedef struct {
  uint32_t name, kind;
} msl_layout_field;

// Which members of an object a row has, and of which kinds they are. types/native/rewind.lua
// explains the flags. Layout 0 is that of a plain table: all its members, of any kind.
typedef struct {
  uint32_t kind; // of a place whose object was given this layout
  uint32_t item_kind, first_field, field_count;
  bool has_fields, has_entry, has_components, is_watched, refuses_callbacks;
  bool direct;               // its objects are read directly
  msl_value_type value_type; // whose numbers the fields are, or else MSL_VALUE_TYPES
} msl_layout;

// What C knows of a value in the list.
typedef struct {
  uint64_t identity; // an address, or the bits of a key that is a number or a boolean
  uint32_t next;     // another value whose identity has the same slot in the map
  uint8_t type;      // a msl_item_type
  bool met : 1;      // the walk has queued it as a value of any kind
  bool walked : 1;   // the walk has copied it by `layout`, and met its members
  bool copied : 1;   // it has been copied by itself, which is done only once
  bool replaced : 1; // the list has the original under the negative of its number
  uint16_t layout;
} msl_listed;

enum { MSL_RECENT_BITS = 9 };

// LuaJIT looks into each table that is put in the list, so there the walk fetches tables ahead.
#define MSL_LISTING_READS (LUA_VERSION_NUM == 501)

typedef struct {
  ms_buffer listed, rows, members, layouts, fields;
  uint32_t callbacks; // so many names, such as `on_deserialized`, come first in the list
  bool direct, has_userdata;
  // Only while objects are being copied.
  ms_address_map addresses, verdict_slots;
  ms_buffer queue, verdicts;
  uint32_t recent[1 << MSL_RECENT_BITS]; // keys and metatables repeat, and skip the map
  // Only while they are being put back.
  ms_buffer changed_rows, added_members;
} msl_copies;

// The stack of each function that takes the copies: they, their list, and then its own arguments.
enum { MSL_COPIES = 1, MSL_COPIES_LIST, MSL_COPIES_ARGUMENTS };

msl_copies *msl_enter_copies(lua_State *L);
// NULL unless the value at `index` is copies.
const msl_copies *msl_to_copies(lua_State *L, int index);

MS_INLINE void *msl_extend_or_raise(lua_State *L, ms_buffer *buffer, size_t size) {
  void *room = ms_buffer_extend(buffer, size);
  if (MS_UNLIKELY(!room)) luaL_error(L, "not enough memory");
  return room;
}

static inline msl_listed *msl_listed_at(const msl_copies *copies, uint32_t number) {
  return MS_ARRAY(msl_listed, copies->listed) + number - 1;
}

// NULL for the number 0.
static inline const void *msl_listed_address(const msl_copies *copies, uint32_t number) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return number ? (const void *)(uintptr_t)msl_listed_at(copies, number)->identity : NULL;
}

static inline const msl_copied_row *msl_row_at(const msl_copies *copies, size_t row) {
  return MS_ARRAY(msl_copied_row, copies->rows) + row;
}

static inline const msl_layout *msl_layout_at(const msl_copies *copies, size_t layout) {
  return MS_ARRAY(msl_layout, copies->layouts) + layout;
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

typedef struct {
  msl_cursor cursor;
  const void *table;     // if it is read directly
  const double *numbers; // if it is one of our values
} msl_field_reader;

// `index` is that of the row's object, which is on top of the stack; 0 if it is only read directly.
MS_INLINE msl_field_reader msl_open_fields(lua_State *L, const msl_copies *copies,
                                           const msl_copied_row *row, int index, bool direct) {
  msl_value_type type = msl_layout_at(copies, row->layout)->value_type;
  return (msl_field_reader){{.L = L, .index = index},
                            msl_listed_address(copies, row->object),
                            direct || type == MSL_VALUE_TYPES ? NULL
                                                              : msl_to_value(L, index, type)};
}

// Reads the field at `position` in the layout, whose name is listed; false for nil. What is read
// through Lua's API is left above the object. Only a userdata can run any code.
MS_INLINE bool msl_read_field(const msl_copies *copies, const msl_field_reader *reader,
                              size_t position, uint32_t name, msl_item *value, bool direct) {
  lua_State *L = reader->cursor.L;
  if (direct) return msl_direct_member(reader->table, msl_listed_address(copies, name), value);
  if (reader->numbers) {
    *value = (msl_item){MSL_ITEM_REAL, .real = reader->numbers[position]};
    return true;
  }
  lua_settop(L, reader->cursor.index);
  (void)msl_rawgeti(L, MSL_COPIES_LIST, name);
  lua_istable(L, -2) ? (void)msl_rawget(L, -2) : (void)lua_gettable(L, -2);
  *value = msl_item_at(L, -1, lua_type(L, -1));
  return !lua_isnil(L, -1);
}

// The number in the list of the value on top of the stack, which is added if it is new.
uint32_t msl_list_top(lua_State *L, msl_copies *copies);
// The same for the metatable of a listed object; 0 if it has none.
uint32_t msl_list_metatable(lua_State *L, msl_copies *copies, uint32_t object);
// Copies an object as the row's layout says, and returns whether it has a callback among its own
// members. A layout of fields looks for one only if it refuses them.
bool msl_add_row(lua_State *L, msl_copies *copies, msl_copied_row row);

// Pushes a listed value as it was before any replacement, and returns its Lua type.
int msl_push_original(lua_State *L, const msl_copies *copies, uint32_t number);

// Each adds its functions to the table on top of the stack.
void msl_open_copies(lua_State *L);
void msl_open_copying_walk(lua_State *L);
void msl_open_putting_back(lua_State *L);

#endif
