#include "core/index.h"

#include <stdlib.h>

#include "core/span.h"

enum {
  WORD = sizeof(uint64_t),
  FIRST_WORD_SLOTS = 64,
  MAX_WORDS = UINT16_MAX,
  MAX_PROBES = 32, // a text whose words are made to collide only leaves them unnumbered
};

typedef struct {
  ms_index *index;
  ms_json_tape *tape;
  ms_json_node *root;
  ms_json_node *deep;
  ms_buffer paths;       // of listed_name, sorted
  ms_json_node resource; // the key that each `$name` gets
} indexer;

// An entry of `$names`.
typedef struct {
  ms_span path;
  ms_json_node *whole;
  uint16_t word;
} listed_name;

static bool add_position(const indexer *task, ms_buffer *list, const ms_json_node *node) {
  uint32_t *position = ms_buffer_extend(list, sizeof *position);
  if (position) *position = (uint32_t)(node - task->root);
  return position != NULL;
}

// ---- Words

// With no branch on its size, which no processor could predict. In the text, a word has its marker
// before it, so there are eight bytes to read.
MS_INLINE uint64_t tail_of(const ms_json_tape *tape, const ms_json_node *word) {
  const char *end = ms_json_string(tape, word) + word->size;
  size_t size = word->size < WORD ? word->size : WORD;
  if (MS_UNLIKELY(word->flags & MS_JSON_ESCAPED || !size)) {
    char padded[WORD] = {0};
    memcpy(padded + WORD - size, end - size, size);
    return ms_load_word(padded);
  }
  return ms_load_word(end - WORD) & UINT64_MAX << 8 * (WORD - size);
}

// The slot that has the word, or else a free one; NULL if neither is near.
MS_INLINE uint16_t *slot_for(const indexer *task, const ms_json_node *word) {
  const ms_index *index = task->index;
  const char *bytes = ms_json_string(task->tape, word);
  uint64_t tail = tail_of(task->tape, word);
  uint64_t hash = tail;
  for (size_t at = 0; at + WORD < word->size; at += WORD)
    hash = (hash ^ hash >> 29) * MS_GOLDEN_RATIO ^ ms_load_word(bytes + at);
  hash = (hash ^ hash >> 32) * MS_GOLDEN_RATIO >> 40;
  size_t mask = MS_COUNT(uint16_t, index->word_slots) - 1;
  for (size_t probe = 0; probe < MAX_PROBES; probe++) {
    uint16_t *slot = MS_ARRAY(uint16_t, index->word_slots) + ((hash + probe) & mask);
    if (!*slot) return slot;
    const ms_word *known = MS_ARRAY(ms_word, index->words) + *slot - 1;
    if (known->tail == tail && known->size == word->size &&
        (word->size <= WORD ||
         memcmp(ms_json_string(task->tape, task->root + known->node), bytes, word->size) == 0))
      return slot;
  }
  return NULL;
}

static bool grow_word_slots(const indexer *task) {
  ms_buffer *slots = &task->index->word_slots;
  size_t size = slots->size ? 4 * slots->size : FIRST_WORD_SLOTS * sizeof(uint16_t);
  slots->size = 0;
  if (!ms_buffer_extend(slots, size)) return false;
  memset(slots->data, 0, size);
  for (size_t i = 0; i < MS_COUNT(ms_word, task->index->words); i++) {
    uint16_t *slot = slot_for(task, task->root + MS_ARRAY(ms_word, task->index->words)[i].node);
    if (slot) *slot = (uint16_t)(i + 1);
  }
  return true;
}

static bool number_word(const indexer *task, ms_json_node *word, bool is_type, bool is_metatable) {
  ms_index *index = task->index;
  size_t count = MS_COUNT(ms_word, index->words);
  if (2 * count >= MS_COUNT(uint16_t, index->word_slots) && !grow_word_slots(task)) return false;
  uint16_t *slot = slot_for(task, word);
  if (!slot || (!*slot && count == MAX_WORDS)) {
    index->has_unnumbered_words = true;
    return true;
  }
  if (!*slot) {
    ms_word added = {tail_of(task->tape, word), word->size, (uint32_t)(word - task->root), false,
                     false};
    if (!ms_buffer_append(&index->words, &added, sizeof added)) return false;
    *slot = (uint16_t)(count + 1);
  }
  MS_ARRAY(ms_word, index->words)[*slot - 1].is_type |= is_type;
  MS_ARRAY(ms_word, index->words)[*slot - 1].is_metatable |= is_metatable;
  word->notes = *slot;
  return true;
}

// ---- Names

static int compare_paths(const void *first, const void *second) {
  ms_span a = ((const listed_name *)first)->path;
  ms_span b = ((const listed_name *)second)->path;
  return a.size != b.size ? (a.size > b.size) - (a.size < b.size) : memcmp(a.at, b.at, a.size);
}

