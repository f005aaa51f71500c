# The systems that moonstow is built for besides this one's own, for tools/release and tools/test.
# What they need comes from Debian's packages, the sources too, and zig and an old glibc from conda-forge.

sources=$PWD/build/sources
OLDEST_GLIBC=2.28

# need_source NAME [VERSION]: unpacks a source package into $sources/NAME, unless it is there.
# The system's own settings and lists stay as they are.
need_source() {
  [[ -d $sources/$1 ]] && return
  need_packages dpkg-dev
  local apt=$sources/.apt
  local get=(apt-get -qq -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$apt/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
  if [[ ! -f $apt/updated ]]; then
    mkdir -p "$apt/lists/partial"
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
      'Origin: Debian' 'Component: main' | uniq >"$apt/sources.list"
    [[ -s $apt/sources.list ]] || die "This needs Debian's package lists: run apt-get update."
    quietly "${get[@]}" update
    touch "$apt/updated"
  fi
  rm -rf "$apt/download" && mkdir "$apt/download"
  (cd "$apt/download" && quietly "${get[@]}" source --only-source "$1${2:+=$2}")
  mv "$apt"/download/*/ "$sources/$1"
  # Debian's sources of Lua expect its build to write this.
  [[ $1 != lua5.? ]] || echo '#define DEB_HOST_MULTIARCH "none"' >"$sources/$1/src/$1-deb-multiarch.h"
}

# Sets `cc`, `cross`, the prefix of the other tools, and `emulator`.
choose_toolchain() {
  cross= emulator=()
  # No other build shares a cross build's objects, so a compiler cache would only cost time.
  [[ $target == linux ]] || unset CMAKE_{C,CXX}_COMPILER_LAUNCHER
  case $target in
    linux) cc=gcc && need_build_packages "$lua" binutils ;;
    windows)
      cross=x86_64-w64-mingw32- cc=x86_64-w64-mingw32-gcc-win32 emulator=(wine)
      need_packages gcc-mingw-w64-x86-64-win32 g++-mingw-w64-x86-64-win32 lua-argparse
      ;;
    aarch64 | powerpc)
      cross=$target-linux-gnu- cc=$target-linux-gnu-gcc
      emulator=("qemu-${target/powerpc/ppc}" -L "/usr/$target-linux-gnu")
      need_packages "gcc-$target-linux-gnu" "libc6-dev-${target/aarch64/arm64}-cross"
      ;;
    macos-x86_64 | macos-arm64)
      need_conda zig=0.15
      PATH+=:$conda/bin
      need_packages llvm
      ;;
    web)
      cc=emcc && need_packages emscripten
      export NODE_PATH=/usr/share/nodejs # where only Debian's own Node.js looks for emcc's modules
      ;;
    *) die "unknown target '$target': choose linux, windows, aarch64, powerpc, macos-x86_64, macos-arm64 or web" ;;
  esac
  need_packages gcc libc6-dev make cmake pkg-config
}

build_luajit() {
  local system=Linux
  [[ $target != windows ]] || system=Windows
  quietly make --jobs "$jobs" HOST_CC=gcc CROSS="$cross" CC="${cc#"$cross"}" TARGET_SYS=$system \
    CCDEBUG= CCOPT=-O1 BUILDMODE="$([[ $target == windows ]] && echo dynamic || echo static)" \
    TARGET_SHLDFLAGS="-static-libgcc"
  if [[ $target == windows ]]; then mv luajit.exe lua.exe; else mv luajit lua; fi
}

build_lua() {
  local flags=(-O2 -w -DLUA_COMPAT_5_3)
  case $target in
    windows) flags+=(-DLUA_BUILD_AS_DLL) ;;
    web) ;;
    *) flags+=(-DLUA_USE_POSIX -DLUA_USE_DLOPEN) ;;
  esac
  printf '%s\n' l*.c | grep -vxE 'luac?\.c' | quietly xargs -n 8 -P "$jobs" "$cc" "${flags[@]}" -c
  case $target in
    windows)
      quietly "$cc" -shared -static-libgcc -o "$lua_library" ./*.o
      quietly "$cc" "${flags[@]}" -o lua.exe lua.c "$lua_library"
      ;;
    web) emar rcs "$lua_library" ./*.o ;;
    *)
      "${cross}ar" rcs "$lua_library" ./*.o
      quietly "$cc" "${flags[@]}" -Wl,-E -o lua lua.c ./*.o -lm
      ;;
  esac
}

# Builds the VM for the target, once. Sets `lua_dir`, `lua_library` and `lua_program`.
need_target_lua() {
  case $target/$lua in
    web/luajit | powerpc/luajit) die "There is no LuaJIT for $target here: choose lua5.1." ;;
    windows/luajit) lua_library=lua51.dll ;;
    windows/*) lua_library=${lua/./}.dll ;;
    */luajit) lua_library=libluajit.a ;;
    *) lua_library=liblua.a ;;
  esac
  lua_dir=$PWD/build/$target-$lua/vm
  lua_library=$lua_dir/$lua_library
  lua_program=$lua_dir/lua$([[ $target != windows ]] || echo .exe)
  [[ -f $lua_dir/built ]] && return
  need_source "$lua"
  echo "Building $lua for $target"
  rm -rf "$lua_dir" && mkdir -p "${lua_dir%/*}"
  cp -r "$sources/$lua/src" "$lua_dir"
  if [[ $lua == luajit ]]; then
    ln -sfn "$sources/luajit/dynasm" "$lua_dir/../dynasm"
    (cd "$lua_dir" && build_luajit)
  else
    (cd "$lua_dir" && build_lua)
  fi
  touch "$lua_dir/built"
}

