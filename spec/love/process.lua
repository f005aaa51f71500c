-- Starts another LÖVE, and returns what it printed. Raises if it fails.
local shell = require "spec.support.shell"

return function(arguments, environment)
  local words = { environment or "", "timeout 120 love" }
  for _, argument in ipairs(arguments) do
    words[#words + 1] = shell.quote(argument)
  end
  local status, output, errors = shell.run(".", table.concat(words, " "))
  assert(status == 0, output .. errors)
  return output
end
