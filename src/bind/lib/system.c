#include "bind/lib/system.h"

#include <string.h>

#include "bind/vm/argument.h"
#include "bind/vm/result.h"
#include "core/os/os.h"

static int read_with(lua_State *L, bool (*read)(const char *, size_t, ms_buffer *, ms_error *)) {
  const char *path = luaL_checkstring(L, 1);
  size_t count = msl_to_byte_count(L, 2);
  ms_buffer *bytes = msl_push_buffer(L);
  ms_error error;
  if (!read(path, count, bytes, &error)) return msl_failure_from(L, &error);
  msl_push_and_free(L, bytes);
  return 1;
}

static int read_file(lua_State *L) {
  return read_with(L, ms_os_read);
}

static int read_file_start(lua_State *L) {
  return read_with(L, ms_os_read_start);
}

static int list_folder(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  ms_buffer *names = msl_push_buffer(L);
  ms_error error;
  if (!ms_os_list(path, names, &error)) return msl_failure_from(L, &error);
  lua_newtable(L);
  int count = 0;
  MS_FOR_EACH_NAME(name, *names) {
    lua_pushstring(L, name);
    msl_rawseti(L, -2, ++count);
  }
  ms_buffer_free(names);
  return 1;
}

static int file_kind(lua_State *L) {
  ms_os_kind kind = MS_OS_NOTHING;
  ms_error error;
  if (!ms_os_kind_of(luaL_checkstring(L, 1), &kind, &error)) return msl_failure_from(L, &error);
  static const char *const names[] = {[MS_OS_FILE] = "file", [MS_OS_DIRECTORY] = "directory"};
  lua_pushstring(L, names[kind]);
  return 1;
}

static int file_facts(lua_State *L) {
  ms_os_facts facts;
  ms_error error;
  if (!ms_os_facts_of(luaL_checkstring(L, 1), &facts, &error)) return msl_failure_from(L, &error);
  lua_createtable(L, 0, 2);
  msl_pushint64(L, facts.size);
  lua_setfield(L, -2, "size");
  lua_pushnumber(L, facts.time);
  lua_setfield(L, -2, "time");
  return 1;
}

static int absolute_path(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  bool resolves = lua_toboolean(L, 2);
  ms_buffer *absolute = msl_push_buffer(L);
  ms_error error;
  if (!(resolves ? ms_os_resolve : ms_os_absolute)(path, absolute, &error))
    return msl_failure_from(L, &error);
  absolute->size--; // the terminator
  msl_push_and_free(L, absolute);
  return 1;
}

static int clock_seconds(lua_State *L) {
  lua_pushnumber(L, ms_os_clock());
  return 1;
}

static int sleep_for(lua_State *L) {
  ms_os_sleep((unsigned)luaL_checkinteger(L, 1));
  return 0;
}

static int is_terminal(lua_State *L) {
  lua_pushboolean(L, ms_os_is_terminal((int)luaL_checkinteger(L, 1)));
  return 1;
}

static int random_bytes(lua_State *L) {
  size_t size = msl_to_byte_count(L, 1);
  char *bytes = lua_newuserdata(L, size);
  ms_error error;
  if (!ms_os_random(bytes, size, &error)) return msl_failure_from(L, &error);
  lua_pushlstring(L, bytes, size);
  return 1;
}

void msl_open_system(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"read_file", read_file},
      {"read_file_start", read_file_start},
      {"list_folder", list_folder},
      {"file_kind", file_kind},
      {"absolute_path", absolute_path},
      {"clock", clock_seconds},
      {"random_bytes", random_bytes},
      {"sleep", sleep_for},
      {"is_terminal", is_terminal},
      {"file_facts", file_facts},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
  lua_pushliteral(L, MS_OS_SEPARATORS);
  lua_setfield(L, -2, "separators");
}
