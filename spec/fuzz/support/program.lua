-- For texts with resources, anchors and closures: no load changes the program or gets at the OS,
-- and a refused one changes nothing.
local whole_game = require "spec.support.whole_game"

local program = {}

local stow, game = whole_game.played(whole_game.new())
local globals = require("spec.support.program").native.globals()
stow:anchor("globals", globals, { only = { "fuzzed" } })
stow:resource("floor", math.floor)

local PLAYED = assert(stow:encode(stow:anchors()))
local CLOSED = { [globals] = true, [os] = true, [io] = true, [debug] = true, [package] = true }

program.seeds = {
  PLAYED,
  '{"$anchor":"globals","$id":1,"fuzzed":'
    .. '{"$meta":{"__index":{"$ref":1}},"f":{"$resource":"floor"}}}',
  '{"$anchor":"state","$diff":true,"$removed":["volume"],"bat":{"$diff":true,"$id":1,"kind":'
    .. '{"$diff":true,"$id":2,"speed":4}},"volume":{"$ref":2},"log":[{"$int64":"1"}]}',
}

function program.is_for(text)
  return text:find '"$anchor"'
    or text:find '"$function"'
    or text:find '"$resource"'
    or text:find '"$name"'
end

local function check_reach(value, seen)
  assert(not CLOSED[value or false], "a load reached what is closed")
  if type(value) == "table" and not seen[value] then
    seen[value] = true
    check_reach(getmetatable(value), seen)
    for key, member in next, value do
      check_reach(key, seen)
      check_reach(member, seen)
    end
  end
end

local function check_load(check_outcome, bat, value, report, details)
  if not check_outcome(value, report, details) then
    assert(game.state.bat == bat and stow:encode(stow:anchors()) == PLAYED, report)
  end
  check_reach({ value, game.state, globals.fuzzed }, {})
  assert(game.state.volume == 1 and game.kinds.bat.speed == 3 and not getmetatable(game.state))
  stow:encode(stow:anchors())
  assert(stow:decode(PLAYED))
end

function program.check(text, check_outcome)
  check_load(check_outcome, game.state.bat, stow:decode(text))
  local options = { strict = false, merge = #text % 2 == 0 and "deep" }
  check_load(check_outcome, game.state.bat, stow:decode_into(game.state, text, options))
end

return program
