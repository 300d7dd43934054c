// bitsat fix --target x86-64-v3
pub fn floor_power(value: u32) -> Option<u32> {
    if value > 0x7fff_ffff {
        return None;
    }
    let mut step = 1u32;
    while step <= value {
        step <<= 1;
    }
    Some(step >> 1)
}
