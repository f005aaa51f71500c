// Resident memory as Linux reports it, which counts Lua's heap and every C library's alike.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "bind/compat.h"

// peak() -> the most bytes that were resident since `reset_peak`, or nothing if that is unknown
static int peak(lua_State *L) {
  static const char label[] = "VmHWM:";
  FILE *status = fopen("/proc/self/status", "r");
  if (!status) return 0;
  char line[256];
  double kibibytes = 0;
  while (fgets(line, sizeof line, status)) {
    if (strncmp(line, label, strlen(label)) == 0) kibibytes = strtod(line + strlen(label), NULL);
  }
  fclose(status);
  lua_pushnumber(L, kibibytes * 1024);
  return 1;
}

// reset_peak() -> the bytes that are resident now, or nothing
static int reset_peak(lua_State *L) {
#ifdef __GLIBC__
  malloc_trim(0); // or a run would reuse freed pages unseen
#endif
  FILE *control = fopen("/proc/self/clear_refs", "w");
  if (!control) return 0;
  fputs("5", control);
  return fclose(control) == 0 ? peak(L) : 0;
}

int luaopen_helper_memory(lua_State *L) {
  static const luaL_Reg functions[] = {{"peak", peak}, {"reset_peak", reset_peak}, {NULL, NULL}};
  lua_newtable(L);
  msl_setfuncs(L, functions);
  return 1;
}
