// bitsat fix --target x86-64-v3
static inline unsigned bit(unsigned v, int n) { return (v >> n) & 1; }

unsigned ones_by_helper(unsigned v) {
    unsigned n = 0;
    for (int i = 0; i < 32; i++)
        n += bit(v, i);
    return n;
}

unsigned ones_inline(unsigned v) {
    unsigned n = 0;
    for (int i = 0; i < 32; i++)
        n += (v >> i) & 1;
    return n;
}
