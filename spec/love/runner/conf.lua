function love.conf(t)
  t.identity = "moonstow-specs"
  t.window.width, t.window.height = 64, 64
  for name in (os.getenv("LOVE_MODULES_OFF") or ""):gmatch("%S+") do
    t.modules[name] = false
  end
end

function love.errorhandler(message)
  if message ~= nil then -- which is how busted says that a spec failed
    io.stderr:write(debug.traceback(tostring(message)), "\n")
  end
  return function()
    return 1 -- the exit status
  end
end
