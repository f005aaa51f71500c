-- Whether two graphs with no tables as keys have the same values, metatables and sharing.
return function(a, b)
  local forth, back = {}, {}
  local function same(x, y)
    if type(x) ~= "table" or type(y) ~= "table" then
      return type(x) == type(y) and (x == y or x ~= x) and tostring(x) == tostring(y)
    elseif forth[x] or back[y] then
      return rawequal(forth[x], y)
    end
    forth[x], back[y] = y, x
    for key, value in next, x do
      if not same(value, rawget(y, key)) then
        return false
      end
    end
    for key in next, y do
      if rawget(x, key) == nil then
        return false
      end
    end
    return getmetatable(x) == getmetatable(y)
  end
  return same(a, b)
end
