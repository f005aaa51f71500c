// Reads the JSON strings that hold escapes or more than ASCII.
#ifndef MS_JSON_STRING_H
#define MS_JSON_STRING_H

#include "core/json_fault.h"
#include "core/json_reader.h"

// Goes on from `at`, which only plain bytes separate from `node->start`, and completes the node.
// Returns the byte after the closing quote, or NULL on failure.
const char *ms_json_finish_string(const ms_json_input *input, const char *at, ms_json_node *node,
                                  ms_buffer *unescaped);

#endif
