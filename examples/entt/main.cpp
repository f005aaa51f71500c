// An engine on EnTT, whose components are native structs. Lua knows an entity by its number.
#include <cstdio>
#include <entt/entt.hpp>
#include <moonstow.hpp>

struct Health {
  int points = 10;
};

struct Hunter {
  entt::entity prey = entt::null;
  std::vector<std::string> trophies;
};

template <> struct moonstow::Describe<Health> {
  static constexpr const char *name = "Health";
  static void members(Struct<Health> health) {
    health.member("points", &Health::points);
  }
};

template <> struct moonstow::Describe<Hunter> {
  static constexpr const char *name = "Hunter";
  static void members(Struct<Hunter> hunter) {
    hunter.member("prey", &Hunter::prey);
    hunter.member("trophies", &Hunter::trophies);
  }
};

static entt::registry world;

static entt::entity check_entity(lua_State *L) {
  auto entity = static_cast<entt::entity>(luaL_checkinteger(L, 1));
  luaL_argcheck(L, world.valid(entity), 1, "no such entity");
  return entity;
}

static int create(lua_State *L) {
  lua_pushinteger(L, entt::to_integral(world.create()));
  return 1;
}

static int destroy(lua_State *L) {
  world.destroy(check_entity(L));
  return 0;
}

template <class T> static int get(lua_State *L) {
  T *component = world.try_get<T>(check_entity(L));
  component ? moonstow::push(L, component) : lua_pushnil(L);
  return 1;
}

template <class T> static int attach(lua_State *L) {
  moonstow::push(L, &world.get_or_emplace<T>(check_entity(L)));
  return 1;
}

template <class T> static int detach(lua_State *L) {
  world.remove<T>(check_entity(L));
  return 0;
}

// EnTT is about to fill the gap with the pool's last component, so its handle has to follow.
template <class T> static void close_gap(lua_State &L, entt::registry &pools, entt::entity entity) {
  T *gap = &pools.get<T>(entity), *last = &*pools.storage<T>().begin();
  moonstow::release(&L, gap);
  if (last != gap) moonstow::move(&L, last, gap);
}

// Gives scripts `Name.of(entity)`, `Name.attach(entity)` and `Name.detach(entity)`.
template <class T> static void bind_component(lua_State *L) {
  const luaL_Reg functions[] = {{"of", get<T>},
                                {"attach", moonstow::guarded<attach<T>>},
                                {"detach", detach<T>},
                                {nullptr, nullptr}};
  luaL_newlib(L, functions);
  lua_setglobal(L, moonstow::Describe<T>::name);
  world.on_destroy<T>().template connect<&close_gap<T>>(*L);
}

int main() {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  moonstow_open(L);
  lua_register(L, "create_entity", moonstow::guarded<create>);
  lua_register(L, "destroy_entity", destroy);
  bind_component<Health>(L);
  bind_component<Hunter>(L);

  bool failed = luaL_dofile(L, GAME_FOLDER "/game.lua");
  if (failed) (void)std::fprintf(stderr, "%s\n", lua_tostring(L, -1));
  world.clear();
  lua_close(L);
  return failed;
}
