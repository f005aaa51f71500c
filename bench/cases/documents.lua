-- Whole JSON documents against lua-cjson: the scene's, and those in MOONSTOW_CORPUS/speed.
local buffer = require "bench.harness.string_buffer"
local cjson = require "cjson"
local corpus = require "spec.support.corpus"
local moonstow = require "moonstow"
local same = require "bench.harness.same"
local scenes = require "bench.scenes"

local function read(document)
  if document == "scene" then
    return assert(moonstow.json.encode(scenes.workload.to_table(scenes.world(10000))))
  end
  return corpus.read("speed/" .. document)
end

local function encoding(text, encode)
  -- On LuaJIT we would give long integers as cdata, which lua-cjson cannot write.
  local data = assert((jit and cjson or moonstow.json).decode(text))
  return {
    subject = function()
      return assert(encode(data))
    end,
    baseline = function()
      return cjson.encode(data)
    end,
    string_buffer = buffer and function()
      return buffer.encode(data)
    end,
    check = function(written)
      same(cjson.decode(written), cjson.decode(text))
    end,
  }
end

local function decoding(text, decode)
  local binary = buffer and buffer.encode(cjson.decode(text))
  return {
    bytes = #text,
    subject = function()
      return (assert(decode(text)))
    end,
    baseline = function()
      return cjson.decode(text)
    end,
    string_buffer = buffer and function()
      return buffer.decode(binary)
    end,
    -- lua-cjson rounds long integers, so the two are compared as it would hold them.
    check = function(data, expected)
      same(cjson.decode(assert(moonstow.json.encode(data))), expected)
    end,
  }
end

local function json_encode(text)
  return encoding(text, moonstow.json.encode)
end

local function json_decode(text)
  return decoding(text, moonstow.json.decode)
end

local function stow_encode(text)
  local stow = moonstow.new()
  return encoding(text, function(data)
    return stow:encode(data)
  end)
end

local function stow_decode(text)
  local stow = moonstow.new()
  return decoding(stow_encode(text).subject(), function(saved)
    return stow:decode(saved)
  end)
end

local GROUPS = {
  { name = "json.encode", new_trial = json_encode, speedup = 4.5, each = 2 },
  { name = "json.decode", new_trial = json_decode, speedup = 2.4, each = 1.8 },
  { name = "stow:encode", new_trial = stow_encode, speedup = 2 },
  { name = "stow:decode", new_trial = stow_decode, speedup = 1.8 },
}

local documents = corpus.root and corpus.list("speed", "%.json$") or {}
documents[#documents + 1] = "scene"

local cases = {}
for _, group in ipairs(GROUPS) do
  for _, document in ipairs(documents) do
    cases[#cases + 1] = {
      name = group.name .. " " .. document,
      group = group,
      targets = { speedup = group.each },
      setup = function()
        return group.new_trial(read(document))
      end,
    }
  end
end
return cases
