-- Loads a text in the smallest steps that a load has.
local native = require("moonstow")._require "moonstow.native"
local transfer = require("moonstow")._require "moonstow.transfer"

local sliced = { decode_at_once = transfer.decode }

-- As transfer.decode. `between` is called between any two steps.
function sliced.decode(stow, text, request, between)
  if request.relaxed then
    return sliced.decode_at_once(stow, text, request)
  end
  local compiler, session, kind = transfer.prepare(stow, request)
  if not compiler then
    return nil, session, kind
  end
  local load = transfer.start(compiler, session, kind, text)
  while true do
    local is_over, value, raised = native.step_read(load, 0)
    if is_over then
      return transfer.conclude(session, value, raised)
    elseif between then
      between()
    end
  end
end

return sliced
