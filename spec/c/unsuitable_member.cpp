// Compiles only if the type MEMBER suits moonstow.hpp. The CI step `cpp` tries those that must not.
#include <map>
#include <moonstow.hpp>

#ifndef MEMBER
#define MEMBER std::vector<std::array<std::string, 2>>
#endif

struct Undescribed {
  int number;
};

struct NoVector {
  std::vector<float> numbers;
};

struct Integers {
  int column, row;
};

template <> struct moonstow::Describe<Integers> : moonstow::Value<MOONSTOW_VECTOR2> {};

struct NoDefault {
  explicit NoDefault(int given) : number(given) {
  }
  int number;
};

struct Holder {
  MEMBER member;
};

template <> struct moonstow::Describe<NoVector> : moonstow::Value<MOONSTOW_VECTOR3> {};

template <> struct moonstow::Describe<NoDefault> {
  static constexpr const char *name = "NoDefault";
  static void members(Struct<NoDefault> type) {
    type.member("number", &NoDefault::number);
  }
};

template <> struct moonstow::Describe<Holder> {
  static constexpr const char *name = "Holder";
  static void members(Struct<Holder> type) {
    type.member("member", &Holder::member);
  }
};
