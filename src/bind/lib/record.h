// A record: what a scan saw. Each table, function or other object is a node, numbered from 1, and
// each of its members, upvalues or its metatable is a link. A live record also holds the values.
// One that is read from a save holds none, and serves to tell which live value stands for each
// node.
#ifndef MSL_RECORD_H
#define MSL_RECORD_H

#include "bind/vm/table.h"
#include "core/buffer.h"

// In the order in which keys are sorted. Saves hold these numbers.
typedef enum {
  MSL_TAG_FALSE,
  MSL_TAG_TRUE,
  MSL_TAG_INTEGER,
  MSL_TAG_REAL,
  MSL_TAG_STRING,
  MSL_TAG_NODE,
  MSL_TAG_METATABLE, // only as a key
  MSL_TAGS,
} msl_tag;

// Saves hold these numbers too. The scan neither entered nor named a node that it LEFT.
typedef enum {
  MSL_NODE_TABLE,
  MSL_NODE_FUNCTION,
  MSL_NODE_OBJECT,
  MSL_NODE_LEFT,
  MSL_NODE_KINDS,
} msl_node_kind;

// How well a link serves in a path, best first. No name can spell the last.
typedef enum { MSL_BY_KEY, MSL_BY_INDEX, MSL_BY_UPVALUE, MSL_UNSPELT, MSL_GRADES } msl_grade;

typedef union {
  int64_t integer;
  double real;
  uint64_t number; // of a string or a node
} msl_payload;

typedef struct {
  msl_payload key, value;
  uint32_t variable; // of an upvalue: the functions that share it have the same number
  uint8_t key_tag, value_tag;
} msl_link;

typedef struct {
  uint64_t state;           // a hash of the bits of its members, which tells whether it has changed
  uint32_t first, count;    // its links, sorted by key
  uint32_t code;            // a hash of a function's code, or of what an object looks like
  uint32_t chunk;           // the string that names a function's chunk
  uint32_t parent, arrival; // the holder on its best path, and the link from there
  uint32_t visit;           // the last search for changes that came by
  uint8_t kind, grade;      // `grade` is the worst on its best path
  bool is_special, is_watched, is_named;
} msl_record_node;

typedef struct {
  const char *bytes;
  size_t size;
  uint64_t start; // its first bytes, which settle most comparisons
} msl_record_string;

// Numbers addresses from 1, as they come. Zero it before use.
typedef struct {
  ms_buffer slots;     // a hash table of numbers
  ms_buffer addresses; // by number, less 1
  int bits;
} msl_numbering;

typedef struct {
  ms_buffer nodes, strings; // both have an unused first item
  ms_buffer links;
  ms_buffer order; // the nodes' numbers, each after that of its parent
  msl_numbering numbers;
  ms_buffer holders, holder_starts, digests, twins; // likeness.c makes these when it needs them
  msl_numbering passing[4];                         // these two are for the function that runs
  ms_buffer scratch[MSL_GRADES];
  bool is_direct;
} msl_record;

// What a record's user value holds.
enum { MSL_RECORD_VALUES = 1, MSL_RECORD_STRINGS, MSL_RECORD_MEMORY };

MS_INLINE uint32_t msl_node_count(const msl_record *record) {
  return (uint32_t)MS_COUNT(msl_record_node, record->nodes) - 1;
}

MS_INLINE msl_record_node *msl_node_of(const msl_record *record, uint64_t number) {
  return MS_ARRAY(msl_record_node, record->nodes) + number;
}

MS_INLINE msl_link *msl_link_at(const msl_record *record, uint32_t position) {
  return MS_ARRAY(msl_link, record->links) + position;
}

MS_INLINE msl_record_string msl_string_of(const msl_record *record, uint64_t number) {
  return MS_ARRAY(msl_record_string, record->strings)[number];
}

// Saves hold results of this, so it can never change.
MS_INLINE uint64_t msl_mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ hash >> 31) * MS_GOLDEN_RATIO + word;
  hash = (hash ^ hash >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
  return hash ^ hash >> 32;
}

// A hash as a number that every Lua holds. It is never 0.
MS_INLINE uint32_t msl_short(uint64_t hash) {
  return (uint32_t)(hash >> 33) | (hash >> 33 == 0);
}

// Nor can this change.
uint64_t msl_mix_bytes(uint64_t hash, const void *bytes, size_t size);

