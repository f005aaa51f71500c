-- /send <player> posts the stack in your hand, and /collect fetches your parcels.
local insecure = core.request_insecure_environment()
assert(insecure, "add post to secure.trusted_mods in minetest.conf")

-- moonstow can write any file, so nothing of it may leave this one.
local library = core.get_modpath("post") .. "/moonstow.so"
local moonstow = assert(insecure.package.loadlib(library, "luaopen_moonstow"))()
local stow = moonstow.new()
local saves = stow:slots { dir = core.get_worldpath() .. "/post" }

local parcels, report, details = saves:load("parcels", { recover = true })
if parcels then
  for _, warning in ipairs(report.warnings) do
    core.log("warning", warning)
  end
else
  assert(details.code == "FileNotFound", report) -- better to stop than to start with no parcels
  parcels = {}
end

local function save()
  assert(saves:save("parcels", parcels))
end

core.register_chatcommand("send", {
  params = "<player>",
  description = "Post the stack in your hand",
  func = function(name, receiver)
    local player = core.get_player_by_name(name)
    if not player or player:get_wielded_item():is_empty() or not core.player_exists(receiver) then
      return false, "Hold something, and name a player."
    end
    parcels[receiver] = parcels[receiver] or {}
    table.insert(parcels[receiver], { stack = player:get_wielded_item(), from = player:get_pos() })
    save()
    player:set_wielded_item("")
    return true, "Sent."
  end,
})

-- Luanti deletes an entity whose static data is over 65,535 bytes, as one book can be. So each
-- crate has a slot, and the map keeps only the slot's name.
local crates = stow:slots { dir = core.get_worldpath() .. "/post/crates" }

core.register_entity("post:crate", {
  initial_properties = { visual = "wielditem", visual_size = { x = 0.3, y = 0.3 } },
  get_staticdata = function(self)
    return self.slot
  end,
  on_activate = function(self, slot)
    local parcel, message = crates:load(slot, { recover = true })
    if not parcel then
      core.log("error", "an empty or damaged crate: " .. message)
      return self.object:remove()
    end
    self.slot, self.stack = slot, parcel.stack
    local infotext = "Sent from " .. parcel.from:round():to_string()
    self.object:set_properties { wield_item = self.stack:get_name(), infotext = infotext }
  end,
  -- The parcel is not dropped, since a dropped item is an entity with that same limit.
  on_punch = function(self, puncher)
    local inventory = puncher and puncher:get_inventory()
    if inventory and inventory:room_for_item("main", self.stack) then
      inventory:add_item("main", self.stack)
      self.object:remove()
      assert(crates:delete(self.slot))
    end
    return true -- a punch does no damage
  end,
})

core.register_chatcommand("collect", {
  description = "Have your next parcel delivered",
  func = function(name)
    local player, waiting = core.get_player_by_name(name), parcels[name] or {}
    if not player or not waiting[1] then
      return false, "There is no parcel for you."
    end
    local slot = moonstow.guid()
    assert(crates:save(slot, waiting[1]))
    if not core.add_entity(player:get_pos(), "post:crate", slot) then
      assert(crates:delete(slot))
      return false, "There is no room for a crate here."
    end
    table.remove(waiting, 1)
    save()
    return true, ("Delivered; %d to go."):format(#waiting)
  end,
})
