# Builds that look for faults.

# run_sanitized NAME SANITIZERS [PATTERN]
run_sanitized() {
  need_packages clang libclang-rt-dev
  CC=clang CXX=clang++ CFLAGS=-O1 run_tests --build "build/$1" -DCMAKE_BUILD_TYPE=Debug \
    -DMOONSTOW_SANITIZE="$2" "${@:3}"
}

step_asan() { MOONSTOW_EXPECT_DIRECT=true run_sanitized asan address,undefined --except process_spec; }

# The direct reader again, with a collector that takes a step at nearly every allocation.
step_eager-gc() {
  MOONSTOW_EAGER_GC=1 MOONSTOW_EXPECT_DIRECT=true \
    run_sanitized asan address,undefined '^(capture|data|fields|objects|scenes|transfer)/'
}

# The specs of loading again, with each load in the smallest steps that it has.
step_sliced() { MOONSTOW_SLICED=1 run_tests '^(fields|game|objects|prefabs|scenes|transfer|unknown|versions)/'; }

step_tsan() { run_sanitized tsan thread threads_test; }

# Without what is optional: the direct reader of tables, and libsodium.
step_minimal() {
  MOONSTOW_EXPECT_DIRECT=false run_lighter_tests --build build/minimal -DMOONSTOW_DIRECT=OFF \
    -DMOONSTOW_CRYPTO=OFF -DMOONSTOW_LTO=OFF
  [[ $(ldd build/minimal/moonstow.so) != *sodium* ]] || die "the module still links libsodium"
}

step_fuzz() { tools/fuzz --brief; }
