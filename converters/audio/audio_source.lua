-- A new clip, a seek, Play and Stop are all heard, so they wait until the whole load has succeeded.
local member = moonstow.member

local waiting_clips = setmetatable({}, { __mode = "k" })

local function set_clip(source, clip)
  waiting_clips[source] = clip ~= source.clip and clip or nil
end

local function later() end

local function set_playing(source, playing)
  local method = member(source, playing and "Play" or "Stop")
  if method then
    method(source)
  else
    source.isPlaying = playing
  end
end

local function resume(source, data, ctx)
  local time = type(data.time) == "number" and data.time or member(source, "time")
  if waiting_clips[source] then
    source.clip, waiting_clips[source] = waiting_clips[source], nil
  end
  if type(data.isPlaying) == "boolean" then
    set_playing(source, data.isPlaying and ctx.host.is_playing())
  end
  if time then -- last, because Play and Stop rewind
    local length = member(member(source, "clip"), "length") or math.huge
    source.time = math.max(0, math.min(time, length))
  end
end

return {
  type = "AudioSource",
  fields = {
    { "clip", "asset", asset_type = "UnityEngine.AudioClip", set = set_clip },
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
