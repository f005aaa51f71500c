#include "core/digest.h"

#include "core/word.h"

enum { WORDS = 16, RESULT_SIZE = MS_DIGEST_DIGITS / 2 };

static const uint64_t initial[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

// The order in which each round takes the words of a block.
static const uint8_t schedule[10][WORDS] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

MS_INLINE uint64_t rotate(uint64_t word, int bits) {
  return word >> bits | word << (64 - bits);
}

MS_INLINE void mix(uint64_t *v, int a, int b, int c, int d, uint64_t first, uint64_t second) {
  v[d] = rotate(v[d] ^ (v[a] += v[b] + first), 32);
  v[b] = rotate(v[b] ^ (v[c] += v[d]), 24);
  v[d] = rotate(v[d] ^ (v[a] += v[b] + second), 16);
  v[b] = rotate(v[b] ^ (v[c] += v[d]), 63);
}

// `size` is how many of the block's bytes are input.
static void compress(ms_hasher *hasher, const char *block, size_t size, bool is_last) {
  uint64_t words[WORDS];
  uint64_t v[WORDS];
  for (size_t i = 0; i < WORDS; i++) words[i] = ms_load_word(block + 8 * i);
  memcpy(v, hasher->chain, sizeof hasher->chain);
  memcpy(v + 8, initial, sizeof initial);
  v[12] ^= hasher->total += size;
  if (is_last) v[14] = ~v[14];
  for (int round = 0; round < 12; round++) {
    const uint8_t *order = schedule[round % 10];
    mix(v, 0, 4, 8, 12, words[order[0]], words[order[1]]);
    mix(v, 1, 5, 9, 13, words[order[2]], words[order[3]]);
    mix(v, 2, 6, 10, 14, words[order[4]], words[order[5]]);
    mix(v, 3, 7, 11, 15, words[order[6]], words[order[7]]);
    mix(v, 0, 5, 10, 15, words[order[8]], words[order[9]]);
    mix(v, 1, 6, 11, 12, words[order[10]], words[order[11]]);
    mix(v, 2, 7, 8, 13, words[order[12]], words[order[13]]);
    mix(v, 3, 4, 9, 14, words[order[14]], words[order[15]]);
  }
  for (int i = 0; i < 8; i++) hasher->chain[i] ^= v[i] ^ v[i + 8];
}

void ms_hasher_start(ms_hasher *hasher, ms_span key) {
  *hasher = (ms_hasher){.pending = key.size ? MS_DIGEST_BLOCK : 0};
  memcpy(hasher->chain, initial, sizeof initial);
  hasher->chain[0] ^= 0x01010000 | key.size << 8 | RESULT_SIZE;
  if (key.size) memcpy(hasher->block, key.at, key.size);
}

// A full block waits for more input, since the last one is compressed in another way.
void ms_hasher_add(ms_hasher *hasher, ms_span bytes) {
  while (bytes.size) {
    if (hasher->pending == MS_DIGEST_BLOCK) {
      compress(hasher, hasher->block, MS_DIGEST_BLOCK, false);
      hasher->pending = 0;
    }
    size_t room = MS_DIGEST_BLOCK - hasher->pending;
    size_t taken = bytes.size < room ? bytes.size : room;
    memcpy(hasher->block + hasher->pending, bytes.at, taken);
    hasher->pending += taken;
    bytes = (ms_span){bytes.at + taken, bytes.size - taken};
  }
}

ms_digest ms_hasher_finish(ms_hasher *hasher) {
  ms_digest digest = {{0}};
  memset(hasher->block + hasher->pending, 0, MS_DIGEST_BLOCK - hasher->pending);
  compress(hasher, hasher->block, hasher->pending, true);
  for (size_t i = 0; i < MS_DIGEST_DIGITS; i++) {
    size_t nibble = i % 16 ^ 1; // the bytes are little-endian, and each has its high digit first
    digest.text[i] = "0123456789abcdef"[hasher->chain[i / 16] >> 4 * nibble & 15];
  }
  return digest;
}

ms_digest ms_digest_of(ms_span key, ms_span bytes) {
  ms_hasher hasher;
  ms_hasher_start(&hasher, key);
  ms_hasher_add(&hasher, bytes);
  return ms_hasher_finish(&hasher);
}
