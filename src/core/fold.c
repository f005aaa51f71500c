#include "core/fold.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_DEPTH = 64, MAX_HOLES = 99999, MAX_PROBES = 32, NO_GROUP = -1 };

// From this magnitude on, Lua may spell a float in another way than the text does.
static const double LARGE = 1e15;

// What may vary at a place.
typedef enum { NOTHING, OWN_ID, ANYTHING } freedom;

// The text of a group's objects, with their variables left out.
typedef struct {
  uint32_t hash, start, size;
  int32_t group;
} pattern;

typedef struct {
  ms_folding *folding;
  const ms_json_tape *tape;
  const ms_index *index;
  ms_buffer *out;
  size_t copied; // how much of the text `out` has
  bool failed;

  uint8_t *known;   // a bit for each hash of a key and a value that the templates have
  uint8_t *visited; // a bit for each node
  int known_shift;
  ms_buffer unvisited, scenes; // of positions on the tape

  ms_buffer patterns, pattern_texts; // those of the scene at hand; the first is a hash table

  ms_json_node *object; // the one at hand, as are the fields below
  ms_span id;
  ms_buffer variables;
  uint32_t holes;
  int64_t outer_references; // to its tables, less those that it has itself
} fold_job;

static inline void put(fold_job *f, ms_buffer *buffer, const void *bytes, size_t size) {
  char *room = size ? ms_buffer_extend(buffer, size) : NULL;
  if (room) memcpy(room, bytes, size);
  f->failed |= size && !room;
}

uint32_t ms_scalar_size(const ms_json_tape *tape, const ms_json_node *node) {
  const char *start = tape->text + node->offset;
  const char *at = start + 1;
  if (node->kind != MS_JSON_STRING) {
    while ((*at >= '-' && *at <= '9' && *at != '/') || (*at | ' ') == 'e' || *at == '+') at++;
    return (uint32_t)(at - start);
  }
  if (!(node->flags & MS_JSON_ESCAPED)) return node->size + 2;
  for (; *at != '"'; at++) at += *at == '\\';
  return (uint32_t)(at + 1 - start);
}

ms_json_node *ms_objects_in(const ms_json_tape *tape, ms_json_node *node) {
  if (node->kind != MS_JSON_OBJECT) return NULL;
  for (ms_json_node *key = node + 1; key < ms_json_skip(node); key = ms_json_skip(key + 1)) {
    if (ms_span_is(ms_string_at(tape, key), "objects"))
      return key[1].kind == MS_JSON_OBJECT && !(key[1].flags & MS_INDEX_HAS_ID) ? key + 1 : NULL;
  }
  return NULL;
}

// ---- What the templates have

static uint64_t hash_of(ms_span bytes) {
  uint64_t hash = bytes.size;
  size_t at = 0;
  for (; at + sizeof hash <= bytes.size; at += sizeof hash)
    hash = (hash ^ hash >> 29 ^ ms_load_word(bytes.at + at)) * MS_GOLDEN_RATIO;
  for (; at < bytes.size; at++) hash = hash * 257 + (uint8_t)bytes.at[at];
  return (hash ^ hash >> 32) * MS_GOLDEN_RATIO;
}

// `key` is NULL for an item. Values that share a bit only make for more groups.
MS_INLINE size_t bit_of(const fold_job *f, const ms_json_node *key, const ms_json_node *value) {
  uint64_t hash;
  if (value->kind == MS_JSON_STRING) {
    hash = hash_of(ms_string_at(f->tape, value));
  } else {
    double number = value->kind == MS_JSON_INTEGER ? (double)value->integer : value->real + 0.0;
    memcpy(&hash, &number, sizeof hash);
  }
  hash ^= hash >> 32;
  if (key && key->size) {
    const uint8_t *name = (const uint8_t *)ms_json_string(f->tape, key);
    hash += (uint64_t)key->size << 16 | (uint64_t)name[0] << 8 | name[key->size - 1];
  }
  return (size_t)(hash * MS_GOLDEN_RATIO >> f->known_shift);
}

static bool has_bit(const uint8_t *bits, size_t bit) {
  return bits[bit / 8] >> bit % 8 & 1;
}

static void set_bit(uint8_t *bits, size_t bit) {
  bits[bit / 8] |= (uint8_t)(1 << bit % 8);
}

