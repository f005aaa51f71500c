-- The scans of a whole game, and its saves. A save holds each scan's record, which is how the game
-- stood at start-up, and the delta of each value that play has changed.
local Build = require "moonstow.game.build"
local Formers = require "moonstow.program.former"
local Guard = require "moonstow.program.guard"
local Host = require "moonstow.game.host"
local Journal = require "moonstow.program.journal"
local Resume = require "moonstow.game.resume"
local Scan = require "moonstow.program.scan"
local Survey = require "moonstow.program.survey"
local base64 = require "moonstow.base64"
local components = require "moonstow.program.components"
local environment = require "moonstow.program.environment"
local errors = require "moonstow.base.errors"
local json = require "moonstow.json"
local love_objects = require "moonstow.program.love_objects"
local marks = require "moonstow.base.marks"
local modules = require "moonstow.game.modules"
local native = require "moonstow.native"
local objects = require "moonstow.base.objects"
local paths = require "moonstow.program.paths"
local program_save = require "moonstow.program.save"
local sessions = require "moonstow.base.sessions"
local tables = require "moonstow.base.tables"

-- A scan, with what a save needs of it.
---@class moonstow.GamePart
---@field scan moonstow.Scan
---@field text string Its record, in base64.
---@field random table<integer, true> The lists that a load has seen to differ between two starts.
---@field sounds integer[] The nodes that are Sources.
---@field module? moonstow.LateModule Nil for the scan at start-up.

---@class moonstow.WholeGame
---@field game moonstow.Game
---@field program moonstow.Program
---@field root table What the slots save and load.
---@field top table What a scan starts from.
---@field ignore any[]
---@field host moonstow.GameHost
---@field build moonstow.Build
---@field parts moonstow.GamePart[]
---@field part_of table<string, moonstow.GamePart> By the prefix of its scan.
---@field records? string The texts of all the parts.
---@field chunks table<function, string> The names of the chunks that play has loaded.
local WholeGame = {}
WholeGame.__index = WholeGame

---@class moonstow.GameSave
---@field whole moonstow.WholeGame
---@field compiler moonstow.Compiler
---@field marks table<moonstow.Scan, string> What comes between a path and a node's number.
---@field plans table<any, userdata> Of the changed values that have converters.
---@field records string What the snapshot borrows.
---@field others table<any, string> The names that no scan gave.
local GameSave = {}
GameSave.__index = GameSave

local NONE = tables.NONE
local GLOBALS = native.globals()
local IGNORE_FROM = { { "G" }, { "roots" }, { "modules" }, {} }

-- Scans a root, and has saves hold its changes from now on.
---@param prefix string
---@param root table
---@param strays? table<any, true> For a module that is loaded late: what it found there already.
---@param rules? table Those of `moonstow.ScanRules` that are to be other than usual.
---@return moonstow.Scan
function WholeGame:scan(prefix, root, strays, rules)
  local program, arguments = self.program, rawget(GLOBALS, "arg")
  return Scan.new(
    prefix,
    root,
    tables.assign({
      guard = program.resources:guard(not strays),
      anchors = program.anchors,
      avoided = { program.state(), { [type(arguments) == "table" and arguments] = true } },
      foreign = strays and program.names.known,
      strays = strays,
      is_game = true,
    }, rules)
  )
end

