// Fails allocations for memory_faults.lua: Lua's through its allocator, and the library's through
// the linker's --wrap.
#include <stdatomic.h>

#include "scenario.h"

static struct {
  atomic_long count;  // of allocations since arming
  atomic_long chosen; // 0 when disarmed
  atomic_bool from_then;
  atomic_long live; // blocks that the library holds
  lua_Alloc lua_allocate;
  size_t refused_size; // of Lua's last request, if it was refused
} faults;

static bool fails(void) {
  long chosen = faults.chosen;
  if (chosen == 0) return false;
  long count = ++faults.count;
  return faults.from_then ? count >= chosen : count == chosen;
}

static void *counted(void *block) {
  faults.live += block != NULL;
  return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
void *__real_libdeflate_alloc_compressor(int level);
void *__real_libdeflate_alloc_decompressor(void);
void *__real_spng_ctx_new(int flags);

void *__wrap_malloc(size_t size) {
  return fails() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
  return fails() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
  if (!block) return __wrap_malloc(size);
  return fails() ? NULL : __real_realloc(block, size);
}

void __wrap_free(void *block) {
  faults.live -= block != NULL;
  __real_free(block);
}

void *__wrap_libdeflate_alloc_compressor(int level) {
  return fails() ? NULL : __real_libdeflate_alloc_compressor(level);
}

void *__wrap_libdeflate_alloc_decompressor(void) {
  return fails() ? NULL : __real_libdeflate_alloc_decompressor();
}

void *__wrap_spng_ctx_new(int flags) {
  return fails() ? NULL : __real_spng_ctx_new(flags);
}

// Only a power cut could tell a real sync from this, and thousands of them take minutes.
int __wrap_fsync(int file) {
  (void)file;
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// Lua relies on shrinking to succeed. From 5.2 on it also collects and asks again after a refusal,
// which would hide the fault unless that request failed too.
static void *allocate(void *context, void *block, size_t old_size, size_t size) {
  if (size > (block ? old_size : 0)) {
    bool is_retry = LUA_VERSION_NUM > 501 && faults.chosen && size == faults.refused_size;
    faults.refused_size = !is_retry && fails() ? size : 0;
    if (is_retry || faults.refused_size) return NULL;
  }
  return faults.lua_allocate(context, block, old_size, size);
}

// faults.call(n, from_then, f) -> whether allocation n was reached, then the results of pcall(f)
static int call(lua_State *L) {
  void *context = NULL;
  long chosen = (long)luaL_checkinteger(L, 1);
  faults.lua_allocate = lua_getallocf(L, &context);
  faults.from_then = lua_toboolean(L, 2);
  faults.count = 0;
  faults.refused_size = 0;
  lua_setallocf(L, allocate, context);
  faults.chosen = chosen;
  int status = lua_pcall(L, 0, 3, 0);
  faults.chosen = 0;
  lua_setallocf(L, faults.lua_allocate, context);
  lua_pushboolean(L, faults.count >= chosen);
  lua_replace(L, 1);
  lua_pushboolean(L, status == 0);
  lua_replace(L, 2);
  return lua_gettop(L);
}

int main(void) {
  static const luaL_Reg functions[] = {{"call", call}, {NULL, NULL}};
  run_scenario("spec/c/memory_faults.lua", functions);
  CHECK_THAT(faults.live == 0, "%ld blocks leaked", (long)faults.live);
  return 0;
}