static bool list_names(indexer *task, ms_json_node *list) {
  static const char KEY[] = "$resource";
  ms_buffer *unescaped = &task->tape->unescaped;
  task->resource = (ms_json_node){.kind = MS_JSON_STRING, MS_JSON_ESCAPED, MS_MARKER_RESOURCE + 1};
  task->resource.size = sizeof KEY - 1;
  task->resource.start = (uint32_t)unescaped->size;
  if (!ms_buffer_append(unescaped, KEY, sizeof KEY)) return false;
  for (ms_json_node *name = list + 1; name < ms_json_skip(list); name = ms_json_skip(name)) {
    const char *text = name->kind == MS_JSON_STRING ? ms_json_string(task->tape, name) : NULL;
    const char *end = text ? memchr(text, '\n', name->size) : NULL;
    listed_name listed = {end ? ms_span_between(text, end) : (ms_span){0}, name, 0};
    if (end && !ms_buffer_append(&task->paths, &listed, sizeof listed)) return false;
  }
  size_t count = MS_COUNT(listed_name, task->paths);
  if (count) qsort(task->paths.data, count, sizeof(listed_name), compare_paths);
  return true;
}

static bool find_names(indexer *task) {
  ms_json_node *root = task->root;
  for (ms_json_node *key = root + 1; root->flags & MS_JSON_MARKED && key < ms_json_skip(root);
       key = ms_json_skip(key + 1)) {
    ms_span name = {ms_json_string(task->tape, key), key->size};
    if (key[1].kind == MS_JSON_ARRAY && ms_span_is(name, "$names"))
      return list_names(task, key + 1);
    if (!(root->flags & MS_JSON_MIXED) && (!name.size || *name.at != '$')) break;
  }
  return true;
}

// The entry that the object stands for, if it is a `$name` that `$names` has.
MS_INLINE listed_name *listed_as(const indexer *task, const ms_json_node *object) {
  const ms_json_node *key = object + 1;
  if (!task->paths.size || object->count != 1 || key[1].kind != MS_JSON_STRING ||
      !ms_span_is((ms_span){ms_json_string(task->tape, key), key->size}, "$name"))
    return NULL;
  listed_name wanted = {.path = {ms_json_string(task->tape, key + 1), key[1].size}};
  return bsearch(&wanted, task->paths.data, MS_COUNT(listed_name, task->paths), sizeof wanted,
                 compare_paths);
}

// Makes a `$name` the `$resource` that it stands for, so that nothing else need know of it.
static bool expand_name(indexer *task, ms_json_node *object, listed_name *listed) {
  ms_json_node *key = object + 1;
  uint32_t offsets[] = {key[0].offset, key[1].offset};
  key[0] = task->resource;
  key[1] = *listed->whole;
  key[0].offset = offsets[0];
  key[1].offset = offsets[1];
  key[1].notes = listed->word;
  if (!listed->word && !number_word(task, key + 1, false, false)) return false;
  listed->word = key[1].notes;
  if (listed->word && object[-1].notes == MS_MARKER_META + 1)
    MS_ARRAY(ms_word, task->index->words)[listed->word - 1].is_metatable = true;
  task->index->markers |= MS_MARKER_BIT(MS_MARKER_RESOURCE);
  ms_name name = {(uint32_t)(object - task->root), (uint32_t)(key - task->root)};
  return ms_buffer_append(&task->index->names, &name, sizeof name);
}

// ---- Markers

static uint16_t note_for(const ms_json_tape *tape, const ms_json_node *key) {
  const char *name = ms_json_string(tape, key);
  if (!key->size || name[0] != '$') return MS_KEY_ORDINARY;
  if (key->size > 1 && name[1] == '$') return MS_KEY_ESCAPED;
  ms_marker marker = ms_marker_named(name, key->size);
  return marker == MS_MARKERS ? MS_KEY_UNKNOWN : (uint16_t)(marker + 1);
}

// `earlier` are the markers before it in its object.
static const char *marker_error(const ms_json_node *root, const ms_json_node *object,
                                const ms_json_node *key, ms_marker_set earlier) {
  ms_marker marker = ms_marker_at(key);
  if (marker == MS_MARKERS) return "is unknown; a key of your own starts with $$";
  if ((marker == MS_MARKER_ROOT || marker == MS_MARKER_DEEP || marker == MS_MARKER_NAMES) &&
      object != root)
    return "belongs at the top of the file";
  if (marker == MS_MARKER_NAME) return "must stand alone, with a path that \"$names\" has";
  if (marker == MS_MARKER_LIST && key[1].kind == MS_JSON_INTEGER)
    return "belongs at the head of a list";
  if (earlier & MS_MARKER_BIT(marker)) return "is there twice";
  return ms_marker_error(marker, key + 1, object->count);
}

