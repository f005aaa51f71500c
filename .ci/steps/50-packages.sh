# What is installed works from where it is installed.

# check_types PREFIX: the editor's definitions are installed.
check_types() {
  local file
  for file in $(find types/moonstow -type f); do cmp "$file" "$1/share/moonstow/$file"; done
}

step_rock() {
  need_build_packages lua5.4
  tools/release rock
  (cd "$scratch" && quietly luarocks --lua-version 5.4 --tree "$scratch/tree" \
    install --deps-mode none "$root"/dist/rock/moonstow-*.src.rock)
  check_types "$scratch"/tree/lib/luarocks/rocks-5.4/moonstow/*
  use_package "$scratch/tree/lib/lua/5.4" "$scratch/tree/bin/moonstow"
}

# check_exports PREFIX: the module exports what the header declares, and nothing else.
check_exports() {
  diff <(nm --dynamic --defined-only --format=just-symbols "$1/lib/lua/5.4/moonstow.so" | sort) \
    <(sed -nE 's/^MOONSTOW_API [^(]*[ *](\w+)\(.*/\1/p' "$1/include/moonstow.h" | sort)
}

step_package() {
  local prefix="$scratch/a prefix"
  build_for lua5.4
  quietly cmake --install build/lua5.4 --prefix "$prefix"
  cp -r examples/engine "$scratch"
  quietly cmake -S "$scratch/engine" -B "$scratch/engine/build" -DCMAKE_PREFIX_PATH="$prefix"
  quietly cmake --build "$scratch/engine/build"
  (cd "$scratch/engine" && build/engine)
  PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs moonstow lua5.4 |
    xargs cc -o "$scratch/engine/linked" -DGAME_FOLDER='"."' examples/engine/*.c
  (cd "$scratch/engine" && ./linked >/dev/null)
  check_exports "$prefix"
  check_types "$prefix"
  PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config moonstow \
    --exact-version="$(LUA_CPATH="$prefix/lib/lua/5.4/?.so" lua5.4 -e 'print(require("moonstow").version)')"
  use_package "$prefix/lib/lua/5.4" "$prefix/bin/moonstow"
}

# check_unsuitable FLAGS...: with these, each member fails to compile, and with our own message.
check_unsuitable() {
  local member compile=(g++ -std=c++17 -fsyntax-only "$@" spec/c/unsuitable_member.cpp)
  "${compile[@]}"
  for member in 'int *' 'const int' 'long double' 'std::map<int, int>' 'std::wstring' \
    'std::vector<bool>' 'std::vector<std::optional<int>>' 'std::vector<NoDefault>' \
    'std::optional<Undescribed>' NoVector Integers; do
    "${compile[@]}" "-DMEMBER=$member" 2>"$scratch/errors" && die "$member compiles as a member"
    grep -q 'static assertion failed: moonstow: ' "$scratch/errors" || die "$(cat "$scratch/errors")"
  done
}

# As a subproject, moonstow takes the engine's Lua target and adds nothing to its install.
step_subproject() {
  need_build_packages lua5.3
  quietly cmake -S spec/subproject -B "$scratch/build"
  quietly cmake --build "$scratch/build" --parallel
  quietly cmake --install "$scratch/build" --prefix "$scratch/prefix"
  [[ $(cd "$scratch/prefix" && find . -type f) == ./bin/game ]] || die "more than the game is installed"
  "$scratch/prefix/bin/game"
}

# An exception and a Lua error meet differently when Lua is compiled as C and as C++.
step_cpp() {
  local prefix=$scratch/prefix library flags
  need_build_packages lua5.4 g++
  build_for lua5.4
  quietly cmake --install build/lua5.4 --prefix "$prefix"
  cp -r examples/cpp "$scratch"
  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
  read -ra flags < <(pkg-config --cflags moonstow lua5.4)
  g++ -std=c++17 -c -o "$scratch/compound_test.o" "${flags[@]}" spec/c/compound_test.cpp
  for library in lua5.4 lua5.4-c++; do
    quietly cmake -S "$scratch/cpp" -B "$scratch/$library" -DCMAKE_PREFIX_PATH="$prefix" \
      -DENGINE_LUA="$library"
    quietly cmake --build "$scratch/$library"
    grep -qF "lib$library.so" < <(ldd "$scratch/$library/caravan") || die "it lacks lib$library"
    "$scratch/$library/caravan"
    pkg-config --libs moonstow "$library" |
      xargs g++ -o "$scratch/compound_test" "$scratch/compound_test.o"
    "$scratch/compound_test"
  done
  check_unsuitable "${flags[@]}"
  need_conda entt=3.16
  quietly cmake -S examples/entt -B "$scratch/entt" -DCMAKE_PREFIX_PATH="$prefix;$conda"
  quietly cmake --build "$scratch/entt"
  "$scratch/entt/hunt"
}
