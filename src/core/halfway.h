// Rounds a decimal that lies too near the middle of two floating-point values for an estimate.
#ifndef MS_HALFWAY_H
#define MS_HALFWAY_H

#include "core/powers.h"

// `count` digits from `first` on, read as one integer, times 10^exponent. A '.' may stand among
// them and is skipped. The first and the last are not '0'.
typedef struct {
  const char *first;
  int64_t count;
  int64_t exponent;
} ms_digit_run;

// Reads up to 19 digits of a run and steps past them.
static inline uint64_t ms_take_digits(const char **at, int count) {
  uint64_t value = 0;
  for (; count > 0; count--) {
    *at += **at == '.';
    value = value * 10 + (uint64_t)(*(*at)++ - '0');
  }
  return value;
}

// Whichever of the bit patterns `below` and `below + 1` is nearer, or the even one in a tie.
// The decimal must be between 10^-343 and 10^343.
uint64_t ms_round_halfway(const ms_digit_run *run, uint64_t below, ms_layout layout);

#endif
