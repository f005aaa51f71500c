local moonstow = require "moonstow"
local new_random = require "spec.support.random"
local prefabs = require "spec.support.prefabs"
local seeds = require "spec.support.seeds"

describe("moonstow merge", function()
  local command = require "spec.support.command"()
  local stow = moonstow.new()

  local function pretty(value)
    return assert(stow:encode(value, { pretty = true }))
  end

  -- Gives the result's text, or nil and the paths of the conflicts.
  local function merge(base, ours, theirs)
    local folder = command.folder
    folder:write("base", base)
    folder:write("ours", ours)
    folder:write("theirs", theirs)
    local result, status = moonstow._require("moonstow.cli.commands.merge").run {
      base = folder.root .. "/base",
      ours = folder.root .. "/ours",
      theirs = folder.root .. "/theirs",
    }
    if not status then
      return folder:read("ours")
    end
    assert.are.equal(ours, folder:read("ours"))
    local paths = {}
    for i, conflict in ipairs(result.conflicts) do
      paths[i] = conflict.path
    end
    return nil, table.concat(paths, " ")
  end

  -- The base, ours and theirs; then the result, or nil and the conflicts.
  for name, case in pairs {
    ["keeps order and digits"] = {
      '{"z":1.0,"a":1.10,"m":1}',
      '{"z":2.0,"a":1.10,"m":1}',
      '{"z":1.0,"a":1.10,"m":-0.0}',
      '{"z":2.0,"a":1.10,"m":-0.0}',
    },
    ["keeps each side's names, with their proofs once"] = {
      '{"$root":{"a":{"$name":"A"},"b":{"$name":"A"}},"$names":["A\\n1"]}',
      '{"$root":{"a":{"$name":"A"},"b":{"$name":"A"},"c":1},"$names":["A\\n1"]}',
      '{"$root":{"a":{"$name":"B"},"b":{"$name":"B"}},"$names":["B\\n2"]}',
      '{"$root":{"a":{"$name":"B"},"b":{"$name":"B"},"c":1},"$names":["B\\n2"]}',
    },
    ["joins two appends"] = { '{"l":{}}', '{"l":["a"]}', '{"l":["b"]}', '{"l":["a","b"]}' },
    ["merges tiles by position"] = { "[0,0,0,0]", "[1,0,0,0]", "[0,2,0,1]", "[1,2,0,1]" },
    ["takes a tile of both once"] = { "[0,0,0]", "[1,1,0]", "[0,1,0]", "[1,1,0]" },
    ["takes a removal of both once"] = { '["a","a"]', '["a"]', '["a"]', '["a"]' },
    ["takes an edit of both once"] = {
      "{}",
      '{"a":{"x":[1]}}',
      '{"a":{"x":[1]},"b":1}',
      '{"a":{"x":[1]},"b":1}',
    },
    ["takes an append of both once"] = { "[1]", '[1,{"x":1}]', '[1,{"x":1}]', '[1,{"x":1}]' },
    ["follows a moved item"] = {
      '[{"n":"a","x":1},{"n":"b","x":1}]',
      '[{"n":"b","x":1},{"n":"a","x":1}]',
      '[{"n":"a","x":2},{"n":"b","x":1}]',
      '[{"n":"b","x":1},{"n":"a","x":2}]',
    },
    ["follows a table to its new place"] = {
      '{"b":{"x":1,"y":1}}',
      '{"a":{"$id":1,"x":1,"y":1},"b":{"$ref":1}}',
      '{"b":{"x":1,"y":2}}',
      '{"a":{"$id":1,"x":1,"y":2},"b":{"$ref":1}}',
    },
    ["takes an empty base"] = { "", '{"a":1}', '{"b":2}', '{"a":1,"b":2}' },
    ["refuses two values"] = { '{"a":1,"b":1}', '{"a":2,"b":2}', '{"a":3,"b":2}', nil, "$.a" },
    ["refuses two values of one odd key"] = {
      '{"$pairs":[[5,1]]}',
      '{"$pairs":[[5,1],[7,1]]}',
      '{"$pairs":[[5,1],[7,2]]}',
      nil,
      '$["$pairs"].7',
    },
    ["refuses an edit of what is removed"] = {
      '{"a":{"b":{"x":1}}}',
      "{}",
      '{"a":{"b":{"x":2}}}',
      nil,
      "$.a.b",
    },
    ["refuses a reference to a removed table"] = {
      '{"a":{"x":1}}',
      "{}",
      '{"a":{"$id":1,"x":1},"b":{"$ref":1}}',
      nil,
      "$.a",
    },
    ["refuses a reference to a removed object"] = {
      '{"modules":{},"objects":{"a":{"C":{"t":null}},"b":{}}}',
      '{"modules":{},"objects":{"a":{"C":{"t":null}}}}',
      '{"modules":{},"objects":{"a":{"C":{"t":"b"}},"b":{}}}',
      nil,
      "$.objects.a.C.t",
    },
    ["refuses an edit of what is migrated"] = {
      '{"a":1}',
      '{"$version":2,"b":1}',
      '{"a":1,"c":1}',
      nil,
      "$",
    },
  } do
    it(name, function()
      assert.are.same({ case[4], case[5] }, { merge(case[1], case[2], case[3]) })
    end)
  end

  it("merges a chain that is stored in pieces", function()
    local function chain(first, last)
      local link = { value = last }
      for i = 1, 500 do
        link = { value = i, next = link }
      end
      return pretty { value = first, next = link }
    end
    assert.are.equal(
      chain("c", "d"),
      pretty(stow:decode((merge(chain("a", "b"), chain("c", "b"), chain("a", "d")))))
    )
  end)

  it("keeps a slot's encoding, and merges its meta", function()
    local settings = { compress = true, key = command.has_crypto and ("k"):rep(40) or nil }
    command:save("base", { a = 1, b = 1 }, settings, { by = "x" })
    command:save("ours", { a = 2, b = 1 }, settings, { by = "x" })
    command:save("theirs", { a = 1, b = 2 }, settings, { by = "y" })
    local script = "MOONSTOW_KEY=%s moonstow merge base.save ours.save theirs.save"
    assert.are.same({ 0, "", "" }, { command:shell(script:format(settings.key or "")) })
    assert.truthy(command.folder:read("ours.save"):find('"encoding":"deflate', 1, true))
    assert.are.same({ a = 2, b = 2 }, (stow:slots(settings):load("ours")))
    assert.are.same({ by = "y" }, stow:slots(settings):meta("ours"))
  end)

  it("refuses a damaged side, and sides of different versions", function()
    command:save("base", { a = 1 })
    local ours = command:save("ours", { a = 1 })
    command:save("theirs", { b = 1 }, { version = 2 })
    assert.truthy(command:run(1, "merge base.save ours.save theirs.save"):find("at version"))
    command:edit("theirs.save", '"b":1', '"b":2')
    assert.truthy(
      select(2, command:run(1, "merge base.save ours.save theirs.save")):find("checksum")
    )
    assert.are.equal(ours, command.folder:read("ours.save"))
  end)

  it("is git's driver", function()
    local function version(name, edit)
      local level = { door = { look = { name = "oak" } }, gate = { look = { name = "iron" } } }
      edit(level)
      command:save(name, level, { pretty = true })
    end
    version("base", function() end)
    version("ours", function(level)
      level.chest = { look = level.door.look }
    end)
    version("theirs", function(level)
      level.wall, level.door.look.worn = { look = level.gate.look }, true
    end)
    -- Under a sanitizer, git's own leaks would fail it.
    local status, out, err = command:shell [[
      set -e; export HOME=$PWD ASAN_OPTIONS=detect_leaks=0; git init -q -b main repo; cd repo
      git config user.name test; git config user.email test@example.invalid
      git config merge.moonstow.driver "moonstow merge %O %A %B"
      echo "*.save merge=moonstow" >>.gitattributes
      commit() { cp ../$1.save level.save; git add .; git commit -qm $1; }
      commit base; git checkout -qb other; commit theirs; git checkout -q main; commit ours
      git merge --no-edit other]]
    assert.are.equal(0, status, out .. err)
    local level = assert(stow:slots({ dir = command.folder.root .. "/repo" }):load("level"))
    assert.is_true(level.chest.look == level.door.look and level.wall.look == level.gate.look)
    assert.is_true(level.chest.look.worn)
  end)

  describe("on overrides", function()
    local function level(game, ...)
      game = game or prefabs.game()
      game.place("a").Script.stats.luck = 7
      game.place("b")
      for _, edit in ipairs { ... } do
        edit(game)
      end
      return game.save { pretty = true }
    end

    local function hurt(game)
      game.get("b").Health.hp = 1
    end

    it("joins an edit of the template to an override", function()
      local function tougher()
        return prefabs.updated(function(bat)
          bat.Health.armour = 9
        end)
      end
      assert.are.equal(level(tougher(), hurt), merge(level(), level(tougher()), level(nil, hurt)))
    end)

    it("tells each side's play in a shared table from its edits of the template", function()
      -- Gives a game and its pool.
      local function release(n, tax)
        local pool = { gold = n, tax = tax or n, debt = n, vault = { gems = n }, log = { n } }
        local game = prefabs.updated(function(bat)
          bat.Script.pool = pool
        end)
        return game, pool
      end
      local function played(changes, tax)
        local game, pool = release(1, tax)
        return level(game, function()
          pool.gold, pool.owner = changes.gold or 1, changes.owner
          pool.vault.gems, pool.log[2] = changes.gems or 1, changes.log
          pool.debt = not changes.is_paid and 1 or nil
        end)
      end
      local function loaded(...)
        local game, pool = release(2)
        game.load(assert(merge(...)))
        return pool
      end
      assert.are.same(
        { gold = 7, tax = 2, owner = "ann", vault = { gems = 8 }, log = { 1, 9 } },
        loaded(
          played {},
          played { gold = 7, owner = "ann", log = 9 },
          played({ gems = 8, is_paid = true }, 5)
        )
      )
      assert.are.same(
        { gold = 2, tax = 2, vault = { gems = 2 }, log = { 2 } },
        loaded(played { gold = 7 }, played {}, played { gold = 7, is_paid = true })
      )
      local both = played { gold = 7, gems = 8 }
      assert.are.equal(both, merge(played {}, played { gold = 7 }, played { gems = 8 }))
    end)

    it("keeps a template that one side no longer uses", function()
      local function clear(game)
        game.scene:remove("a")
        game.scene:remove("b")
      end
      local function add(game)
        game.place("c")
      end
      local text = merge(level(), level(nil, clear), level(nil, add))
      assert.are.same(
        prefabs.bat(),
        prefabs.game({ hooks = { prefab = false } }).load(text).get("c")
      )
    end)

    it("refuses an override for an older form of the template", function()
      local fields = { { "life", "int", was = "hp" }, { "armour", "int" } }
      local renamed = prefabs.updated(function(bat)
        bat.Health = { life = 5, armour = 1 }
      end, { converters = { Health = { fields = fields } } })
      local raised = prefabs.game {
        converters = { Script = { open = true, version = 2, migrations = { error } } },
      }
      for _, game in ipairs { renamed, raised, prefabs.game { hooks = { prefab = false } } } do
        local ours = level(game)
        assert.are.same(
          moonstow.json.decode(ours),
          moonstow.json.decode(merge(level(), ours, level()))
        )
        local text, paths = merge(level(), ours, level(nil, hurt))
        assert.is_nil(text)
        assert.matches('$["$prefabs"].bat', paths, 1, true)
      end
    end)

    it("has both sets of random edits, or reports a conflict", function()
      local function edits(seed, side)
        local random, list = new_random(seed * 7919 + #side), {}
        random()
        for i = 1, random(3) do
          local kind, id, value = random(9), ({ "a", "b" })[random(2)], 100 + random(1e6)
          list[i] = function(game)
            local bat = game.get(id) or {}
            local health, stats = bat.Health or {}, (bat.Script or { stats = {} }).stats
            local holder, key = health, kind == 1 and "hp" or kind == 2 and "armour"
            if kind == 3 or kind == 4 then
              holder, key = stats, kind == 3 and "speed" or side
            elseif kind == 5 then
              stats.luck = stats.luck and 1
            elseif kind == 6 then
              stats.speed = nil
            elseif kind == 7 then
              bat.Health = nil
            elseif kind == 8 then
              game.place(side .. i)
            elseif kind == 9 then
              game.scene:remove(id)
            end
            holder[key or "unused"] = key and value or nil
          end
        end
        return function(game)
          for _, edit in ipairs(list) do
            edit(game)
          end
        end
      end
      local clean = 0
      seeds.check(function(seed)
        local ours, theirs = edits(seed, "ours"), edits(seed, "theirs")
        local text = merge(level(), level(nil, ours), level(nil, theirs))
        if text then
          local got = prefabs.game().load(text).save { pretty = true }
          assert(got == level(nil, ours, theirs) and got == level(nil, theirs, ours), text)
          clean = clean + 1
        end
      end)
      assert.is_true(clean > seeds.COUNT * 0.6, clean)
    end)
  end)

  describe("on random levels", function()
    local function new_level(seed)
      local random, level, by_name = new_random(seed), { looks = {}, objects = {} }, {}
      for i = 1, 6 do
        level.looks[i] = { name = "look" .. i, hue = random(99), shine = 0, size = 0 }
        by_name["look" .. i] = level.looks[i]
      end
      for i = 1, 8 do
        local look = level.looks[random(3)]
        level.objects["o" .. i] = { name = "o" .. i, x = 0, y = 0, look = look, wants = look.name }
        by_name["o" .. i] = level.objects["o" .. i]
      end
      return level, by_name
    end

    -- Each edit names its tables, so that it means the same in any copy of the level.
    local function new_edit(random, tag)
      local kind, object, look = random(7), "o" .. random(8), "look" .. random(6)
      local value, other, axis = random(1e6), "o" .. random(8), random(2)
      return function(level, by_name)
        local function dress(target)
          target.look, target.wants = by_name[look], look
          return target
        end
        if kind == 1 then
          by_name[object][axis == 1 and "x" or "y"] = value
        elseif kind == 2 then
          by_name[look][axis == 1 and "shine" or "size"] = value
        elseif kind == 3 then
          dress(by_name[object])
        elseif kind == 4 then
          level.objects[object .. tag] = dress { name = tag }
        elseif kind == 5 then
          level.objects[object] = nil
        elseif kind == 6 then
          by_name[object]["sees" .. other] = by_name[other]
        else
          table.insert(level.looks, axis == 1 and 1 or #level.looks + 1, { name = tag })
        end
      end
    end

    local function edited(seed, ...)
      local level, by_name = new_level(seed)
      for _, edits in ipairs { ... } do
        for _, edit in ipairs(edits) do
          edit(level, by_name)
        end
      end
      return level
    end

    local function new_edits(seed, side)
      local random, edits = new_random(seed * 7919 + #side), {}
      random()
      for i = 1, random(3) do
        edits[i] = new_edit(random, side .. i)
      end
      return edits
    end

    local function without_order(level)
      table.sort(level.looks, function(a, b)
        return a.name < b.name
      end)
      return stow:encode(level)
    end

    it("has both sets of edits, or reports a conflict", function()
      local clean = 0
      seeds.check(function(seed)
        local ours, theirs = new_edits(seed, "ours"), new_edits(seed, "theirs")
        local text =
          merge(pretty(edited(seed)), pretty(edited(seed, ours)), pretty(edited(seed, theirs)))
        if text then
          -- The order matters only where one side's edit set what the base had already.
          local got = without_order(assert(stow:decode(text)))
          assert(
            got == without_order(edited(seed, ours, theirs))
              or got == without_order(edited(seed, theirs, ours)),
            text
          )
          clean = clean + 1
        end
      end)
      assert.is_true(clean > seeds.COUNT * 0.75, clean)
    end)

    it("never loads a merge by lines with a reference to another table", function()
      local loaded = 0
      seeds.check(function(seed)
        command.folder:write("base", pretty(edited(seed)))
        command.folder:write("ours", pretty(edited(seed, new_edits(seed, "ours"))))
        command.folder:write("theirs", pretty(edited(seed, new_edits(seed, "theirs"))))
        local status, text = command:shell("git merge-file -p ours base theirs")
        local level = status == 0 and stow:decode(text)
        for _, object in pairs(level and level.objects or {}) do
          assert.are.equal(object.wants, object.look.name)
          for key, seen in pairs(object) do
            assert(not key:find("^sees") or key == "sees" .. seen.name, text)
          end
        end
        loaded = loaded + (level and 1 or 0)
      end)
      assert.is_true(loaded > seeds.COUNT / 10, loaded)
    end)
  end)
end)
