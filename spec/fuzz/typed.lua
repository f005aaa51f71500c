-- Any text loads or is refused, and a refused load leaves its target as it was.
local game = require "spec.support.game"

local stow = game.engine { limits = { bytes = 2 ^ 20, pixels = 2 ^ 16 } }
local before = assert(stow:encode(game.state(stow, 1)))

local function check_load_into(text, options)
  local state = game.state(stow, 1)
  local loaded, message, details = stow:decode_into(state, text, options)
  if loaded == nil then
    assert(details.code, message)
    assert(stow:encode(state) == before, "a failed load changed its target: " .. message)
  else
    stow:encode(state)
  end
end

local function check_load(text, type_name)
  local value, report, details = stow:decode(text, { type = type_name })
  assert(details and details.code or report.warnings)
  local again = not details and stow:encode(value, { type = type_name })
  if again then
    local _, message, problem = stow:decode(again, { type = type_name })
    assert(not problem, message)
  end
end

local later = game.state(stow, 2)

return {
  seeds = {
    assert(stow:encode(later)),
    assert(stow:encode(later.hero.sword)),
    assert(stow:encode { later.portrait, later.dice, later.odd, later.logs }),
    '{"$diff":true,"$removed":["logs"],"hero":{"$diff":true,"gold":1}}',
    '{"$root":{"a":{"$ref":1}},"$deep":[{"$id":1,"b":{"$ref":2}},[{"$list":2},{"$ref":1}]]}',
    '{"$items":[{"$type":"Vector3","$bound":true,"X":1}],"$pairs":[[{"$bytes":"/w=="},{"$number":"NaN"}]]}',
    '{"scene":{"$type":"Scene","destroyed":["door"],"objects":{"a":{"$prefab":"bat","Transform#1":{}}}},'
      .. '"hero":{"$object":"a","$component":"Transform"}}',
  },
  check = function(text)
    check_load(text)
    check_load(text, "Item")
    check_load_into(text, {})
    check_load_into(text, { strict = false, merge = true })
  end,
}
