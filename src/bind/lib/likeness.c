#include "bind/lib/likeness.h"

#include <stdlib.h>

#include "bind/lib/record.h"

// Saves hold digests and traits, so the way that they are computed can never change.

typedef struct {
  uint32_t holder, position;
} holding;

typedef struct {
  uint64_t own;   // of its keys, its scalars and its code
  uint32_t whole; // of that and all that it holds
  uint32_t place; // of the keys that it is held under
} digest;

enum { SELF = 1, NODE };

static digest *digest_of(const msl_record *record, uint64_t number) {
  return MS_ARRAY(digest, record->digests) + number;
}

static uint32_t holder_count(const msl_record *record, uint64_t number) {
  const uint32_t *starts = MS_ARRAY(uint32_t, record->holder_starts);
  return starts[number + 1] - starts[number];
}

// A whole float counts as the integer, as it is one on some VMs.
static uint64_t hash_scalar(const msl_record *record, uint8_t tag, msl_payload payload) {
  if (tag == MSL_TAG_STRING) {
    msl_record_string text = msl_string_of(record, payload.number);
    return msl_mix_bytes(tag, text.bytes, text.size);
  }
  double real = tag == MSL_TAG_REAL ? payload.real : 0.5;
  if (real != real) return tag;
  if (real > -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real) {
    return msl_mix(MSL_TAG_INTEGER, (uint64_t)(int64_t)real);
  }
  return msl_mix(tag, tag == MSL_TAG_NODE ? 0 : payload.number);
}

// The names of a function's upvalues do not count.
static uint64_t hash_key(const msl_record *record, const msl_record_node *holder,
                         const msl_link *link) {
  return holder->kind == MSL_NODE_FUNCTION ? 0 : hash_scalar(record, link->key_tag, link->key);
}

// A node that has one holder counts whole. A shared one counts by the key of its best path, so
// that a change to a class is no change to all that points at it.
static uint64_t hash_cell(const msl_record *record, uint32_t holder, uint8_t tag,
                          msl_payload payload) {
  if (tag != MSL_TAG_NODE) return hash_scalar(record, tag, payload);
  const msl_record_node *node = msl_node_of(record, payload.number);
  if (!node->parent) return 0;
  if (holder_count(record, payload.number) == 1) return digest_of(record, payload.number)->whole;
  const msl_link *arrival = msl_link_at(record, node->arrival);
  if (node->kind == MSL_NODE_FUNCTION || node->parent == holder || node->grade != MSL_BY_KEY ||
      arrival->key_tag != MSL_TAG_STRING)
    return msl_short(digest_of(record, payload.number)->own);
  return hash_scalar(record, arrival->key_tag, arrival->key);
}

static uint64_t hash_link(const msl_record *record, uint32_t holder, const msl_link *link) {
  uint64_t key = hash_key(record, msl_node_of(record, holder), link);
  if (link->key_tag == MSL_TAG_NODE) key = hash_cell(record, holder, link->key_tag, link->key);
  return msl_mix(key, hash_cell(record, holder, link->value_tag, link->value));
}

// With no `holdings` it counts each node's holders, two places on in `starts`.
static void list_holders(const msl_record *record, uint32_t *starts, holding *holdings) {
  for (size_t rank = 0; rank < msl_node_count(record); rank++) {
    uint32_t holder = MS_ARRAY(uint32_t, record->order)[rank];
    const msl_record_node *node = msl_node_of(record, holder);
    for (uint32_t at = node->first; at < node->first + node->count; at++) {
      const msl_link *link = msl_link_at(record, at);
      for (int is_value = 0; is_value < 2; is_value++) {
        if ((is_value ? link->value_tag : link->key_tag) != MSL_TAG_NODE) continue;
        uint64_t held = is_value ? link->value.number : link->key.number;
        if (holdings) holdings[starts[held + 1]] = (holding){holder, at};
        starts[held + (holdings ? 1 : 2)]++;
      }
    }
  }
}

static void digest_own(const msl_record *record, uint32_t number) {
  const msl_record_node *node = msl_node_of(record, number);
  uint64_t sum = msl_mix(node->kind, node->code);
  for (uint32_t at = node->first; at < node->first + node->count; at++) {
    const msl_link *link = msl_link_at(record, at);
    uint64_t key = hash_key(record, node, link);
    sum += msl_mix(key, hash_scalar(record, link->value_tag, link->value));
    if (link->value_tag != MSL_TAG_NODE) continue;
    digest_of(record, link->value.number)->place +=
        (uint32_t)hash_scalar(record, link->key_tag, link->key);
  }
  digest_of(record, number)->own = sum;
}

