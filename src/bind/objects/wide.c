#include "bind/objects/wide.h"

static const char NAME[] = "moonstow.wide";

const msl_wide *msl_to_wide(lua_State *L, int index) {
  return msl_testudata(L, index, NAME);
}

static int equal(lua_State *L) {
  const msl_wide *a = msl_to_wide(L, 1);
  const msl_wide *b = msl_to_wide(L, 2);
  lua_pushboolean(L, a && b && a->magnitude == b->magnitude && a->negative == b->negative);
  return 1;
}

void msl_push_wide(lua_State *L, msl_wide wide) {
  *(msl_wide *)msl_newbareuserdata(L, sizeof wide) = wide;
  luaL_newmetatable(L, NAME);
  lua_pushcfunction(L, equal);
  lua_setfield(L, -2, "__eq");
  lua_setmetatable(L, -2);
}
