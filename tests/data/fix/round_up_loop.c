// bitsat fix --target x86-64-v3
#include <stddef.h>

size_t capacity_for(size_t wanted) {
    size_t capacity = 1;
    while (capacity < wanted)
        capacity <<= 1;
    return capacity;
}

unsigned odd_part(unsigned v) {
    while (v % 2 == 0)
        v /= 2;
    return v;
}

/* Here two variables outlive the loop. */
void use(unsigned odd, int twos);
void split(unsigned v) {
    int twos = 0;
    if (v == 0)
        return;
    while (v % 2 == 0) {
        v /= 2;
        twos++;
    }
    use(v, twos);
}
