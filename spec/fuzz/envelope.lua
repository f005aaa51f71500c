-- Any file loads or is refused, and never costs a good backup. Each is tried again with its
-- checksum put right, which lets a mutation reach the layers behind that.
local memory_files = require "spec.support.memory_files"
local moonstow = require "moonstow"
local new_mutator = require "spec.fuzz.support.mutator"

local envelope = moonstow._require "moonstow.slots.envelope"

local KEY = ("k"):rep(32) -- a short one would be stretched anew for each salt

local files, disk = memory_files()
local stow = moonstow.new { host = { files = files }, limits = { bytes = 2 ^ 20, pixels = 2 ^ 16 } }
local saves = stow:slots { key = KEY, accept_plain = true, migrations = { [0] = tostring } }
local PATH, SOURCE = saves:path("slot"), { source = "input", key = KEY }

local function saved(options)
  local value = { gold = 100, text = ("é \\ "):rep(9), at = moonstow.Vector2(1, 2) }
  assert(stow:slots(options):save("slot", value, { meta = { chapter = 3 } }))
  return disk[PATH]
end

local function check_calls(bytes)
  disk[PATH], disk[PATH .. ".bak1"] = bytes, nil
  local _, report, details = saves:load("slot", { verify = false })
  assert(details and details.code or report.warnings)
  saves:meta("slot")
  local described = envelope.describe(bytes, SOURCE)
  assert(saves:save("slot", 1))
  local state = described and described.state
  local backup = disk[PATH .. ".bak1"]
  local is_kept = backup == bytes or backup and envelope.unwrap(backup, SOURCE) == bytes
  assert(state ~= "intact" or is_kept, "an intact save got no backup")
  assert(state ~= "altered" or not backup, "a damaged save became a backup")
end

local seeds = {
  saved {},
  saved { pretty = true },
  saved { compress = true },
  saved { key = KEY },
  saved { key = KEY, compress = true, pretty = true },
  "\255\254" .. saved({}):gsub("é", "e"):gsub(".", "%0\0"),
  '{"data":{"x":1},"type":"Vector2","version":1,"checksum":"","moonstow":1}',
  '{"gold":100}',
  saved {} and saved { key = KEY } and disk[PATH .. ".bak1"],
}

return {
  seeds = seeds,
  mutate = new_mutator(seeds),
  check = function(bytes)
    check_calls(bytes)
    local resealed = envelope.reseal(bytes, SOURCE)
    if resealed then
      assert(assert(envelope.describe(resealed, SOURCE)).state == "intact")
      check_calls(resealed)
    end
  end,
}
