-- Compiling takes most of the time and memory of `require "moonstow"`, so a large part that many
-- games never use waits for its first use. That may not be deep within a load, where the C stack is
-- short, nor in a rollback.

-- Stands for a module that is a table or a function.
---@param name string
---@return any
return function(name)
  local forward = {}
  function forward.__index(_, key)
    forward.__index = require(name)
    return forward.__index[key]
  end
  function forward.__call(_, ...)
    return require(name)(...)
  end
  return setmetatable({}, forward)
end
