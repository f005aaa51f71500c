-- Notes the state of live objects so that it can be put back into those very objects.
local native = require "moonstow.native"
local open = require "moonstow.hooks.open"
local refusal = require "moonstow.base.refusal"
local runner = require "moonstow.base.runner"

local snapshot = {}

---@param rules moonstow.Rules
---@param hooks table
function snapshot.install(rules, hooks)
  -- Gives a function that restores `object`, and returns it or a value to replace it with.
  function hooks.snapshot(description, object)
    local kind, pins = rules:kind_of_plan(description), {}
    local text, _, _, raised, code, path, deep =
      native.write(rules.runner, object, kind, false, nil, { pins = pins })
    -- An object that is not set up yet may be beyond its own `write`.
    local put_back = type(object) == "table" and open.preserve(object)
    if not text and (not put_back or code == "LimitExceeded") then
      local _, message, details = runner.write_failure(raised, code, path, deep)
      local own_code = details.code == "LimitExceeded" and details.code or "FieldMapFailed"
      refusal.raise(
        own_code,
        "the live %s cannot be written, so a load into it could not be undone: %s",
        description.type,
        message
      )
    end

    local function load(target)
      local session = { pins = pins, restoring = true, strict = true }
      return text and native.read(rules.runner, text, nil, false, session, kind, target)
    end

    return function()
      if load(object) then
        return object
      elseif put_back then
        put_back()
        return object
      end
      return description.value and load(nil) or object
    end
  end
end

return snapshot
