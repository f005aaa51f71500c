# The specs on each Lua, and saves that move between them.

step_lua5.4() { MOONSTOW_EXPECT_DIRECT=true run_tests; }
step_luajit() { MOONSTOW_EXPECT_DIRECT=true run_tests --lua luajit; }

step_lua5.3() { run_lighter_tests --lua lua5.3 -DMOONSTOW_LTO=OFF; }
step_lua5.1() { run_lighter_tests --lua lua5.1 -DMOONSTOW_LTO=OFF; }

# busted's C modules are not packaged for 5.5, so the C tests and the examples stand in for it.
step_lua5.5() {
  build_for_lua55
  find lua converters -name '*.lua' -print0 | xargs -0 -n1 "$lua55/bin/luac" -p
  ctest --test-dir build/lua5.5 --output-on-failure --no-tests=error --label-regex '^c$' \
    --exclude-regex "$SLOWEST" --parallel "$jobs"
  run_examples "$lua55/bin/lua" build/lua5.5
}

# In the second pass each VM finds the saves of all the others.
step_exchange() {
  local vms=(lua5.4 luajit lua5.3 lua5.1) vm pass
  for vm in "${vms[@]}"; do build_for "$vm"; done
  build_for_lua55
  ln -s "$lua55/bin/lua" "$scratch/lua5.5"
  for pass in first second; do
    echo "-- $pass pass"
    for vm in "${vms[@]}" lua5.5; do
      PATH=$scratch:$PATH LUA_CPATH="build/$vm/?.so" "$vm" .ci/scene.lua "$scratch/saves" "$vm"
    done
  done
  exchange_coroutines lua5.4 luajit
  exchange_coroutines luajit lua5.5
  exchange_coroutines lua5.5 lua5.3
  exchange_coroutines lua5.3 lua5.4
}

# exchange_coroutines WRITER READER
exchange_coroutines() {
  local -x PATH=$scratch:$PATH MOONSTOW_SEEDS=200
  LUA_CPATH="build/$1/?.so" "$1" spec/vm/coroutines.lua write |
    LUA_CPATH="build/$2/?.so" "$2" spec/vm/coroutines.lua read
}

# A Lua whose numbers have 32 bits must refuse the integers that it cannot hold.
step_lua32() {
  source tools/targets.sh
  need_build_packages lua5.4
  need_source lua5.4
  local vm=$scratch/lua32
  cp -r "$sources/lua5.4/src" "$vm"
  sed -i 's/define LUA_32BITS.*/define LUA_32BITS 1/' "$vm/luaconf.h"
  rm "$vm/luac.c"
  quietly gcc -O1 -w -DLUA_USE_LINUX -Wl,-E -o "$vm/lua" "$vm"/l*.c -lm -ldl
  build "$vm/build" moonstow_module -DLUA_INCLUDE_DIR="$vm" -DCMAKE_BUILD_TYPE=Debug -DMOONSTOW_LTO=OFF
  LUA_CPATH="$vm/build/?.so" "$vm/lua" spec/vm/small_numbers.lua
}
