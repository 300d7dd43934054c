#include "ring.h"
#include <stdio.h>

int main(void) {
    struct ring ring = {0xf07};
    printf("%u used, first free %u\n", ring_used(&ring), ring_first_free(&ring));
}
