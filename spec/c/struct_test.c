// Gives the scripts in spec/c/structs a host with native structs, as the global `host`.
#include <stdbool.h>
#include <stdint.h>

#include "host.h"

// Packed, so that no member can count on being aligned.
#pragma pack(push, 1)
typedef struct {
  bool flag;
  int32_t wide_flag;
  int8_t i8;
  uint8_t u8;
  int16_t i16;
  uint16_t u16;
  int32_t i32;
  uint32_t u32;
  int64_t i64;
  uint64_t u64;
  float single;
  double real;
  char name[8];
  float position[3];
  double precise[3];
  float bounds[6];
  int32_t loads;
} Probe;
#pragma pack(pop)

static const moonstow_member probe_members[] = {
    MOONSTOW_MEMBER(Probe, flag, MOONSTOW_BOOL),
    MOONSTOW_MEMBER(Probe, wide_flag, MOONSTOW_BOOL),
    MOONSTOW_MEMBER(Probe, i8, MOONSTOW_INT),
    MOONSTOW_MEMBER(Probe, u8, MOONSTOW_UINT),
    MOONSTOW_MEMBER(Probe, i16, MOONSTOW_INT),
    MOONSTOW_MEMBER(Probe, u16, MOONSTOW_UINT),
    MOONSTOW_MEMBER(Probe, i32, MOONSTOW_INT),
    MOONSTOW_MEMBER(Probe, u32, MOONSTOW_UINT),
    MOONSTOW_MEMBER(Probe, i64, MOONSTOW_INT),
    MOONSTOW_MEMBER(Probe, u64, MOONSTOW_UINT),
    MOONSTOW_MEMBER(Probe, single, MOONSTOW_REAL),
    MOONSTOW_MEMBER(Probe, real, MOONSTOW_REAL),
    MOONSTOW_MEMBER(Probe, name, MOONSTOW_CHARS),
    MOONSTOW_MEMBER(Probe, position, MOONSTOW_VECTOR3),
    MOONSTOW_MEMBER(Probe, precise, MOONSTOW_VECTOR3),
    MOONSTOW_MEMBER(Probe, bounds, MOONSTOW_BOUNDS),
    MOONSTOW_MEMBER(Probe, loads, MOONSTOW_INT),
};

static const moonstow_member camera_members[] = {
    MOONSTOW_MEMBER_AS("fieldOfView", Probe, single, MOONSTOW_REAL),
    MOONSTOW_MEMBER_AS("clearFlags", Probe, u8, MOONSTOW_UINT),
    MOONSTOW_MEMBER_AS("cullingMask", Probe, i32, MOONSTOW_INT),
};

static moonstow_struct *probe_type;
static moonstow_struct *camera_type;
static void *owned[256];
static size_t owned_count;

static Probe *new_probe(void) {
  CHECK(owned_count < COUNT(owned));
  owned[owned_count] = calloc(1, sizeof(Probe));
  CHECK(owned[owned_count]);
  return owned[owned_count++];
}

// Really frees it, so that a sanitizer sees any later use.
static void free_probe(Probe *probe) {
  size_t i = 0;
  while (owned[i] != probe) i++;
  owned[i] = owned[--owned_count];
  free(probe);
}

static Probe *check_probe(lua_State *L) {
  return moonstow_check_struct(L, 1, probe_type);
}

static int create(lua_State *L) {
  moonstow_push_struct(L, probe_type, new_probe());
  return 1;
}

static int push_again(lua_State *L) {
  moonstow_push_struct(L, probe_type, moonstow_to_struct(L, 1, probe_type));
  return 1;
}

static int as_camera(lua_State *L) {
  moonstow_push_struct(L, camera_type, check_probe(L));
  return 1;
}

static int destroy(lua_State *L) {
  Probe *probe = check_probe(L);
  moonstow_release_struct(L, probe_type, probe);
  moonstow_release_struct(L, camera_type, probe);
  free_probe(probe);
  return 0;
}

// Releases a handle and pushes one for the same address, as a pool would.
static int recycle(lua_State *L) {
  Probe *probe = check_probe(L);
  moonstow_release_struct(L, probe_type, probe);
  moonstow_push_struct(L, probe_type, probe);
  return 1;
}

// Moves the first to new memory, or over the second.
static int move(lua_State *L) {
  Probe *from = check_probe(L);
  Probe *to = lua_isnone(L, 2) ? new_probe() : moonstow_check_struct(L, 2, probe_type);
  *to = *from;
  moonstow_move_struct(L, probe_type, from, to);
  free_probe(from);
  return 0;
}

static int bytes(lua_State *L) {
  lua_pushlstring(L, (const char *)check_probe(L), sizeof(Probe));
  return 1;
}

// Sets values that no script could.
static int fill(lua_State *L) {
  Probe *probe = check_probe(L);
  probe->wide_flag = 256;
  probe->i64 = INT64_MIN + 1;
  probe->u64 = UINT64_MAX;
  memcpy(probe->name, "unending", sizeof probe->name);
  return 0;
}

static int add_method(lua_State *L) {
  moonstow_set_method(L, probe_type, luaL_checkstring(L, 1));
  return 0;
}

static void count_load(void *instance, void *context) {
  CHECK(context == &probe_type);
  ((Probe *)instance)->loads++;
}

static void run_script(const char *path) {
  static const luaL_Reg functions[] = {
      {"create", create},         {"push_again", push_again},
      {"as_camera", as_camera},   {"destroy", destroy},
      {"recycle", recycle},       {"move", move},
      {"bytes", bytes},           {"fill", fill},
      {"add_method", add_method},
  };
  lua_State *L = new_host();
  probe_type =
      moonstow_define_struct(L, "Probe", sizeof(Probe), probe_members, COUNT(probe_members));
  camera_type =
      moonstow_define_struct(L, "Camera", sizeof(Probe), camera_members, COUNT(camera_members));
  moonstow_set_after_load(probe_type, count_load, &probe_type);
  lua_newtable(L);
  for (size_t i = 0; i < COUNT(functions); i++) {
    lua_pushcfunction(L, functions[i].func);
    lua_setfield(L, -2, functions[i].name);
  }
  lua_setglobal(L, "host");
  CHECK_THAT(luaL_dofile(L, path) == 0, "%s", lua_tostring(L, -1));
  lua_close(L);
  while (owned_count > 0) free_probe(owned[0]);
}

int main(void) {
  run_script("spec/c/structs/handles.lua");
  run_script("spec/c/structs/plans.lua");
  return 0;
}
