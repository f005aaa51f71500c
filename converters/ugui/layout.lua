---@type moonstow.Converter[]
return {
  {
    type = "RectTransform",
    fields = {
      { "anchorMin", "Vector2" },
      { "anchorMax", "Vector2" },
      { "pivot", "Vector2" },
      { "anchoredPosition", "Vector2" },
      { "sizeDelta", "Vector2" },
      { "localRotation", "Quaternion" },
      { "localScale", "Vector3" },
    },
  },
  {
    type = "CanvasGroup",
    fields = {
      { "alpha", "float" },
      { "interactable", "bool" },
      { "blocksRaycasts", "bool" },
    },
  },
}
