-- Brings the data of an older save up to the game's version.
local errors = require "moonstow.base.errors"
local migrate = require "moonstow.versions.migrate"
local require_later = require "moonstow.base.require_later"
local stored = require "moonstow.base.stored"
local tables = require "moonstow.base.tables"
local transfer = require "moonstow.transfer"

---@module "moonstow.prefabs.scenes"
local prefab_scenes = require_later "moonstow.prefabs.scenes"

---@alias moonstow.Migrations table<integer, fun(data: any): any, string?>

local migrations = {}

-- What is wrong with the option, or nil if nothing is.
---@param steps table
---@return string? err
function migrations.error_in(steps)
  for version, step in pairs(steps) do
    if type(version) ~= "number" or version % 1 ~= 0 or version < 0 then
      return ("migrations: expected a version as a key, found '%s'"):format(tostring(version))
    elseif type(step) ~= "function" then
      return ("migrations[%d]: expected a function, found %s"):format(version, type(step))
    end
  end
  return nil
end

local function failed(version, source, err)
  local format = "cannot migrate from version %d to %d: migrations[%d] %s (%s)"
  return errors.fail("MigrationFailed", format, version, version + 1, version, err, source)
end

local function run_steps(steps, data, from, to, source)
  for version = from, to - 1 do
    if not steps[version] then
      return failed(version, source, "is missing")
    end
    local ok, result, reason = pcall(steps[version], data)
    if not ok then
      return failed(version, source, "raised: " .. tostring(result))
    elseif type(result) == "nil" then
      local err = reason and "failed: " .. tostring(reason) or "returned no data"
      return failed(version, source, err)
    end
    data = result
  end
  return data
end

-- The steps get whole objects, with their templates among them, and the result has overrides again.
local function run_on_whole_objects(stow, data, route)
  for _, scene in ipairs((prefab_scenes.open(data, stow.limits.bytes))) do
    prefab_scenes.expand(scene)
  end
  local result, message, details = run_steps(route.steps, data, route.from, route.to, route.source)
  return result and prefab_scenes.shrink(result), message, details
end

local function run(stow, data, route, has_prefabs)
  if not has_prefabs then
    return run_steps(route.steps, data, route.from, route.to, route.source)
  end
  local succeeded, result, message, details = pcall(run_on_whole_objects, stow, data, route)
  if not succeeded then
    local err, code = errors.read(result)
    return errors.fail(code or "LimitExceeded", "%s (%s)", err, route.source)
  end
  return result, message, details
end

-- A copy of each instance that has enums which were numbers.
local function numeric_instances(data)
  local copies = {}
  stored.walk(data, function(node)
    copies[node] = node["$numeric"] and tables.raw_copy(node)
    return true
  end)
  return copies
end

---@param stow moonstow.Engine
---@param payload moonstow.Payload
---@param route { steps: moonstow.Migrations, from: integer, to: integer, source: string }
---@param type_name? string The root's, after the steps.
---@return moonstow.Payload? payload, string? message, moonstow.Details? details
function migrations.apply(stow, payload, route, type_name)
  local source, markers = route.source, {}
  local data, message, details = transfer.to_data(
    stow,
    payload.text,
    { from = payload.from, source = source, markers = markers }
  )
  local numeric = markers["$numeric"] and numeric_instances(data) or tables.NONE
  if not message then
    data, message, details = run(stow, data, route, markers["$prefabs"])
  end
  if message then
    return nil, message, details
  end
  for instance, before in next, numeric do
    instance["$numeric"] = stored.numeric_after(before, instance, instance["$numeric"])
  end
  local succeeded, text, err = pcall(migrate.text_of, transfer.compiler_of(stow), data, type_name)
  if not succeeded then
    local why, code = errors.read(text)
    return errors.fail(code or "LimitExceeded", "%s (%s)", why, source)
  elseif not text then
    return failed(route.to - 1, source, "returned what cannot be stored: " .. err)
  end
  return { text = text }
end

return migrations
