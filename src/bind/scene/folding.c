#include "bind/scene/folding.h"

#include "bind/vm/result.h"
#include "core/fold.h"

static const char NAME[] = "moonstow.folding";

static int free_folding(lua_State *L) {
  ms_folding_free(lua_touserdata(L, 1));
  return 0;
}

// Pushes an empty folding, and then the buffer for its text.
static ms_folding *push_empty(lua_State *L) {
  ms_folding *folding = msl_push_owner(L, sizeof *folding, NAME, free_folding);
  folding->has_one_number_type = !MSL_HAS_INTEGERS;
  msl_push_buffer(L);
  return folding;
}

static bool keep_if(lua_State *L, bool is_folded) {
  if (is_folded) {
    msl_push_and_free(L, lua_touserdata(L, -1));
    lua_remove(L, -2);
  } else {
    ms_buffer_free(lua_touserdata(L, -1));
    ms_folding_free(lua_touserdata(L, -2));
    lua_pop(L, 2);
  }
  return is_folded;
}

bool msl_push_folding(lua_State *L, const ms_json_tape *tape, const ms_index *index,
                      bool keeps_targets) {
  ms_folding *folding = push_empty(L);
  folding->keeps_targets = keeps_targets;
  return keep_if(L, ms_fold(folding, tape, index, lua_touserdata(L, -1)));
}

// native.fold(text) -> folding, folded text | nothing
static int fold(lua_State *L) {
  size_t size = 0;
  const char *text = luaL_checklstring(L, 1, &size);
  ms_folding *folding = push_empty(L);
  ms_json_options options = {.max_bytes = SIZE_MAX, .max_depth = SIZE_MAX};
  ms_json_tape tape = {0};
  ms_index index = {0};
  ms_error error;
  bool is_folded = ms_json_parse(&tape, text, size, 0, &options, &error) &&
                   ms_index_tape(&index, &tape, &error) &&
                   ms_fold(folding, &tape, &index, lua_touserdata(L, -1));
  ms_index_free(&index);
  ms_json_tape_free(&tape);
  return keep_if(L, is_folded) ? 2 : 0;
}

// native.unfold(folding, text, max_bytes) -> text | nil
static int unfold(lua_State *L) {
  const ms_folding *folding = luaL_checkudata(L, 1, NAME);
  ms_span text;
  text.at = luaL_checklstring(L, 2, &text.size);
  lua_Number limit = luaL_checknumber(L, 3);
  ms_buffer *out = msl_push_buffer(L);
  bool fits = ms_unfold(folding, text, limit < INT32_MAX ? (size_t)limit : INT32_MAX, out);
  fits ? msl_push_and_free(L, out) : lua_pushnil(L);
  ms_buffer_free(out);
  return 1;
}

// native.folded_ids(folding) -> for each group, the ids of the objects that its stand-in replaces
static int folded_ids(lua_State *L) {
  const ms_folding *folding = luaL_checkudata(L, 1, NAME);
  lua_newtable(L);
  for (size_t i = 0; i < MS_COUNT(ms_group, folding->groups); i++) {
    lua_newtable(L);
    msl_rawseti(L, -2, i + 1);
  }
  for (size_t i = 0; i < MS_COUNT(ms_folded, folding->objects); i++) {
    ms_folded object = MS_ARRAY(ms_folded, folding->objects)[i];
    ms_span id = ms_folded_field(folding, object, 0);
    msl_rawgeti(L, -1, object.group + 1);
    lua_pushlstring(L, id.at, id.size);
    msl_rawseti(L, -2, msl_rawlen(L, -2) + 1);
    lua_pop(L, 1);
  }
  return 1;
}

void msl_open_folding(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"fold", fold},
      {"unfold", unfold},
      {"folded_ids", folded_ids},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
  lua_pushliteral(L, MS_FOLD_MARK);
  lua_setfield(L, -2, "fold_mark");
}
