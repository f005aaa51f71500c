local moonstow = require "moonstow"
local new_command = require "spec.support.command"
local shell = require "spec.support.shell"

describe("the command", function()
  local command = new_command()

  it("shows its version and its help", function()
    assert.are.equal("moonstow " .. moonstow.version .. "\n", (command:run(0, "--version")))
    local help = command:run(0, "--help")
    for name in ("inspect cat verify diff seal textures converters"):gmatch("%a+") do
      assert.matches("\n   " .. name, help)
      assert.matches("Usage: moonstow " .. name, (command:run(0, name .. " --help")))
    end
  end)

  for arguments, cause in pairs {
    [""] = "a command is required",
    ["inspcet a"] = "unknown command 'inspcet'; did you mean 'inspect'",
    ["cat"] = "missing argument 'file'",
    ["cat a b"] = "too many arguments",
    ["cat --pretty a"] = "unknown option '--pretty'",
    ["cat absent.save"] = "absent.save: No such file",
    ["cat ."] = "found the folder",
    ["cat a --key-file absent"] = "absent: No such file",
    ["cat a --key-file -"] = "is empty",
    ["converters absent --watch"] = "no file or folder 'absent'",
  } do
    it(("exits 2 for `moonstow %s`"):format(arguments), function()
      local out, err = command:run(2, arguments)
      assert.are.equal("", out)
      assert.matches(cause, err, 1, true)
    end)
  end

  it("takes --json before the subcommand too, and reports a failure in it", function()
    assert.matches('^{"error":{"code":"FileNotFound"', (command:run(2, "--json cat absent")))
  end)

  it("reads standard input, once", function()
    command:save("a", { 1 })
    assert.are.equal("[\n  1\n]\n", (command:run(0, "cat - <a.save")))
    assert.matches("only once", select(2, command:run(2, "diff - - <a.save")))
  end)

  it("reads a pipe that is named as a file", function()
    assert.are.same({ 0, "7\n", "" }, { command:shell("echo 7 | moonstow cat /dev/stdin") })
  end)

  it("fails when its output cannot be written", function()
    command:save("a", { 1 })
    assert.matches("cannot write the output", select(2, command:run(1, "cat a.save >/dev/full")))
  end)

  it("finds its module through links, from a folder with an awkward name", function()
    local script = [[
      home="it's a b?;c" && mkdir -p "$home/bin" links && cp %s "$home/bin" &&
      cp "$(dirname %s)/../moonstow.so" "$home" &&
      ln -s "../$home/bin/moonstow" links/first && ln -s links/first second && ./second --version]]
    local path = shell.quote(command.path)
    local expected = { 0, "moonstow " .. moonstow.version .. "\n", "" }
    assert.are.same(expected, { command:shell(script:format(path, path)) })
  end)

  it("finds its module in a LuaRocks tree, and says so if there is none", function()
    local bin = "tree/lib/luarocks/rocks/moonstow/scm-1/bin"
    local modules = "tree/lib/lua/" .. _VERSION:match("%d%.%d")
    local path = shell.quote(command.path)
    command:shell(("mkdir -p %s %s && cp %s %s"):format(bin, modules, path, bin))
    local call = "LUA_CPATH=nowhere/?.so " .. bin .. "/moonstow --version"
    local status, _, err = command:shell(call)
    assert.are.equal(2, status)
    assert.matches("cannot load its module", err, 1, true)

    command:shell(('cp "$(dirname %s)/../moonstow.so" %s'):format(path, modules))
    assert.are.equal(0, (command:shell(call)))
  end)

  it("uses colour only on a terminal, and not under NO_COLOR", function()
    command:save("a", { 1 })
    local function on_terminal(settings)
      local script = settings .. " script -qec 'moonstow verify a.save' /dev/null"
      return (select(2, command:shell(script)))
    end
    assert.are.equal("a.save: ok\n", (command:run(0, "verify a.save")))
    assert.are.equal("\27[32ma.save: ok\27[0m\r\n", on_terminal("TERM=xterm"))
    assert.are.equal("a.save: ok\r\n", on_terminal("TERM=xterm NO_COLOR=1"))
  end)

  it("never prints the control characters of a save or a file name", function()
    local nasty = "\27[2J\7\r\0\127\194\155\226\128\174"
    local scene = command.stow:scene()
    scene:add(nasty, { Transform = {} })
    command:save("a", { [nasty] = nasty, scene = scene }, {}, { note = nasty })
    command:save("b", {})
    command:shell([[cp a.save "$(printf 'c\033\233')"]])
    for _, call in ipairs { "inspect a.save", "cat a.save", "diff a.save b.save", "verify c*" } do
      for _, flag in ipairs { "", " --json" } do
        local _, out, err = command:shell("moonstow " .. call .. flag)
        assert.matches("\\u001b", out, 1, true)
        assert.is_nil((out .. err):find("[^\n -~]"), call .. flag)
      end
    end
    assert.are.equal(nasty, command:json(0, "cat a.save")[nasty])
  end)

  describe("with an encrypted save", function()
    if not command.has_crypto then
      return pending("is skipped: this build has no encryption")
    end

    before_each(function()
      command:save("a", { 7 }, { key = "open sesame", compress = true }, { chapter = 3 })
    end)

    it("takes the key from the environment, or from a file, which wins", function()
      command.folder:write("key", "\239\187\191open sesame\r\n")
      for _, script in ipairs {
        "MOONSTOW_KEY='open sesame' moonstow cat a.save",
        "MOONSTOW_KEY=wrong moonstow cat a.save --key-file key",
        "moonstow --key-file - cat a.save <key",
      } do
        assert.are.same({ 0, "[\n  7\n]\n", "" }, { command:shell(script) })
      end
    end)

    it("does what it can with no key, and says how to give one", function()
      assert.matches("set MOONSTOW_KEY", select(2, command:run(1, "cat a.save")))
      assert.matches("checksum only", (command:run(0, "verify a.save")))
      local result = command:json(0, "inspect a.save")
      assert.is_nil(result.meta)
      assert.matches("meta +encrypted", (command:run(0, "inspect a.save")))
      command.folder:write("key", "open sesame")
      assert.are.same({ chapter = 3 }, command:json(0, "inspect a.save --key-file key").meta)
      assert.are.equal("compressed and encrypted", result.encoding)
      assert.is_nil(result.sizes)
    end)

    it("tells a wrong key from damage", function()
      command.folder:write("key", "wrong")
      assert.matches("DecryptFailed", (command:run(1, "verify a.save --key-file key")))
      assert.are.equal("ok", command:json(1, "inspect a.save --key-file key").checksum)
    end)

    it("does not seal an edit, which could never decrypt", function()
      command:edit("a.save", '"version":1', '"version":2')
      command.folder:write("key", "open sesame")
      local edited = command.folder:read("a.save")
      command:run(1, "seal a.save")
      command:run(1, "seal a.save --key-file key")
      assert.are.equal(edited, command.folder:read("a.save"))
    end)
  end)
end)
