-- What the specs of slots share. Call it in a `describe`: each spec then gets a new folder.
local busted = require "busted"
local lfs = require "lfs"
local moonstow = require "moonstow"
local new_folder = require "spec.support.folder"

local envelope = moonstow._require "moonstow.slots.envelope"
local has_crypto = moonstow._require("moonstow.native").has_crypto

return function()
  local place = { key = has_crypto and "correct horse" or nil }

  busted.before_each(function()
    place.folder, place.stow = new_folder(), moonstow.new()
  end)

  busted.after_each(function()
    place.folder:remove()
  end)

  function place.slots(options, stow)
    options = options or {}
    options.dir = options.dir or place.folder.root
    return (stow or place.stow):slots(options)
  end

  function place.names()
    local names = {}
    for name in lfs.dir(place.folder.root) do
      names[#names + 1] = name ~= "." and name ~= ".." and name or nil
    end
    table.sort(names)
    return names
  end

  -- Replaces the first `old` in a file, which must have one.
  function place.edit(name, old, new)
    local text = place.folder:read(name)
    local from, to = text:find(old, 1, true)
    assert(from, text)
    place.folder:write(name, text:sub(1, from - 1) .. new .. text:sub(to + 1))
  end

  function place.reseal(name)
    place.folder:write(name, assert(envelope.reseal(place.folder:read(name), { source = name })))
  end

  -- The bytes of a copy, which a save with a key may have wrapped.
  function place.unwrapped(name, key)
    return envelope.unwrap(place.folder:read(name), { source = name, key = key or place.key })
  end

  -- Declares a spec that needs encryption.
  function place.it_with_key(name, body)
    if has_crypto then
      busted.it(name, body)
    else
      busted.pending(name .. " (skipped: MOONSTOW_CRYPTO is OFF)")
    end
  end

  -- The options of each kind of file that this build can write, by name.
  place.kinds = { compact = {}, pretty = { pretty = true }, compressed = { compress = true } }
  if has_crypto then
    place.kinds.encrypted = { key = place.key }
    place.kinds["compressed, encrypted, pretty"] =
      { key = place.key, compress = true, pretty = true }
  end

  function place.slots_of_kind(kind, more, stow)
    local options = {}
    for _, source in ipairs { place.kinds[kind], more or {} } do
      for name, value in pairs(source) do
        options[name] = value
      end
    end
    return place.slots(options, stow)
  end

  return place
end
