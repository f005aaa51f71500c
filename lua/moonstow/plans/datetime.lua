-- The kind `datetime`: Unix seconds, stored as ISO 8601 in UTC, for the years 0 to 9999.
local floor = math.floor

local datetime = {}

local DAY = 86400
-- Days count from 1 March of the year 0, since a year that starts in March ends in its leap day.
local DAYS_TO_1970 = 719468
local MAX_DIGITS = 17

local function days_before(year)
  return year * 365 + floor(year / 4) - floor(year / 100) + floor(year / 400)
end

local function days_of(year, month, day)
  local from_march = (month + 9) % 12
  local within_year = floor((153 * from_march + 2) / 5) + day - 1
  return days_before(month <= 2 and year - 1 or year) + within_year - DAYS_TO_1970
end

local function date_of(days)
  days = days + DAYS_TO_1970
  local year = floor(days / 365.2425) + 1
  while days_before(year) > days do
    year = year - 1
  end
  local within_year = days - days_before(year)
  local from_march = floor((5 * within_year + 2) / 153)
  local month = (from_march + 2) % 12 + 1
  return month <= 2 and year + 1 or year, month, within_year - floor((153 * from_march + 2) / 5) + 1
end

local FIRST, AFTER_LAST = days_of(0, 1, 1) * DAY, days_of(10000, 1, 1) * DAY

-- With no decimal point, which the locale could change.
local function fraction_of(digits)
  return tonumber(digits .. "e-" .. #digits)
end

local function fraction_text(seconds, whole)
  local digits = ""
  for count = 1, MAX_DIGITS do
    digits = ("%." .. count .. "f"):format(seconds - whole):sub(-count)
    if whole + fraction_of(digits) == seconds then
      break
    end
  end
  return "." .. digits
end

---@param seconds any
---@return string?
function datetime.store(seconds)
  if type(seconds) ~= "number" or not (seconds >= FIRST and seconds < AFTER_LAST) then
    return nil
  end
  local whole = floor(seconds)
  local time = whole % DAY
  local date = ("%04d-%02d-%02d"):format(date_of(floor(whole / DAY)))
  local clock = ("%02d:%02d:%02d"):format(floor(time / 3600), floor(time / 60) % 60, time % 60)
  return date .. "T" .. clock .. (seconds == whole and "" or fraction_text(seconds, whole)) .. "Z"
end

local function read_offset(zone)
  if zone == "" or zone == "Z" or zone == "z" then
    return 0
  end
  local sign, hours, minutes = zone:match("^([+-])([01]%d):?([0-5]%d)$")
  return sign and (tonumber(hours) * 60 + tonumber(minutes)) * (sign == "-" and -60 or 60)
end

-- Gives the whole seconds and then any fraction.
local function read_time(text)
  if text == "" then
    return 0
  end
  local hour, minute, second, rest = text:match("^[Tt ]([0-2]%d):([0-5]%d):([0-5]%d)(.*)$")
  if not hour or tonumber(hour) > 23 then
    return nil
  end
  local digits, zone = rest:match("^%.(%d+)(.*)$")
  local offset = read_offset(zone or rest)
  local seconds = offset
    and tonumber(hour) * 3600 + tonumber(minute) * 60 + tonumber(second) - offset
  return seconds, digits and fraction_of(digits:sub(1, MAX_DIGITS))
end

---@param stored any
---@return number?
function datetime.restore(stored)
  if type(stored) == "number" then
    return datetime.store(stored) and stored
  end
  local year, month, day, rest = stored:match("^(%d%d%d%d)%-(%d%d)%-(%d%d)(.*)$")
  if not year then
    return nil
  end
  local days = days_of(tonumber(year), tonumber(month), tonumber(day))
  local _, real_month, real_day = date_of(days)
  local seconds, fraction = read_time(rest)
  if not seconds or real_month ~= tonumber(month) or real_day ~= tonumber(day) then
    return nil
  end
  seconds = days * DAY + seconds
  return fraction and fraction > 0 and seconds + fraction or seconds
end

return datetime
