#include <stdlib.h>

#include "core/fold.h"
#include "core/number.h"

// What has become of a group's stand-in.
typedef struct {
  uint32_t start, end;               // in the text, from the colon after its id
  uint32_t variables, variables_end; // positions in the job's `variables`
  uint32_t tables;                   // how many have ids; each object gets ids of its own
  bool is_used;                      // the first object keeps those ids, so that there are no gaps
} outcome;

typedef struct {
  const ms_folding *folding;
  ms_json_tape tape;
  ms_index index;
  const ms_json_node *deep; // the tables of `$deep`
  outcome *outcomes;        // by group
  size_t groups_found;
  ms_buffer variables;
  int64_t last_id;
  ms_buffer *out;
  size_t copied, max_bytes;
  bool failed;
} unfold_job;

static inline void put(unfold_job *u, ms_span text) {
  char *room = text.size ? ms_buffer_extend(u->out, text.size) : NULL;
  if (room) memcpy(room, text.at, text.size);
  u->failed |= text.size && !room;
}

static inline void put_char(unfold_job *u, char byte) {
  put(u, (ms_span){&byte, 1});
}

static inline void put_range(unfold_job *u, size_t start, size_t end) {
  put(u, (ms_span){u->tape.text + start, end - start});
}

// The number that a text ends with, if the mark comes before that. Otherwise SIZE_MAX, which is no
// hole and no group.
static size_t number_after_mark(ms_span text, size_t digits) {
  if (text.size < MS_FOLD_MARK_SIZE + digits) return SIZE_MAX;
  const char *at = text.at + text.size - digits;
  if (memcmp(at - MS_FOLD_MARK_SIZE, MS_FOLD_MARK, MS_FOLD_MARK_SIZE) != 0) return SIZE_MAX;
  size_t number = 0;
  for (; digits; digits--, at++) {
    if (*at < '0' || *at > '9') return SIZE_MAX;
    number = 10 * number + (size_t)(*at - '0');
  }
  return number;
}

// NULL unless the key is a stand-in's id.
static const ms_group *group_of(const unfold_job *u, const ms_json_node *key) {
  size_t number = number_after_mark(ms_string_at(&u->tape, key), MS_GROUP_DIGITS);
  const ms_buffer *groups = &u->folding->groups;
  return number < MS_COUNT(ms_group, *groups) ? MS_ARRAY(const ms_group, *groups) + number : NULL;
}

// Where the comma or the brace after a member is.
static size_t end_of_member(const unfold_job *u, ms_json_node *objects, ms_json_node *key) {
  if (ms_json_skip(key + 1) < ms_json_skip(objects)) return ms_json_skip(key + 1)->offset - 1;
  return ms_json_closer(u->tape.text, key->offset, 1);
}

static void add_variable(unfold_job *u, const ms_json_node *node, ms_variable variable) {
  variable.offset = node->offset;
  variable.size = ms_scalar_size(&u->tape, node);
  u->failed |= !ms_buffer_append(&u->variables, &variable, sizeof variable);
}

// Numbers the stand-in's tables that have ids. Nothing else may refer to those, and none may have
// been moved out to `$deep`.
static uint32_t number_tables(unfold_job *u, ms_json_node *object) {
  uint32_t tables = 0;
  int64_t outer_references = 0;
  for (ms_json_node *node = object; node < ms_json_skip(object); node++) {
    if (node->kind < MS_JSON_ARRAY) continue;
    ms_shared *shared = node->flags & MS_INDEX_HAS_ID ? ms_shared_of(&u->index, node) : NULL;
    if (shared) shared->notes = ++tables;
    if (shared) outer_references += shared->references;
    if (!(node->flags & MS_INDEX_REFERENCE)) continue;
    const ms_json_node *table = ms_json_root(&u->tape) + ms_referent(&u->index, node)->node;
    bool is_within = table >= object && table < ms_json_skip(object);
    outer_references -= is_within;
    u->failed |= !is_within && u->deep && table > u->deep;
  }
  u->failed |= outer_references != 0;
  return tables;
}

// Lists a stand-in's variables in the order of the text. An id is the first thing in its table, so
// it can be listed when the table's node is met.
static void find_variables(unfold_job *u, const ms_group *group, ms_json_node *key) {
  for (ms_json_node *node = key + 1; node < ms_json_skip(key + 1) && !u->failed; node++) {
    if (node->kind >= MS_JSON_ARRAY && node->flags & (MS_INDEX_HAS_ID | MS_INDEX_REFERENCE)) {
      bool refers = node->flags & MS_INDEX_REFERENCE;
      const ms_shared *table =
          refers ? ms_referent(&u->index, node) : ms_shared_of(&u->index, node);
      if (table && table->notes)
        add_variable(u, refers ? node + 2 : ms_id_in(node),
                     (ms_variable){.how = MS_VARIES_AS_TABLE_ID, .number = table->notes});
    } else if (node->kind == MS_JSON_STRING && group_of(u, node) == group) {
      add_variable(u, node, (ms_variable){.how = MS_VARIES_AS_OWN_ID});
    } else if (node->kind == MS_JSON_STRING || node->kind == MS_JSON_INTEGER) {
      ms_span digits = {u->tape.text + node->offset, ms_scalar_size(&u->tape, node)};
      if (node->kind == MS_JSON_STRING)
        digits = ms_span_between(digits.at + 1, digits.at + digits.size - 1);
      size_t hole = number_after_mark(digits, MS_HOLE_DIGITS);
      if (hole <= group->holes)
        add_variable(u, node, (ms_variable){.how = MS_VARIES_AS_HOLE, .number = (uint32_t)hole});
    }
  }
}

