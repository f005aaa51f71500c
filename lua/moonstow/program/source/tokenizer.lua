-- Splits the source of any supported Lua into tokens. The same text gives the same on every VM.
local tables = require "moonstow.base.tables"

-- Parallel lists. A kind is "name", "number", "string", or the keyword or operator itself.
---@class moonstow.Tokens
---@field source string The text, with `\n` for each line break and no BOM or `#!` line.
---@field kinds string[]
---@field texts string[]
---@field starts integer[] Where each begins in `source`.
---@field lines integer[] The line on which each begins.
---@field last_line integer The line on which `source` ends.

local tokenizer = {}

local byte, find, sub = string.byte, string.find, string.sub

-- `goto`, `global`, `const` and `continue` are names in some versions, so the parser tells them by
-- what follows.
-- stylua: ignore
local KEYWORDS = tables.set {
  "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "if", "in", "local",
  "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
}
-- The second row is LuaJIT's. Its `+=` and the like are two tokens.
-- stylua: ignore
local LONG_OPERATORS = tables.set {
  "..", "...", "::", "<<", ">>", "//", "==", "~=", "<=", ">=",
  "!=", "&&", "||", "?.", "??", "->", "~>>",
}

-- Classes such as %a follow the locale. LuaJIT allows any byte above 127 in a name.
local NAME = "^[A-Za-z0-9_\128-\255]*"
local NOT_SPACE = "[^ \t\n\v\f]"

-- Each reader gets where a token starts, and gives its last byte and its kind, or nil and why.

local function read_name(source, start)
  local _, last = find(source, NAME, start)
  return last, "name"
end

local function read_number(source, start)
  local exponent = find(source, "^0_*[xX]", start) and "[pP]_*$" or "[eE]_*$"
  local _, last = find(source, "^[A-Za-z0-9_.]*", start)
  if find(source, "^[+-]", last + 1) and find(sub(source, start, last), exponent) then
    _, last = find(source, "^[A-Za-z0-9_.]*", last + 2)
  end
  return last, "number"
end

local function read_quoted(source, start)
  local stops = byte(source, start) == byte('"') and '["\\\n]' or "['\\\n]"
  local at = find(source, stops, start + 1)
  while at and byte(source, at) == byte("\\") do
    local after = find(source, "^z", at + 1) and find(source, NOT_SPACE, at + 2) or at + 2
    at = find(source, stops, after)
  end
  if not at or byte(source, at) == byte("\n") then
    return nil, "unfinished string"
  end
  return at, "string"
end

local function read_bracket(source, start)
  local _, opened, level = find(source, "^%[(=*)%[", start)
  if not opened then
    return start, "["
  end
  local _, last = find(source, "]" .. level .. "]", opened + 1, true)
  return last, last and "string" or "unfinished long string or comment"
end

local function read_operator(source, start)
  for last = start + 2, start + 1, -1 do
    local text = sub(source, start, last)
    if LONG_OPERATORS[text] then
      return start + #text - 1, text
    end
  end
  return start, sub(source, start, start)
end

local function read_dash(source, start)
  if not find(source, "^%-", start + 1) then
    return read_operator(source, start)
  elseif find(source, "^%[=*%[", start + 2) then
    local last, err = read_bracket(source, start + 2)
    return last, last and "comment" or err
  end
  return (find(source, "\n", start, true) or #source + 1) - 1, "comment"
end

local function read_dot(source, start)
  if find(source, "^[0-9]", start + 1) then
    return read_number(source, start)
  end
  return read_operator(source, start)
end

local READERS = {}
for pattern, reader in pairs {
  ["[A-Za-z_\128-\255]"] = read_name,
  ["[0-9]"] = read_number,
  ["[\"']"] = read_quoted,
  ["%["] = read_bracket,
  ["%-"] = read_dash,
  ["%."] = read_dot,
  ["[]+*/%%^#&~|<>=(){};:,!?]"] = read_operator,
} do
  for code = 1, 255 do
    READERS[code] = find(string.char(code), pattern) and reader or READERS[code]
  end
end

-- To Lua, each of CR, LF, CR LF and LF CR is one line break.
local function as_newlines(breaks)
  local count, at = 0, 1
  while at <= #breaks do
    count, at = count + 1, at + (byte(breaks, at) == byte(breaks, at + 1) and 1 or 2)
  end
  return ("\n"):rep(count)
end

local function tidy(text)
  text = text:gsub("^\239\187\191", ""):gsub("^#[^\n]*", "")
  return find(text, "\r", 1, true) and text:gsub("[\r\n]+", as_newlines) or text
end

---@param text string
---@return moonstow.Tokens? tokens
---@return string? err
---@return integer? line
function tokenizer.split(text)
  local source = tidy(text)
  local kinds, texts, starts, lines, count = {}, {}, {}, {}, 0
  local line, line_end = 0, 0
  local start = find(source, NOT_SPACE)
  while start do
    while line_end < start do
      line, line_end = line + 1, find(source, "\n", line_end + 1, true) or #source
    end
    local reader = READERS[byte(source, start)]
    if not reader then
      return nil, ("unexpected byte %d"):format(byte(source, start)), line
    end
    local last, kind = reader(source, start)
    if not last then
      return nil, kind, line
    elseif kind ~= "comment" then
      local token = sub(source, start, last)
      count = count + 1
      kinds[count], texts[count] = KEYWORDS[token] and token or kind, token
      starts[count], lines[count] = start, line
    end
    start = find(source, NOT_SPACE, last + 1)
  end
  local tokens = { source = source, kinds = kinds, texts = texts, starts = starts, lines = lines }
  tokens.last_line = select(2, source:gsub("\n", "")) + 1
  return tokens
end

-- The line on which a token ends, or the text does if there is no such token.
---@param tokens moonstow.Tokens
---@param at integer
---@return integer
function tokenizer.end_line(tokens, at)
  local text = tokens.texts[at]
  return text and tokens.lines[at] + select(2, text:gsub("\n", "")) or tokens.last_line
end

-- Each token with a space after it, less what formatters change: the choice of quotes, and a
-- table's last comma.
---@param tokens moonstow.Tokens
---@return string[]
function tokenizer.spellings(tokens)
  local kinds, spelt = tokens.kinds, {}
  for at, text in ipairs(tokens.texts) do
    if kinds[at] == "string" then
      text = text:find("^[\"'][^\\]*$") and '"' .. text:sub(2, -2) .. '"' or text
      spelt[at] = #text .. text .. " "
    else
      spelt[at] = text == "," and kinds[at + 1] == "}" and "" or text .. " "
    end
  end
  return spelt
end

return tokenizer
