// Plans: converters compiled to flat lists of fields, which a capture and a load run.
//
// A plan is a userdata that lives as long as its runner. The Lua values it needs sit in the
// runner's table of constants, and the `int` members below are their indexes, or 0 for none.
#ifndef MSL_PLAN_H
#define MSL_PLAN_H

#include "bind/objects/struct.h"
#include "bind/plan/runner.h"
#include "bind/vm/text.h"
#include "core/format/snapshot.h"

enum { MSL_MAX_VALUE_NUMBERS = 16 };

typedef enum {
  MSL_KIND_BOOL,
  MSL_KIND_INT,
  MSL_KIND_UINT,
  MSL_KIND_MASK,
  MSL_KIND_REAL,
  MSL_KIND_STRING,
  MSL_KIND_BYTES,
  MSL_KIND_CODED, // Lua maps it to and from a string or a number
  MSL_KIND_ASSET,
  MSL_KIND_REF,
  MSL_KIND_LIST,
  MSL_KIND_MAP,
  MSL_KIND_ANY,
  MSL_KIND_TYPE,
} msl_kind_id;

typedef struct msl_plan msl_plan;

typedef struct msl_kind {
  msl_kind_id id;
  bool single;          // its numbers have float32 precision
  bool keeps_integers;  // a real that is a Lua integer is stored and loaded as one
  uint8_t bits;         // of the cdata member that holds an integer or a C float, or 0
  bool is_signed;       // that member
  bool named;           // an enum or flags, to which a mod may add names
  int self;             // the userdata, if Lua holds it
  int source;           // its description, for the hooks
  int store, restore;   // the functions of a coded kind or an asset
  const char *expected; // for messages
  struct msl_kind *of;
  msl_plan *plan; // of a type; linked on first use, since types may refer to each other
} msl_kind;

static inline bool msl_is_integer_kind(const msl_kind *kind) {
  return kind->id == MSL_KIND_INT || kind->id == MSL_KIND_UINT || kind->id == MSL_KIND_MASK;
}

static inline bool msl_is_container_kind(const msl_kind *kind) {
  return kind->id == MSL_KIND_LIST || kind->id == MSL_KIND_MAP;
}

// For the three integer kinds.
static inline bool msl_kind_admits(const msl_kind *kind, int64_t value) {
  if (kind->id == MSL_KIND_MASK) return value >= INT32_MIN && value <= UINT32_MAX;
  return kind->id == MSL_KIND_INT || value >= 0;
}

// How a field's kind and the member of a native struct agree.
typedef enum {
  MSL_DIRECT_UNKNOWN,
  MSL_DIRECT_NONE, // its value has to pass through Lua
  MSL_DIRECT_BOOL,
  MSL_DIRECT_CHARS,
  MSL_DIRECT_ASSET, // a name, unless the host has hooks for assets
  MSL_DIRECT_REAL,
  MSL_DIRECT_INTEGER,
  MSL_DIRECT_NUMBERS,
} msl_direct;

typedef struct {
  msl_kind kind;
  msl_text stored; // its name in a file
  const char *key; // the bytes of the constant `name`, for the direct reader
  int name, get, set, write_if, apply_if;
  int was; // { name, convert or false, ... }
  int make_default;
  bool converts_own_name; // it is the first of those
  bool optional, write_only;
  const msl_member *member; // where a native struct keeps it
  msl_direct direct;
  msl_plan *nested_plan; // of the structs in that member, once it is known
  bool through_get;      // a native struct has only its `get`
  bool keeps_form;       // a file says if a table had it as nil, or had its enums as numbers
  msl_kind *numeric;     // its kind for the latter
  bool yields;           // its default is only for a member that is nil
  // For capture/misfits.c.
  int misspelling;
  const void *declaration; // the same for each plan that inherits it
  bool was_present;        // in some object that this plan has saved
  uint32_t letters;
  uint64_t last_doubt; // the last job to find a member for which it may be a slip
} msl_field;

typedef enum {
  MSL_PLAN_FIELDS,
  MSL_PLAN_NUMBERS, // a value type whose fields are all real numbers
  MSL_PLAN_OPEN,
  MSL_PLAN_FUNCTIONS,
  MSL_PLAN_SCENE,
} msl_plan_form;

struct msl_plan {
  msl_plan_form form;
  msl_text name;
  ms_layout stored;     // what a format needs of it
  const char *expected; // for messages
  int source, module;
  int create, metatable, write, read, after_load, skip;
  const void *skipped; // the table at `unsaved`, for the direct reader
  int policy;          // handed down to the instances among an open class's members
  int removed;         // a set of stored names
  int64_t version;     // 1 if it has none, and 0 if it takes more than one number
  msl_plan *patches;   // has a field for each module that adds to the type, whose plan is a `part`
  bool part;           // it stores some members of an object that another plan stands for
  bool announced;      // each job that runs it tells the hook `use`
  bool unusual;        // it has a version or patches, or is announced
  uint64_t last_job;   // the last that did
  bool value, component, callbacks;
  bool creates_blindly; // its `create` has no use for the data
  bool has_former_names;
  bool has_setters;
  bool has_getters;                  // or `write_if`
  bool filtered;                     // open, and Lua decides which members count
  bool whole_value;                  // its fields are exactly the numbers of `value_type`, in order
  int value_type;                    // a msl_value_type, or -1
  const msl_struct *layout;          // set if it is made for one native struct
  size_t members_from, members_size; // the part of that struct that holds the fields
  uint64_t last_scene;               // the last save of a scene that listed its module
  int unsaved;                       // `skip`, and the members that patches store
  int check_stand_in, would_slice;
  const void *stand_in; // the last metatable that passed that check
  size_t count;
  msl_field fields[];
};

// Adds the compiler to the table on top of the stack.
void msl_open_plans(lua_State *L);

#endif
