#include "bind/lib/steps.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "bind/lib/record.h"
#include "core/number.h"

static bool is_name(const char *bytes, size_t size) {
  for (size_t at = 0; at < size; at++) {
    char letter = (char)(bytes[at] | 0x20);
    bool is_digit = bytes[at] >= '0' && bytes[at] <= '9';
    if (!(letter >= 'a' && letter <= 'z') && bytes[at] != '_' && !(is_digit && at > 0))
      return false;
  }
  return size > 0;
}

// Bytes above 126 are escaped too, so that a name is text whatever its keys are.
static void add_text(luaL_Buffer *out, msl_record_string text, const char *lead) {
  bool is_bare = is_name(text.bytes, text.size);
  luaL_addstring(out, is_bare ? lead : "[\"");
  for (size_t at = 0; at < text.size; at++) {
    uint8_t byte = (uint8_t)text.bytes[at];
    char escape[] = {'\\', (char)('0' + byte / 100), (char)('0' + byte / 10 % 10),
                     (char)('0' + byte % 10)};
    bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    luaL_addlstring(out, is_plain ? text.bytes + at : escape, is_plain ? 1 : sizeof escape);
  }
  if (!is_bare) luaL_addstring(out, "\"]");
}

static void add_number(luaL_Buffer *out, const msl_link *link) {
  char digits[320]; // the largest double has 309
  double real = link->key.real;
  if (link->key_tag == MSL_TAG_INTEGER) {
    snprintf(digits, sizeof digits, "[%" PRId64 "]", link->key.integer);
  } else if (isinf(real)) {
    snprintf(digits, sizeof digits, "[%sinf]", real < 0 ? "-" : "");
  } else {
    snprintf(digits, sizeof digits, real == floor(real) ? "[%.0f]" : "[%.17g]", real);
  }
  char *comma = strchr(digits, ','); // as some locales write it
  if (comma) *comma = '.';
  luaL_addstring(out, digits);
}

static void add_step(luaL_Buffer *out, const msl_record *record, const msl_link *link,
                     const char *lead) {
  switch (link->key_tag) {
  case MSL_TAG_FALSE: luaL_addstring(out, "[false]"); break;
  case MSL_TAG_TRUE: luaL_addstring(out, "[true]"); break;
  case MSL_TAG_STRING: add_text(out, msl_string_of(record, link->key.number), lead); break;
  case MSL_TAG_NODE: luaL_addstring(out, "[an object]"); break;
  case MSL_TAG_METATABLE: luaL_addstring(out, "<metatable>"); break;
  default: add_number(out, link);
  }
}

int msl_step(lua_State *L) {
  msl_lone_key key;
  msl_read_lone_key(L, 1, &key);
  bool is_upvalue = lua_toboolean(L, 2);
  luaL_Buffer out;
  luaL_buffinit(L, &out);
  add_step(&out, &key.record, &key.link, is_upvalue ? "^" : ".");
  luaL_pushresult(&out);
  return 1;
}

// Past `most` steps, it adds "[...]" and the last ones. A path may go without its first dot.
static void add_path(lua_State *L, luaL_Buffer *out, msl_record *record, uint32_t number,
                     size_t most, bool has_dot) {
  ms_buffer *nodes = record->scratch;
  for (nodes->size = 0; number > 1 && MS_COUNT(uint32_t, *nodes) < most;) {
    *(uint32_t *)msl_record_extend(L, nodes, sizeof number) = number;
    number = msl_node_of(record, number)->parent;
  }
  if (number > 1) luaL_addstring(out, "[...]");
  for (size_t at = MS_COUNT(uint32_t, *nodes); at-- > 0; has_dot = true) {
    const msl_record_node *node = msl_node_of(record, MS_ARRAY(uint32_t, *nodes)[at]);
    bool is_upvalue = msl_node_of(record, node->parent)->kind == MSL_NODE_FUNCTION;
    const char *lead = is_upvalue ? "^" : has_dot || number > 1 ? "." : "";
    add_step(out, record, msl_link_at(record, node->arrival), lead);
  }
}

// record:path(node, most, prefix, mark) -> the steps of its best path
//
// They follow the prefix, if there is one. After a mark comes the node's number.
static int path(lua_State *L) {
  enum { SELF = 1, NODE, MOST, PREFIX, MARK };
  msl_record *record = msl_check_record(L, SELF);
  uint32_t number = msl_check_node(L, record, NODE);
  size_t most = (size_t)luaL_optinteger(L, MOST, INT32_MAX);
  size_t prefix_size = 0;
  const char *prefix = luaL_optlstring(L, PREFIX, NULL, &prefix_size);
  const char *mark = luaL_optstring(L, MARK, NULL);
  luaL_Buffer out;
  luaL_buffinit(L, &out);
  if (prefix) luaL_addlstring(&out, prefix, prefix_size);
  add_path(L, &out, record, number, most, !prefix || prefix_size);
  if (mark) {
    char digits[MS_NUMBER_ROOM];
    luaL_addstring(&out, mark);
    luaL_addlstring(&out, digits, (size_t)(ms_format_uint64(digits, number) - digits));
  }
  luaL_pushresult(&out);
  return 1;
}

const luaL_Reg msl_steps_methods[] = {{"path", path}, {NULL, NULL}};
