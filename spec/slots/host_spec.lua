local fails = require "spec.support.fails"
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"

local function slots_on(files, options)
  return moonstow.new({ host = { files = files } }):slots(options)
end

-- Makes the nth call of the files fail, and if `crash` all later ones. A write gets halfway.
local function sabotage(files, n, crash, fail)
  local calls, broken = 0, {}
  for name, real in pairs(files) do
    broken[name] = function(path, second)
      calls = calls + 1
      if calls < n or (calls > n and not crash) then
        return real(path, second)
      elseif name == "write" and calls == n then
        real(path, second:sub(1, 20))
      end
      return (name == "kind" and error or fail)("the cartridge fell out")
    end
  end
  return broken, function()
    return calls >= n
  end
end

local function refuse(message)
  return nil, message
end

describe("slots on host.files", function()
  for _, renames in ipairs { true, false } do
    describe(renames and "with rename" or "without rename", function()
      local function new_files()
        local files, disk = memory_files()
        files.rename = renames and files.rename or nil
        return files, disk
      end

      local function with_turns(turns)
        local files, disk = new_files()
        local saves = slots_on(files, { backups = 2 })
        for turn = 1, turns do
          assert(saves:save("a", turn, { meta = { turn } }))
        end
        return saves, files, disk
      end

      it("do all that they do on the OS", function()
        local saves, files, disk = with_turns(4)
        assert.are.same({ "a" }, saves:list())
        assert.are.same({ 4 }, saves:meta("a"))
        assert.is_true(saves:exists("a"))
        assert.are.equal(3, #files.list("saves"))
        disk["saves/a.save"], disk["saves/a.save.bak1"] = "damaged", ""
        assert.are.equal(2, (saves:load("a", { recover = true })))
        assert(saves:restore("a"))
        assert.are.equal(2, (saves:load("a")))
        assert(saves:delete("a"))
        assert.are.same({}, disk)
        fails("FileNotFound", saves:load("a"))
      end)

      it("finish a background save before returning", function()
        local saves, _, disk = with_turns(0)
        local job = saves:save_async("a", 1)
        assert.is_string(disk["saves/a.save"])
        assert.is_true(job:done())
        assert.is_true(job:wait())
      end)

      it("keep the old save or the new one whichever call fails, raises or is the last", function()
        for _, way in ipairs { { false, refuse }, { false, error }, { true, error } } do
          local n, crash = 0, way[1]
          repeat
            n = n + 1
            local saves, files = with_turns(3)
            local broken, reached = sabotage(files, n, crash, way[2])
            local ok, message, details = slots_on(broken, { backups = 2 }):save("a", 4)
            if not ok then
              assert.matches("cartridge", (fails("IoError", ok, message, details)))
            end
            assert.are.equal(ok and 4 or 3, (saves:load("a", { recover = crash and not renames })))
            assert(saves:save("a", 5))
            local was_cut_short = crash and not renames and files.kind("saves/a.save.damaged1")
            assert.are.equal(was_cut_short and 4 or 3, #files.list("saves"))
          until not reached()
          assert.is_true(n > 5)
        end
      end)
    end)
  end

  it("keep a backup if there is no rename, even when asked for none", function()
    local files, disk = memory_files()
    files.rename = nil
    local saves = slots_on(files, { backups = 0 })
    assert(saves:save("a", 1) and saves:save("a", 2))
    assert.is_string(disk["saves/a.save.bak1"])
  end)

  it("make the folder if the host can", function()
    local files, made = memory_files(), {}
    function files.make_dir(dir)
      made[#made + 1] = dir
      return true
    end
    local saves = slots_on(files, { dir = "user/saves" })
    assert(saves:save("a", 1) and saves:save("a", 2))
    assert.are.same({ "user/saves" }, made)
  end)

  it("do not take a failing host for an empty one", function()
    local saves = slots_on((sabotage(memory_files(), 1, true, error)))
    fails("IoError", saves:list())
    for _, call in ipairs { "load", "exists", "meta", "delete", "restore" } do
      fails("IoError", saves[call](saves, "a"))
    end
    fails("IoError", saves:save_async("a", 1):wait())
  end)

  it("can load from a host that cannot write", function()
    local files = memory_files()
    assert(slots_on(files):save("a", 1))
    local saves = slots_on { read = files.read, list = files.list, kind = files.kind }
    assert.are.equal(1, (saves:load("a")))
    assert.matches("'write'", (fails("IoError", saves:save("a", 2))))
  end)
end)
