// Numbers to text. The shortest digits come from Raffaello Giulietti's Schubfach.
#include "core/error.h"
#include "core/number.h"
#include "core/powers.h"

#if MS_HAS_BUILTINS && defined(__x86_64__)
#define HAS_SSE2
#include <emmintrin.h>
#endif

// Plain notation holds from 0.00001 up to 16 digits before the point.
enum { LEAST_PLAIN_POINT = -4, GREATEST_PLAIN_POINT = 16 };
enum { DOUBLE_DIGITS = 17, FLOAT_DIGITS = 9, EIGHT_DIGITS = 100000000 };

#define ZEROS MS_EVERY_BYTE('0')

// (10 * tens + units) * 10^exponent
typedef struct {
  uint64_t tens;
  uint64_t units;
  int exponent;
} decimal;

// 17 digits, one to a byte, of which the first is not 0. `point` of them precede the point.
typedef struct {
  uint64_t head;
  uint64_t tail;
  uint64_t last;
  int point;
} digits;

// Splits a number below 10^8 into eight digits, halving all the groups in a word at once.
static inline uint64_t spread(uint64_t value) {
  uint64_t high = value * 109951163 >> 40; // / 10000
  uint64_t fours = (value << 32) - high * ((UINT64_C(10000) << 32) - 1);
  high = (fours * 10486 >> 20) & 0x0000007f0000007f; // / 100
  uint64_t twos = (fours << 16) - high * ((100 << 16) - 1);
  high = (twos * 103 >> 10) & 0x000f000f000f000f; // / 10
  return (twos << 8) - high * ((10 << 8) - 1);
}

// The same for two numbers.
static inline ms_wide spread_both(uint64_t first, uint64_t second) {
#ifdef HAS_SSE2
  __m128i eights = _mm_set_epi64x((int64_t)second, (int64_t)first);
  __m128i high = _mm_srli_epi64(_mm_mul_epu32(eights, _mm_set1_epi64x(109951163)), 40);
  __m128i low = _mm_sub_epi64(eights, _mm_mul_epu32(high, _mm_set1_epi64x(10000)));
  __m128i fours = _mm_or_si128(high, _mm_slli_epi64(low, 32));
  high = _mm_srli_epi16(_mm_mulhi_epu16(fours, _mm_set1_epi32(5243)), 3);
  low = _mm_sub_epi16(fours, _mm_mullo_epi16(high, _mm_set1_epi32(100)));
  __m128i twos = _mm_or_si128(high, _mm_slli_epi32(low, 16));
  high =
      _mm_mullo_epi16(_mm_mulhi_epu16(twos, _mm_set1_epi16(6554)), _mm_set1_epi16((10 << 8) - 1));
  __m128i ones = _mm_sub_epi16(_mm_slli_epi16(twos, 8), high);
  return (ms_wide){(uint64_t)_mm_cvtsi128_si64(ones),
                   (uint64_t)_mm_cvtsi128_si64(_mm_unpackhi_epi64(ones, ones))};
#else
  return (ms_wide){spread(first), spread(second)};
#endif
}

// Writes a number below 10^8.
static inline char *put_short(char *out, uint64_t value) {
  if (value < 10) {
    *out = (char)('0' + value);
    return out + 1;
  }
  uint64_t word = spread(value);
  int padding = ms_trailing_zeros(word) >> 3;
  ms_store_word(out, (word | ZEROS) >> 8 * padding);
  return out + 8 - padding;
}

static inline char *put_eight(char *out, uint64_t value) {
  ms_store_word(out, spread(value) | ZEROS);
  return out + 8;
}

char *ms_format_uint64(char *out, uint64_t value) {
  if (value < EIGHT_DIGITS) return put_short(out, value);
  uint64_t high = value / EIGHT_DIGITS;
  if (high < EIGHT_DIGITS) {
    out = put_short(out, high);
  } else {
    out = put_eight(put_short(out, high / EIGHT_DIGITS), high % EIGHT_DIGITS);
  }
  return put_eight(out, value % EIGHT_DIGITS);
}

static inline char *put_sign(char *out, bool negative) {
  *out = '-';
  return out + negative;
}

char *ms_format_int64(char *out, int64_t value) {
  uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
  return ms_format_uint64(put_sign(out, value < 0), magnitude);
}

// floor(log10(2^exponent)), or the same for three quarters of that power.
static inline int decimal_exponent(int exponent, bool three_quarters) {
  return (exponent * 1262611 - (three_quarters ? 524031 : 0)) >> 22;
}

