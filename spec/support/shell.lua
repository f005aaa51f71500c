-- Runs programs, with the same results on every VM.
local new_folder = require "spec.support.folder"

local shell = {}

function shell.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

-- The interpreter that runs the specs: the first word of their command line.
function shell.lua()
  local first = -1
  while arg[first - 1] do
    first = first - 1
  end
  return shell.quote(arg[first])
end

-- Runs a shell command in `dir`. Returns its exit status, standard output and standard error.
function shell.run(dir, command)
  local results = new_folder()
  local script = "(cd %s && %s) </dev/null >%s/out 2>%s/err; echo $? >%s/status"
  local root = shell.quote(results.root)
  os.execute(script:format(shell.quote(dir), command, root, root, root))
  local status, out, err = results:read("status"), results:read("out"), results:read("err")
  results:remove()
  return tonumber(status), out, err
end

return shell
