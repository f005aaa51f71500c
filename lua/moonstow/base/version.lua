-- Versions such as "2.0.0" and "2022.3.1f1". Only the leading dotted numbers count.
local version = {}

local function numbers_of(text)
  local numbers = {}
  for digits in tostring(text):match("^v?([%d.]*)"):gmatch("%d+") do
    numbers[#numbers + 1] = tonumber(digits)
  end
  return numbers
end

---@param text any
---@return boolean
function version.is_valid(text)
  return #numbers_of(text) > 0
end

---@param actual any
---@param least string
---@return boolean
function version.at_least(actual, least)
  local have = numbers_of(actual)
  for i, wanted in ipairs(numbers_of(least)) do
    if (have[i] or 0) ~= wanted then
      return (have[i] or 0) > wanted
    end
  end
  return true
end

return version
