#include "bind/lib/code_hash.h"

#include "bind/lib/record.h"

typedef struct {
  uint64_t hash;
  int first_line, last_line;
  size_t blocks;
  uint8_t before_last, last; // the last two blocks, if they were single bytes
} hasher;

#ifdef LUA_JITLIBNAME

static size_t read_number(const uint8_t **at, const uint8_t *end) {
  size_t number = 0;
  for (int shift = 0; *at < end && shift < 32; shift += 7) {
    uint8_t byte = *(*at)++;
    number |= (size_t)(byte & 0x7f) << shift;
    if (byte < 0x80) break;
  }
  return number;
}

// After the header, LuaJIT writes a block for each function: its size, four bytes, the counts of
// its constants and instructions, the size of its debug data, its lines, and then those parts.
static void add_block(hasher *sum, const uint8_t *at, size_t size) {
  enum { FIXED_BYTES = 4, TABLE_CONSTANT = 1, STRING_CONSTANT = 5 };
  const uint8_t *end = at + size;
  if (sum->blocks++ == 0 || read_number(&at, end) < FIXED_BYTES) return;
  size_t upvalues = at[FIXED_BYTES - 1];
  at += FIXED_BYTES;
  size_t objects = read_number(&at, end);
  read_number(&at, end);
  size_t code = 4 * read_number(&at, end);
  size_t debug = read_number(&at, end);
  for (int line = 0; debug && line < 2; line++) read_number(&at, end);
  if (code + 2 * upvalues + debug > (size_t)(end - at)) return;
  end -= debug;
  sum->hash = msl_mix_bytes(sum->hash, at, code);
  at += code + 2 * upvalues; // where an upvalue lies depends on the locals around the function
  for (; objects > 0 && at < end && *at != TABLE_CONSTANT; objects--) {
    size_t kind = read_number(&at, end);
    size_t length = kind >= STRING_CONSTANT ? kind - STRING_CONSTANT : 0;
    if (length > (size_t)(end - at)) return;
    sum->hash = msl_mix_bytes(sum->hash, at, length);
    at += length;
  }
  if (objects == 0) sum->hash = msl_mix_bytes(sum->hash, at, (size_t)(end - at));
  // A constant table's members come in another order in each process.
  for (; objects > 0 && at < end; at++) sum->hash += msl_mix(0, *at);
}

#else

// Lua writes each field as a block of its own. Line numbers are among those of up to four bytes,
// and so are short strings, which follow their tag and their size.
static void add_block(hasher *sum, const uint8_t *bytes, size_t size) {
  int first = 0;
  if (size >= sizeof first) memcpy(&first, bytes, sizeof first);
  bool is_text = sum->before_last == LUA_TSTRING && sum->last == size + 1;
  bool is_field = size <= sizeof first && !is_text;
  if (LUA_VERSION_NUM == 501) { // it cannot strip the line of each instruction
    is_field = size % sizeof first == 0 && first >= sum->first_line && first <= sum->last_line;
    is_field = is_field || (size == sizeof first && bytes[2] == 0);
  }
  if (!is_field) sum->hash = msl_mix_bytes(sum->hash, bytes, size);
  sum->before_last = sum->last;
  sum->last = size == 1 ? bytes[0] & 0x7f : 0;
}

#endif

static int write_block(lua_State *L, const void *bytes, size_t size, void *sum) {
  (void)L;
  if (size > 0) add_block(sum, bytes, size);
  return 0;
}

uint32_t msl_code_hash(lua_State *L, const lua_Debug *info) {
  hasher sum = {.first_line = info->linedefined, .last_line = info->lastlinedefined};
#if LUA_VERSION_NUM >= 503
  lua_dump(L, write_block, &sum, true);
#else
  lua_dump(L, write_block, &sum);
#endif
  return msl_short(msl_mix(sum.hash, 0));
}
