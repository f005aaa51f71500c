-- LÖVE keeps each type's metatable in the Lua registry, under its name. The scripts here bind
-- those, and return nothing for a part of LÖVE that conf.lua turns off or that love12.lua lists.
return {
  id = "love",
  present = function()
    local get_version = moonstow.member(rawget(_G, "love"), "getVersion")
    return get_version ~= nil and get_version() >= 11
  end,
}
