-- A conversation, written with no thought of saving.
local scene = {}

local function say(box, speaker, text)
  box.speaker, box.text = speaker, ""
  for letter = 1, #text do
    box.text = text:sub(1, letter)
    coroutine.yield()
  end
  box.lines[#box.lines + 1] = ("%s: %s"):format(speaker, text)
end

function scene.ferry(box, gold)
  say(box, "Ferryman", "Two coins to cross.")
  for coin = 1, 2 do
    gold = gold - 1
    say(box, "Wren", coin == 1 and "Here is one, and..." or "...here is the other.")
  end
  say(box, "Ferryman", ("Keep your other %d dry."):format(gold))
end

return scene
