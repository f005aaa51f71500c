#include "core/format/marker.h"

#include <string.h>

static const char NEEDS_TYPE[] = "needs \"$type\", or the option `type`";
static const char NEEDS_OBJECT[] = "needs \"$object\"";

const ms_marker_rule ms_marker_rules[MS_MARKERS] = {
    [MS_MARKER_ID] = {"$id", 1, MS_JSON_INTEGER, .in_tables = true, .identity = true,
                      .inert = true},
    [MS_MARKER_REF] = {"$ref", 1, MS_JSON_INTEGER, .alone = true, .in_tables = true, .whole = true,
                       .inert = true},
    [MS_MARKER_LIST] = {"$list", 1, MS_JSON_INTEGER, .alone = true, .in_tables = true,
                        .inert = true},
    [MS_MARKER_ITEMS] = {"$items", 1, MS_JSON_ARRAY, .in_tables = true, .inert = true},
    [MS_MARKER_PAIRS] = {"$pairs", 1, MS_JSON_ARRAY, .in_tables = true, .inert = true},
    [MS_MARKER_NUMBER] = {"$number", 1, MS_JSON_STRING, .alone = true, .whole = true,
                          .inert = true},
    [MS_MARKER_BYTES] = {"$bytes", 1, MS_JSON_STRING, .alone = true, .in_data = true, .whole = true,
                         .inert = true},
    [MS_MARKER_ROOT] = {"$root", 1, MS_ANY_VALUE, .whole = true, .inert = true},
    [MS_MARKER_DEEP] = {"$deep", 1, MS_JSON_ARRAY, .whole = true},
    [MS_MARKER_NAMES] = {"$names", 3, MS_JSON_ARRAY, .whole = true, .inert = true},
    // The index makes each that is sound a `$resource`.
    [MS_MARKER_NAME] = {"$name", 3, MS_JSON_STRING, .alone = true, .whole = true,
                        .power = MS_POWER_BY_NAME, .inert = true},
    [MS_MARKER_TYPE] = {"$type", 1, MS_JSON_STRING, .in_data = true, .identity = true,
                        .hidden = true, .inert = true},
    [MS_MARKER_VALUE] = {"$value", 1, MS_ANY_VALUE, .in_data = true, .whole = true,
                         .stray = NEEDS_TYPE},
    [MS_MARKER_BOUND] = {"$bound", 1, MS_JSON_TRUE, .in_data = true, .identity = true,
                         .hidden = true, .stray = "needs \"$type\""},
    [MS_MARKER_OBJECT] = {"$object", 1, MS_JSON_STRING, MS_FROM_NAME, .in_data = true, .live = true,
                          .whole = true},
    [MS_MARKER_COMPONENT] = {"$component", 1, MS_JSON_STRING, .in_data = true,
                             .stray = NEEDS_OBJECT},
    [MS_MARKER_SCENE] = {"$scene", 1, MS_JSON_INTEGER, .in_data = true, .stray = NEEDS_OBJECT},
    [MS_MARKER_PREFAB] = {"$prefab", 1, MS_JSON_STRING, .in_data = true,
                          .stray =
                              "belongs to an object of a scene, which loads only into a scene"},
    [MS_MARKER_DIFF] = {"$diff", 1, MS_JSON_TRUE, .in_data = true, .in_tables = true,
                        .hidden = true},
    [MS_MARKER_REMOVED] = {"$removed", 1, MS_JSON_ARRAY, .in_data = true, .in_tables = true,
                           .hidden = true},
    [MS_MARKER_RAW] = {"$raw", 2, MS_JSON_TRUE, .in_data = true, .identity = true, .hidden = true,
                       .stray = NEEDS_TYPE},
    [MS_MARKER_RESOURCE] = {"$resource", 2, MS_JSON_STRING, MS_FROM_NAME, .alone = true,
                            .in_data = true, .names = true, .whole = true,
                            .power = MS_POWER_BY_NAME, .inert = true},
    [MS_MARKER_META] = {"$meta", 2, MS_JSON_OBJECT, .in_data = true, .in_tables = true,
                        .inert = true},
    [MS_MARKER_ANCHOR] = {"$anchor", 2, MS_JSON_STRING, MS_FROM_PROGRAM, .in_data = true,
                          .names = true, .live = true, .identity = true, .hidden = true,
                          .power = MS_POWER_BY_NAME},
    [MS_MARKER_FUNCTION] = {"$function", 3, MS_JSON_STRING, MS_FROM_PROGRAM, .in_data = true,
                            .names = true, .whole = true, .power = MS_POWER_ALWAYS},
    [MS_MARKER_INT64] = {"$int64", 2, MS_JSON_STRING, MS_FROM_NAME, .alone = true, .in_data = true,
                         .whole = true},
    [MS_MARKER_VERSION] = {"$version", 2, MS_ANY_VALUE, .in_data = true, .identity = true,
                           .hidden = true, .inert = true},
    [MS_MARKER_PATCHES] = {"$patches", 2, MS_JSON_OBJECT, .in_data = true, .hidden = true,
                           .stray = NEEDS_TYPE},
    [MS_MARKER_COROUTINE] = {"$coroutine", 3, MS_JSON_STRING, MS_FROM_PROGRAM, .in_data = true,
                             .names = true, .whole = true, .power = MS_POWER_ALWAYS},
    [MS_MARKER_NIL] = {"$nil", 3, MS_ANY_VALUE, .in_data = true, .in_tables = true, .hidden = true},
    [MS_MARKER_NUMERIC] = {"$numeric", 3, MS_ANY_VALUE, .in_data = true, .in_tables = true,
                           .hidden = true},
    [MS_MARKER_ADDED] = {"$added", 3, MS_ANY_VALUE, .in_data = true, .in_tables = true,
                         .identity = true, .hidden = true},
    [MS_MARKER_LENGTH] = {"$length", 3, MS_JSON_INTEGER, .in_tables = true, .inert = true},
    [MS_MARKER_CTYPE] = {"$ctype", 3, MS_JSON_STRING, MS_FROM_NAME, .alone = true, .in_data = true,
                         .names = true, .whole = true, .power = MS_POWER_ALWAYS},
    [MS_MARKER_PREFABS] = {"$prefabs", 3, MS_JSON_OBJECT, .in_data = true,
                           .stray = "belongs to a scene"},
};

