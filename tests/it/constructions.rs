//! What experts construct, from the loops that people write. Each bound is the cost of the known construction.

use super::Sandbox;

/// Optimizes each piece of C, and checks that its result costs at most the bound.
fn reaches(options: &str, cases: &[(u64, &str)]) {
    let sandbox = Sandbox::new();
    let mut misses = Vec::new();
    let options = if options.contains("--target") { options } else { &format!("{options} --target generic") };
    for &(bound, code) in cases {
        sandbox.write("code", code);
        let run = sandbox.expect(0, &format!("bitsat optimize -e \"$(cat code)\" {options} --report report.json"));
        let cost = sandbox.results("report.json")[0]["cost_after"].as_u64().unwrap();
        if cost > bound {
            misses.push(format!("{code}\n  costs {cost}, not {bound}: {}{}", run.out, run.err));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn bit_loops_become_counts() {
    reaches(
        "",
        &[
            (1, "u32 x; u32 n = 0; for (; x; x &= x - 1) n++; n"),
            (2, "u32 x; u32 p = 0; while (x) { p ^= x & 1; x >>= 1; } p"),
            (1, "u32 x; u32 r = 0; for (int i = 0; i < 32; i++) r |= (x >> i & 1) << (31 - i); r"),
            (2, "u32 x; u32 b = 1; while (x & b) b <<= 1; x | b"),
            (3, "u32 x; u32 digits = 0; while (x) { x >>= 4; digits++; } digits"),
            (4, "u64 x; u64 n = 1; while (x >= 32) { x >>= 5; n++; } n"),
            (4, "u32 x; u64 p = 1; while (p < x) p <<= 1; p"),
        ],
    );
}

#[test]
fn bits_are_gathered_and_spread() {
    reaches(
        "",
        &[
            (3, "u64 x; u64 r = 0; for (int i = 0; i < 8; i++) r |= (x >> (8 * i + 2) & 1) << i; r"),
            (9, "u32 x; u32 r = 0; for (int i = 0; i < 10; i++) r |= (x >> i & 1) << 3 * i; r"),
            (10, "u32 x; u32 r = 0; for (int i = 0; i < 16; i++) r |= (x >> (2 * i + 1) & 1) << i; r"),
            (6, "u8 b; u64 r = 0; for (int i = 0; i < 8; i++) if (b >> i & 1) r |= 0xffull << 8 * i; r"),
        ],
    );
    reaches("--target x86-64", &[(9, "u8 b; bitreverse(b)")]);
}

#[test]
fn permutations_become_delta_swaps() {
    reaches(
        "",
        &[
            // A matrix of 8 by 8 bits, reflected in its other diagonal.
            (18, "u64 x; u64 r = 0; for (int i = 0; i < 64; i++) r |= (x >> i & 1) << (63 - i / 8 - i % 8 * 8); r"),
            // No pattern: a Beneš network has nine swaps.
            (54, "u32 x; u32 r = 0; for (int i = 0; i < 32; i++) r |= (x >> i & 1) << (2 * i * i + 7 * i + 3) % 32; r"),
        ],
    );
}

#[test]
fn prefixes_and_fills_take_logarithmic_steps() {
    reaches(
        "",
        &[
            (10, "u32 x; u32 r = 0; for (; x; x <<= 1) r ^= x; r"),
            (9, "u64 x; for (int i = 0; i < 7; i++) x |= x >> 1 & 0x7f7f7f7f7f7f7f7f; x"),
            (7, "u64 x; u64 r = 0; for (int i = 0; i < 64; i += 8) r ^= x >> i & 255; r"),
            (7, "u32 x; u32 r = 0; for (int i = 0; i < 32; i += 4) r |= x >> i & 15; r"),
            (13, "u64 x, walls; for (int i = 0; i < 7; i++) x |= x << 8 & walls; x"),
            (14, "u64 x, open; for (int i = 0; i < 7; i++) x |= x << 9 & open & 0xfefefefefefefefe; x"),
        ],
    );
}

#[test]
fn crc_steps_become_a_few_shifts() {
    reaches(
        "",
        &[
            (9, "u8 c, d; c ^= d; for (int i = 0; i < 8; i++) c = c & 128 ? c << 1 ^ 7 : c << 1; c"),
            (13, "u16 c; u8 d; c ^= d; for (int i = 0; i < 8; i++) c = c & 1 ? c >> 1 ^ 0x8408 : c >> 1; c"),
        ],
    );
}

#[test]
fn all_bytes_are_treated_at_once() {
    let each_byte = "for (int i = 0; i < 64; i += 8)";
    reaches(
        "",
        &[
            (6, &format!("u64 w; bool ok = 1; {each_byte} ok &= (u8)(w >> i) >= 'a' && (u8)(w >> i) <= 'z'; ok")),
            (7, &format!("u64 w; u64 n = 0; {each_byte} n += (u8)(w >> i) == 10; n")),
            (6, "u64 w; u64 n = 0; while (n < 8 && (u8)w) { n++; w >>= 8; } n"),
            (
                9,
                &format!(
                    "u64 w; u64 r = 0; {each_byte} {{ u8 c = w >> i; if (c > 96 && c < 123) c -= 32; r |= (u64)c << i; }} r"
                ),
            ),
            (6, &format!("u64 w; u64 s = 0; {each_byte} s += (u8)(w >> i); s")),
            (9, &format!("u64 w; u64 v = 0; {each_byte} v = v * 10 + (w >> i & 15); v")),
            (6, &format!("u64 a, b; u64 r = 0; {each_byte} r |= (u64)(u8)((a >> i) + (b >> i)) << i; r")),
        ],
    );
}

#[test]
fn small_tables_become_arithmetic_or_constants() {
    reaches(
        "",
        &[
            (4, "u32 v; ((v & 63) * 255 + 31) / 63"),
            (4, "u32 c; c == 2 || c == 3 || c == 5 || c == 7 || c == 11 || c == 13 || c == 17 || c == 29"),
            (4, "u32 x; u32 k = x & 7; k == 0 ? 5 : k == 1 ? 9 : k == 2 ? 2 : k == 3 ? 14 : k == 5 ? 1 : 7"),
        ],
    );
    let hex_digit = "u32 c; c <= '9' ? c - '0' : c >= 'a' ? c - 'a' + 10 : c - 'A' + 10";
    reaches("--assume 'c - 48 < 10 || (c | 32) - 97 < 6'", &[(4, hex_digit)]);
}

#[test]
fn a_class_of_characters_ignores_their_case() {
    let letter = |first: char, last: char| format!("(c >= '{first}' && c <= '{last}')");
    let octal_or_letter = format!("u8 c; {} || {} || {}", letter('0', '7'), letter('k', 'w'), letter('K', 'W'));
    let brackets = "u8 c; c == '[' || c == ']' || c == '{' || c == '}' || c == 9 || c == 20";
    reaches("--target riscv32", &[(8, &octal_or_letter), (11, brackets)]);
}

#[test]
fn one_signed_shift_serves_the_sign_and_a_field() {
    // The offset of RISC-V's `jal`.
    let offset = "u32 i; (i >> 21 & 1023) << 1 | (i >> 20 & 1) << 11 | (i & 0xff000) | (u32)((i32)i >> 31) << 20";
    reaches("", &[(7, offset)]);
}

#[test]
fn fields_of_any_size_are_worked_on_at_once() {
    let average = "u16 a, b; u32 r = 0; \
        r |= (((a >> 11) + (b >> 11)) / 2) << 11; r |= (((a >> 5 & 63) + (b >> 5 & 63)) / 2) << 5; \
        r |= ((a & 31) + (b & 31)) / 2; (u16)r";
    reaches(
        "",
        &[
            (7, "u64 x; u64 n = 0; for (int i = 0; i < 64; i += 4) n += (x >> i & 15) == 5; n"),
            (6, average),
            (
                6,
                "((x & 254) - 48 < 10) & ((x >> 8 & 254) - 48 < 10) & ((x >> 16 & 254) - 48 < 10) & ((x >> 24) - 48 < 10)",
            ),
            (7, "u32 x; u32 r = 0; for (int i = 0; i < 32; i += 4) r |= ((x >> i & 15) > 9 ? 1u : 0) << i; r"),
        ],
    );
}

#[test]
fn a_quotient_over_a_range_is_a_product() {
    let result = Sandbox::new().ok("bitsat optimize -e 'x / 10' --assume 'x < 1000' --target cortex-m0");
    assert!(result.contains('*') && !result.contains('/'), "{result}");
}

/// `while (!(x & 1)) x >>= 1` never ends at zero, which is undefined only if the loop must make progress.
#[test]
fn an_endless_loop_is_undefined_only_where_it_must_progress() {
    let pair = |attribute: &str, effect: &str| {
        format!(
            "declare void @tick()
            define i8 @src(i8 noundef %x) {attribute} {{
            entry:
              br label %loop
            loop:
              %v = phi i8 [ %x, %entry ], [ %half, %loop ]
              {effect}
              %half = lshr i8 %v, 1
              %odd = trunc i8 %v to i1
              br i1 %odd, label %done, label %loop
            done:
              ret i8 %v
            }}
            define i8 @tgt(i8 noundef %x) {{
              %n = call i8 @llvm.cttz.i8(i8 %x, i1 false)
              %r = lshr i8 %x, %n
              ret i8 %r
            }}"
        )
    };
    let is_proved = |text: String| {
        let sandbox = Sandbox::new();
        sandbox.write("pair.ll", text);
        let run = sandbox.run("bitsat verify pair.ll");
        assert_ne!(run.code, 2, "{run:?}");
        run.code == 0
    };
    assert!(is_proved(pair("mustprogress", "")));
    assert!(!is_proved(pair("", "")));
    assert!(!is_proved(pair("mustprogress", "call void @tick()")));
}

#[test]
fn a_near_miss_names_its_edit() {
    let swap = "x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff0000) | x >> 24";
    let run = Sandbox::new().expect(0, &format!("bitsat optimize -e '{swap}'"));
    assert!(run.err.contains("this would be bswap if the mask after the shift right by 8 were 0xff00"), "{run:?}");
}
