function love.conf(t)
  t.identity = "moonstow-sandbox"
  t.version = "11.4"
  t.window.title = "moonstow sandbox"
  t.window.width, t.window.height = 880, 500
  t.modules.audio, t.modules.joystick = false, false
end
