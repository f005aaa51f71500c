-- Turns the examples of a Markdown page into one program.
local lfs = require "lfs"

local manual = {}

-- On one line, so that the program's line numbers are the page's.
local PRELUDE = "local function write_example(path, text) "
  .. "local file = assert(io.open(path, 'wb')); assert(file:write(text)); file:close() end "

function manual.read(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read("*a")
  file:close()
  return text
end

function manual.pages()
  local pages = { "README.md" }
  for name in lfs.dir("docs") do
    pages[#pages + 1] = name:find("%.md$") and "docs/" .. name or nil
  end
  table.sort(pages)
  return pages
end

-- A block that starts with `-- some/path.lua` is written to that file when its turn comes.
local function statement(block, folder)
  local path = block:match("^%-%- (%S+%.lua)\n")
  if not path then
    return block
  end
  os.remove(folder:write(path, ""))
  return ("write_example(%q, %q)"):format(path, block)
end

-- The blocks of `text` that are fenced as `language`, in order, to be run inside `folder`,
-- which gets the subfolders that they need. Returns nil if there are none.
function manual.program(text, language, folder)
  local parts, block, found = { PRELUDE }, nil, false
  for line in (text .. "\n"):gmatch(".-\n") do
    local fence = line:match("^%s*```(.-)%s*$")
    if block and not fence then
      block = block .. line
    else
      parts[#parts + 1] = (block and statement(block, folder) or "") .. "\n"
      block = not block and fence == language and "" or nil
      found = found or block ~= nil
    end
  end
  assert(not block, "a block of code is not closed")
  return found and table.concat(parts) or nil
end

return manual
