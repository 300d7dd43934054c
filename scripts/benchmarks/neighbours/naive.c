/* Near neighbours and compositions of well-known tricks, as people first write them. expert.c has the same functions. */
#include <stdbool.h>
#include <stdint.h>
typedef struct { uint32_t a, b; } pair32;

/* Fields */
int empty_cells(uint64_t board) { int n = 0; for (int i = 0; i < 64; i += 4) if ((board >> i & 15) == 0) n++; return n; }
bool any_port_zero(uint64_t ports) { for (int i = 0; i < 64; i += 16) if ((uint16_t)(ports >> i) == 0) return true; return false; }
uint16_t blend555_up(uint16_t p, uint16_t q) { unsigned r = 0; for (int i = 0; i < 15; i += 5) r |= ((p >> i & 31) + (q >> i & 31) + 1) / 2 << i; return r; }
uint32_t age_counters(uint32_t w) { uint32_t r = 0; for (int i = 0; i < 32; i += 2) { uint32_t c = w >> i & 3; if (c < 3) c++; r |= c << i; } return r; }
uint32_t fade(uint32_t p, uint8_t alpha) { uint32_t r = 0; for (int i = 0; i < 32; i += 8) r |= ((p >> i & 255) * alpha >> 8) << i; return r; }
uint32_t negate_nibbles(uint32_t w) { uint32_t r = 0; for (int i = 0; i < 32; i += 4) r |= (-(w >> i) & 15) << i; return r; }
int first_free_slot(uint32_t w) { for (int i = 0; i < 10; i++) if ((w >> 3 * i & 7) == 7) return i; return -1; }
uint32_t darker(uint32_t p, uint32_t q) { uint32_t r = 0; for (int i = 0; i < 30; i += 6) { uint32_t a = p >> i & 63, b = q >> i & 63; r |= (a < b ? a : b) << i; } return r; }

/* Two tricks in a row */
uint32_t hex4(uint16_t v) { uint32_t r = 0; for (int i = 0; i < 4; i++) { unsigned d = v >> 4 * i & 15; r |= (d < 10 ? '0' + d : 'a' + d - 10) << 8 * i; } return r; }
unsigned nonzero_nibbles(uint32_t w) { unsigned m = 0; for (int i = 0; i < 8; i++) if (w >> 4 * i & 15) m |= 1u << i; return m; }
int octal4(uint32_t text) { int v = 0; for (int i = 0; i < 4; i++) { unsigned c = text >> 8 * i & 255; if (c < '0' || c > '7') return -1; v = v * 8 + (c - '0'); } return v; }
void lower4(uint8_t *p) { for (int i = 0; i < 4; i++) p[i] = p[i] >= 'A' && p[i] <= 'Z' ? p[i] + 32 : p[i]; }
uint32_t byte_enables(unsigned lanes) { uint32_t m = 0; for (int i = 0; i < 4; i++) if (lanes >> i & 1) m |= 0xffu << 8 * i; return m; }
unsigned weight_of_bytes(const uint8_t *p) { unsigned n = 0; for (int i = 0; i < 4; i++) for (int k = 0; k < 8; k++) n += p[i] >> k & 1; return n; }
uint32_t tile_up(uint32_t z) { uint32_t y = 0; for (int i = 0; i < 16; i++) y |= (z >> (2 * i + 1) & 1) << i; y--; z &= 0x55555555; for (int i = 0; i < 16; i++) z |= (y >> i & 1) << (2 * i + 1); return z; }
unsigned bright_pixels(uint32_t p) { unsigned m = 0; for (int i = 0; i < 4; i++) m = m << 1 | ((p >> 8 * i & 255) >= 200); return m; }

