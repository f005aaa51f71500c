-- A script with no converter of its own stores the members that Unity's serializer would.
---@type moonstow.Converter
local script = {
  type = "MonoBehaviour",
  subclasses = true,
  open = true,
  behaviour = true,
  policy = "unity",
  merge = true,
}

-- So does what a script holds, if a binding gives it this base.
---@type moonstow.Converter
local data = { type = "Serializable", subclasses = true, open = true, policy = "unity" }

return { script, moonstow.binding and data }
