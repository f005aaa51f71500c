# What a released module may import and export, and how large it may be.

# A LÖVE game inflates, hashes and compares its module at every start, at about 8 ms a megabyte.
# This keeps that within one frame at 30 Hz.
LARGEST_MODULE=3000000

# check_same WHAT FOUND EXPECTED: both are lists of words, in any order.
check_same() {
  diff <(printf '%s\n' $2 | sort) <(printf '%s\n' $3 | sort) || die "unexpected $1"
}

api() { sed -nE 's/^MOONSTOW_API [^(]*[ *](\w+)\(.*/\1/p' src/moonstow.h; }

check_size() {
  (($(stat --format=%s "$1") <= LARGEST_MODULE)) || die "$1 is larger than $LARGEST_MODULE bytes"
}

# check_from_lua VM SYMBOLS: the symbols that no library was named for are all in the VM.
check_from_lua() {
  local provided
  provided=$(nm --dynamic --defined-only --without-symbol-versions --format=just-symbols "$(command -v "$1")")
  [[ $2 == *lua_gettop* ]] || die "the module's imports were not found"
  check_same "undefined symbols" "$(grep -vxFf <(grep ^lua <<<"$provided") <<<"$2")" ""
}

# check_elf MODULE VM
check_elf() {
  local symbols newest
  symbols=$(readelf --dyn-syms --wide "$1" | sed 's/\[VARIANT_PCS\]//')
  check_same libraries "$(readelf --dynamic "$1" | sed -nE 's/.*NEEDED.*\[(lib.*)\]/\1/p')" \
    "libc.so.6 libm.so.6 libpthread.so.0"
  check_same exports "$(awk '$5 == "GLOBAL" && $7 != "UND" { print $8 }' <<<"$symbols")" "$(api)"
  check_from_lua "$2" "$(awk '$5 == "GLOBAL" && $7 == "UND" && $8 !~ /@GLIBC_/ { print $8 }' <<<"$symbols")"
  newest=$(readelf --version-info "$1" | grep -oP 'GLIBC_\K[0-9.]+' | sort --version-sort | tail -n 1)
  dpkg --compare-versions "$newest" le 2.28 || die "$1 needs glibc $newest"
  check_size "$1"
}

# check_dll MODULE: for LuaJIT.
check_dll() {
  local headers
  headers=$(x86_64-w64-mingw32-objdump --private-headers "$1")
  check_same libraries "$(sed -n 's/^\tDLL Name: //p' <<<"$headers")" \
    "lua51.dll KERNEL32.dll ADVAPI32.dll bcrypt.dll msvcrt.dll"
  check_same exports "$(sed -nE 's/^\t\[ *[0-9]+\] (\w+)$/\1/p' <<<"$headers")" "$(api)"
  check_size "$1"
}

# check_mach_o MODULE VM PROCESSOR. The linker lets any symbol be undefined, for Lua's sake.
check_mach_o() {
  local dump=(llvm-objdump --macho --arch="$3" "$1")
  check_same libraries "$("${dump[@]}" --private-headers | grep -A2 'LC_LOAD_.*DYLIB' | awk '$1 == "name" { print $2 }')" \
    /usr/lib/libSystem.B.dylib
  check_same exports "$("${dump[@]}" --exports-trie | sed -nE 's/^0x\w+ +_//p')" \
    "$(api) __dso_handle _mh_dylib_header" # zig's linker adds these two
  check_from_lua "$2" "$(llvm-nm -m --arch="$3" --undefined-only "$1" |
    sed -nE '/from libSystem/d; s/.*external _?(\S+).*/\1/p')"
  [[ $3 != arm64 || $("${dump[@]}" --private-headers) == *LC_CODE_SIGNATURE* ]] ||
    die "$1 is not signed, so macOS would refuse it"
}
