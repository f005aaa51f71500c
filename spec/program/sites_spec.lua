local lfs = require "lfs"
local support = require "spec.support.program"

local native = support.native
local site = support.part "moonstow.program.source.site"
local tokenizer = support.part "moonstow.program.source.tokenizer"

local PENLIGHT = native.function_source(require("pl.tablex").copy):match("^@(.*)/")

local function hashes(text)
  local list = {}
  for index, found in ipairs(assert(site.edition_of(text, "a.lua", "@a.lua")).sites) do
    list[index] = found.hash
  end
  list[#list] = nil -- the main chunk
  return list
end

describe("the tokenizer", function()
  it("splits numbers, operators, strings and comments as Lua does", function()
    local text = "a=0xe+1e-3 ..0x.1p+2//.5~=2ULL--[=[]]\n]=]...'\\''::[[\n]]--x\n\"\\z\n\"b.c"
    local tokens = assert(tokenizer.split(text))
    -- stylua: ignore
    assert.same({
      "a", "=", "0xe", "+", "1e-3", "..", "0x.1p+2", "//", ".5", "~=", "2ULL", "...", "'\\''", "::",
      "[[\n]]", '"\\z\n"', "b", ".", "c",
    }, tokens.texts)
    assert.same(
      { 1, 2, 4, 5 },
      { tokens.lines[11], tokens.lines[12], tokens.lines[16], tokens.lines[17] }
    )
  end)

  it("counts each kind of line break once", function()
    assert.same({ 1, 2, 3, 4, 6 }, tokenizer.split("a\r\nb\n\rc\rd\n\n\re").lines)
  end)

  it("gives the line of what it cannot split", function()
    assert.same({ nil, "unfinished string", 2 }, { tokenizer.split("\n'a\n'") })
    assert.same({ nil, "unfinished long string or comment", 1 }, { tokenizer.split("--[=[]]") })
    assert.same({ nil, "unexpected byte 0", 3 }, { tokenizer.split("\n\n\0") })
  end)
end)

describe("a site's hash", function()
  local TEXT = "local n\nreturn function(a)\n  return { a, n, 'x', [[\ny]] }\nend"

  it("is the same in every release and on every VM", function()
    assert.same({ "a1fa2c6d08daee11" }, hashes(TEXT))
  end)

  it("survives formatting, Windows and edits elsewhere", function()
    for _, text in ipairs {
      "\239\187\191" .. TEXT:gsub("\n", "\r\n"),
      "#!/bin/lua\n" .. TEXT,
      'local m, n = 1, 2 local function named(a) --[[why]] return {a,n,"x",[[\ny]],} end',
    } do
      assert.same(hashes(TEXT), hashes(text))
    end
    assert.same(hashes("function t:f(a) end"), hashes("t.f = function(self, a) end"))
  end)

  it("changes with the code, and when a local becomes a global", function()
    assert.are_not.same(hashes(TEXT), hashes((TEXT:gsub("'x'", "'z'"))))
    assert.are_not.same(hashes(TEXT), hashes((TEXT:gsub("local n", ""))))
  end)
end)

local function each_lua_file(folder, visit)
  for name in lfs.dir(folder) do
    local path = folder .. "/" .. name
    if name:find("%.lua$") then
      local file = assert(io.open(path, "rb"))
      visit(path, file:read("*a"))
      file:close()
    elseif not name:find("^%.") and lfs.attributes(path, "mode") == "directory" then
      each_lua_file(path, visit)
    end
  end
end

describe("real source", function()
  it("compiles to the same code when it is rebuilt from its tokens, and site by site", function()
    local count = 0
    local function check(path, text)
      text = "do " .. text:gsub("^#[^\n]*", "") .. "\nend" -- so that a token is on the last line
      local tokens, pieces = assert(tokenizer.split(text)), {}
      local line = 1
      for at, token in ipairs(tokens.texts) do
        pieces[at] = ("\n"):rep(tokens.lines[at] - line) .. " " .. token
        line = tokens.lines[at] + select(2, token:gsub("\n", ""))
      end
      local whole = native.load(text, "=a", {})
      if whole then
        local rebuilt = assert(native.load(table.concat(pieces), "=a", {}))
        assert(native.bytecode(whole) == native.bytecode(rebuilt), path)
      end
      local edition = whole and assert(site.edition_of(text, path, "@" .. path))
      for _, found in ipairs(edition and edition.sites or {}) do
        assert(found:prepare())
        count = count + 1
      end
    end
    for _, folder in ipairs { "lua", "converters", "spec", "bench", "examples", PENLIGHT } do
      each_lua_file(folder, check)
    end
    assert.is_true(count > 3000)
  end)

  it("has a site for each function of Penlight that is loaded", function()
    local named = {}
    local program = support.new { closures = native.bind_upvalues and PENLIGHT }
    local modules = {}
    for name in ("List Map Date xml lexer pretty seq stringx tablex template data"):gmatch("%S+") do
      modules[name] = require("pl." .. name)
    end
    assert(program.resources:scan("pl", modules))
    for _, value in ipairs(program.resources.scans[1].values) do
      named[#named + 1] = type(value) == "function" and value or nil
    end
    assert.is_true(#named > 400)
    for _, fn in ipairs(program.closures and named or {}) do
      if (native.function_source(fn) or ""):find(PENLIGHT, 1, true) then
        assert(program.closures:describe(fn, {}))
      end
    end
  end)
end)
