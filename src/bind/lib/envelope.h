// Describes, unpacks and reseals the bytes of a save file.
#ifndef MSL_ENVELOPE_H
#define MSL_ENVELOPE_H

#include "bind/vm/request.h"
#include "core/cipher.h"

// Adds its functions to the table on top of the stack.
void msl_open_envelope(lua_State *L);

static inline ms_key msl_request_key(lua_State *L, int request) {
  return (ms_key){msl_request_span(L, request, "key"),
                  msl_request_userdata(L, request, "key_cache")};
}

#endif
