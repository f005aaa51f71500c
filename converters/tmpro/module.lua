-- TextMesh Pro became part of uGUI in version 2.
return { id = "tmpro", needs = { "com.unity.textmeshpro", "com.unity.ugui >= 2.0.0" } }
