// A runner holds what one set of rules needs in C: its limits, its hooks and its plans.
// It is a userdata, whose user value is its table of constants.
#ifndef MSL_RUNNER_H
#define MSL_RUNNER_H

#include "bind/plan/hooks.h"
#include "bind/plan/name_filter.h"

enum { MSL_CLASS_BITS = 8, MSL_COMPONENT_BITS = 8 };

// What one job has learnt of a metatable.
typedef struct {
  const void *metatable;
  uint64_t job;
  struct msl_plan *plan;           // of an open class
  const void *own_class, *methods; // members that its instances are stored without
  bool plain;                      // its tables are stored as they are, with no Lua code run
  bool save_callbacks;             // its objects may inherit `on_serializing` or `on_serialized`
  bool load_callbacks;
} msl_class;

// The plan that one job has found for components with this key, or in a list, and this metatable.
typedef struct {
  const char *name;
  const void *metatable; // NULL for a table that has a key, whose plan depends on that alone
  uint64_t job;
  struct msl_plan *plan;
  unsigned ordinal;
} msl_known_component;

typedef struct {
  size_t max_bytes;
  size_t max_depth;
  bool direct;                // tables can be read directly
  bool inspects_plain_tables; // a table with no metatable may still have a type
  bool names_assets;          // the host has `asset_name`
  bool identifies;            // the host has `identity`
  bool finds_assets;          // the host has `find_asset`
  bool exact_json; // its settings have `box` and `unbox` for the integers that no number holds
  const void *list_mark;
  const void *placeholder;
  const msl_name_filter *names;
  const char *keys[MSL_KEY_ON_DESERIALIZED + 1]; // the bytes of those constants
  int constants;
  int nested_jobs;
  uint64_t jobs; // a serial number for each job and each scene that is saved
  msl_class classes[1 << MSL_CLASS_BITS];
  msl_known_component components[1 << MSL_COMPONENT_BITS];
} msl_runner;

// Adds `runner` and `reads_directly` to the table on top of the stack.
void msl_open_runners(lua_State *L);

#endif
