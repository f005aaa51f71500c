local ClearFlags = { Skybox = 1, SolidColor = 2, Depth = 3, Nothing = 4 }
local RenderingPath = {
  UsePlayerSettings = -1,
  VertexLit = 0,
  Forward = 1,
  DeferredLighting = 2,
  DeferredShading = 3,
}
local GateFit = { None = 0, Vertical = 1, Horizontal = 2, Fill = 3, Overscan = 4 }

---@type moonstow.Converter
return {
  type = "Camera",
  fields = {
    { "fieldOfView", "float" },
    { "orthographic", "bool" },
    { "orthographicSize", "float" },
    { "nearClipPlane", "float" },
    { "farClipPlane", "float" },
    { "backgroundColor", "Color" },
    { "clearFlags", "enum", values = ClearFlags, aliases = { Color = 2 } },
    { "depth", "float" },
    { "cullingMask", "mask" },
    { "renderingPath", "enum", values = RenderingPath },
    { "allowHDR", "bool" },
    { "allowMSAA", "bool" },
    { "allowDynamicResolution", "bool" },
    { "targetDisplay", "int" },
    { "rect", "Rect" },
    { "usePhysicalProperties", "bool" },
    { "focalLength", "float" },
    { "sensorSize", "Vector2" },
    { "lensShift", "Vector2" },
    { "gateFit", "enum", values = GateFit },
    { "enabled", "bool" },
  },
}
