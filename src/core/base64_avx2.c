#include "core/base64_avx2.h"

#if defined(__GNUC__) && defined(__x86_64__)

#include <cpuid.h>
#include <immintrin.h>
#include <stdatomic.h>
#include <stdbool.h>

#define AVX2 __attribute__((target("avx2")))
#define BOTH_LANES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

enum { BLOCK = 8 }; // groups in a register

// 24 bytes to 32 six-bit values. Reads 4 bytes more.
AVX2 static inline __m256i split(const uint8_t *bytes) {
  __m256i in = _mm256_loadu2_m128i((const void *)(bytes + 12), (const void *)bytes);
  in = _mm256_shuffle_epi8(in, BOTH_LANES(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10));
  __m256i even = _mm256_and_si256(in, _mm256_set1_epi32(0x0fc0fc00));
  __m256i odd = _mm256_and_si256(in, _mm256_set1_epi32(0x003f03f0));
  // Multiplying shifts each 16-bit half by an amount of its own.
  return _mm256_or_si256(_mm256_mulhi_epu16(even, _mm256_set1_epi32(0x04000040)),
                         _mm256_mullo_epi16(odd, _mm256_set1_epi32(0x01000010)));
}

// Numbers the runs of the alphabet (capitals 0, small letters 1, then one for each value from 52)
// and adds each run's distance from value to character.
AVX2 static inline __m256i to_characters(__m256i values) {
  enum { DIGIT = '0' - 52 };
  __m256i distances = BOTH_LANES('A', 'a' - 26, DIGIT, DIGIT, DIGIT, DIGIT, DIGIT, DIGIT, DIGIT,
                                 DIGIT, DIGIT, DIGIT, '+' - 62, '/' - 63, 0, 0);
  __m256i runs = _mm256_sub_epi8(_mm256_subs_epu8(values, _mm256_set1_epi8(51)),
                                 _mm256_cmpgt_epi8(values, _mm256_set1_epi8(25)));
  return _mm256_add_epi8(values, _mm256_shuffle_epi8(distances, runs));
}

AVX2 static size_t encode(char *out, const uint8_t *bytes, size_t groups) {
  size_t done = 0;
  for (; groups - done >= BLOCK + 2; done += BLOCK) {
    _mm256_storeu_si256((void *)(out + done * 4), to_characters(split(bytes + done * 3)));
  }
  return done;
}

// A character's high half picks a bit, and its low half the set of bits for which it is invalid:
// 1 for 0x2_, 2 for 0x3_, 4 for 0x4_ and 0x6_, 8 for 0x5_ and 0x7_, and 16 for all the rest.
AVX2 static inline int all_in_alphabet(__m256i high, __m256i low) {
  __m256i bits = BOTH_LANES(16, 16, 1, 2, 4, 8, 4, 8, 16, 16, 16, 16, 16, 16, 16, 16);
  __m256i invalid = BOTH_LANES(21, 17, 17, 17, 17, 17, 17, 17, 17, 17, 19, 26, 27, 27, 27, 26);
  return _mm256_testz_si256(_mm256_shuffle_epi8(bits, high), _mm256_shuffle_epi8(invalid, low));
}

// The high half tells the run, except that '/' shares it with '+' and so moves down by one.
AVX2 static inline __m256i to_values(__m256i text, __m256i high) {
  __m256i distances = BOTH_LANES(0, 63 - '/', 62 - '+', 52 - '0', -'A', -'A', 26 - 'a', 26 - 'a', 0,
                                 0, 0, 0, 0, 0, 0, 0);
  __m256i runs = _mm256_add_epi8(high, _mm256_cmpeq_epi8(text, _mm256_set1_epi8('/')));
  return _mm256_add_epi8(text, _mm256_shuffle_epi8(distances, runs));
}

// 32 six-bit values to 24 bytes, at the start of the register.
AVX2 static inline __m256i join(__m256i values) {
  __m256i pairs = _mm256_maddubs_epi16(values, _mm256_set1_epi16(0x0140));
  __m256i groups = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x00011000));
  __m256i order = BOTH_LANES(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1);
  return _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(groups, order),
                                     _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7));
}

AVX2 static size_t decode(uint8_t *out, const uint8_t *text, size_t groups) {
  const __m256i half = _mm256_set1_epi8(0x0f);
  size_t done = 0;
  for (; groups - done >= BLOCK; done += BLOCK) {
    __m256i in = _mm256_loadu_si256((const void *)(text + done * 4));
    __m256i high = _mm256_and_si256(_mm256_srli_epi16(in, 4), half);
    if (!all_in_alphabet(high, _mm256_and_si256(in, half))) break;
    _mm256_storeu_si256((void *)(out + done * 3), join(to_values(in, high)));
  }
  return done;
}

// __builtin_cpu_supports needs a part of the compiler's library that cross builds lack.
__attribute__((target("xsave"))) static bool detect_avx2(void) {
  enum { SSE_AND_AVX_STATE = 6 }; // the registers that the system must keep for each thread
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  return __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE &&
         (_xgetbv(0) & SSE_AND_AVX_STATE) == SSE_AND_AVX_STATE &&
         __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_AVX2;
}

// The answer is kept, since CPUID takes microseconds in a virtual machine.
static bool has_avx2(void) {
  enum { UNKNOWN, ABSENT, PRESENT };
  static atomic_int answer;
  if (answer == UNKNOWN) answer = detect_avx2() ? PRESENT : ABSENT;
  return answer == PRESENT;
}

size_t ms_base64_encode_avx2(char *out, const uint8_t *bytes, size_t groups) {
  return has_avx2() ? encode(out, bytes, groups) : 0;
}

size_t ms_base64_decode_avx2(uint8_t *out, const uint8_t *text, size_t groups) {
  return has_avx2() ? decode(out, text, groups) : 0;
}

#else

size_t ms_base64_encode_avx2(char *out, const uint8_t *bytes, size_t groups) {
  (void)out, (void)bytes, (void)groups;
  return 0;
}

size_t ms_base64_decode_avx2(uint8_t *out, const uint8_t *text, size_t groups) {
  (void)out, (void)text, (void)groups;
  return 0;
}

#endif
