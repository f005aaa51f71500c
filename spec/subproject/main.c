#include "../c/host.h"

int main(void) {
  lua_State *L = new_host();
  run(L, "assert(_VERSION == 'Lua 5.3' and moonstow.new():encode { 1, 2.5 } == '[1,2.5]')");
  lua_close(L);
  return 0;
}
