local fails = require "spec.support.fails"
local lfs = require "lfs"
local new_mods = require "spec.support.mods"

describe("a sandboxed module's folder", function()
  local mods = new_mods()

  local function add_with_link(name, target)
    mods.folder:write("m2/config.lua", "return 'secret'")
    local path = mods:write("m", { ["lib/own/config.lua"] = "return 1" })
    assert(lfs.link(target, path .. "/" .. name, true))
    return mods.stow:add_converters(path, { sandbox = true })
  end

  local links = { ["lib/config.lua"] = "../../m2/config.lua", ["lib/more"] = "../../m2" }
  for name, target in pairs(links) do
    it("cannot have a link that leaves it: " .. name, function()
      local message, details = fails("ScriptError", add_with_link(name, target))
      assert.matches(name .. ".*leads out", message)
      assert.are.equal("m", details.module)
    end)
  end

  it("cannot gain one on a reload", function()
    assert(add_with_link("lib/config.lua", "own/config.lua"))
    assert(os.remove(mods.folder:path("m/lib/config.lua")))
    assert(lfs.link("../../m2/config.lua", mods.folder:path("m/lib/config.lua"), true))
    fails("ScriptError", mods.stow:reload())
  end)

  it("may have links within it, or to what is no script, and may be one", function()
    assert(add_with_link("lib/alias", "own"))
    assert(lfs.link("../m2/config.lua", mods.folder:path("m/README"), true))
    assert(lfs.link("m", mods.folder:path("linked"), true))
    assert(require("moonstow").new():add_converters(mods.folder:path("linked"), { sandbox = true }))
  end)

  it("cannot have huge scripts", function()
    local path = mods:write("m", {})
    local file = assert(io.open(path .. "/huge.lua", "wb"))
    assert(file:seek("set", 2 ^ 26) and file:write("\n") and file:close())
    local message = fails("LimitExceeded", mods.stow:add_converters(path, { sandbox = true }))
    assert.matches("huge.lua.*64 MiB", message)
  end)
end)
