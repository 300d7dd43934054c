// bitsat fix --target x86-64-v3
unsigned capacity(unsigned n) {
    if (n == 0)
        return 2;
    unsigned f = n - 1;
    f |= f >> 1; f |= f >> 2; f |= f >> 4; f |= f >> 8; f |= f >> 16;
    return f + 1;
}
