local game = require("moonstow").game() -- once the game has loaded
function quick_save() assert(game:save("quick")) end
function quick_load() assert(game:load("quick")) end
