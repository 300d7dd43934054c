// bitsat fix --target x86-64-v3
struct Board {
    unsigned cells;
    int filled() const {
        int n = 0;
        for (int i = 0; i < 32; i++)
            n += (cells >> i) & 1;
        return n;
    }
    int filled_and_clear() {
        int n = 0;
        for (; cells; cells >>= 1)
            n += cells & 1;
        return n;
    }
};
int use(Board &b) { return b.filled() + b.filled_and_clear(); }

template <class T> int ones(T v) {
    int n = 0;
    for (; v; v >>= 1)
        n += v & 1;
    return n;
}
int use(unsigned v) { return ones(v); }
