-- Edits JSON a value or a member at a time. Few edits of its bytes would get past the parser.
local random = math.random

-- stylua: ignore
local VALUES = {
  "null", "true", "false", "0", "1", "2", "3", "-1", "1.0", "-0.0", "0.5", "1e39", "1e400",
  "2147483648", "4294967296", "9223372036854775807", "-9223372036854775808",
  "18446744073709551616", '""', '"\\u0000"', '"$"', '"%s"', '"/w=="', "[]", "{}", "[null]", "[[]]",
}

local function pick(list)
  return list[random(#list)]
end

local function string_end(text, at)
  repeat
    at = text:find('["\\]', at + 1) or #text
    local escape = at < #text and text:sub(at, at) == "\\"
    at = escape and at + 1 or at
  until not escape
  return at
end

-- The first and last byte of each value and of each key.
local function spans_of(text)
  local values, keys, open = {}, {}, {}
  local at = text:find("[^%s,:]")
  while at do
    local first, last = text:sub(at, at), at
    if first == "{" or first == "[" then
      open[#open + 1] = at
    elseif first == "}" or first == "]" then
      values[#values + 1] = { table.remove(open) or at, at }
    else
      last = first == '"' and string_end(text, at) or select(2, text:find("^[^%s,:%]}]*", at))
      table.insert(text:sub(last + 1, last + 1) == ":" and keys or values, { at, last })
    end
    at = text:find("[^%s,:]", last + 1)
  end
  return values, keys
end

local function replace(text, span, new)
  return text:sub(1, span[1] - 1) .. new .. text:sub(span[2] + 1)
end

local function value_after(key, values)
  for _, span in ipairs(values) do
    if span[1] == key[2] + 2 then
      return span
    end
  end
  return key
end

-- The texts of the values, keys and members of the seeds, from which new ones are drawn.
local function vocabulary_of(seeds)
  local words = { values = {}, keys = {}, members = {} }
  for _, text in ipairs(seeds) do
    local values, keys = spans_of(text)
    for _, span in ipairs(values) do
      table.insert(words.values, text:sub(span[1], span[2]))
    end
    for _, key in ipairs(keys) do
      table.insert(words.keys, text:sub(key[1], key[2]))
      table.insert(words.members, text:sub(key[1], value_after(key, values)[2]))
    end
  end
  return words
end

local function edit_value(text, values, words)
  local span, other = pick(values), pick(values)
  local old = text:sub(span[1], span[2])
  local new = pick { pick(VALUES), pick(words.values), text:sub(other[1], other[2]) }
  local is_item = text:sub(span[1] - 1, span[1] - 1):find("[,[]")
  local wrapped = pick { "[" .. old .. "]", "{" .. pick(words.keys) .. ":" .. old .. "}" }
  return replace(text, span, pick { new, new, is_item and old .. "," .. new or new, wrapped })
end

local function edit_member(text, values, key, words)
  local member = { key[1], value_after(key, values)[2] }
  local old, new = text:sub(member[1], member[2]), pick(words.members)
  local choice = random(4)
  if choice == 1 then
    return replace(text, key, pick(words.keys))
  elseif choice == 2 and text:sub(member[2] + 1, member[2] + 1) == "," then
    return replace(text, { member[1], member[2] + 1 }, "")
  end
  return replace(text, member, pick { new, old .. "," .. new, new .. "," .. old })
end

-- Gives a target's `mutate`.
return function(seeds)
  local words = vocabulary_of(seeds)
  return function(text, seed)
    math.randomseed(seed)
    local values, keys = spans_of(text)
    if #values == 0 or random(5) == 1 then
      return nil
    elseif #keys == 0 or random(2) == 1 then
      return edit_value(text, values, words)
    end
    return edit_member(text, values, pick(keys), words)
  end
end
