---@meta moonstow
-- The module. docs/api.md has every call and option.
-- luacheck: globals moonstow

-- A converter script finds the library under this name.
---@class moonstow
---@field version string
---@field binding? any In a trusted converter script, the binding in use.
---@field _require fun(name: string): any For the stock scripts. It may change in any release.
moonstow = {}

---@class moonstow.Details
---@field code string Such as "ParseError"; docs/errors.md has them all.
---@field path? string
---@field line? integer
---@field column? integer
---@field module? string

-- Makes a `stow`, with its own converters and scenes. Raises if an option or a script is wrong.
---@param options? moonstow.EngineOptions
---@return moonstow.Engine
function moonstow.new(options) end

-- Scans the globals and the loaded modules, so that a save can hold all that play changes.
---@param options? moonstow.GameOptions
---@return moonstow.Game
function moonstow.game(options) end

-- 32 random hex digits.
---@return string
function moonstow.guid() end

-- `object[name]`, or nil where indexing raises.
---@param object any
---@param name any
---@return any
function moonstow.member(object, name) end

-- Assigns the member, unless the object's type has no such member.
---@param object any
---@param name any
---@param value any
function moonstow.set_member(object, name, value) end

-- The name of what a placeholder stands for, or nil for any other value.
---@param value any
---@return string?
function moonstow.unknown(value) end

-- For a converter whose `read` makes these objects anew: their scanned holders get the new ones.
---@param ctx moonstow.Context
---@param objects any[]
---@return any
function moonstow.holders(ctx, objects) end

---@class moonstow.Vector2
---@field x number
---@field y number
---@operator add(moonstow.Vector2): moonstow.Vector2
---@operator sub(moonstow.Vector2): moonstow.Vector2
---@operator mul(number): moonstow.Vector2
---@operator div(number): moonstow.Vector2
---@operator unm: moonstow.Vector2

---@param x? any Or, alone, a value to copy.
---@param y? number
---@return moonstow.Vector2
function moonstow.Vector2(x, y) end

---@class moonstow.Vector3
---@field x number
---@field y number
---@field z number
---@operator add(moonstow.Vector3): moonstow.Vector3
---@operator sub(moonstow.Vector3): moonstow.Vector3
---@operator mul(number): moonstow.Vector3
---@operator div(number): moonstow.Vector3
---@operator unm: moonstow.Vector3

---@param x? any Or, alone, a value to copy.
---@param y? number
---@param z? number
---@return moonstow.Vector3
function moonstow.Vector3(x, y, z) end

---@class moonstow.Vector4
---@field x number
---@field y number
---@field z number
---@field w number
---@operator add(moonstow.Vector4): moonstow.Vector4
---@operator sub(moonstow.Vector4): moonstow.Vector4
---@operator mul(number): moonstow.Vector4
---@operator div(number): moonstow.Vector4
---@operator unm: moonstow.Vector4

---@param x? any Or, alone, a value to copy.
---@param y? number
---@param z? number
---@param w? number
---@return moonstow.Vector4
function moonstow.Vector4(x, y, z, w) end

---@class moonstow.Color
---@field r number
---@field g number
---@field b number
---@field a number
---@operator add(moonstow.Color): moonstow.Color
---@operator sub(moonstow.Color): moonstow.Color
---@operator mul(number): moonstow.Color
---@operator div(number): moonstow.Color
---@operator unm: moonstow.Color

---@param r? any Or, alone, a value to copy.
---@param g? number
---@param b? number
---@param a? number
---@return moonstow.Color
function moonstow.Color(r, g, b, a) end

---@class moonstow.Quaternion
---@field x number
---@field y number
---@field z number
---@field w number
---@operator mul(moonstow.Quaternion): moonstow.Quaternion
---@operator mul(moonstow.Vector3): moonstow.Vector3

---@param x? any Or, alone, a value to copy.
---@param y? number
---@param z? number
---@param w? number
---@return moonstow.Quaternion
function moonstow.Quaternion(x, y, z, w) end

---@class moonstow.Rect
---@field x number
---@field y number
---@field width number
---@field height number

---@param x? any Or, alone, a value to copy.
---@param y? number
---@param width? number
---@param height? number
---@return moonstow.Rect
function moonstow.Rect(x, y, width, height) end

---@class moonstow.Bounds
---@field center moonstow.Vector3
---@field size moonstow.Vector3

---@param center? any Or, alone, a value to copy.
---@param size? any
---@return moonstow.Bounds
function moonstow.Bounds(center, size) end

---@alias moonstow.PixelFormat "Alpha8"|"R8"|"RGB24"|"RGBA32"|string

---@class moonstow.Texture2D
---@field width integer
---@field height integer
---@field format moonstow.PixelFormat
---@field pixels string

---@param width integer
---@param height integer
---@param format? moonstow.PixelFormat
---@param pixels? string
---@return moonstow.Texture2D
function moonstow.Texture2D(width, height, format, pixels) end

moonstow.json = {}

---@type lightuserdata
moonstow.json.null = nil

-- Plain JSON, with sorted keys.
---@param value any
---@param options? { pretty?: boolean }
---@return string? text
---@return string? message
---@return moonstow.Details details # Only after a failure.
function moonstow.json.encode(value, options) end

---@param text string
---@param options? { relaxed?: boolean }
---@return any value
---@return string? message
---@return moonstow.Details details # Only after a failure.
function moonstow.json.decode(text, options) end

-- Marks a table, so that it is written as `[]` while it is empty.
---@param list? table
---@return table
function moonstow.json.array(list) end

moonstow.base64 = {}

---@param bytes string
---@return string? text
---@return string? message
---@return moonstow.Details details # Only after a failure.
function moonstow.base64.encode(bytes) end

---@param text string
---@return string? bytes
---@return any message
---@return any details
function moonstow.base64.decode(text) end

moonstow.png = {}

---@param pixels any Rows with no padding, from the top.
---@param width integer
---@param height integer
---@param format? moonstow.PixelFormat
---@param limits? moonstow.Limits
---@return string? bytes
---@return string? message
---@return moonstow.Details details # Only after a failure.
function moonstow.png.encode(pixels, width, height, format, limits) end

---@param bytes string
---@param format? moonstow.PixelFormat
---@param limits? moonstow.Limits
---@return string? pixels
---@return any width # Or, after a failure, the message.
---@return any height # Or the details.
function moonstow.png.decode(bytes, format, limits) end

return moonstow
