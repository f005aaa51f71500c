---@meta

---@class moonstow.native
---@field write_body function
---@field read_body function
---@field undo_body function
local native = {}

---@param constants table
---@return userdata runner
function native.runner(constants) end

---@param runner userdata
---@param description moonstow.PlanDescription
---@return userdata plan
function native.compile_plan(runner, description) end

---@param runner userdata
---@param description moonstow.KindDescription
---@return userdata kind
function native.compile_kind(runner, description) end

-- In byte order, whatever the locale.
---@param set table<string, any>
---@return string[]
function native.sorted_keys(set) end

---@param runner userdata
---@param value any
---@param kind? userdata
---@param pretty? boolean
---@param mode? moonstow.Mode
---@param session? moonstow.Session
---@return string? text, moonstow.Session? session, boolean consulted_scenes
---@return any raised, moonstow.Code? code, string path, boolean deep
function native.write(runner, value, kind, pretty, mode, session) end

---@param runner userdata
---@param text string
---@param mode? moonstow.Mode
---@param relaxed? boolean
---@param session? moonstow.Session
---@param kind? userdata
---@param target? any
---@return any value
---@return any raised, moonstow.Code? code, string path, integer line, integer column
function native.read(runner, text, mode, relaxed, session, kind, target) end

---@param session moonstow.Session
---@param data table
---@param key any
---@param kind userdata
---@param live any
---@return any value, true? known
function native.read_member(session, data, key, kind, live) end

---@param session moonstow.Session
---@param message string
function native.warn(session, message) end

---@param id string
---@param components table
---@return string
function native.footprint(id, components) end

---@param order any[]
---@param id string
---@return integer at How many entries come before the id's, or would.
---@return boolean found
function native.find_in_order(order, id) end
