-- What `moonstow.game` returns: an engine, its slots, and a scan of the whole program.
local Snapshot = require "moonstow.game.snapshot"
local WholeGame = require "moonstow.game.whole"
local assets = require "moonstow.game.assets"
local engine = require "moonstow.engine"
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"
local options = require "moonstow.base.options"
local slots = require "moonstow.slots"
local tables = require "moonstow.base.tables"

---@class moonstow.GameOptions: moonstow.SlotsOptions
---@field source? string|string[] The folders of the game's code; "." by default.
---@field ignore? any[] Paths and values that are neither stored nor touched.
---@field roots? table<string, any> More to scan, by name.
---@field stow? moonstow.Engine|moonstow.EngineOptions

---@class moonstow.GameLoadOptions: moonstow.LoadOptions

---@class moonstow.Game
---@field stow moonstow.Engine
---@field slots moonstow.Slots
---@field package whole moonstow.WholeGame
local Game = { __name = "moonstow.Game" }
Game.__index = Game

local OPTIONS = { source = "string|table", ignore = "table", roots = "table", stow = "table" }
local SAVE_OPTIONS = { meta = "table", drop = "table" }
local LOAD_OPTIONS = {
  strict = "boolean",
  recover = "boolean",
  trust = "boolean",
  unknown = "string",
  verify = "boolean",
}

-- A path through the file's list of changes is shown as the path through the game, and a cure names
-- the game's own option.
local function in_game_terms(text)
  text = text:gsub("%$%.changes%.([%w_]+)#[%d.]*%d", "%1")
  text = text:gsub('%$%.changes%["(.-)#[%d.]+"%]', function(path)
    return (path:gsub('\\(["\\])', "%1"))
  end)
  return (text:gsub("list it in `skip`", "list it in `ignore`"))
end

---@return any, any, any
local function reworded(result, message, details)
  if details then
    details.path = details.path and in_game_terms(details.path)
    return nil, in_game_terms(message), details
  elseif message == nil then
    return result
  end
  for index, warning in ipairs(message.warnings or tables.NONE) do
    message.warnings[index] = in_game_terms(warning)
  end
  return result, message
end

---@return any, any, any
local function loaded(value, report, details)
  return reworded(value and true, report, details)
end

local function call_error(self, given, types)
  if getmetatable(self) ~= Game then
    return "expected the game; call this with a colon"
  end
  return options.error_in(given, types)
end

-- True once the file is durable.
---@param slot string
---@param given? { meta?: table }
---@return true? ok, (string|moonstow.Report)? message_or_report, moonstow.Details? details
function Game:save(slot, given)
  local err = call_error(self, given, SAVE_OPTIONS)
  if err then
    return errors.fail("InvalidArgument", "%s", err)
  end
  return reworded(self.slots:save(slot, self.whole.root, given))
end

-- Captures the game at once, and writes it in the background.
---@param slot string
---@param given? { meta?: table }
---@return moonstow.Job? job, string? message, moonstow.Details? details
function Game:save_async(slot, given)
  local err = call_error(self, given, SAVE_OPTIONS)
  if err then
    return errors.fail("InvalidArgument", "%s", err)
  end
  return reworded(self.slots:save_async(slot, self.whole.root, given))
end

---@param slot string
---@param given? moonstow.GameLoadOptions
---@return true? ok, moonstow.Report|string report_or_message, moonstow.Details? details
function Game:load(slot, given)
  local err = call_error(self, given, LOAD_OPTIONS)
  if err then
    return errors.fail("InvalidArgument", "%s", err)
  end
  return loaded(self.slots:load_into(slot, self.whole.root, given))
end

-- The same as a job, whose last step puts the saved game in place.
---@param slot string
---@param given? moonstow.GameLoadOptions
---@return moonstow.LoadJob? job, string? message, moonstow.Details? details
function Game:load_async(slot, given)
  local err = call_error(self, given, LOAD_OPTIONS)
  if err then
    return errors.fail("InvalidArgument", "%s", err)
  end
  local job, message, details =
    self.slots:load_async(slot, tables.copy(given, { into = self.whole.root }))
  if not job then
    return nil, message, details
  end
  job.reword = loaded
  return job
end

-- The game as it is now, in memory, for a rewind.
---@return moonstow.GameSnapshot
function Game:snapshot()
  return Snapshot.new(self.whole)
end

-- All that would fail a save.
---@return moonstow.Finding[]
function Game:check()
  local findings = self.stow:check(self.whole.root)
  for _, finding in ipairs(findings) do
    finding.path, finding.message = in_game_terms(finding.path), in_game_terms(finding.message)
  end
  return findings
end

---@return any stow, string? err
local function engine_for(given, source, library)
  local stow, err = given, nil
  if not (given and given.encode) then
    stow, err = engine.new(given, library)
  end
  local program = stow and stow.settings.program
  if program and program.game then
    return nil, "option 'stow': it already belongs to a game"
  elseif program and (source or not program.sources) then
    err = program:set_source(type(source) == "table" and source or { source or "." })
    err = native.bind_upvalues and err or nil
  end
  return not err and stow or nil, err and err:gsub("'closures'", "'source'")
end

---@param given? moonstow.GameOptions
---@param library table What converter scripts see as `moonstow`.
---@return moonstow.Game? game, string? err
local function new(given, library)
  local err = options.error_in(given, tables.copy(slots.OPTIONS, OPTIONS))
  if err then
    return nil, err
  end
  given = given or {}
  local self = setmetatable({}, Game) ---@type any
  local for_slots = { compress = not given.pretty }
  self.stow, err = engine_for(given.stow, given.source, library)
  if not self.stow then
    return nil, err
  end
  for name in pairs(slots.OPTIONS) do
    if given[name] ~= nil then
      for_slots[name] = given[name]
    end
  end
  self.slots, err = slots.new(self.stow, for_slots)
  if not self.slots then
    return nil, err
  end
  assets.install(self.stow)
  self.whole, err = WholeGame.new(self, given.roots or {}, given.ignore or {})
  return self.whole and self, err
end

return { new = new }
