// bitsat fix --target x86-64
unsigned differing(const unsigned char *p, const unsigned char *q, unsigned n) {
    unsigned total = 0;
    for (unsigned i = 0; i < n; i++) {
        unsigned char d = p[i] ^ q[i];
        while (d) {
            d &= d - 1;
            total++;
        }
    }
    return total;
}
