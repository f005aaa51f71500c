// One description of each struct serves scripts and saves alike. The names are those of the stock
// converters, which skip the members that this engine does not have.
#include "scripting.h"

#include <lauxlib.h>
#include <moonstow.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const moonstow_member transform_members[] = {
    MOONSTOW_MEMBER(Transform, position, MOONSTOW_VECTOR3),
    MOONSTOW_MEMBER(Transform, rotation, MOONSTOW_QUATERNION),
    MOONSTOW_MEMBER_AS("localPosition", Transform, local_position, MOONSTOW_VECTOR3),
    MOONSTOW_MEMBER_AS("localRotation", Transform, local_rotation, MOONSTOW_QUATERNION),
    MOONSTOW_MEMBER_AS("localScale", Transform, local_scale, MOONSTOW_VECTOR3),
    MOONSTOW_MEMBER(Transform, dirty, MOONSTOW_BOOL), // for scripts: no converter lists it
};

static const moonstow_member camera_members[] = {
    MOONSTOW_MEMBER_AS("fieldOfView", Camera, field_of_view, MOONSTOW_REAL),
    MOONSTOW_MEMBER_AS("nearClipPlane", Camera, near_plane, MOONSTOW_REAL),
    MOONSTOW_MEMBER_AS("farClipPlane", Camera, far_plane, MOONSTOW_REAL),
    MOONSTOW_MEMBER_AS("backgroundColor", Camera, background, MOONSTOW_COLOR),
};

static const moonstow_member light_members[] = {
    MOONSTOW_MEMBER(Light, type, MOONSTOW_INT),
    MOONSTOW_MEMBER(Light, color, MOONSTOW_COLOR),
    MOONSTOW_MEMBER(Light, intensity, MOONSTOW_REAL),
    MOONSTOW_MEMBER(Light, range, MOONSTOW_REAL),
};

static const moonstow_member collider_members[] = {
    MOONSTOW_MEMBER(BoxCollider, center, MOONSTOW_VECTOR3),
    MOONSTOW_MEMBER(BoxCollider, size, MOONSTOW_VECTOR3),
    MOONSTOW_MEMBER_AS("excludeLayers", BoxCollider, ignored_layers, MOONSTOW_UINT),
    MOONSTOW_MEMBER_AS("isTrigger", BoxCollider, is_trigger, MOONSTOW_BOOL),
    MOONSTOW_MEMBER_AS("sharedMaterial", BoxCollider, material, MOONSTOW_CHARS),
};

static const moonstow_member spinner_members[] = {
    MOONSTOW_MEMBER(Spinner, speed, MOONSTOW_REAL),
    MOONSTOW_MEMBER(Spinner, steps, MOONSTOW_UINT),
};

#define COMPONENT(Type, field, members)                                                            \
  { #Type, sizeof(Type), offsetof(Entity, field), members, COUNT(members) }

enum { TRANSFORM }; // its place below, and an Entity's first member
static const struct {
  const char *name;
  size_t size;
  size_t offset;
  const moonstow_member *members;
  size_t count;
} components[] = {
    COMPONENT(Transform, transform, transform_members),
    COMPONENT(Camera, camera, camera_members),
    COMPONENT(Light, light, light_members),
    COMPONENT(BoxCollider, collider, collider_members),
    COMPONENT(Spinner, spinner, spinner_members),
};

// The upvalue of each function in `engine`.
typedef struct {
  World *world;
  moonstow_struct *types[COUNT(components)];
} Binding;

static Binding *binding_of(lua_State *L) {
  return lua_touserdata(L, lua_upvalueindex(1));
}

// engine.add([parent_transform]) -> { Transform = ..., Camera = ..., ... }
static int add(lua_State *L) {
  const Binding *binding = binding_of(L);
  Transform *parent =
      lua_isnoneornil(L, 1) ? NULL : moonstow_check_struct(L, 1, binding->types[TRANSFORM]);
  char *entity = (char *)world_add(binding->world, parent);
  if (!entity) return luaL_error(L, "not enough memory");
  lua_newtable(L);
  for (size_t i = 0; i < COUNT(components); i++) {
    moonstow_push_struct(L, binding->types[i], entity + components[i].offset);
    lua_setfield(L, -2, components[i].name);
  }
  return 1;
}

// engine.remove(transform)
static int remove_entity(lua_State *L) {
  const Binding *binding = binding_of(L);
  Entity *entity = moonstow_check_struct(L, 1, binding->types[TRANSFORM]);
  for (size_t i = 0; i < COUNT(components); i++) {
    moonstow_release_struct(L, binding->types[i], (char *)entity + components[i].offset);
  }
  world_remove(binding->world, entity);
  return 0;
}

// engine.update(seconds)
static int update(lua_State *L) {
  world_update(binding_of(L)->world, (float)luaL_checknumber(L, 1));
  return 0;
}

static void mark_dirty(void *transform, void *context) {
  (void)context;
  ((Transform *)transform)->dirty = true;
}

void scripting_open(lua_State *L, World *world) {
  static const luaL_Reg functions[] = {{"add", add}, {"remove", remove_entity}, {"update", update}};
  Binding *binding = lua_newuserdata(L, sizeof *binding);
  binding->world = world;
  for (size_t i = 0; i < COUNT(components); i++) {
    binding->types[i] = moonstow_define_struct(L, components[i].name, components[i].size,
                                               components[i].members, components[i].count);
  }
  moonstow_set_after_load(binding->types[TRANSFORM], mark_dirty, NULL);

  lua_newtable(L);
  for (size_t i = 0; i < COUNT(functions); i++) {
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, functions[i].func, 1);
    lua_setfield(L, -2, functions[i].name);
  }
  lua_setglobal(L, "engine");
  lua_pop(L, 1);
}