---@param scan moonstow.Scan
---@param module? moonstow.LateModule
function WholeGame:add(scan, module)
  self.program.resources:adopt(scan)
  -- What the scan left alone may have to be stored, and then so has the member that holds it.
  for _, node in ipairs(module and scan.record:all("left") or NONE) do
    local value = scan.values[node]
    local needs_look = scan.strays[value] or type(value) ~= "table" and type(value) ~= "function"
    for _, holder in ipairs(needs_look and scan.record:holders(node, 0x7fffffff) or NONE) do
      scan.record:watch(holder)
    end
  end
  local part = { scan = scan, module = module, random = {} }
  part.sounds = json.array {}
  for _, node in ipairs(scan.record:all("object")) do
    part.sounds[#part.sounds + 1] = love_objects.type_of(scan.values[node]) == "Source" and node
      or nil
  end
  part.text = base64.encode(scan.record:bytes())
  self.parts[#self.parts + 1], self.part_of[scan.prefix], self.records = part, part, nil
  self.build:note(scan.record:chunks(), module and module.path)
end

-- A scan of all that the game can reach now, which names nothing.
---@param rules? table
---@return moonstow.Scan scan, string? err
function WholeGame:scan_all(rules)
  local scan = self:scan("", self.top, nil, rules)
  return scan, scan:ignore(self.ignore, IGNORE_FROM)
end

-- Forgets the other modules that were loaded late, so that the game loads them afresh.
---@param kept table<moonstow.GamePart, true>
function WholeGame:keep_only(kept)
  for index = #self.parts, 2, -1 do
    if not kept[self.parts[index]] then
      local part = table.remove(self.parts, index)
      self.part_of[part.scan.prefix], self.records = nil, nil
      self.program.resources:drop(part.scan)
      modules.unload(part.module)
    end
  end
end

-- What the paths in `ignore` lead to now, by path. The game may have replaced what the scan saw.
---@return table<string, any>
function WholeGame:ignored_values()
  local scan, values = self.parts[1].scan, {}
  for path, member in pairs(scan.ignored_paths) do
    local value = Journal.get(scan.values[member.holder], member.key)
    local is_open = objects.has_identity(value) and self.program.resources:admits(value)
    values[path] = is_open and not scan.unnamed[scan.record:number(value) or 0] and value or nil
  end
  return values
end

---@param key any
---@param value any
---@return boolean
function WholeGame:may_set_global(key, value)
  local scan = self.parts[1].scan
  self.survey = self.survey or Survey.new(self.program, error)
  return self.survey:may_set(
    scan,
    scan.record:number(GLOBALS) or 1,
    key,
    rawget(GLOBALS, key),
    value
  )
end

-- A name is a path, which is for people, and the node's number in the save's record.
local function name_of(self, scan, node)
  return scan.record:path(node, paths.MOST_SHOWN, scan.prefix, self.marks[scan])
end

---@param scan moonstow.Scan
---@param value any
function GameSave:locate(scan, value)
  local name = name_of(self, scan, scan.record:number(value))
  return program_save.named(name, nil, self.plans[value], "typed")
end

-- The name of a value that no scan has named, if this save has one for it.
---@param value any
---@return string?
function GameSave:name_of(value)
  local name = self.others[value] or self.whole.chunks[value]
  return not self.whole.program.names:entry(value) and name or nil
end

local function collect(self, survey, part, contents)
  local scan, names, changed = part.scan, self.whole.program.names, json.array {}
  local holders, changed_objects = survey:sort(scan, scan.record:changes())
  for _, node in ipairs(changed_objects) do
    self.plans[scan.values[node]] = program_save.plan_for(self.compiler, scan.values[node])
    table.insert(contents.objects, scan.values[node])
  end
  for _, node in ipairs(holders) do
    local value, members = scan.values[node], survey:delta(scan, node)
    local has_type = members and native.metatable(value) and names:entry(value) == scan
    self.plans[value] = has_type and program_save.plan_for(self.compiler, value) or nil
    if self.plans[value] then
      table.insert(contents.objects, value)
    elseif members then
      contents.changes[name_of(self, scan, node)], changed[#changed + 1] = members, node
    end
  end
  local module = part.module
  return {
    how = module and module.how,
    name = module and module.name,
    started = module and module.started,
    changed = changed,
    sounds = part.sounds,
    random = Formers.sorted_numbers(part.random),
  }
end

local function records_of(self)
  if not self.records then
    local texts = {}
    for index, part in ipairs(self.parts) do
      texts[index] = part.text
    end
    self.records = texts[2] and table.concat(texts, " ") or texts[1]
  end
  return self.records
end

-- What `locate` gives for the root.
---@param compiler moonstow.Compiler
---@param session moonstow.Session
function WholeGame:begin_save(compiler, session)
  if session.game then
    errors.raise("SerializationFailed", "a game's state cannot hold its own save")
  end
  local save = { whole = self, compiler = compiler, marks = {}, plans = {} }
  save.others = { [GLOBALS] = environment.NAME, [self.game] = "game:" }
  for path, value in pairs(self:ignored_values()) do
    save.others[value] = "ignored:" .. path
    self.program.names:add(value)
  end
  session.game = setmetatable(save, GameSave)
  self.host:refresh()
  local survey, header = program_save.survey(compiler, session), {}
  function survey.on_shut(scan, node, key, member)
    if not Guard.is_own(member) then
      local path = scan:path_to(node) .. paths.step(key, type(scan.values[node]) == "function")
      local format = "%s is %s, which no file may hold, so a load leaves it as it is"
      sessions.append(session, "warnings", format:format(path, self.program:describe_value(member)))
    end
  end
  local contents = { changes = {}, objects = json.array {}, host = self.host:save() }
  contents.anchors = next(self.program.anchors.by_name) and self.program.anchors:all() or nil
  for index, part in ipairs(self.parts) do
    save.marks[part.scan] = index > 1 and "#" .. index .. "." or "#"
    header[index] = collect(save, survey, part, contents)
  end
  if self.program.has_bindings or next(self.program.scenes) then
    components.refuse_new(compiler, contents.changes)
  end
  local head = assert(json.encode { scans = header, files = self.build.hashes })
  local advice, marker, name = program_save.named("game", head .. "\n", contents, "game")
  save.records = records_of(self)
  return advice, marker, name, contents, save.records
end

-- Whether a load would have to run a module that play had loaded.
---@param start string
---@return boolean
function WholeGame:lacks_modules(start)
  return Resume.lacks_modules(self, start)
end

---@param compiler moonstow.Compiler
---@param session moonstow.Session
---@param start string What `begin_save` gave as the root's proof.
---@return moonstow.Resume
function WholeGame:begin_load(compiler, session, start)
  return Resume.new(self, compiler, session, start)
end

-- A scan stays out of scenes, and a load can only fill one, as it does an anchor.
---@return string? err
local function anchor_scenes(program, scan)
  for _, node in ipairs(scan.record:all "left") do
    local scene = scan.values[node]
    if native.metatable(scene) == marks.SCENE and not scan.frozen[node] then
      if not program.scenes[scene] then
        return scan:path_to(node)
          .. " is a scene of another engine; pass that engine as 'stow', or 'ignore' the scene"
      elseif not program.anchors:of(scene) then
        assert(program.anchors:add(scan:path_to(node), scene))
      end
    end
  end
  return nil
end

---@param game moonstow.Game
---@param roots table
---@param ignore any[]
---@return moonstow.WholeGame? whole, string? err
function WholeGame.new(game, roots, ignore)
  local program = game.stow.settings.program
  local self = setmetatable({ game = game, program = program, parts = {}, part_of = {} }, WholeGame)
  self.root, self.chunks, self.host = {}, tables.weak_keyed(), Host.new()
  self.build = Build.new(program.sources, program.files.hosted and true)
  modules.wrap_loaders()
  self.top =
    { G = GLOBALS, modules = native.loaded_modules(), roots = roots, host = self.host.state }
  self.ignore = ignore
  local scan, err = self:scan_all()
  err = err or anchor_scenes(program, scan)
  if err then
    return nil, err
  end
  self:add(scan)
  self.build:note_start()
  program.game = self
  if program.closures then
    program.closures.is_whole_game = true
  end
  program.names:add(self.root)
  program.names:add(game)
  modules.watch_for(self)
  return self
end

return WholeGame
