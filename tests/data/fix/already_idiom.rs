// bitsat fix --target x86-64-v3 --style
pub fn mirror(mut word: u32) -> u32 {
    let mut out = 0;
    for _ in 0..32 {
        out = out << 1 | word & 1;
        word >>= 1;
    }
    out
}

pub fn width(mut word: u32) -> u32 {
    let mut bits = 0;
    while word != 0 {
        word >>= 1;
        bits += 1;
    }
    bits
}
