// Runs of bytes, and the order that files have them in, which no locale changes.
#ifndef MSL_TEXT_H
#define MSL_TEXT_H

#include <string.h>

#include "bind/compat.h"

typedef struct {
  const char *bytes;
  size_t size;
} msl_text;

#define MSL_TEXT(literal) ((msl_text){literal, sizeof(literal) - 1})

static inline int msl_compare_texts(msl_text a, msl_text b) {
  size_t common = a.size < b.size ? a.size : b.size;
  if (common && a.bytes[0] != b.bytes[0])
    return (unsigned char)a.bytes[0] - (unsigned char)b.bytes[0];
  int order = common ? memcmp(a.bytes, b.bytes, common) : 0;
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

// native.sorted_keys(table) -> list
int msl_sorted_keys(lua_State *L);

#endif
