-- Turns scripts into converters, each in its module. An unchanged script does not run again.
local converter = require "moonstow.declare.converter"
local mod = require "moonstow.sandbox.mod"
local modules = require "moonstow.scripts.modules"
local script = require "moonstow.scripts.script"
local script_error = require "moonstow.declare.script_error"
local sources = require "moonstow.scripts.sources"
local tables = require "moonstow.base.tables"

---@class moonstow.Scripts
---@field listings moonstow.Listing[]
---@field results table<string, table>[] What each script of each listing gave.
---@field mods table<integer, moonstow.Mod> What each sandboxed listing gave.
---@field entries moonstow.Entry[] The converters and patches of the modules that are present.
---@field absent moonstow.Entry[] Those of the other modules.
---@field modules table<string, boolean> Whether each module is present.
---@field sandboxed table<string, true> By id.
---@field stock_types table<string, true>
---@field metatables table<table, string> Also those from before a reload, while in use.

local loader = {}

local DEV = { id = "dev", needs = {}, runs = true }
local CORE = { id = "core", needs = {}, runs = true }

local function result_of(job, path, read, module)
  local text, settings = job.listing.texts[path], job.settings
  local result = job.results[path] or (job.old_texts[path] == text and job.old_results[path])
  if not result then
    local place = script.place(path, text, module and module ~= DEV and module.id or nil)
    result = read(script.run(place, settings.library, job.listing.root), place, settings)
  end
  job.results[path] = result
  return result
end

-- The module of the nearest folder around `path` that declares one.
local function module_of(job, path)
  local folder = path:match("^(.*[/\\]).") or ""
  local declaration = folder .. "module.lua"
  if job.listing.texts[declaration] then
    return result_of(job, declaration, modules.read)
  elseif folder ~= "" and folder ~= path then
    return module_of(job, folder)
  end
  return job.listing.root.stock and CORE or DEV
end

-- The types that a script spells out, for one that must not run.
local function named_in(text)
  local converters = {}
  for name in text:gmatch("%f[%w_]type%s*=%s*[\"']([^\"'\n]+)[\"']") do
    converters[#converters + 1] = { type = name, priority = 0 }
  end
  return converters
end

-- Of an absent module only the names of its types are wanted.
local function converters_of(job, path, module, present)
  if present then
    return result_of(job, path, converter.read, module)
  elseif not job.listing.root.stock and job.settings.modules[module.id] == false then
    return named_in(job.listing.texts[path])
  elseif not module.runs then
    return {}
  end
  -- It may well raise for lack of its package.
  local ok, converters = pcall(result_of, job, path, converter.read, module)
  return ok and converters or {}
end

local function add_entries(scripts, root, path, module, present, converters)
  local entries = present and scripts.entries or scripts.absent
  for _, one in ipairs(converters) do
    entries[#entries + 1] = {
      converter = one,
      module = module.id,
      script = path,
      sequence = root.sequence,
      index = #entries + 1,
      stock = root.stock,
      sandboxed = root.sandbox and true,
    }
    for _, field in ipairs(root.stock and one.fields or tables.NONE) do
      field.is_stock = true
    end
    if one.type then
      scripts.stock_types[one.type] = root.stock or scripts.stock_types[one.type]
    end
    if present and one.binding and one.binding.metatable then
      scripts.metatables[one.binding.metatable] = one.type
    end
  end
end

local function refuse_id(module)
  script_error.at_key(module.place, "id", "another module has the id '%s'", module.id)
end

local function load_script(scripts, job, path, module)
  if scripts.sandboxed[module.id] then
    refuse_id(module)
  end
  local present = modules.is_present(module, job.settings)
  scripts.modules[module.id] = scripts.modules[module.id] or present
  if path ~= "module.lua" and not path:find("^[/\\]module%.lua", -11) then
    local converters = converters_of(job, path, module, present)
    add_entries(scripts, job.listing.root, path, module, present, converters)
  end
end

local function load_listing(scripts, job, seen)
  for _, path in ipairs(job.listing.paths) do
    if not seen[path] then
      seen[path] = job.listing.root.path ~= nil -- an embedded path is not the user's file
      load_script(scripts, job, path, module_of(job, path))
    end
  end
end

-- Its files share their globals and each other's results, so an edit to one runs them all again.
local function load_mod(scripts, i, previous, settings)
  local listing = scripts.listings[i]
  local function claim(module)
    if scripts.modules[module.id] ~= nil or module.id == CORE.id then
      refuse_id(module)
    end
  end
  local edited = sources.changes({ previous.listings[i] }, { listing })[1]
  local loaded = not edited and previous.mods[i] or mod.load(listing, settings, claim)
  local module = loaded.module
  claim(module)
  scripts.mods[i], scripts.modules[module.id], scripts.sandboxed[module.id] =
    loaded, loaded.present, true
  for _, path in ipairs(listing.paths) do
    add_entries(scripts, listing.root, path, module, true, loaded.converters[path] or tables.NONE)
  end
end

---@return moonstow.Scripts
function loader.empty()
  return {
    listings = {},
    results = {},
    mods = {},
    entries = {},
    absent = {},
    modules = {},
    sandboxed = {},
    stock_types = {},
    metatables = tables.weak_keyed(),
  }
end

-- Raises a script error if a script is wrong.
---@param listings moonstow.Listing[]
---@param previous moonstow.Scripts
---@param settings moonstow.RuleSettings
---@return moonstow.Scripts
function loader.load(listings, previous, settings)
  local scripts, seen = loader.empty(), {}
  scripts.listings = listings
  tables.assign(scripts.metatables, previous.metatables)
  for i, listing in ipairs(listings) do
    scripts.results[i] = {}
    if not listing.root.sandbox then
      load_listing(scripts, {
        settings = settings,
        listing = listing,
        results = scripts.results[i],
        old_texts = previous.listings[i] and previous.listings[i].texts or {},
        old_results = previous.results[i] or {},
      }, seen)
    elseif listing.paths[1] or not previous.listings[i] then -- else its folder has gone
      load_mod(scripts, i, previous, settings)
    end
  end
  return scripts
end

return loader
