// The library's Lua and the stock converters, which the build embeds as source text.
#ifndef MSL_EMBEDDED_H
#define MSL_EMBEDDED_H

#include <stddef.h>

typedef struct {
  const char *path; // such as "lua/moonstow/init.lua" or "converters/core/light.lua"
  const unsigned char *text;
  size_t size;
} msl_embedded_file;

// In order of path, and ended by an entry whose path is NULL.
extern const msl_embedded_file msl_embedded_files[];

#endif
