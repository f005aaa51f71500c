-- Pieces of messages.
local wording = {}

local LONGEST_NAME = 80 -- bytes

-- "a Vector3", "an Image".
---@param name string
---@return string
function wording.with_article(name)
  return (name:find("^[AEIOUaeiou]") and "an " or "a ") .. name
end

-- At most `size` bytes of UTF-8 text, with no character cut in two.
---@param text string
---@param size integer
---@return string
function wording.shortened(text, size)
  while size > 0 and text:find("^[\128-\191]", size + 1) do
    size = size - 1
  end
  return text:sub(1, size)
end

-- A name from a file, made safe to show.
---@param name string
---@return string
function wording.shown(name)
  return (wording.shortened(name, LONGEST_NAME):gsub("%c", "?"))
end

-- A message with the path before it and the place in the text after it.
---@param message string
---@param path string
---@param line? integer
---@param column? integer
---@param source? string
---@return string
function wording.placed(message, path, line, column, source)
  if path ~= "" then
    message = path .. ": " .. message
  end
  if not line or line == 0 then
    return source and ("%s (%s)"):format(message, source) or message
  elseif source then
    return ("%s (%s:%d:%d)"):format(message, source, line, column)
  end
  return ("%s (line %d, column %d)"):format(message, line, column)
end

return wording
