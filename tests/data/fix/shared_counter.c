// bitsat fix --target x86-64-v3
#include <stdint.h>

void fill_c89(uint16_t *out) {
    int n, k;
    uint16_t sum, data;
    for (n = 0; n < 256; n++) {
        sum = 0;
        data = n;
        for (k = 0; k < 8; k++) {
            if ((sum ^ data) & 1) sum = (sum >> 1) ^ 0x8408;
            else sum = sum >> 1;
            data = data >> 1;
        }
        out[n] = sum;
    }
}

void fill_scoped(uint16_t *out) {
    for (int n = 0; n < 256; n++) {
        uint16_t sum = 0;
        uint16_t data = n;
        for (int k = 0; k < 8; k++) {
            if ((sum ^ data) & 1) sum = (sum >> 1) ^ 0x8408;
            else sum = sum >> 1;
            data = data >> 1;
        }
        out[n] = sum;
    }
}