static bool is_number_or_string(const ms_json_node *node) {
  return node->kind == MS_JSON_INTEGER || node->kind == MS_JSON_REAL ||
         node->kind == MS_JSON_STRING;
}

static void add_position(fold_job *f, ms_buffer *list, const ms_json_node *node) {
  uint32_t position = (uint32_t)(node - ms_json_root(f->tape));
  put(f, list, &position, sizeof position);
}

// Lists a scene's templates as unvisited, and gives its `objects`. NULL unless the node is a scene
// with templates: in `$prefabs` for a file, and among the objects for a capture.
static ms_json_node *open_scene(fold_job *f, ms_json_node *node) {
  ms_json_node *objects = ms_objects_in(f->tape, node);
  if (!objects) return NULL;
  size_t listed = f->unvisited.size;
  const ms_json_node *stored = ms_find_marker(node, MS_MARKER_PREFABS);
  if (stored) add_position(f, &f->unvisited, stored);
  for (ms_json_node *key = objects + 1;
       objects->flags & MS_JSON_MARKED && key < ms_json_skip(objects);
       key = ms_json_skip(key + 1)) {
    if (key->notes == MS_KEY_ESCAPED && ms_find_marker(key + 1, MS_MARKER_PREFAB))
      add_position(f, &f->unvisited, key + 1);
  }
  return f->unvisited.size > listed ? objects : NULL;
}

// Notes a table's scalars, and lists the tables that it holds.
static void visit(fold_job *f, ms_json_node *node) {
  ms_json_node *root = ms_json_root(f->tape);
  if (node->flags & MS_INDEX_REFERENCE) node = root + ms_referent(f->index, node)->node;
  if (node->kind < MS_JSON_ARRAY || has_bit(f->visited, (size_t)(node - root))) return;
  set_bit(f->visited, (size_t)(node - root));
  bool has_keys = node->kind == MS_JSON_OBJECT;
  for (ms_json_node *at = node + 1; at < ms_json_skip(node); at = ms_json_skip(at + has_keys)) {
    const ms_json_node *value = at + has_keys;
    if (is_number_or_string(value)) set_bit(f->known, bit_of(f, has_keys ? at : NULL, value));
    if (value->kind >= MS_JSON_ARRAY) add_position(f, &f->unvisited, value);
  }
}

// Lists the `objects` of each outermost scene, and notes the scalars that its templates lead to.
static void survey(fold_job *f) {
  ms_json_node *root = ms_json_root(f->tape);
  size_t nodes = MS_COUNT(ms_json_node, f->tape->nodes);
  f->known_shift = ms_leading_zeros(nodes) - 3;
  f->known = calloc((size_t)(UINT64_MAX >> f->known_shift) / 8 + 1, 1);
  f->visited = calloc(nodes / 8 + 1, 1);
  f->failed = !f->known || !f->visited;
  for (ms_json_node *node = root; !f->failed && node < root + nodes;) {
    const ms_json_node *objects = open_scene(f, node);
    if (objects) add_position(f, &f->scenes, objects);
    if (objects) set_bit(f->visited, (size_t)(objects - root));
    node = objects ? ms_json_skip(node) : node + 1;
  }
  while (!f->failed && f->unvisited.size) {
    f->unvisited.size -= sizeof(uint32_t);
    visit(f, root + MS_ARRAY(uint32_t, f->unvisited)[MS_COUNT(uint32_t, f->unvisited)]);
  }
}

// ---- An object's variables. Each function gives false if the object cannot be folded.

static void add_variable(fold_job *f, const ms_json_node *node, ms_variable variable) {
  variable.offset = node->offset;
  variable.size = ms_scalar_size(f->tape, node);
  put(f, &f->variables, &variable, sizeof variable);
}

static void add_table_id(fold_job *f, const ms_json_node *id, const ms_json_node *table) {
  add_variable(
      f, id, (ms_variable){.how = MS_VARIES_AS_TABLE_ID, .number = (uint32_t)(table - f->object)});
}

static bool scan_table(fold_job *f, ms_json_node *node, freedom may_vary, int depth);

