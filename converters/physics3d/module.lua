return { id = "physics3d", needs = "com.unity.modules.physics" }
