// A C++ host, with its own structs and its own file system.
#include <map>
#include <string>

#include "host.h"

namespace {

struct Vec3 {
  float x, y, z;
};

enum class Team : unsigned char { red, blue };

struct Actor {
  Vec3 position;
  Team team;
  bool dirty;
};

// Folders are implied by the paths.
using Disk = std::map<std::string, std::string>;

Disk &disk_of(void *context) {
  return *static_cast<Disk *>(context);
}

bool lies_in(const std::string &path, const std::string &folder) {
  return path.compare(0, folder.size() + 1, folder + "/") == 0;
}

moonstow_file_kind file_kind(void *context, const char *path) {
  for (const auto &file : disk_of(context)) {
    if (file.first == path) return MOONSTOW_FILE;
    if (lies_in(file.first, path)) return MOONSTOW_DIRECTORY;
  }
  return MOONSTOW_ABSENT;
}

const char *read_file(void *context, const char *path, moonstow_sink *sink) {
  auto file = disk_of(context).find(path);
  if (file == disk_of(context).end()) return "no such file";
  for (char byte : file->second) CHECK(moonstow_emit(sink, &byte, 1));
  return nullptr;
}

const char *list_folder(void *context, const char *dir, moonstow_sink *sink) {
  for (const auto &file : disk_of(context)) {
    if (!lies_in(file.first, dir)) continue;
    std::string name = file.first.substr(strlen(dir) + 1);
    CHECK(moonstow_emit(sink, name.data(), name.size()));
  }
  return nullptr;
}

const char *write_file(void *context, const char *path, const void *bytes, size_t size) {
  if (size > 1000) return "the memory card is full";
  disk_of(context)[path].assign(static_cast<const char *>(bytes), size);
  return nullptr;
}

const char *remove_file(void *context, const char *path) {
  return disk_of(context).erase(path) ? nullptr : "no such file";
}

const char *rename_file(void *context, const char *from, const char *to) {
  Disk &disk = disk_of(context);
  if (!disk.count(from)) return "no such file";
  disk[to] = disk[from];
  return remove_file(context, from);
}

void offer_files(lua_State *L, Disk &disk, bool can_rename) {
  moonstow_files files = {};
  files.kind = file_kind;
  files.read = read_file;
  files.list = list_folder;
  files.write = write_file;
  files.remove = remove_file;
  files.rename = can_rename ? rename_file : nullptr;
  files.make_dir = [](void *, const char *) -> const char * { return nullptr; };
  moonstow_push_files(L, &files, &disk);
  lua_setglobal(L, "files");
}

void offer_actor(lua_State *L, Actor &actor) {
  const moonstow_member members[] = {
      MOONSTOW_MEMBER(Actor, position, MOONSTOW_VECTOR3),
      MOONSTOW_MEMBER(Actor, team, MOONSTOW_UINT),
  };
  moonstow_struct *type = moonstow_define_struct(L, "Actor", sizeof actor, members, COUNT(members));
  moonstow_set_after_load(
      type, [](void *loaded, void *) { static_cast<Actor *>(loaded)->dirty = true; }, nullptr);
  moonstow_push_struct(L, type, &actor);
  lua_setglobal(L, "actor");
}

void saves_to_the_hosts_files(bool can_rename) {
  Disk disk = {{"rules/actor.lua", R"(return { type = "Actor", fields = {
    { "position", "Vector3" }, { "team", "enum", values = { Red = 0, Blue = 1 } } } })"}};
  Actor actor = {{0.1F, 2, 3}, Team::blue, false};
  lua_State *L = new_host();
  offer_files(L, disk, can_rename);
  offer_actor(L, actor);
  run(L, R"(stow = moonstow.new { converters = { "rules" }, host = { files = files } }
            saves = stow:slots { dir = "card" }
            assert(saves:save("one", actor))
            assert(saves:save("one", actor)))");
  const char *stored = R"({"position":{"x":0.1,"y":2.0,"z":3.0},"team":"Blue"})";
  CHECK(disk["card/one.save"].find(stored) != std::string::npos);

  actor = Actor();
  run(L, R"(local _, message, details = saves:save("one", ("x"):rep(2000))
            assert(details.code == "IoError" and message:find("the memory card is full"), message)
            assert(select(3, saves:load("two")).code == "FileNotFound")
            assert(table.concat(saves:list(), " ") == "one")
            assert(saves:load_into("one", actor)))");
  CHECK(actor.position.x == 0.1F && actor.team == Team::blue && actor.dirty);

  disk["rules/actor.lua"] = R"(return { type = "Actor", fields = { { "team", "int" } } })";
  run(L, R"(assert(stow:reload()[1] == "rules/actor.lua")
            assert(stow:encode(actor) == '{"team":1}')
            assert(saves:delete("one")))");
  CHECK(disk.size() == 1);
  lua_close(L);
}

} // namespace

int main() {
  saves_to_the_hosts_files(true);
  saves_to_the_hosts_files(false);
  return 0;
}