ms_fault ms_index_fault(const ms_json_tape *tape, ms_json_node *object, bool as_data) {
  ms_marker_set earlier = 0;
  for (ms_json_node *key = object + 1; !ms_ends_markers(object, key); key = ms_json_skip(key + 1)) {
    ms_marker marker = ms_marker_at(key);
    if (key->notes == MS_KEY_ORDINARY || key->notes == MS_KEY_ESCAPED) continue;
    if (as_data && (marker == MS_MARKERS || ms_marker_rules[marker].in_data)) continue;
    const char *reason = marker_error(ms_json_root(tape), object, key, earlier);
    if (reason || (marker == MS_MARKER_REF && !(object->flags & MS_INDEX_REFERENCE)))
      return (ms_fault){key, reason};
    earlier |= MS_MARKER_BIT(marker);
  }
  return (ms_fault){0};
}

// The node before an array's first element is that array, unless it is an empty one.
static bool is_head_of_list(const indexer *task, const ms_json_node *object) {
  return object != task->root && object->count == 1 && object[-1].kind == MS_JSON_ARRAY &&
         object[-1].count;
}

static bool index_marker(indexer *task, ms_json_node *object, ms_json_node *key, ms_shared *own) {
  ms_json_node *value = key + 1;
  ms_marker marker = ms_marker_at(key);
  bool has_id =
      value->kind == MS_JSON_INTEGER &&
      (marker == MS_MARKER_ID || (marker == MS_MARKER_LIST && is_head_of_list(task, object)));
  if (has_id) {
    ms_json_node *owner = marker == MS_MARKER_ID ? object : object - 1;
    owner->flags |= MS_INDEX_HAS_ID;
    own->id = value->integer;
    own->node = (uint32_t)(owner - task->root) + 1;
  }
  if (marker == MS_MARKER_DEEP && object == task->root && value->kind == MS_JSON_ARRAY)
    task->deep = value;
  if (value->kind != MS_JSON_STRING) return true;
  if (marker == MS_MARKER_TYPE) {
    own->type = (uint32_t)(value - task->root);
    return number_word(task, value, true, false);
  }
  ms_name name = {(uint32_t)(object - task->root), (uint32_t)(key - task->root)};
  bool is_metatable = object != task->root && object[-1].notes == MS_MARKER_META + 1;
  return !ms_marker_rules[marker].names ||
         (number_word(task, value, false, is_metatable) &&
          ms_buffer_append(&task->index->names, &name, sizeof name));
}

// Whether the object's first key is its only marker, and is this one, with this kind of value.
MS_INLINE bool has_only(const ms_json_tape *tape, const ms_json_node *object, const char *marker,
                        ms_json_kind kind) {
  const ms_json_node *key = object + 1;
  return !(object->flags & MS_JSON_MIXED) && key[1].kind == kind && key->size == strlen(marker) &&
         memcmp(ms_json_string(tape, key), marker, strlen(marker)) == 0 &&
         (object->count == 1 || !key[2].size || *ms_json_string(tape, key + 2) != '$');
}

static void note_only(indexer *task, ms_json_node *object, ms_marker marker) {
  object[1].notes = (uint16_t)(marker + 1);
  task->index->markers |= MS_MARKER_BIT(marker);
}

static bool index_object(indexer *task, ms_json_node *object) {
  // Most marked objects are one of these two, which need no further check. No other is a reference.
  if (has_only(task->tape, object, "$type", MS_JSON_STRING)) {
    note_only(task, object, MS_MARKER_TYPE);
    return number_word(task, object + 2, true, false);
  }
  if (object->count == 1 && has_only(task->tape, object, "$ref", MS_JSON_INTEGER)) {
    note_only(task, object, MS_MARKER_REF);
    return add_position(task, &task->index->references, object);
  }
  listed_name *listed = listed_as(task, object);
  if (listed) return expand_name(task, object, listed);
  ms_shared own = {0}; // its `node` counts from 1 here, so that 0 is none
  for (ms_json_node *key = object + 1; key < object + object->span; key = ms_json_skip(key + 1)) {
    key->notes = note_for(task->tape, key);
    if (ms_ends_markers(object, key)) break;
    if (key->notes == MS_KEY_ORDINARY || key->notes == MS_KEY_ESCAPED) continue;
    if (marker_error(task->root, object, key, own.markers)) object->flags |= MS_INDEX_FAULTY;
    if (key->notes == MS_KEY_UNKNOWN) continue;
    own.markers |= MS_MARKER_BIT(ms_marker_at(key));
    if (!index_marker(task, object, key, &own)) return false;
  }
  task->index->markers |= own.markers;
  if (!own.node--) return true;
  if (task->root[own.node].kind == MS_JSON_ARRAY) own.markers = 0;
  return ms_buffer_append(&task->index->shared, &own, sizeof own);
}