MS_INLINE bool scan(fold_job *f, const ms_json_node *key, ms_json_node *node, freedom may_vary,
                    int depth) {
  if (node->kind >= MS_JSON_ARRAY) return scan_table(f, node, may_vary, depth + 1);
  if (!is_number_or_string(node)) return true;
  if (node->kind == MS_JSON_STRING) {
    ms_span text = ms_string_at(f->tape, node);
    if (text.size == f->id.size && ms_compare_ids(text, f->id) == 0) {
      add_variable(f, node, (ms_variable){.how = MS_VARIES_AS_OWN_ID});
      return may_vary != NOTHING && !has_bit(f->known, bit_of(f, key, node));
    }
    if (text.size && text.at[0] == '$') return true; // it may be a template's id
  }
  if (may_vary != ANYTHING || has_bit(f->known, bit_of(f, key, node))) return true;
  if (node->kind == MS_JSON_REAL && !(fabs(node->real) < LARGE)) return true;
  add_variable(f, node, (ms_variable){.how = MS_VARIES_AS_HOLE, .number = ++f->holes});
  return true;
}

// A scalar key is part of the object's form, as a member's name is, so it is never a hole.
static bool scan_pairs(fold_job *f, ms_json_node *pairs, freedom may_vary, int depth) {
  if (pairs->flags) return false;
  for (ms_json_node *pair = pairs + 1; pair < ms_json_skip(pairs); pair = ms_json_skip(pair)) {
    if (pair->kind != MS_JSON_ARRAY || pair->count != 2 || pair->flags ||
        !scan(f, NULL, pair + 1, pair[1].kind < MS_JSON_ARRAY ? NOTHING : may_vary, depth) ||
        !scan(f, NULL, ms_json_skip(pair + 1), may_vary, depth))
      return false;
  }
  return true;
}

static bool scan_marker(fold_job *f, ms_json_node *node, ms_json_node *key, freedom may_vary,
                        int depth) {
  switch (ms_marker_at(key)) {
  case MS_MARKER_ID: add_table_id(f, key + 1, node); return true;
  case MS_MARKER_PREFAB: return depth == 0 && scan(f, key, key + 1, NOTHING, depth);
  case MS_MARKER_PREFABS: return false;
  case MS_MARKER_PAIRS: return scan_pairs(f, key + 1, may_vary, depth);
  case MS_MARKER_OBJECT:
    if (f->folding->keeps_targets && may_vary && ms_find_marker(node, MS_MARKER_COMPONENT))
      may_vary = OWN_ID;
    break;
  case MS_MARKER_ITEMS:
  case MS_MARKER_VALUE:
  case MS_MARKER_PATCHES:
  case MS_MARKERS: break;
  default: may_vary = NOTHING;
  }
  return scan(f, key, key + 1, may_vary, depth);
}

static bool scan_reference(fold_job *f, const ms_json_node *node) {
  const ms_json_node *table = ms_json_root(f->tape) + ms_referent(f->index, node)->node;
  if (table >= f->object && table < ms_json_skip(f->object)) {
    add_table_id(f, node + 2, table);
    f->outer_references--;
  }
  return node != f->object;
}

static bool scan_table(fold_job *f, ms_json_node *node, freedom may_vary, int depth) {
  if (depth > MAX_DEPTH || node->flags & MS_INDEX_FAULTY) return false;
  if (node->flags & MS_INDEX_REFERENCE) return scan_reference(f, node);
  if (node->flags & MS_INDEX_HAS_ID) {
    const ms_shared *shared = ms_shared_of(f->index, node);
    if (!shared) return false;
    f->outer_references += shared->references;
    if (node->kind == MS_JSON_ARRAY) add_table_id(f, ms_id_in(node), node);
  }
  const ms_json_node *end = node + node->span;
  if (node->kind == MS_JSON_ARRAY) {
    for (ms_json_node *item = ms_first_item(node); item < end; item = ms_json_skip(item)) {
      if (!scan(f, NULL, item, may_vary, depth)) return false;
    }
    return true;
  }
  for (ms_json_node *key = node + 1; key < end; key = ms_json_skip(key + 1)) {
    if (key->notes ? !scan_marker(f, node, key, may_vary, depth)
                   : !scan(f, key, key + 1, may_vary, depth))
      return false;
  }
  return true;
}

