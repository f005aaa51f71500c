-- Public test files, read from the folder that MOONSTOW_CORPUS names.
local lfs = require "lfs"

local corpus = { root = os.getenv("MOONSTOW_CORPUS") }

function corpus.read(path)
  local file = assert(io.open(corpus.root .. "/" .. path, "rb"))
  local bytes = file:read("*a")
  file:close()
  return bytes
end

function corpus.list(folder, pattern)
  local names = {}
  for name in lfs.dir(corpus.root .. "/" .. folder) do
    if name:find(pattern) then
      names[#names + 1] = name
    end
  end
  table.sort(names)
  return names
end

-- Declares a spec that reports itself skipped when there is no corpus.
function corpus.it(name, body)
  local busted = require "busted"
  if corpus.root then
    busted.it(name, body)
  else
    busted.pending(name .. " (skipped: MOONSTOW_CORPUS is not set)")
  end
end

return corpus
