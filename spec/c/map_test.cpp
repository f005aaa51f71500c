// moonstow.hpp's maps, and its vectors of integers.
#include <map>
#include <unordered_map>

#include "host.h"
#include "moonstow.hpp"

struct Cell {
  int x, y;
};

struct Shop {
  std::map<std::string, short> stock;
  std::unordered_map<int, std::string> shelves;
  Cell cell;
  int gold;
};

template <> struct moonstow::Describe<Cell> : moonstow::Array<int, 2> {};

template <> struct moonstow::Describe<Shop> {
  static constexpr const char *name = "Shop";
  static void members(Struct<Shop> shop) {
    shop.map<&Shop::stock>("get_stock", "set_stock");
    shop.map<&Shop::shelves>("get_shelves", "set_shelves");
    shop.member("cell", &Shop::cell);
    shop.member("gold", &Shop::gold);
  }
};

static void check_start(const Shop &shop) {
  CHECK((shop.stock == std::map<std::string, short>{{"axe", 2}, {"rope", -1}}));
  CHECK(shop.shelves.size() == 1 && shop.shelves.at(7) == "top");
  CHECK(shop.cell.x == 3 && shop.cell.y == -1 && shop.gold == 5);
}

int main() {
  Shop shop{{{"axe", 2}, {"rope", -1}}, {{7, "top"}}, {3, -1}, 5};
  lua_State *L = new_host();
  moonstow::push(L, &shop);
  lua_setglobal(L, "shop");
  run(L, R"(
    stow = moonstow.new()
    stow:register { type = "Shop", fields = {
      { "stock", "map", of = "int", get = "get_stock", set = "set_stock" },
      { "shelves", "map", of = "string", get = "get_shelves", set = "set_shelves" },
      { "cell", "list", of = "int" },
      { "gold", "int" },
    } }
    text = assert(stow:encode(shop))
    assert(text:find('"stock":{"axe":2,"rope":-1}', 1, true), text)
    assert(text:find('"cell":[3,-1]', 1, true), text)
  )");

  shop = {{{"nail", 9}}, {}, {0, 0}, 0};
  run(L, "assert(stow:decode_into(shop, text))");
  check_start(shop);

  run(L, R"(
    for _, bad in ipairs {
      '{"stock":{"saw":1},"shelves":{"top":"a key of the wrong type"}}',
      '{"stock":{"saw":1,"nail":40000}}',
      '{"stock":{"saw":1},"cell":[1,2],"gold":"none"}',
    } do
      assert(not stow:decode_into(shop, bad), bad)
    end
  )");
  check_start(shop);
  lua_close(L);
}
