-- Copies every table that declaration files share, and returns a function that says whether they are still the same.
local getmetatable, next, rawequal, rawget, type = getmetatable, next, rawequal, rawget, type

local entries, metatables = {}, {}

local function copy(shared)
  if type(shared) ~= "table" or entries[shared] then return end
  entries[shared], metatables[shared] = {}, getmetatable(shared)
  copy(metatables[shared])
  for key, value in next, shared do
    entries[shared][key] = value
    copy(value)
  end
end

copy(_G)
copy(getmetatable(""))

return function()
  for shared, before in next, entries do
    if not rawequal(getmetatable(shared), metatables[shared]) then return false end
    for key, value in next, before do
      if not rawequal(rawget(shared, key), value) then return false end
    end
    for key in next, shared do
      if before[key] == nil then return false end
    end
  end
  return true
end
