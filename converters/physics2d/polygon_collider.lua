local function get_paths(collider)
  local paths = {}
  for i = 1, moonstow.member(collider, "pathCount") or 0 do
    local points = collider:GetPath(i - 1)
    paths[i] = {}
    for j = 1, points.Length do
      paths[i][j] = { x = points[j - 1].x, y = points[j - 1].y }
    end
  end
  return paths
end

-- `points` turns a Lua list into the array that SetPath takes.
local function set_paths(collider, paths)
  local arrays = {}
  for i, path in ipairs(paths) do
    moonstow.set_member(collider, "points", path)
    arrays[i] = collider:GetPath(0)
  end
  moonstow.set_member(collider, "pathCount", #paths)
  for i, array in ipairs(arrays) do
    collider:SetPath(i - 1, array)
  end
end

---@type moonstow.Converter[]
return {
  moonstow.binding and {
    type = "PolygonCollider2D",
    extends = "Collider2D",
    fields = {
      { "offset", "Vector2" },
      { "autoTiling", "bool" },
      { "useDelaunayMesh", "bool" },
      { "paths", "list", of = { "list", of = "Vector2" }, get = get_paths, set = set_paths },
    },
  },
}
