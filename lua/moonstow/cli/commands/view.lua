-- `moonstow view`: writes a page that shows a save. All the work on the data is the page's.
local Save = require "moonstow.cli.save"
local errors = require "moonstow.cli.errors"
local files = require("moonstow.base.files").new()
local json = require "moonstow.json"
local native = require "moonstow.native"
local store = require "moonstow.slots.store"
local terminal = require "moonstow.cli.terminal"

---@type moonstow.cli.Command
local view = { name = "view", summary = "Write one HTML page that shows a save." }

local ASSETS = "lua/moonstow/cli/view/"

function view.declare(command)
  command:argument("file", "A save or a JSON file.")
  command:argument("old", "An earlier one, to show what has changed."):args("?")
  command:option("--out", "The page to write."):argname("<page>"):count(1)
end

-- JSON has `<` only in strings, and without that nothing can end the element that holds the text.
local function inert(text)
  return (text:gsub("<", "\\u003c"))
end

local function facts_of(save, old)
  return {
    file = terminal.utf8(save.options.source),
    old = old and terminal.utf8(old.options.source),
    bytes = #save.bytes,
    format = save.envelope.format,
    version = save.envelope.format and save.envelope.version,
    type = save.envelope.type,
    meta = save:meta(),
    damage = save.damage and save.damage.message,
  }
end

function view.run(arguments)
  local existing = files.kind(arguments.out) == "file" and files.read(arguments.out)
  local save = Save.open(arguments.file, arguments.key)
  local old = arguments.old and Save.open(arguments.old, arguments.key)
  if existing == save.bytes or old and existing == old.bytes then
    errors.raise("InvalidArgument", "--out would replace the save %s", arguments.out)
  end
  local assets = native.embedded(ASSETS)
  local page = assets[ASSETS .. "page.html"]:gsub("{{(%a+)}}", {
    style = assets[ASSETS .. "page.css"],
    script = assets[ASSETS .. "data.js"] .. assets[ASSETS .. "page.js"],
    facts = inert(errors.check(json.encode(facts_of(save, old)))),
    data = inert(select(2, save:data())),
    old = old and inert(select(2, old:data())) or "",
  })
  errors.check(store.replace(files, arguments.out, page))
  return { page = terminal.utf8(arguments.out), error = save.damage or old and old.damage }
end

function view.show(result)
  terminal.line("wrote " .. result.page)
end

return view
