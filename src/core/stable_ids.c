#include "core/stable_ids.h"

#include <stdlib.h>
#include <string.h>

#include "core/json_reader.h"
#include "core/number.h"

enum { DEEPEST = 256 };                            // more than any writer nests
enum { SMALLEST_ID = 100000000, IDS = 900000000 }; // nine digits, which every Lua holds exactly

typedef struct {
  int64_t counted, stable;
  uint64_t hash;
  uint64_t whole; // of all that it holds, to tell apart tables of equal `hash`
} shared_table;

typedef struct {
  ms_json_tape tape;
  ms_buffer tables;
  bool out_of_memory;
} survey;

// Of a value: `near[n]` covers n levels of it. Neither covers an id.
typedef struct {
  uint64_t near[3], whole;
} digest;

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = ((hash + 1) * 0x9e3779b97f4a7c15U ^ word) * 0xd6e8feb86659fd93U;
  return hash ^ hash >> 32;
}

static uint64_t hash_node(const survey *s, const ms_json_node *node) {
  uint64_t hash = node->kind;
  if (node->kind >= MS_JSON_INTEGER && node->kind <= MS_JSON_HUGE)
    return mix(hash, (uint64_t)node->integer);
  if (node->kind != MS_JSON_STRING) return hash;
  const char *bytes = ms_json_string(&s->tape, node);
  for (uint32_t i = 0; i < node->size; i++) hash = mix(hash, (uint8_t)bytes[i]);
  return hash;
}

// Whether the object starts with this marker and an id, as a writer spells them.
static bool starts_with(const survey *s, const ms_json_node *node, const char *marker) {
  return node->kind == MS_JSON_OBJECT && node->count && node[2].kind == MS_JSON_INTEGER &&
         node[1].size == strlen(marker) &&
         memcmp(ms_json_string(&s->tape, node + 1), marker, node[1].size) == 0;
}

static const ms_json_node *own_id(const survey *s, const ms_json_node *node) {
  if (starts_with(s, node, "$id")) return node + 2;
  bool is_list = node->kind == MS_JSON_ARRAY && node->count && starts_with(s, node + 1, "$list");
  return is_list ? node + 3 : NULL;
}

// `place` is a hash of the keys that lead to the node, and 0 at the root. It leaves out positions
// in lists, which an insertion would pass on to a neighbour.
static digest visit(survey *s, ms_json_node *node, uint64_t place) {
  uint64_t own = hash_node(s, node);
  digest all = {{own, own, own}, own};
  if (node->kind < MS_JSON_ARRAY || starts_with(s, node, "$ref")) return all;
  const ms_json_node *id = own_id(s, node);
  for (ms_json_node *at = id ? node + (id - node) + 1 : node + 1; at < ms_json_skip(node);
       at = ms_json_skip(at)) {
    uint64_t key = node->kind == MS_JSON_OBJECT ? hash_node(s, at++) : 0;
    digest inner = visit(s, at, mix(place, key));
    all.near[1] = mix(mix(all.near[1], key), inner.near[0]);
    all.near[2] = mix(mix(all.near[2], key), inner.near[1]);
    all.whole = mix(mix(all.whole, key), inner.whole);
  }
  if (!id) return all;
  shared_table table = {id->integer, 0, place ? mix(place, all.near[2]) : 0, all.whole};
  s->out_of_memory |= !ms_buffer_append(&s->tables, &table, sizeof table);
  return all;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int by_counted(const void *a, const void *b) {
  return ORDER(((const shared_table *)a)->counted, ((const shared_table *)b)->counted);
}

static int by_hash(const void *a, const void *b) {
  const shared_table *first = a;
  const shared_table *second = b;
  if (first->hash != second->hash) return ORDER(first->hash, second->hash);
  return first->whole != second->whole ? ORDER(first->whole, second->whole) : by_counted(a, b);
}

// Only their rank tells equal twins apart, so the number of twins is part of each one's hash.
static void part_twins(shared_table *tables, size_t count) {
  qsort(tables, count, sizeof *tables, by_hash);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && tables[end].hash == tables[first].hash) end++;
    for (size_t i = first; end - first > 1 && i < end; i++)
      tables[i].hash = mix(mix(mix(tables[i].hash, tables[i].whole), end - first), i - first);
  }
}

static void choose_ids(shared_table *tables, size_t count) {
  part_twins(tables, count);
  for (size_t i = 0; i < count; i++) tables[i].hash = SMALLEST_ID + tables[i].hash % IDS;
  qsort(tables, count, sizeof *tables, by_hash);
  int64_t last = 0;
  for (size_t i = 0; i < count; i++)
    last = tables[i].stable = (int64_t)tables[i].hash > last ? (int64_t)tables[i].hash : last + 1;
  qsort(tables, count, sizeof *tables, by_counted);
}

static bool copy_with_ids(ms_buffer *out, const survey *s, ms_span data) {
  size_t copied = 0;
  ms_json_node *root = ms_json_root(&s->tape);
  for (ms_json_node *node = root; s->tables.size && node < ms_json_skip(root); node++) {
    if (!starts_with(s, node, "$ref") && !starts_with(s, node, "$id") &&
        !starts_with(s, node, "$list"))
      continue;
    const shared_table wanted = {.counted = node[2].integer};
    const shared_table *table = bsearch(&wanted, s->tables.data, MS_COUNT(shared_table, s->tables),
                                        sizeof wanted, by_counted);
    if (!table) continue;
    char digits[MS_NUMBER_ROOM];
    size_t size = (size_t)(ms_format_uint64(digits, (uint64_t)table->stable) - digits);
    if (!ms_buffer_append(out, data.at + copied, node[2].offset - copied) ||
        !ms_buffer_append(out, digits, size))
      return false;
    copied = node[2].offset + strspn(s->tape.text + node[2].offset, "0123456789");
  }
  return ms_buffer_append(out, data.at + copied, data.size - copied);
}

bool ms_stabilize_ids(ms_buffer *out, ms_span data, ms_error *error) {
  const ms_json_options options = {.max_bytes = SIZE_MAX, .max_depth = DEEPEST};
  survey s = {0};
  ms_buffer text = {0}; // the parser needs a terminator
  bool ok = ((ms_buffer_append(&text, data.at, data.size) && ms_buffer_append(&text, "", 1)) ||
             ms_fail_memory(error)) &&
            ms_json_parse(&s.tape, text.data, data.size, 0, &options, error);
  if (ok) {
    visit(&s, ms_json_root(&s.tape), 0);
    if (s.tables.size)
      choose_ids(MS_ARRAY(shared_table, s.tables), MS_COUNT(shared_table, s.tables));
    ok = (!s.out_of_memory && copy_with_ids(out, &s, data)) || ms_fail_memory(error);
  }
  ms_json_tape_free(&s.tape);
  ms_buffer_free(&s.tables);
  ms_buffer_free(&text);
  return ok;
}
