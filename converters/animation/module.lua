return { id = "animation", needs = "com.unity.modules.animation" }
