// Has the collector run finalizers right after a chosen allocation, for reentry.lua.
#include "scenario.h"

static struct {
  lua_State *L;
  lua_Alloc allocate;
  long left; // allocations until the chosen one
} countdown;

// Restarting the collector only lowers its threshold, so it runs at the next point where it may.
static void *allocate(void *context, void *block, size_t old_size, size_t size) {
  if (size > (block ? old_size : 0) && --countdown.left == 0) lua_gc(countdown.L, LUA_GCRESTART, 0);
  return countdown.allocate(context, block, old_size, size);
}

// faults.call(n, f) -> whether allocation n was reached, then the results of pcall(f)
static int call(lua_State *L) {
  void *context = NULL;
  countdown.L = L;
  countdown.left = (long)luaL_checkinteger(L, 1);
  countdown.allocate = lua_getallocf(L, &context);
  lua_setallocf(L, allocate, context);
  int status = lua_pcall(L, 0, 1, 0);
  lua_setallocf(L, countdown.allocate, context);
  lua_pushboolean(L, countdown.left <= 0);
  lua_replace(L, 1);
  lua_pushboolean(L, status == 0);
  lua_insert(L, 2);
  return lua_gettop(L);
}

// Only a power cut could tell a real sync from this, and thousands of them take minutes.
int __wrap_fsync(int file) { // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
  (void)file;
  return 0;
}

int main(void) {
  static const luaL_Reg functions[] = {{"call", call}, {NULL, NULL}};
  run_scenario("spec/c/reentry.lua", functions);
  return 0;
}
