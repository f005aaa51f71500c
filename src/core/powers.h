// Powers of ten and the IEEE 754 layouts, which printing and parsing share.
#ifndef MS_POWERS_H
#define MS_POWERS_H

#include "core/word.h"

enum {
  MS_WORD_DIGITS = 19, // this many decimal digits always fit a word
  MS_SMALLEST_POWER = -342,
  MS_LARGEST_POWER = 324,
};

extern const uint64_t ms_small_powers[MS_WORD_DIGITS + 1];
extern const ms_wide ms_powers[MS_LARGEST_POWER - MS_SMALLEST_POWER + 1];

// The first 128 bits of 10^exponent, rounded down.
static inline ms_wide ms_power_of_ten(int exponent) {
  return ms_powers[exponent - MS_SMALLEST_POWER];
}

// floor(log2(10^exponent)), exact over the table's range.
static inline int ms_log2_of_power(int exponent) {
  return exponent * 1741647 >> 19;
}

typedef struct {
  int fraction_bits;
  int exponent_bits;
  int least_exponent; // the smallest positive value is 2 to this power
} ms_layout;

#define MS_DOUBLE ((ms_layout){52, 11, -1074})
#define MS_FLOAT ((ms_layout){23, 8, -149})

// significand * 2^exponent
typedef struct {
  uint64_t significand;
  int exponent;
} ms_binary;

// `bits` is a finite value with no sign.
static inline ms_binary ms_unpack(uint64_t bits, ms_layout layout) {
  int field = (int)(bits >> layout.fraction_bits);
  int steps = field - (field != 0);
  return (ms_binary){bits - ((uint64_t)steps << layout.fraction_bits),
                     layout.least_exponent + steps};
}

#endif
