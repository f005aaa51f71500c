#include "bind/apply/keys.h"

#include "core/word.h"

enum {
  SLOT_BITS = 9,
  WORD = sizeof(uint64_t),
  SMALLEST_TAPE = 16384, // in bytes; a small text is read before the cache would pay
};

// Keys repeat, and finding the string that one became is quicker than having Lua intern it again.
// From its second time on, that string is kept.
typedef struct {
  uint64_t head, tail; // its first and last eight bytes, which are the whole of most keys
  const char *bytes;
  uint32_t size;
  uint32_t kept;
} known_key;

// With no branch on its size, which no processor could predict. It reads past a short key.
MS_INLINE known_key key_at(const char *bytes, uint32_t size) {
  uint32_t in_word = size < WORD ? size : WORD;
  uint64_t mask = UINT64_MAX >> 8 * (WORD - in_word);
  return (known_key){ms_load_word(bytes) & mask, ms_load_word(bytes + size - in_word) & mask, bytes,
                     size, 0};
}

MS_INLINE bool is_key(const known_key *known, const known_key *key) {
  if ((known->head ^ key->head) | (known->tail ^ key->tail) | (known->size ^ key->size))
    return false;
  return key->size <= 2 * WORD ||
         msl_same_bytes(known->bytes + WORD, key->bytes + WORD, key->size - 2 * WORD);
}

// A key whose slot is taken may use the one after it.
MS_OUT_OF_LINE void push_uncommon(msl_load *load, known_key *known, const char *bytes,
                                  uint32_t size) {
  known_key key = key_at(bytes, size);
  bool same = is_key(known, &key);
  if (!same && known->kept) same = is_key(++known, &key);
  if (same && known->kept) {
    msl_push_kept(&load->job, known->kept);
    return;
  }
  lua_pushlstring(load->job.L, bytes, size);
  if (same) {
    known->kept = msl_keep(&load->job, -1);
  } else if (!known->kept) {
    *known = key;
  }
}

void msl_start_keys(msl_load *load) {
  const size_t size = sizeof(known_key) * ((1 << SLOT_BITS) + 1);
  if (load->tape.nodes.size < SMALLEST_TAPE) return;
  memset(msl_append(&load->job, &load->keys, size), 0, size);
  load->last_cached_key = load->tape.size - WORD;
}

void msl_push_plain_key(msl_load *load, const ms_json_node *node) {
  if (node->start >= load->last_cached_key || node->flags & MS_JSON_ESCAPED || !node->size) {
    msl_push_text(load, node);
    return;
  }
  known_key key = key_at(load->tape.text + node->start, node->size);
  uint64_t hash = (key.head * MS_GOLDEN_RATIO + key.tail + key.size) * MS_GOLDEN_RATIO;
  known_key *known = MS_ARRAY(known_key, load->keys) + (hash >> (64 - SLOT_BITS));
  if (known->kept && is_key(known, &key)) {
    msl_push_kept(&load->job, known->kept);
  } else {
    push_uncommon(load, known, key.bytes, key.size);
  }
}

void msl_check_pair(msl_load *load, const ms_json_node *pair) {
  if (pair->kind != MS_JSON_ARRAY || pair->count != 2)
    msl_fail_at(load, MS_PARSE_ERROR, pair, "each of \"$pairs\" must be a key and a value");
}

void msl_check_key(msl_load *load, const ms_json_node *pair) {
  if (pair[1].kind >= MS_JSON_REAL && !lua_rawequal(load->job.L, -1, -1))
    msl_fail_at(load, MS_PARSE_ERROR, pair, "a key cannot be NaN");
}
