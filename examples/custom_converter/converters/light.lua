-- Adds a member of this game's own to the stock converter.
---@type moonstow.Converter
return { type = "Light", extends = "Light", fields = { { "flicker", "float" } } }
