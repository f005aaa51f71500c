-- The engine's own component. The struct also has `steps`, which is left out until it is listed.
return {
  type = "Spinner",
  fields = {
    { "speed", "float" },
  },
}
