-- A new clip, a seek, Play and Stop are all heard, so they wait until the whole load has succeeded.
local member, set_member = moonstow.member, moonstow.set_member

local CLIP = "UnityEngine.AudioClip"

local waiting_clips = setmetatable({}, { __mode = "k" })

-- A load that failed may have left one, and the name in this one may resolve to nothing.
local function forget_clip(source)
  waiting_clips[source] = nil
  return true
end

local function queue_clip(source, clip)
  waiting_clips[source] = clip ~= member(source, "clip") and clip or nil
end

local function later() end

local function seek(source, time)
  if time and time ~= member(source, "time") then
    set_member(source, "time", time)
  end
end

local function clamp_to_clip(source, time)
  local length = member(member(source, "clip"), "length") or math.huge
  return time > 0 and math.min(time, length) or 0.0
end

local function set_playing(source, playing)
  local method = member(source, playing and "Play" or "Stop")
  if method then
    method(source)
  else
    set_member(source, "isPlaying", playing)
  end
end

local function resume(source, data, ctx)
  local clip = type(data.clip) == "string" and waiting_clips[source]
  local playing, time = data.isPlaying, data.time
  forget_clip(source)
  if not clip and type(playing) ~= "boolean" and type(time) ~= "number" then
    return
  elseif type(playing) ~= "boolean" then
    playing = member(source, "isPlaying")
  end
  time = type(time) == "number" and time or member(source, "time")
  if clip then
    set_member(source, "clip", clip)
  end
  time = time and clamp_to_clip(source, time)
  seek(source, time)
  if playing ~= nil then
    set_playing(source, playing and ctx.host.is_playing())
    seek(source, time) -- either method may have rewound it
  end
end

---@type moonstow.Converter
return {
  type = "AudioSource",
  fields = {
    { "clip", "asset", asset_type = CLIP, apply_if = forget_clip, set = queue_clip },
    { "volume", "float" },
    { "pitch", "float" },
    { "loop", "bool" },
    { "mute", "bool" },
    { "spatialBlend", "float" },
    { "panStereo", "float" },
    { "isPlaying", "bool", set = later },
    { "time", "float", set = later },
  },
  after_load = resume,
}
