-- The assets that a LÖVE game makes as it plays. LÖVE cannot say what an Image, a Font or a Source
-- was made of, so the functions that make them are wrapped, and a load makes the same calls.
local Guard = require "moonstow.program.guard"
local Journal = require "moonstow.program.journal"
local guid = require "moonstow.guid"
local love_objects = require "moonstow.program.love_objects"
local native = require "moonstow.native"
local paths = require "moonstow.program.paths"
local tables = require "moonstow.base.tables"

-- A call: the function's name, and its arguments, of which there are `n`.
---@alias moonstow.AssetCall { call: string, n: integer, [integer]: any }

local assets = {}

local NONE = tables.NONE
local unpack = rawget(table, "unpack") or unpack

-- stylua: ignore start
local MAKERS = {
  audio = { "newSource", "newQueueableSource" },
  font = { "newRasterizer", "newTrueTypeRasterizer", "newBMFontRasterizer", "newImageRasterizer" },
  graphics = {
    "newArrayImage", "newCubeImage", "newFont", "newImage", "newImageFont", "newShader", "newText",
    "newTextBatch", "newVideo", "newVolumeImage", "setNewFont",
  },
  image = { "newCompressedData" },
  mouse = { "getSystemCursor", "newCursor" },
  sound = { "newDecoder", "newSoundData" },
  video = { "newVideoStream" },
}
local MADE_BY_CALL = {
  "CompressedImageData", "Cursor", "Decoder", "Font", "Image", "Rasterizer", "Shader", "SoundData",
  "Text", "TextBatch", "Texture", "Video", "VideoStream",
}
-- stylua: ignore end
local SET_ANEW = tables.set { "clear", "set", "setf" } -- what a Text showed before no longer counts
local TEXT_METHODS = { "add", "addf", "clear", "set", "setf", "setFont" }

---@type table<any, moonstow.AssetCall>
local origins = tables.weak_keyed()
-- The calls of a Text's methods in order, and the last `send` to each uniform of a Shader.
---@type table<any, table<any, moonstow.AssetCall>>
local logs = tables.weak_keyed()
local unseen, unseen_ids = setmetatable({}, { __mode = "v" }), tables.weak_keyed()
local stand_ins = tables.weak_keyed()
local makers, is_wrapped = {}, false

function makers.unseen(id)
  return unseen[id]
end

local function call_of(name, ...)
  local call = { call = name, n = select("#", ...), ... }
  for index = 1, call.n do -- the game may go on to change a table of settings
    call[index] = type(call[index]) == "table" and tables.raw_copy(call[index]) or call[index]
  end
  return call
end

-- Goes through tables and the game's functions. All else is left, and so listed.
local function walk(root, guard, avoided, names)
  return native.walk(root, NONE, avoided, function(value)
    if type(value) == "function" then
      return not Guard.is_built_in(value) and not guard:forbids(value) and not Guard.wrappers[value]
    end
    return type(value) == "table" and (guard.passages[value] or not guard:forbids(value))
  end, names)
end

local function wrapper_of(original, note)
  local function wrapper(...)
    return note(original, ...)
  end
  Guard.wrappers[wrapper] = true
  return wrapper
end

local function wrap(holder, name, note)
  if holder and holder[name] then
    holder[name] = wrapper_of(holder[name], note)
    return holder[name]
  end
  return nil
end

-- An Image that was made from pixels is stored as its own, since the game may have changed those.
local function new_maker(original, call_name)
  local function note(call, made, ...)
    local name = love_objects.type_of(made)
    if name and not (name == "Image" and love_objects.type_of(call[1]) == "ImageData") then
      origins[made] = call
    end
    return made, ...
  end
  local wrapper = wrapper_of(original, function(make, ...)
    return note(call_of(call_name, ...), make(...))
  end)
  makers[call_name] = makers[call_name] or wrapper
  return wrapper
end

-- The game may hold copies of LÖVE's makers, and may have put functions of its own in their places,
-- which hold the originals under any name.
local function wrap_copies(love, wrappers, overriding_chunks)
  local guard, journal, in_love = Guard.new(), Journal.new(), {}
  for _, module in pairs(love) do
    for _, fn in pairs(type(module) == "table" and module or NONE) do
      in_love[fn] = true
    end
  end
  local record, values = walk({ native.globals(), native.loaded_modules() }, guard, guard.closed)
  for _, node in ipairs(record:all("left")) do
    local fn = values[node]
    local holders, keys = record:holders(node, type(fn) == "function" and 0x7fffffff or 1)
    for index, holder in ipairs(type(fn) == "function" and holders or NONE) do
      local chunk_name, key = select(3, record:kind(holder)), keys[index]
      local is_hidden = overriding_chunks[chunk_name]
        and not (in_love[fn] or guard.closed[fn] or guard.harmless[fn])
      wrappers[fn] = wrappers[fn]
        or is_hidden and Guard.is_built_in(fn) and new_maker(
          fn,
          overriding_chunks[chunk_name] .. "^" .. key
        )
        or nil
      if wrappers[fn] and paths.can_spell(key) then
        journal:set(values[holder], key, wrappers[fn])
      end
    end
  end
  journal:finish()
