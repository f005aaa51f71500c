return { id = "physics2d", needs = "com.unity.modules.physics2d" }
