-- Durable changes to files, at once or in the background. Those to one file keep their order
-- throughout the Lua state.
local envelope = require "moonstow.slots.envelope"
local errors = require "moonstow.base.errors"
local native = require "moonstow.native"
local split_path = require("moonstow.base.files").split

local store = {}

-- A save that may still be under way.
---@class moonstow.Job
---@field done fun(self?: moonstow.Job): boolean
---@field wait fun(self?: moonstow.Job): true?, (string|moonstow.Report)?, moonstow.Details?

---@class moonstow.Pending
---@field handle userdata|false
---@field name string The file's.
---@field file string Its identity.
---@field ledger moonstow.Ledger
---@field told boolean The game has asked for its outcome.
---@field on_durable? fun(): moonstow.Report?
---@field outcome any[]|false
---@field report moonstow.Report|false
---@field ticket true[] Whoever takes its one item concludes the job.

-- The background jobs that have not been concluded, oldest first. A finalizer or a hook may call in
-- between any two steps, so this is changed only by single calls of C functions.
---@type moonstow.Pending[]
local pending = {}

-- How many changes to hosts' files are under way, one within another.
local hosted_depth = 0

local NEVER_STARTED = {}

local worker_key_cache = native.key_cache()

-- One file can go by many paths, and its name may be matched in any case or Unicode form. Names
-- that might be one file share an identity; taking two files for one costs only a wait.
local function identity(name)
  return name:find("[\128-\255]") and "" or name:lower()
end

-- The last job that might change the named file, or any file.
---@param name? string
---@return moonstow.Pending?
local function last_job_for(name)
  local file = name and identity(name)
  for index = #pending, 1, -1 do
    local entry = pending[index]
    if entry and entry.handle and (not file or entry.file == file) then
      return entry
    end
  end
  return nil
end

-- Jobs finish in order, so this waits for the earlier ones too.
---@param entry? moonstow.Pending
local function wait_for(entry)
  if entry and entry.handle then
    native.finish_task(entry.handle, true)
  end
end

-- The results of a save, which has a report only if the store or a listener has something to say.
---@param notices string[]?
---@param report moonstow.Report?
---@return true, moonstow.Report?
function store.success(notices, report)
  if not (notices or report) then
    return true
  end
  report = report or { warnings = {} }
  for _, notice in ipairs(notices or {}) do
    table.insert(report.warnings, notice)
  end
  return true, report
end

---@param entry moonstow.Pending
---@return boolean
local function has_outcome(entry)
  if entry.handle and not entry.outcome then
    local outcome = { native.finish_task(entry.handle, false) }
    entry.outcome = outcome[1] ~= false and outcome or entry.outcome
  end
  return entry.outcome ~= false
end

-- For an entry that has its outcome.
---@param entry moonstow.Pending
local function conclude(entry)
  if entry.outcome[1] then
    entry.report = select(2, store.success(entry.outcome[2], entry.on_durable())) or false
  else
    entry.on_durable = nil -- it holds the save's session, and the entry may stay long
    table.insert(entry.ledger.untold, entry)
  end
end

-- Concludes the jobs that have finished, oldest first. Never waits.
function store.poll()
  for _ = 1, #pending do -- a listener may start more
    local entry = pending[1]
    if not (entry and has_outcome(entry) and table.remove(entry.ticket)) then
      return
    end
    conclude(table.remove(pending, 1))
  end
end

-- Returns once no background job can change the named file, or any file if there is no name.
---@param name? string
function store.settle(name)
  wait_for(last_job_for(name))
  store.poll()
  wait_for(last_job_for(name)) -- a listener may have saved again
end

---@param files moonstow.Files
---@param dir string
---@return any ok, string? message, moonstow.Details? details
local function prepare_host(files, dir)
  if not files.write or not files.remove then
    return errors.fail("IoError", "cannot change %s: host.files needs 'write' and 'remove'", dir)
  elseif files.make_dir and files.kind(dir) ~= "directory" then
    return files.make_dir(dir)
  end
  return true
end

---@param files moonstow.Files
---@param request moonstow.native.TaskRequest
---@return true? ok, any notices_or_message, moonstow.Details? details
function store.run(files, request)
  wait_for(last_job_for(request.name))
  request.key_cache = envelope.key_cache
  if not files.hosted then
    return native.run_task(request)
  end
  local ok, message, details = prepare_host(files, request.dir)
  if not ok then
    return nil, message, details
  end
  request.is_nested, hosted_depth = hosted_depth > 0, hosted_depth + 1
  local returned, result, notices, why = pcall(native.run_task, request, files)
  hosted_depth = hosted_depth - 1
  if not returned then
    error(result, 0)
  end
  return result, notices, why
end

-- Notes that the game has the outcome of a job.
---@param entry moonstow.Pending
function store.tell(entry)
  entry.told = true
  if entry.handle then
    native.release_task(entry.handle)
  end
end

---@param entry moonstow.Pending
---@return moonstow.Job
local function job_of(entry)
  return {
    done = function()
      local is_done = has_outcome(entry)
      store.poll()
      return is_done
    end,
    wait = function()
      wait_for(entry)
      has_outcome(entry)
      store.tell(entry)
      store.poll()
      local outcome = entry.outcome --[=[@as any[]]=]
      if outcome[1] then
        return store.success(nil, entry.report or nil)
      end
      return nil, outcome[2], outcome[3]
    end,
  }
end

-- Allocates nothing once the job has started, so a lack of memory cannot lose track of it.
local function enqueue(entry, request)
  request.dir = native.absolute_path(request.dir) or request.dir
  request.key_cache = worker_key_cache
  table.insert(pending, entry)
  local started, handle = pcall(native.start_task, request)
  if not started then
    entry.outcome, entry.told = NEVER_STARTED, true
    error(handle, 0)
  end
  entry.handle = handle
end

-- Takes over `request`. `on_durable` runs on this thread, when the job is next polled.
---@param files moonstow.Files
---@param request moonstow.native.TaskRequest
---@param on_durable fun(): moonstow.Report?
---@param ledger moonstow.Ledger It is told of a failure.
---@return moonstow.Job
function store.start(files, request, on_durable, ledger)
  local entry = {
    handle = false,
    name = request.name,
    file = identity(request.name),
    ledger = ledger,
    on_durable = on_durable,
    outcome = false,
    told = false,
    report = false,
    ticket = { true },
  }
  local job = job_of(entry)
  if not files.hosted then
    enqueue(entry, request)
    return job
  end
  entry.outcome = { store.run(files, request) } -- only this thread may call the host's functions
  if not entry.outcome[1] then
    entry.handle = native.start_task {
      kind = "save",
      dir = request.dir,
      name = request.name,
      failure = entry.outcome[2],
    }
  end
  conclude(entry)
  return job
end

-- The worker takes its tasks in order, so it reads what the saves before this have written.
---@param request table
---@return userdata opening
function store.start_opening(request)
  request.key_cache = worker_key_cache
  return native.start_opening(request)
end

-- Writes any file as a slot is written, atomically and durably, but with no backup.
---@param files moonstow.Files
---@param path string
---@param bytes string
---@return true? ok, string? message, moonstow.Details? details
function store.replace(files, path, bytes)
  local dir, name = split_path(path)
  return store.run(files, { kind = "replace", dir = dir, name = name, data = bytes })
end

return store