ms_marker ms_marker_named(const char *name, size_t size) {
  // Most objects that have markers have only these.
  if (size == 5 && memcmp(name, "$type", 5) == 0) return MS_MARKER_TYPE;
  if (size == 3 && memcmp(name, "$id", 3) == 0) return MS_MARKER_ID;
  if (size == 6 && memcmp(name, "$pairs", 6) == 0) return MS_MARKER_PAIRS;
  if (size == 8 && memcmp(name, "$version", 8) == 0) return MS_MARKER_VERSION;
  for (int marker = 0; size > 1 && marker < MS_MARKERS; marker++) {
    const char *known = ms_marker_rules[marker].name;
    if (known[1] == name[1] && strlen(known) == size && memcmp(known, name, size) == 0) {
      return (ms_marker)marker;
    }
  }
  return MS_MARKERS;
}

const char *ms_marker_error(ms_marker marker, const ms_json_node *value, size_t members) {
  const ms_marker_rule *rule = &ms_marker_rules[marker];
  if (rule->alone && members > 1) return "must be its object's only member";
  if (marker == MS_MARKER_OBJECT && value->kind == MS_JSON_NULL) return NULL;
  if (marker == MS_MARKER_DIFF && value->kind == MS_JSON_STRING) return NULL; // "shared"
  if (rule->value == MS_ANY_VALUE || rule->value == value->kind) return NULL;
  switch (rule->value) {
  case MS_JSON_INTEGER: return "must be an integer";
  case MS_JSON_STRING: return "must be a string";
  case MS_JSON_ARRAY: return "must be a list";
  case MS_JSON_OBJECT: return "must be an object";
  default: return "must be true";
  }
}