static bool find_variables(fold_job *f, ms_json_node *key) {
  f->object = key + 1;
  f->id = ms_string_at(f->tape, key);
  f->variables.size = f->holes = 0;
  f->outer_references = 0;
  return !key->notes && !key->flags && f->object->kind == MS_JSON_OBJECT &&
         scan_table(f, f->object, ANYTHING, 0) && !f->outer_references && f->holes <= MAX_HOLES &&
         !f->failed;
}

// ---- Groups

// Gives the pattern of the object at hand if an earlier one had it. `end` is where the next starts.
static pattern *known_pattern(fold_job *f, size_t end) {
  const char *text = f->tape->text;
  ms_buffer *texts = &f->pattern_texts;
  size_t start = texts->size;
  size_t at = f->object->offset;
  for (size_t i = 0; i < MS_COUNT(ms_variable, f->variables); i++) {
    ms_variable variable = MS_ARRAY(ms_variable, f->variables)[i];
    // `how` is a control character, which JSON cannot have. Strings and numbers get different gaps.
    char gap[2 + sizeof variable.number] = {(char)variable.how,
                                            (char)(text[variable.offset] == '"')};
    memcpy(gap + 2, &variable.number, sizeof variable.number);
    put(f, texts, text + at, variable.offset - at);
    put(f, texts, gap, sizeof gap);
    at = variable.offset + variable.size;
  }
  put(f, texts, text + at, end - at);
  f->failed |= texts->size > UINT32_MAX;
  if (f->failed) return NULL;
  ms_span own = {texts->data + start, texts->size - start};
  uint32_t hash = (uint32_t)(hash_of(own) >> 32);
  for (size_t probe = 0; probe < MAX_PROBES; probe++) {
    pattern *slot =
        MS_ARRAY(pattern, f->patterns) + ((hash + probe) & (MS_COUNT(pattern, f->patterns) - 1));
    if (!slot->size) {
      *slot = (pattern){hash, (uint32_t)start, (uint32_t)own.size, NO_GROUP};
      return NULL;
    }
    if (slot->hash == hash && slot->size == own.size &&
        memcmp(texts->data + slot->start, own.at, own.size) == 0) {
      texts->size = start;
      return slot;
    }
  }
  return NULL;
}

static void copy_up_to(fold_job *f, size_t offset) {
  put(f, f->out, f->tape->text + f->copied, offset - f->copied);
  f->copied = offset;
}

// Puts the mark and a number in place of a scalar, after `prefix`.
static void put_token(fold_job *f, ms_variable scalar, ms_span prefix, size_t digits) {
  char number[MS_GROUP_DIGITS];
  for (size_t i = digits; i > 0; scalar.number /= 10)
    number[--i] = (char)('0' + scalar.number % 10);
  size_t quotes = f->tape->text[scalar.offset] == '"';
  copy_up_to(f, scalar.offset + quotes);
  put(f, f->out, prefix.at, prefix.size);
  put(f, f->out, MS_FOLD_MARK, MS_FOLD_MARK_SIZE);
  put(f, f->out, number, digits);
  f->copied = scalar.offset + scalar.size - quotes;
}

// Makes a stand-in of the object at hand. Its id sorts after that of the group's first object.
static int32_t add_group(fold_job *f, const ms_json_node *key) {
  uint32_t number = (uint32_t)MS_COUNT(ms_group, f->folding->groups);
  ms_group group = {.holes = f->holes};
  put(f, &f->folding->groups, &group, sizeof group);
  put_token(f, (ms_variable){key->offset, key->size + 2, .number = number}, f->id, MS_GROUP_DIGITS);
  for (size_t i = 0; i < MS_COUNT(ms_variable, f->variables); i++) {
    ms_variable variable = MS_ARRAY(ms_variable, f->variables)[i];
    if (variable.how == MS_VARIES_AS_HOLE) put_token(f, variable, (ms_span){0}, MS_HOLE_DIGITS);
    variable.number = number;
    if (variable.how == MS_VARIES_AS_OWN_ID) put_token(f, variable, f->id, MS_GROUP_DIGITS);
  }
  return (int32_t)number;
}

static void add_field(fold_job *f, ms_span field) {
  put(f, &f->folding->fields, field.at, field.size);
  uint32_t end = (uint32_t)f->folding->fields.size;
  put(f, &f->folding->starts, &end, sizeof end);
}

