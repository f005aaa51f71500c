local moonstow = require "moonstow"
local new_command = require "spec.support.command"

local function listing(command)
  return (select(2, command:shell("find . -type f | LC_ALL=C sort | tr '\\n' ' '")))
end

describe("moonstow seal", function()
  local command = new_command()

  local function load(name)
    return (assert(command.stow:slots({ dir = command.folder.root }):load(name)))
  end

  before_each(function()
    command:save("a", { gold = 100 }, { pretty = true })
  end)

  it("makes an edited save load, and keeps the edited file", function()
    command:edit("a.save", '"gold": 100', '"gold": 900')
    local edited = command.folder:read("a.save")
    assert.matches("a.save.bak", (command:run(0, "seal a.save")), 1, true)
    assert.are.same({ gold = 900 }, load("a"))
    assert.are.equal(edited, command.folder:read("a.save.bak"))
    assert.are.equal("./a.save ./a.save.bak ", listing(command))
  end)

  it("leaves a sealed save alone", function()
    assert.are.same({ file = "a.save", changed = false }, command:json(0, "seal a.save"))
    assert.are.equal("./a.save ", listing(command))
  end)

  it("works as a filter", function()
    command:edit("a.save", '"gold": 100', '"gold": 900')
    command:run(0, "seal - <a.save >b.save")
    assert.are.same({ gold = 900 }, load("b"))
  end)

  for cause, edit in pairs { ["trailing comma"] = "100,", ["$.gold"] = '{"$ref":5}' } do
    it("changes nothing after the edit " .. edit, function()
      command:edit("a.save", '"gold": 100', '"gold": ' .. edit)
      local edited = command.folder:read("a.save")
      assert.matches(cause, select(2, command:run(1, "seal a.save")), 1, true)
      assert.are.equal(edited, command.folder:read("a.save"))
      assert.are.equal("./a.save ", listing(command))
    end)
  end
end)

describe("moonstow textures", function()
  local command = new_command()
  local PIXELS = "\1\2\3\4\5\6\7\8"
  local texture = moonstow.Texture2D(2, 1, "RGBA32", PIXELS)
  local png = moonstow.png.encode(PIXELS, 2, 1, "RGBA32")

  local function scene_of(ids)
    local scene = command.stow:scene()
    for _, id in ipairs(ids) do
      scene:add(id, { Texture2D = moonstow.Texture2D(2, 1, "RGBA32", PIXELS) })
    end
    return scene
  end

  it("writes the images of the data and of the meta", function()
    command:save("a", scene_of { "wagon" }, { compress = true }, { shot = png, icon = texture })
    local out = command:run(0, "textures a.save new/folder")
    assert.matches("wagon-Texture2D.png: 2x1, from $.objects.wagon.Texture2D.data", out, 1, true)
    for _, name in ipairs { "wagon-Texture2D", "meta-shot", "meta-icon" } do
      local written = command.folder:read("new/folder/" .. name .. ".png")
      assert.are.same({ PIXELS, 2, 1 }, { moonstow.png.decode(written) })
    end
  end)

  it("keeps every name inside the folder, and apart from the others", function()
    command:save("a", scene_of { "../x", "/x", "..\\X", ("y"):rep(400) })
    command:run(0, "textures a.save out/deep")
    local expected = "./a.save ./out/deep/_X-Texture2D.2.png ./out/deep/_x-Texture2D.3.png "
      .. "./out/deep/_x-Texture2D.png ./out/deep/"
      .. ("y"):rep(120)
      .. ".png "
    assert.are.equal(expected, listing(command))
  end)

  it("gives no file the name of a Windows device", function()
    command:save("a", { CON = png, com1 = png, console = png })
    command:run(0, "textures a.save out")
    assert.are.equal("./a.save ./out/CON_.png ./out/com1_.png ./out/console.png ", listing(command))
  end)

  it("reports a broken image, and writes the rest", function()
    command:save("a", { bad = png:sub(1, 40), good = png })
    assert.matches("$.bad", select(2, command:run(1, "textures a.save out")), 1, true)
    assert.are.equal("./a.save ./out/good.png ", listing(command))
  end)

  it("says when there are none, and refuses a file for a folder", function()
    command:save("a", {})
    assert.matches("no images", (command:run(0, "textures a.save out")))
    command:run(2, "textures a.save a.save")
  end)
end)
