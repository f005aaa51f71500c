// The contract between C and Lua: all that C takes from the library's Lua, by name.
// types/native/hooks.lua has the type of each. A runner copies them into its constants.
#ifndef MSL_HOOKS_H
#define MSL_HOOKS_H

// clang-format off
#define MSL_TABLES(X)                                                                              \
  X(PLANS_BY_METATABLE, plans_by_metatable) X(PLANS_BY_NAME, plans_by_name) X(NAMED, named)        \
  X(NAME_FILTER, name_filter) X(LIST_MARK, list_mark) X(PLACEHOLDER, placeholder)                  \
  X(KEPT_MEMBERS, kept_members)

#define MSL_HOOKS(X)                                                                               \
  /* types */                                                                                      \
  X(PLAN_OF, plan_of) X(PLAN_NAMED, plan_named) X(PLAN_UNDER, plan_under) X(LINK, link)            \
  X(PLAN_IN, plan_in) X(PLAN_STORED, plan_stored) X(CLAIM, claim) X(TYPE_NAME, type_name)          \
  X(USES_LIVE, uses_live) X(BOX, box) X(UNBOX, unbox) X(CANONICAL, canonical)                      \
  X(ADDRESS_OF, address_of) X(SAME_DATA, same_data)                                                \
  /* converters' functions and objects' callbacks */                                               \
  X(CALL_WRITE, call_write) X(CREATE, create) X(CREATE_VALUE, create_value)                        \
  X(CALL_READ, call_read) X(SERIALIZING, serializing) X(SERIALIZED, serialized)                    \
  X(DESERIALIZING, deserializing) X(LOADED, loaded)                                                \
  /* tables and open classes */                                                                    \
  X(OPEN_MEMBERS, open_members) X(ASSIGN, assign) X(PRESERVE, preserve)                            \
  X(REMOVED_KEYS, removed_keys) X(NOTE_CONTENTS, note_contents) X(KEEP_STATE, keep_state)          \
  /* what is stored by name */                                                                     \
  X(LOCATE, locate) X(FIND, find) X(LIST_MISSING, list_missing) X(EXPLAIN, explain)                \
  X(PROTECTS, protects) X(ANCHORED, anchored) X(RAW_CLASS, raw_class) X(RAW_LOADED, raw_loaded)    \
  /* versions, and data that the rules do not know */                                              \
  X(USE, use) X(IS_CURRENT, is_current) X(READ_OUTDATED, read_outdated) X(STAND_IN, stand_in)      \
  X(PLAN_TO_SURVEY, plan_to_survey) X(MIGRATE_INSTANCES, migrate_instances)                        \
  X(MIGRATE_FILE, migrate_file) X(APPLY_PREFABS, apply_prefabs) X(APPLY_FOLDED, apply_folded)      \
  X(KEEP_MEMBER, keep_member) X(FURTHER_MEMBERS, further_members) X(IGNORE, ignore)                \
  /* scenes */                                                                                     \
  X(BEGIN_SCENE, begin_scene) X(COMPONENTS_CHANGED, components_changed)                            \
  X(UNCONVERTED_COMPONENT, unconverted_component) X(OPEN_SCENE, open_scene) X(ORDER_OF, order_of)  \
  X(ADMIT, admit) X(STRAY, stray) X(CURRENT_KEY, current_key) X(STORED_KEYS, stored_keys)          \
  /* the end of a load */                                                                          \
  X(OPEN_JOURNAL, open_journal) X(SETTLE, settle) X(WARN, warn) X(COMMIT, commit)

// Keys that C looks up often.
#define MSL_KEYS(X)                                                                                \
  X(INDEX, __index) X(CLASS, class) X(MODE, __mode) X(PAIRS, __pairs)                              \
  X(INSTANCE_DICT, __instanceDict) X(OFFSET, offset)                                               \
  X(ON_SERIALIZING, on_serializing) X(ON_SERIALIZED, on_serialized)                                \
  X(ON_DESERIALIZING, on_deserializing) X(ON_DESERIALIZED, on_deserialized)

#define MSL_ENUMERATE_TABLE(constant, name) MSL_##constant,
#define MSL_ENUMERATE_HOOK(constant, name) MSL_HOOK_##constant,
#define MSL_ENUMERATE_KEY(constant, name) MSL_KEY_##constant,

// The constants that every runner starts with.
typedef enum {
  MSL_NO_CONSTANT,
  MSL_KEYS(MSL_ENUMERATE_KEY)
  MSL_TABLES(MSL_ENUMERATE_TABLE)
  MSL_HOOKS(MSL_ENUMERATE_HOOK)
  MSL_PROTECTED, // a C function, made ahead so that a protected call cannot fail to allocate it
  MSL_SPARE_LIST, // an empty one that a small job has left for the next, or false
  MSL_FIRST_PLAN_CONSTANT,
} msl_constant;
// clang-format on

#endif
