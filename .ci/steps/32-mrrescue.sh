# A real LÖVE game, saved in mid-action and resumed by a fresh process, and by a patched copy.

step_mrrescue() {
  need_packages love xvfb xauth mrrescue unzip
  build_for luajit
  local game=$scratch/mrrescue shots=$scratch/love/mrrescue role
  (($(wc -l <spec/love/mrrescue/quick_save.lua) <= 3))
  unzip -q /usr/share/games/mrrescue/mrrescue.love -d "$game"
  cp spec/love/mrrescue/*.lua "$game"
  echo 'require "scripted_player"' >>"$game/main.lua"
  for role in save load patched; do
    [[ $role != patched ]] || patch_mrrescue "$game"
    XDG_DATA_HOME=$scratch ALSOFT_DRIVERS=null LUA_CPATH="$root/build/luajit/?.so;;" \
      timeout 300 xvfb-run --auto-servernum love "$game" $role
  done
  if cmp -s "$shots/saved.png" "$shots/save.png"; then die "nothing moved after the save"; fi
  cmp "$shots/save.png" "$shots/load.png"
  cmp "$shots/save.png" "$shots/patched.png"
}

# None of these shows in the frames that are played, so the picture must stay the same.
patch_mrrescue() {
  sed -i -e '1i PATCHED = true' \
    -e 's/^NO_CASUALTIES_MESSAGES = {/& { "A NEW MESSAGE" },/' \
    -e 's/"splash", "tangram", "lovesplashpixel", "howto",//; s/"enemy_healthbar",/& "howto", "lovesplashpixel", "tangram", "splash",/' \
    "$1/resources.lua"
  sed -i 's/function() self.alive = false end/function() self.alive, self.patched = false, "yes" end/' \
    "$1/particles.lua"
  sed -i 's/^local AXIS_COOLDOWN = 0.2/local AXIS_COOLDOWN = 0.3/' "$1/main.lua"
}
