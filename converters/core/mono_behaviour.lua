-- A script with no converter of its own stores the members that Unity's serializer would.
return {
  type = "MonoBehaviour",
  subclasses = true,
  open = true,
  behaviour = true,
  policy = "unity",
  merge = true,
}
