// bitsat fix --target x86-64-v3
#include <stdint.h>
#define POLY 0x8408

uint16_t step_literal(uint16_t sum, uint8_t byte) {
    sum ^= byte;
    for (int k = 0; k < 8; k++)
        sum = sum & 1 ? (sum >> 1) ^ 0x8408 : sum >> 1;
    return sum;
}

uint16_t step_macro(uint16_t sum, uint8_t byte) {
    sum ^= byte;
    for (int k = 0; k < 8; k++)
        sum = sum & 1 ? (sum >> 1) ^ POLY : sum >> 1;
    return sum;
}