// Pushes an empty record, and then its tables of values and of strings.
msl_record *msl_push_record(lua_State *L);

msl_record *msl_check_record(lua_State *L, int index);
uint32_t msl_check_node(lua_State *L, const msl_record *record, int index);

// Makes room for `size` more bytes, or raises.
void msl_record_reserve(lua_State *L, ms_buffer *buffer, size_t size);

// Adds bytes that are zero, and returns them.
MS_INLINE void *msl_record_extend(lua_State *L, ms_buffer *buffer, size_t size) {
  if (buffer->capacity - buffer->size < size) msl_record_reserve(L, buffer, size);
  if (!buffer->data) return NULL; // no byte has been asked for
  buffer->size += size;
  return memset(buffer->data + buffer->size - size, 0, size);
}

MS_INLINE uint32_t msl_numbered(const msl_numbering *numbering) {
  return (uint32_t)MS_COUNT(uintptr_t, numbering->addresses);
}

MS_INLINE const void *msl_address_of(const msl_record *record, uint64_t number) {
  return MS_ARRAY(const void *, record->numbers.addresses)[number - 1];
}

// Neighbours in memory get neighbouring slots, which keeps a scan in the cache.
MS_INLINE uint32_t *msl_number_slot(const msl_numbering *numbering, uintptr_t address) {
  uint32_t *slots = MS_ARRAY(uint32_t, numbering->slots);
  const uintptr_t *addresses = MS_ARRAY(uintptr_t, numbering->addresses);
  size_t mask = ((size_t)1 << numbering->bits) - 1;
  uint64_t page = (uint64_t)(address >> 10) * MS_GOLDEN_RATIO >> 1 >> (63 - numbering->bits);
  size_t at = ((size_t)page + (address >> 5)) & mask;
  for (size_t step = 1; slots[at] && addresses[slots[at] - 1] != address; step++) {
    at = (at + step) & mask;
  }
  return &slots[at];
}

// 0 if the address has no number.
MS_INLINE uint32_t msl_number_at(const msl_numbering *numbering, uintptr_t address) {
  return numbering->bits ? *msl_number_slot(numbering, address) : 0;
}

void msl_grow_numbering(lua_State *L, msl_numbering *numbering);

// Gives the address the next number, if it has none.
MS_INLINE uint32_t msl_give_number(lua_State *L, msl_numbering *numbering, uintptr_t address) {
  if (4 * (size_t)msl_numbered(numbering) >= MS_COUNT(uint32_t, numbering->slots)) {
    msl_grow_numbering(L, numbering);
  }
  uint32_t *slot = msl_number_slot(numbering, address);
  if (!*slot) {
    *(uintptr_t *)msl_record_extend(L, &numbering->addresses, sizeof address) = address;
    *slot = msl_numbered(numbering);
  }
  return *slot;
}

void msl_record_free_passing(msl_record *record);

// Pops a string into the table of strings at `strings`, and returns its number.
uint32_t msl_add_string(lua_State *L, msl_record *record, int strings);

// Orders two keys, which may be of different records. Keys that are nodes go by their numbers.
int msl_compare_keys(const msl_record *record, const msl_link *link, const msl_record *other,
                     const msl_link *other_link);

// The link of `holder` that has the key of a link of `other`, or NULL.
const msl_link *msl_find_link(const msl_record *record, uint32_t holder, const msl_record *other,
                              const msl_link *wanted);

// A key that Lua gave, as the link of a record that has nothing else.
typedef struct {
  msl_link link;
  msl_record_string text;
  msl_record record;
} msl_lone_key;

// Any object is taken for node 0.
void msl_read_lone_key(lua_State *L, int index, msl_lone_key *key);

// Pushes a link's key, or `native.OBJECT_KEY` if it is a node. `strings` is their table.
void msl_push_link_key(lua_State *L, const msl_link *link, int strings);

msl_grade msl_grade_of(const msl_record *record, uint32_t holder, const msl_link *link);

// Fills `order`, and each node's `parent`, `arrival` and `grade`, once all links are there.
void msl_find_paths(lua_State *L, msl_record *record);

// Adds `METATABLE_KEY` and `OBJECT_KEY` to the table on top of the stack, and gives records the
// methods of this file and those of the lists in `more`, which ends with NULL.
void msl_open_records(lua_State *L, const luaL_Reg *const *more);

#endif