end

local function wrap_makers(love)
  local wrappers, overriding_chunks = {}, {}
  for _, module in ipairs(tables.sorted_keys(MAKERS)) do
    for _, name in ipairs(love[module] and MAKERS[module] or NONE) do
      local fn = love[module][name]
      if type(fn) == "function" and Guard.is_built_in(fn) then
        wrappers[fn] = new_maker(fn, module .. "." .. (name == "setNewFont" and "newFont" or name))
        love[module][name] = wrappers[fn]
      elseif type(fn) == "function" then
        overriding_chunks[native.function_source(fn)] = module
      end
    end
  end
  wrap_copies(love, wrappers, overriding_chunks)
end

local function wrap_methods(metatables)
  makers.clone = wrap(metatables.Source, "clone", function(original, source)
    local clone = original(source)
    origins[clone] = origins[source] or call_of("clone", source)
    return clone
  end)
  wrap(metatables.Image, "replacePixels", function(original, image, ...)
    origins[image] = nil
    return original(image, ...)
  end)
  for _, name in ipairs(TEXT_METHODS) do
    wrap(metatables.Text or metatables.TextBatch, name, function(original, text, ...)
      local log = logs[text] or {}
      logs[text] = SET_ANEW[name] and { log[1] and log[1].call == "setFont" and log[1] or nil }
        or log
      table.insert(logs[text], name == "setFont" and 1 or #logs[text] + 1, call_of(name, ...))
      return original(text, ...)
    end)
  end
  for _, name in ipairs { "send", "sendColor" } do
    wrap(metatables.Shader, name, function(original, shader, uniform, ...)
      original(shader, uniform, ...)
      logs[shader] = logs[shader] or {}
      logs[shader][uniform] = call_of(name, uniform, ...)
    end)
  end
end

local function repeat_call(stored, functions, ...)
  local fn = type(stored) == "table"
    and type(stored.n) == "number"
    and stored.n <= 64
    and functions[stored.call]
  if not fn then
    error("this is no call that makes an asset", 0)
  elseif ... then
    return fn(..., unpack(stored, 1, stored.n))
  end
  return fn(unpack(stored, 1, stored.n))
end

-- What a game sends to a shader in each frame may be gone by now, so only what has a name is
-- stored.
local function stored_log(object, ctx)
  local stored = {}
  for key, call in pairs(logs[object] or NONE) do
    stored[key] = call
    for index = 1, type(key) == "string" and call.n or 0 do
      local argument = call[index]
      if
        type(argument) == "userdata"
        and not (love_objects.type_of(argument) and ctx:is_named(argument))
      then
        stored[key] = nil
      end
    end
  end
  return next(stored) and stored or nil
end

local function replay(object, log, ctx)
  local methods = {}
  for _, name in ipairs(object:typeOf("Shader") and { "send", "sendColor" } or TEXT_METHODS) do
    methods[name] = object[name]
  end
  for _, call in (object:typeOf("Shader") and pairs or ipairs)(log) do
    if not pcall(repeat_call, call, methods, object) then
      ctx:warn(("a call of %s on this %s has failed"):format(tostring(call.call), object:type()))
    end
  end
end

local function pixels_of(image)
  local width, height = image:getPixelDimensions()
  return love_objects.render(width, height, function(graphics)
    graphics.draw(image, 0, 0, 0, width / image:getWidth(), height / image:getHeight())
  end)
end

local function write_asset(object, ctx)
  if not love_objects.type_of(object) then
    return { released = true }
  end
  local data = { settings = love_objects.settings(object), log = stored_log(object, ctx) }
  if ctx:is_named(object) then
    return data
  elseif object:typeOf("SoundData") and type((origins[object] or NONE)[1]) ~= "string" then
    data.made = call_of(
      "sound.newSoundData",
      object:getSampleCount(),
      object:getSampleRate(),
      object:getBitDepth(),
      object:getChannelCount()
    )
    data.bytes = ctx:write(object:getString(), "bytes")
  elseif not origins[object] and object:typeOf("Texture") and object:getTextureType() == "2d" then
    data.made = call_of("graphics.newImage", pixels_of(object), { dpiscale = object:getDPIScale() })
  else
    data.made = origins[object]
  end
  if not data.made then
    local format = "this %s was made through a copy of LÖVE's function that is older than the call "
      .. "of moonstow.game; make it through the `love` table, or list it in `ignore`"
    return nil, format:format(object:type())
  end
  return data
end

local function read_asset(data, live, ctx)
  if data.released then
    return ctx:nothing()
  end
  local made = ctx:get(data, "made", "any")
  local object = made and repeat_call(made, makers) or live
  if not object then
    return nil, "an asset needs the member 'made'"
  end
  local bytes = ctx:get(data, "bytes", "bytes")
  if bytes and object:typeOf("SoundData") and #bytes == object:getSize() then
    love_objects.watcher(object).put_back(object, bytes)
  end
  love_objects.set(object, ctx:get(data, "settings", "any") or NONE)
  local log = ctx:get(data, "log", "any")
  if log then
    replay(object, log, ctx)
  end
  return object
end

---@return any source Nil if LÖVE has no audio.
function assets.silence()
  local love = love_objects.love() or NONE
  local source = love.audio and love.sound and love.audio.newSource(love.sound.newSoundData(64))
  if source then
    stand_ins[source] = true
  end
  return source
end

-- Where a load has put silence in place of a Source that the game had, the game keeps its own.
---@param journal moonstow.Journal
function assets.keep_sounds(journal)
  for at = 1, next(stand_ins) and journal.count or 0, 3 do
    local holder, key, old = journal[at], journal[at + 1], journal[at + 2]
    if love_objects.type_of(old) == "Source" and stand_ins[Journal.get(holder, key) or false] then
      journal:set(holder, key, old)
    end
  end
end

-- A sound whose file is gone, or whose making nobody saw, plays silence.
local function create_source(data, ctx)
  local ok, source = pcall(function()
    return repeat_call(ctx:get(data, "made", "any"), makers)
  end)
  if ok and love_objects.type_of(source) == "Source" then
    return source
  end
  ctx:warn("this Source cannot be made again, so it is silent")
  return assets.silence()
end

-- Of a Source whose making nobody saw, as when another thread made it, only this run can tell more.
local function origin_of(source)
  local call = origins[source]
  local from = call and call[1]
  if call and (type(from) ~= "userdata" or love_objects.type_of(from)) then
    return call
  end
  local id = unseen_ids[source] or guid()
  unseen_ids[source], unseen[id] = id, source
  return call_of("unseen", id)
end

local function data_converter(name, metatable, make)
  return {
    type = "love." .. name,
    metatable = metatable,
    write = function(data, ctx)
      return {
        bytes = ctx:write(data:getString(), "bytes"),
        name = name == "FileData" and data:getFilename() or nil,
      }
    end,
    read = function(data, live, ctx)
      return live
        or make(ctx:get(data, "bytes", "bytes") or "", ctx:get(data, "name", "string", "data"))
    end,
  }
end

-- Wraps LÖVE's functions, once, and gives an engine the converters that use what they note.
---@param stow moonstow.Engine
function assets.install(stow)
  local love = love_objects.love()
  if not love then
    return
  elseif not is_wrapped then
    is_wrapped = true
    wrap_makers(love)
    wrap_methods(debug.getregistry())
  end
  local metatables, converters = debug.getregistry(), {}
  local function add(converter)
    converters[#converters + 1] = not stow:describe(converter.type) and converter or nil
  end
  for _, name in ipairs(MADE_BY_CALL) do
    if metatables[name] and not (name == "Texture" and metatables.Image) then
      add {
        type = "love." .. name,
        metatable = metatables[name],
        write = write_asset,
        read = read_asset,
      }
    end
  end
  add(data_converter("FileData", metatables.FileData, love.filesystem.newFileData))
  if stow:describe("love.Source") then
    local made = { "made", "any", get = origin_of, write_only = true }
    converters[#converters + 1] = {
      type = "love.Source",
      extends = "love.Source",
      component = true,
      create = create_source,
      fields = { made },
    }
  end
  stow:register(converters)
  love_objects.each_method(function(name, method)
    stow:resource("love:" .. name, method)
  end)
end

-- The Worlds and Sources that some changes lead to, which play has made or a load will make anew.
---@param changes table[]
---@param program moonstow.Program
---@return table<any, true>
function assets.in_use(changes, program)
  local found = {}
  if not love_objects.love() then
    return found
  end
  local guard = program.resources:guard()
  local record, values = walk(changes, guard, guard.passages, program.names.known)
  for _, node in ipairs(record:all("left")) do
    local value = values[node]
    local name = love_objects.type_of(value)
    if name == "Body" and not value:isDestroyed() then
      value, name = value:getWorld(), "World"
    end
    local scan = program.names:entry(value)
    local is_kept = scan
      and (scan.kind ~= "scan" or name == "Source" or scan.frozen[scan.record:number(value)])
    found[value] = (name == "World" or name == "Source") and not is_kept or nil
  end
  return found
end

-- Ends what a load has replaced, since no code of the game's can reach it any more.
---@param in_use table<any, true>
function assets.release(in_use)
  for object in pairs(in_use) do
    if object:typeOf("Source") then
      if origins[object] then -- any other may be in use again
        object:stop()
      end
    elseif not object:isDestroyed() then
      object:setCallbacks() -- or else the end of each contact would be reported to the loaded game
      object:destroy()
    end
  end
end

return assets
