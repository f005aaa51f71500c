#include "core/format/keys.h"

#include "core/utf8.h"

// The top bits of a member's `order`. The rest are the first bits of its key.
typedef enum { ITEM, BOOLEAN, NUMBER, BYTES, OBJECT, NAME } rank;
enum { RANK_BITS = 3, MAX_INSERTION_SORT = 12, MIN_RADIX_SORT = 256 };

static rank rank_of(const ms_member *member) {
  return (rank)(member->order >> (64 - RANK_BITS));
}

static uint64_t order_of(rank sort, uint64_t bits) {
  return (uint64_t)sort << (64 - RANK_BITS) | bits >> RANK_BITS;
}

static bool is_integer(const uint8_t *cell) {
  return *cell <= MS_CELL_INT64;
}

static int64_t integer_of(const uint8_t *cell) {
  if (*cell == MS_CELL_INT64) return MS_CELL_VALUE(int64_t, cell);
  return *cell == MS_CELL_INT16 ? MS_CELL_VALUE(int16_t, cell) : *cell;
}

static double real_of(const uint8_t *cell) {
  return is_integer(cell) ? (double)integer_of(cell) : MS_CELL_VALUE(double, cell);
}

// Eight bytes of a text, as a number that has their order.
static uint64_t bytes_from(ms_span text, size_t from) {
  uint64_t bytes = 0;
  for (size_t i = from; i < from + 8; i++)
    bytes = bytes << 8 | (i < text.size ? (uint8_t)text.at[i] : 0);
  return bytes;
}

static uint64_t order_of_key(const uint8_t *key, size_t position) {
  if (*key == MS_CELL_SHORT_STRING || *key == MS_CELL_STRING) {
    ms_span text = ms_cell_string(key);
    return order_of(ms_utf8_is_valid(text.at, text.size) ? NAME : BYTES, bytes_from(text, 0));
  }
  if (is_integer(key) || *key == MS_CELL_DOUBLE) {
    double real = real_of(key);
    uint64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    return order_of(NUMBER, bits >> 63 ? ~bits : bits | UINT64_C(1) << 63);
  }
  if (*key == MS_CELL_FALSE || *key == MS_CELL_TRUE) {
    return order_of(BOOLEAN, (uint64_t)*key << RANK_BITS);
  }
  return order_of(OBJECT, (uint64_t)position << RANK_BITS);
}

// For two keys whose `order` is the same.
static bool wins_tie(const uint8_t *a, const uint8_t *b) {
  if (*a == MS_CELL_SHORT_STRING || *a == MS_CELL_STRING) {
    ms_span left = ms_cell_string(a);
    ms_span right = ms_cell_string(b);
    int order = memcmp(left.at, right.at, left.size < right.size ? left.size : right.size);
    return order ? order < 0 : left.size < right.size;
  }
  if (*a > MS_CELL_FLOAT) return false; // objects
  if (real_of(a) != real_of(b)) return real_of(a) < real_of(b);
  return is_integer(a) && (!is_integer(b) || integer_of(a) < integer_of(b));
}

MS_INLINE bool comes_before(const uint8_t *cells, const ms_member *a, const ms_member *b) {
  return a->order != b->order ? a->order < b->order : wins_tie(cells + a->key, cells + b->key);
}

static void merge_sort(const uint8_t *cells, ms_member *members, size_t count, ms_member *spare) {
  if (count <= MAX_INSERTION_SORT) {
    for (size_t i = 1; i < count; i++) {
      ms_member member = members[i];
      size_t at = i;
      for (; at > 0 && comes_before(cells, &member, &members[at - 1]); at--)
        members[at] = members[at - 1];
      members[at] = member;
    }
    return;
  }
  size_t half = count / 2;
  merge_sort(cells, members, half, spare);
  merge_sort(cells, members + half, count - half, spare);
  memcpy(spare, members, half * sizeof *members);
  for (size_t left = 0, right = half, to = 0; left < half; to++) {
    bool takes_right = right < count && comes_before(cells, &members[right], &spare[left]);
    members[to] = takes_right ? members[right++] : spare[left++];
  }
}

