-- Lists: each round pushes items, turns them into running sums in place, and reads them out of order.

local length <const> = 10000
local rounds <const> = 600

local checksum = 0
for offset = 1, rounds do
    local items = {}
    for i = 1, length do items[#items + 1] = i + offset end
    for i = 2, length do items[i] = items[i] + items[i - 1] end
    local total = 0
    for i = 1, length do total = total + items[i * offset % length + 1] end
    checksum = (checksum * 31 + total) % 1000000007
end
print(checksum)
