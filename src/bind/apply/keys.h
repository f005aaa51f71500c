// Pushing the keys of an object's members.
#ifndef MSL_APPLY_KEYS_H
#define MSL_APPLY_KEYS_H

#include "bind/apply/state.h"

// Once the text is parsed.
void msl_start_keys(msl_load *load);

// As the text spells it.
void msl_push_plain_key(msl_load *load, const ms_json_node *node);

// As a live table has it. False, with nothing pushed, for a marker.
static inline bool msl_push_key(msl_load *load, const ms_json_node *key) {
  if (!msl_is_marker(key)) {
    msl_push_plain_key(load, key);
  } else if (key->notes == MS_KEY_ESCAPED) {
    lua_pushlstring(load->job.L, ms_json_string(&load->tape, key) + 1, key->size - 1);
  }
  return !msl_is_marker(key) || key->notes == MS_KEY_ESCAPED;
}

// For an entry of `$pairs`. The second takes its key from the top of the stack.
void msl_check_pair(msl_load *load, const ms_json_node *pair);
void msl_check_key(msl_load *load, const ms_json_node *pair);

#endif
