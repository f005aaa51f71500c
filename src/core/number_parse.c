// Text to numbers. Rounding is Eisel and Lemire's, with halfway.c for what that cannot decide.
#include "core/error.h"
#include "core/halfway.h"
#include "core/number.h"

// An exponent stops growing here: far out of range, yet more than any text has digits to offset.
#define EXPONENT_CEILING (INT64_MAX / 100)

// A number as it is written.
typedef struct {
  bool negative;
  bool is_integer;
  const char *first; // its digits, and the point if there is one
  const char *end;
  int64_t count;
  uint64_t digits;  // all of them as one integer, modulo 2^64
  int64_t exponent; // of the last digit
} literal;

static inline bool is_digit(char c) {
  return (unsigned char)(c - '0') < 10;
}

static inline const char *scan_bytes(const char *at, uint64_t *digits) {
  for (; is_digit(*at); at++) *digits = *digits * 10 + (uint64_t)(*at - '0');
  return at;
}

// How many bytes at the start of a word, from which '0' has been taken, are digits.
static inline unsigned count_digits(uint64_t word) {
  uint64_t others = ((word + MS_EVERY_BYTE(0x80 - 10)) | word) & MS_EVERY_BYTE(0x80);
  return (unsigned)(ms_trailing_zeros(others >> 7 | UINT64_C(1) << 63) + 1) >> 3;
}

// Joins eight digits into their number, doubling all the groups in the word at once.
static inline uint64_t gather(uint64_t word) {
  word = (word * ((10 << 8) + 1) >> 8) & 0x00ff00ff00ff00ff;
  word = (word * ((100 << 16) + 1) >> 16) & 0x0000ffff0000ffff;
  return word * ((UINT64_C(10000) << 32) + 1) >> 32;
}

static inline uint64_t append_digits(uint64_t digits, uint64_t word, unsigned count) {
  unsigned half_shift = 32 - 4 * count; // since a shift by 64 is undefined
  return digits * ms_small_powers[count] + gather(word << half_shift << half_shift);
}

static inline uint64_t load_digits(const char *at) {
  return ms_load_word(at) ^ MS_EVERY_BYTE('0');
}

// Most fractions are short or have 13 to 18 digits, and no branch depends on just how many.
MS_INLINE const char *scan_fraction(const char *at, const char *end, uint64_t *digits) {
  if (MS_UNLIKELY(end - at < 24)) return scan_bytes(at, digits);
  uint64_t first = load_digits(at);
  unsigned count = count_digits(first);
  if (count < 8) {
    *digits = append_digits(*digits, first, count);
    return at + count;
  }
  uint64_t second = load_digits(at + 8);
  uint64_t third = load_digits(at + 16);
  unsigned in_second = count_digits(second);
  unsigned in_third = count_digits(third) & (0 - (in_second >> 3));
  *digits = append_digits(*digits, first, 8);
  *digits = append_digits(append_digits(*digits, second, in_second), third, in_third);
  at += 8 + in_second + in_third;
  return MS_UNLIKELY(in_third == 8) ? scan_bytes(at, digits) : at;
}

static inline const char *scan_exponent(const char *at, int64_t *exponent) {
  bool negative = *at == '-';
  at += negative || *at == '+';
  if (!is_digit(*at)) return NULL;
  int64_t value = 0;
  for (; is_digit(*at); at++) {
    if (value < EXPONENT_CEILING) value = value * 10 + (*at - '0');
  }
  *exponent += negative ? -value : value;
  return at;
}

MS_INLINE const char *scan(const char *text, const char *end, literal *number) {
  bool negative = *text == '-';
  *number = (literal){.negative = negative, .is_integer = true, .first = text + negative};
  const char *at = number->end = scan_bytes(number->first, &number->digits);
  number->count = at - number->first;
  if (MS_UNLIKELY((number->count == 0) | ((number->count > 1) & (*number->first == '0')))) {
    return NULL;
  }
  if (*at == '.') {
    const char *fraction = at + 1;
    at = number->end = scan_fraction(fraction, end, &number->digits);
    if (MS_UNLIKELY(at == fraction)) return NULL;
    number->is_integer = false;
    number->count += at - fraction;
    number->exponent = fraction - at;
  }
  if (MS_UNLIKELY((*at | 0x20) == 'e')) {
    number->is_integer = false;
    return scan_exponent(at + 1, &number->exponent);
  }
  return at;
}

// The digits less the zeros at either end, which leaves none of a zero.
static ms_digit_run significant_digits(const literal *number) {
  ms_digit_run run = {number->first, number->count, number->exponent};
  for (; run.count > 0 && (*run.first == '0' || *run.first == '.'); run.first++) {
    run.count -= *run.first == '0';
  }
  for (const char *at = number->end - 1; run.count > 0 && (*at == '0' || *at == '.'); at--) {
    run.count -= *at == '0';
    run.exponent += *at == '0';
  }
  return run;
}

// The bit pattern at or just below a value, and what is known of the rest.
typedef struct {
  uint64_t below;
  bool up;
  bool sure; // of `up`
} estimate;

static inline uint64_t infinity(ms_layout layout) {
  return ((UINT64_C(1) << layout.exponent_bits) - 1) << layout.fraction_bits;
}

