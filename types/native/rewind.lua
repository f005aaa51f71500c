---@meta

---@class moonstow.native
local native = {}

-- Shallow copies of objects. See src/bind/rewind/copies.h.
---@param direct boolean
---@param callback_names string[] A table with a metatable and one of these members is no plain one.
---@param expected? string The sizes that they will probably have.
---@return userdata copies
function native.new_copies(direct, callback_names, expected) end

-- Which members of an object are copied, and the kinds by which those are judged in turn.
---@class moonstow.native.Layout
---@field kind? moonstow.PlaceKind|false That of a place whose object has this layout.
---@field fields? any[] Each name, and then its kind or false. Without it, all of a table's members.
---@field item_kind? moonstow.PlaceKind
---@field has_components? boolean Its members are subjects, whose kinds are their string keys.
---@field description? moonstow.PlanDescription With it, an entry can take the row's place.
---@field is_watched? boolean The row is compared, and never put back.
---@field refuses_callbacks? boolean An object that has one as its own member needs an entry.
---@field userdata_type? string|false The type's name, if its objects are userdata.

---@alias moonstow.native.Row { object: any, metatable: table?, layout: integer, members: table }

---@param copies userdata
---@param layout moonstow.native.Layout
---@return integer? number From 1; nil if they have too many.
function native.add_layout(copies, layout) end

-- Copies each object that `value` leads to. Other copies stand for the objects that they have.
---@param copies userdata
---@param value any
---@param kind moonstow.PlaceKind?
---@param judge function Gives a layout's number or false, and whether metatable and kind tell it.
---@param others any[] Gains each object that is not copied, its kind, and whether it is a subject.
---@param known table<any, any> These are not copied, unless they are subjects.
---@param filter userdata?
---@param anchors table<any, any> Nor are these.
---@param asks_always boolean? A table with no metatable is judged too.
function native.copy_reachable(
  copies,
  value,
  kind,
  judge,
  others,
  known,
  filter,
  anchors,
  asks_always
)
end

---@param copies userdata
---@param object table
---@return integer row
function native.copy_table(copies, object) end

-- Whether that table still has just the members of that row, in the same order.
---@param copies userdata
---@param row integer
---@param most? integer Once so many agree, the rest are taken to.
---@return boolean
function native.is_as_copied(copies, row, most) end

---@param copies userdata
---@return integer count, boolean has_userdata
function native.count_copies(copies) end

---@param copies userdata
---@return table[]
function native.copied_tables(copies) end

-- The members of `map` whose keys are objects that `put_back` or its entries fill.
---@param copies userdata
---@param map table
---@return table
function native.select_copied(copies, map) end

---@param copies userdata
---@param replacements table<any, any>
function native.replace_copied(copies, replacements) end

-- A stand-in gets the state of the object that it stands for, so its own row is left out, if that
-- has a description.
---@param copies userdata
---@param stand_ins table<any, true>
function native.displace_copied(copies, stand_ins) end

---@param copies userdata
---@return string sizes
function native.end_copies(copies) end

-- Gives tables their members and metatables back, all or nothing.
---@param copies userdata
---@param skipped integer
---@param last integer
---@param has_other_rules? boolean
function native.put_back(copies, skipped, last, has_other_rules) end

-- The same for the fields of userdata. If a setter raises, some have been put back.
---@param copies userdata
---@param skipped integer
---@param last integer
---@param has_other_rules? boolean
function native.put_back_userdata(copies, skipped, last, has_other_rules) end

-- The rows that those two pass over, last first: each whose layout has a description, if its object
-- has been replaced or the rules are others. They speak of the originals.
---@param copies userdata
---@param has_other_rules boolean
---@return moonstow.native.Row[]
function native.rows_for_entries(copies, has_other_rules) end

-- The watched rows that differ from their tables.
---@param copies userdata
---@return moonstow.native.Row[]
function native.changed_rows(copies) end

-- Nothing unless the object is a native struct with this member or, with no name, a native list.
---@param object any
---@param name string?
---@return string?
function native.pack_member(object, name) end

---@param object userdata
---@param name string?
---@param packed string
function native.unpack_member(object, name, packed) end

---@param object any
function native.announce_struct(object) end
