// An engine on EnTT and sol2. Its only line for moonstow is the one that opens it.
#include <entt/entt.hpp>
#include <sol/sol.hpp>

#include <moonstow.h>

struct Entity {
  entt::entity id = entt::null;
  bool operator==(const Entity &other) const {
    return id == other.id;
  }
};

struct Health {
  int points = 10;
};

struct Hunter {
  Entity prey;
  std::vector<std::string> trophies;
};

// Gives scripts `Name.of(entity)`, `Name.attach(entity)` and `Name.detach(entity)`.
template <class T>
sol::usertype<T> bind_component(sol::state &lua, entt::registry &world, const char *name) {
  sol::usertype<T> type = lua.new_usertype<T>(name);
  type["of"] = [&world](Entity entity) { return world.try_get<T>(entity.id); };
  type["attach"] = [&world](Entity entity) { return &world.emplace<T>(entity.id); };
  type["detach"] = [&world](Entity entity) { world.remove<T>(entity.id); };
  return type;
}

int main() {
  entt::registry world;
  sol::state lua;
  lua.open_libraries();
  moonstow_open(lua);
  lua_pop(lua, 1);

  sol::usertype<Entity> entity = lua.new_usertype<Entity>("Entity");
  entity["id"] = sol::readonly_property([](Entity self) { return entt::to_integral(self.id); });
  entity["valid"] = [&world](Entity self) { return world.valid(self.id); };
  entity["create"] = [&world] { return Entity{world.create()}; };
  entity["destroy"] = [&world](Entity self) { world.destroy(self.id); };

  bind_component<Health>(lua, world, "Health")["points"] = &Health::points;
  sol::usertype<Hunter> hunter = bind_component<Hunter>(lua, world, "Hunter");
  hunter["prey"] = &Hunter::prey;
  hunter["trophies"] = &Hunter::trophies;

  lua["GAME_FOLDER"] = GAME_FOLDER;
  lua.safe_script_file(GAME_FOLDER "/game.lua");
}
