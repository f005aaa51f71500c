#include "bind/apply/scalars.h"

#include "bind/apply/errors.h"
#include "bind/apply/stored.h"
#include "bind/objects/wide.h"
#include <float.h>
#include <math.h>

#include "core/base64.h"
#include "core/number.h"

static const char *text_end(const msl_load *load) {
  return load->tape.text + load->tape.size;
}

bool msl_to_whole(const msl_load *load, const ms_json_node *node, bool *negative,
                  uint64_t *magnitude) {
  if (node->kind == MS_JSON_INTEGER) {
    *negative = node->integer < 0;
    *magnitude = *negative ? 0 - (uint64_t)node->integer : (uint64_t)node->integer;
    return true;
  }
  if ((node->kind != MS_JSON_REAL && node->kind != MS_JSON_HUGE) || !isfinite(node->real))
    return false;
  return ms_parse_whole(load->tape.text + node->offset, text_end(load), negative, magnitude);
}

static bool fits_double(uint64_t magnitude) {
  double nearest = (double)magnitude;
  return nearest < 0x1p64 && (uint64_t)(lua_Number)nearest == magnitude;
}

static const char INEXACT[] = "an integer that this Lua can hold exactly";

// Only LuaJIT has anything to hold it in.
static msl_result push_boxed(msl_load *load, const ms_json_node *node, bool negative,
                             uint64_t magnitude) {
  lua_State *L = load->job.L;
  uint64_t bits = negative ? 0 - magnitude : magnitude;
  msl_push_constant(&load->job, MSL_HOOK_BOX);
  lua_pushnumber(L, (lua_Number)(bits >> 32));
  lua_pushnumber(L, (lua_Number)(uint32_t)bits);
  lua_pushboolean(L, negative || magnitude <= INT64_MAX);
  lua_call(L, 3, 1);
  if (lua_isnil(L, -1) || (negative && magnitude - 1 > INT64_MAX))
    msl_mismatch(load, node, INEXACT);
  return MSL_PUSHED;
}

msl_result msl_read_number(msl_load *load, const ms_json_node *node) {
  bool negative = false;
  uint64_t magnitude = 0;
  bool is_whole = msl_to_whole(load, node, &negative, &magnitude);
  bool exact = is_whole && fits_double(magnitude);
  if (!exact && is_whole && load->keeps_digits) {
    msl_push_wide(load->job.L, (msl_wide){magnitude, negative});
    return MSL_PUSHED;
  }
  if (!exact && is_whole && load->job.runner->exact_json)
    return push_boxed(load, node, negative, magnitude);
  if (!exact && load->job.mode != MSL_MODE_JSON) msl_mismatch(load, node, INEXACT);
  lua_pushnumber(load->job.L, node->kind == MS_JSON_INTEGER ? (double)node->integer : node->real);
  return MSL_PUSHED;
}

// A mask keeps the sign that the live one is written with, if their bits are the same.
static bool is_same_mask(lua_State *L, int live, int64_t value) {
  if (!live || lua_type(L, live) != LUA_TNUMBER) return false;
  return fabs(lua_tonumber(L, live) - (double)value) == 0x1p32;
}

static bool fits_member(const msl_kind *kind, bool negative, uint64_t magnitude) {
  uint64_t greatest = UINT64_MAX >> (64 - kind->bits) >> kind->is_signed;
  if (!negative || magnitude == 0) return magnitude <= greatest;
  return kind->is_signed && kind->id != MSL_KIND_UINT && magnitude - 1 <= greatest;
}

// For a member of a cdata, which would wrap around in silence, and may hold more than a Lua number.
static msl_result push_for_member(msl_load *load, const msl_kind *kind, const ms_json_node *node,
                                  bool negative, uint64_t magnitude) {
  lua_State *L = load->job.L;
  uint64_t bits = negative ? 0 - magnitude : magnitude;
  if (kind->id == MSL_KIND_MASK) {
    if (magnitude > UINT32_MAX || !msl_kind_admits(kind, (int64_t)bits))
      return msl_mismatch(load, node, kind->expected);
    negative = kind->is_signed && (int32_t)bits < 0;
    bits = negative ? (uint64_t)(int64_t)(int32_t)bits : (uint32_t)bits;
    magnitude = negative ? 0 - bits : bits;
  }
  if (!fits_member(kind, negative, magnitude))
    return msl_mismatch(load, node, "an integer that its C member can hold");
  if (magnitude > UINT32_MAX) return push_boxed(load, node, negative, magnitude);
  msl_pushint64(L, (int64_t)bits);
  return MSL_PUSHED;
}

