# What a game ships, on each target.

# exchange_with VM NAME COMMAND...: a target's interpreter and this machine's load each other's saves.
exchange_with() {
  build_for "$1"
  LUA_CPATH="build/$1/?.so" "$1" .ci/exchange.lua "$scratch/saves" native
  timeout 600 "${@:3}"
  [[ -d $scratch/saves/$2 ]] || die "$2 left no saves"
  LUA_CPATH="build/$1/?.so" "$1" .ci/exchange.lua "$scratch/saves" native
}

# exchange_module MODULE_PATTERN INTERPRETER: after choose_target.
exchange_module() {
  exchange_with "$lua" "$target" env LUA_CPATH="$1" LUA_PATH="./?.lua" \
    "${emulator[@]}" "$2" .ci/exchange.lua "$scratch/saves" "$target"
}

use_target() {
  source tools/targets.sh
  choose_target "$1" "$2"
  prepare_tests
}

# An emulator is slow, so it runs the C tests, and the specs of files and of what is stored in them.
EMULATED='_test$|^slots/(format|basics|async)|^lib/json|^fields/kinds|^objects/values'

# test_release_in VM PACKAGE PROGRAM: the specs, with the Linux release in an interpreter of conda-forge's.
test_release_in() {
  local version=${1#lua}
  version=${version/jit/5.1}
  need_conda "$2"
  "$conda/bin/$3" -v
  # Debian's busted, and the modules that it needs.
  export LUA_INIT="package.path = package.path .. ';/usr/share/lua/$version/?.lua;/usr/share/lua/$version/?/init.lua'
    package.cpath = package.cpath .. ';$(pkg-config --variable=libdir "$1")/lua/$version/?.so'"
  MOONSTOW_EXPECT_DIRECT=true run_lighter_tests --target linux --lua "$1" \
    -DMOONSTOW_LUA_PROGRAM="$conda/bin/$3" _spec
}

step_linux() {
  (test_release_in lua5.4 lua=5.4.8 lua)
  use_target linux lua5.4
  tools/release linux lua5.4
  check_elf dist/linux-lua5.4/moonstow.so lua5.4
  exchange_module "dist/linux-lua5.4/?.so" lua5.4
}

step_linux-jit() { test_release_in luajit luajit=2.1.1744318430 luajit; }

step_macos() {
  need_build_packages luajit
  tools/release macos luajit
  check_mach_o dist/macos-luajit/moonstow.so luajit x86_64
  check_mach_o dist/macos-luajit/moonstow.so luajit arm64
}

step_windows() {
  use_target windows luajit
  trap 'wineserver --kill' EXIT
  MOONSTOW_SEEDS=$FEWER_SEEDS tools/test --target windows --lua luajit -DMOONSTOW_WERROR=ON
  tools/release windows luajit
  check_dll dist/windows-luajit/moonstow.dll
  exchange_module "dist/windows-luajit/?.dll" "$lua_dir/plain.exe"
  WINEPATH= LUA_PATH= wine dist/windows-luajit/bin/moonstow.exe verify "$scratch"/saves/native/*/plain.save
}

step_aarch64() {
  use_target aarch64 luajit
  tools/test --target aarch64 --lua luajit -DMOONSTOW_WERROR=ON "$EMULATED"
  tools/release aarch64 luajit
  check_elf dist/aarch64-luajit/moonstow.so luajit
  exchange_module "dist/aarch64-luajit/?.so" "$lua_program"
}

step_powerpc() {
  use_target powerpc lua5.4
  tools/test --target powerpc -DMOONSTOW_WERROR=ON -DMOONSTOW_LTO=OFF "$EMULATED"
  exchange_module "build/powerpc-lua5.4/?.so" "$lua_program"
}

step_web() {
  tools/test --target web -DMOONSTOW_WERROR=ON
  exchange_with lua5.4 web env MOONSTOW_EXCHANGE="$scratch/saves" tools/test-web
}