// Estimates digits * 10^exponent from a 128-bit product that is less than 2 short of the truth.
MS_INLINE estimate estimate_bits(uint64_t digits, int64_t exponent, ms_layout layout) {
  if (MS_UNLIKELY(digits == 0 || exponent < MS_SMALLEST_POWER)) return (estimate){0, false, true};
  if (MS_UNLIKELY(exponent > MS_LARGEST_POWER)) return (estimate){infinity(layout), false, true};
  int zeros = ms_leading_zeros(digits);
  ms_wide product = ms_multiply_wide(ms_power_of_ten((int)exponent), digits << zeros);

  int dropped = 62 + (int)(product.high >> 63) - layout.fraction_bits;
  int steps = ms_log2_of_power((int)exponent) + 1 - zeros + dropped - layout.least_exponent;
  if (MS_UNLIKELY(steps < 0)) { // subnormal
    dropped -= steps;
    steps = 0;
    if (dropped > 64) return (estimate){0, false, dropped > 65};
  }
  uint64_t halves = product.high >> (dropped - 1);
  uint64_t below = ((uint64_t)steps << layout.fraction_bits) + (halves >> 1);
  if (MS_UNLIKELY(below >= infinity(layout))) return (estimate){infinity(layout), false, true};

  // In doubt when the dropped bits are exactly a half, or 1 short of it.
  uint64_t rest = (product.high + (product.low != 0)) << (64 - dropped);
  bool sure = product.low + 1 > 1 || rest != UINT64_C(1) << 63;
  return (estimate){below, halves & 1, sure};
}

// The first 19 digits bound the value from below, and one more than that from above.
MS_OUT_OF_LINE uint64_t round_carefully(const char *text, const char *end, ms_layout layout) {
  literal number;
  (void)scan(text, end, &number);
  ms_digit_run run = significant_digits(&number);
  int count = run.count < MS_WORD_DIGITS ? (int)run.count : MS_WORD_DIGITS;
  const char *at = run.first;
  uint64_t digits = ms_take_digits(&at, count);
  int64_t exponent = run.exponent + run.count - count;

  estimate low = estimate_bits(digits, exponent, layout);
  estimate high = count == run.count ? low : estimate_bits(digits + 1, exponent, layout);
  if (low.sure && high.sure && low.below + low.up == high.below + high.up)
    return low.below + low.up;
  return ms_round_halfway(&run, low.below, layout);
}

// Whether `digits` lost nothing. Leading zeros, as in 0.00123, take no room.
static inline bool fits_word(const literal *number) {
  int64_t excess = number->count - MS_WORD_DIGITS;
  for (const char *at = number->first; MS_UNLIKELY(excess > 0); at++) {
    if (*at != '0' && *at != '.') return false;
    excess -= *at == '0';
  }
  return true;
}

MS_INLINE uint64_t round_to_bits(const literal *number, const char *end, ms_layout layout) {
  uint64_t sign = (uint64_t)number->negative << (layout.fraction_bits + layout.exponent_bits);
  if (fits_word(number)) {
    estimate guess = estimate_bits(number->digits, number->exponent, layout);
    if (guess.sure) return sign | (guess.below + guess.up);
  }
  return sign | round_carefully(number->first, end, layout);
}

static inline bool fits_int64(const literal *number) {
  return number->count <= MS_WORD_DIGITS &&
         number->digits - number->negative <= (uint64_t)INT64_MAX; // which "-0" does not
}

const char *ms_parse_number(const char *text, const char *end, ms_number *number) {
  literal scanned;
  const char *after = scan(text, end, &scanned);
  if (MS_UNLIKELY(!after)) return NULL;
  if (scanned.is_integer && fits_int64(&scanned)) {
    number->kind = MS_NUMBER_INTEGER;
    number->integer = (int64_t)(scanned.negative ? 0 - scanned.digits : scanned.digits);
    return after;
  }
  number->kind = scanned.is_integer && scanned.count > 1 ? MS_NUMBER_HUGE : MS_NUMBER_REAL;
  uint64_t bits = round_to_bits(&scanned, end, MS_DOUBLE);
  memcpy(&number->real, &bits, sizeof bits);
  return after;
}

float ms_parse_float(const char *text, const char *end) {
  literal scanned;
  (void)scan(text, end, &scanned);
  uint32_t bits = (uint32_t)round_to_bits(&scanned, end, MS_FLOAT);
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

bool ms_parse_whole(const char *text, const char *end, bool *negative, uint64_t *magnitude) {
  literal scanned;
  (void)scan(text, end, &scanned);
  ms_digit_run run = significant_digits(&scanned);
  *negative = scanned.negative;
  *magnitude = 0;
  if (run.count == 0) return true;
  if (run.exponent < 0) return false;
  for (int64_t i = 0; i < run.count + run.exponent; i++) { // overflow ends it within 21 turns
    uint64_t digit = i < run.count ? ms_take_digits(&run.first, 1) : 0;
    if (*magnitude > (UINT64_MAX - digit) / 10) return false;
    *magnitude = *magnitude * 10 + digit;
  }
  return true;
}
