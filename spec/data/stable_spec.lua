local fails = require "spec.support.fails"
local moonstow = require "moonstow"

describe("equal data with objects as keys", function()
  local stow, Unit, alive = moonstow.new(), {}, {}
  stow:class("Unit", Unit, { fields = { { "id", "int" }, { "gear", "any" } } })
  local named = {}
  for i = 1, 20 do
    named[i] = stow:resource("name" .. i, {})
  end

  -- Each fills `state.set`, for the ith of 20 keys.
  for how, add in pairs {
    ["their contents"] = function(state, i)
      state.set[{ id = i }] = true
    end,
    ["their fields"] = function(state, i)
      state.set[setmetatable({ id = 1, gear = { { i } } }, Unit)] = true
    end,
    ["their values"] = function(state, i)
      state.set[{}] = i % 2 == 0 and i or { { i } }
    end,
    ["their names"] = function(state, i)
      state.set[named[i]] = true
    end,
    ["their places"] = function(state, i)
      state[i] = { inner = {} }
      state.set[state[i].inner] = true
    end,
    ["what another table says of them"] = function(state, i)
      local key = {}
      state.ranks = state.ranks or {}
      state.set[key], state.ranks[key] = true, i
    end,
    ["the end of a long loop"] = function(state, i)
      local last = { id = i }
      local first = last
      for _ = 1, 60 do
        first = { first }
      end
      last.first, state.set[first] = first, state
    end,
    ["nothing, in two sets"] = function(state)
      local key = {}
      state.other = state.other or {}
      state.set[key], state.other[key] = true, true
    end,
  } do
    it("gives equal bytes if the keys differ by " .. how, function()
      local texts = {}
      for round = 1, 8 do
        local state = { set = { "mixed", with = 1, [2.5] = true } }
        for i = 1, 20 do
          add(state, (i * 7 + round) % 20 + 1)
        end
        alive[#alive + 1] = state -- so that each has other addresses
        texts[round] = assert(stow:encode(state))
        assert.are.equal(texts[1], texts[round])
      end
      assert.are.equal(texts[1], stow:encode((assert(stow:decode(texts[1])))))
    end)
  end
end)

describe("data that doubles at each level", function()
  local function doubling(levels, make)
    local value = make()
    for _ = 1, levels do
      value = make(value)
    end
    return value
  end

  local function pair(inner)
    return { inner, inner }
  end

  -- Printing up to the limit would give the place that it had come to.
  local function assert_foreseen(...)
    assert.are.equal("$", select(2, fails("LimitExceeded", ...)).path)
  end

  it("is refused from its size as JSON, and written if it fits", function()
    assert_foreseen(moonstow.json.encode(doubling(40, pair)))
    assert.are.equal(5 * 2 ^ 18 - 3, #moonstow.json.encode(doubling(18, pair)))
  end)

  for _, is_typed in ipairs { false, true } do
    it(
      "is so too if it is made of value types" .. (is_typed and " in typed places" or ""),
      function()
        local stow, Pair = moonstow.new(), {}
        stow:register {
          type = "Pair",
          value = true,
          metatable = Pair,
          write = function(value, ctx)
            local function part()
              return is_typed and ctx:write(value[1], "Pair") or value[1]
            end
            return value[1] and { a = part(), b = part() } or {}
          end,
          read = function(data, _, ctx)
            return setmetatable({ (ctx:get(data, "a", "Pair")) }, Pair)
          end,
        }
        local function make(inner)
          return setmetatable({ inner }, Pair)
        end
        assert_foreseen(stow:encode { doubling(40, make) })
        local text = assert(stow:encode { doubling(10, make) })
        assert.are.equal(2 ^ 10 - 1, select(2, text:gsub('"a"', "")))
        assert.are.equal(text, stow:encode((assert(stow:decode(text)))))
      end
    )
  end
end)
