return { id = "ugui", needs = "com.unity.ugui" }
