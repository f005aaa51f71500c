// Checks for the C tests. A check that fails says where and ends the program.
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)

// Takes a printf format and its arguments, which say what went wrong.
#define CHECK_THAT(condition, ...)                                                                 \
  ((condition) ? (void)0                                                                           \
               : ((void)fprintf(stderr, "%s:%d: check failed: ", __FILE__, __LINE__),              \
                  (void)fprintf(stderr, __VA_ARGS__), (void)fputc('\n', stderr), abort()))

#define CHECK_TEXT(actual, expected)                                                               \
  do {                                                                                             \
    const char *actual_text = (actual);                                                            \
    const char *expected_text = (expected);                                                        \
    CHECK_THAT(actual_text &&strcmp(actual_text, expected_text) == 0, "expected %s, found %s",     \
               expected_text, actual_text ? actual_text : "NULL");                                 \
  } while (0)

#endif
