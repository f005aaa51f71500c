// Native structs for C++17 hosts, described by member pointers. docs/embedding.md is its manual.
//
//   template <> struct moonstow::Describe<Slot> {
//     static constexpr const char *name = "Slot";
//     static void members(Struct<Slot> slot) {
//       slot.member("item", &Slot::item);
//       slot.member("count", &Slot::count);
//     }
//   };
//
// Lua may be compiled as C, so that its errors are long jumps, or as C++, so that they are
// exceptions. Nothing here calls Lua from a `try` that could catch one of those.
#ifndef MOONSTOW_HPP
#define MOONSTOW_HPP

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#ifndef LUA_VERSION_NUM // unless the host has included Lua's headers in its own way
#include <lua.hpp>
#endif

#include "moonstow.h"

namespace moonstow {

// Specialise it for each struct, as above, or derive it from Value.
template <class T> struct Describe {};

// For a type that is the floats or doubles of a value type, in their order:
//   template <> struct moonstow::Describe<Vec3> : moonstow::Value<MOONSTOW_VECTOR3> {};
template <moonstow_type Type> struct Value {
  static_assert(Type >= MOONSTOW_VECTOR2 && Type <= MOONSTOW_BOUNDS, "moonstow: not a value type");
  static constexpr moonstow_type value_type = Type;
};

// For a type that is N numbers of any one type, such as a vector of integers. Lua sees a list:
//   template <> struct moonstow::Describe<Cell> : moonstow::Array<int, 2> {};
template <class Number, std::size_t N> struct Array {
  static_assert(std::is_arithmetic_v<Number> && N > 0, "moonstow: an Array holds numbers");
  using numbers = std::array<Number, N>;
};

// The description of T in this state, which is made on first use.
template <class T> moonstow_struct *type_of(lua_State *L);

namespace detail {

template <class T, class = void> inline constexpr bool is_struct = false;
template <class T>
inline constexpr bool is_struct<T, std::void_t<decltype(Describe<T>::name)>> = true;

template <class T, class = void> inline constexpr bool is_value = false;
template <class T>
inline constexpr bool is_value<T, std::void_t<decltype(Describe<T>::value_type)>> = true;

template <class T, class = void> inline constexpr bool is_array = false;
template <class T>
inline constexpr bool is_array<T, std::void_t<typename Describe<T>::numbers>> = true;

template <class T, class = void> inline constexpr bool is_map = false;
template <class T> inline constexpr bool is_map<T, std::void_t<typename T::mapped_type>> = true;

template <class T>
inline constexpr bool is_real = std::is_same_v<T, float> || std::is_same_v<T, double>;

// Only a type with no float or double in it has one representation for each value.
template <class T, class = void>
inline constexpr bool has_integers = std::has_unique_object_representations_v<T>;
template <class T>
inline constexpr bool has_integers<T, std::void_t<decltype(T::x), decltype(T::y)>> =
    std::is_integral_v<decltype(T::x)> || std::is_integral_v<decltype(T::y)>;

constexpr std::size_t count_numbers(moonstow_type type) {
  if (type == MOONSTOW_BOUNDS) return 6;
  return type == MOONSTOW_VECTOR2 ? 2 : type == MOONSTOW_VECTOR3 ? 3 : 4;
}

// ---- Exceptions

// The text outlives the exception, until the thread's next one.
inline const char *keep_reason(const char *what) noexcept {
  static thread_local char reason[512];
  (void)std::snprintf(reason, sizeof reason, "%s", what);
  return reason;
}

// Null, or what `work` threw. It must not call Lua.
template <class Work> const char *attempt(Work work) noexcept {
  try {
    work();
    return nullptr;
  } catch (const std::exception &error) {
    return keep_reason(error.what());
  } catch (...) {
    return "an exception that is no std::exception";
  }
}

inline int raise(lua_State *L, const char *reason) {
  lua_pushstring(L, reason);
  return lua_error(L);
}

// ---- Shapes

template <class Container> struct Callbacks {
  static Container &of(void *container) {
    return *static_cast<Container *>(container);
  }

  static void *items(void *container, std::size_t *count, void *) noexcept {
    *count = of(container).size();
    return of(container).data();
  }

  static const char *resize(void *container, std::size_t count, void *) noexcept {
    return attempt([=] { of(container).resize(count); });
  }

  // Only containers with equal allocators may be swapped.
  static void *create(const void *like, void *) noexcept {
    return new (std::nothrow) Container(static_cast<const Container *>(like)->get_allocator());
  }
};

template <class T> struct Callbacks<std::optional<T>> {
  static_assert(std::is_nothrow_swappable_v<std::optional<T>>,
                "moonstow: a rollback moves an optional's item, so that must not throw");

  static std::optional<T> &of(void *container) {
    return *static_cast<std::optional<T> *>(container);
  }

  static void *items(void *container, std::size_t *count, void *) noexcept {
    *count = of(container).has_value();
    return *count ? std::addressof(*of(container)) : nullptr;
  }

  static const char *resize(void *container, std::size_t count, void *) noexcept {
    if (count == 0) of(container).reset();
    return count && !of(container) ? attempt([=] { of(container).emplace(); }) : nullptr;
  }

  static void *create(const void *, void *) noexcept {
    return new (std::nothrow) std::optional<T>;
  }
};

template <class Container>
inline constexpr moonstow_container callbacks = {
    Callbacks<Container>::items,
    Callbacks<Container>::resize,
    Callbacks<Container>::create,
    [](void *a, void *b, void *) noexcept {
      Callbacks<Container>::of(a).swap(Callbacks<Container>::of(b));
    },
    [](void *container, void *) noexcept { delete static_cast<Container *>(container); },
    nullptr,
};

template <moonstow_type Type, class Of = void> struct Holding {
  static constexpr moonstow_type type = Type;
  using Item = Of;
};

template <class T> constexpr moonstow_type scalar_type() {
  if constexpr (std::is_enum_v<T>) {
    return scalar_type<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return MOONSTOW_BOOL;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    return std::is_signed_v<T> ? MOONSTOW_INT : MOONSTOW_UINT;
  } else {
    static_assert(is_real<T>, "moonstow: a member must be a bool, an integer, an enum, a float, a "
                              "double, an array, a std::string, std::vector or std::optional, or "
                              "a type that has a moonstow::Describe");
    return MOONSTOW_REAL;
  }
}

// The moonstow_type of a type that has no Describe, and its items' type.
template <class T> struct Standard : Holding<scalar_type<T>()> {};
template <std::size_t N> struct Standard<char[N]> : Holding<MOONSTOW_CHARS> {};
template <class T, std::size_t N> struct Standard<T[N]> : Holding<MOONSTOW_ARRAY, T> {};
template <class T, std::size_t N> struct Standard<std::array<T, N>> : Holding<MOONSTOW_ARRAY, T> {
  static_assert(sizeof(std::array<T, N>) == N * sizeof(T), "moonstow: an array cannot be empty");
};
template <class Traits, class Allocator>
struct Standard<std::basic_string<char, Traits, Allocator>> : Holding<MOONSTOW_STRING> {};
template <class Allocator>
struct Standard<std::vector<std::byte, Allocator>> : Holding<MOONSTOW_STRING> {};
template <class T, class Allocator>
struct Standard<std::vector<T, Allocator>> : Holding<MOONSTOW_SEQUENCE, T> {
  static_assert(!std::is_same_v<T, bool>,
                "moonstow: the items of a std::vector<bool> have no address");
};
template <class T> struct Standard<std::optional<T>> : Holding<MOONSTOW_OPTIONAL, T> {};

template <class T> constexpr auto classify() {
  static_assert(std::is_same_v<T, std::remove_cv_t<T>>,
                "moonstow: a load cannot write to a const or volatile member");
  static_assert(!is_map<T>, "moonstow: a map is added with map<>(), and cannot be an item");
  if constexpr (is_value<T>) {
    constexpr std::size_t count = count_numbers(Describe<T>::value_type);
    static_assert(std::is_trivially_copyable_v<T> &&
                      (sizeof(T) == count * sizeof(float) || sizeof(T) == count * sizeof(double)),
                  "moonstow: a value type must be its floats or doubles, and nothing else");
    static_assert(!has_integers<T>, "moonstow: a value type holds floats or doubles; describe a "
                                    "vector of integers with moonstow::Array");
    return Holding<Describe<T>::value_type>{};
  } else if constexpr (is_array<T>) {
    using Items = typename Describe<T>::numbers;
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) == sizeof(Items),
                  "moonstow: an Array must be its numbers, and nothing else");
    return Holding<MOONSTOW_ARRAY, typename Items::value_type>{};
  } else if constexpr (is_struct<T>) {
    return Holding<MOONSTOW_STRUCT>{};
  } else {
    return Holding<Standard<T>::type, typename Standard<T>::Item>{};
  }
}

