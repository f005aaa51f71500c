#include "core/halfway.h"

#include <stdbool.h>

enum {
  // No midpoint of two doubles has more digits, so further ones can only break a tie.
  DECIDING_DIGITS = 768,
  // The sides compared are at most 54 bits times 5^(768 + 343), which is under 2700 bits.
  LIMBS = 48,
  FIVES_IN_A_WORD = 27,
};

// A positive integer, least significant limb first, with no zero limb on top.
typedef struct {
  int size;
  uint64_t limbs[LIMBS];
} big;

static void multiply_add(big *number, uint64_t factor, uint64_t carry) {
  for (int i = 0; i < number->size; i++) {
    ms_wide product = ms_multiply(number->limbs[i], factor);
    number->limbs[i] = product.low + carry;
    carry = product.high + (number->limbs[i] < carry);
  }
  if (carry) number->limbs[number->size++] = carry;
}

// Both do nothing for an exponent below 1.
static void multiply_by_fives(big *number, int exponent) {
  for (; exponent > 0; exponent -= FIVES_IN_A_WORD) {
    uint64_t factor = 1;
    for (int i = 0; i < exponent && i < FIVES_IN_A_WORD; i++) factor *= 5;
    multiply_add(number, factor, 0);
  }
}

static void multiply_by_twos(big *number, int exponent) {
  for (; exponent > 0; exponent -= 63) {
    multiply_add(number, UINT64_C(1) << (exponent < 63 ? exponent : 63), 0);
  }
}

static int compare(const big *a, const big *b) {
  if (a->size != b->size) return a->size - b->size;
  for (int i = a->size - 1; i >= 0; i--) {
    if (a->limbs[i] != b->limbs[i]) return a->limbs[i] < b->limbs[i] ? -1 : 1;
  }
  return 0;
}

static void append_digits(big *number, const char *at, int count) {
  for (; count > 0; count -= MS_WORD_DIGITS) {
    int length = count < MS_WORD_DIGITS ? count : MS_WORD_DIGITS;
    multiply_add(number, ms_small_powers[length], ms_take_digits(&at, length));
  }
}

uint64_t ms_round_halfway(const ms_digit_run *run, uint64_t below, ms_layout layout) {
  int count = run->count < DECIDING_DIGITS ? (int)run->count : DECIDING_DIGITS;
  int exponent = (int)(run->exponent + run->count - count);
  big decimal = {0};
  append_digits(&decimal, run->first, count);

  ms_binary lower = ms_unpack(below, layout);
  big midpoint = {1, {lower.significand * 2 + 1}};
  int twos = exponent - (lower.exponent - 1);
  multiply_by_fives(&decimal, exponent);
  multiply_by_fives(&midpoint, -exponent);
  multiply_by_twos(&decimal, twos);
  multiply_by_twos(&midpoint, -twos);

  int order = compare(&decimal, &midpoint);
  bool up = order == 0 ? run->count > count || (below & 1) : order > 0;
  return below + up;
}
