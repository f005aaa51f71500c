-- A `host.files` that keeps its files in a table, which is its second result.
return function()
  local disk, files = {}, {}

  function files.read(path)
    return disk[path]
  end

  function files.list(dir)
    local names = {}
    for path in pairs(disk) do
      names[#names + 1] = path:sub(1, #dir + 1) == dir .. "/" and path:sub(#dir + 2) or nil
    end
    return names
  end

  function files.kind(path)
    return disk[path] and "file" or files.list(path)[1] and "directory" or nil
  end

  function files.write(path, bytes)
    disk[path] = bytes
    return true
  end

  function files.remove(path)
    local existed = disk[path] ~= nil
    disk[path] = nil
    return existed
  end

  function files.rename(from, to)
    if not disk[from] then
      return nil, "no such file"
    end
    disk[to] = disk[from]
    disk[from] = nil
    return true
  end

  return files, disk
end