// A leaf gets the same digest whether it has one holder or several.
static void digest_whole(const msl_record *record, uint32_t number) {
  const msl_record_node *node = msl_node_of(record, number);
  uint64_t sum = digest_of(record, number)->own;
  for (uint32_t at = node->first; at < node->first + node->count; at++) {
    const msl_link *link = msl_link_at(record, at);
    if (link->key_tag == MSL_TAG_NODE || link->value_tag == MSL_TAG_NODE) {
      sum += hash_link(record, number, link);
    }
  }
  digest_of(record, number)->whole = msl_short(sum);
}

static int compare_words(const void *first, const void *second) {
  uint64_t a = *(const uint64_t *)first;
  uint64_t b = *(const uint64_t *)second;
  return (a > b) - (a < b);
}

// The record at `index`, with its holders and digests. `twins` has each node's digest above its
// number, sorted, and is made last.
static const msl_record *check_digested(lua_State *L, int index) {
  msl_record *record = msl_check_record(L, index);
  if (record->twins.size) return record;
  size_t count = msl_node_count(record);
  record->holder_starts.size = record->holders.size = record->digests.size = 0;
  uint32_t *starts = msl_record_extend(L, &record->holder_starts, (count + 3) * sizeof *starts);
  list_holders(record, starts, NULL);
  for (size_t at = 1; at < count + 3; at++) starts[at] += starts[at - 1];
  size_t size = (starts[count + 2] + (size_t)1) * sizeof(holding);
  list_holders(record, starts, msl_record_extend(L, &record->holders, size));
  msl_record_extend(L, &record->digests, (count + 1) * sizeof(digest));
  uint64_t *twins = msl_record_extend(L, &record->twins, count * sizeof *twins);
  for (uint32_t number = 1; number <= count; number++) digest_own(record, number);
  for (size_t rank = count; rank-- > 0;) {
    uint32_t number = MS_ARRAY(uint32_t, record->order)[rank];
    digest_whole(record, number);
    twins[rank] = (uint64_t)digest_of(record, number)->whole << 32 | number;
  }
  qsort(twins, count, sizeof *twins, compare_words);
  return record;
}

// The place in `twins` of the first node whose digest is at least `whole`.
static size_t first_with(const msl_record *record, uint64_t whole) {
  size_t low = 0;
  for (size_t high = msl_node_count(record); low < high;) {
    size_t middle = low + (high - low) / 2;
    bool is_less = MS_ARRAY(uint64_t, record->twins)[middle] >> 32 < whole;
    *(is_less ? &low : &high) = middle + is_less;
  }
  return low;
}

static size_t count_with(const msl_record *record, uint64_t whole) {
  return first_with(record, whole + 1) - first_with(record, whole);
}

// record:digest(node) -> a hash of its contents, and how many nodes have that
static int get_digest(lua_State *L) {
  const msl_record *record = check_digested(L, SELF);
  uint32_t whole = digest_of(record, msl_check_node(L, record, NODE))->whole;
  lua_pushinteger(L, (lua_Integer)whole);
  lua_pushinteger(L, (lua_Integer)count_with(record, whole));
  return 2;
}

// record:only_with(digest) -> the node that has it | nothing, if none or several do
static int only_with(lua_State *L) {
  const msl_record *record = check_digested(L, SELF);
  uint32_t whole = (uint32_t)luaL_checkinteger(L, 2);
  if (count_with(record, whole) != 1) return 0;
  uint64_t twin = MS_ARRAY(uint64_t, record->twins)[first_with(record, whole)];
  lua_pushinteger(L, (lua_Integer)(twin & UINT32_MAX));
  return 1;
}

static void put_trait(lua_State *L, uint64_t hash, int weight) {
  lua_pushinteger(L, (lua_Integer)msl_short(hash));
  lua_pushinteger(L, weight);
  lua_rawset(L, -3);
}