/* Loops */
uint32_t low_ones(unsigned n) { if (n > 32) return 0; uint32_t m = 0; while (n--) m = m << 1 | 1; return m; }
/* Test with: if (!a0) a0 = 1; */
pair32 odd_part(uint32_t x) { uint32_t twos = 0; while (x % 2 == 0) { x /= 2; twos++; } return (pair32){ x, twos }; }
uint32_t add_by_carries(uint32_t a, uint32_t b) { while (b) { uint32_t carry = a & b; a ^= b; b = carry << 1; } return a; }
static bool is_set(uint32_t w, int at) { return w >> at & 1; }
int first_edge(uint32_t w) { for (int i = 0; i < 31; i++) if (is_set(w, i) != is_set(w, i + 1)) return i; return -1; }
uint32_t top_bit(uint32_t x) { if (!x) return 0; uint32_t bit = 0x80000000u; while (!(x & bit)) bit >>= 1; return bit; }
uint32_t first_free_bit(uint32_t used) { uint32_t bit = 1; while (used & bit) bit <<= 1; return bit; }
int ones64(uint64_t w) { int n = 0; for (; w; w >>= 1) if (w & 1) n++; return n; }
unsigned page_order(uint32_t size) { if (size > 1u << 30) return 31; unsigned order = 0; while ((4096u << order) < size) order++; return order; }

/* Constants over a range */
unsigned percent(uint8_t level) { return (level * 100u + 127) / 255; }
unsigned to_five_bits(uint8_t c) { return (c * 31u + 127) / 255; }
unsigned minutes_of(unsigned seconds) { return (seconds & 0xfff) / 60; }
unsigned checksum15(unsigned n) { return (n & 0x3ff) % 15; }
unsigned knots_to_kmh(unsigned knots) { return ((knots & 511) * 1852 + 500) / 1000; }
unsigned last_digit(uint8_t n) { return n % 10; }
unsigned utf8_length(uint16_t c) { if (c < 0x80) return 1; if (c < 0x800) return 2; return 3; }
unsigned digits16(uint16_t v) { unsigned n = 1; while (v >= 10) { v /= 10; n++; } return n; }

/* Arithmetic without carries */
static uint8_t twice(uint8_t b) { return b & 0x80 ? b << 1 ^ 0x1d : b << 1; }
uint64_t raid_double(uint64_t w) { uint64_t r = 0; for (int i = 0; i < 64; i += 8) r |= (uint64_t)twice(w >> i) << i; return r; }
uint32_t gf_triple4(uint32_t w) { uint32_t r = 0; for (int i = 0; i < 32; i += 8) r |= (uint32_t)(uint8_t)(twice(w >> i) ^ w >> i) << i; return r; }
uint32_t gf_halve4(uint32_t w) { uint32_t r = 0; for (int i = 0; i < 32; i += 8) { uint8_t b = w >> i; r |= (uint32_t)(b & 1 ? b >> 1 ^ 0x8e : b >> 1) << i; } return r; }
unsigned hamming74(unsigned d) { unsigned b0 = d & 1, b1 = d >> 1 & 1, b2 = d >> 2 & 1, b3 = d >> 3 & 1; return (d & 15) | (b0 ^ b1 ^ b3) << 4 | (b0 ^ b2 ^ b3) << 5 | (b1 ^ b2 ^ b3) << 6; }
unsigned lfsr16_nibble(unsigned s) { s &= 0xffff; for (int i = 0; i < 4; i++) s = s >> 1 ^ (s & 1 ? 0xb400 : 0); return s; }
unsigned whiten_byte(unsigned s) { s &= 0x1ff; for (int i = 0; i < 8; i++) s = s >> 1 | ((s ^ s >> 5) & 1) << 8; return s; }
uint8_t crc8_step(uint8_t crc, uint8_t byte) { crc ^= byte; for (int i = 0; i < 8; i++) crc = crc & 0x80 ? crc << 1 ^ 7 : crc << 1; return crc; }
uint8_t inverse_affine(uint8_t b) { uint8_t r = 0; for (int i = 0; i < 8; i++) r |= ((b >> (i + 2) % 8 ^ b >> (i + 5) % 8 ^ b >> (i + 7) % 8) & 1) << i; return r ^ 5; }