template <class T> using ItemOf = typename decltype(classify<T>())::Item;

template <class T> inline constexpr std::size_t count_shapes = 1 + count_shapes<ItemOf<T>>;
template <> inline constexpr std::size_t count_shapes<void> = 0;

// Writes the shape of T, and after it those of its items.
template <class T> void fill_shapes([[maybe_unused]] lua_State *L, moonstow_shape *shape) {
  constexpr moonstow_type type = decltype(classify<T>())::type;
  *shape = {type, sizeof(T), nullptr, nullptr, nullptr};
  if constexpr (type == MOONSTOW_STRUCT) shape->nested = type_of<T>(L);
  if constexpr (type == MOONSTOW_STRING || type == MOONSTOW_SEQUENCE || type == MOONSTOW_OPTIONAL)
    shape->container = &callbacks<T>;
  if constexpr (!std::is_void_v<ItemOf<T>>) {
    static_assert(decltype(classify<ItemOf<T>>())::type != MOONSTOW_OPTIONAL,
                  "moonstow: an item cannot be an optional, since a Lua list has no holes");
    static_assert(type == MOONSTOW_ARRAY || std::is_default_constructible_v<ItemOf<T>>,
                  "moonstow: a load makes items with their default constructor");
    shape->item = shape + 1;
    fill_shapes<ItemOf<T>>(L, shape + 1);
  }
}

