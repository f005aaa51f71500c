// The parts of loading a scene that read no values: matching its stored objects and components with
// the live ones. Lua spawns, despawns and keeps the books.
#ifndef MSL_APPLY_SCENES_H
#define MSL_APPLY_SCENES_H

#include "bind/apply/stored.h"
#include "bind/scene/components.h"

// The member of a scene that maps ids to objects. NULL in a diff that has none.
ms_json_node *msl_objects_of(msl_load *load, const msl_stored *scene);

// Pushes the scene's order, and returns its position.
int msl_push_order(msl_load *load, int scene);

// Spawns the objects that only the file has, unless that has been done.
void msl_open_scene(msl_load *load, const msl_stored *stored, int scene);

// Whether the order has the id at `key`. `*at` is where to look first, and then where it is.
bool msl_find_object(msl_load *load, ms_json_node *objects, ms_json_node *key, int order,
                     int64_t *at);

// The live components of one object, at the end of `load->components`.
typedef struct {
  size_t first, count;
} msl_component_range;

// Pushes those of the stored object, which is at `at` in the order.
msl_component_range msl_open_object(msl_load *load, const msl_stored *object, int order,
                                    int64_t at);

// The live component that a stored one is to fill. If there is none, pushes the function that
// takes it, or nil; and the plan by which to make it first, or nil.
const msl_component *msl_component_for(msl_load *load, msl_component_range range, int scene,
                                       const ms_json_node *id, ms_json_node *key, size_t position);

// Makes a component that its object lacks, and hands it to the function on top of the stack, which
// it pops. The component is filled in its turn, so that anything can refer to it before that.
void msl_make_component(msl_load *load, msl_plan *plan, ms_json_node *node);

// For a reference that comes before the component that the load is to make. `scene_load` is the
// position of the scene's record in the session. Returns whether it has now been made.
bool msl_make_ahead(msl_load *load, int scene_load, const ms_json_node *id,
                    const ms_json_node *key);

// Tells the scene at `scene` which components the file has for the object whose key is `id`.
void msl_tell_stored_keys(msl_load *load, int scene, ms_json_node *id);

#endif
