-- `was` names what others write: capitals in Flax, the m_ members in Unity's JsonUtility.
local x = { "x", "float", was = "X" }
local y = { "y", "float", was = "Y" }
local z = { "z", "float", was = "Z" }
local w = { "w", "float", was = "W" }

local function doubled(extent)
  local size = {}
  for _, axis in ipairs { "x", "y", "z" } do
    local half = moonstow.member(extent, axis)
    size[axis] = type(half) == "number" and half * 2 or half
  end
  return size
end

---@type moonstow.Converter[]
return {
  { type = "Vector2", value = true, fields = { x, y } },
  { type = "Vector3", value = true, fields = { x, y, z } },
  { type = "Vector4", value = true, fields = { x, y, z, w } },
  { type = "Quaternion", value = true, fields = { x, y, z, w } },
  {
    type = "Color",
    value = true,
    fields = {
      { "r", "float", was = "R" },
      { "g", "float", was = "G" },
      { "b", "float", was = "B" },
      { "a", "float", was = "A" },
    },
  },
  {
    type = "Rect",
    value = true,
    fields = { x, y, { "width", "float" }, { "height", "float" } },
  },
  {
    type = "Bounds",
    value = true,
    fields = {
      { "center", "Vector3", was = "m_Center" },
      { "size", "Vector3", was = { m_Extent = doubled } },
    },
  },
}
