---@meta
-- What a converter script writes. docs/converters.md has the meanings in full.

-- The type of every key that a table should not have, so that a misspelt key is flagged.
---@class moonstow.NoSuchKey: userdata
---@field no_such_key true

---@alias moonstow.BuiltInKind
---| "bool"
---| "string"
---| "int" # A whole number.
---| "uint" # A whole number that is not negative.
---| "mask" # 32 bits.
---| "float"
---| "double"
---| "bytes" # Any string, stored as base64.
---| "datetime" # Unix seconds, stored as ISO 8601.
---| "enum" # One of `values`, stored by name.
---| "flags" # Any sum of `values`.
---| "asset" # Stored by name, and found again by the host.
---| "ref" # An object or component of a scene, or an object stored elsewhere in the save.
---| "list" # Elements of the kind `of`.
---| "map" # Elements of the kind `of`, by string key.
---| "any" # Any Lua data.

-- The types that a field may name. Add your own in any file, with another partial alias.
---@alias (partial) moonstow.TypeName "Vector2"|"Vector3"|"Vector4"|"Quaternion"
---@alias (partial) moonstow.TypeName "Color"|"Rect"|"Bounds"|"Texture2D"|"Scene"
---@alias (partial) moonstow.TypeName "love.Body"|"love.World"|"love.ParticleLook"

---@alias moonstow.KindName moonstow.BuiltInKind|moonstow.TypeName
---@alias moonstow.Policy "default"|"unity"|"flax"

---@class moonstow.KindOptions
---@field of? moonstow.KindName|moonstow.Kind The kind of a list's or a map's elements.
---@field values? table<string, integer> The names and numbers of an enum or flags.
---@field aliases? table<string, integer> Further names, which are read and never written.
---@field as_number? boolean Stores an enum or flags as an integer.
---@field keep_number? boolean Loads an enum or flags as a number.
---@field underlying? "byte"|"sbyte"|"short"|"ushort"|"int"|"uint"|"long"|"ulong"
---@field asset_type? string Passed to `host.find_asset`.

-- Such as `{ "list", of = "int" }`.
---@class moonstow.Kind: moonstow.KindOptions
---@field [1] moonstow.KindName

-- `{ name, kind, options... }`
---@class moonstow.Field: moonstow.KindOptions
---@field [1] string The member's name.
---@field [2] moonstow.KindName
---@field get? string|fun(object: any): any A method's name, or a function.
---@field set? string|fun(object: any, value: any)
---@field was? string|table Former names. An entry `name = function(old)` converts the value.
---@field default? any What a load sets if the file lacks the field.
---@field optional? boolean Nil is stored as null, and restored.
---@field editor_only? boolean Stored only by an engine with `editor = true`.
---@field write_only? boolean Saved, and never loaded.
---@field write_if? fun(object: any): any
---@field apply_if? fun(object: any): any It sees the earlier fields applied.
---@field serialize? boolean
---@field access? "public"|"protected"|"private"
---@field static? boolean
---@field readonly? boolean
---@field const? boolean
---@field property? boolean
---@field [string] moonstow.NoSuchKey

---@class moonstow.Declaration
---@field fields? moonstow.Field[] Saved and loaded in this order.
---@field create? fun(data: any, ctx: moonstow.Context): any Makes an object for a load to fill.
---@field version? integer 1 by default.
---@field migrations? table<integer, fun(data: any): any> From version n to n + 1.
---@field was? string|table Former names of the type, or of an open type's members.
---@field removed? string|string[] Fields that were dropped on purpose.
---@field skip? string|string[] Members that are not saved.
---@field merge? boolean A load keeps the members that the file lacks.
---@field behaviour? boolean A load never makes one.
---@field policy? moonstow.Policy

-- Says what a type stores. Put `---@type moonstow.Converter` above the table to have it checked.
---@class moonstow.Converter: moonstow.Declaration
---@field type? string The type's name.
---@field patch? string In place of `type`: adds fields to another's type.
---@field write? fun(object: any, ctx: moonstow.Context): any, string?, table?
---@field read? fun(data: any, existing: any, ctx: moonstow.Context): any, string?, table?
---@field after_load? fun(object: any, data: any, ctx: moonstow.Context)
---@field metatable? any Binds a metatable or a ctype.
---@field match? fun(object: any): any True for objects of this type.
---@field subclasses? boolean|string[]
---@field priority? integer The higher one wins.
---@field extends? string Starts from that type's converter.
---@field value? boolean A load replaces the object, and does not fill it.
---@field component? boolean A load fills the object, and does not make it.
---@field open? boolean Stores every member.
---@field [string] moonstow.NoSuchKey

---@class moonstow.ClassDeclaration: moonstow.Declaration
---@field base? string
---@field abstract? boolean
---@field serializable? boolean
---@field generic? boolean
---@field [string] moonstow.NoSuchKey

-- What a `module.lua` returns.
---@class moonstow.Module
---@field id string
---@field needs? string|string[] A package, or alternatives, as in "studio.sky >= 2.1".
---@field present? fun(): any
---@field [string] moonstow.NoSuchKey

---@class moonstow.Context
---@field host moonstow.Host
---@field limits moonstow.Limits
---@field editor boolean
---@field strict boolean Whether the load is strict.
local Context = {}

-- A placeholder for `write`'s data, which is stored as a field of that kind would be.
---@param value any
---@param kind moonstow.KindName|moonstow.Kind
---@return any
function Context:write(value, kind) end

-- Reads `data[key]` as a field of that kind. Gives `live` if the member is missing.
---@param data any
---@param key any
---@param kind moonstow.KindName|moonstow.Kind
---@param live? any
---@return any
function Context:get(data, key, kind, live) end

-- Reads the table `data` itself as that kind.
---@param data any
---@param kind moonstow.KindName|moonstow.Kind
---@param live? any
---@return any
function Context:read(data, kind, live) end

-- Adds a warning to the load's report.
---@param message string
function Context:warn(message) end

-- Whether a converter, a name or a closure's site can store the value.
---@param value any
---@return boolean
function Context:can_write(value) end

-- Nil, for a value without which `create` will fail, so that `stow:check` reports it.
---@param value any
---@return any
function Context:leave_out(value) end

-- Whether the value is a resource or an anchor.
---@param value any
---@return boolean
function Context:is_named(value) end

-- What `read` returns for a place that is to load as nil.
---@return any
function Context:nothing() end
