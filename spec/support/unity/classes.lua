-- The C# types of the doubles, as Unity 6 and a small game declare them.
--
-- A member is `name:type`, and a method `name(types):type`. Flags may follow a member:
-- /f a field, /p private, /s [SerializeField], /n [NonSerialized], /r readonly, /w=a former name,
-- /o [Obsolete], /b [SerializeReference].
-- `T[]` is an array, `T<>` a List, `T{}` a HashSet, `K|V` a Dictionary, and `T?` a nullable.
local COLLIDER = [[enabled:bool isTrigger:bool layerOverridePriority:int includeLayers:LayerMask
  excludeLayers:LayerMask ]]

return {
  ["class System.Object"] = "GetType():RuntimeType Equals(object):bool",
  ["class System.ValueType : System.Object"] = "",
  ["class System.Enum : ValueType"] = [[ToObject(RuntimeType,int):object
    GetNames(RuntimeType):string[]
    GetName(RuntimeType,Enum):string
    Parse(RuntimeType,string):object GetUnderlyingType(RuntimeType):RuntimeType]],
  ["class System.Array : System.Object"] = [[Length:int/r CreateInstance(RuntimeType,int):object
    CopyTo(raw,int):]],
  ["class System.Type : System.Object"] = "",
  ["class System.RuntimeType : System.Type"] = [[FullName:string BaseType:RuntimeType IsEnum:bool
    IsArray:bool IsInterface:bool IsAbstract:bool IsValueType:bool IsSerializable:bool
    ToString():string MakeArrayType():RuntimeType MakeGenericType(System.Type[]):RuntimeType
    GetArrayRank():int GetElementType():RuntimeType GetGenericArguments():RuntimeType[]
    IsAssignableFrom(RuntimeType):bool InvokeMember(string,raw,raw,raw,raw):raw
    GetField(string,BindingFlags):MemberInfo GetProperty(string,BindingFlags):MemberInfo
    GetFields(BindingFlags):MemberInfo[] GetMember(string,BindingFlags):string[]
    GetCustomAttributes(RuntimeType,bool):Attribute[] ]],
  ["class System.Reflection.MemberInfo : System.Object"] = [[Name:string FieldType:RuntimeType
    PropertyType:RuntimeType IsPublic:bool IsInitOnly:bool IsNotSerialized:bool CanWrite:bool
    CanRead:bool GetCustomAttributes(RuntimeType,bool):Attribute[] ]],
  ["class System.AppDomain : System.Object"] = [[get_CurrentDomain():AppDomain
    GetAssemblies():Assembly[] ]],
  ["class System.Reflection.Assembly : System.Object"] = "GetType(string):RuntimeType",
  ["class System.Attribute : System.Object"] = "oldName:string",
  ["class System.ObsoleteAttribute : Attribute"] = "",
  ["class UnityEngine.SerializeReference : Attribute"] = "",
  ["class System.Runtime.Serialization.FormatterServices : System.Object"] = [[
    GetUninitializedObject(RuntimeType):object]],
  ["class System.FlagsAttribute : Attribute"] = "",
  ["class System.Collections.Generic.List`1"] = "",
  ["class System.Collections.Generic.HashSet`1"] = "",
  ["class System.Collections.Generic.Dictionary`2"] = "",
  ["struct System.DateTime"] = [[text:string/p ToString(string):string
    ParseExact(string,string,CultureInfo,DateTimeStyles):DateTime]],
  ["class System.Globalization.CultureInfo : System.Object"] = "get_InvariantCulture():CultureInfo",
  ["enum System.Globalization.DateTimeStyles"] = "None RoundtripKind=128",
  ["enum System.Reflection.BindingFlags"] = "Default",
  ["serializable System.Text.StringBuilder : System.Object"] = "m_MaxCapacity:int/f",

  ["class UnityEngine.SerializeField : Attribute"] = "",
  ["class UnityEngine.Serialization.FormerlySerializedAsAttribute : Attribute"] = "",
  ["class UnityEngine.ISerializationCallbackReceiver"] = [[OnBeforeSerialize():
    OnAfterDeserialize():]],
  ["class UnityEngine.Application : System.Object"] = "get_isPlaying():bool get_isEditor():bool",
  ["class UnityEngine.Resources : System.Object"] = [[Load(string,RuntimeType):object
    FindObjectsOfTypeAll(RuntimeType):Sprite[] ]],
  ["struct UnityEngine.Keyframe"] = "time:float value:float",
  ["class UnityEngine.AnimationCurve : System.Object"] = "keys:Keyframe[]",
  ["struct UnityEngine.GradientColorKey"] = "color:Color/f time:float/f",
  ["struct UnityEngine.GradientAlphaKey"] = "alpha:float/f time:float/f",
  ["enum UnityEngine.GradientMode"] = "Blend Fixed PerceptualBlend",
  ["class UnityEngine.Gradient : System.Object"] = [[mode:GradientMode colorKeys:GradientColorKey[]
    alphaKeys:GradientAlphaKey[] ]],
  ["struct UnityEngine.Matrix4x4"] = "m00:float/f m03:float/f m30:float/f m33:float/f",
  ["serializable UnityEngine.GUIStyle : System.Object"] = "",
  ["class UnityEngine.GameObject : UnityEngine.Object"] = [[layer:int activeSelf:bool/r
    SetActive(bool):]],
  ["class UnityEngine.Rigidbody : Component"] = "drag:float isKinematic:bool velocity:Vector3",
  ["enum UnityEngine.RigidbodyType2D"] = "Dynamic Kinematic Static",
  ["flags UnityEngine.RigidbodyConstraints2D"] = [[None FreezePositionX FreezePositionY
    FreezeRotation=4]],
  ["class UnityEngine.Rigidbody2D : Component"] = [[bodyType:RigidbodyType2D useAutoMass:bool
    mass:float constraints:RigidbodyConstraints2D linearVelocity:Vector2 velocity:Vector2]],

  ["struct UnityEngine.Vector2"] = "x:float/f y:float/f",
  ["struct UnityEngine.Vector3"] = "x:float/f y:float/f z:float/f",
  ["struct UnityEngine.Vector4"] = "x:float/f y:float/f z:float/f w:float/f",
  ["struct UnityEngine.Quaternion"] = "x:float/f y:float/f z:float/f w:float/f",
  ["struct UnityEngine.Color"] = "r:float/f g:float/f b:float/f a:float/f",
  ["struct UnityEngine.Rect"] = "x:float y:float width:float height:float",
  ["struct UnityEngine.Bounds"] = "center:Vector3 size:Vector3",
  ["struct UnityEngine.LayerMask"] = "value:int",
  ["struct UnityEngine.Vector2Int"] = "x:int y:int",

  ["class UnityEngine.Object : System.Object"] = "name:string GetHashCode():int",
  ["class UnityEngine.Component : UnityEngine.Object"] = "tag:string",
  ["class UnityEngine.Behaviour : Component"] = "enabled:bool",
  ["class UnityEngine.MonoBehaviour : Behaviour"] = "",
  ["class UnityEngine.Sprite : UnityEngine.Object"] = "",
  ["class UnityEngine.AudioClip : UnityEngine.Object"] = "length:float/r",
  ["class UnityEngine.PhysicsMaterial : UnityEngine.Object"] = "",
  ["class UnityEngine.PhysicMaterial : UnityEngine.Object"] = "",
  ["class UnityEngine.PhysicsMaterial2D : UnityEngine.Object"] = "",
  ["class UnityEngine.RuntimeAnimatorController : UnityEngine.Object"] = "",

  ["class UnityEngine.Transform : Component"] = [[position:Vector3 rotation:Quaternion
    localPosition:Vector3 localRotation:Quaternion localScale:Vector3]],
  ["class UnityEngine.RectTransform : Transform"] = [[anchorMin:Vector2 anchorMax:Vector2
    pivot:Vector2 anchoredPosition:Vector2 sizeDelta:Vector2]],

  ["enum UnityEngine.CameraClearFlags"] = "Skybox=1 SolidColor Color=2 Depth Nothing",
  ["enum UnityEngine.RenderingPath"] = "UsePlayerSettings=-1 VertexLit Forward",
  ["enum UnityEngine.Camera+GateFitMode"] = "None Vertical Horizontal Fill Overscan",
  ["class UnityEngine.Camera : Behaviour"] = [[fieldOfView:float orthographic:bool
    orthographicSize:float nearClipPlane:float farClipPlane:float backgroundColor:Color
    clearFlags:CameraClearFlags depth:float cullingMask:int renderingPath:RenderingPath
    allowHDR:bool allowMSAA:bool allowDynamicResolution:bool targetDisplay:int rect:Rect
    usePhysicalProperties:bool focalLength:float sensorSize:Vector2 lensShift:Vector2
    gateFit:GateFitMode]],

  ["enum UnityEngine.LightType"] = "Spot Directional Point Rectangle Area=3 Disc",
  ["enum UnityEngine.LightShadows"] = "None Hard Soft",
  ["enum UnityEngine.Rendering.LightShadowResolution"] = [[FromQualitySettings=-1 Low Medium High
    VeryHigh]],
  ["enum UnityEngine.LightRenderMode"] = "Auto ForcePixel ForceVertex",
  ["enum UnityEngine.LightmapBakeType"] = "Mixed=1 Baked Realtime=4",
  ["class UnityEngine.Light : Behaviour"] = [[type:LightType color:Color colorTemperature:float
    useColorTemperature:bool intensity:float bounceIntensity:float range:float spotAngle:float
    innerSpotAngle:float shadows:LightShadows shadowStrength:float shadowBias:float
    shadowResolution:LightShadowResolution shadowNormalBias:float shadowNearPlane:float
    renderMode:LightRenderMode cullingMask:int cookieSize:float/o cookieSize2D:Vector2
    lightmapBakeType:LightmapBakeType
    cookie:Texture]],

  ["enum UnityEngine.SpriteDrawMode"] = "Simple Sliced Tiled",
  ["enum UnityEngine.SpriteTileMode"] = "Continuous Adaptive",
  ["enum UnityEngine.SpriteMaskInteraction"] = "None VisibleInsideMask VisibleOutsideMask",
  ["enum UnityEngine.SpriteSortPoint"] = "Center Pivot",
  ["enum UnityEngine.Rendering.ShadowCastingMode"] = "Off On TwoSided ShadowsOnly",
  ["class UnityEngine.SpriteRenderer : Component"] = [[color:Color flipX:bool flipY:bool
    drawMode:SpriteDrawMode size:Vector2 tileMode:SpriteTileMode adaptiveModeThreshold:float
    maskInteraction:SpriteMaskInteraction spriteSortPoint:SpriteSortPoint sortingLayerID:int
    sortingOrder:int shadowCastingMode:ShadowCastingMode receiveShadows:bool
    renderingLayerMask:uint enabled:bool]],

  ["enum UnityEngine.TextureFormat"] = [[Alpha8=1 RGB24=3 RGBA32 ARGB32 R16=9 DXT5=12 BGRA32=14
    R8=63 RGB48=73 RGBA64]],
  ["class UnityEngine.Texture : UnityEngine.Object"] = [[width:int/r height:int/r isReadable:bool/r
    mipmapCount:int/r]],
  ["class UnityEngine.Texture2D : Texture"] = [[format:TextureFormat/r GetRawTextureData():byte[]
    Reinitialize(int,int,TextureFormat,bool):bool Resize(int,int,TextureFormat,bool):bool
    LoadRawTextureData(byte[]): Apply():]],

  ["enum UnityEngine.AnimatorControllerParameterType"] = "Float=1 Int=3 Bool Trigger=9",
  ["class UnityEngine.AnimatorControllerParameter : System.Object"] = [[name:string
    type:AnimatorControllerParameterType]],
  ["struct UnityEngine.AnimatorStateInfo"] = "shortNameHash:int/r normalizedTime:float/r",
  ["class UnityEngine.Animator : Behaviour"] = [[parameters:AnimatorControllerParameter[]/r
    runtimeAnimatorController:RuntimeAnimatorController layerCount:int/r GetFloat(string):float
    GetInteger(string):int GetBool(string):bool SetFloat(string,float): SetInteger(string,int):
    SetBool(string,bool): GetCurrentAnimatorStateInfo(int):AnimatorStateInfo Play(int,int,float):]],

  ["class UnityEngine.AudioSource : Behaviour"] = [[clip:AudioClip volume:float pitch:float
    loop:bool
    mute:bool spatialBlend:float panStereo:float isPlaying:bool/r time:float Play(): Stop():]],

  ["enum UnityEngine.ParticleSystemCurveMode"] = "Constant Curve TwoCurves TwoConstants",
  ["struct UnityEngine.ParticleSystem+MinMaxCurve"] = "mode:ParticleSystemCurveMode constant:float",
  -- In C# a struct, but one that holds only its system.
  ["class UnityEngine.ParticleSystem+MainModule : ValueType"] = [[loop:bool simulationSpeed:float
    startLifetime:MinMaxCurve startSpeed:MinMaxCurve startSize:MinMaxCurve]],
  ["class UnityEngine.ParticleSystem : Component"] = [[main:MainModule/r isPlaying:bool/r
    isPaused:bool/r time:float Play(): Pause(): Stop(): Clear(): Simulate(float):]],

  ["enum UnityEngine.Collider2D+CompositeOperation"] = "None Merge Intersect Difference Flip",
  ["enum UnityEngine.CapsuleDirection2D"] = "Vertical Horizontal",
  ["class UnityEngine.Collider2D : Behaviour"] = COLLIDER .. [[usedByEffector:bool offset:Vector2
    usedByComposite:bool compositeOperation:CompositeOperation sharedMaterial:PhysicsMaterial2D]],
  ["class UnityEngine.BoxCollider2D : Collider2D"] = [[size:Vector2 edgeRadius:float
    autoTiling:bool]],
  ["class UnityEngine.CapsuleCollider2D : Collider2D"] = [[size:Vector2
    direction:CapsuleDirection2D]],
  ["class UnityEngine.CircleCollider2D : Collider2D"] = "radius:float",
  ["class UnityEngine.PolygonCollider2D : Collider2D"] = [[pathCount:int points:Vector2[]
    GetPath(int):Vector2[] SetPath(int,Vector2[]):]],

  ["flags UnityEngine.MeshColliderCookingOptions"] = "None UseFastMidphase=16",
  ["class UnityEngine.Collider : Component"] = COLLIDER
    .. "providesContacts:bool contactOffset:float sharedMaterial:UnityEngine.Object",
  ["class UnityEngine.BoxCollider : Collider"] = "center:Vector3 size:Vector3",
  ["class UnityEngine.SphereCollider : Collider"] = "center:Vector3 radius:float",
  ["class UnityEngine.CapsuleCollider : Collider"] = [[center:Vector3 radius:float height:float
    direction:int]],
  ["class UnityEngine.MeshCollider : Collider"] = [[convex:bool
    cookingOptions:MeshColliderCookingOptions]],

  ["enum UnityEngine.UI.Image+FillMethod"] = "Horizontal Vertical Radial90 Radial180 Radial360",
  ["enum UnityEngine.UI.Image+Type"] = "Simple Sliced Tiled Filled",
  ["class UnityEngine.CanvasGroup : Behaviour"] = [[alpha:float interactable:bool
    blocksRaycasts:bool]],
  ["class UnityEngine.UI.Graphic : MonoBehaviour"] = "color:Color",
  ["class UnityEngine.UI.Image : Graphic"] = [[sprite:Sprite fillAmount:float fillMethod:FillMethod
    type:UnityEngine.UI.Image+Type]],
  ["class UnityEngine.UI.RawImage : Graphic"] = "uvRect:Rect",
  ["class UnityEngine.UI.Slider : MonoBehaviour"] = [[minValue:float maxValue:float value:float
    SetValueWithoutNotify(float):]],
  ["class UnityEngine.UI.Toggle : MonoBehaviour"] = "isOn:bool SetIsOnWithoutNotify(bool):",

  ["flags TMPro.FontStyles"] = "Normal Bold Italic",
  ["enum TMPro.TextAlignmentOptions"] = [[TopLeft=257 Top Left=513 Center CenterGeoAligned=544
    BottomJustified=1032 CaplineFlush=8208]],
  ["class TMPro.TMP_Text : Graphic"] = [[text:string fontSize:float fontStyle:FontStyles
    alignment:TextAlignmentOptions]],
  ["class TMPro.TextMeshPro : TMP_Text"] = "",
  ["class TMPro.TextMeshProUGUI : TMP_Text"] = "",

  ["enum Game.Mood"] = "Calm Angry=200",
  ["flags Game.Perks"] = "None Fast Tough",
  ["serializable Game.Item : System.Object"] = "id:string/f count:int/f icon:Sprite/f",
  ["serializable Game.Sword : Item"] = "edge:float/f",
  ["struct Game.Stat"] = "now:int/f max:int/f/p/s cell:Vector2Int/f bar:Sprite/f",
  ["class Game.Secret : System.Object"] = "code:int/f",
  ["class Game.Marker : MonoBehaviour"] = "",
  ["class Game.Actor : MonoBehaviour"] = "health:int/f/p/s timer:float/f/p",
  ["class Game.Player : Actor"] = [[title:string/f mood:Mood/f perks:Perks/f level:byte/f
    gold:long/f/w=coins speed:float/f sees:LayerMask/f zone:Bounds/f cell:Vector2Int/f
    blob:byte[]/f names:string[]/f moods:Mood<>/f path:Vector3[]/f bag:Item<>/f held:Item/f
    stamina:Stat/f stats:Stat[]/f initial:char/f rooms:Rect<>/f
    target:Transform/f targets:Transform<>/f grid:int<><>/f secret:Secret/f
    curve:AnimationCurve/f log:StringBuilder/f cache:int/f/n limit:int/f/r Score:int]],
  ["interface Game.IEffect"] = "",
  ["serializable Game.Relic : System.Object"] = "age:int/f",
  ["class Game.Shrine : MonoBehaviour"] = [[old:int/f/o seed:ulong/f effect:IEffect/f/b
    relics:Relic<>/f]],
  ["serializable Game.Spell : System.Object"] = "frames:Sprite<>/f",
  ["serializable Game.Diary : System.Object"] = [[counts:string|int/f seen:int{}/f best:int?/f
    when:DateTime/f worn:string|Item/f]],
  ["class Game.Mage : MonoBehaviour"] = [[spells:Spell[]/f diary:Diary/f glow:Gradient/f
    pose:Matrix4x4/f unsaved:string|int/f years:int/f]],
  ["serializable Game.Map : System.Object"] = "grid:int<><>/f",
  ["class Game.Atlas : MonoBehaviour"] = "map:Map/f",
  ["class Game.Label : MonoBehaviour"] = "style:GUIStyle/f",
  ["class Game.Ledger : MonoBehaviour"] = [[keys:string<>/f OnBeforeSerialize():
    OnAfterDeserialize():]],
  ["class Light : MonoBehaviour"] = "watts:int/f",
}
