-- Notes every table that a value leads to. The result raises unless each of those very tables has
-- the same metatable and members again. A value type may have been replaced by an equal one.
local graphs = require "spec.support.graphs"

local function is_same(a, b)
  return graphs.identical(a, b) or (type(a) == "userdata" and a == b)
end

local function assert_unchanged(object, note)
  assert(getmetatable(object) == note.metatable, note.path .. " has another metatable")
  for _, members in ipairs { object, note.members } do
    for key in next, members do
      if not is_same(note.members[key], rawget(object, key)) then
        error(("%s.%s has changed"):format(note.path, tostring(key)), 0)
      end
    end
  end
end

-- `get_view` gives the value. Its root and the root's `scene` may be new tables each time.
-- The second result lists the tables.
return function(get_view)
  local view, notes, queue = get_view(), {}, {}
  local function meet(value, path)
    if type(value) == "table" and not notes[value] then
      notes[value] = { path = path, metatable = getmetatable(value), members = {} }
      queue[#queue + 1] = value
    end
  end
  meet(view, "$")
  for _, object in ipairs(queue) do
    local note = notes[object]
    for key, value in next, object do
      note.members[key] = value
      meet(key, note.path)
      meet(value, note.path:sub(-80) .. "." .. tostring(key))
    end
  end
  return function()
    local now = get_view()
    if view.scene then
      assert_unchanged(now.scene, notes[view.scene])
      now.scene = view.scene
    end
    for _, object in ipairs(queue) do
      assert_unchanged(object == view and now or object, notes[object])
    end
  end,
    queue
end
