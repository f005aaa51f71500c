---@meta

-- The one shape in which a save or a load fails.
---@class moonstow.native.Error
---@field raised any
---@field code? moonstow.Code If C raised it.
---@field path? string
---@field line? integer
---@field column? integer
---@field suspect? moonstow.PlanDescription Its `write` or getters may be why a save failed.
---@field needs_relaxing? boolean The option `relaxed` admits what is wrong with the text.

---@alias moonstow.native.Purpose
---| "text" # Gives the text, and the number of its format.
---| "pretty"
---| "diff" # The same, with hints on what cannot be patched.
---| "snapshot" # The same, or a snapshot that is sure to format.
---| "check" # Gives each value that has no converter, and its path, in one list.

---@class moonstow.native
---@field reads_directly boolean
local native = {}

---@param settings moonstow.native.Settings
---@param hooks? moonstow.native.Hooks
---@return userdata runner
function native.runner(settings, hooks) end

---@param known table<any, any> Its keys are the names.
---@return userdata filter
function native.name_filter(known) end

---@param filter userdata
---@param value any
function native.note_name(filter, value) end

---@param object table
---@param metatable table?
function native.set_metatable(object, metatable) end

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
---@param session? moonstow.Session
---@param value any
---@param mode? moonstow.Mode
---@param kind? userdata
---@param purpose? moonstow.native.Purpose
---@return any result, any more_or_error
function native.write(runner, session, value, mode, kind, purpose) end

-- A load as `read` does it, to be done in slices.
---@param runner userdata
---@param session moonstow.Session
---@param target any
---@param mode moonstow.Mode
---@param kind? userdata
---@param text string
---@param opening? userdata If it has the text's tape, the load takes that.
---@return userdata load
function native.start_read(runner, session, target, mode, kind, text, opening) end

-- Gives false and how far the building has come, or true and the results of `read`.
---@param load userdata
---@param seconds? number Without it, it finishes the load.
---@return boolean is_over, any, any
function native.step_read(load, seconds) end

---@param load userdata
function native.drop_read(load) end

-- The two texts, less what they have in common. Nothing if memory runs out.
---@param first string
---@param second string
---@param may_have_scenes boolean
---@return string?, string?
function native.prune(first, second, may_have_scenes) end

-- These are src/core/fold.h. The first two give nothing where that gives false.
---@param text string
---@return userdata? groups, string? folded
function native.fold(text) end

---@param groups userdata
---@param text string
---@param max_bytes integer
---@return string?
function native.unfold(groups, text, max_bytes) end

---@param groups userdata
---@return string[][] ids Those that each group's stand-in replaces.
function native.folded_ids(groups) end

---@type string
native.fold_mark = ""

-- Each marker of the text that names something, and that name.
---@param text string
---@return string[]
function native.names_in(text) end

-- The columns of src/core/format/marker.h that Lua goes by.
---@type table<string, table<"is_name"|"whole"|"identity"|"hidden", boolean>>
native.markers = {}

-- Gives the target and what was raised, if that came too late to undo the load.
---@param runner userdata
---@param session? moonstow.Session
---@param target? any
---@param mode? moonstow.Mode
---@param kind? userdata
---@param text string
---@param relaxed? boolean
---@return any value, any error
function native.read(runner, session, target, mode, kind, text, relaxed) end

---@return boolean
function native.is_runtime_error() end

---@param session moonstow.Session
---@param data table
---@param key any
---@param kind userdata
---@param live any
---@return any value, true? known
function native.read_member(session, data, key, kind, live) end

---@param session moonstow.Session
---@param message string
---@param fails? boolean It fails a strict load.
function native.warn(session, message, fails) end

---@param id string
---@param components table
---@return string
function native.footprint(id, components) end

---@param order any[]
---@param id string
---@return integer at How many entries come before the id's, or would.
---@return boolean found
function native.find_in_order(order, id) end
