#include "world.h"

#include <math.h>
#include <stdlib.h>

static Quat compose(Quat a, Quat b) {
  return (Quat){
      a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
      a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
      a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x,
      a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
  };
}

static Vec3 rotate(Quat q, Vec3 v) {
  Quat turned = compose(compose(q, (Quat){v.x, v.y, v.z, 0}), (Quat){-q.x, -q.y, -q.z, q.w});
  return (Vec3){turned.x, turned.y, turned.z};
}

static Vec3 stretch(Vec3 a, Vec3 b) {
  return (Vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

static void place(Transform *self) {
  static const Transform origin = {.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
  const Transform *parent = self->parent ? self->parent : &origin;
  self->dirty = self->dirty || parent->dirty;
  if (!self->dirty) return;
  Vec3 from = parent->position;
  Vec3 step = rotate(parent->rotation, stretch(parent->scale, self->local_position));
  self->position = (Vec3){from.x + step.x, from.y + step.y, from.z + step.z};
  self->rotation = compose(parent->rotation, self->local_rotation);
  self->scale = stretch(parent->scale, self->local_scale);
}

static void spin(Entity *entity, float seconds) {
  float half = entity->spinner.speed * seconds / 2;
  if (half == 0) return;
  Transform *transform = &entity->transform;
  transform->local_rotation =
      compose(transform->local_rotation, (Quat){0, sinf(half), 0, cosf(half)});
  transform->dirty = true;
  entity->spinner.steps++;
}

Entity *world_add(World *world, Transform *parent) {
  Entity *entity = malloc(sizeof *entity);
  if (!entity) return NULL;
  *entity = (Entity){
      .transform = {.local_rotation = {0, 0, 0, 1},
                    .local_scale = {1, 1, 1},
                    .parent = parent,
                    .dirty = true},
      .camera = {.field_of_view = 60, .near_plane = 0.3F, .far_plane = 1000},
      .light = {.type = POINT_LIGHT, .color = {1, 1, 1, 1}, .intensity = 1, .range = 10},
      .collider = {.size = {1, 1, 1}, .material = "Default"},
  };
  Entity **last = &world->first;
  while (*last) last = &(*last)->next;
  *last = entity;
  return entity;
}

void world_remove(World *world, Entity *entity) {
  for (Entity *other = entity->next; other; other = other->next) {
    if (other->transform.parent != &entity->transform) continue;
    other->transform.parent = entity->transform.parent;
    other->transform.dirty = true;
  }
  Entity **link = &world->first;
  while (*link != entity) link = &(*link)->next;
  *link = entity->next;
  free(entity);
}

void world_update(World *world, float seconds) {
  for (Entity *entity = world->first; entity; entity = entity->next) {
    spin(entity, seconds);
    place(&entity->transform);
  }
  for (Entity *entity = world->first; entity; entity = entity->next)
    entity->transform.dirty = false;
}
