local CookingOptions = {
  None = 0,
  InflateConvexMesh = 1,
  CookForFasterSimulation = 2,
  EnableMeshCleaning = 4,
  WeldColocatedVertices = 8,
  UseFastMidphase = 16,
}

---@type moonstow.Converter[]
return {
  {
    type = "Collider",
    fields = {
      { "isTrigger", "bool" },
      { "providesContacts", "bool" },
      { "contactOffset", "float" },
      { "layerOverridePriority", "int" },
      { "includeLayers", "mask" },
      { "excludeLayers", "mask" },
      { "enabled", "bool" },
      { "sharedMaterial", "asset", asset_type = "UnityEngine.PhysicsMaterial" },
    },
  },
  {
    type = "BoxCollider",
    extends = "Collider",
    fields = {
      { "center", "Vector3" },
      { "size", "Vector3" },
    },
  },
  {
    type = "CapsuleCollider",
    extends = "Collider",
    fields = {
      { "center", "Vector3" },
      { "radius", "float" },
      { "height", "float" },
      { "direction", "int" }, -- the axis: 0, 1 or 2
    },
  },
  {
    type = "SphereCollider",
    extends = "Collider",
    fields = {
      { "center", "Vector3" },
      { "radius", "float" },
    },
  },
  -- A mesh is an asset and no state, so sharedMesh stays as the scene has it.
  {
    type = "MeshCollider",
    extends = "Collider",
    fields = {
      { "convex", "bool" },
      { "cookingOptions", "flags", values = CookingOptions },
    },
  },
}
