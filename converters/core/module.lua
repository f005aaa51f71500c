return { id = "core" }
