-- A stack is stored by its item's name, so it outlives the mod that defines the item.
local ItemStack = rawget(_G, "ItemStack")

-- Its real metatable is hidden. This is what `getmetatable` gives for every stack.
local METHODS = getmetatable(ItemStack(""))

local MAX_COUNT_OR_WEAR = 65535

local function is_stack(object)
  return type(object) == "userdata" and rawequal(getmetatable(object), METHODS)
end

local function write(stack)
  local meta = stack:get_meta():to_table().fields
  return {
    name = stack:get_name(),
    count = stack:get_count(),
    wear = stack:get_wear(),
    meta = next(meta) and meta,
  }
end

local function read(data, live, ctx)
  local count, wear = ctx:get(data, "count", "uint", 1), ctx:get(data, "wear", "uint", 0)
  if math.max(count, wear) > MAX_COUNT_OR_WEAR then
    return nil, ("the count and the wear of a stack are at most %d"):format(MAX_COUNT_OR_WEAR)
  end
  local stack = ItemStack { name = ctx:get(data, "name", "string", ""), count = count, wear = wear }
  stack:get_meta():from_table { fields = ctx:get(data, "meta", { "map", of = "string" }) or {} }
  if live then
    live:replace(stack)
  end
  return live or stack
end

---@type moonstow.Converter
return { type = "luanti.ItemStack", match = is_stack, write = write, read = read }
