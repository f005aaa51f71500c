---@meta
-- What `moonstow.new` returns.

---@class moonstow.Limits
---@field bytes? number
---@field depth? number
---@field pixels? number

---@class moonstow.Host
---@field type_of? fun(object: any): string?
---@field base_of? fun(type_name: string): string?
---@field identity? fun(object: any): string|number|nil Equal for the handles of one object.
---@field asset_name? fun(asset: any): string?
---@field find_asset? fun(name: string, asset_type: string?): any
---@field resource_name? fun(value: any): string?
---@field find_resource? fun(name: string): any
---@field is_playing? fun(): boolean
---@field packages? table<string, string> Versions by name.
---@field files? table|userdata A file system in place of the OS's.

---@class moonstow.EngineOptions
---@field converters? string|string[] Scripts, or folders of them.
---@field builtin? string A folder to load the stock converters from.
---@field closures? string|string[] The folders of the game's source.
---@field binding? "xlua"|"tolua"|"sol2"|string|table
---@field modules? table<string, boolean>
---@field editor? boolean Stores `editor_only` fields too.
---@field float32? boolean
---@field policy? moonstow.Policy
---@field unity_version? string
---@field limits? moonstow.Limits
---@field host? moonstow.Host
---@field [string] moonstow.NoSuchKey

---@class moonstow.EncodeOptions
---@field type? string The type of the outermost value.
---@field pretty? boolean
---@field base? any Writes only what differs from this.
---@field drop? string[] Modules whose kept data is left out.
---@field anchors? boolean If false, anchors and scanned values are stored by name alone.
---@field [string] moonstow.NoSuchKey

---@class moonstow.ReadOptions
---@field type? string
---@field strict? boolean If false, a member that does not fit keeps its live value, with a warning.
---@field unknown? "fail"|"keep" For stored data that the rules do not know.
---@field merge? boolean|"deep" Keeps the target's members that the text lacks.

---@class moonstow.DecodeOptions: moonstow.ReadOptions
---@field relaxed? boolean Accepts comments and trailing commas.
---@field [string] moonstow.NoSuchKey

---@class moonstow.Finding
---@field kind string
---@field count integer
---@field path string
---@field message string

---@class moonstow.Description
---@field type string
---@field module string
---@field script? string
---@field fields string[]
---@field shadows { type: string, module: string, script: string? }[]
---@field patches? { module: string, fields: string[] }[]
---@field missing? string[]

---@class moonstow.Engine
local Engine = {}

-- JSON text for Lua data, an instance, a component or a scene.
---@param value any
---@param options? moonstow.EncodeOptions
---@return string? text
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function Engine:encode(value, options) end

-- A new value.
---@param text string
---@param options? moonstow.DecodeOptions
---@return any value
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function Engine:decode(text, options) end

-- Fills the target. If that fails, the target is as it was.
---@param target any
---@param text string
---@param options? moonstow.DecodeOptions
---@return any target
---@return any report # Or, after a failure, the message.
---@return moonstow.Details details # Only after a failure.
function Engine:decode_into(target, text, options) end

-- All that stands in a save's way.
---@param value any
---@return moonstow.Finding[]
function Engine:check(value) end

-- Each member that would not come back as it is.
---@param value any
---@return { path: string, message: string }[]
function Engine:verify(value) end

---@param options? moonstow.SceneOptions
---@return moonstow.Scene
function Engine:scene(options) end

-- A folder of save files.
---@param options? moonstow.SlotsOptions
---@return moonstow.Slots
function Engine:slots(options) end

-- Copies the state of an object, or of a list of them.
---@param value any
---@return moonstow.Snapshot?
---@return string? message
---@return moonstow.Details details # Only after a failure.
function Engine:snapshot(value) end

-- Undo and redo.
---@param options? { limit?: integer }
---@return moonstow.History
function Engine:history(options) end

---@param converter moonstow.Converter|moonstow.Converter[]
function Engine:register(converter) end

-- Says that such objects are of this type.
---@param name string
---@param metatable_or_ctype any
---@param options? { base?: string, create?: function }
function Engine:bind(name, metatable_or_ctype, options) end

-- Binds a class, and derives its converter.
---@param name string
---@param metatable any
---@param declaration? moonstow.ClassDeclaration
function Engine:class(name, metatable, declaration) end

---@param path string
---@param options? { sandbox?: boolean|{ instructions?: number, memory?: number, globals?: table } }
---@return string[]? changed
---@return string? message
---@return moonstow.Details details # Only after a failure.
function Engine:add_converters(path, options) end

-- Runs the scripts that have changed: all of them, or none.
---@return string[]? changed
---@return string? message
---@return moonstow.Details details # Only after a failure.
function Engine:reload() end

-- As `reload`, when a check is due. Call it every frame.
---@return string[]? changed
---@return string? message
---@return moonstow.Details details # Only after a failure.
function Engine:poll() end

---@param name_or_object any
---@return moonstow.Description?
function Engine:describe(name_or_object) end

-- What a policy does with each field.
---@param name_or_object any
---@param policy? moonstow.Policy
---@return { name: string, stored: boolean, reason: string }[]?
---@return string? message
---@return moonstow.Details details # Only after a failure.
function Engine:explain(name_or_object, policy) end

-- What every type stores.
---@return table
function Engine:schema() end

-- Has saves store the object's contents, and loads put them back into it.
---@param name string
---@param object any
---@param options? { only?: string[], variables?: boolean, skip?: string[] }
---@return any object
function Engine:anchor(name, object, options) end

---@return table<string, any>
function Engine:anchors() end

-- Has saves store the value as this name.
---@param name string
---@param value any
---@return any value
function Engine:resource(name, value) end

-- Names all that `root` leads to.
---@param prefix string
---@param root any
---@param options? { except?: any[], ignore?: any[] }
---@return integer count
function Engine:resources(prefix, root, options) end

-- Has saves store what these functions make as the call that made it.
---@param prefix string
---@param holder table
---@param names string[]
function Engine:loaders(prefix, holder, names) end
