#include "core/prune.h"

#include <stdio.h>
#include <string.h>

enum { SMALLEST_CUT = 64, MOST_KEYS_AHEAD = 8 };

// What an array is at its place. Only a list has runs cut, and only its own positions count.
typedef enum { LIST, ITEMS, PAIRS, PAIR } role;

// A value of one of the texts.
typedef struct {
  ms_json_node *node;
  size_t end; // in the text
} value;

static void put(ms_pruning *p, int side, const char *bytes, size_t size) {
  p->failed |= !ms_buffer_append(&p->texts[side], bytes, size);
}

static void put_both(ms_pruning *p, const char *text) {
  for (int side = 0; side < 2; side++) put(p, side, text, strlen(text));
}

static const char *text_of(const ms_pruning *p, int side, const ms_json_node *node) {
  return p->tapes[side].text + node->offset;
}

static void put_range(ms_pruning *p, int side, const ms_json_node *from, size_t end) {
  put(p, side, text_of(p, side, from), end - from->offset);
}

// `inner` is an item of `outer`, or the value of one of its members.
static value inner_value(value outer, ms_json_node *inner) {
  ms_json_node *next = ms_json_skip(inner);
  return (value){inner, (next < ms_json_skip(outer.node) ? next->offset : outer.end) - 1};
}

static bool starts_with(const ms_pruning *p, const ms_json_node *node, const char *start) {
  return strncmp(text_of(p, 0, node), start, strlen(start)) == 0;
}

static bool has_sharing(const ms_pruning *p, const ms_json_node *node, const ms_json_node *end) {
  for (; node < end; node++) {
    if (node->kind == MS_JSON_OBJECT && node->flags & MS_JSON_MARKED &&
        (starts_with(p, node, "{\"$id\"") || starts_with(p, node, "{\"$ref\"") ||
         starts_with(p, node, "{\"$list\"")))
      return true;
  }
  return false;
}

static bool has_scene(const ms_pruning *p, const ms_json_node *node) {
  const ms_json_node *end = ms_json_skip((ms_json_node *)node);
  for (; p->may_have_scenes && node < end; node++) {
    if (node->kind == MS_JSON_STRING && starts_with(p, node, "\"$type\":\"Scene\"")) return true;
  }
  return false;
}

static bool is_same(const ms_pruning *p, value a, value b) {
  size_t size = a.end - a.node->offset;
  return size == b.end - b.node->offset &&
         memcmp(text_of(p, 0, a.node), text_of(p, 1, b.node), size) == 0 && !has_scene(p, a.node);
}

static void put_stand_in(ms_pruning *p, const ms_json_node *first, value last, size_t count) {
  char text[128];
  bool is_shared = has_sharing(p, first, ms_json_skip(last.node));
  (void)snprintf(text, sizeof text, "{\"$same\":%lu,\"size\":%lu,\"count\":%lu,\"shared\":%s}",
                 (unsigned long)first->offset, (unsigned long)(last.end - first->offset),
                 (unsigned long)count, is_shared ? "true" : "false");
  put_both(p, text);
}

static void prune_value(ms_pruning *p, value a, value b, role own);

// The id of a list, and an item that loads as nothing, shift the positions of the rest.
static bool has_position(const ms_pruning *p, const ms_json_node *item) {
  return item->kind != MS_JSON_OBJECT || !(item->flags & MS_JSON_MARKED) ||
         !(starts_with(p, item, "{\"$list\"") || starts_with(p, item, "{\"$object\":null"));
}

// Copies what is left of a container from `inner` on, with its closing bracket.
static void put_rest(ms_pruning *p, int side, value outer, const ms_json_node *inner) {
  bool is_over = inner == ms_json_skip(outer.node);
  size_t from = is_over ? outer.end - 1 : inner->offset - (inner != outer.node + 1);
  put(p, side, p->tapes[side].text + from, outer.end - from);
}

static void prune_items(ms_pruning *p, value a, value b, role own) {
  ms_json_node *left = a.node + 1;
  ms_json_node *right = b.node + 1;
  put_both(p, "[");
  while (left < ms_json_skip(a.node) && right < ms_json_skip(b.node)) {
    ms_json_node *first = left;
    value last = {0};
    size_t count = 0;
    if (first != a.node + 1) put_both(p, ",");
    for (; own == LIST && left < ms_json_skip(a.node) && right < ms_json_skip(b.node) &&
           has_position(p, left) && is_same(p, inner_value(a, left), inner_value(b, right));
         left = ms_json_skip(left), right = ms_json_skip(right), count++)
      last = inner_value(a, left);
    if (!count) {
      prune_value(p, inner_value(a, left), inner_value(b, right), own == PAIRS ? PAIR : LIST);
      left = ms_json_skip(left);
      right = ms_json_skip(right);
    } else if (last.end - first->offset >= SMALLEST_CUT) {
      put_stand_in(p, first, last, count);
    } else {
      for (int side = 0; side < 2; side++)
        put(p, side, text_of(p, 0, first), last.end - first->offset);
    }
  }
  put_rest(p, 0, a, left);
  put_rest(p, 1, b, right);
}