// record:traits(node) -> { [hash] = weight }, for its first members, its code and its set of keys
static int traits(lua_State *L) {
  enum { MOST = 64, NUMBER = 1, TABLE = 2, TEXT = 3 }; // two things seldom share a text by chance
  const msl_record *record = check_digested(L, SELF);
  uint32_t number = msl_check_node(L, record, NODE);
  const msl_record_node *node = msl_node_of(record, number);
  lua_newtable(L);
  uint64_t shape = 0;
  for (uint32_t at = node->first; at < node->first + node->count; at++) {
    const msl_link *link = msl_link_at(record, at);
    if (link->key_tag == MSL_TAG_STRING) shape += hash_key(record, node, link);
    if (at - node->first >= MOST) continue;
    int weight = link->value_tag == MSL_TAG_STRING ? TEXT : NUMBER;
    if (link->value_tag == MSL_TAG_NODE) {
      weight = msl_node_of(record, link->value.number)->code ? TEXT : TABLE;
    }
    put_trait(L, hash_link(record, number, link), weight);
  }
  if (shape) put_trait(L, msl_mix(shape, 0), NUMBER);
  if (node->code) put_trait(L, msl_mix(node->code, 0), TEXT);
  return 1;
}

static void put_holding(lua_State *L, const msl_record *record, holding held, uint32_t number,
                        int64_t place) {
  enum { STRINGS = NODE + 3, HOLDERS, KEYS, KEY_NODES };
  const msl_link *link = msl_link_at(record, held.position);
  lua_pushinteger(L, (lua_Integer)held.holder);
  msl_rawseti(L, HOLDERS, place);
  msl_push_link_key(L, link, STRINGS);
  msl_rawseti(L, KEYS, place);
  if (link->key_tag != MSL_TAG_NODE || link->key.number == number) return;
  msl_pushint64(L, link->key.integer);
  msl_rawseti(L, KEY_NODES, place);
}

// record:holders(node, most) -> their nodes, their keys, and the nodes of those keys that are
// objects. The holder on its best path is first.
static int holders(lua_State *L) {
  const msl_record *record = check_digested(L, SELF);
  uint32_t number = msl_check_node(L, record, NODE);
  int64_t most = (int64_t)luaL_checkinteger(L, NODE + 1);
  const msl_record_node *node = msl_node_of(record, number);
  lua_settop(L, NODE + 1);
  msl_getuservalue(L, SELF);
  (void)msl_rawgeti(L, -1, MSL_RECORD_STRINGS);
  for (int list = 0; list < 3; list++) lua_newtable(L);
  if (!node->parent) return 3;
  int64_t count = 0;
  put_holding(L, record, (holding){node->parent, node->arrival}, number, ++count);
  const holding *all =
      MS_ARRAY(holding, record->holders) + MS_ARRAY(uint32_t, record->holder_starts)[number];
  for (uint32_t at = 0; at < holder_count(record, number) && count < most; at++) {
    if (all[at].position != node->arrival) put_holding(L, record, all[at], number, ++count);
  }
  return 3;
}

// ---- Two records

enum { LIVE = 2, PAIRS, TAKEN };

// 0 if the node has no partner, or is known to have none.
static uint32_t partner(lua_State *L, const msl_record *live, uint64_t number) {
  (void)msl_rawgeti(L, PAIRS, (int64_t)number);
  lua_Integer found = lua_tointeger(L, -1);
  lua_pop(L, 1);
  return found > 0 && (uint64_t)found <= msl_node_count(live) ? (uint32_t)found : 0;
}

static bool has(lua_State *L, int table, uint64_t number) {
  bool found = msl_rawgeti(L, table, (int64_t)number) != LUA_TNIL;
  lua_pop(L, 1);
  return found;
}

// The live node that stands where a former one stood, if nothing speaks against their being one.
static uint32_t plain_partner(lua_State *L, const msl_record *former, const msl_record *live,
                              uint32_t number, bool is_same_build) {
  const msl_record_node *node = msl_node_of(former, number);
  const msl_link *arrival = msl_link_at(former, node->arrival);
  uint32_t holder = partner(L, live, node->parent);
  if (!holder || arrival->key_tag == MSL_TAG_NODE) return 0;
  const msl_link *link = msl_find_link(live, holder, former, arrival);
  if (!link || link->value_tag != MSL_TAG_NODE || has(L, TAKEN, link->value.number)) return 0;
  uint32_t other = (uint32_t)link->value.number;
  const digest *was = digest_of(former, number);
  const digest *is = digest_of(live, other);
  if (msl_node_of(live, other)->kind != node->kind || was->place != is->place) return 0;
  // In the same build the former members are put back, so any table will do that nothing else
  // holds.
  if (is_same_build && node->kind == MSL_NODE_TABLE && holder_count(former, number) == 1) {
    return other;
  }
  bool has_stayed = msl_grade_of(former, node->parent, arrival) != MSL_BY_INDEX ||
                    digest_of(former, node->parent)->whole == digest_of(live, holder)->whole ||
                    (count_with(former, was->whole) == 1 && count_with(live, was->whole) == 1);
  return was->whole == is->whole && has_stayed ? other : 0;
}