// offsetof for a member pointer. No object is made or read.
template <class T, class Member> std::size_t offset_of(Member T::*member) {
  alignas(T) static char room[sizeof(T)];
  auto *address = std::addressof(reinterpret_cast<T *>(room)->*member);
  return static_cast<std::size_t>(reinterpret_cast<const volatile char *>(address) - room);
}

// ---- Descriptions in a state

template <class T> inline char key = 0; // its address is T's in the registry

template <class T> moonstow_struct *find_type(lua_State *L) {
  lua_pushlightuserdata(L, &key<T>);
  lua_rawget(L, LUA_REGISTRYINDEX);
  auto *type = static_cast<moonstow_struct *>(lua_touserdata(L, -1));
  lua_pop(L, 1);
  return type;
}

template <class T> void keep_type(lua_State *L, moonstow_struct *type) {
  lua_pushlightuserdata(L, &key<T>);
  lua_pushlightuserdata(L, type);
  lua_rawset(L, LUA_REGISTRYINDEX);
}

// ---- Methods

// The upper end is a power of two, which a double holds exactly.
template <class Integer> bool holds(lua_Number number) {
  using Limits = std::numeric_limits<Integer>;
  return number == std::floor(number) && number >= static_cast<lua_Number>(Limits::min()) &&
         number < std::ldexp(static_cast<lua_Number>(1), Limits::digits);
}

