-- The methods of the doubles' C# types that the object behind one does not have itself. Each gets
-- the runtime, that object, and the arguments. A result of type `object` is a type and a value.
local DECLARED_ONLY, NON_PUBLIC = 2, 32
local INVOKE_METHOD, GET_FIELD, SET_FIELD, GET_PROPERTY, SET_PROPERTY = 256, 1024, 2048, 4096, 8192

local methods = {}

local function has_flag(flags, flag)
  return flags % (2 * flag) >= flag
end

local function find(owner, name, flags, is_field)
  local member = owner.members[name]
  assert(has_flag(flags, DECLARED_ONLY), "a hidden member could make this ambiguous")
  local is_seen = member and (member.IsPublic or has_flag(flags, NON_PUBLIC))
  return is_seen and member.is_field == is_field and member or nil
end

function methods.ToString(_, self)
  return self.FullName or self.text or "0001-01-01T00:00:00.0000000"
end

function methods.GetArrayRank()
  return 1
end

function methods.GetElementType(_, self)
  return self.element
end

function methods.GetGenericArguments(_, self)
  return self.arguments
end

function methods.MakeArrayType(runtime, self)
  return runtime.types[self.FullName .. "[]"]
end

function methods.MakeGenericType(runtime, self, arguments)
  local second = arguments[2] and "," .. arguments[2].FullName or ""
  return runtime.types[("%s[%s%s]"):format(self.FullName, arguments[1].FullName, second)]
end

local instance_ids, last_id = setmetatable({}, { __mode = "k" }), 0

function methods.GetHashCode(_, object)
  last_id = last_id - 2
  instance_ids[object] = instance_ids[object] or last_id
  return instance_ids[object]
end

function methods.IsAssignableFrom(_, interface, class)
  return class.methods[next(interface.methods)] ~= nil
end

function methods.GetField(_, self, name, flags)
  return find(self, name, flags, true)
end

function methods.GetProperty(_, self, name, flags)
  return find(self, name, flags, false)
end

