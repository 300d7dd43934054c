// bitsat fix --target x86-64-v3
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int first(int base, ...) {
    va_list rest;
    va_start(rest, base);
    int value = va_arg(rest, int);
    va_end(rest);
    return base + value;
}

int checked(int value, const char *format, ...) {
    if (value < 0) {
        va_list rest;
        va_start(rest, format);
        vprintf(format, rest);
        abort();
    }
    return value;
}

unsigned ones(unsigned word) {
    unsigned tally = 0;
    while (word) {
        tally += word & 1;
        word >>= 1;
    }
    return tally;
}
