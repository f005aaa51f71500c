-- What it costs to start an engine, and to keep a folder of 100 scripts live.
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"

local SCRIPTS, FIELDS = 100, 10
local FRAME_SECONDS, FRAMES = 1 / 60, 3600
local RELOADS = 10000

local function script(number, edit)
  local fields = {}
  for i = 1, FIELDS do
    fields[i] = ('    { "member%d", "%s" },\n'):format(i, i % 3 == 0 and "Vector3" or "float")
  end
  local format = 'return {\n  type = "Type%d",\n  fields = {\n%s    { "edit%d", "int" },\n  },\n}\n'
  return format:format(number, table.concat(fields), edit)
end

-- A trial over a folder of scripts, the engine that watches it, and a function that edits one.
local function project(count)
  local folder, edits, trial = new_folder(), 0, {}
  for number = 1, count do
    folder:write(("type%03d.lua"):format(number), script(number, edits))
  end
  local stow = moonstow.new { converters = { folder.root } }
  function trial.check()
    assert(stow:describe("Type1").fields[FIELDS + 1] == "edit" .. edits)
  end
  function trial.finish()
    folder:remove()
  end
  return trial,
    stow,
    function()
      edits = edits + 1
      folder:write("type001.lua", script(1, edits))
    end
end

local function new_engine()
  return {
    subject = moonstow.new,
    check = function(stow)
      assert(stow:describe("Camera"))
    end,
  }
end

local function reload_one()
  local trial, stow, edit = project(SCRIPTS)
  trial.prepare = edit
  function trial.subject()
    assert(#assert(stow:reload()) == 1)
  end
  return trial
end

-- A minute of frames. The engine's clock skips the rest of each frame, and otherwise runs true.
local function idle_poll()
  local native = moonstow._require("moonstow.native")
  local clock, skipped = native.clock, 0
  function native.clock()
    return clock() + skipped
  end
  local trial, stow = project(SCRIPTS)
  function trial.subject()
    for _ = 1, FRAMES do
      skipped = skipped + FRAME_SECONDS
      assert(#assert(stow:poll()) == 0)
    end
  end
  return trial
end

local function heap_kilobytes()
  for _ = 1, 3 do
    collectgarbage()
  end
  return collectgarbage("count")
end

-- Times an edit, a reload and a save, once the heap has been seen to stay flat over many of them.
local function reload_memory()
  local trial, stow, edit = project(1)
  function trial.subject()
    edit()
    assert(stow:reload())
    assert(stow:encode({ member1 = 1 }, { type = "Type1" }))
  end
  local function heap_after(reloads)
    for _ = 1, reloads do
      trial.subject()
    end
    return heap_kilobytes()
  end
  local before = heap_after(100)
  local after = heap_after(RELOADS)
  io.stderr:write(
    ("Lua heap: %.0f kB, and %.0f kB after %d reloads\n"):format(before, after, RELOADS)
  )
  assert(jit or after < before * 1.05, "the heap grows") -- LuaJIT's also holds its traces
  return trial
end

return {
  { name = "reload: moonstow.new", setup = new_engine },
  { name = "reload: 1 of 100 scripts", setup = reload_one, targets = { seconds = 0.01 } },
  {
    name = "reload: 3,600 idle polls at 60 Hz",
    setup = idle_poll,
    targets = { seconds = FRAMES * 20e-6 },
  },
  { name = "reload: edit, reload and save", setup = reload_memory },
}