msl_result msl_read_integer(msl_load *load, const msl_kind *kind, const ms_json_node *node,
                            int live) {
  bool negative = false;
  uint64_t magnitude = 0;
  if (!msl_to_whole(load, node, &negative, &magnitude))
    return msl_mismatch(load, node, kind->expected);
  if (kind->bits) return push_for_member(load, kind, node, negative, magnitude);
  int64_t value = (int64_t)(negative ? 0 - magnitude : magnitude);
  bool exact = msl_holds_integer(value) || (!MSL_HAS_INTEGERS && fits_double(magnitude));
  if (magnitude > (uint64_t)INT64_MAX + negative || !exact)
    return msl_mismatch(load, node, INEXACT);
  if (!msl_kind_admits(kind, value)) return msl_mismatch(load, node, kind->expected);
  if (kind->id == MSL_KIND_MASK && is_same_mask(load->job.L, live, value)) return MSL_UNCHANGED;
  msl_pushint64(load->job.L, value);
  return MSL_PUSHED;
}

// Rounding the nearest double gives the nearest float, unless that double lies halfway between two.
double msl_to_single(const msl_load *load, const ms_json_node *node) {
  uint64_t bits = 0;
  memcpy(&bits, &node->real, sizeof bits);
  double size = fabs(node->real);
  if (!(size < 0x1.ffffffp127)) return node->real;
  if (size > FLT_MAX) return copysign(FLT_MAX, node->real);
  bool doubtful = (bits & 0x1FFFFFFF) == 0x10000000 || (size < FLT_MIN && size > 0);
  return doubtful ? ms_parse_float(load->tape.text + node->offset, text_end(load))
                  : (float)node->real;
}

static bool to_non_finite(msl_load *load, ms_json_node *node, double *value) {
  msl_stored stored;
  msl_locate(load, node, &stored);
  const ms_json_node *name = msl_marker_of(&stored, MS_MARKER_NUMBER);
  if (!name) return false;
  if (msl_key_is(load, name, MSL_TEXT("NaN"))) {
    *value = NAN;
  } else if (msl_key_is(load, name, MSL_TEXT("Infinity"))) {
    *value = INFINITY;
  } else if (msl_key_is(load, name, MSL_TEXT("-Infinity"))) {
    *value = -INFINITY;
  } else {
    msl_fail_at(load, MS_PARSE_ERROR, node,
                "the marker \"$number\" must be NaN, Infinity or -Infinity");
  }
  return true;
}

bool msl_to_real(msl_load *load, ms_json_node *node, bool single, double *value) {
  if (node->kind == MS_JSON_REAL || node->kind == MS_JSON_HUGE) {
    *value = single ? msl_to_single(load, node) : node->real;
  } else if (node->kind == MS_JSON_INTEGER) {
    *value = single ? (double)(float)node->integer : (double)node->integer;
  } else {
    return to_non_finite(load, node, value);
  }
  return true;
}

bool msl_decode_base64(msl_load *load, const ms_json_node *node, ms_error *error) {
  load->bytes.size = 0;
  if (ms_base64_decode(&load->bytes, ms_json_string(&load->tape, node), node->size, error))
    return true;
  if (error->code == MS_LIMIT_EXCEEDED) msl_raise_memory(&load->job);
  return false;
}

msl_result msl_read_base64(msl_load *load, const ms_json_node *node) {
  const ms_buffer *bytes = &load->bytes;
  ms_error error;
  if (msl_decode_base64(load, node, &error)) {
    lua_pushlstring(load->job.L, bytes->size ? bytes->data : "", bytes->size);
    return MSL_PUSHED;
  }
  lua_pushstring(load->job.L, error.message);
  return msl_complain(load, MS_FIELD_MAP_FAILED, node);
}

msl_result msl_read_string(msl_load *load, ms_json_node *node, const char *expected) {
  if (node->kind == MS_JSON_STRING) {
    msl_push_text(load, node);
    return MSL_PUSHED;
  }
  msl_stored stored;
  msl_locate(load, node, &stored);
  const ms_json_node *bytes = msl_marker_of(&stored, MS_MARKER_BYTES);
  return bytes ? msl_read_base64(load, bytes) : msl_mismatch(load, node, expected);
}

msl_result msl_read_real(msl_load *load, const msl_kind *kind, ms_json_node *node) {
  double value = 0;
  if (!msl_to_real(load, node, kind && kind->single, &value))
    return msl_mismatch(load, node, "a number");
  if (kind && kind->bits && msl_overflows_float(value))
    return msl_mismatch(load, node, MSL_FITS_FLOAT);
  bool loses_digits = node->kind == MS_JSON_INTEGER && msl_holds_integer(node->integer) &&
                      !(kind && kind->single) &&
                      (value >= 0x1p63 || (int64_t)value != node->integer);
  loses_digits ? msl_pushint64(load->job.L, node->integer) : lua_pushnumber(load->job.L, value);
  return MSL_PUSHED;
}

bool msl_push_scalar(msl_load *load, ms_json_node *node) {
  msl_stored stored;
  msl_locate(load, node, &stored);
  if (msl_has_marker(&stored, MS_MARKER_NUMBER))
    return msl_read_real(load, NULL, node) == MSL_PUSHED;
  if (msl_has_marker(&stored, MS_MARKER_BYTES))
    return msl_read_string(load, node, "a string") == MSL_PUSHED;
  if (node->kind < MS_JSON_ARRAY) msl_push_leaf(load, node);
  return node->kind < MS_JSON_ARRAY;
}
