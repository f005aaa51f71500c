local moonstow = require "moonstow"
local rules = require "spec.support.rules"

describe("what a type declares of its past", function()
  local stow
  before_each(function()
    stow = moonstow.new()
  end)

  local function definition(name)
    return stow.catalog.registry:resolve(name)
  end

  local function field(entry)
    stow:register { type = "T", fields = { entry } }
    return definition("T").fields[1]
  end

  it("has a version for each declaration that goes into it, base first", function()
    rules.class(
      stow,
      "Actor",
      { version = 3, migrations = { [2] = print }, fields = {}, removed = "xp" }
    )
    rules.class(stow, "Hero", { base = "Actor", fields = {}, removed = { "luck" } })
    stow:register { type = "Hero", extends = "Hero", version = 2, fields = { { "luck", "int" } } }
    assert.are.same({
      { key = "Actor", module = "dev", version = 3, migrations = { [2] = print } },
      { key = "Hero@dev", module = "dev", version = 2, migrations = {} },
    }, definition("Hero").versions)
    assert.are.same({ xp = true }, definition("Hero").removed)
    assert.is_nil(definition("Camera").versions)
  end)

  it("lets a renamed converter load what was stored under its former name", function()
    stow:register {
      type = "Gate",
      was = { "Door" },
      fields = { { "width", "int" } },
      create = function()
        return {}
      end,
    }
    assert.are.same({ { width = 2 } }, (stow:decode('[{"$type":"Door","width":2}]')))
  end)

  it("gives a fresh copy of a default each time", function()
    local declared = { { moonstow.Vector2(1, 2) } }
    local default =
      field({ "x", "list", of = { "list", of = "Vector2" }, default = declared }).default
    declared[1][1].x, default()[1][1].x = 8, 9
    assert.are.same({ { moonstow.Vector2(1, 2) } }, default())
    assert.is_false(field({ "x", "bool", default = false }).default())
    assert.is_nil(field({ "x", "bool" }).default)
  end)

  it("keeps a `was` function under the field's own name, and `keep_number`", function()
    assert.are.same(
      { { name = "x", convert = print } },
      field({ "x", "int", was = { "x", x = print } }).was
    )
    assert.is_true(
      field({ "x", "list", of = "enum", values = {}, keep_number = true }).of.keep_number
    )
  end)

  it("is checked", function()
    local x = { { "x", "float", was = "y" } }
    for part, keys in pairs {
      ["'version' counts from 1"] = { version = 0 },
      ["expected integer"] = { version = 1.5 },
      ["migrations[1] leads to version 2, but 'version' is 1"] = { migrations = { print } },
      ["expected a version from 1 on"] = { version = 2, migrations = { [0] = print } },
      ["migrations[1]: expected a function"] = { version = 2, migrations = { true } },
      ["field 'x': it is also listed in 'removed'"] = { removed = "x" },
      ["its former name 'y' is listed in 'removed'"] = { removed = { "y" } },
      ["goes in its field's 'was'"] = { was = { x = "y" } },
      ["a value type cannot have a 'version'"] = { version = 2, value = true },
    } do
      keys.type, keys.fields = "T", x
      rules.raises(part, stow.register, stow, keys)
    end
    for part, entry in pairs {
      ["the kind 'int' cannot hold '2.5'"] = { "x", "int", default = 2.5 },
      ["the kind 'string' cannot hold '1'"] = { "x", "map", of = "string", default = { a = 1 } },
      ["the kind 'enum' cannot hold 'Of'"] = { "x", "enum", values = { Off = 0 }, default = "Of" },
      ["the kind 'Color' cannot hold"] = { "x", "Color", default = moonstow.Vector2() },
      ["cannot hold a function"] = { "x", "any", default = { print } },
      ["the kind 'ref' cannot have"] = { "x", "ref", default = {} },
      ["'keep_number' does not apply"] = { "x", "int", keep_number = true },
    } do
      rules.raises(part, field, entry)
    end
  end)
end)
