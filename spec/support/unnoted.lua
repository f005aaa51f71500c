-- A text without the markers that tell the form of what it holds, for specs of the rest.
return function(text)
  assert(text)
  text = text:gsub('"$nil":%b[],?', ""):gsub('"$numeric":%b[],?', ""):gsub('"$length":%d+,', "")
  return (text:gsub(",}", "}"))
end
