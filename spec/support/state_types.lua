-- The types that random states are made of: one for each way to declare a type, and two mods.
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"

local types = { metatables = {}, MODS = { "magic", "pets" } }

local metatables = types.metatables
for name in ("Open Derived Listed Boxed Gauge Part Shop Script Wand Cat Aura"):gmatch("%a+") do
  metatables[name] = {}
end
metatables.Unnamed = { __index = {} }
-- A subclass that no one has declared.
metatables.Elite = { __index = setmetatable({ roar = print }, metatables.Listed) }

types.MOODS = { Calm = 0, Angry = 1 }

types.RESOURCES = { { "an image" }, function() end }

-- While `raises` is set, a load fails after all its members have been set.
metatables.Alarm = { __index = {} }
function metatables.Alarm.__index.on_deserialized()
  assert(not types.raises, "the alarm went off")
end

local PRELUDE = 'local metatables = require("spec.support.state_types").metatables '
local SCRIPTS = {
  magic = [[return {
    { type = "magic.Wand", extends = "Listed", metatable = metatables.Wand,
      fields = { { "spell", "any" } } },
    { type = "magic.Aura", component = true, metatable = metatables.Aura,
      create = function() return setmetatable({}, metatables.Aura) end,
      fields = { { "label", "int" }, { "left", "any" } } },
    { patch = "Listed", fields = { { "mana", "any" } } },
  }]],
  pets = [[return {
    { type = "pets.Cat", metatable = metatables.Cat,
      create = function() return setmetatable({}, metatables.Cat) end,
      write = function(cat) return { label = cat.label, left = cat.left } end,
      read = function(data, cat) cat.label, cat.left = data.label, data.left return cat end },
    { patch = "Listed", fields = { { "pet", "any" } } },
    { patch = "Part", fields = { { "pet", "any" } } },
  }]],
}

function types.unchanged(data)
  return data
end

local scratch = {}
local function get_range(gauge)
  scratch[1], scratch[2] = gauge.low, gauge.high
  return scratch
end

local function set_range(gauge, range)
  gauge.low, gauge.high = range[1], range[2]
end

local function classes()
  local label = { "label", "int" }
  local curse, mood =
    { "curse", "string", default = "none" }, { "mood", "enum", values = types.MOODS }
  return {
    Open = {},
    Alarm = {},
    Derived = { base = "Open" },
    Script = { behaviour = true },
    Part = {
      behaviour = true,
      fields = { label, { "target", "ref" }, { "left", "any" }, curse, mood },
    },
    Gauge = {
      fields = { label, { "range", "list", of = "int", get = get_range, set = set_range } },
    },
    Listed = {
      fields = {
        label,
        { "left", "any" },
        { "peer", "Open", optional = true },
        { "next", "Listed" },
        curse,
        mood,
        { "moods", "list", of = "flags", values = { A = 1, B = 2 } },
        { "party", "list", of = "Open" },
        { "bag", "list", of = "Listed" },
        { "stock", "map", of = "any" },
        { "blob", "bytes" },
        { "spot", "Vector2" },
      },
    },
  }
end

local function converters()
  return {
    Boxed = {
      create = function()
        return setmetatable({}, metatables.Boxed)
      end,
      write = function(box)
        return { label = box.label, inner = { left = box.left, right = box.right } }
      end,
      read = function(data, box)
        box.label, box.left, box.right = data.label, data.inner.left, data.inner.right
        return box
      end,
    },
    Shop = {
      component = true,
      write = function(shop)
        return { label = shop.label, left = shop.left }
      end,
      read = function(data, shop)
        shop.label, shop.left = data.label, data.left
        return shop
      end,
    },
  }
end

-- Declares the classes, as a game does again when it reloads their scripts.
function types.declare_classes(stow, is_later)
  for name, declaration in pairs(classes()) do
    if is_later then
      declaration.version, declaration.migrations = 2, { types.unchanged }
    end
    stow:class(name, metatables[name], declaration)
  end
end

-- `without` names a mod to leave out. With `is_later`, each type has a migration that does nothing.
function types.new_stow(options)
  local files, disk = memory_files()
  local stow = moonstow.new { host = { files = files }, limits = options.limits }
  local function versioned(declaration)
    if options.is_later then
      declaration.version, declaration.migrations = 2, { types.unchanged }
    end
    return declaration
  end
  types.declare_classes(stow, options.is_later)
  for name, converter in pairs(converters()) do
    converter.type, converter.metatable = name, metatables[name]
    stow:register(versioned(converter))
  end
  stow:resource("image", types.RESOURCES[1])
  stow:resource("callback", types.RESOURCES[2])
  stow:resource("Unnamed", metatables.Unnamed)
  stow:resource("Elite", metatables.Elite)
  for _, id in ipairs(types.MODS) do
    if id ~= options.without then
      disk[id .. "/module.lua"] = ("return { id = %q }"):format(id)
      disk[id .. "/types.lua"] = PRELUDE .. SCRIPTS[id]
      assert(stow:add_converters(id))
    end
  end
  return stow, disk
end

return types
