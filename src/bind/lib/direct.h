// What a scan reads from the VM's memory besides tables. Only for where msl_probe_tables is true.
#ifndef MSL_LIB_DIRECT_H
#define MSL_LIB_DIRECT_H

#include "bind/vm/table.h"

#if MSL_HAS_DIRECT
typedef struct {
  MSL_VM_HEADER;
  uint8_t count;
#ifdef LUA_JITLIBNAME
  const void *environment;
#endif
  const void *gray, *code, *upvalues[];
} msl_vm_closure;
#endif

// An address that the closures of one function share, or NULL for a C function.
static inline const void *msl_direct_code(lua_State *L, int index) {
#if MSL_HAS_DIRECT
  if (!lua_iscfunction(L, index)) return ((const msl_vm_closure *)lua_topointer(L, index))->code;
#endif
  (void)L, (void)index;
  return NULL;
}

// For a function that is written in Lua.
MS_INLINE void msl_prefetch_upvalues(const void *function) {
#if MSL_HAS_DIRECT
  const msl_vm_closure *closure = function;
  if (closure->count) ms_prefetch((uintptr_t)closure->upvalues[0], MS_CACHE_LINE);
#endif
  (void)function;
}

// Whether msl_direct_code tells the closures of one function from those of another.
static inline bool msl_probe_closures(lua_State *L) {
  static const char CODE[] = "local function f(n) return function() return n end end "
                             "return f(1), f(2), f";
  if (luaL_loadbuffer(L, CODE, sizeof CODE - 1, "=probe") != 0) lua_error(L);
  lua_call(L, 0, 3);
  const void *code = msl_direct_code(L, -3);
  bool is_right = code && code == msl_direct_code(L, -2) && code != msl_direct_code(L, -1);
  lua_pop(L, 3);
  return is_right;
}

// Pushes the very string that the direct reader gave, with no step of the collector.
static inline void msl_push_direct_string(lua_State *L, const msl_item *string) {
  msl_item object = {.type = MSL_ITEM_OTHER};
#if MSL_HAS_DIRECT
  const msl_vm_string *own = (const void *)(string->bytes - offsetof(msl_vm_string, bytes));
#ifdef LUA_JITLIBNAME
  object.bits = msl_vm_tagged(MSL_VM_STRING, own);
#else
  object.bits = ((msl_vm_payload){.object = own}).bits;
  object.size = own->tag == LUA_TSTRING ? MSL_VM_SHORT_STRING : MSL_VM_LONG_STRING;
#endif
#endif
  (void)string;
  msl_push_direct(L, &object);
}

#endif
