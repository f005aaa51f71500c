-- The state of a game that Lua and LÖVE keep for it: random generators, graphics settings, and
-- keys.
local base64 = require "moonstow.base64"
local love_objects = require "moonstow.program.love_objects"
local member = require "moonstow.base.member"
local native = require "moonstow.native"
local tables = require "moonstow.base.tables"

-- The settings are mirrored in `state`, which is scanned, so they follow the rule for all state.
---@class moonstow.GameHost
---@field state table<string, any>
---@field shown table<string, any> What `refresh` last put there.
local Host = {}
Host.__index = Host

local NONE = tables.NONE
local unpack = rawget(table, "unpack") or unpack
local random, randomseed = math.random, math.randomseed
local VM = rawget(native.loaded_modules(), "jit") and "LuaJIT" or _VERSION

-- stylua: ignore start
local SETTINGS = {
  graphics = {
    "BackgroundColor", "BlendMode", "Color", "DefaultFilter", "Font", "LineJoin", "LineStyle",
    "LineWidth", "PointSize", "Shader",
  },
  audio = { "Position", "Orientation" },
}
local KEYS = [[
  up down left right space return escape tab backspace delete insert home end pageup pagedown
  lshift rshift lctrl rctrl lalt ralt lgui rgui capslock kpenter kp+ kp- kp* kp/ kp.
  , . / ; ' [ ] \ - = `
  a b c d e f g h i j k l m n o p q r s t u v w x y z 0 1 2 3 4 5 6 7 8 9
  kp0 kp1 kp2 kp3 kp4 kp5 kp6 kp7 kp8 kp9 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12
]]
local BUTTONS = [[
  a b x y back guide start leftstick rightstick leftshoulder rightshoulder
  dpup dpdown dpleft dpright
]]
-- stylua: ignore end

---@return any
local function love_module(name)
  local module = (love_objects.love() or NONE)[name]
  return module and (name ~= "graphics" or module.isActive()) and module or nil
end

-- One text for several values, so that a colour is never half the save's and half an update's.
local function packed(first, ...)
  if type(first) ~= "number" and type(first) ~= "string" then
    return first
  end
  local parts = { first, ... }
  for index, part in ipairs(parts) do
    parts[index] = type(part) == "number" and ("%.9g"):format(part):gsub(",", ".") or part
  end
  return table.concat(parts, " ")
end

local function unpacked(value)
  if type(value) ~= "string" then
    return value
  end
  local parts = {}
  for part in value:gmatch("%S+") do
    parts[#parts + 1] = tonumber(part) or part
  end
  return unpack(parts)
end

local function each_setting(visit)
  for module_name, names in pairs(SETTINGS) do
    local module = love_module(module_name)
    for _, name in ipairs(module and names or NONE) do
      visit(module, name, module_name .. name)
    end
  end
end

-- Brings `state` up to date.
function Host:refresh()
  each_setting(function(module, name, key)
    self.state[key] = packed(module["get" .. name]())
  end)
  self.shown = tables.copy(self.state)
end

---@return any
local function generator()
  local get = member.get(love_module("math"), "_getRandomGenerator")
  return get and get() or nil
end

---@return any
local function first_gamepad()
  local joystick = love_module("joystick") and love_module("joystick").getJoysticks()[1]
  return joystick and joystick:isGamepad() and joystick or nil
end

-- Each held key or button, as its device and its name.
local function held_inputs()
  local held, keyboard, mouse, gamepad =
    {}, love_module("keyboard"), love_module("mouse"), first_gamepad()
  for key in (keyboard and KEYS or ""):gmatch("%S+") do
    held[#held + 1] = keyboard.isDown(key) and "key " .. key or nil
  end
  for button = 1, mouse and 3 or 0 do
    held[#held + 1] = mouse.isDown(button) and "mouse " .. button or nil
  end
  for button in (gamepad and BUTTONS or ""):gmatch("%S+") do
    held[#held + 1] = gamepad:isGamepadDown(button) and "gamepad " .. button or nil
  end
  return held
end

-- What no scan can see. C's `rand`, which Lua 5.1 and 5.3 use, tells nobody its state, so there a
-- save gives it a new seed.
---@return table
function Host:save() -- luacheck: no self
  local state, saved = native.generator_state(random), { held = held_inputs() }
  if state then
    saved.random = VM .. " " .. base64.encode(state)
  else
    saved.seed = random(0x3fffffff)
    randomseed(saved.seed)
  end
  if generator() then
    saved.loveSeed, saved.loveRandom = { generator():getSeed() }, generator():getState()
  end
  return saved
end

-- A save from another VM seeds this one's generator, so that at least its loads agree.
local function load_generators(saved)
  local vm, text = tostring(saved.random):match("^(.*) (%S+)$")
  if vm == VM then
    native.generator_state(random, (assert(base64.decode(text))))
  elseif vm or saved.seed then
    randomseed(saved.seed or tonumber(native.hash(text):sub(-7), 16))
  end
  if generator() and saved.loveRandom then
    generator():setSeed(unpack(saved.loveSeed))
    generator():setState(saved.loveRandom)
  end
end

-- The game's own record of what is held is the save's now, so it is told of each that is not.
local function release_inputs(saved)
  local love = love_objects.love() ---@type any
  local still_held = tables.set(held_inputs())
  for _, input in ipairs(love and love.handlers and saved.held or NONE) do
    local device, name = input:match("^(%l+) (%S+)$")
    if still_held[input] then
      device = nil
    end
    if device == "key" and love.keyboard then
      love.handlers.keyreleased(name, love.keyboard.getScancodeFromKey(name))
    elseif device == "mouse" and love.mouse then
      love.handlers.mousereleased(love.mouse.getX(), love.mouse.getY(), tonumber(name), false, 1)
    elseif device == "gamepad" and first_gamepad() then
      love.handlers.gamepadreleased(first_gamepad(), name)
    end
  end
end

-- Follows a load, which has set `state`.
---@param saved table What `save` gave.
---@param guarded fun(what: string, action: function, ...) Turns an error into a warning.
function Host:load(saved, guarded)
  each_setting(function(module, name, key)
    if not rawequal(self.state[key], self.shown[key]) and (self.state[key] or name == "Shader") then
      guarded("set" .. name, module["set" .. name], unpacked(self.state[key]))
    end
  end)
  guarded("releasing the keys", release_inputs, saved)
  guarded("setting the random generators", load_generators, saved)
end

---@return moonstow.GameHost
function Host.new()
  local self = setmetatable({ state = {} }, Host)
  self:refresh()
  return self
end

return Host
