// bitsat fix --target x86-64-v3
pub fn ones(mut word: u32) -> u32 {
    // The tally starts at zero.
    let mut tally = 0;
    while word != 0 {
        tally += word & 1;
        word >>= 1;
    }
    tally
}
