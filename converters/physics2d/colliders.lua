local CompositeOperation = { None = 0, Merge = 1, Intersect = 2, Difference = 3, Flip = 4 }
local CapsuleDirection = { Vertical = 0, Horizontal = 1 }

---@type moonstow.Converter[]
return {
  {
    type = "Collider2D",
    fields = {
      { "isTrigger", "bool" },
      { "usedByEffector", "bool" },
      { "usedByComposite", "bool" }, -- setting this forces Merge, so the operation follows it
      { "compositeOperation", "enum", values = CompositeOperation },
      { "layerOverridePriority", "int" },
      { "includeLayers", "mask" },
      { "excludeLayers", "mask" },
      { "enabled", "bool" },
      { "sharedMaterial", "asset", asset_type = "UnityEngine.PhysicsMaterial2D" },
    },
  },
  {
    type = "BoxCollider2D",
    extends = "Collider2D",
    fields = {
      { "size", "Vector2" },
      { "offset", "Vector2" },
      { "edgeRadius", "float" },
      { "autoTiling", "bool" },
    },
  },
  {
    type = "CapsuleCollider2D",
    extends = "Collider2D",
    fields = {
      { "size", "Vector2" },
      { "offset", "Vector2" },
      { "direction", "enum", values = CapsuleDirection },
    },
  },
  {
    type = "CircleCollider2D",
    extends = "Collider2D",
    fields = {
      { "radius", "float" },
      { "offset", "Vector2" },
    },
  },
}
