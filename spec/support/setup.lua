-- The LuaJIT of Debian 12 can miscompile `pairs` and crash, as src/bind/lib/chunks.c explains.
if jit then
  jit.off()
end

if os.getenv("MOONSTOW_EAGER_GC") then
  collectgarbage("setpause", 0)
  collectgarbage("setstepmul", 1000)
end

if os.getenv("MOONSTOW_SLICED") then
  require("moonstow")._require("moonstow.transfer").decode = require("spec.support.sliced").decode
end
