// Opening the module, values, and the checks on a struct's description.
#include <stdint.h>

#include "host.h"

static void opens_once(lua_State *L) {
  moonstow_open(L);
  lua_getglobal(L, "moonstow");
  CHECK(lua_gettop(L) == 2 && lua_rawequal(L, 1, 2));
  open_library(L, "package", luaopen_package);
  run(L, "assert(require 'moonstow' == moonstow)");
}

static void saves_with_four_libraries(lua_State *L) {
  run(L, "assert(not io and not os and not package and not require)\n"
         "local stow = moonstow.new()\n"
         "local text = assert(stow:encode { at = moonstow.Vector2(1, 2) })\n"
         "assert(stow:decode(text).at == moonstow.Vector2(1, 2))\n"
         "assert(stow:poll())");
}

static void exchanges_values(lua_State *L) {
  static const char *const names[] = {"Vector2", "Vector3", "Vector4", "Quaternion",
                                      "Color",   "Rect",    "Bounds"};
  static const size_t counts[] = {2, 3, 4, 4, 4, 4, 6};
  const double given[] = {0.1, 2, 3, 4, 5, 6, 7};
  for (size_t i = 0; i < COUNT(names); i++) {
    moonstow_type type = (moonstow_type)(MOONSTOW_VECTOR2 + i);
    double taken[7] = {0};
    moonstow_push_value(L, type, given);
    moonstow_check_value(L, -1, type, taken);
    for (size_t n = 0; n < COUNT(taken); n++) CHECK(taken[n] == (n < counts[i] ? given[n] : 0));
    CHECK(luaL_getmetafield(L, -1, "__name"));
    CHECK_TEXT(lua_tostring(L, -1), names[i]);
    lua_pop(L, 2);
    CHECK(lua_gettop(L) == 0);
  }
}

static int check_color(lua_State *L) {
  double color[4];
  moonstow_check_value(L, 1, MOONSTOW_COLOR, color);
  return 0;
}

static void takes_only_what_has_the_members(lua_State *L) {
  double numbers[3] = {0};
  run(L, "return { x = 1, y = 2, z = 3 }, { x = 7, y = 8 }, 'xyz', moonstow.Color()");
  lua_pushlightuserdata(L, numbers);
  for (size_t size = 0; size < 100; size++) {
    memset(lua_newuserdata(L, size), 1, size);
    CHECK(!moonstow_to_value(L, -1, MOONSTOW_VECTOR3, numbers));
    lua_pop(L, 1);
  }
  CHECK(moonstow_to_value(L, 1, MOONSTOW_VECTOR3, numbers));
  for (int i = 2; i <= 6; i++) CHECK(!moonstow_to_value(L, i, MOONSTOW_VECTOR3, numbers));
  CHECK(numbers[0] == 1 && numbers[1] == 2 && numbers[2] == 3 && lua_gettop(L) == 5);
  lua_pushcfunction(L, check_color);
  moonstow_push_value(L, MOONSTOW_VECTOR3, numbers);
  check_raises(L, 1, "Color expected, got Vector3");
}

static void lends_pixels(lua_State *L) {
  char pixels[] = "abcdef";
  size_t size = 0;
  moonstow_push_pixels(L, pixels, 6);
  CHECK(moonstow_to_pixels(L, 1, &size) == pixels && size == 6);
  lua_pushvalue(L, 1);
  lua_setglobal(L, "pixels");
  pixels[0] = 'A';
  run(L, "stow, texture = moonstow.new(), moonstow.Texture2D(2, 1, 'RGB24', pixels)\n"
         "return stow:decode(assert(stow:encode(texture)), { type = 'Texture2D' }).pixels");
  CHECK_TEXT(moonstow_to_pixels(L, 2, NULL), "Abcdef");
  CHECK(moonstow_release_pixels(L, 1) && !moonstow_release_pixels(L, 2));
  CHECK(!moonstow_to_pixels(L, 1, &size) && size == 0);
  run(L, "assert(select(2, stow:encode(texture)):find('released'))");
}

typedef struct {
  int32_t id;
  float pair[2];
  uint8_t rgb[3];
} Thing;

static int define_with(lua_State *L) {
  const moonstow_member *second = lua_touserdata(L, 1);
  const moonstow_member members[] = {MOONSTOW_MEMBER(Thing, id, MOONSTOW_INT), *second};
  moonstow_define_struct(L, lua_tostring(L, 2), sizeof(Thing), members, COUNT(members));
  return 0;
}

static void check_refused(lua_State *L, const char *name, moonstow_member member, const char *why) {
  lua_pushcfunction(L, define_with);
  lua_pushlightuserdata(L, &member);
  lua_pushstring(L, name);
  check_raises(L, 2, why);
}

static void refuses_bad_descriptions(lua_State *L) {
  static const struct {
    moonstow_member member;
    const char *why;
  } cases[] = {
      {MOONSTOW_MEMBER(Thing, pair, MOONSTOW_VECTOR3),
       "cannot define Thing.pair: expected 3 floats or 3 doubles (12 or 24 bytes), found 8 bytes"},
      {MOONSTOW_MEMBER(Thing, rgb, MOONSTOW_UINT), "expected 1, 2, 4 or 8 bytes, found 3"},
      {MOONSTOW_MEMBER(Thing, rgb, MOONSTOW_REAL), "expected a float or a double"},
      {MOONSTOW_MEMBER(Thing, id, MOONSTOW_UINT), "Thing.id: it is listed twice"},
      {MOONSTOW_MEMBER(Thing, rgb, (moonstow_type)9), "9 is no moonstow_type"},
      {{"text", MOONSTOW_CHARS, 4, 0}, "room for a terminator"},
      {{"far", MOONSTOW_INT, 13, 4}, "it ends past the struct's 16 bytes"},
      {{"far", MOONSTOW_INT, SIZE_MAX, 4}, "it ends past the struct's 16 bytes"},
      {{NULL, MOONSTOW_INT, 0, 4}, "cannot define Thing: member 2 has no name"},
  };
  for (size_t i = 0; i < COUNT(cases); i++)
    check_refused(L, "Thing", cases[i].member, cases[i].why);
  check_refused(L, "", cases[0].member, "a struct with no name");
  check_refused(L, NULL, cases[0].member, "a struct with no name");
}

static void copies_a_description(lua_State *L) {
  char name[] = "Thing";
  char member_name[] = "second";
  moonstow_member member = MOONSTOW_MEMBER_AS(member_name, Thing, pair[1], MOONSTOW_REAL);
  const moonstow_struct *type = moonstow_define_struct(L, name, sizeof(Thing), &member, 1);
  name[0] = member_name[0] = '?';
  member.offset = 0;
  Thing thing = {.pair = {1, 2}};
  moonstow_push_struct(L, type, &thing);
  lua_setglobal(L, "thing");
  run(L, "collectgarbage() assert(thing.second == 2 and tostring(thing):find('^Thing: '))");
  moonstow_push_struct(L, type, NULL);
  CHECK(lua_gettop(L) == 1 && lua_isnil(L, 1));
}

int main(void) {
  static void (*const tests[])(lua_State *) = {
      opens_once,
      exchanges_values,
      takes_only_what_has_the_members,
      refuses_bad_descriptions,
      copies_a_description,
      saves_with_four_libraries,
      lends_pixels,
  };
  for (size_t i = 0; i < COUNT(tests); i++) {
    lua_State *L = new_host();
    tests[i](L);
    lua_close(L);
  }
  return 0;
}
