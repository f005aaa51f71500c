-- A site: one function of a source file, or its main chunk. It can be compiled apart from the file,
-- and can tell whether a live function came from it.
local bytecode = require "moonstow.program.source.bytecode"
local native = require "moonstow.native"
local parser = require "moonstow.program.source.parser"
local tables = require "moonstow.base.tables"
local tokenizer = require "moonstow.program.source.tokenizer"

-- One text of a source file.
---@class moonstow.Edition: moonstow.Tree
---@field path string As saves name the file.
---@field chunk_name string For the closures that its sites make.
---@field spelt string[] See `tokenizer.spellings`.
---@field sites moonstow.Site[] In the order in which they begin, with the main chunk last.

---@class moonstow.Site
---@field edition moonstow.Edition
---@field definition moonstow.FunctionNode
---@field path string
---@field hash string Of its code.
---@field line integer
---@field height integer The lines from its first to its last, as Lua counts them.
---@field uses_globals? boolean
---@field variables moonstow.Variable[] The outer locals that it needs, constants first.
---@field file_locals moonstow.Variable[] Those of them that are variables of the main chunk.
---@field factory fun(globals: table): function
---@field upvalues string[] Their names, in this VM's order.
---@field dumps table<string, string[]>
---@field id string What a save holds. `Sources` sets it.
-- What coroutines have worked out about it:
---@field points? table<integer, moonstow.Point>
---@field readings? table<string, moonstow.Reading>
---@field flow? table<moonstow.Node, moonstow.FlowStep>
---@field literals? table
local Site = {}
Site.__index = Site

local HAS_ENV = not native.environment
local HOLDER = "moonstow_site" -- a local that no game's code will mention
local LOCALS_PER_FUNCTION = 150 -- Lua allows 200

-- Ways to surround a function. Between them they change each byte of its bytecode that tells where
-- an upvalue lay in the enclosing function, or of what kind it was, and no other byte. The last two
-- are for more variables than one function can declare.
local PLAIN, SHIFTED = {}, { shifted = true }
local LAYOUTS = { PLAIN, SHIFTED, { nested = true } }
local ALL_LAYOUTS = tables.copy(LAYOUTS)
ALL_LAYOUTS[4], ALL_LAYOUTS[5] = { reversed = true }, { reversed = true, shifted = true }

local function declaration(variable, layout)
  local name = variable.name
  if variable.constant then
    return ("local %s <const> = %s;"):format(name, variable.constant)
  elseif name == "_ENV" and HAS_ENV then
    return variable.read_only and layout.shifted and "local _ENV <const> = _ENV;"
      or "local _ENV = _ENV;"
  elseif variable.read_only and layout.shifted then
    return ("local %s <const> = {};"):format(name)
  end
  -- LuaJIT would compile a variable that nothing assigns as a constant.
  return ("local %s; %s = nil;"):format(name, name)
end

