-- LuaJIT's binary serializer, or false on a VM that has none.
local found, buffer = pcall(require, "string.buffer")
return found and buffer
