-- What stays true of a function when its file is edited: where it stands, and its code's shape.
local native = require "moonstow.native"
local parser = require "moonstow.program.source.parser"
local tables = require "moonstow.base.tables"

local traits = {}

local NEIGHBOURING_TOKENS = 12
local TAGGED_FIELDS = 8 -- how far into a table to look for the string that tells it from others
local LONGEST_KEY = 16 -- tokens

-- The first digits of a hash. FNV's own first digits hardly depend on a text's last bytes.
---@param text string
---@param digits integer
---@return string
function traits.digest(text, digits)
  return native.hash(native.hash(text)):sub(1, digits)
end

local function spelling(edition, first, last)
  local text = table.concat(edition.spelt, "", first, math.min(last, first + LONGEST_KEY))
  return (text:gsub(" ", ""):gsub("%d+([\"'])", "%1"))
end

local function first_string(edition, list)
  for index = 1, math.min(#list, TAGGED_FIELDS) do
    local item = list[index].kind == "field" and list[index][#list[index]] or list[index]
    if item.kind == "literal" and edition.kinds[item.first] == "string" then
      return spelling(edition, item.first, item.last)
    end
  end
  return ""
end

local function position_in(list, node)
  for index, item in ipairs(list) do
    if item == node then
      return index
    end
  end
end

-- What `parent` calls its child, and whether no other child can have that label.
local function label_in(edition, parent, child)
  if parent.kind == "field" and (parent.name or parent[2]) then
    return "." .. (parent.name or spelling(edition, parent[1].first, parent[1].last)), true
  elseif parent.kind == "field" then
    return ("[%s]"):format(child.kind == "table" and first_string(edition, child) or ""), false
  elseif parent.kind == "call" and child ~= parent[1] then
    local callee = parent.name or parent[1].name or edition.texts[parent[1].first]
    local tag = first_string(edition, child.kind == "table" and child or tables.NONE)
    return (" %s(%s)"):format(callee, first_string(edition, parent) .. tag), false
  elseif parent.kind == "=" then
    local target = parent[position_in(parent, child) - parent.targets]
    return " " .. (target and spelling(edition, target.first, target.last):gsub(":", ".") or ""),
      target ~= nil
  elseif parent.kind == "local" or parent.kind == "global" then
    local variable = parent.variables[position_in(parent, child)]
    return " " .. (variable and variable.name or ""), variable ~= nil
  elseif parent.kind == "return" then
    return " return", not parent.parent.parent.parent and not parent[2]
  end
  return "", true
end

-- The names and calls that lead to a function, such as `Bat.new after()`.
---@param edition moonstow.Edition
---@param node moonstow.Node
---@return string place
---@return boolean is_named Names alone lead to it.
function traits.place(edition, node)
  local place, is_named = "", true
  while node and node.parent do
    local label, is_name = label_in(edition, node.parent, node)
    place, is_named, node = label .. place, is_named and is_name, node.parent
  end
  return place:gsub("^ ", ""), is_named
end

-- A function's code with no regard to its texts, its numbers and the names of its variables.
---@param site moonstow.Site
---@return string hash
---@return moonstow.Variable[] outer Those that it uses, in the order of their first use.
function traits.shape(site)
  local edition, definition = site.edition, site.definition
  local pieces, numbers, count, outer = {}, {}, 0, {}
  for at = definition.open, definition.last do
    local kind, variable = edition.kinds[at], edition.meanings[at]
    if variable and not numbers[variable] then
      count = count + 1
      numbers[variable] = (definition.outer[variable] and "^" or "@") .. count
      outer[#outer + 1] = definition.outer[variable] and variable
    end
    local is_literal = kind == "string" or kind == "number"
    pieces[#pieces + 1] = numbers[variable] or is_literal and "$" .. kind or edition.spelt[at]
  end
  return native.hash(table.concat(pieces)), outer
end

-- Where the variables were declared, among how many others. To rename them leaves this as it is.
---@param site moonstow.Site
---@param outer moonstow.Variable[]
---@return string
function traits.declarations(site, outer)
  local pieces, scopes = {}, {}
  for index, variable in ipairs(outer) do
    local scope = scopes[variable.owner] or parser.in_scope(site.definition, variable.owner)
    local depth, definition = 0, site.definition
    while definition ~= variable.owner do
      depth, definition = depth + 1, definition.enclosing
    end
    scopes[variable.owner] = scope
    pieces[index] = ("%d %d %d"):format(depth, position_in(scope, variable), #scope)
  end
  return table.concat(pieces, ",")
end

-- The tokens on one side of a function. Other functions, numbers and locals' names do not count.
---@param site moonstow.Site
---@param step 1|-1
---@param other_end table<integer, integer> For the first and the last token of each function.
---@return string
function traits.neighbourhood(site, step, other_end)
  local edition, pieces = site.edition, {}
  local at = (step > 0 and site.definition.last or site.definition.first) + step
  while edition.kinds[at] and #pieces < NEIGHBOURING_TOKENS do
    if ((other_end[at] or at) - at) * step > 0 then
      pieces[#pieces + 1], at = "function", other_end[at]
    elseif edition.spelt[at] ~= "" then
      local is_vague = edition.meanings[at] or edition.kinds[at] == "number"
      pieces[#pieces + 1] = is_vague and edition.kinds[at] or edition.spelt[at]
    end
    at = at + step
  end
  return table.concat(pieces)
end

return traits
