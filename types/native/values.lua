---@meta

---@class moonstow.Vector2
---@field x number
---@field y number
---@operator add(moonstow.Vector2): moonstow.Vector2
---@operator sub(moonstow.Vector2): moonstow.Vector2
---@operator mul(number): moonstow.Vector2
---@operator div(number): moonstow.Vector2
---@operator unm: moonstow.Vector2

---@class moonstow.Vector3
---@field x number
---@field y number
---@field z number
---@operator add(moonstow.Vector3): moonstow.Vector3
---@operator sub(moonstow.Vector3): moonstow.Vector3
---@operator mul(number): moonstow.Vector3
---@operator div(number): moonstow.Vector3
---@operator unm: moonstow.Vector3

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

---@class moonstow.Quaternion
---@field x number
---@field y number
---@field z number
---@field w number
---@operator mul(moonstow.Quaternion): moonstow.Quaternion
---@operator mul(moonstow.Vector3): moonstow.Vector3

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

---@class moonstow.Rect
---@field x number
---@field y number
---@field width number
---@field height number

---@class moonstow.Bounds
---@field center moonstow.Vector3
---@field size moonstow.Vector3

---Each constructor also copies a single argument that has all the members of its type.
---@class moonstow.native.values
local values = {}

---@param x? number|table|userdata
---@param y? number
---@return moonstow.Vector2
function values.Vector2(x, y) end

---@param x? number|table|userdata
---@param y? number
---@param z? number
---@return moonstow.Vector3
function values.Vector3(x, y, z) end

---@param x? number|table|userdata
---@param y? number
---@param z? number
---@param w? number
---@return moonstow.Vector4
function values.Vector4(x, y, z, w) end

---@param x? number|table|userdata
---@param y? number
---@param z? number
---@param w? number
---@return moonstow.Quaternion
function values.Quaternion(x, y, z, w) end

---@param r? number|table|userdata
---@param g? number
---@param b? number
---@param a? number
---@return moonstow.Color
function values.Color(r, g, b, a) end

---@param x? number|table|userdata
---@param y? number
---@param width? number
---@param height? number
---@return moonstow.Rect
function values.Rect(x, y, width, height) end

---@param center? table|userdata
---@param size? table|userdata
---@return moonstow.Bounds
function values.Bounds(center, size) end

---@class moonstow.native
---@field values moonstow.native.values
