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

# check_same WHAT FOUND EXPECTED: both are lists of words, in any order.
check_same() {
  diff <(printf '%s\n' $2 | sort) <(printf '%s\n' $3 | sort) || die "unexpected $1"
}

api() { sed -nE 's/^MOONSTOW_API [^(]*[ *](\w+)\(.*/\1/p' src/moonstow.h; }

check_elf() {
  local module=dist/$target-$lua/moonstow.so
  check_same libraries "$(readelf --dynamic "$module" | sed -nE 's/.*NEEDED.*\[(lib.*)\]/\1/p')" \
    "libc.so.6 libm.so.6"
  check_same exports "$("${cross}nm" --dynamic --defined-only --format=just-symbols "$module")" "$(api)"
  (($(stat --format=%s "$module") <= 1500000)) || die "$module is larger than 1.5 MB"
}

use_target() {
  source tools/targets.sh
  choose_target "$1" "$2"
  prepare_tests
}

# An emulator is slow, so it runs the C tests, and the specs of files and of what is stored in them.
EMULATED='_test$|^slots/(format|basics|async)|^lib/json|^fields/kinds|^objects/values'

step_linux() {
  use_target linux lua5.4
  tools/release linux lua5.4
  check_elf
  exchange_module "dist/linux-lua5.4/?.so" lua5.4
}

step_windows() {
  use_target windows luajit
  trap 'wineserver --kill' EXIT
  tools/test --target windows --lua luajit -DMOONSTOW_WERROR=ON
  tools/release windows luajit
  local headers
  headers=$("${cross}objdump" --private-headers dist/windows-luajit/moonstow.dll)
  check_same libraries "$(sed -n 's/^\tDLL Name: //p' <<<"$headers")" \
    "lua51.dll KERNEL32.dll ADVAPI32.dll bcrypt.dll msvcrt.dll"
  check_same exports "$(sed -nE 's/^\t\[ *[0-9]+\] (\w+)$/\1/p' <<<"$headers")" "$(api)"
  exchange_module "dist/windows-luajit/?.dll" "$lua_dir/plain.exe"
  WINEPATH= LUA_PATH= wine dist/windows-luajit/bin/moonstow.exe verify "$scratch"/saves/native/*/plain.save
}

step_aarch64() {
  use_target aarch64 luajit
  tools/test --target aarch64 --lua luajit -DMOONSTOW_WERROR=ON "$EMULATED"
  tools/release aarch64 luajit
  check_elf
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
