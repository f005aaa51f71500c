-- `moonstow textures`: extracts a save's images.
local Save = require "moonstow.cli.save"
local errors = require "moonstow.cli.errors"
local files = require("moonstow.base.files").new()
local moonstow = require "moonstow.init"
local slot_names = require "moonstow.slots.names"
local store = require "moonstow.slots.store"
local terminal = require "moonstow.cli.terminal"
local tree = require "moonstow.cli.tree"

---@type moonstow.cli.Command
local textures = { name = "textures", summary = "Write each image in a save as a PNG file." }

local PNG_IN_BASE64 = "^iVBORw0KGg"
local LONGEST_NAME = 120

function textures.declare(command)
  command:argument("file", "A save or a JSON file.")
  command:argument("dir", "The folder to write to, which is made if need be.")
end

-- Built of harmless characters alone, so that no name in a save can lead out of the folder.
local function stem(route, root)
  local words = { root }
  for index, key in ipairs(route) do
    local is_noise = (key == "objects" and index == 1) or (key == "data" and index == #route)
    if not is_noise and not tostring(key):find("^%$") then
      words[#words + 1] = tostring(key):gsub("[^%w_]+", "_")
    end
  end
  local name = words[1] and table.concat(words, "-"):sub(1, LONGEST_NAME) or "image"
  return slot_names.is_device(name) and name .. "_" or name
end

-- Some file systems ignore case.
local function claim_name(taken, wanted)
  local name, copy = wanted, taken[wanted:lower()] or 1
  while taken[name:lower()] do
    copy = copy + 1
    name = ("%s.%d"):format(wanted, copy)
  end
  taken[name:lower()], taken[wanted:lower()] = 1, copy
  return name .. ".png"
end

local function write_image(image, text, file)
  local png = errors.check(moonstow.base64.decode(text))
  local pixels, width, height = moonstow.png.decode(png)
  errors.check(pixels, width, height)
  errors.check(store.replace(files, file, png))
  image.file, image.width, image.height = terminal.utf8(file), width, height
end

function textures.run(arguments)
  local dir = arguments.dir:gsub("/*$", "/", 1)
  if arguments.dir == "" or files.kind(arguments.dir) == "file" then
    errors.raise("InvalidArgument", "expected a folder to write to, found '%s'", arguments.dir)
  end
  local save = Save.open(arguments.file, arguments.key)
  local images, taken, status = moonstow.json.array {}, {}, 0
  local function extract(data, root)
    tree.walk(data, function(value, route)
      if type(value) == "string" and value:find(PNG_IN_BASE64) then
        local image = { path = tree.path(route, root) }
        local file = dir .. claim_name(taken, stem(route, root))
        image.error = select(2, errors.catch(write_image, image, value, file))
        images[#images + 1], status = image, image.error and 1 or status
      end
    end)
  end
  extract((save:data()))
  extract(save:meta(), "meta")
  return { images = images, error = save.damage }, status
end

function textures.show(result)
  for _, image in ipairs(result.images) do
    if image.error then
      terminal.complain(image.path .. ": " .. image.error.message)
    else
      local format = "%s: %dx%d, from %s"
      terminal.line(format:format(image.file, image.width, image.height, image.path))
    end
  end
  if not result.images[1] then
    terminal.line("The file holds no images.")
  end
end

return textures
