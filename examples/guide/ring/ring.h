#include <stdint.h>

struct ring {
    uint64_t occupied;
};

unsigned ring_used(const struct ring *ring);
unsigned ring_first_free(const struct ring *ring);
uint64_t ring_capacity(uint64_t size);
