// The frame of a scene, which goes through its stored objects and their components.
#ifndef MSL_APPLY_SCENE_FRAME_H
#define MSL_APPLY_SCENE_FRAME_H

#include "bind/apply/instance.h"

msl_result msl_begin_scene(msl_load *load, const msl_instance_start *start);

#endif