// By `order` alone, a byte at a time, and only by the bytes in which members differ.
MS_OUT_OF_LINE void radix_sort(ms_member *members, size_t count, ms_member *spare) {
  uint64_t differing = 0;
  for (size_t i = 1; i < count; i++) differing |= members[i].order ^ members[0].order;
  ms_member *from = members;
  for (; differing; differing &= ~(UINT64_C(0xFF) << ms_trailing_zeros(differing))) {
    int shift = ms_trailing_zeros(differing);
    uint32_t starts[UINT8_MAX + 2] = {0};
    ms_member *to = from == members ? spare : members;
    for (size_t i = 0; i < count; i++) starts[(from[i].order >> shift & 0xFF) + 1]++;
    for (size_t i = 1; i <= UINT8_MAX; i++) starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++) to[starts[from[i].order >> shift & 0xFF]++] = from[i];
    from = to;
  }
  if (from != members) memcpy(members, from, count * sizeof *members);
}

// Names such as "enemy_1234" start alike, so a run of those is sorted in turn by the bytes that
// follow. `known` counts those that all the members have in common.
static void sort_in_stages(const uint8_t *cells, ms_member *members, size_t count, ms_member *spare,
                           size_t known) {
  enum { BYTES_IN_AN_ORDER = 7, MOST_KNOWN = 8 * BYTES_IN_AN_ORDER };
  if (count < MIN_RADIX_SORT) {
    merge_sort(cells, members, count, spare);
    return;
  }
  radix_sort(members, count, spare);
  known += BYTES_IN_AN_ORDER;
  for (size_t from = 0, to = 1; from < count; from = to++) {
    uint64_t order = members[from].order;
    while (to < count && members[to].order == order) to++;
    if (to - from <= MAX_INSERTION_SORT || rank_of(members + from) != NAME || known > MOST_KNOWN) {
      if (to - from > 1) merge_sort(cells, members + from, to - from, spare);
      continue;
    }
    for (size_t i = from; i < to; i++)
      members[i].order = order_of(NAME, bytes_from(ms_cell_string(cells + members[i].key), known));
    sort_in_stages(cells, members + from, to - from, spare, known);
    for (size_t i = from; i < to; i++) members[i].order = order;
  }
}

static void sort(ms_keys *keys, ms_printer *printer, const uint8_t *cells, ms_member *members,
                 size_t count) {
  keys->spare.size = 0;
  ms_member *spare =
      count > MAX_INSERTION_SORT ? ms_add(printer, &keys->spare, count * sizeof *spare) : NULL;
  sort_in_stages(cells, members, count, spare, 0);
  if (count >= MIN_RADIX_SORT) ms_buffer_free(&keys->spare);
}

// A table may keep some of the keys 1, 2, 3... among its other members.
static uint32_t rank_items(const uint8_t *cells, ms_member *members, size_t count, uint32_t last) {
  uint32_t items = 0;
  for (size_t i = 0; i < count && rank_of(&members[i]) <= NUMBER; i++) {
    const uint8_t *key = cells + members[i].key;
    if (is_integer(key) && integer_of(key) == (int64_t)last + items + 1)
      members[i].order = order_of(ITEM, (uint64_t)items++ << RANK_BITS);
  }
  return items;
}

// What orders keys that are objects. Each is asked only where the one before it leaves a tie.
typedef enum { BY_GLANCE, BY_COLOUR, BY_IDENTITY } test;

static uint64_t score(ms_keys *keys, ms_printer *printer, const ms_snapshot *snapshot,
                      const ms_member *member, test by) {
  const uint8_t *key = MS_ARRAY(uint8_t, snapshot->cells) + member->key;
  if (*key != MS_CELL_NODE) return ms_hash_cell(key);
  uint32_t node = MS_CELL_VALUE(uint32_t, key);
  if (by == BY_GLANCE) {
    return ms_mix(ms_glance_at(&keys->colours, printer, snapshot, node),
                  ms_hash_cell(MS_ARRAY(uint8_t, snapshot->cells) + member->value));
  }
  if (by == BY_COLOUR) return ms_colour_of(&keys->colours, printer, snapshot, node);
  // Keys that nothing tells apart have at least the same order in every table.
  return (uint64_t)ms_node_at(snapshot, node)->identity << RANK_BITS;
}

static void order_objects(ms_keys *keys, ms_printer *printer, const ms_snapshot *snapshot,
                          ms_member *members, size_t count, test by) {
  if (count < 2) return;
  for (size_t i = 0; i < count; i++)
    members[i].order = order_of(OBJECT, score(keys, printer, snapshot, &members[i], by));
  sort(keys, printer, MS_ARRAY(uint8_t, snapshot->cells), members, count);
  for (size_t from = 0, to = 1; from < count && by != BY_IDENTITY; from = to++) {
    while (to < count && members[to].order == members[from].order) to++;
    order_objects(keys, printer, snapshot, members + from, to - from, (test)(by + 1));
  }
}