static void add_folded(fold_job *f, int32_t group) {
  ms_folding *folding = f->folding;
  ms_folded object = {(uint32_t)group, (uint32_t)MS_COUNT(uint32_t, folding->starts) - 1};
  put(f, &folding->objects, &object, sizeof object);
  add_field(f, f->id);
  for (size_t i = 0; i < MS_COUNT(ms_variable, f->variables); i++) {
    ms_variable variable = MS_ARRAY(ms_variable, f->variables)[i];
    ms_span text = {f->tape->text + variable.offset, variable.size};
    if (folding->has_one_number_type && text.size > 2 && !ms_span_is(text, "-0.0") &&
        memcmp(text.at + text.size - 2, ".0", 2) == 0)
      text.size -= 2;
    if (variable.how == MS_VARIES_AS_HOLE) add_field(f, text);
  }
  if (!f->failed) MS_ARRAY(ms_group, folding->groups)[group].objects++;
}

// Unfolding goes by the order of the ids.
static bool is_sorted(const fold_job *f, ms_json_node *objects) {
  ms_json_node *key = objects + 1;
  for (uint32_t i = 1; i < objects->count; i++, key = ms_json_skip(key + 1)) {
    ms_span next = ms_string_at(f->tape, ms_json_skip(key + 1));
    if (ms_compare_ids(ms_string_at(f->tape, key), next) >= 0) return false;
  }
  return true;
}

static void fold_scene(fold_job *f, ms_json_node *objects) {
  ms_folding *folding = f->folding;
  size_t first_group = MS_COUNT(ms_group, folding->groups);
  uint32_t first = (uint32_t)MS_COUNT(ms_folded, folding->objects);
  size_t size = sizeof(pattern) << (65 - ms_leading_zeros(objects->count | 1));
  f->patterns.size = f->pattern_texts.size = 0;
  f->failed |= !ms_buffer_extend(&f->patterns, size);
  if (f->failed || !is_sorted(f, objects)) return;
  memset(f->patterns.data, 0, size);
  ms_json_node *key = objects + 1;
  // The last object stays, since no key tells where its text ends.
  for (uint32_t i = 1; i < objects->count && !f->failed; i++, key = ms_json_skip(key + 1)) {
    size_t end = ms_json_skip(key + 1)->offset;
    pattern *known = find_variables(f, key) ? known_pattern(f, end) : NULL;
    if (!known) continue;
    if (known->group == NO_GROUP) {
      known->group = add_group(f, key);
    } else {
      copy_up_to(f, key->offset);
      f->copied = end;
    }
    add_folded(f, known->group);
  }
  for (size_t i = first_group; i < MS_COUNT(ms_group, folding->groups); i++) {
    MS_ARRAY(ms_group, folding->groups)[i].first = first;
    MS_ARRAY(ms_group, folding->groups)[i].end = (uint32_t)MS_COUNT(ms_folded, folding->objects);
  }
}

bool ms_fold(ms_folding *folding, const ms_json_tape *tape, const ms_index *index, ms_buffer *out) {
  if (strstr(tape->text, MS_FOLD_MARK)) return false;
  fold_job f = {.folding = folding, .tape = tape, .index = index, .out = out};
  survey(&f);
  add_field(&f, (ms_span){0}); // so that `starts` begins with 0
  for (size_t i = 0; i < MS_COUNT(uint32_t, f.scenes); i++)
    fold_scene(&f, ms_json_root(tape) + MS_ARRAY(uint32_t, f.scenes)[i]);
  if (folding->groups.size) copy_up_to(&f, tape->size);
  free(f.known);
  free(f.visited);
  ms_buffer *buffers[] = {&f.unvisited, &f.scenes, &f.patterns, &f.pattern_texts, &f.variables};
  for (size_t i = 0; i < sizeof buffers / sizeof(ms_buffer *); i++) ms_buffer_free(buffers[i]);
  return !f.failed && folding->groups.size;
}

void ms_folding_free(ms_folding *folding) {
  ms_buffer_free(&folding->groups);
  ms_buffer_free(&folding->objects);
  ms_buffer_free(&folding->starts);
  ms_buffer_free(&folding->fields);
}