# A module asks for the newest version of each function in the glibc that it is linked against, so
# an old one stands in for the system's at that step. Sets `old_glibc` to its root.
link_with_old_glibc() {
  need_conda "sysroot_linux-$1=$OLDEST_GLIBC"
  old_glibc=$(echo "$conda"/*/sysroot)
  target_options+=(-DCMAKE_MODULE_LINKER_FLAGS="-pthread '--sysroot=$old_glibc' '-B$old_glibc/usr/lib64' '-L$old_glibc/usr/lib64'")
}

# choose_target TARGET VM: installs what a build needs, and sets `target_options` for CMake.
choose_target() {
  target=$1 lua=$2
  build_packages "$lua" >/dev/null
  choose_toolchain
  target_options=(-DMOONSTOW_BUNDLED=ON -DMOONSTOW_LUA="$lua")
  local library
  need_source zlib 1:1.2.13.dfsg-1
  for library in libdeflate libspng libsodium zlib; do
    need_source $library
    target_options+=(-DFETCHCONTENT_SOURCE_DIR_MOONSTOW_${library^^}="$sources/$library")
  done
  case $target in
    linux) link_with_old_glibc 64; return ;;
    aarch64) link_with_old_glibc aarch64 ;;
    macos-*) # the module takes Lua from the program that loads it, so the headers will do
      need_source "$lua"
      target_options+=(-DCMAKE_TOOLCHAIN_FILE="$PWD/cmake/targets/macos.cmake"
        -DMOONSTOW_PROCESSOR="${target#macos-}" -DLUA_INCLUDE_DIR="$sources/$lua/src")
      return
      ;;
  esac
  need_target_lua
  local toolchain=$PWD/cmake/targets/$target.cmake
  [[ $target != web ]] || toolchain=$(em-config EMSCRIPTEN_ROOT)/cmake/Modules/Platform/Emscripten.cmake
  target_options+=(-DCMAKE_TOOLCHAIN_FILE="$toolchain" -DLUA_INCLUDE_DIR="$lua_dir"
    -DLUA_LIBRARY="$lua_library" -DMOONSTOW_LUA_PROGRAM="$lua_program")
}

# build_spec_module NAME SOURCE...: a C module that the specs need, beside the target's interpreter.
build_spec_module() {
  local module=$lua_dir/$1.so link=(-shared -fPIC)
  case $target in
    windows) module=$lua_dir/$1.dll link=(-shared -static-libgcc "$lua_library") ;;
    web) module=$lua_dir/$1.module.o link=(-r) ;;
  esac
  [[ -f $module ]] || quietly "$cc" -O1 -w -I"$lua_dir" -o "$module" "${@:2}" "${link[@]}"
}

# After choose_target: installs its emulator and busted, and sets their environment.
prepare_tests() {
  need_packages g++ lua-busted lua-cjson lua-filesystem
  case $target in
    linux) return ;;
    macos-*) die "Nothing here can run a program for macOS." ;;
    web) target_options+=(-DCMAKE_CROSSCOMPILING_EMULATOR=node) ;;
    windows) need_packages wine wine64 && start_wine ;;
    *) need_packages qemu-user ;;
  esac
  need_source lua-filesystem
  need_source lua-cjson
  build_spec_module lfs "$sources/lua-filesystem/src/lfs.c"
  # It defines a function that LuaJIT has gained since.
  sed "$([[ $lua != luajit ]] || echo s/luaL_setfuncs/set_functions/)" \
    "$sources/lua-cjson/lua_cjson.c" >"$lua_dir/cjson.c"
  build_spec_module cjson -I"$sources/lua-cjson" "$lua_dir/cjson.c" "$sources"/lua-cjson/{strbuf,fpconv}.c
  local version=${lua#lua}
  export LUA_PATH="$PWD/spec/support/bare/?.lua;./?.lua"
  LUA_PATH+=";/usr/share/lua/${version/jit/5.1}/?.lua;/usr/share/lua/${version/jit/5.1}/?/init.lua"
}

# Wine gets a home of its own, in UTF-8. Its server stays up through a build, and then ends.
start_wine() {
  # The specs give UTF-8 names to `io`. A game has no such setting, and neither has plain.exe.
  cp "$lua_program" "$lua_dir/plain.exe"
  cp src/launch/command.manifest "$lua_program.manifest"
  export WINEPREFIX=$PWD/build/wine WINEDEBUG=-all WINEPATH=$lua_dir LC_ALL=C.UTF-8
  export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,winedbg.exe=" DISPLAY=
  mkdir -p "$WINEPREFIX"
  wineserver --persistent=300 </dev/null &>/dev/null || true # one may be running
  # What this starts would otherwise inherit the first test's output, and hold it open.
  wine wineboot </dev/null &>/dev/null
}