template <class Integer> Integer check_integer(lua_State *L, int index) {
#if LUA_VERSION_NUM >= 503
  if (lua_isinteger(L, index)) {
    lua_Integer given = lua_tointeger(L, index);
    auto narrow = static_cast<Integer>(given);
    bool fits =
        static_cast<lua_Integer>(narrow) == given && (given >= 0 || std::is_signed_v<Integer>);
    luaL_argcheck(L, fits, index, "integer out of range");
    return narrow;
  }
#endif
  lua_Number number = luaL_checknumber(L, index);
  luaL_argcheck(L, holds<Integer>(number), index, "integer out of range");
  return static_cast<Integer>(number);
}

template <class Integer> void push_integer(lua_State *L, Integer value) {
#if LUA_VERSION_NUM >= 503
  auto wide = static_cast<lua_Integer>(value);
  if (static_cast<Integer>(wide) == value && (wide >= 0 || std::is_signed_v<Integer>)) {
    lua_pushinteger(L, wide);
    return;
  }
#endif
  auto number = static_cast<lua_Number>(value);
  if (!holds<Integer>(number) || static_cast<Integer>(number) != value)
    raise(L, "the result is an integer that this Lua cannot hold exactly");
  lua_pushnumber(L, number);
}

template <class Real> Real narrow_real(lua_State *L, int index, double number) {
  luaL_argcheck(L, std::isinf(number) || !std::isinf(static_cast<Real>(number)), index,
                "number out of range");
  return static_cast<Real>(number);
}

template <class T> struct Numbers {
  static constexpr std::size_t count = count_numbers(Describe<T>::value_type);
  using Real = std::conditional_t<sizeof(T) == count * sizeof(float), float, double>;
};

template <class T>
inline constexpr bool is_text =
    std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

// A long jump may pass over the result, so that owns nothing.
template <class T> auto check_argument(lua_State *L, int index) {
  if constexpr (is_text<T>) {
    std::size_t size = 0;
    const char *bytes = luaL_checklstring(L, index, &size);
    return std::string_view(bytes, size);
  } else if constexpr (is_value<T>) {
    double numbers[Numbers<T>::count];
    typename Numbers<T>::Real reals[Numbers<T>::count];
    moonstow_check_value(L, index, decltype(classify<T>())::type, numbers);
    for (std::size_t i = 0; i < Numbers<T>::count; i++)
      reals[i] = narrow_real<typename Numbers<T>::Real>(L, index, numbers[i]);
    T value;
    std::memcpy(static_cast<void *>(&value), reals, sizeof value);
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(check_argument<std::underlying_type_t<T>>(L, index));
  } else if constexpr (std::is_same_v<T, bool>) {
    luaL_checktype(L, index, LUA_TBOOLEAN);
    return lua_toboolean(L, index) != 0;
  } else if constexpr (std::is_integral_v<T>) {
    return check_integer<T>(L, index);
  } else {
    static_assert(is_real<T>, "moonstow: a method takes bools, numbers, enums, strings and values");
    return narrow_real<T>(L, index, luaL_checknumber(L, index));
  }
}

template <class T> void push_result(lua_State *L, const T &result) {
  if constexpr (is_text<T>) {
    lua_pushlstring(L, result.data(), result.size());
  } else if constexpr (is_value<T>) {
    typename Numbers<T>::Real reals[Numbers<T>::count];
    double numbers[Numbers<T>::count];
    std::memcpy(reals, &result, sizeof reals);
    for (std::size_t i = 0; i < Numbers<T>::count; i++) numbers[i] = reals[i];
    moonstow_push_value(L, decltype(classify<T>())::type, numbers);
  } else if constexpr (std::is_enum_v<T>) {
    push_result(L, static_cast<std::underlying_type_t<T>>(result));
  } else if constexpr (std::is_same_v<T, bool>) {
    lua_pushboolean(L, result);
  } else if constexpr (std::is_integral_v<T>) {
    push_integer(L, result);
  } else {
    static_assert(is_real<T>, "moonstow: a method gives a bool, number, enum, string or value");
    lua_pushnumber(L, result);
  }
}

// Where a result waits to be pushed: a long jump would leak a std::string on the stack.
template <class T> auto &result_room() {
  static thread_local std::conditional_t<is_text<T>, std::string, T> room{};
  return room;
}