// Gives one of the scene's groups, or NULL if it has no stand-in.
static const ms_group *read_stand_ins(unfold_job *u, ms_json_node *objects) {
  const ms_group *found = NULL;
  uint64_t least_size = u->out->size;
  for (ms_json_node *key = objects + 1; key < ms_json_skip(objects); key = ms_json_skip(key + 1)) {
    const ms_group *group = group_of(u, key);
    if (!group) continue;
    outcome *own = u->outcomes + (group - MS_ARRAY(ms_group, u->folding->groups));
    u->failed |= own->end || (found && found->first != group->first);
    own->start = key[1].offset - 1;
    own->end = (uint32_t)end_of_member(u, objects, key);
    own->tables = number_tables(u, key + 1);
    own->variables = (uint32_t)MS_COUNT(ms_variable, u->variables);
    find_variables(u, group, key);
    own->variables_end = (uint32_t)MS_COUNT(ms_variable, u->variables);
    size_t fixed = own->end - own->start;
    for (size_t i = own->variables; i < own->variables_end; i++)
      fixed -= MS_ARRAY(ms_variable, u->variables)[i].size;
    least_size += (uint64_t)fixed * group->objects;
    u->groups_found++;
    found = group;
  }
  if (!found) return NULL;
  // The fields and the quotes around the ids are most of the rest.
  u->failed = u->failed || least_size > u->max_bytes ||
              !ms_buffer_reserve(u->out, (size_t)least_size - u->out->size +
                                             2 * u->folding->fields.size + u->tape.size);
  return found;
}

static void put_id(unfold_job *u, ms_folded object) {
  put_char(u, '"');
  put(u, ms_folded_field(u->folding, object, 0));
  put_char(u, '"');
}

static void put_folded(unfold_job *u, ms_folded object) {
  outcome *own = u->outcomes + object.group;
  size_t at = own->start;
  put_id(u, object);
  for (size_t i = own->variables; i < own->variables_end; i++) {
    ms_variable variable = MS_ARRAY(ms_variable, u->variables)[i];
    if (variable.how == MS_VARIES_AS_TABLE_ID && !own->is_used) continue;
    put_range(u, at, variable.offset);
    at = variable.offset + variable.size;
    if (variable.how == MS_VARIES_AS_HOLE) {
      put(u, ms_folded_field(u->folding, object, variable.number));
    } else if (variable.how == MS_VARIES_AS_OWN_ID) {
      put_id(u, object);
    } else {
      char digits[MS_NUMBER_ROOM];
      put(u, ms_span_between(digits, ms_format_int64(digits, u->last_id + variable.number)));
    }
  }
  put_range(u, at, own->end);
  put_char(u, ',');
  u->last_id += own->is_used ? own->tables : 0;
  own->is_used = true;
  u->failed |= !own->end || u->out->size > u->max_bytes;
}

// Merges the folded objects with those that the text has, by their ids.
static void unfold_scene(unfold_job *u, ms_json_node *objects, const ms_group *group) {
  const ms_folded *next = MS_ARRAY(const ms_folded, u->folding->objects) + group->first;
  const ms_folded *end = next + (group->end - group->first);
  put_range(u, u->copied, objects->offset + 1);
  for (ms_json_node *key = objects + 1; key < ms_json_skip(objects); key = ms_json_skip(key + 1)) {
    u->copied = end_of_member(u, objects, key);
    if (group_of(u, key)) continue;
    ms_span id = ms_string_at(&u->tape, key);
    while (next < end && !u->failed &&
           ms_compare_ids(ms_folded_field(u->folding, *next, 0), id) < 0)
      put_folded(u, *next++);
    put_range(u, key->offset, u->copied);
    put_char(u, ',');
  }
  while (next < end && !u->failed) put_folded(u, *next++);
  if (!u->failed) u->out->size--;
}

static void unfold(unfold_job *u) {
  ms_json_node *root = ms_json_root(&u->tape);
  size_t shared = MS_COUNT(ms_shared, u->index.shared);
  u->last_id = shared ? MS_ARRAY(ms_shared, u->index.shared)[shared - 1].id : 0;
  u->deep = root->kind == MS_JSON_OBJECT ? ms_find_marker(root, MS_MARKER_DEEP) : NULL;
  for (ms_json_node *node = root; !u->failed && node < ms_json_skip(root);) {
    ms_json_node *objects = ms_objects_in(&u->tape, node);
    const ms_group *group = objects ? read_stand_ins(u, objects) : NULL;
    if (group && !u->failed) unfold_scene(u, objects, group);
    node = group ? ms_json_skip(node) : node + 1;
  }
  put_range(u, u->copied, u->tape.size + 1);
  // A stand-in or a token that is anywhere else has been missed.
  u->failed = u->failed || --u->out->size > u->max_bytes || strstr(u->out->data, MS_FOLD_MARK) ||
              u->groups_found != MS_COUNT(ms_group, u->folding->groups);
}

bool ms_unfold(const ms_folding *folding, ms_span text, size_t max_bytes, ms_buffer *out) {
  unfold_job u = {.folding = folding, .out = out, .max_bytes = max_bytes};
  ms_json_options options = {.max_bytes = SIZE_MAX, .max_depth = SIZE_MAX};
  ms_error error;
  u.outcomes = calloc(MS_COUNT(ms_group, folding->groups), sizeof *u.outcomes);
  u.failed = !u.outcomes || !ms_json_parse(&u.tape, text.at, text.size, 0, &options, &error) ||
             !ms_index_tape(&u.index, &u.tape, &error);
  if (!u.failed) unfold(&u);
  free(u.outcomes);
  ms_buffer_free(&u.variables);
  ms_index_free(&u.index);
  ms_json_tape_free(&u.tape);
  return !u.failed;
}