// The product's whole part, made odd if it has a fraction, so that comparisons stay exact.
static uint64_t scale_to_odd(ms_wide power, uint64_t value) {
  ms_wide product = ms_multiply_wide(power, value);
  return product.high | (product.low > 1);
}

// Scales the value so that the interval that rounds to it holds at least one integer and at most
// one multiple of ten. That multiple is the shortest; failing it, the nearest integer.
// `lopsided` means that the neighbour below is half as far away as the one above.
static decimal schubfach(ms_binary value, bool lopsided) {
  int exponent = decimal_exponent(value.exponent, lopsided);
  int shift = value.exponent + ms_log2_of_power(-exponent) + 1;
  ms_wide power = ms_power_of_ten(-exponent);
  power.low++;

  uint64_t quarters = value.significand * 4;
  uint64_t open = value.significand & 1; // a tie reads back as the even neighbour
  uint64_t lower = scale_to_odd(power, (quarters - 2 + lopsided) << shift) + open;
  uint64_t middle = scale_to_odd(power, quarters << shift);
  uint64_t upper = scale_to_odd(power, (quarters + 2) << shift) - open;

  uint64_t tens = middle / 40;
  if (lower <= tens * 40) return (decimal){tens, 0, exponent};
  if (upper >= tens * 40 + 40) return (decimal){tens + 1, 0, exponent};
  uint64_t below = middle / 4;
  bool above_is_nearer = middle % 4 + below % 2 > 2;
  bool up = lower > below * 4 || (above_is_nearer && upper >= below * 4 + 4);
  return (decimal){tens, below % 10 + up, exponent};
}

static inline bool too_close(uint64_t a, uint64_t b) {
  return a - b + 4 <= 8;
}

// Schubfach's choice from one product in place of three, in fixed point with 60 bits of fraction.
// False if its rounding errors, which are under 4 in the last place, could change the answer.
MS_INLINE bool shortest_quickly(ms_binary value, decimal *result) {
  const uint64_t ten = UINT64_C(10) << 60;
  int exponent = decimal_exponent(value.exponent, false);
  int shift = value.exponent + ms_log2_of_power(-exponent) + 1;
  ms_wide power = ms_power_of_ten(-exponent);
  ms_wide scaled = ms_multiply_wide(power, value.significand << shift);

  uint64_t tens = scaled.high / 10;
  uint64_t units = scaled.high - tens * 10;
  uint64_t position = units << 60 | scaled.low >> 4;
  uint64_t reach = power.high >> (5 - shift);
  if (MS_UNLIKELY(too_close(position, reach) || too_close(position + reach, ten) ||
                  too_close(scaled.low, UINT64_C(1) << 63))) {
    return false;
  }
  uint64_t up = position + reach > ten;
  uint64_t down = position < reach;
  *result = (decimal){tens + up, (units + (scaled.low >> 63)) & ((up | down) - 1), exponent};
  return true;
}

// Adds a zero on the right if `tens` is below `least`. Masks, since a branch is a coin toss here.
static inline decimal pad_once(decimal value, uint64_t least) {
  uint64_t is_short = value.tens < least;
  uint64_t mask = 0 - is_short;
  return (decimal){value.tens + ((value.tens * 9 + value.units) & mask), value.units & ~mask,
                   value.exponent - (int)is_short};
}

// `value` has exactly 17 digits.
static inline digits double_digits(decimal value) {
  uint64_t head = value.tens / EIGHT_DIGITS;
  ms_wide words = spread_both(head, value.tens - head * EIGHT_DIGITS);
  return (digits){words.high, words.low, value.units, value.exponent + DOUBLE_DIGITS};
}

// `value` has exactly 9 digits.
static inline digits float_digits(decimal value) {
  return (digits){spread(value.tens), value.units, 0, value.exponent + FLOAT_DIGITS};
}

static inline int count_significant(digits number) {
  if (number.last) return DOUBLE_DIGITS;
  if (number.tail) return 16 - ms_leading_zeros(number.tail) / 8;
  return 8 - ms_leading_zeros(number.head) / 8;
}

static inline void put_tail(char *out, digits number) {
  ms_store_word(out + 8, number.tail | ZEROS);
  out[16] = (char)('0' + number.last);
}

static inline void put_all(char *out, digits number) {
  ms_store_word(out, number.head | ZEROS);
  put_tail(out, number);
}

static inline char *put_below_one(char *out, digits number, int count) {
  ms_store_word(out, ZEROS);
  out[1] = '.';
  out += 2 - number.point;
  put_all(out, number);
  return out + count;
}

