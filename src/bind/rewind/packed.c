// A flat member is packed as its bytes, a struct as its members, and a string or a list as its
// count and then its contents.
#include "bind/rewind/packed.h"

#include <string.h>

#include "bind/objects/struct.h"
#include "bind/vm/result.h"

enum { HANDLE = 1, NAME, PACKED, MAX_NESTING = 100 };

static const char NO_MEMORY[] = "not enough memory";

// These return NULL, or the reason for failing. Neither runs Lua, so `instance` stays valid.
static const char *pack(ms_buffer *out, const msl_member *member, char *instance, int depth) {
  char *memory = instance + member->offset;
  const char *error = NULL;
  if (depth > MAX_NESTING) return "native structs nest too deeply";
  if (member->flat) return ms_buffer_append(out, memory, member->size) ? NULL : NO_MEMORY;
  if (member->layout) {
    for (const msl_member *inner = member->layout->members; inner && !error; inner = inner->next)
      error = pack(out, inner, memory, depth + 1);
    return error;
  }
  size_t count = 0;
  if (member->type == MSL_MEMBER_STRING) {
    msl_text text = msl_load_chars(member, instance);
    return ms_buffer_append(out, &text.size, sizeof text.size) &&
                   (!text.size || ms_buffer_append(out, text.bytes, text.size))
               ? NULL
               : NO_MEMORY;
  }
  char *items = msl_items(member, memory, &count);
  if (!ms_buffer_append(out, &count, sizeof count)) return NO_MEMORY;
  for (size_t i = 0; i < count && !error; i++)
    error = pack(out, member->item, items + i * member->item->size, depth + 1);
  return error;
}

static const char *unpack(const char **bytes, const msl_member *member, char *instance) {
  char *memory = instance + member->offset;
  const char *error = NULL;
  if (member->flat) {
    memcpy(memory, *bytes, member->size);
    *bytes += member->size;
    return NULL;
  }
  if (member->layout) {
    for (const msl_member *inner = member->layout->members; inner && !error; inner = inner->next)
      error = unpack(bytes, inner, memory);
    return error;
  }
  size_t count = 0;
  size_t live_count = 0;
  memcpy(&count, *bytes, sizeof count);
  *bytes += sizeof count;
  if (member->type == MSL_MEMBER_STRING) {
    *bytes += count;
    return msl_store_string(member, memory, (msl_text){*bytes - count, count});
  }
  char *items = msl_items(member, memory, &live_count);
  if (count != live_count) {
    // Items may have shifted, and what the host keeps in one must not pass to another.
    error = msl_resize(member, memory, 0);
    if (!error) error = msl_resize(member, memory, count);
    items = msl_items(member, memory, &live_count);
  }
  for (size_t i = 0; i < count && !error; i++)
    error = unpack(bytes, member->item, items + i * member->item->size);
  return error;
}

// The named member of a struct, or with no name the list itself. False if there is no such thing.
static bool find_member(lua_State *L, msl_member *member) {
  const msl_handle *handle = lua_isnil(L, NAME) ? msl_to_list(L, HANDLE) : msl_to_handle(L, HANDLE);
  if (!handle) return false;
  const msl_member *found =
      handle->layout ? msl_find_member(handle->layout, luaL_checkstring(L, NAME)) : handle->member;
  if (!found) return false;
  *member = *found;
  if (!handle->layout) member->offset = 0;
  return true;
}

// native.pack_member(handle, name or nil) -> bytes | nothing
static int pack_member(lua_State *L) {
  msl_member member;
  lua_settop(L, NAME);
  if (!find_member(L, &member)) return 0;
  if (member.flat) {
    char small[MSL_MAX_NUMBERS * sizeof(double)]; // making the string may release the struct
    const char *memory = msl_instance(L, lua_touserdata(L, HANDLE)) + member.offset;
    if (member.size <= sizeof small) {
      lua_pushlstring(L, memcpy(small, memory, member.size), member.size);
      return 1;
    }
  }
  ms_buffer *packed = msl_push_buffer(L);
  const char *error = pack(packed, &member, msl_instance(L, lua_touserdata(L, HANDLE)), 0);
  if (error) return luaL_error(L, "%s", error);
  msl_push_and_free(L, packed);
  return 1;
}

// native.unpack_member(handle, name or nil, bytes), with the bytes that `pack_member` gave for a
// member of the same description.
static int unpack_member(lua_State *L) {
  msl_member member;
  const char *bytes = luaL_checkstring(L, PACKED);
  luaL_argcheck(L, find_member(L, &member), HANDLE, "no such member");
  const char *error = unpack(&bytes, &member, msl_instance(L, lua_touserdata(L, HANDLE)));
  return error ? luaL_error(L, "%s", error) : 0;
}

// native.announce_struct(object) calls the host's `after_load`, if the object is a struct with one.
static int announce_struct(lua_State *L) {
  const msl_handle *handle = msl_to_handle(L, HANDLE);
  char *instance = handle && handle->layout->after_load ? msl_find_memory(handle) : NULL;
  if (instance) handle->layout->after_load(instance, handle->layout->context);
  return 0;
}

void msl_open_packed_members(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"pack_member", pack_member},
      {"unpack_member", unpack_member},
      {"announce_struct", announce_struct},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
}
