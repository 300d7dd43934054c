// bitsat fix --target x86-64-v3 --style -- -std=c++20
#include <cstdint>

std::uint32_t turn(std::uint32_t word, unsigned by) {
    const unsigned left = by & 31;
    const unsigned right = (32 - left) & 31;
    return (word << left) | (word >> right);
}

int ones(std::uint32_t word) {
    int n = 0;
    for (; word; word >>= 1)
        n += word & 1;
    return n;
}
