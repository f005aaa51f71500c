local fails = require "spec.support.fails"
local lfs = require "lfs"
local new_place = require "spec.support.slots"

-- Large enough that its job is still under way when the next call is made.
local SLOW = {}
for i = 1, 200000 do
  SLOW[i] = i * 7919 % 100003
end

describe("a background save", function()
  local place = new_place()

  it("captures the state at once", function()
    local saves, state = place.slots { compress = true, key = place.key }, { gold = 1 }
    local job = assert(saves:save_async("a", state, { meta = state }))
    state.gold = 2
    assert.are.same({ true }, { job:wait() })
    assert.is_true(job:done())
    assert.is_true(job.wait())
    assert.are.same({ gold = 1 }, (saves:load("a")))
    assert.are.same({ gold = 1 }, saves:meta("a"))
  end)

  it("lands in order, each one becoming the backup of the next", function()
    local saves = place.slots { compress = true, backups = 30 }
    saves:save_async("a", SLOW)
    for turn = 1, 30 do
      saves:save_async("a", turn)
    end
    assert.are.equal(30, (saves:load("a")))
    for generation = 1, 29 do
      assert(os.rename(saves:path("a") .. ".bak" .. generation, saves:path("b")))
      assert.are.equal(30 - generation, (saves:load("b")))
    end
  end)

  it(
    "comes before later calls, also those of another engine that spells the folder differently",
    function()
      local saves = place.slots { compress = true }
      local other = place.slots({ dir = place.folder.root .. "/./" }, require("moonstow").new())
      saves:save_async("a", SLOW, { meta = { 1 } })
      assert.is_true(other:exists("a"))
      saves:save_async("a", SLOW, { meta = { 2 } })
      assert.are.same({ 2 }, other:meta("a"))
      saves:save_async("b", SLOW)
      assert.are.same({ "a", "b" }, other:list())
      local job = saves:save_async("a", SLOW)
      assert(other:save("a", "last"))
      assert(job:wait())
      assert.are.equal("last", (saves:load("a")))
      job = saves:save_async("a", SLOW)
      assert(other:delete("a"))
      assert(job:wait())
      assert.are.same({ "b.save" }, place.names())
    end
  )

  it("lands though its job is dropped and collected", function()
    place.slots({ compress = true }):save_async("a", SLOW)
    collectgarbage()
    collectgarbage()
    assert.are.equal(#SLOW, #place.slots():load("a"))
  end)

  it("lands where it was sent though the working folder changes", function()
    local home = lfs.currentdir()
    finally(function()
      lfs.chdir(home)
    end)
    place.folder:write("elsewhere/file", "")
    assert(lfs.chdir(place.folder.root))
    local job = place.slots({ dir = ".", compress = true }):save_async("a", SLOW)
    assert(lfs.chdir("elsewhere"))
    assert(job:wait())
    assert.are.same({ "a.save", "elsewhere" }, place.names())
  end)

  it("reports a failure to write through its job, and a failure to capture at once", function()
    local bad = place.slots({ dir = place.folder:write("file", "") }):save_async("a", 1)
    local good = place.slots():save_async("a", 1)
    assert.is_true(good:wait())
    assert.is_true(bad:done())
    assert.matches("file", (fails("IoError", bad:wait())))
    fails("SerializationFailed", place.slots():save_async("a", print))
  end)

  describe("of a scene", function()
    local scene, seen

    before_each(function()
      scene, seen = place.stow:scene(), {}
      scene:on("saved", function()
        seen[#seen + 1] = lfs.attributes(place.folder:path("a.save"), "mode") or "absent"
      end)
    end)

    it("fires 'saved' once, on this thread, when the file is there", function()
      local job = place.slots():save_async("a", scene)
      assert.are.same({}, seen)
      repeat
      until job:done()
      assert.are.same({ "file" }, seen)
      assert(job:wait())
      assert(place.slots():save("a", scene))
      assert.are.same({ "file", "file" }, seen)
    end)

    it("fires it from the engine's poll if the job is dropped", function()
      place.slots():save_async("a", scene)
      local deadline = os.time() + 60
      repeat
        place.stow:poll()
      until seen[1] or os.time() > deadline
      assert.are.same({ "file" }, seen)
    end)

    it("does not fire it after a failure", function()
      local saves = place.slots { dir = place.folder:write("file", "") }
      fails("IoError", saves:save_async("a", scene):wait())
      fails("IoError", saves:save("a", scene))
      assert.are.same({}, seen)
    end)

    it("lets a listener save again", function()
      local saves = place.slots { compress = true }
      scene:on("saved", function()
        saves:save_async("a", SLOW)
      end)
      saves:save_async("a", scene)
      assert.are.equal(#SLOW, #assert(saves:load("a")))
    end)
  end)
end)

describe("a background save that fails", function()
  local files, saves, is_full

  before_each(function()
    files, is_full = require "spec.support.memory_files"(), false
    local write = files.write
    function files.write(...)
      return not is_full and write(...), "the card is full"
    end
    saves = require("moonstow").new({ host = { files = files } }):slots()
    assert(saves:save("a", 1))
  end)

  local function fail_unseen()
    is_full = true
    local job = assert(saves:save_async("a", 2))
    is_full = false
    return job
  end

  for _, method in ipairs { "save", "save_async" } do
    it("is returned once by the next " .. method .. ", which is still written", function()
      assert(fail_unseen():done())
      assert.matches("card is full", select(2, saves:load("a")).warnings[1])
      local message, details = fails("IoError", saves[method](saves, "b", 3))
      assert.matches("background save to 'a' failed.*card is full", message)
      assert.are.equal("a", details.earlier)
      assert.is_true(method == "save" or details.job:wait())
      assert.are.same({ 3, { warnings = {} } }, { saves:load("b") })
      assert.is_true(saves:save("a", 4))
    end)
  end

  it("is not returned again if the game has waited for it", function()
    fails("IoError", fail_unseen():wait())
    assert.is_true(saves:save("a", 3))
  end)
end)
