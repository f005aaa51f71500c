-- The `moonstow` command: parses the call, runs a subcommand, and reports its result.
local Save = require "moonstow.cli.save"
local errors = require "moonstow.cli.errors"
local moonstow = require "moonstow.init"
local terminal = require "moonstow.cli.terminal"

---@class moonstow.cli.Command
---@field name string
---@field summary string
---@field declare? fun(command: table) Adds its arguments to an argparse command.
---@field run? fun(arguments: table): table?, integer? Gives what --json prints, and a status.
---@field show? fun(result: table, arguments: table) Prints that result for a person.
---@field is_json? boolean What `show` prints serves --json too.
---@field watch? fun(arguments: table): fun()

-- stylua: ignore
local NAMES = {
  "inspect", "cat", "verify", "diff", "merge", "seal", "textures", "view",
  "converters", "schema", "breaking",
}

local EPILOG = [[
A file named - is standard input. The key of an encrypted save comes from
--key-file or MOONSTOW_KEY. The exit status is 0 for success, 1 for a bad save
or a difference, and 2 for a wrong call.]]

local INTERRUPTED = 130

---@return moonstow.cli.Command
local function command_named(name)
  return (require("moonstow.cli.commands." .. name))
end

local function refuse_call(parser, message)
  io.stderr:write(parser:get_usage(), "\n")
  terminal.complain((message:gsub("\nDid you", "; did you")))
  os.exit(2)
end

local function print_version()
  terminal.line("moonstow " .. moonstow.version)
  os.exit(0)
end

-- They may come before or after the subcommand, which would reset a target of the same name.
local function add_shared_options(parser, prefix)
  parser:flag("--json", "Print the result as JSON, for tools."):target(prefix .. "json")
  local key_file = parser:option("--key-file", "Read the key of encrypted saves from this file.")
  key_file:argname("<file>"):target(prefix .. "key_file")
  parser:epilog(EPILOG):help_max_width(80)
end

local function new_parser(argparse)
  local parser = argparse("moonstow", "Looks into saves and checks converter scripts.")
  parser:command_target("command")
  parser:flag("--version", "Show the version and exit."):action(print_version)
  add_shared_options(parser, "early_")
  for _, name in ipairs(NAMES) do
    local command = parser:command(name, command_named(name).summary)
    command_named(name).declare(command)
    add_shared_options(command, "")
  end
  parser.error = refuse_call
  return parser
end

local function attempt(command, arguments)
  arguments.key = Save.key(arguments.key_file or arguments.early_key_file)
  local result, status = command.run(arguments)
  if result and arguments.json and not command.is_json then
    terminal.json(result)
  elseif result then
    command.show(result, arguments)
  end
  return { status = status or 0, error = result and result.error }
end

local function run_once(command, arguments)
  local outcome, fatal = errors.catch(attempt, command, arguments)
  if fatal and arguments.json then
    terminal.json { error = fatal }
  end
  local found = fatal or outcome.error
  if found then
    terminal.complain(found.message)
  end
  local unwritten = terminal.flush()
  if unwritten then
    error("cannot write the output: " .. unwritten, 0)
  end
  return math.max(errors.status(found), outcome and outcome.status or 0)
end

local function run(argparse, words)
  local arguments = new_parser(argparse):parse(words)
  local command = command_named(arguments.command)
  arguments.json = arguments.json or arguments.early_json
  local await_edit = arguments.watch and command.watch(arguments)
  local status = run_once(command, arguments)
  if not await_edit or status == 2 then
    return status
  end
  while true do
    await_edit()
    if not arguments.json then
      terminal.line(os.date("-- edited at %H:%M:%S") --[[@as string]], "bold")
    end
    run_once(command, arguments)
  end
end

---@param argparse function
---@param words string[]
---@return integer status
return function(argparse, words)
  local ok, result = pcall(run, argparse, words)
  if ok then
    return result
  elseif tostring(result):find("interrupted!$") then
    return INTERRUPTED
  end
  terminal.complain(tostring(result))
  return 1
end
