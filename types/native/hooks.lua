---@meta
-- The contract between C and Lua, in the order of src/bind/plan/hooks.h. A hook that cannot go on
-- raises, through `errors.raise` if the error has a code of its own.

---@class moonstow.native.Settings
---@field max_bytes? integer
---@field max_depth? integer
---@field inspects_plain_tables? boolean A table with no metatable may still have a type.
---@field names_assets? boolean
---@field finds_assets? boolean
---@field plans_by_metatable? table<table, userdata> C looks in these before it calls a hook.
---@field plans_by_name? table<string, userdata>
---@field named? table<any, any>
---@field name_filter? userdata
---@field list_mark? table
---@field placeholder? table
---@field kept_members? table<any, moonstow.KeptMembers>

-- Where a value is: at the root; in a `ref` field; in a list or map field; in any other
-- place; or anywhere, with no converter.
---@alias moonstow.native.Place "root"|"ref"|"contents"|"value"|"unconverted"

---@alias moonstow.native.Advice
---| "wait" # Ask again once all the scenes of the save are known.
---| "refused" # It fails the save, and `explain` says why.
---| "reference" # Then its id, its scene's number, and the components that it is one of.
---| "data" # Then the plain data to store in its place.
---| "table" # Then a plain table to store in its place.
---| "marked" # Then a marker, its value, a plan or members, and whether the metatable decides.

---@class moonstow.native.Hooks
local hooks = {}

---@param object any
---@return userdata? plan, boolean is_plain_table
function hooks.plan_of(object) end

---@param key string A component's.
---@param object? any
---@return userdata? plan
function hooks.plan_named(key, object) end

---@param description moonstow.PlanDescription
---@param policy string
---@return userdata plan
function hooks.plan_under(description, policy) end

---@param kind moonstow.KindDescription
---@return userdata plan
function hooks.link(kind) end

---@param kind moonstow.KindDescription
---@param object any
---@return userdata? plan, boolean? sliced
function hooks.plan_in(kind, object) end

---@param stored string
---@param live any
---@param bound boolean
---@param kind? moonstow.KindDescription
---@return userdata? plan, any live_fits_or_type_is_unavailable, string? message
function hooks.plan_stored(stored, live, bound, kind) end

---@param session moonstow.Session
---@param stored string
---@param live any
---@return boolean claimed, boolean is_scene
function hooks.claim(session, stored, live) end

-- What all the views of one object in an engine's memory share. Nil for any other object.
---@param live any
---@return (string|number)?
function hooks.address_of(live) end

-- Whether two stored objects, as plain data, would fill an object alike.
---@param a any
---@param b any
---@return boolean
function hooks.same_data(a, b) end

---@param stored string
---@return boolean uses_live, boolean is_scene
function hooks.uses_live(stored) end

---@param object any
---@param with_article? boolean
---@return string
function hooks.type_name(object, with_article) end

---@type fun(high: number, low: number, is_signed: boolean): any
hooks.box = nil

---@type fun(boxed: any): number|string|nil
hooks.unbox = nil

---@param session moonstow.Session
---@param description moonstow.PlanDescription
---@param object any
---@return any data
function hooks.call_write(session, description, object) end

---@param session moonstow.Session
---@param description moonstow.PlanDescription
---@param data any
---@return any object, userdata plan
function hooks.create(session, description, data) end

---@param session moonstow.Session
---@param description moonstow.PlanDescription
---@param members table
---@return any value
function hooks.create_value(session, description, members) end

---@param session moonstow.Session
---@param description moonstow.PlanDescription
---@param data any
---@param existing any
---@param in_place boolean
---@return any object, string? message
function hooks.call_read(session, description, data, existing, in_place) end

---@param session moonstow.Session
---@param object any
---@return boolean serialized_is_due
function hooks.serializing(session, object) end

---@param session moonstow.Session
function hooks.serialized(session) end

---@param object any
function hooks.deserializing(object) end

---@param session moonstow.Session
---@param description moonstow.PlanDescription
---@param object any
---@param data any
---@param offset integer Where it is in the text.
---@param was_live boolean
function hooks.loaded(session, description, object, data, offset, was_live) end

---@param description moonstow.PlanDescription
---@param object any
---@return table members, boolean raw
function hooks.open_members(description, object) end

-- It sets the members itself, or else leaves that to the load, which logs each raw change: it then
-- gives a table, the members to set in it, and those to clear unless they are set.
---@param session moonstow.Session
---@param description moonstow.PlanDescription
---@param object any
---@param raw boolean
---@param members table
---@param merge boolean
---@param removed? any[] The list of a diff.
---@return table?, table?, table?
function hooks.assign(session, description, object, raw, members, merge, removed) end

---@type fun(removed: any[]): table<any, true>
hooks.removed_keys = nil

-- These three give the function that puts back what they were shown.
---@type fun(object: any): function
hooks.preserve = nil

---@type fun(session: moonstow.Session, object: table): function
hooks.note_contents = nil

---@param session moonstow.Session
---@param description moonstow.PlanDescription
---@param object any
---@return fun(): any
function hooks.keep_state(session, description, object) end

-- Gives nothing for a value that is to be stored by content.
---@param session moonstow.Session
---@param value any
---@param place moonstow.native.Place
---@param waited boolean
---@return moonstow.native.Advice?, any, any, any, any
function hooks.locate(session, value, place, waited) end

