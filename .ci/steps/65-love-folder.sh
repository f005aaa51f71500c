# The folder that a LÖVE game ships. It comes after the ports, whose builds it uses.

step_love-folder() {
  local folder=dist/love/moonstow
  need_packages love xvfb xauth zip lua-busted lua-filesystem
  tools/release love
  diff -r types/moonstow $folder/types
  check_elf $folder/modules/linux-x64.so luajit
  check_elf $folder/modules/linux-arm64.so luajit
  check_dll $folder/modules/windows-x64.dll
  check_mach_o $folder/modules/macos-x64.so luajit x86_64
  check_mach_o $folder/modules/macos-arm64.so luajit arm64
  check_size $folder/modules/macos-x64.so
  check_size $folder/modules/macos-arm64.so

  cp -r examples/love "$scratch/sandbox"
  cp -r $folder "$scratch/sandbox"
  (cd "$scratch/sandbox" && zip -qr ../sandbox.love .)
  (cd / && env --unset=LUA_CPATH XDG_DATA_HOME="$scratch" ALSOFT_DRIVERS=null \
    timeout 300 xvfb-run --auto-servernum love "$scratch/sandbox.love" --tour) | grep "The tour is over"
  luajit "$(command -v busted)" --output=plainTerminal spec/love_folder/folder_check.lua

  use_target windows luajit
  trap 'wineserver --kill' EXIT
  local start=(timeout 120 wine "$lua_dir/plain.exe" spec/love_folder/windows.lua dist/love "Z:$scratch")
  "${start[@]}" &
  "${start[@]}"
  wait $!
  "${start[@]}"
  cmp "$scratch"/Zoë*/.moonstow/* $folder/modules/windows-x64.dll
}
