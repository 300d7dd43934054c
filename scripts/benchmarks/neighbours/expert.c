/* The functions of naive.c, as an expert writes them. */
#include <stdbool.h>
#include <stdint.h>
typedef struct { uint32_t a, b; } pair32;
static inline uint32_t load32(const uint8_t *p) { uint32_t w; __builtin_memcpy(&w, p, 4); return w; }
static inline unsigned clz(uint32_t x) { return x ? __builtin_clz(x) : 32; }
#ifdef __BMI2__
#define PICK(x86, other) x86
#else
#define PICK(x86, other) other
#endif

int empty_cells(uint64_t board) { board |= board >> 1; return __builtin_popcountll(~(board | board >> 2) & 0x1111111111111111); }
bool any_port_zero(uint64_t ports) { return (ports - 0x0001000100010001) & ~ports & 0x8000800080008000; }
uint16_t blend555_up(uint16_t p, uint16_t q) { return ((p | q) & 0x7fff) - ((p ^ q) >> 1 & 0x3def); }
uint32_t age_counters(uint32_t w) { return w + (~(w & w >> 1) & 0x55555555); }
uint32_t fade(uint32_t p, uint8_t alpha) { return ((p & 0xff00ff) * alpha >> 8 & 0xff00ff) | ((p >> 8 & 0xff00ff) * alpha & 0xff00ff00); }
uint32_t negate_nibbles(uint32_t w) { return (0x88888888 - (w & 0x77777777)) ^ (~w & 0x88888888); }
int first_free_slot(uint32_t w) { w &= w >> 1 & w >> 2 & 0x09249249; return w ? __builtin_ctz(w) * 11 >> 5 : -1; }
uint32_t darker(uint32_t p, uint32_t q) { uint32_t d = p ^ q, more = ((p & ~q) + (d >> 1 & 0x1f7df7df ^ 0x1f7df7df)) & 0x20820820; return (p ^ (d & (2 * more - (more >> 5)))) & 0x3fffffff; }

uint32_t hex4(uint16_t v) { uint32_t w = (v | v << 8) & 0xff00ff; w = PICK(__builtin_ia32_pdep_si(v, 0x0f0f0f0f), (w | w << 4) & 0x0f0f0f0f); return w + 0x30303030 + ((w + 0x06060606) >> 4 & 0x01010101) * 39; }
unsigned nonzero_nibbles(uint32_t w) { w |= w >> 1; w |= w >> 2; uint32_t t = w & 0x11111111; t = (t | t >> 3) & 0x03030303; return PICK(__builtin_ia32_pext_si(w, 0x11111111), t * 0x01041040 >> 24); }
int octal4(uint32_t text) { uint32_t d = text ^ 0x30303030, t = (d * 0x801 >> 8) & 0xff00ff; return d & 0xf8f8f8f8 ? -1 : (int)PICK(__builtin_ia32_pext_si(__builtin_bswap32(d), 0x07070707), t * 0x400001 >> 16); }
void lower4(uint8_t *p) { uint32_t w = load32(p), low = w & 0x7f7f7f7f; w |= (((low + 0x3f3f3f3f) ^ (low + 0x25252525)) & ~w & 0x80808080) >> 2; __builtin_memcpy(p, &w, 4); }
uint32_t byte_enables(unsigned lanes) { return ((lanes & 15) * 0x204081 & 0x01010101) * 255; }
unsigned weight_of_bytes(const uint8_t *p) { return __builtin_popcount(load32(p)); }
uint32_t tile_up(uint32_t z) { return (((z & 0xaaaaaaaa) - 2) & 0xaaaaaaaa) | (z & 0x55555555); }
unsigned bright_pixels(uint32_t p) { return ((((p & 0x7f7f7f7f) + 0x38383838) & p) >> 7 & 0x01010101) * 0x08040201 >> 24 & 15; }

uint32_t low_ones(unsigned n) { return n > 32 ? 0 : (1ull << n) - 1; }
pair32 odd_part(uint32_t x) { unsigned twos = __builtin_ctz(x); return (pair32){ x >> twos, twos }; }
uint32_t add_by_carries(uint32_t a, uint32_t b) { return a + b; }
int first_edge(uint32_t w) { uint32_t edges = (w ^ w >> 1) & 0x7fffffff; return edges ? __builtin_ctz(edges) : -1; }
uint32_t top_bit(uint32_t x) { return x ? 0x80000000u >> __builtin_clz(x) : 0; }
uint32_t first_free_bit(uint32_t used) { return ~used & (used + 1); }
int ones64(uint64_t w) { return __builtin_popcountll(w); }
unsigned page_order(uint32_t size) { return size > 1u << 30 ? 31 : size <= 4096 ? 0 : 20 - clz(size - 1); }

unsigned percent(uint8_t level) { return (level * 25700u + 32768) >> 16; }
unsigned to_five_bits(uint8_t c) { return (c * 249u + 1024) >> 11; }
unsigned minutes_of(unsigned seconds) { return (seconds & 0xfff) * 4370 >> 18; }
unsigned checksum15(unsigned n) { return (n & 0x3ff) * 0x11111112 >> 28; }
unsigned knots_to_kmh(unsigned knots) { return ((knots & 511) * 1941963 + 524288) >> 20; }
unsigned last_digit(uint8_t n) { return n - 10 * (n * 205 >> 11); }
unsigned utf8_length(uint16_t c) { return ((c + 0x1ff80) >> 16) + ((c + 0xf800) >> 16); }
unsigned digits16(uint16_t v) { return ((((v + 393206) & (v + 524188)) ^ ((v + 916504) & (v + 514288))) >> 17) + 1; }

static inline uint32_t double4(uint32_t w) { return (w << 1 & 0xfefefefe) ^ (w >> 7 & 0x01010101) * 0x1d; }
uint64_t raid_double(uint64_t w) { return (w << 1 & 0xfefefefefefefefe) ^ (w >> 7 & 0x0101010101010101) * 0x1d; }
uint32_t gf_triple4(uint32_t w) { return double4(w) ^ w; }
uint32_t gf_halve4(uint32_t w) { return (w >> 1 & 0x7f7f7f7f) ^ (w & 0x01010101) * 0x8e; }
unsigned hamming74(unsigned d) { d &= 15; return d | (0x7421124703566530 >> 4 * d & 7) << 4; }
unsigned lfsr16_nibble(unsigned s) { s &= 0xffff; unsigned low = s & 15, t = low ^ low << 3; return s >> 4 ^ t << 7 ^ t << 9; }
unsigned whiten_byte(unsigned s) { s &= 0x1ff; unsigned t = (s ^ s >> 5) & 0xff; t ^= t << 4 & 0xff; return s >> 8 | t << 1; }
uint8_t crc8_step(uint8_t crc, uint8_t byte) { unsigned x = crc ^ byte; x ^= x >> 6 ^ x >> 7; return x ^ x << 1 ^ x << 2; }
uint8_t inverse_affine(uint8_t b) { unsigned w = b * 0x101; return w >> 2 ^ w >> 5 ^ w >> 7 ^ 5; }
