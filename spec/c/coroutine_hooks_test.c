// A save cannot store a hook that C has set on a coroutine, and says so.
#include "host.h"

#if LUA_VERSION_NUM >= 503
static void hook(lua_State *L, lua_Debug *event) {
  (void)L, (void)event;
}

static void check_hooks(lua_State *L) {
  moonstow_open(L);
  lua_setglobal(L, "moonstow");
  run(L, "stow = moonstow.new { closures = '.' }\n"
         "thread = coroutine.create(stow:resource('select', select)) return thread");
  lua_sethook(lua_tothread(L, -1), hook, LUA_MASKCOUNT, 1000);
  run(L, "local text, report = assert(stow:encode { thread })\n"
         "assert(report.warnings[1]:find 'without its debug hook, which C has set')\n"
         "assert(coroutine.resume(stow:decode(text)[1], 1))");
  // Each new coroutine inherits the main thread's hook, so nothing is lost.
  lua_sethook(L, hook, LUA_MASKCOUNT, 1000);
  run(L, "local text, report = assert(stow:encode { thread })\n"
         "assert(not report) return stow:decode(text)[1]");
  CHECK(lua_gethook(lua_tothread(L, -1)) == hook);
}
#endif

int main(void) {
#if LUA_VERSION_NUM >= 503
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  check_hooks(L);
  lua_close(L);
#endif
  return 0;
}
