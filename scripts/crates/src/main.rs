//! Prints a line for each crate that depends on much of what it computes.

use base64::Engine;
use num_bigint::BigUint;
use sha2::Digest;
use siphasher::sip::SipHasher13;
use std::hash::{BuildHasherDefault, Hasher};

fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = SipHasher13::new();
    hasher.write(bytes);
    hasher.finish()
}

fn main() {
    let mut state = std::hint::black_box(1u64);
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        state
    };
    // Skewed, so that there is something to compress.
    let data: Vec<u8> = (0..200_000).map(|_| (next() >> 56) as u8 & (next() >> 59) as u8).collect();

    println!("siphasher {:x}", digest(&data));
    println!("adler2 {:x}", adler2::adler32_slice(&data));
    println!("crc32fast {:x?}", [5, 63, 200_000].map(|length| crc32fast::hash(&data[..length])));
    println!("sha2 {:x} {:x}", sha2::Sha256::digest(&data), sha2::Sha512::digest(&data));

    let packed = [1, 6, 9].map(|level| miniz_oxide::deflate::compress_to_vec_zlib(&data, level));
    let unpacked = packed.each_ref().map(|packed| miniz_oxide::inflate::decompress_to_vec_zlib(packed).map(|bytes| digest(&bytes)).ok());
    println!("miniz_oxide {:x} {unpacked:x?}", digest(&packed.concat()));

    let text = base64::prelude::BASE64_STANDARD.encode(&data);
    println!("base64 {:x} {:x?}", digest(text.as_bytes()), base64::prelude::BASE64_STANDARD.decode(&text).map(|bytes| digest(&bytes)));

    let mut table = hashbrown::HashMap::<u64, u64, BuildHasherDefault<SipHasher13>>::default();
    for _ in 0..50_000 {
        *table.entry(next() >> 50).or_default() += 1;
        table.remove(&(next() >> 50));
    }
    println!("hashbrown {:x}", table.iter().fold(0u64, |all, (key, count)| all.rotate_left(5) ^ key ^ count));

    let [a, b, modulus] = [&data[..900], &data[1000..1040], &data[2000..2200]].map(BigUint::from_bytes_le);
    let numbers = [a.modpow(&b, &(&modulus | BigUint::from(1u8))), &a * &a / &modulus, a.sqrt() << 77];
    println!("num-bigint {:x?}", numbers.map(|number| digest(number.to_string().as_bytes())));

    let floats: String = (0..20_000).map(|_| ryu::Buffer::new().format(f64::from_bits(next())).to_owned()).collect();
    println!("ryu {:x}", digest(floats.as_bytes()));
}