// ---- Ids

static int compare_ids(const void *a, const void *b) {
  int64_t left = ((const ms_shared *)a)->id;
  int64_t right = ((const ms_shared *)b)->id;
  return (left > right) - (left < right);
}

// Our own compact files number them from 1 with no gaps, so that each id says where it goes.
static bool sort_dense_ids(ms_shared *shared, size_t count) {
  for (size_t i = 0; i < count; i++) {
    while (shared[i].id != (int64_t)i + 1) {
      ms_shared moved = shared[i];
      if ((uint64_t)moved.id - 1 >= count || shared[moved.id - 1].id == moved.id) return false;
      shared[i] = shared[moved.id - 1];
      shared[moved.id - 1] = moved;
    }
  }
  return true;
}

static bool sort_ids(const indexer *task, ms_error *error) {
  ms_shared *shared = MS_ARRAY(ms_shared, task->index->shared);
  size_t count = MS_COUNT(ms_shared, task->index->shared);
  if (sort_dense_ids(shared, count)) return true;
  qsort(shared, count, sizeof *shared, compare_ids);
  for (size_t i = 1; i < count; i++) {
    if (shared[i].id != shared[i - 1].id) continue;
    uint32_t later = shared[i].node > shared[i - 1].node ? shared[i].node : shared[i - 1].node;
    return ms_fail(error, MS_PARSE_ERROR, task->root[later].offset,
                   "the id %lld is given to two values", (long long)shared[i].id);
  }
  return true;
}

static ms_shared *with_id(const ms_index *index, int64_t id) {
  ms_shared *shared = MS_ARRAY(ms_shared, index->shared);
  size_t count = MS_COUNT(ms_shared, index->shared);
  if ((uint64_t)id - 1 < count && shared[id - 1].id == id) return shared + id - 1;
  return count ? bsearch(&(ms_shared){.id = id}, shared, count, sizeof *shared, compare_ids) : NULL;
}

ms_shared *ms_shared_of(const ms_index *index, ms_json_node *node) {
  const ms_json_node *id =
      node->kind == MS_JSON_ARRAY ? node + 3 : ms_find_marker(node, MS_MARKER_ID);
  return id->kind == MS_JSON_INTEGER ? with_id(index, id->integer) : NULL;
}

// The id in each `$ref` becomes the position of its object among the shared ones.
static void resolve_references(const indexer *task) {
  for (size_t i = 0; i < MS_COUNT(uint32_t, task->index->references); i++) {
    ms_json_node *reference = ms_node_in(task->tape, &task->index->references, i);
    ms_shared *found = with_id(task->index, reference[2].integer);
    reference->flags |= found ? MS_INDEX_REFERENCE : MS_INDEX_FAULTY;
    if (!found) continue;
    found->references++;
    reference[2].integer = found - MS_ARRAY(ms_shared, task->index->shared);
  }
}

static void find_moved_objects(const indexer *task) {
  ms_json_node *deep = task->deep;
  for (ms_json_node *entry = deep + 1; entry < ms_json_skip(deep); entry = ms_json_skip(entry)) {
    if (entry->kind < MS_JSON_ARRAY || !(entry->flags & MS_INDEX_HAS_ID)) continue;
    const ms_shared *found = ms_shared_of(task->index, entry);
    if (found && found->references == 1) entry->flags |= MS_INDEX_ONE_PLACE;
  }
}

bool ms_index_tape(ms_index *index, ms_json_tape *tape, ms_error *error) {
  indexer task = {.index = index, .tape = tape, .root = ms_json_root(tape)};
  size_t count = MS_COUNT(uint32_t, tape->marked);
  if (!count) return true;
  bool whole = find_names(&task);
  for (size_t i = 0; whole && i < count; i++)
    whole = index_object(&task, ms_node_in(tape, &tape->marked, i));
  whole = whole ? sort_ids(&task, error) : ms_fail_memory(error);
  if (whole) resolve_references(&task);
  if (whole && task.deep) find_moved_objects(&task);
  ms_buffer_free(&task.paths);
  ms_buffer_free(&index->word_slots);
  return whole;
}

void ms_index_free(ms_index *index) {
  ms_buffer_free(&index->shared);
  ms_buffer_free(&index->words);
  ms_buffer_free(&index->references);
  ms_buffer_free(&index->names);
  ms_buffer_free(&index->word_slots);
  *index = (ms_index){0};
}
