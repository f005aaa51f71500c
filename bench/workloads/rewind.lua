-- What a game writes by hand to rewind its state in place, and a frame of play for `actors`.
local rewind = {}

-- A shallow copy of each table that `root` leads to, by table.
function rewind.copy(root)
  local copies, queue, count, at = { [root] = true }, { root }, 1, 1
  while queue[at] do
    local live, copy = queue[at], {}
    for key, value in next, live do
      copy[key] = value
      if type(value) == "table" and not copies[value] then
        count = count + 1
        copies[value], queue[count] = true, value
      end
    end
    copies[live], at = copy, at + 1
  end
  return copies
end

function rewind.put_back(copies)
  for live, copy in next, copies do
    for key in next, live do
      if copy[key] == nil then
        live[key] = nil
      end
    end
    for key, value in next, copy do
      live[key] = value
    end
  end
  return true
end

-- All the actors move, and a few lose an item.
function rewind.play(state)
  for index, actor in ipairs(state.actors) do
    actor.pos.x, actor.pos.y = actor.pos.x + actor.vel.x, actor.pos.y + actor.vel.y
    if index % 100 == 0 then
      table.remove(actor.bag)
    end
  end
end

return rewind
