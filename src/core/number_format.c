// Numbers to text. The shortest digits come from Raffaello Giulietti's Schubfach.
#include "core/error.h"
#include "core/number.h"
#include "core/powers.h"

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
  return (digits){spread(head), spread(value.tens - head * EIGHT_DIGITS), value.units,
                  value.exponent + DOUBLE_DIGITS};
}

// `value` has exactly 9 digits.
static inline digits float_digits(decimal value) {
  return (digits){spread(value.tens), value.units, 0, value.exponent + FLOAT_DIGITS};
}

static inline int count_significant(digits number) {
  uint64_t in_tail = (number.tail | number.last) != 0;
  uint64_t word = number.tail | (number.head & (in_tail - 1)) | 1;
  int count = 8 * (int)in_tail + 8 - (ms_leading_zeros(word) >> 3);
  int has_last = -(number.last != 0);
  return (count & ~has_last) | (DOUBLE_DIGITS & has_last);
}

static inline void put_tail(char *out, digits number) {
  ms_store_word(out + 8, number.tail | ZEROS);
  out[16] = (char)('0' + number.last);
}

// For a point within the first seven digits, or before them. Later stores mend earlier ones.
MS_INLINE char *put_fraction(char *out, digits number, int count) {
  int has_whole = -(number.point > 0);
  int whole = number.point & has_whole;
  char *start = out + 1 + ((1 - number.point) & ~has_whole);
  ms_store_word(out, (number.head & (uint64_t)(int64_t)has_whole) | ZEROS);
  ms_store_word(start + whole, number.head >> 8 * whole | ZEROS);
  put_tail(start, number);
  out[whole + 1 + has_whole] = '.';
  return start + count;
}

static char *put_scientific(char *out, digits number, int count) {
  int exponent = number.point - 1;
  number.point = 1;
  out = put_fraction(out, number, count) - (count == 1);
  *out = 'e';
  return ms_format_int64(out + 1, exponent);
}

static char *put_large(char *out, digits number, int count) {
  char text[2 * DOUBLE_DIGITS] = {0};
  ms_store_word(text, number.head | ZEROS);
  put_tail(text, number);
  memcpy(out, text, GREATEST_PLAIN_POINT);
  out[number.point] = '.';
  memcpy(out + number.point + 1, text + number.point, DOUBLE_DIGITS - 1);
  return out + 1 + (count > number.point ? count : number.point + 1);
}

MS_OUT_OF_LINE char *put_unusual(char *out, uint64_t head, uint64_t tail, uint64_t last,
                                 int point) {
  digits number = {head, tail, last, point};
  bool plain = point > 0 && point <= GREATEST_PLAIN_POINT;
  return (plain ? put_large : put_scientific)(out, number, count_significant(number));
}

// Whole numbers of under eight digits never come here, so a short one has a digit after its point.
MS_INLINE char *put_digits(char *out, digits number) {
  if (MS_UNLIKELY(number.point < LEAST_PLAIN_POINT || number.point > 7)) {
    return put_unusual(out, number.head, number.tail, number.last, number.point);
  }
  return put_fraction(out, number, count_significant(number));
}

MS_OUT_OF_LINE char *put_exactly(char *out, uint64_t bits, ms_layout layout) {
  ms_binary value = ms_unpack(bits, layout);
  bool lopsided = value.significand == UINT64_C(1) << layout.fraction_bits &&
                  value.exponent > layout.least_exponent;
  decimal shortest = schubfach(value, lopsided);
  const uint64_t least = ms_small_powers[DOUBLE_DIGITS - 2];
  while (shortest.tens < least) shortest = pad_once(shortest, least);
  return put_digits(out, double_digits(shortest));
}

MS_OUT_OF_LINE char *put_whole(char *out, uint64_t value) {
  out = ms_format_uint64(out, value);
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
  // A normal double now has 16 or 17 digits, and a normal float 7 to 9.
  if (layout.fraction_bits == MS_DOUBLE.fraction_bits) {
    return put_digits(out, double_digits(pad_once(shortest, UINT64_C(1000000000000000))));
  }
  return put_digits(out, float_digits(pad_once(pad_once(shortest, 10000000), 10000000)));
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