-- The text before and after the function.
local function surroundings(self, layout, extra)
  local list, constants = tables.copy(self.variables), 0
  for index, variable in ipairs(self.variables) do
    if variable.constant then
      constants = index
    elseif layout.reversed then
      list[#list + constants + 1 - index] = variable
    end
  end
  list[#list + 1] = extra and { name = extra }
  if HAS_ENV and not self.definition.outer[self.definition.environment] then
    list[#list + 1] = self.definition.environment or { name = "_ENV" }
  end
  local shift = layout.shifted and ("local %s;"):format(HOLDER) or ""
  local head = { self.edition.declares_globals and "global *;" or "", shift }
  head[3] = HAS_ENV and "local _ENV = ...;" or ""
  local depth = layout.nested and 1 or 0
  for index, variable in ipairs(list) do
    head[#head + 1] = declaration(variable, layout)
    if index < #list and (#list - index) % LOCALS_PER_FUNCTION == 0 then
      head[#head + 1], depth = "return (function() " .. shift, depth + 1
    end
  end
  head[#head + 1] = layout.nested and "return (function() " or ""
  return table.concat(head), (" end)()"):rep(depth)
end

-- The function's text from its parameters on, with `before[at]` and `after[at]` around each token.
local function text_of(self, before, after)
  local edition, definition = self.edition, self.definition
  local starts, pieces = edition.starts, {}
  local is_main = definition == edition.main
  local from = is_main and 1 or starts[definition.open]
  for at = definition.open, before and definition.last or 0 do
    if before[at] or after[at] then
      local token = edition.texts[at]
      pieces[#pieces + 1] = edition.source:sub(from, starts[at] - 1) .. (before[at] or "")
      pieces[#pieces + 1], from = token .. (after[at] or ""), starts[at] + #token
    end
  end
  local to = is_main and -1 or starts[definition.last] + #edition.texts[definition.last] - 1
  return table.concat(pieces) .. edition.source:sub(from, to)
end

-- Statements that define the function and return it. Only a method costs a table.
local function definition_text(self, text)
  local edition, definition = self.edition, self.definition
  local format
  if definition == edition.main then
    format = "local @; function @(...) %s\nend return @"
  elseif definition.short then -- it ends on the line of the next token
    local gap = self.line + self.height - tokenizer.end_line(edition, definition.last)
    format, text = "local @; @ = %s return @", text .. ("\n"):rep(gap)
  else
    text = ("\n"):rep(edition.lines[definition.open] - self.line) .. text
    format = definition.method and "local @ = {}; function @:f%s return @.f"
      or "local @; function @%s return @"
  end
  local before, after = format:gsub("@", HOLDER):match("^(.*)%%s(.*)$")
  return before .. text .. after
end

-- A chunk that gives a new closure, with new variables, each time that it is called.
local function compile(self, text, chunk_name, line, layout, extra)
  local head, tail = surroundings(self, layout, extra)
  local _, lines_used = head:gsub("\n", "")
  local whole = table.concat {
    head,
    ("\n"):rep(line - 1 - lines_used),
    definition_text(self, text),
    tail,
  }
  return native.load(whole, chunk_name, native.globals())
end

-- Compiles the site, once, which sets `factory` and `upvalues`.
---@return boolean? ok, string? err
function Site:prepare()
  if not self.factory then
    local factory, err = compile(self, text_of(self), self.edition.chunk_name, self.line, PLAIN)
    if not factory then
      return nil, err
    end
    self.factory, self.upvalues = factory, native.upvalue_names(factory(native.globals()))
  end
  return true
end

-- A factory of the function with text put before and after some of its tokens.
---@param before table<integer, string>
---@param after table<integer, string>
---@param upvalue string One more outer local, for that text.
---@return function? factory, string? err
function Site:compile_with(before, after, upvalue)
  local text = text_of(self, before, after)
  return compile(self, text, self.edition.chunk_name, self.line, PLAIN, upvalue)
end

local function dumps_at(self, chunk_name, line)
  if line == 0 then
    local chunk = native.load(self.edition.source, chunk_name, {})
    return { chunk and native.bytecode(chunk) or "" }
  end
  local dumps, text = {}, text_of(self)
  for index, layout in ipairs(self.variables[LOCALS_PER_FUNCTION] and ALL_LAYOUTS or LAYOUTS) do
    local factory = compile(self, text, chunk_name, line, layout)
    if not factory then
      return { "" }
    end
    dumps[index] = native.bytecode(factory(native.globals()))
  end
  return dumps
end

-- Whether this site, had it stood where `fn` was defined, would have compiled to the same code.
---@param fn function
---@return boolean
function Site:defines(fn)
  local chunk_name, first, last = native.function_source(fn)
  local is_main = self.definition == self.edition.main
  if first == 0 and not is_main or first > 0 and last - first ~= self.height then
    return false
  end
  local place = first .. chunk_name
  self.dumps[place] = self.dumps[place] or dumps_at(self, chunk_name, first)
  return bytecode.is_same(native.bytecode(fn), self.dumps[place])
end

local function by_order(a, b)
  return a.order < b.order
end

local function constants_first(a, b)
  if (a.constant == nil) ~= (b.constant == nil) then
    return a.constant ~= nil
  end
  return by_order(a, b)
end

local function needed_variables(definition)
  local list, listed = {}, tables.copy(definition.outer)
  for variable in pairs(listed) do
    list[#list + 1] = variable
  end
  for _, variable in ipairs(list) do -- which grows
    for _, constant in ipairs(variable.needs or tables.NONE) do
      list[#list + 1] = not listed[constant] and constant or nil
      listed[constant] = true
    end
  end
  table.sort(list, constants_first)
  return list
end

-- The same tokens are other code if a name is a local in one place and a global in another.
local function hash_of(definition, edition)
  local names, spelt, open = {}, edition.spelt, definition.open
  if definition == edition.main or definition.short then
    open = open - 1 -- no bracket to pass over
  end
  for variable in pairs(definition.outer) do
    names[#names + 1] = variable.name
  end
  local self = definition.method and (spelt[open + 1] == ") " and "self " or "self , ")
  local code = table.concat(spelt, "", open + 1, definition.last)
  return native.hash(table.concat(tables.sorted(names), " ") .. "( " .. (self or "") .. code)
end

local function constants_of(site)
  local values = {}
  for _, variable in ipairs(site.variables) do
    values[#values + 1] = variable.constant and variable.name .. "=" .. variable.constant
  end
  return table.concat(values, ";")
end

-- Twins share a hash, since either will do. Those that see different constants must not. Other
-- sites leave constants out of their hashes, so that tuning one breaks no save.
local function separate_twins(sites)
  local constants, unlike = {}, {}
  for _, site in ipairs(sites) do
    local own = constants_of(site)
    constants[site.hash] = constants[site.hash] or own
    unlike[site.hash] = unlike[site.hash] or constants[site.hash] ~= own
  end
  for _, site in ipairs(sites) do
    if unlike[site.hash] then
      site.hash = native.hash(site.path .. "#" .. site.hash .. constants_of(site))
    end
  end
end

local function last_line(definition, edition)
  if definition == edition.main then
    return edition.last_line + 1 -- as it is compiled apart
  end
  return tokenizer.end_line(edition, definition.last + (definition.short and 1 or 0))
end

local function new(definition, edition)
  local variables, file_locals = needed_variables(definition), {}
  for _, variable in ipairs(variables) do
    local is_file_local = variable.owner == edition.main and variable.name ~= "_ENV"
    file_locals[#file_locals + 1] = is_file_local and not variable.constant and variable or nil
  end
  return setmetatable({
    edition = edition,
    definition = definition,
    path = edition.path,
    hash = hash_of(definition, edition),
    line = definition.line,
    height = last_line(definition, edition) - definition.line,
    uses_globals = definition.uses_globals,
    variables = variables,
    file_locals = file_locals,
    dumps = {},
  }, Site)
end

-- Finds the sites of a file's text. None of it is run.
---@param text string
---@param path string
---@param chunk_name string
---@return moonstow.Edition? edition, string? err
local function edition_of(text, path, chunk_name)
  if text:find("^\255\254") or text:find("^\254\255") then
    return nil, path .. " is UTF-16; save it as UTF-8"
  elseif text:find("^\27") then
    return nil, path .. " is bytecode, and closures need the source"
  end
  local tokens, err, line = tokenizer.split(text)
  if not tokens then
    return nil, ("%s:%d: %s"):format(path, line, err)
  end
  local compiled, syntax_error = native.load(tokens.source, "@" .. path, {})
  if not compiled then
    return nil, syntax_error
  end
  local ok, tree = pcall(parser.parse, tokens)
  if not ok then
    return nil, ("%s is not standard Lua: %s"):format(path, tree)
  end
  local sites = {}
  local edition = tree --[[@as moonstow.Edition]]
  edition.path, edition.chunk_name, edition.sites = path, chunk_name, sites
  edition.spelt = tokenizer.spellings(tokens)
  for index, definition in ipairs(edition.definitions) do
    sites[index] = new(definition, edition)
  end
  separate_twins(sites)
  sites[#sites + 1] = new(edition.main, edition)
  return edition
end

return { edition_of = edition_of }
