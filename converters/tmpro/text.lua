-- The font asset is not stored.
local member, set_member = moonstow.member, moonstow.set_member

local FontStyles = {
  Normal = 0,
  Bold = 1,
  Italic = 2,
  Underline = 4,
  LowerCase = 8,
  UpperCase = 16,
  SmallCaps = 32,
  Strikethrough = 64,
  Superscript = 128,
  Subscript = 256,
  Highlight = 512,
}

-- An alignment is one bit for its row and one for its column. The centre column has no suffix.
local ROWS =
  { Top = 256, [""] = 512, Bottom = 1024, Baseline = 2048, Midline = 4096, Capline = 8192 }
local COLUMNS = { Left = 1, [""] = 2, Right = 4, Justified = 8, Flush = 16, GeoAligned = 32 }
local IRREGULAR = { [""] = "Center", GeoAligned = "CenterGeoAligned" }

local Alignment = { Converted = 65535 }
for row, row_bit in pairs(ROWS) do
  for column, column_bit in pairs(COLUMNS) do
    Alignment[IRREGULAR[row .. column] or row .. column] = row_bit + column_bit
  end
end

-- A colour may be a constant that many texts share, so a channel is set on a copy.
local function copy(color)
  if type(color) == "table" and next(color) then
    local members = {}
    for key, value in next, color do
      members[key] = value
    end
    return setmetatable(members, getmetatable(color))
  elseif type(color) == "table" then
    return setmetatable({ r = color.r, g = color.g, b = color.b, a = color.a }, getmetatable(color))
  elseif getmetatable(color) == getmetatable(moonstow.Color(0, 0, 0, 0)) then
    return moonstow.Color(color.r, color.g, color.b, color.a)
  end
  return color
end

local function channel(name)
  local function get(text)
    return member(member(text, "color"), name)
  end
  local function set(text, value)
    if get(text) ~= value then
      local color = copy(member(text, "color") or {})
      set_member(color, name, value)
      -- A rollback takes the last channel from a text that had no colour.
      set_member(text, "color", (color.r or color.g or color.b or color.a) and color)
    end
  end
  return { name, "float", get = get, set = set }
end

---@type moonstow.Converter
return {
  type = "TMP_Text",
  subclasses = { "TextMeshPro", "TextMeshProUGUI" },
  fields = {
    { "text", "string" },
    { "fontSize", "float" },
    channel "r",
    channel "g",
    channel "b",
    channel "a",
    { "fontStyle", "flags", values = FontStyles, as_number = true },
    { "alignment", "enum", values = Alignment, as_number = true },
  },
}
