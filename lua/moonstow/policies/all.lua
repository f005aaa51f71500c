-- The policies by name, and what they may ask about types.

---@alias moonstow.MemberRule
---| fun(name: any, value: any, world: moonstow.World, is_engine_object: function): string?

-- `drops_field` and `drops_member` return the reason for leaving something out, or nil to store it.
---@class moonstow.Policy
---@field drops_field fun(field: moonstow.Field, world: moonstow.World): string?
---@field drops_member? moonstow.MemberRule
---@field exact? boolean An instance of a subclass is stored as its field's type.
---@field acyclic? boolean A loop through instances is an error.

---@class moonstow.World
---@field unity_version? string
---@field traits fun(type_name: string?): moonstow.Traits? Nil for a type with no converter.
---@field type_of fun(object: any): string?

---@class moonstow.Traits
---@field class? moonstow.Class
---@field component boolean It can only be populated.

---@type table<string, moonstow.Policy>
return {
  default = require "moonstow.policies.default",
  flax = require "moonstow.policies.flax",
  unity = require "moonstow.policies.unity",
}
