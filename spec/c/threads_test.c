// Two Lua states save and load at once. Build with -DMOONSTOW_SANITIZE=thread to see any race.
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <unistd.h>

#include "host.h"

enum { THREADS = 2, ROUNDS = 20 };

typedef struct {
  float position[3];
  int loads;
} Transform;

typedef struct {
  pthread_t thread;
  int number;
  const char *folder;
} Player;

static const char set_up[] = "stow = moonstow.new()\n"
                             "saves = stow:slots { dir = folder, compress = true, key = encrypted "
                             "and 'key' .. number or nil }\n"
                             "scene = stow:scene()\n"
                             "scene:add('player', { transform })\n";

static const char play_a_round[] =
    "local slot, pixels = 'slot' .. number, string.char(number):rep(4 * 16 * 16)\n"
    "local texture = moonstow.Texture2D(16, 16, 'RGBA32', pixels)\n"
    "local state = { scene = scene, texture = texture, name = 'é' .. number, third = number / 3 }\n"
    "assert(saves:save(slot, state))\n"
    "assert(saves:save_async(slot, state):wait())\n"
    "transform.position.x, state.texture, state.name, state.third = -1, nil, nil, nil\n"
    "assert(saves:load_into(slot, state))\n"
    "assert(state.texture.pixels == pixels and state.name == 'é' .. number)\n"
    "assert(state.third == number / 3 and not stow:decode('[1,]'))\n"
    "assert(stow:reload() and #moonstow.guid() == 32)\n";

static void count_load(void *instance, void *context) {
  (void)context;
  ((Transform *)instance)->loads++;
}

static void set_globals(lua_State *L, const Player *player, Transform *transform) {
  const moonstow_member member = MOONSTOW_MEMBER(Transform, position, MOONSTOW_VECTOR3);
  moonstow_struct *type = moonstow_define_struct(L, "Transform", sizeof *transform, &member, 1);
  moonstow_set_after_load(type, count_load, NULL);
  moonstow_push_struct(L, type, transform);
  lua_setglobal(L, "transform");
  lua_pushinteger(L, player->number);
  lua_setglobal(L, "number");
  lua_pushstring(L, player->folder);
  lua_setglobal(L, "folder");
  lua_pushboolean(L, MOONSTOW_CRYPTO);
  lua_setglobal(L, "encrypted");
}

static void *play(void *argument) {
  const Player *player = argument;
  Transform transform = {0};
  lua_State *L = new_host();
  set_globals(L, player, &transform);
  run(L, set_up);
  for (int round = 1; round <= ROUNDS; round++) {
    float x = (float)round / (float)(player->number + 2);
    transform.position[0] = x;
    run(L, play_a_round);
    CHECK(transform.position[0] == x && transform.loads == round);
  }
  run(L, "assert(saves:delete('slot' .. number))");
  lua_close(L);
  return NULL;
}

int main(void) {
  char folder[] = "/tmp/moonstow-threads-XXXXXX";
  CHECK(mkdtemp(folder));
  Player players[THREADS];
  for (int i = 0; i < THREADS; i++) {
    players[i] = (Player){.number = i + 1, .folder = folder};
    CHECK(pthread_create(&players[i].thread, NULL, play, &players[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++) CHECK(pthread_join(players[i].thread, NULL) == 0);
  CHECK(rmdir(folder) == 0);
  return 0;
}
