rockspec_format = "3.0"
package = "moonstow"
version = "scm-1"

-- `luarocks make` builds the checkout that it is run in. `tools/release rock` packs one.
source = { url = "git+file://." }

description = {
  summary = "Game saves for Lua: a C core, and converters that reload while the game runs",
  license = "MIT",
}

supported_platforms = { "unix" }
dependencies = { "lua >= 5.1, ~= 5.2, < 5.6", "argparse >= 0.7" }

external_dependencies = {
  DEFLATE = { header = "libdeflate.h" },
  SODIUM = { header = "sodium.h" },
  SPNG = { header = "spng.h" },
}

build = {
  type = "cmake",
  variables = {
    CMAKE_INSTALL_PREFIX = "$(PREFIX)",
    CMAKE_PREFIX_PATH = "$(DEFLATE_DIR);$(SODIUM_DIR);$(SPNG_DIR)",
    -- LuaRocks takes whatever is in lib/ for Lua modules, so the static library goes elsewhere.
    CMAKE_INSTALL_LIBDIR = "static",
    LUA_INCLUDE_DIR = "$(LUA_INCDIR)",
    MOONSTOW_LUA_PROGRAM = "$(LUA)",
    MOONSTOW_MODULE_DIR = "$(LIBDIR)",
  },
}
