-- Asserts that a call's results are a failure with this code, and returns its message and details.
local assert = require "luassert"

return function(code, result, message, details)
  assert.is_nil(result)
  assert.is_string(message)
  assert.are.equal(code, details.code, message)
  return message, details
end
