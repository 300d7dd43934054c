#include "ring.h"

/* How many slots of the ring are in use. */
unsigned ring_used(const struct ring *ring) {
    unsigned used = 0;
    for (uint64_t left = ring->occupied; left; left >>= 1)
        used += left & 1;
    return used;
}

/* The lowest slot that is free, or 64. */
unsigned ring_first_free(const struct ring *ring) {
    unsigned slot = 0;
    while (slot < 64 && (ring->occupied >> slot & 1))
        slot++;
    return slot;
}

/* The smallest power of two that holds `size` bytes. */
uint64_t ring_capacity(uint64_t size) {
    size--;
    size |= size >> 1;
    size |= size >> 2;
    size |= size >> 4;
    size |= size >> 8;
    size |= size >> 16;
    return size + 1;
}
