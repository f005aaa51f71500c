local moonstow = require "moonstow"

describe("many resources", function()
  it("are all stored by name, whenever they were named", function()
    local stow, values = moonstow.new(), {}
    for index = 1, 20000 do
      values[index] = stow:resource("r" .. index, { index })
    end
    local loaded = assert(stow:decode(assert(stow:encode(values))))
    local same = 0
    for index, value in ipairs(values) do
      same = same + (rawequal(value, loaded[index]) and 1 or 0)
    end
    assert.are.equal(#values, same)
  end)
end)

describe("many scans", function()
  -- LuaJIT calls no hook in compiled code.
  local it_counts = rawget(_G, "jit") and pending or it

  it_counts("each take as many instructions as the first few", function()
    local stow = moonstow.new()
    local function instructions(first, last)
      local count = 0
      debug.sethook(function()
        count = count + 1
      end, "", 100)
      for index = first, last do
        stow:resources("level" .. index, { {}, {}, {} })
      end
      debug.sethook()
      return count
    end
    local early = instructions(1, 20)
    instructions(21, 300)
    assert.is_true(instructions(301, 320) < 1.2 * early)
  end)
end)
