// Hands libFuzzer's inputs to the Lua script that MOONSTOW_FUZZ_TARGET names. The script returns
// `{ seeds = { bytes, ... }, check = function(bytes) }`, and `check` raises on finding a fault.
#include <lualib.h>

#include "../c/check.h"
#include "bind/compat.h"
#include "moonstow.h"

static lua_State *state; // with the script's table on top

static void write_seeds(lua_State *L, const char *dir) {
  lua_getfield(L, -1, "seeds");
  for (int i = 1; msl_rawgeti(L, -1, i) == LUA_TSTRING; i++) {
    size_t size = 0;
    const char *bytes = lua_tolstring(L, -1, &size);
    FILE *file = fopen(lua_pushfstring(L, "%s/seed-%d", dir, i), "wb");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    lua_pop(L, 2);
  }
  lua_pop(L, 2);
}

static lua_State *open_target(void) {
  const char *target = getenv("MOONSTOW_FUZZ_TARGET");
  CHECK_THAT(target, "set MOONSTOW_FUZZ_TARGET to a script in spec/fuzz");
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  moonstow_open(L);
  CHECK_THAT(luaL_loadfile(L, target) == 0 && lua_pcall(L, 0, 1, 0) == 0, "%s",
             lua_tostring(L, -1));
  return L;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is libFuzzer's
int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  state = open_target();
  const char *seeds = getenv("MOONSTOW_FUZZ_SEEDS");
  if (seeds) write_seeds(state, seeds);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  lua_getfield(state, -1, "check");
  lua_pushlstring(state, (const char *)bytes, size);
  CHECK_THAT(lua_pcall(state, 1, 0, 0) == 0, "%s", lua_tostring(state, -1));
  return 0;
}
