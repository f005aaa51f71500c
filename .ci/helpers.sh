# What several steps need.

# These kill processes, fail every allocation, damage every byte or run hundreds of merges. They take
# minutes, so few steps run them.
SLOWEST='process_spec|memory_faults_test|slots/damage_spec|command/merge_spec'
FEWER_SEEDS=75

# The number specs run in a locale that writes a decimal comma.
need_german_locale() {
  [[ $(locale -a) == *de_DE.utf8* ]] && return
  need_packages locales
  localedef --inputfile=de_DE --charmap=UTF-8 de_DE.UTF-8
}

run_tests() {
  need_german_locale
  need_packages jq
  tools/test -DMOONSTOW_WERROR=ON "$@"
}

# For a build that differs little from one that has had all the tests and all their random seeds.
run_lighter_tests() { MOONSTOW_SEEDS=$FEWER_SEEDS run_tests "$@" --except "$SLOWEST"; }

# build_for VM: leaves a build in build/VM.
build_for() {
  need_build_packages "$1"
  build "build/$1" all -DMOONSTOW_LUA="$1"
}

# Sets `lua55` to the folder of that Lua.
build_for_lua55() {
  need_build_packages lua5.4
  need_conda lua=5.5
  lua55=$conda
  build build/lua5.5 all -DMOONSTOW_WERROR=ON -DMOONSTOW_LTO=OFF \
    -DLUA_INCLUDE_DIR="$lua55/include" -DLUA_LIBRARY="$lua55/lib/liblua.so"
}

# run_examples INTERPRETER BUILD_DIR: runs copies, since examples write files.
run_examples() {
  local main
  cp -r examples "$scratch"
  cd "$scratch"
  for main in examples/*/main.lua; do
    case $main in examples/love/* | examples/engine/*) continue ;; esac
    echo "-- $main"
    LUA_CPATH="$root/$2/?.so;;" timeout 120 "$1" "$main"
  done
}

# use_package MODULE_DIR COMMAND: saves and loads a scene from outside the checkout.
use_package() {
  cp .ci/scene.lua "$scratch"
  cd "$scratch"
  LUA_CPATH="$1/?.so" lua5.4 scene.lua saves installed
  "$2" verify saves/installed.save
}