static bool is_same_key(const ms_pruning *p, const ms_json_node *a, const ms_json_node *b) {
  size_t size = a[1].offset - a->offset;
  return size == b[1].offset - b->offset && memcmp(text_of(p, 0, a), text_of(p, 1, b), size) == 0;
}

// Both sides have their keys in one order, so a key that is not close ahead is taken to be absent.
static bool is_ahead(const ms_pruning *p, const ms_json_node *key, value b, ms_json_node *from) {
  for (int i = 0; i < MOST_KEYS_AHEAD && from < ms_json_skip(b.node); i++) {
    if (is_same_key(p, key, from)) return true;
    from = ms_json_skip(from + 1);
  }
  return false;
}

static void put_key(ms_pruning *p, int side, value outer, const ms_json_node *key) {
  if (key != outer.node + 1) put(p, side, ",", 1);
  put_range(p, side, key, key[1].offset);
}

static void prune_members(ms_pruning *p, value a, value b) {
  value sides[] = {a, b};
  ms_json_node *keys[] = {a.node + 1, b.node + 1};
  put_both(p, "{");
  while (keys[0] < ms_json_skip(a.node) && keys[1] < ms_json_skip(b.node)) {
    bool is_pair = is_same_key(p, keys[0], keys[1]);
    int lone = !is_pair && is_ahead(p, keys[0], b, keys[1]);
    for (int side = 0; side < 2; side++) {
      if (is_pair || side == lone) put_key(p, side, sides[side], keys[side]);
    }
    if (is_pair) {
      role own = starts_with(p, keys[0], "\"$pairs\"")   ? PAIRS
                 : starts_with(p, keys[0], "\"$items\"") ? ITEMS
                                                         : LIST;
      prune_value(p, inner_value(a, keys[0] + 1), inner_value(b, keys[1] + 1), own);
      keys[1] = ms_json_skip(keys[1] + 1);
    } else {
      put_range(p, lone, keys[lone] + 1, inner_value(sides[lone], keys[lone] + 1).end);
    }
    keys[lone] = ms_json_skip(keys[lone] + 1);
  }
  put_rest(p, 0, a, keys[0]);
  put_rest(p, 1, b, keys[1]);
}

static void prune_contents(ms_pruning *p, value a, value b, role own) {
  bool are_arrays = a.node->kind == MS_JSON_ARRAY && b.node->kind == MS_JSON_ARRAY;
  // The values of two pairs are at one place only if their keys are the same.
  if (are_arrays &&
      (own != PAIR || is_same(p, inner_value(a, a.node + 1), inner_value(b, b.node + 1)))) {
    prune_items(p, a, b, own);
  } else if (a.node->kind == MS_JSON_OBJECT && b.node->kind == MS_JSON_OBJECT) {
    prune_members(p, a, b);
  } else {
    put_range(p, 0, a.node, a.end);
    put_range(p, 1, b.node, b.end);
  }
}

static void prune_value(ms_pruning *p, value a, value b, role own) {
  bool is_large = a.node->kind >= MS_JSON_ARRAY && a.end - a.node->offset >= SMALLEST_CUT;
  if (is_large && own == LIST && is_same(p, a, b)) {
    put_stand_in(p, a.node, a, 1);
  } else {
    prune_contents(p, a, b, own);
  }
}

bool ms_prune(ms_pruning *pruning, ms_span first, ms_span second) {
  ms_json_options options = {.max_bytes = SIZE_MAX, .max_depth = SIZE_MAX};
  ms_json_tape *tapes = pruning->tapes;
  ms_error error;
  if (!ms_json_parse(&tapes[0], first.at, first.size, 0, &options, &error) ||
      !ms_json_parse(&tapes[1], second.at, second.size, 0, &options, &error))
    return false;
  prune_contents(pruning, (value){ms_json_root(&tapes[0]), first.size},
                 (value){ms_json_root(&tapes[1]), second.size}, LIST);
  return !pruning->failed;
}

void ms_pruning_free(ms_pruning *pruning) {
  for (int side = 0; side < 2; side++) {
    ms_json_tape_free(&pruning->tapes[side]);
    ms_buffer_free(&pruning->texts[side]);
  }
}
