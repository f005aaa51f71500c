-- Any text is refused with its place, or gives a value whose own text reads back the same.
local json = require("moonstow").json

local function check_round_trip(value)
  local text, message, details = json.encode(value)
  if not text then -- a number too large for a double is read as infinite
    return assert(details.code == "SerializationFailed", message)
  end
  assert(json.encode((json.decode(text))) == text)
  assert(json.encode((json.decode(json.encode(value, { pretty = true })))) == text)
end

local function decodes(text, relaxed)
  local value, message, details = json.decode(text, { relaxed = relaxed })
  if value == nil then
    local is_inexact = message:find("an integer that this Lua can hold exactly", 1, true)
    local has_place = (details.code == "ParseError" or is_inexact) and details.line
    assert(details.code == "LimitExceeded" or has_place, message)
    return false
  end
  check_round_trip(value)
  return true
end

return {
  seeds = {
    '{"a":[1,-0.0,2.5e-300,9007199254740993,18446744073709551616],"b":{},"c":[[],null,true,false]}',
    '["\\u00e9\\ud83d\\ude00\\n\\/","é漢😀","a string that is longer than one vector register"]',
    '\239\187\191{ /* a */ "a": [NaN, -Infinity,], // b\r\n}',
    '\255\254[\0"\0=\216\0\222"\0]\0',
    "[2.2250738585072011e-308,1.00000000000000011102230246251565404236316680908203125]",
  },
  check = function(text)
    local strict, relaxed = decodes(text, false), decodes(text, true)
    assert(relaxed or not strict, "relaxed reading refused strict JSON")
  end,
}