-- Gives what the name stands for, or nil and a message. For an anchor or a closure there follow the
-- plan or the function that fills it. After a function come the live members that the file may
-- reach, and the function that undoes the filling. The filling function takes the members, whether
-- they merge, a diff's `$removed`, the object and its offset, and gives what `assign` does.
---@param session moonstow.Session
---@param marker string
---@param name string? Nil for the anchor that is the target, if the file does not name it.
---@param ... any For `$object`, its scene's number and whether its components are wanted. Otherwise
---whether it is to be the target, and whether the game may go on before the load ends. An anchor
---that it could not then find without running a module gives false, and is asked for again.
---@return any, any, any, any
function hooks.find(session, marker, name, ...) end

-- Whether a table in its place in a file may not fill, patch or copy a value that has a name.
---@param session moonstow.Session
---@param live any
---@return boolean
function hooks.protects(session, live) end

--- For the name in a `$meta`: the kind to read such tables as, if their class has been declared
--- since, and whether `raw_loaded` is to be told of each.
---@param session moonstow.Session
---@param name string
---@return userdata? kind, boolean has_callback
function hooks.raw_class(session, name) end

---@type fun(session: moonstow.Session, object: table)
hooks.raw_loaded = nil

-- What each anchor holds, by name.
---@return table<string, any>
function hooks.anchored() end

-- Both raise.
---@param session moonstow.Session
---@param stored string[] Each marker that names something in the file, and that name.
function hooks.list_missing(session, stored) end

---@param value any It has no converter.
function hooks.explain(value) end

-- Once in each job, for a plan that is `announced`.
---@param session moonstow.Session
---@param description moonstow.PlanDescription
function hooks.use(session, description) end

-- Raises if the version is later than the plan's.
---@param description moonstow.PlanDescription
---@param stored any The instance's `$version`.
---@return boolean
function hooks.is_current(description, stored) end

---@param session moonstow.Session
---@param description moonstow.PlanDescription
---@param data any Nil if the instance shares a table with the rest of the file.
---@param live any The object to fill.
---@return any object
function hooks.read_outdated(session, description, data, live) end

---@param of string|moonstow.KindDescription A type's stored name, a component's key, or a kind.
---@return userdata? plan
function hooks.plan_to_survey(of) end

-- Migrates them in place, and gives the text of the list.
---@param session moonstow.Session
---@param instances table[]
---@param descriptions moonstow.PlanDescription[]
---@param bare (integer|false)[] The version of each that comes with no markers.
---@return string
function hooks.migrate_instances(session, instances, descriptions, bare) end

---@param session moonstow.Session
---@param data any
---@param kind? moonstow.KindDescription The root's.
---@return string text
function hooks.migrate_file(session, data, kind) end

-- For a file that has `$prefabs`.
---@param session moonstow.Session
---@param data any
---@param kind? moonstow.KindDescription The root's.
---@return string text With every object whole.
function hooks.apply_prefabs(session, data, kind) end

-- The same, and tried first, with what `native.fold` gives for the file.
---@param session moonstow.Session
---@param kind? moonstow.KindDescription
---@param groups userdata
---@param folded string
---@return string? text Nil if each object has to be worked on.
function hooks.apply_folded(session, kind, groups, folded) end

-- Gives nil if more is wrong with the data than its being unknown.
---@param session moonstow.Session
---@param data any
---@param is_reference boolean
---@param live any What is in its place now.
---@param stands_alone boolean It has no marker but its `$type`.
---@return table? placeholder
function hooks.stand_in(session, data, is_reference, live, stands_alone) end

-- It takes a description, an object, and a member's name and data, and whether that is a module's.
---@type fun(session: moonstow.Session, ...: any)
hooks.keep_member = nil

-- The plain data to store beside an object's own members.
---@param session moonstow.Session
---@param description moonstow.PlanDescription
---@param object any
---@return table
function hooks.further_members(session, description, object) end

---@type fun(session: moonstow.Session, path: string)
hooks.ignore = nil

---@param session moonstow.Session
---@param scene moonstow.Scene
---@return any[] order, table modules, table members, integer number
function hooks.begin_scene(session, scene) end

---@param scene moonstow.Scene
---@param id string
function hooks.components_changed(scene, id) end

---@param scene moonstow.Scene
---@param id string
---@param key string
function hooks.unconverted_component(scene, id, key) end

-- What follows `ids` is as the file has it.
---@type fun(session: moonstow.Session, scene: moonstow.Scene, ids: table?, ...: any): table
hooks.open_scene = nil

-- For an object whose components may not be the file's. A key is false if its value is null.
---@param session moonstow.Session
---@param scene moonstow.Scene
---@param id string
---@param keys table<string, boolean>
function hooks.stored_keys(session, scene, id, keys) end

-- The one object that a save takes for all that have this one's identity.
---@param session moonstow.Session
---@param object any
---@return any
function hooks.canonical(session, object) end

---@param scene moonstow.Scene
---@return any[] order
function hooks.order_of(scene) end

---@type fun(session: moonstow.Session, scene: moonstow.Scene, id: string, prefab: string?): any
hooks.admit = nil

-- For a stored component that matches no live one.
---@param session moonstow.Session
---@param scene moonstow.Scene
---@param id string
---@param key string
---@param renamed boolean Its type's new name has been tried.
---@return string? other_key
---@return function? take It gets the component that the plan makes, or with no plan its data.
---@return userdata? plan
---@return string? message
function hooks.stray(session, scene, id, key, renamed) end

---@param key string
---@return string
function hooks.current_key(key) end

-- Gives the function that undoes what `settle` sets in the program's own values.
---@param session moonstow.Session
---@return fun()
function hooks.open_journal(session) end

-- Runs when every reference is in place, and the load can still fail.
---@param session moonstow.Session
function hooks.settle(session) end

---@type fun(session: moonstow.Session, message: string, path: string, ...: integer)
hooks.warn = nil

-- Does what cannot be undone, once the load has succeeded.
---@param session moonstow.Session
function hooks.commit(session) end
