-- LuaJIT's boxed numbers and arrays of numbers. Another Lua loads them as numbers and lists.
---@type any
local ffi -- it is required once the first of them is met

-- As LuaJIT prints them. A file can name no other ctype.
local ELEMENTS = {
  bool = "boolean",
  char = "number",
  double = "number",
  float = "number",
  int = "number",
  int64_t = "wide",
  short = "number",
  uint64_t = "wide",
  ["unsigned char"] = "number",
  ["unsigned int"] = "number",
  ["unsigned short"] = "number",
  ["signed char"] = "number",
}

local MOST_DIMENSIONS = 8

local function declaration_of(value)
  return (
    tostring(ffi.typeof(value)):match("^ctype<(.*)>$"):gsub("const ", ""):gsub("volatile ", "")
  )
end

-- The type of the elements, and the length of each dimension; "?" for that of a VLA.
local function parse(declaration)
  local element, brackets = declaration:match("^([%w_ ]-) ?(%f[%[%z].*)$")
  local lengths = {}
  local rest = (brackets or ""):gsub("%[([%d?]%d*)%]", function(length)
    lengths[#lengths + 1] = tonumber(length) or #lengths == 0 and length == "?" and length or -1
    return ""
  end)
  return rest == "" and #lengths <= MOST_DIMENSIONS and ELEMENTS[element] and element, lengths
end

local function elements_of(value, element)
  local size = ffi.sizeof(value)
  local copy = ffi.new(element .. "[?]", size / ffi.sizeof(element))
  ffi.copy(
    copy,
    declaration_of(value):find("%]$") and value or ffi.new(element .. "[1]", value),
    size
  )
  return copy, size / ffi.sizeof(element)
end

local function write(value)
  ffi = ffi or require "ffi"
  local declaration = declaration_of(value)
  local element, lengths = parse(declaration)
  local elements, count = elements_of(value, element)
  local numbers = moonstow.json.array()
  for i = 1, count do
    numbers[i] = elements[i - 1]
  end
  return { ctype = lengths[1] and ffi.typeof(declaration) or declaration, numbers = numbers }
end

local function fits(number, element)
  local sort = type(number)
  if ELEMENTS[element] ~= "wide" then
    return sort == ELEMENTS[element]
  end
  return sort == "number" or sort == "cdata" and declaration_of(number):find("^u?int64_t$")
end

-- How many of the first dimension there are, or nil if the numbers do not fill the array.
local function rows_of(lengths, count)
  local per_row = 1
  for i = 2, #lengths do
    per_row = per_row * lengths[i]
  end
  local rows = lengths[1] == "?" and count / per_row or lengths[1] or 1
  return per_row > 0 and rows % 1 == 0 and rows * per_row == count and rows or nil
end

local function read(data, existing)
  local has_ffi, ctype, numbers = rawget(_G, "jit") ~= nil, data.ctype, data.numbers
  ffi = ffi or has_ffi and moonstow._require("moonstow.base.objects").ffi()
  local declaration = type(ctype) == "cdata" and declaration_of(ctype) or tostring(ctype)
  local element, lengths = parse(declaration)
  -- Only the marker `$ctype` can ask for an array, since a load guards that.
  element = not (has_ffi and lengths[1] and type(ctype) ~= "cdata") and element
  local rows = element and type(numbers) == "table" and rows_of(lengths, #numbers)
  if not rows then
    return nil, "expected a ctype of numbers, and as many numbers as it holds"
  elseif not has_ffi then
    return lengths[1] and numbers or numbers[1]
  end
  local elements = ffi.new(element .. "[?]", #numbers)
  for i, number in ipairs(numbers) do
    if not fits(number, element) then
      return nil, ("number %d is no %s"):format(i, element)
    end
    elements[i - 1] = number
    if element ~= "float" and elements[i - 1] ~= number and number == number then
      return nil, ("number %d is out of the range of %s"):format(i, element)
    end
  end
  if not lengths[1] then
    return ffi.new(element, elements[0])
  end
  local size = #numbers * ffi.sizeof(element)
  local is_alike = type(existing) == "cdata" and declaration_of(existing) == declaration
  local array = is_alike and ffi.sizeof(existing) == size and existing
    or lengths[1] == "?" and ffi.new(declaration, rows)
    or ffi.new(declaration)
  ffi.copy(array, elements, size)
  return array
end

return { type = "ffi.Numbers", write = write, read = read }