static const ms_shape *shape_at(const ms_snapshot *snapshot, uint32_t shape) {
  static const ms_shape none = {0};
  return shape ? MS_ARRAY(ms_shape, snapshot->shapes) + shape - 1 : &none;
}

ms_member_runs ms_sort_members(ms_keys *keys, ms_printer *printer, const ms_snapshot *snapshot,
                               ms_table_head head, const uint8_t *cell) {
  const uint8_t *cells = MS_ARRAY(uint8_t, snapshot->cells);
  const ms_shape *shape = shape_at(snapshot, head.shape);
  const uint8_t *shape_key = cells + shape->keys;
  uint32_t count = shape->count + head.keyed;
  ms_member *members = ms_add(printer, &keys->members, count * sizeof *members);
  for (uint32_t i = 0; i < count; i++) {
    cell = ms_skip_gaps(i ? ms_skip_cell(cell) : cell);
    const uint8_t *key = *cell == MS_CELL_KEY ? cell + 1 : shape_key;
    *(*cell == MS_CELL_KEY ? &cell : &shape_key) = ms_skip_cell(key);
    cell = ms_skip_gaps(cell);
    members[i] =
        (ms_member){order_of_key(key, i), (uint32_t)(key - cells), (uint32_t)(cell - cells)};
  }
  sort(keys, printer, cells, members, count);
  ms_member_runs runs = {.end = ms_skip_cell(cell),
                         .items = rank_items(cells, members, count, head.items)};
  if (runs.items && runs.items < count) sort(keys, printer, cells, members, count);
  while (runs.names < count && rank_of(&members[count - runs.names - 1]) == NAME) runs.names++;
  runs.pairs = count - runs.items - runs.names;
  ms_member *end = members + count - runs.names;
  ms_member *objects = end;
  while (keys->orders_objects && objects > members && rank_of(objects - 1) == OBJECT) objects--;
  order_objects(keys, printer, snapshot, objects, (size_t)(end - objects), BY_GLANCE);
  return runs;
}

// A key is spelt at the end of the text, and then moved.
static void spell(ms_keys *keys, ms_printer *printer, ms_span name, bool data, ms_shape_key *key) {
  size_t start = printer->out.size;
  ms_print_key(printer, name, data);
  key->spelling = (uint32_t)keys->spellings.size;
  key->size = (uint32_t)(printer->out.size - start);
  char *spelling = ms_add(printer, &keys->spellings, key->size + MS_KEY_PADDING);
  memset(spelling + key->size, 0, MS_KEY_PADDING);
  memcpy(spelling, printer->out.data + start, key->size);
  keys->spellings.size -= MS_KEY_PADDING;
  printer->out.size = start;
}

uint32_t ms_spell_shape(ms_keys *keys, ms_printer *printer, const ms_snapshot *snapshot,
                        uint32_t number) {
  const uint8_t *cells = MS_ARRAY(uint8_t, snapshot->cells);
  const ms_shape *shape = shape_at(snapshot, number);
  const uint8_t *key = cells + shape->keys;
  ms_member *members = ms_add(printer, &keys->members, shape->count * sizeof *members);
  keys->members.size -= shape->count * sizeof *members;
  for (uint32_t i = 0; i < shape->count; i++, key = ms_skip_cell(key)) {
    members[i] = (ms_member){order_of_key(key, i), (uint32_t)(key - cells), i};
    if (rank_of(&members[i]) != NAME) return MS_SHAPE_IS_ODD;
  }
  sort(keys, printer, cells, members, shape->count);
  uint32_t first = (uint32_t)MS_COUNT(ms_shape_key, keys->shape_keys);
  ms_shape_key *sorted = ms_add(printer, &keys->shape_keys, shape->count * sizeof *sorted);
  for (uint32_t i = 0; i < shape->count; i++) {
    sorted[members[i].value].place = i;
    spell(keys, printer, ms_cell_string(cells + members[i].key), shape->data, &sorted[i]);
  }
  return MS_FIRST_SHAPE_KEY + first;
}

void ms_keys_free(ms_keys *keys) {
  ms_buffer_free(&keys->members);
  ms_buffer_free(&keys->spare);
  ms_buffer_free(&keys->first_keys);
  ms_buffer_free(&keys->shape_keys);
  ms_buffer_free(&keys->spellings);
  if (keys->colours.glances.data) ms_colours_free(&keys->colours);
}
