// bitsat fix --target x86-64-v3
#include <stdint.h>

uint64_t ones(uint64_t word) {
    uint64_t tally = 0;
    while (word) {
        if (word & 1)
            tally++;
        word >>= 1;
    }
    return tally;
}
