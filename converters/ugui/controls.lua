-- A load must not look like input from the player, so nothing here fires onValueChanged.

-- A slider notifies when a new bound clamps its value. So the other bound makes room if it must,
-- the value moves in silence, and only then does the range narrow.
local function set_min(slider, min)
  if moonstow.member(slider, "SetValueWithoutNotify") and slider.value < min then
    slider.maxValue = math.max(slider.maxValue, min)
    slider:SetValueWithoutNotify(min)
  end
  moonstow.set_member(slider, "minValue", min)
end

local function set_max(slider, max)
  if moonstow.member(slider, "SetValueWithoutNotify") and slider.value > max then
    slider.minValue = math.min(slider.minValue, max)
    slider:SetValueWithoutNotify(max)
  end
  moonstow.set_member(slider, "maxValue", max)
end

---@type moonstow.Converter[]
return {
  {
    type = "Slider",
    fields = {
      { "minValue", "float", set = set_min },
      { "maxValue", "float", set = set_max },
      { "value", "float", set = "SetValueWithoutNotify" },
    },
  },
  {
    type = "Toggle",
    fields = {
      { "isOn", "bool", set = "SetIsOnWithoutNotify" },
    },
  },
}
