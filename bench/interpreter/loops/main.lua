-- Integer arithmetic and a branch in nested loops.

local size <const> = 5000

local checksum = 0
for i = 1, size do
    local subtotal = 0
    for j = 1, size do
        local mixed = (i * j + j) % 7
        if mixed < 3 then subtotal = subtotal + mixed * j else subtotal = subtotal + i end
    end
    checksum = (checksum * 31 + subtotal) % 1000000007
end
print(checksum)
