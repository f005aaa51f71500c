-- A seeded generator that gives the same series on every VM.
-- random(n) is in 1..n; random() in 0..1.
return function(seed)
  local state = seed
  return function(n)
    state = state * 48271 % 2147483647
    local fraction = state / 2147483647
    return n and math.floor(fraction * n) + 1 or fraction
  end
end
