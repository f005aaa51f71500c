-- A game loop whose converter changes while it runs.
--   main.lua          edits a copy of converters/ship.lua by itself, and ends
--   main.lua --watch  runs until Ctrl-C, while you edit converters/ship.lua
local here = arg[0]:match("^.*/") or "./"
local moonstow = require "moonstow"

local ship = { distance = 0, fuel = 100 }

local function succeeded(status)
  return status == true or status == 0 -- Lua 5.1 gives a number
end

-- Plays until the rules change or fail to, and then saves. Returns false on Ctrl-C.
local function play(stow)
  local changed, message = {}, nil
  while changed and #changed == 0 do
    if not succeeded(os.execute("sleep 0.05")) then
      return false
    end
    ship.distance, ship.fuel = ship.distance + 1, ship.fuel - 0.25
    changed, message = stow:poll()
  end
  print(changed and "Reloaded " .. table.concat(changed, ", ") or "Not reloaded: " .. message)
  local text, problem = stow:encode(ship, { type = "Ship" })
  print("  save: " .. (text or problem))
  return true
end

local function start(folder)
  local stow = moonstow.new { converters = { folder } }
  print("Watching " .. folder .. "/ship.lua")
  print("  save: " .. assert(stow:encode(ship, { type = "Ship" })))
  return stow
end

local function watch()
  local stow = start(here .. "converters")
  repeat
    local running = play(stow)
  until not running
end

local function write(path, text)
  local file = assert(io.open(path, "w"))
  assert(file:write(text))
  file:close()
end

local function edit_by_itself()
  local original = assert(io.open(here .. "converters/ship.lua"))
  local text = original:read("*a")
  original:close()
  local folder = os.tmpname()
  assert(os.remove(folder) and succeeded(os.execute(("mkdir %q"):format(folder))))
  local path = folder .. "/ship.lua"
  write(path, text)

  local stow = start(folder)
  local with_fuel = text:gsub("%-%- {", "{")
  for _, edit in ipairs {
    { "adds a field", with_fuel },
    { "misspells a kind", (with_fuel:gsub("float", "flaot")) },
    { "mends it", with_fuel },
  } do
    print("\nAn edit " .. edit[1])
    write(path, ("%s-- This edit %s.\n"):format(edit[2], edit[1]))
    play(stow)
  end
  os.remove(path)
  os.remove(folder)
end

if arg[1] == "--watch" then
  watch()
else
  edit_by_itself()
end
