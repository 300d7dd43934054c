// bitsat fix --target x86-64-v3
#define LIVE_MASK 0x0ff0u

/* The flags that are in use. */
unsigned live_flags(unsigned flags) {
    unsigned n = 0;
    for (unsigned rest = flags & LIVE_MASK; rest; rest >>= 1)
        n += rest & 1;
    return n;
}

/* Two clear tests are not worth one riddle. */
int is_reserved(unsigned tag) { return tag > 18 && (tag < 20 || tag > 22); }
