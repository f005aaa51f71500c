-- A session is the table in which the hooks keep what they know of one save or load.
local errors = require "moonstow.base.errors"

-- Its list part is the C load's.
---@class moonstow.Session
---@field warnings? string[]
---@field context? moonstow.Context
---@field component_keys? table<table, table> C's, by an object's table of components.
---@field closed? table<any, boolean> Whether no file may be given each of these.
---@field uses? table<string, table<string, true>> The types of each mod that it has met.
---@field blamed? string The module whose function is running, or has just failed.
-- Of a save:
---@field signs? boolean Its text has a marker that calls for a signature.
---@field markers? table<string, true> As in a request.
---@field has_metatables? boolean A table of the plain data that it wrote had one.
---@field drop? table<string, true> The modules whose kept data it leaves out.
---@field kept_copies? table<table, table> What it writes for each table of kept data.
---@field closure_memo? table
---@field losses? moonstow.Losses
---@field losses_at_start? integer
---@field coroutine_save? moonstow.CoroutineSave
---@field loaders? table<string, true> Those that the load has called.
---@field host_names? table<any, string> What `host.resource_name` has said.
---@field metatables_stored? table<table, table|false> What it stores for each, if it can.
---@field survey? moonstow.Survey Also of a load.
---@field game? moonstow.GameSave If it is a whole game's.
---@field is_bare? boolean It stores scanned values by their paths alone.
---@field storable? table<any, true> What is known to be, with all that it holds.
---@field unstorable? string What the last value was that is not.
---@field unnamed? any The value whose name it is passing over.
---@field checker? function In `stow:check`, it overrules the hook `locate`.
---@field leave_out? fun(value: any): table? In `stow:check`, it serves `ctx:leave_out`.
---@field serializing? any[] The objects that still await `on_serialized`.
---@field written? table<moonstow.Scene, true>
---@field written_in_order? moonstow.Scene[]
---@field numbers? table<moonstow.Scene, integer>
---@field is_whole? boolean It stores objects whole, and not as overrides.
---@field has_templates? boolean Its capture has some, so that C gives its compact text.
---@field only_templates? table<moonstow.Scene, table<string, any>> What it has for objects.
---@field templates_saved? moonstow.TemplateRecord[]
---@field template_of? table<any, moonstow.TemplateRecord> By each of its parts.
---@field scene_count? integer
---@field checked? table<table, true> The scenes' records and sharers that are known to be indexed.
---@field contents? table<table, table> What that rollback has noted of large tables.
-- Of a load:
---@field target? any
---@field targets_anchor? boolean Its anchor decides which members are set, whatever the file says.
---@field resources? table<string, any> What each name stands for, or a message.
---@field scanned? moonstow.ScannedLoad
---@field resume? moonstow.Resume If it is a whole game's.
---@field journal? moonstow.Journal
---@field made? { value: any, members: table }[] The deltas of what no scan knows.
---@field anchors_filled? { anchor: moonstow.Anchor, stored: table, merges: boolean }[]
---@field stand_ins? table<string, table> The placeholder of each resource that is missing.
---@field refilled? any[]
---@field lost? table<string, true> The paths that it has put in the report itself.
---@field source_files? table<string, moonstow.SourceFile>
---@field closures? table The members of those that it has made.
---@field coroutines? table Those that it has made, which await their frames.
---@field report? moonstow.Report
---@field ignored? table<string, true> The paths in the report.
---@field unknown? "fail"|"keep"
---@field module_of? table<string, string> The module of each type, as the file has it.
---@field modules_of_absent? table<string, string|false> By the name of an unknown type.
---@field types_with_added_fields? table<string, true> A save's: those that a module has patched.
---@field absent? moonstow.Absent[] What its placeholders stand for.
---@field kept? table<any, table> The members that it is to keep for each object.
---@field linked? table<any, true> The kept tables that point at live ones, and the strings in them.
---@field may_be_outdated? boolean Some type has versions, so the load looks for old instances.
---@field has_scenes? boolean The engine has some, which a reference in the file may lead to.
---@field migration_failure? any What a migration has raised.
---@field rollback? moonstow.Recorder Of the objects that `read` functions have been given.
---@field reading_snapshot? table Serves `ctx` where a `read` function restores a snapshot.
---@field strict? boolean
---@field merge? boolean|"deep"
---@field reading? moonstow.PlanDescription The innermost `read` that has no object to fill.
---@field offset? integer Where in the text the object is whose callback is running.
---@field from? integer
---@field source? string
---@field box? userdata The C load, while it runs.
---@field claimed? table<any, true> The live objects that are being populated.
---@field keeps_digits? boolean Its plain data may hold integers that Lua cannot.
---@field prefabs? table<any, moonstow.PrefabLoad> By the scene's number.
---@field templates? table<string, moonstow.TemplateRecord|false> What `prefab` has given it.
---@field lent? table The names that it gives to templates' shared tables, as a list; and by name,
---the function that finds an anchor, or else true.
---@field early? table<moonstow.Scene, moonstow.Arrivals> What it has spawned ahead of the rest.
---@field template_parts? table<any, true> The templates' objects, which it must not fill.
---@field loads? moonstow.SceneLoad[]
---@field load_of? table<moonstow.Scene|integer, moonstow.SceneLoad> By scene, and by number.
---@field made_of_data? table<table, any> What the load made of each table that the file shares.
---@field deserialized? { object: any, offset: integer, was_live: boolean }[]
---@field settled? integer On how many of those `on_deserialized` has been called.
---@field after_load? { description: moonstow.PlanDescription, object: any, data: any }[]
---@field names_only? boolean Anchors and scanned values are stored by name alone.
---@field canonical? table<string|number, any> The object that a save takes for each identity.
---@field unidentified? table<any, any> What `identity` raised for an object.
---@field refreshed? table<moonstow.Scene, true> Those whose `components` this save has asked.
---@field attached? moonstow.ComponentPlace[]
---@field surplus? moonstow.ComponentPlace[] To be detached on success.

local sessions = {}

-- Adds to one of the session's lists, which is made when it is first needed.
---@param session moonstow.Session
---@param name string
---@param item any
function sessions.append(session, name, item)
  local list = session[name] or {}
  session[name], list[#list + 1] = list, item
end

-- Notes that a save holds data of a mod.
---@param session moonstow.Session
---@param module string
---@param type_name? string
function sessions.use(session, module, type_name)
  session.uses = session.uses or {}
  session.uses[module] = session.uses[module] or {}
  if type_name then
    session.uses[module][type_name] = true
  end
end

-- Calls a function once the save or load can no longer fail: what it raises becomes a warning.
---@param session moonstow.Session
---@param what string
---@param action function
---@param ... any
function sessions.guarded(session, what, action, ...)
  local succeeded, raised = pcall(action, ...)
  if not succeeded then
    sessions.append(session, "warnings", ("%s failed: %s"):format(what, (errors.read(raised))))
  end
end

return sessions
