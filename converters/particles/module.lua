return { id = "particles", needs = "com.unity.modules.particlesystem" }
