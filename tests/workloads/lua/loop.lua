-- One hot loop, which LuaJIT compiles to a trace that nothing announces.
local function mix(n)
  local x = 1
  for i = 1, n do
    x = bit.bxor(bit.rol(x, 5), i)
  end
  return x
end

local x = 0
while os.clock() < 0.5 do
  x = mix(5000000)
end
print(x)