function methods.GetFields(_, self, flags)
  local list = {}
  for name in pairs(self.members) do
    list[#list + 1] = find(self, name, flags, true)
  end
  return list
end

function methods.GetMember(runtime, self, name)
  return { runtime.find(self, "methods", name) and name }
end

function methods.GetCustomAttributes(_, self, attribute)
  local name = attribute.FullName:match("%w+$")
  local has = (name == "FlagsAttribute" and self.sort == "flags")
    or (name == "SerializeField" and self.is_marked)
    or (name == "SerializeReference" and self.is_by_reference)
    or (name == "ObsoleteAttribute" and self.is_obsolete)
    or (name == "FormerlySerializedAsAttribute" and self.former_name)
  return { has and { oldName = self.former_name } or nil }
end

function methods.InvokeMember(runtime, self, name, flags, _, target, arguments)
  flags = runtime.bridge.binding_flags(flags)
  if has_flag(flags, SET_FIELD) or has_flag(flags, SET_PROPERTY) then
    return runtime.set(target, self.members[name], runtime.boxes[arguments].value[1])
  elseif has_flag(flags, GET_PROPERTY) or has_flag(flags, GET_FIELD) then
    return runtime.get(target, assert(runtime.find(self, "members", name), name))
  end
  assert(has_flag(flags, INVOKE_METHOD))
  for _, argument in pairs(arguments) do
    assert(type(argument) ~= "number", "reflection does not narrow a Lua number")
  end
  local method = assert(runtime.find(self, "methods", name), name)
  return runtime.call(target, method, (table.unpack or unpack)(arguments, 1, 4))
end

function methods.get_CurrentDomain()
  return {}
end

function methods.GetAssemblies()
  return { {} }
end

function methods.GetType(runtime, _, name)
  local found = rawget(runtime.types, "global::" .. name) or rawget(runtime.types, name)
  return found and found.FullName == name and found or nil
end

function methods.ToObject(_, _, enum, number)
  return enum, number
end

function methods.Parse(_, _, enum, name)
  return enum, assert(enum.numbers[name], "Requested value was not found")
end

function methods.GetName(_, _, enum, number)
  return enum.names[number]
end

function methods.GetNames(_, _, enum)
  local names = {}
  for name in pairs(enum.numbers) do
    names[#names + 1] = name
  end
  return names
end

function methods.GetUnderlyingType(runtime)
  return runtime.types.int
end

function methods.CreateInstance(runtime, _, element, length)
  local array = {}
  for i = 1, length do
    array[i] = runtime.default(element) or false
  end
  return runtime.types[element.FullName .. "[]"], array
end

-- A dictionary is a list of pairs. In any list, false stands for null.
function methods.Add(_, list, item, ...)
  list[#list + 1] = select("#", ...) > 0 and { item, ... } or item or false
end

function methods.GetEnumerator(_, set)
  return { set = set, position = 0 }
end

function methods.MoveNext(_, enumerator)
  enumerator.position = enumerator.position + 1
  enumerator.Current = enumerator.set[enumerator.position]
  return enumerator.position <= #enumerator.set
end

function methods.get_InvariantCulture()
  return {}
end

function methods.ParseExact(_, _, text, format, _, styles)
  assert(format == "o" and styles == 128 and text:find("^%d+%-%d+%-%d+T"), "not a valid DateTime")
  return { text = text }
end

function methods.GetPath(_, collider, index)
  return index == 0 and collider.points or collider.others[index]
end

function methods.SetPath(_, collider, index, points)
  assert(index < collider.pathCount, "index out of range")
  collider.points = index == 0 and points or collider.points
  collider.others[index] = index > 0 and points or nil
end

function methods.CopyTo(runtime, array, other)
  runtime.boxes[other].value[1] = array[1]
end

function methods.GetUninitializedObject(_, _, class)
  return class, setmetatable({}, { __name = class.FullName })
end

function methods.Clear(_, list)
  for i = #list, 1, -1 do
    list[i] = nil
  end
end

function methods.FindObjectsOfTypeAll(runtime)
  return runtime.loaded or {}
end

function methods.SetActive(_, object, is_active)
  object.activeSelf = is_active
end

function methods.get_isEditor(runtime)
  return runtime.is_editor == true
end

function methods.get_isPlaying(runtime)
  return runtime.is_playing
end

function methods.Load(runtime, _, name, class)
  return class, runtime.resources(name, class.FullName)
end

function methods.SetValueWithoutNotify(_, slider, value)
  slider.value = value
end

function methods.SetIsOnWithoutNotify(_, toggle, on)
  toggle.isOn = on
end

function methods.Play(_, source)
  source.isPlaying = true
end

function methods.Stop(_, source)
  source.isPlaying = false
end

-- The object behind a texture has its largest level as `pixels`, with the top row first.
local SIZES = { Alpha8 = 1, R8 = 1, R16 = 2, RGB24 = 3, RGB48 = 6, RGBA64 = 8 }

local function upside_down(texture, pixels)
  local row_size, result = math.floor(#pixels / texture.height), ""
  for from = 1, #pixels, row_size do
    result = pixels:sub(from, from + row_size - 1) .. result
  end
  return result
end

local function level_sizes(runtime, texture, has_mips)
  local names = runtime.types.TextureFormat.names
  local width, height, size =
    texture.width, texture.height, SIZES[names[texture.format] or texture.format]
  local sizes = { width * height * (size or 4) }
  while has_mips and width * height > 1 do
    width, height = math.ceil((width - 1) / 2), math.ceil((height - 1) / 2)
    width, height = math.max(width, 1), math.max(height, 1)
    sizes[#sizes + 1] = width * height * (size or 4)
  end
  return sizes
end

function methods.GetRawTextureData(runtime, texture)
  local levels = level_sizes(runtime, texture, rawget(texture, "mipmapCount"))
  for i, size in ipairs(levels) do
    levels[i] = i == 1 and upside_down(texture, texture.pixels) or ("m"):rep(size)
  end
  return table.concat(levels)
end

function methods.Reinitialize(runtime, texture, width, height, format, has_mips)
  local names = runtime.types.TextureFormat.names
  texture.format = type(texture.format) == "number" and format or names[format]
  texture.width, texture.height, texture.pixels = width, height, ""
  if has_mips or rawget(texture, "mipmapCount") then
    texture.mipmapCount = #level_sizes(runtime, texture, has_mips)
  end
  return true
end
methods.Resize = methods.Reinitialize

function methods.LoadRawTextureData(runtime, texture, bytes)
  local levels, total = level_sizes(runtime, texture, rawget(texture, "mipmapCount")), 0
  for _, size in ipairs(levels) do
    total = total + size
  end
  assert(#bytes >= total, "LoadRawTextureData: not enough data provided")
  runtime.unapplied[texture] = upside_down(texture, bytes:sub(1, levels[1]))
end

function methods.Apply(runtime, texture)
  texture.pixels = runtime.unapplied[texture]
end

return methods
