local cjson = require "cjson"
local components = require "spec.support.components"
local fails = require "spec.support.fails"
local moonstow = require "moonstow"
local worlds = require "spec.support.worlds"

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do
    list[#list + 1] = word
  end
  return list
end

-- Two samples of each kind of member. An enum's are written out, as in `gateFit=Fill/None`.
local SAMPLES = {
  f = { 0.25, 1.5 },
  i = { 3, 7 },
  b = { true, false },
  s = { "one", "two" },
  v2 = { { x = 1, y = 2 }, { x = 3, y = 4 } },
  v3 = { { x = 1, y = 2, z = 3 }, { x = 4, y = 5, z = 6 } },
  q = { { x = 0, y = 1, z = 0, w = 0 }, { x = 0.5, y = 0.5, z = 0.5, w = 0.5 } },
  c = { { r = 1, g = 0.5, b = 0, a = 1 }, { r = 0, g = 0, b = 1, a = 0.5 } },
  r = { { x = 0, y = 0, width = 1, height = 1 }, { x = 1, y = 2, width = 3, height = 4 } },
}

local COLLIDER = [[isTrigger=b providesContacts=b contactOffset=f layerOverridePriority=i
  includeLayers=i excludeLayers=i enabled=b sharedMaterial=s ]]
local COLLIDER_2D = [[isTrigger=b usedByEffector=b usedByComposite=b compositeOperation=Flip/None
  layerOverridePriority=i includeLayers=i excludeLayers=i enabled=b sharedMaterial=s ]]

local STOCK = {
  core = {
    Transform = "position=v3 rotation=q localPosition=v3 localRotation=q localScale=v3",
    Camera = [[fieldOfView=f orthographic=b orthographicSize=f nearClipPlane=f farClipPlane=f
      backgroundColor=c clearFlags=SolidColor/Skybox depth=f cullingMask=i
      renderingPath=UsePlayerSettings/Forward allowHDR=b allowMSAA=b allowDynamicResolution=b
      targetDisplay=i rect=r usePhysicalProperties=b focalLength=f sensorSize=v2 lensShift=v2
      gateFit=Fill/None enabled=b]],
    Light = [[type=Rectangle/Spot color=c colorTemperature=f useColorTemperature=b intensity=f
      bounceIntensity=f range=f spotAngle=f innerSpotAngle=f shadows=Soft/None shadowStrength=f
      shadowResolution=VeryHigh/Low shadowBias=f shadowNormalBias=f shadowNearPlane=f
      renderMode=ForcePixel/Auto cullingMask=i cookieSize=f enabled=b lightmapBakeType=Baked/Mixed
      cookie=Grate/Grate]],
    SpriteRenderer = [[color=c flipX=b flipY=b drawMode=Tiled/Simple size=v2
      tileMode=Adaptive/Continuous adaptiveModeThreshold=f maskInteraction=VisibleInsideMask/None
      spriteSortPoint=Pivot/Center sortingLayerID=i sortingOrder=i shadowCastingMode=TwoSided/Off
      receiveShadows=b renderingLayerMask=i enabled=b]],
  },
  audio = {
    AudioSource = [[clip=s volume=f pitch=f loop=b mute=b spatialBlend=f panStereo=f
      isPlaying=b time=f]],
  },
  physics2d = {
    BoxCollider2D = COLLIDER_2D .. "size=v2 offset=v2 edgeRadius=f autoTiling=b",
    CapsuleCollider2D = COLLIDER_2D .. "size=v2 offset=v2 direction=Horizontal/Vertical",
    CircleCollider2D = COLLIDER_2D .. "radius=f offset=v2",
  },
  physics3d = {
    BoxCollider = COLLIDER .. "center=v3 size=v3",
    CapsuleCollider = COLLIDER .. "center=v3 radius=f height=f direction=i",
    SphereCollider = COLLIDER .. "center=v3 radius=f",
    MeshCollider = COLLIDER .. "convex=b cookingOptions=UseFastMidphase/None",
  },
  ugui = {
    RectTransform = [[anchorMin=v2 anchorMax=v2 pivot=v2 anchoredPosition=v2 sizeDelta=v2
      localRotation=q localScale=v3]],
    CanvasGroup = "alpha=f interactable=b blocksRaycasts=b",
    Image = "sprite=s color=c fillAmount=f fillMethod=Radial360/Vertical type=Filled/Simple",
    RawImage = "color=c uvRect=r",
    Slider = "minValue=f maxValue=f value=f",
    Toggle = "isOn=b",
  },
}

local function parse(declaration)
  local names, saved, live = {}, {}, {}
  for index, word in ipairs(words(declaration)) do
    local name, kind = word:match("(.*)=(.*)")
    local samples = SAMPLES[kind] or { kind:match("(.*)/(.*)") }
    names[index], saved[name], live[name] = name, samples[1], samples[2]
  end
  return names, saved, live
end

local function members_of(object, names)
  local members = {}
  for _, name in ipairs(names) do
    members[name] = object[name]
  end
  return members
end

local function check(stow, module, name, declaration)
  local names, saved, live = parse(declaration)

  it("declares its members in order", function()
    local description = stow:describe(name)
    assert.are.equal(module, description.module)
    if description.fields[#description.fields] == "cookieSize2D" then -- unity_objects_spec has it
      table.remove(description.fields)
    end
    assert.are.same(names, description.fields)
  end)

  it("stores those members and no others", function()
    local object = components.plain(name, saved)
    object.sharedMesh, object.texture, object.parent = "mesh", "texture", "parent"
    assert.are.same(saved, cjson.decode(stow:encode(object)))
  end)

  for _, form in ipairs { "plain", "strict" } do
    it("loads into a " .. form .. " object", function()
      local object = components[form](name, live)
      local _, report = assert(stow:decode_into(object, cjson.encode(saved)))
      assert.are.same(saved, members_of(object, names))
      assert.are.same({}, report.warnings)
    end)

    it("keeps a " .. form .. " object's values when the file has none", function()
      local object = components[form](name, live)
      assert(stow:decode_into(object, "{}"))
      assert.are.same(live, members_of(object, names))
    end)

    it("rolls a " .. form .. " object back", function()
      local object = components[form](name, live)
      fails("FieldMapFailed", components.fail_after_loading(stow, object, cjson.encode(saved)))
      assert.are.same(live, members_of(object, names))
    end)
  end

  it("refuses each member of the wrong type, or skips it when tolerant", function()
    for _, member in ipairs(names) do
      if member ~= "cookie" then
        local object, data = components.plain(name, saved), members_of(saved, names)
        data[member] = { { true } }
        local _, details = fails("FieldMapFailed", stow:decode_into(object, cjson.encode(data)))
        assert.are.equal("$." .. member, details.path)
        local _, report = assert(stow:decode_into(object, cjson.encode(data), { strict = false }))
        assert.are.equal(1, #report.warnings)
        assert.are.same(saved, members_of(object, names))
      end
    end
  end)
end

for module, types in pairs(STOCK) do
  for name, declaration in pairs(types) do
    worlds.each(describe, "the stock " .. name, function(new)
      check(new { editor = true }, module, name, declaration)
    end)
  end
end

describe("a stock module", function()
  local NEEDS = {
    Animator = "com.unity.modules.animation",
    AudioSource = "com.unity.modules.audio",
    ParticleSystem = "com.unity.modules.particlesystem",
    BoxCollider2D = "com.unity.modules.physics2d",
    BoxCollider = "com.unity.modules.physics",
    TMP_Text = "com.unity.textmeshpro",
    Slider = "com.unity.ugui",
  }

  it("is there only when the host has its package", function()
    for name, package in pairs(NEEDS) do
      local gated = moonstow.new { host = { packages = { [package] = "1.0.0" } } }
      assert.is_table(gated:describe("Transform"))
      for other in pairs(NEEDS) do
        assert.are.equal(other == name, gated:describe(other) ~= nil, other)
      end
    end
  end)

  it("finds TextMesh Pro inside uGUI 2", function()
    local gated = moonstow.new { host = { packages = { ["com.unity.ugui"] = "2.0.0" } } }
    assert.are.equal("tmpro", gated:describe("TextMeshProUGUI").module)
  end)

  it("for LÖVE is absent outside it", function()
    assert.is_nil(moonstow.new():describe("love.World"))
  end)
end)
