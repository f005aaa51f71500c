local fails = require "spec.support.fails"
local moonstow = require "moonstow"

-- A run of a game whose assets no save can hold by content.
local function start()
  local stow, art, calls = moonstow.new(), {}, {}
  function art.load(...)
    assert(... ~= "gone", "no such file")
    calls[#calls + 1] = { n = select("#", ...), ... }
    return setmetatable({ arguments = calls[#calls] }, { draw = print }), "second"
  end
  function art.same(asset)
    return asset
  end
  stow:loaders("art", art, { "load", "same" })
  return stow, art, calls
end

describe("what a loader made", function()
  it("is made again by the same call, once for each value", function()
    local stow, art = start()
    local settings = { smooth = true, [2] = 0.1, ["a b"] = "" }
    local first, second = art.load('a,")#1\0\255', nil, -1.5, false, settings, nil)
    settings.smooth = false
    assert.are.equal("second", second)
    local text = assert(stow:encode { first, first, (art.load()), (art.load()) })

    local other, _, calls = start()
    local loaded, report = assert(other:decode(text))
    assert.are.same({}, report.warnings)
    assert.are.same({ n = 6, 'a,")#1\0\255', nil, -1.5, false, settings }, loaded[1].arguments)
    assert.are.same({ n = 0 }, loaded[3].arguments)
    assert.is_true(loaded[1] == loaded[2] and loaded[3] ~= loaded[4] and #calls == 3)
    assert.are.same(loaded[1].arguments, assert(stow:decode((other:encode(loaded))))[1].arguments)
  end)

  it("may be made from resources, and from what another call made", function()
    local stow, art = start()
    local font = art.load(stow:resource("palette", {}))
    local text = assert(stow:encode { art.same((art.load { font })), font })
    local other = start()
    local palette = other:resource("palette", {})
    local loaded = assert(other:decode(text))
    assert.are.equal(loaded[2], loaded[1].arguments[1][1])
    assert.are.equal(palette, loaded[2].arguments[1])
    assert.matches("no resource 'palette'", fails("ResourceUnavailable", (start()):decode(text)))
  end)

  it("keeps a name that a scan gave it, and its identity in an undo", function()
    local stow, art, calls = start()
    local state = { early = art.load "a" }
    stow:resources("assets", { state.early })
    assert.are.equal(state.early, stow:decode((stow:encode(state))).early)
    local late, history = art.load "b", stow:history()
    state.late = late
    assert(history:record("Drop", state))
    state.late = nil
    assert(history:undo())
    assert.is_true(state.late == late and #calls == 2)
  end)

  it("fails the save if an argument cannot be stored, and check says which", function()
    local stow, art = start()
    local state = { (art.load("a", { {} })), (art.load(0 / 0)) }
    local message = fails("SerializationFailed", stow:encode { state[1] })
    assert.matches("argument 2 of the call to art.load", message, 1, true)
    local found = stow:check(state)
    assert.are.same({ 2, "$[1]" }, { #found, found[1].path })
    assert.matches("argument 1 of", found[2].message)
  end)

  it("has no name after a call of 33 arguments: plain data is saved, and the rest fails", function()
    local stow, art = start()
    local unpack, numbers = rawget(table, "unpack") or unpack, {}
    for index = 1, 33 do
      numbers[index] = index
    end
    art.list = function(...)
      return { count = select("#", ...) }
    end
    stow:loaders("lists", art, { "list" })
    assert.matches("$resource", stow:encode { art.list(unpack(numbers, 1, 32)) }, 1, true)
    assert.are.equal('[{"count":33}]', stow:encode { art.list(unpack(numbers)) })
    local message = fails("SerializationFailed", stow:encode { (art.load(unpack(numbers))) })
    assert.matches("art.load made it, and .*32", message)
  end)

  it("fails the load with the loader's error, or if the name is no call to a loader", function()
    local stow, _, calls = start()
    local function load(name)
      return fails(
        "ResourceUnavailable",
        stow:decode(moonstow.json.encode { ["$resource"] = name })
      )
    end
    assert.matches("no such file", load 'art.load(["gone"])#1')
    for _, rest in ipairs { "", ")", "[1][2])#1", "{[1]})#1", "{", "@[1])#1", "<metatable>)#1" } do
      assert.matches("malformed", load("art.load(" .. rest))
    end
    assert.matches("malformed", load("art.load(" .. (","):rep(40) .. ")#1"))
    assert.matches("malformed", load "art.load({[nan][1]})#1")
    load "art.other()#1"
    assert.are.same({}, calls)
  end)

  it("is refused by a save and a load alike if its name is too deep or too long", function()
    local stow, art = start()
    local asset = art.load()
    for _ = 2, 16 do
      asset = art.load(asset)
    end
    local name = moonstow.json.decode((assert(stow:encode { asset })))[1]["$resource"]
    local function load(text)
      return stow:decode(moonstow.json.encode { ["$resource"] = text })
    end
    assert(load(name))
    assert.matches("16 deep", fails("SerializationFailed", stow:encode { (art.load(asset)) }))
    for _ = 1, 200 do
      name = ('art.load(@["%s"])#1'):format((name:gsub("\\", "\\092"):gsub('"', "\\034")))
    end
    assert.matches("16 deep", fails("ResourceUnavailable", load(name)))

    local long, wide = ("x"):rep(2 ^ 20), art.load()
    for _ = 1, 15 do
      wide = art.load(wide, wide, wide, { wide, wide, wide })
    end
    for _, large in ipairs { wide, (art.load(long)) } do
      assert.matches("bytes to spell", fails("SerializationFailed", stow:encode { large }))
    end
    local message = fails("ResourceUnavailable", load("art.load(." .. long .. ")#1"))
    assert.is_true(#message < 1000 and message:find "bytes to spell" ~= nil)
  end)

  it("gets a whole float as a float", function()
    local stow, art = start()
    local loaded = assert(stow:decode((stow:encode { (art.load(2.0, 2)) })))[1].arguments
    assert.are.same({ tostring(2.0), "2" }, { tostring(loaded[1]), tostring(loaded[2]) })
  end)

  it("is not a table that the loader was given, and hands back", function()
    local stow, art = start()
    local state = art.same { hp = 1 }
    state.hp = 2
    assert.are.equal('[{"hp":2}]', (stow:encode { state }))
  end)

  it("has no member set by a file", function()
    local stow, art = moonstow.new(), {}
    function art.load()
      return { width = 1 }
    end
    stow:loaders("art", art, { "load" })
    local image = art.load()
    stow:decode_into({ image = image }, '{"image":{"width":2}}', { merge = "deep" })
    stow:decode_into({ image = image }, '{"image":{"$diff":true,"width":2}}')
    assert.are.equal(1, image.width)
  end)

  it("goes through slots, a migration and a diff, and a failed load changes nothing", function()
    local stow, art = start()
    local folder, asset = require "spec.support.folder"(), art.load "a"
    finally(function()
      folder:remove()
    end)
    local state = stow:anchor("state", { asset, asset, (art.load "a") })
    assert(stow:slots({ dir = folder:path "saves" }):save_async("one", stow:anchors()):wait())
    local function step(data)
      return data
    end
    local saves = stow:slots { dir = folder:path "saves", version = 2, migrations = { step } }
    for _ = 1, 2 do
      assert(saves:load "one")
      assert.is_true(state[1] ~= asset and state[1] == state[2] and state[1] ~= state[3])
      asset = state[1]
    end
    local text = stow:encode(stow:anchors()):gsub('"%$anchor"', '"x":{"$type":"Gone"},%0')
    fails("TypeUnavailable", stow:decode(text))
    assert.is_true(state[1] == asset and state.x == nil)
    local base = { same = asset }
    assert(
      stow:decode_into(base, (stow:encode({ same = asset, new = art.load "b" }, { base = base })))
    )
    assert.is_true(base.same == asset and base.new.arguments[1] == "b")
  end)
end)

describe("stow:loaders", function()
  it("leaves a class and its function the game's, and leads a scan into nothing of ours", function()
    local stow, Sprite, cache = moonstow.new(), {}, {}
    Sprite.__index = Sprite
    function Sprite.new(path)
      return setmetatable({ path = path, cache = cache }, Sprite)
    end
    stow:loaders("Sprite", Sprite, { "new" })
    assert.are.equal(5, stow:resources("game", { Sprite = Sprite }))
    local state = { Sprite.new "a", Sprite.new, cache, setmetatable({ n = 1 }, Sprite) }
    local loaded = assert(stow:decode((assert(stow:encode(state)))))
    assert.are.same(state, loaded)
    assert.are.equal(cache, loaded[3])
  end)

  it("passes on why a loader gave nothing", function()
    local stow, art = moonstow.new(), {}
    function art.load()
      return nil, "no disk"
    end
    stow:loaders("art", art, { "load" })
    local text = '{"$resource":"art.load()#1"}'
    assert.matches("no disk", fails("ResourceUnavailable", stow:decode(text)))
  end)

  it("wraps nothing if one name is wrong, and wraps a function once", function()
    local stow, art = start()
    local files = { read = print, open = io.open }
    for _, case in ipairs {
      { "could reach the OS", "files", files, { "read", "open" } },
      { "has no function 'write'", "files", files, { "read", "write" } },
      { "a list of the names", "files", files },
      { "expected a prefix", "f(", files, { "read" } },
    } do
      assert.error_matches(function()
        stow:loaders(case[2], case[3], case[4])
      end, case[1])
    end
    assert.are.equal(print, files.read)
    stow:loaders("art", art, { "load" })
    local other = moonstow.new()
    other:loaders("other", art, { "load" })
    local asset = art.load()
    assert.matches("art.load()#1", stow:encode { asset }, 1, true)
    assert.matches("other.load()#1", other:encode { asset }, 1, true)
  end)
end)
