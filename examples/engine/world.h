// The engine proper, which knows nothing of Lua or of saving.
#ifndef WORLD_H
#define WORLD_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  float x, y, z;
} Vec3;

typedef struct {
  float x, y, z, w;
} Quat;

typedef struct Transform {
  Vec3 local_position;
  Quat local_rotation;
  Vec3 local_scale;
  // These three are worked out by world_update from the local ones and the parent's.
  Vec3 position;
  Quat rotation;
  Vec3 scale;
  struct Transform *parent;
  bool dirty;
} Transform;

typedef struct {
  float field_of_view, near_plane, far_plane;
  float background[4];
} Camera;

typedef enum { SPOT_LIGHT, DIRECTIONAL_LIGHT, POINT_LIGHT } LightType;

typedef struct {
  LightType type;
  float color[4];
  float intensity, range;
} Light;

typedef struct {
  Vec3 center, size;
  uint32_t ignored_layers;
  bool is_trigger;
  char material[24];
} BoxCollider;

typedef struct {
  float speed; // radians a second, about the y axis
  uint32_t steps;
} Spinner;

typedef struct Entity {
  Transform transform;
  Camera camera;
  Light light;
  BoxCollider collider;
  Spinner spinner;
  struct Entity *next;
} Entity;

// Parents come before their children in the list.
typedef struct {
  Entity *first;
} World;

// NULL if memory runs out.
Entity *world_add(World *world, Transform *parent);

// The entity's children move up to its parent.
void world_remove(World *world, Entity *entity);

// Turns the spinners, then brings the dirty transforms and their descendants up to date.
void world_update(World *world, float seconds);

#endif
