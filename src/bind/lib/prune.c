#include "bind/lib/prune.h"

#include "bind/vm/result.h"
#include "core/prune.h"

static int free_pruning(lua_State *L) {
  ms_pruning_free(lua_touserdata(L, 1));
  return 0;
}

// Gives nothing if memory runs out.
static int prune(lua_State *L) {
  ms_span texts[2];
  for (int side = 0; side < 2; side++)
    texts[side].at = luaL_checklstring(L, side + 1, &texts[side].size);
  bool may_have_scenes = lua_toboolean(L, 3);
  ms_pruning *pruning = msl_push_owner(L, sizeof *pruning, "moonstow.pruning", free_pruning);
  pruning->may_have_scenes = may_have_scenes;
  bool pruned = ms_prune(pruning, texts[0], texts[1]);
  for (int side = 0; pruned && side < 2; side++) msl_push_and_free(L, &pruning->texts[side]);
  ms_pruning_free(pruning);
  return pruned ? 2 : 0;
}

void msl_open_pruning(lua_State *L) {
  lua_pushcfunction(L, prune);
  lua_setfield(L, -2, "prune");
}
