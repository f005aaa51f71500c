-- Raises, with the path, unless two trees of tables hold exactly the same values.
local function difference(actual, expected)
  if type(actual) ~= "table" or type(expected) ~= "table" then
    return actual ~= expected and (": %s, not %s"):format(tostring(actual), tostring(expected))
  end
  for _, side in ipairs { expected, actual } do
    for key in pairs(side) do
      local found = (side == expected or expected[key] == nil)
        and difference(actual[key], expected[key])
      if found then
        return "." .. tostring(key) .. found
      end
    end
  end
  return false
end

return function(actual, expected)
  local found = difference(actual, expected)
  if found then
    error("wrong result at $" .. found, 2)
  end
end
