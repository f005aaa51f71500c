-- The parent is not stored. Under one, the local values win, because they are applied last.
---@type moonstow.Converter
return {
  type = "Transform",
  fields = {
    { "position", "Vector3" },
    { "rotation", "Quaternion" },
    { "localPosition", "Vector3" },
    { "localRotation", "Quaternion" },
    { "localScale", "Vector3" },
  },
}
