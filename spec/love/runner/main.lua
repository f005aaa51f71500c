-- `love spec/love/runner SCRIPT [ARGUMENT...]` runs a script as `luajit` would, but in LÖVE.
local arguments = love.arg.parseGameArguments(arg)
arguments[0] = table.remove(arguments, 1)
_G.arg = arguments
dofile(arguments[0])
love.event.quit()
