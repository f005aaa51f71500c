#include "bind/lib/record_bytes.h"

#include "bind/lib/record.h"
#include "bind/vm/result.h"

// A cell starts with a byte: its tag, and above that a number, unless the number is too large.
enum { TAG_BITS = 3, TAG_MASK = 7, LARGE = 31, LONGEST_NUMBER = 10 };

typedef struct {
  lua_State *L;
  const msl_record *record;
  ms_buffer *bytes;
  uint32_t *written; // for each string, its number in the bytes, once it has one
  uint32_t strings;
} writer;

static uint8_t *room(writer *out, size_t size) {
  if (!ms_buffer_reserve(out->bytes, size)) luaL_error(out->L, "not enough memory");
  return (uint8_t *)out->bytes->data + out->bytes->size;
}

static void put_number(writer *out, uint64_t number) {
  uint8_t *at = room(out, LONGEST_NUMBER);
  for (; number >= 0x80; number >>= 7, out->bytes->size++) *at++ = (uint8_t)(number | 0x80);
  *at = (uint8_t)number;
  out->bytes->size++;
}

static uint64_t zigzag(int64_t integer) {
  return integer < 0 ? ~((uint64_t)integer << 1) : (uint64_t)integer << 1;
}

// A node is written as its distance from `last_node`, which makes most take one byte.
static void put_cell(writer *out, uint8_t tag, msl_payload payload, int64_t *last_node) {
  uint64_t number = payload.number;
  if (tag == MSL_TAG_INTEGER) number = zigzag(payload.integer);
  if (tag == MSL_TAG_STRING) number = out->written[payload.number];
  if (tag == MSL_TAG_NODE) {
    number = zigzag(payload.integer - *last_node);
    if (payload.integer > *last_node) *last_node = payload.integer;
  }
  *room(out, 1) = (uint8_t)(tag | (number < LARGE ? number : LARGE) << TAG_BITS);
  out->bytes->size++;
  if (number >= LARGE) put_number(out, number);
  if (tag != MSL_TAG_STRING || number != 0) return;
  msl_record_string text = msl_string_of(out->record, payload.number);
  out->written[payload.number] = ++out->strings;
  put_number(out, text.size);
  memcpy(room(out, text.size + 1), text.bytes, text.size);
  out->bytes->size += text.size;
}

// record:bytes() -> string
static int to_bytes(lua_State *L) {
  const msl_record *record = msl_check_record(L, 1);
  size_t strings = MS_COUNT(msl_record_string, record->strings);
  writer out = {L, record, NULL, msl_record_extend(L, msl_push_buffer(L), 4 * strings), 0};
  out.bytes = msl_push_buffer(L);
  int64_t last_node = 1;
  put_number(&out, msl_node_count(record));
  for (uint32_t number = 1; number <= msl_node_count(record); number++) {
    const msl_record_node *node = msl_node_of(record, number);
    bool is_function = node->kind == MSL_NODE_FUNCTION;
    put_number(&out, (uint64_t)node->count * MSL_NODE_KINDS + node->kind);
    if (is_function || node->kind == MSL_NODE_OBJECT) put_number(&out, node->code);
    if (is_function) put_cell(&out, MSL_TAG_STRING, (msl_payload){.number = node->chunk}, NULL);
    for (uint32_t at = node->first; at < node->first + node->count; at++) {
      const msl_link *link = msl_link_at(record, at);
      put_cell(&out, link->key_tag, link->key, &last_node);
      put_cell(&out, link->value_tag, link->value, &last_node);
      if (is_function) put_number(&out, link->variable);
    }
  }
  msl_push_and_free(L, out.bytes);
  return 1;
}

typedef struct {
  lua_State *L;
  msl_record *record;
  int strings; // where their table is on the stack
  const uint8_t *at, *end;
  uint64_t nodes, last_node;
  bool is_malformed;
} reader;

static bool expect(reader *in, bool holds) {
  in->is_malformed = in->is_malformed || !holds;
  return !in->is_malformed;
}

static uint64_t get_number(reader *in) {
  uint64_t number = 0;
  for (int shift = 0; expect(in, in->at < in->end && shift < 64); shift += 7) {
    number |= (uint64_t)(*in->at & 0x7f) << shift;
    if (*in->at++ < 0x80) break;
  }
  return number;
}

static uint64_t get_string(reader *in) {
  uint64_t size = get_number(in);
  if (!expect(in, size <= (uint64_t)(in->end - in->at))) return 0;
  lua_pushlstring(in->L, (const char *)in->at, (size_t)size);
  in->at += size;
  return msl_add_string(in->L, in->record, in->strings);
}

static uint8_t get_cell(reader *in, msl_payload *payload) {
  if (!expect(in, in->at < in->end)) return MSL_TAG_FALSE;
  uint8_t tag = *in->at & TAG_MASK;
  uint64_t number = *in->at++ >> TAG_BITS;
  if (number == LARGE) number = get_number(in);
  if (tag == MSL_TAG_INTEGER || tag == MSL_TAG_NODE) number = number >> 1 ^ (0 - (number & 1));
  if (tag == MSL_TAG_NODE) {
    number += in->last_node;
    if (expect(in, number >= 1 && number <= in->nodes) && number > in->last_node) {
      in->last_node = number;
    }
  } else if (tag == MSL_TAG_STRING) {
    if (number == 0) number = get_string(in);
    expect(in, number < MS_COUNT(msl_record_string, in->record->strings));
  }
  expect(in, tag < MSL_TAGS);
  payload->number = number;
  return tag;
}

static void get_node(reader *in) {
  msl_record *record = in->record;
  uint64_t head = get_number(in);
  msl_record_node *node = msl_record_extend(in->L, &record->nodes, sizeof *node);
  node->kind = head % MSL_NODE_KINDS;
  node->first = (uint32_t)MS_COUNT(msl_link, record->links);
  bool is_function = node->kind == MSL_NODE_FUNCTION;
  if (is_function || node->kind == MSL_NODE_OBJECT) node->code = get_number(in) & INT32_MAX;
  msl_payload chunk = {0};
  if (is_function) expect(in, get_cell(in, &chunk) == MSL_TAG_STRING);
  node->chunk = (uint32_t)chunk.number;
  for (; node->count < head / MSL_NODE_KINDS && !in->is_malformed; node->count++) {
    msl_link *link = msl_record_extend(in->L, &record->links, sizeof *link);
    link->key_tag = get_cell(in, &link->key);
    link->value_tag = get_cell(in, &link->value);
    link->variable = is_function ? get_number(in) & INT32_MAX : 0;
    expect(in, link->value_tag != MSL_TAG_METATABLE);
    expect(in, link->key_tag != MSL_TAG_REAL || link->key.real == link->key.real);
  }
}

int msl_read_record(lua_State *L) {
  size_t size = 0;
  const uint8_t *bytes = (const uint8_t *)luaL_checklstring(L, 1, &size);
  lua_settop(L, 1);
  reader in = {L, msl_push_record(L), 2 + MSL_RECORD_STRINGS, bytes, bytes + size, 0, 1, false};
  in.nodes = get_number(&in);
  while (msl_node_count(in.record) < in.nodes && !in.is_malformed) get_node(&in);
  if (!expect(&in, in.nodes > 0 && in.at == in.end)) return 0;
  msl_find_paths(L, in.record);
  lua_settop(L, 2);
  return MS_COUNT(uint32_t, in.record->order) == in.nodes;
}

const luaL_Reg msl_record_bytes_methods[] = {{"bytes", to_bytes}, {NULL, NULL}};
