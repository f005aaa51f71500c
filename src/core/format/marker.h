// The members of the save format that start with `$`. docs/format.md says what each means.
#ifndef MS_MARKER_H
#define MS_MARKER_H

#include "core/json_reader.h"

typedef enum {
  MS_MARKER_ID,
  MS_MARKER_REF,
  MS_MARKER_LIST,
  MS_MARKER_ITEMS,
  MS_MARKER_PAIRS,
  MS_MARKER_NUMBER,
  MS_MARKER_BYTES,
  MS_MARKER_ROOT,
  MS_MARKER_DEEP,
  MS_MARKER_NAMES,
  MS_MARKER_NAME,
  MS_MARKER_TYPE,
  MS_MARKER_VALUE,
  MS_MARKER_BOUND,
  MS_MARKER_OBJECT,
  MS_MARKER_COMPONENT,
  MS_MARKER_SCENE,
  MS_MARKER_PREFAB,
  MS_MARKER_DIFF,
  MS_MARKER_REMOVED,
  MS_MARKER_RAW,
  MS_MARKER_RESOURCE,
  MS_MARKER_META,
  MS_MARKER_ANCHOR,
  MS_MARKER_FUNCTION,
  MS_MARKER_INT64,
  MS_MARKER_VERSION,
  MS_MARKER_PATCHES,
  MS_MARKER_COROUTINE,
  MS_MARKER_NIL,
  MS_MARKER_NUMERIC,
  MS_MARKER_ADDED,
  MS_MARKER_LENGTH,
  MS_MARKER_CTYPE,
  MS_MARKER_PREFABS,
  MS_MARKERS,
} ms_marker;

// What a marker lets a file do to the game, which decides whether its slot is signed.
typedef enum {
  MS_POWER_NONE,
  MS_POWER_BY_NAME, // that depends on what it names
  MS_POWER_ALWAYS,  // it makes or wires code, or sets members of the program's own values
} ms_power;

typedef uint64_t ms_marker_set;
#define MS_MARKER_BIT(marker) (UINT64_C(1) << (marker))
_Static_assert(MS_MARKERS < 64, "a set has a bit for each marker");

// Where a load gets the value of an object that has the marker.
typedef enum {
  MS_FROM_FILE,    // the marker only says something about the object
  MS_FROM_NAME,    // the hook `find` gives the value, and the marker is all that the file has of it
  MS_FROM_PROGRAM, // `find` gives an object, and the file has that object's contents
} ms_value_origin;

// One row of the table that the index, the load and the library's Lua all go by.
typedef struct {
  const char *name;
  int format; // the first that has it
  int value;  // the ms_json_kind of its value, or MS_ANY_VALUE
  ms_value_origin origin;
  bool alone;     // it is its object's only member
  bool in_data;   // plain data keeps it as an ordinary member
  bool in_tables; // it may stand in what loads as a plain table
  bool inert;     // reading it shows no table of the file to the game's code
  ms_power power;
  bool names;        // its value names something of the program's, which may be missing
  bool live;         // it leads to an object that the game has before the load
  bool whole;        // its object is a single value, which no diff patches
  bool identity;     // it says what its object is, so it goes with each patch of that object
  bool hidden;       // a type's migration does not see it, and it is put back afterwards
  const char *stray; // why a plain table, which would lose it, may not have it
} ms_marker_rule;

enum { MS_ANY_VALUE = -1 };

extern const ms_marker_rule ms_marker_rules[MS_MARKERS];

// MS_MARKERS if there is none of that name.
ms_marker ms_marker_named(const char *name, size_t size);

// What is wrong with the value of a marker in an object of `members` members, or NULL.
const char *ms_marker_error(ms_marker marker, const ms_json_node *value, size_t members);

#endif