template <class T, auto Function, class Result, class... Parameters, std::size_t... I>
int call(lua_State *L, std::index_sequence<I...>) {
  using Arguments = std::tuple<decltype(check_argument<Parameters>(L, 0))...>;
  [[maybe_unused]] Arguments arguments{check_argument<Parameters>(L, static_cast<int>(I) + 2)...};
  T &self = *static_cast<T *>(moonstow_check_struct(L, 1, find_type<T>(L)));
  const char *reason = attempt([&] {
    if constexpr (std::is_void_v<Result>)
      std::invoke(Function, self, Parameters(std::get<I>(arguments))...);
    else
      result_room<Result>() = std::invoke(Function, self, Parameters(std::get<I>(arguments))...);
  });
  if (reason) return raise(L, reason);
  if constexpr (!std::is_void_v<Result>) push_result(L, result_room<Result>());
  return !std::is_void_v<Result>;
}

template <class Result, class... Parameters> struct Signature {
  template <class T, auto Function> static int method(lua_State *L) {
    return call<T, Function, std::decay_t<Result>, std::decay_t<Parameters>...>(
        L, std::index_sequence_for<Parameters...>{});
  }
};

template <class R, class Self, class... P> Signature<R, P...> signature(R (Self::*)(P...));
template <class R, class Self, class... P> Signature<R, P...> signature(R (Self::*)(P...) const);
template <class R, class Self, class... P> Signature<R, P...> signature(R (*)(Self &, P...));

// ---- Maps

template <class T, auto Member> auto &map_in(lua_State *L) {
  return static_cast<T *>(moonstow_check_struct(L, 1, find_type<T>(L)))->*Member;
}

template <class T, auto Member> int get_map(lua_State *L) {
  const auto &map = map_in<T, Member>(L);
  lua_newtable(L);
  for (const auto &[key, value] : map) {
    push_result(L, key);
    push_result(L, value);
    lua_rawset(L, -3);
  }
  return 1;
}

// Lua would turn a number into a string or the reverse, and so run two keys together.
template <class T> auto check_entry(lua_State *L, int index) {
  if constexpr (is_text<T>) luaL_checktype(L, index, LUA_TSTRING);
  if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>)
    luaL_checktype(L, index, LUA_TNUMBER);
  return check_argument<T>(L, index);
}

// The first pass raises for any entry that does not fit, before the map has changed.
template <class T, auto Member> int set_map(lua_State *L) {
  enum { TABLE = 2, KEY, VALUE };
  auto &map = map_in<T, Member>(L);
  using Map = std::remove_reference_t<decltype(map)>;
  using Key = typename Map::key_type;
  using Item = typename Map::mapped_type;
  luaL_checktype(L, TABLE, LUA_TTABLE);
  lua_settop(L, TABLE);
  for (bool storing : {false, true}) {
    if (storing) map.clear();
    for (lua_pushnil(L); lua_next(L, TABLE); lua_settop(L, KEY)) {
      auto key = check_entry<Key>(L, KEY);
      auto item = check_entry<Item>(L, VALUE);
      const char *reason = storing ? attempt([&] { map.emplace(Key(key), Item(item)); }) : nullptr;
      if (reason) return raise(L, reason);
    }
  }
  return 0;
}

} // namespace detail

// Wraps a lua_CFunction, so that a std::exception from it becomes a Lua error with its what().
// Lua's own errors are no such exceptions, and pass.
template <lua_CFunction Function> int guarded(lua_State *L) {
  const char *reason = nullptr;
  try {
    return Function(L);
  } catch (const std::exception &error) {
    reason = detail::keep_reason(error.what());
  }
  return detail::raise(L, reason);
}

