return { id = "audio", needs = "com.unity.modules.audio" }
