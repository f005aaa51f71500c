-- Any text gives its sites or a reason. Text that Lua compiles must give sites, and each of them
-- must compile by itself and recognise its own closures and its own id.
local part = require("moonstow")._require
local native, site = part "moonstow.native", part "moonstow.program.source.site"
local identity = part "moonstow.program.source.identity"
local tokenizer = part "moonstow.program.source.tokenizer"

local function check_tokens(text)
  local tokens, err, line = tokenizer.split(text)
  if not tokens then
    return assert(err and line >= 1 and not native.load(text, "=text", {}), err)
  end
  local again = assert(tokenizer.split(" " .. table.concat(tokens.texts, " ")))
  assert(table.concat(again.texts, "\0") == table.concat(tokens.texts, "\0"))
end

return {
  seeds = {
    "local a, b = 1, 2 return function(c, ...) return a + c, function() b = ... end end",
    "local a = 0x1p-2 .. 3e+4 local function f(c, ...) return a // c, f, function() a = x end end",
    "local t = {} function t.a:b() return self, t, [==[\r\nend]]]==], 'a\\z\n  \\'' end -- end",
    "\239\187\191#!lua\nfor i, v in f do t = { function() goto x ::x:: return i end; v = 1 } end",
    "local n <const> = 2 local m <const> = -n repeat local r until function() r = m end --[[\n]]",
    "local _ENV = {} while a do if b then elseif c then else f = function() d'' {} end end end",
  },
  check = function(text)
    check_tokens(text)
    local edition, err = site.edition_of(text, "a.lua", "@a.lua")
    assert(edition or not native.load(text, "=text", {}), err)
    for _, found in ipairs(edition and edition.sites or {}) do
      assert(found:prepare())
      assert(found:defines(found.factory(_G)))
      local id = assert(identity.read(identity.spell(found)))
      assert(identity.match(id, edition).site.hash == found.hash)
    end
  end,
}