// former:pair(live, pairs, taken, is_same_build, rank) -> node, rank | nothing
//
// Adds the plain pairs to `pairs`, by former node, and to `taken`, by live one. Given a rank, it
// starts after that one, and stops at the first node that is in doubt.
static int pair(lua_State *L) {
  enum { IS_SAME_BUILD = TAKEN + 1, RANK };
  const msl_record *former = check_digested(L, SELF);
  const msl_record *live = check_digested(L, LIVE);
  luaL_checktype(L, PAIRS, LUA_TTABLE);
  luaL_checktype(L, TAKEN, LUA_TTABLE);
  lua_settop(L, RANK);
  for (size_t rank = (size_t)luaL_optinteger(L, RANK, 0) + 1; rank < msl_node_count(former);
       rank++) {
    uint32_t number = MS_ARRAY(uint32_t, former->order)[rank];
    if (has(L, PAIRS, number) || msl_node_of(former, number)->kind == MSL_NODE_LEFT) continue;
    uint32_t other = plain_partner(L, former, live, number, lua_toboolean(L, IS_SAME_BUILD));
    lua_pushinteger(L, (lua_Integer)number);
    lua_pushinteger(L, (lua_Integer)(other ? other : rank));
    if (!other && !lua_isnil(L, RANK)) return 2;
    if (other) {
      msl_rawseti(L, PAIRS, number);
      msl_rawseti(L, TAKEN, other);
    }
    lua_settop(L, RANK);
  }
  return 0;
}

static bool is_left(const msl_record *record, const msl_link *link) {
  return link->value_tag == MSL_TAG_NODE &&
         msl_node_of(record, link->value.number)->kind == MSL_NODE_LEFT;
}

static bool has_link(lua_State *L, const msl_record *former, msl_link link, const msl_record *live,
                     uint32_t holder) {
  if (link.key_tag == MSL_TAG_NODE) link.key.number = partner(L, live, link.key.number);
  const msl_link *other = msl_find_link(live, holder, former, &link);
  if (!other) return false;
  if (is_left(former, &link) && is_left(live, other)) return true;
  if (link.value_tag == MSL_TAG_NODE || other->value_tag == MSL_TAG_NODE) {
    return link.value_tag == other->value_tag &&
           partner(L, live, link.value.number) == other->value.number;
  }
  return hash_scalar(former, link.value_tag, link.value) ==
         hash_scalar(live, other->value_tag, other->value);
}

// former:differing(live, pairs) -> the former nodes whose partners have other members
static int differing(lua_State *L) {
  const msl_record *former = msl_check_record(L, SELF);
  const msl_record *live = msl_check_record(L, LIVE);
  luaL_checktype(L, PAIRS, LUA_TTABLE);
  lua_newtable(L);
  int64_t count = 0;
  for (size_t rank = 0; rank < msl_node_count(former); rank++) {
    uint32_t number = MS_ARRAY(uint32_t, former->order)[rank];
    const msl_record_node *node = msl_node_of(former, number);
    uint32_t other = partner(L, live, number);
    bool is_same = !other || node->count == msl_node_of(live, other)->count;
    for (uint32_t at = 0; other && is_same && at < node->count; at++) {
      is_same = has_link(L, former, *msl_link_at(former, node->first + at), live, other);
    }
    if (is_same) continue;
    lua_pushinteger(L, (lua_Integer)number);
    msl_rawseti(L, -2, ++count);
  }
  return 1;
}

const luaL_Reg msl_likeness_methods[] = {
    {"digest", get_digest}, {"only_with", only_with}, {"traits", traits}, {"holders", holders},
    {"pair", pair},         {"differing", differing}, {NULL, NULL},
};