// What Describe<T>::members is given. Functions are template arguments: each is a member function
// of T, or a free one whose first parameter is a reference to T.
template <class T> class Struct {
public:
  Struct(lua_State *L, moonstow_struct *type) : L_(L), type_(type) {
  }

  template <class Member, class Base> void member(const char *name, Member Base::*pointer) const {
    static_assert(!std::is_function_v<Member>, "moonstow: a function is added with method<>()");
    Member T::*own = pointer;
    moonstow_shape shapes[detail::count_shapes<Member>];
    detail::fill_shapes<Member>(L_, shapes);
    moonstow_add_member(L_, type_, name, detail::offset_of(own), shapes);
  }

  // `handle:name(...)`, which a field's `get` or `set` may name. What it throws is a Lua error.
  template <auto Function> void method(const char *name) const {
    if constexpr (std::is_convertible_v<decltype(Function), lua_CFunction>) {
      lua_pushcfunction(L_, guarded<Function>);
    } else {
      lua_CFunction body = decltype(detail::signature(Function))::template method<T, Function>;
      lua_pushcfunction(L_, body);
    }
    moonstow_set_method(L_, type_, name);
  }

  // Two methods that give and take a std::map or std::unordered_map as a table, for a field's `get`
  // and `set`. Its keys and values are of the types that a method takes.
  template <auto Member> void map(const char *getter, const char *setter) const {
    method<detail::get_map<T, Member>>(getter);
    method<detail::set_map<T, Member>>(setter);
  }

  // Called on each instance that a load has just filled. What it throws fails and undoes the load.
  template <auto Function> void check() const {
    static_assert(std::is_void_v<std::invoke_result_t<decltype(Function), const T &>>,
                  "moonstow: a check returns nothing, and fails a load by throwing");
    auto run = [](const void *instance, void *) noexcept {
      return detail::attempt([=] { std::invoke(Function, *static_cast<const T *>(instance)); });
    };
    moonstow_set_check(type_, run, nullptr);
  }

  // Called on each instance that a load wrote to, once all of the load has succeeded.
  template <auto Function> void after_load() const {
    static_assert(std::is_nothrow_invocable_v<decltype(Function), T &>,
                  "moonstow: after_load is too late to fail a load, so it must be noexcept");
    auto run = [](void *instance, void *) noexcept {
      std::invoke(Function, *static_cast<T *>(instance));
    };
    moonstow_set_after_load(type_, run, nullptr);
  }

private:
  lua_State *L_;
  moonstow_struct *type_;
};

template <class T> moonstow_struct *type_of(lua_State *L) {
  static_assert(detail::is_struct<T>, "moonstow: this type has no moonstow::Describe with a name");
  if (moonstow_struct *known = detail::find_type<T>(L)) return known;
  // It is kept before its members are added, since those may lead back to it.
  detail::keep_type<T>(L, moonstow_define_struct(L, Describe<T>::name, sizeof(T), nullptr, 0));
  lua_CFunction add_members = [](lua_State *state) {
    Describe<T>::members(Struct<T>(state, detail::find_type<T>(state)));
    return 0;
  };
  lua_pushcfunction(L, add_members);
  if (lua_pcall(L, 0, 0, 0) == 0) return detail::find_type<T>(L);
  detail::keep_type<T>(L, nullptr); // half a description would save half a struct
  lua_error(L);
  return nullptr;
}

// Each does what the function of moonstow.h with `_struct` in its name does.

template <class T> void push(lua_State *L, T *instance) {
  moonstow_push_struct(L, type_of<T>(L), instance);
}

template <class T> T *to(lua_State *L, int index) {
  return static_cast<T *>(moonstow_to_struct(L, index, type_of<T>(L)));
}

template <class T> T &check(lua_State *L, int index) {
  return *static_cast<T *>(moonstow_check_struct(L, index, type_of<T>(L)));
}

template <class T> void release(lua_State *L, const T *instance) noexcept {
  if (moonstow_struct *type = detail::find_type<T>(L)) moonstow_release_struct(L, type, instance);
}

template <class T> void move(lua_State *L, const T *from, T *to) {
  moonstow_move_struct(L, type_of<T>(L), from, to);
}

} // namespace moonstow

#endif