// For a point among the head's digits. Each store mends what the one before it got wrong.
static inline char *put_with_point(char *out, digits number, int count) {
  ms_store_word(out, number.head | ZEROS);
  out[number.point] = '.';
  ms_store_word(out + number.point + 1, number.head >> 8 * number.point | ZEROS);
  put_tail(out + 1, number);
  return out + count + 1;
}

static char *put_scientific(char *out, digits number, int count) {
  int exponent = number.point - 1;
  number.point = 1;
  out = put_with_point(out, number, count) - (count == 1);
  *out = 'e';
  return ms_format_int64(out + 1, exponent);
}

static char *put_large(char *out, digits number, int count) {
  put_all(out, number);
  memmove(out + number.point + 1, out + number.point, DOUBLE_DIGITS - 1);
  out[number.point] = '.';
  return out + 1 + (count > number.point ? count : number.point + 1);
}

// Takes the digits apart so that they stay in the caller's registers.
MS_OUT_OF_LINE char *put_unusual(char *out, uint64_t head, uint64_t tail, uint64_t last,
                                 int point) {
  digits number = {head, tail, last, point};
  bool plain = point > 0 && point <= GREATEST_PLAIN_POINT;
  return (plain ? put_large : put_scientific)(out, number, count_significant(number));
}

// Whole numbers of under eight digits never come here, so a digit always follows the point.
MS_INLINE char *put_digits(char *out, digits number, int count) {
  if (MS_UNLIKELY(number.point < LEAST_PLAIN_POINT || number.point > 7)) {
    return put_unusual(out, number.head, number.tail, number.last, number.point);
  }
  return number.point > 0 ? put_with_point(out, number, count) : put_below_one(out, number, count);
}

// For a normal value, which has 16 or 17 digits if it is a double and 7 to 9 if it is a float.
MS_INLINE char *put_normal(char *out, decimal value, ms_layout layout) {
  digits number = layout.fraction_bits == MS_DOUBLE.fraction_bits
                      ? double_digits(pad_once(value, UINT64_C(1000000000000000)))
                      : float_digits(pad_once(pad_once(value, 10000000), 10000000));
  // Where it can, this finds the length without the digits, so the next value need not wait.
  int count = (value.units | value.tens % 10) ? number.point - value.exponent - (value.units == 0)
                                              : count_significant(number);
  return put_digits(out, number, count);
}

MS_OUT_OF_LINE char *put_exactly(char *out, uint64_t bits, ms_layout layout) {
  const uint64_t least = ms_small_powers[DOUBLE_DIGITS - 2];
  ms_binary value = ms_unpack(bits, layout);
  bool lopsided = value.significand == UINT64_C(1) << layout.fraction_bits &&
                  value.exponent > layout.least_exponent;
  decimal shortest = schubfach(value, lopsided);
  while (shortest.tens < least) shortest = pad_once(shortest, least);
  digits number = double_digits(shortest);
  return put_digits(out, number, count_significant(number));
}

MS_OUT_OF_LINE char *put_whole(char *out, uint64_t value) {
  out = value < EIGHT_DIGITS ? put_short(out, value) : ms_format_uint64(out, value);
  out[0] = '.';
  out[1] = '0';
  return out + 2;
}

// True for a whole number so small that all of its digits are needed.
static inline bool is_small_whole(ms_binary value, ms_layout layout) {
  unsigned places = (unsigned)-value.exponent;
  return places <= (unsigned)layout.fraction_bits &&
         (unsigned)ms_trailing_zeros(value.significand) >= places;
}

MS_INLINE char *format(char *out, uint64_t signed_bits, ms_layout layout) {
  const uint64_t sign = UINT64_C(1) << (layout.fraction_bits + layout.exponent_bits);
  const uint64_t one = UINT64_C(1) << layout.fraction_bits;
  uint64_t bits = signed_bits & (sign - 1);
  out = put_sign(out, signed_bits >= sign);
  if (MS_UNLIKELY(bits < one)) return bits ? put_exactly(out, bits, layout) : put_whole(out, 0);

  ms_binary value = ms_unpack(bits, layout);
  if (is_small_whole(value, layout)) return put_whole(out, value.significand >> -value.exponent);
  decimal shortest;
  if (MS_UNLIKELY(value.significand == one || !shortest_quickly(value, &shortest))) {
    return put_exactly(out, bits, layout);
  }
  return put_normal(out, shortest, layout);
}

char *ms_format_double(char *out, double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return format(out, bits, MS_DOUBLE);
}

char *ms_format_float(char *out, float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return format(out, bits, MS_FLOAT);
}
