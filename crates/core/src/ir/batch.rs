//! The tuned path: one operator over a flat array of native lanes, in the widest vectors that the processor has.

use super::lane::Shape;
use super::op::with_operators;
use super::{Lane, Op, Width};

/// How many samples are evaluated at once. Each has a *lane* of the batch, and a set of lanes is a `u64`.
pub const BATCH_SIZE: usize = 64;

pub type Batch<L> = [L; BATCH_SIZE];

/// Evaluates an expression with a type name bound to the narrowest lane that holds a width.
#[macro_export]
macro_rules! with_lane {
    ($width:expr, $lane:ident => $body:expr) => {
        $crate::ir::with_lane!($width, $lane => $body; 8 u8, 16 u16, 32 u32, 64 u64, _ u128)
    };
    ($width:expr, $lane:ident => $body:expr; $($bits:tt $type:ty),*) => {
        match $width.bits().next_power_of_two().max(8) {
            $($bits => {
                type $lane = $type;
                $body
            })*
        }
    };
}

type Map<L> = unsafe fn(Op, Shape<L>, [&Batch<L>; 3], &mut Batch<L>);
type Equal<L> = unsafe fn(&Batch<L>, L, L) -> u64;
type Digest<L> = unsafe fn(&Batch<L>) -> u64;

/// The batch operations, compiled for this processor.
#[derive(Clone, Copy)]
pub struct Kernel<L> {
    map: Map<L>,
    equal: Equal<L>,
    digest: Digest<L>,
}

#[inline(always)]
fn map<L: Lane>(op: Op, shape: Shape<L>, [a, b, c]: [&Batch<L>; 3], out: &mut Batch<L>) {
    // One loop for each operator, so that the choice is made outside it and the loop vectorizes.
    macro_rules! loops {
        ($($variant:ident $name:literal $signature:ident $(($arity:literal))?,)*) => {
            match op {
                $(Op::$variant => {
                    for lane in 0..BATCH_SIZE {
                        out[lane] = shape.apply(Op::$variant, a[lane], b[lane], c[lane]);
                    }
                })*
            }
        };
    }
    with_operators!(loops);
}

#[inline(always)]
fn equal<L: Lane>(batch: &Batch<L>, mask: L, value: L) -> u64 {
    let mut lanes = 0;
    // Sixteen at a time, because one instruction gathers the top bits of that many bytes.
    for (at, sixteen) in batch.as_chunks::<16>().0.iter().enumerate() {
        // An array's `map` is not always inlined here, and then does not vectorize.
        let mut bytes = [0; 16];
        for lane in 0..16 {
            bytes[lane] = if sixteen[lane] & mask == value { 0xff } else { 0 };
        }
        lanes |= u64::from(top_bits(bytes)) << (16 * at);
    }
    lanes
}

#[inline(always)]
fn top_bits(bytes: [u8; 16]) -> u16 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and the load reads the array's own 16 bytes.
    return unsafe { std::arch::x86_64::_mm_movemask_epi8(std::arch::x86_64::_mm_loadu_si128(bytes.as_ptr().cast())) }
        as u16;
    #[cfg(not(target_arch = "x86_64"))]
    bytes.iter().rev().fold(0, |bits, byte| bits << 1 | u16::from(byte >> 7))
}

/// Odd numbers from a linear congruential generator: for each lane, one for each 32 bits of the widest value.
const DIGEST_KEYS: [u32; 4 * BATCH_SIZE] = {
    let mut keys = [0; 4 * BATCH_SIZE];
    let mut state = 1u64;
    let mut at = 0;
    while at < keys.len() {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        keys[at] = (state >> 32) as u32 | 1;
        at += 1;
    }
    keys
};

/// A dot product of 32-bit pieces with fixed random keys, which vectorizes where a chained hash would not.
#[inline(always)]
fn digest<L: Lane>(batch: &Batch<L>) -> u64 {
    let mut sum = 0u64;
    for piece in 0..L::BITS.div_ceil(32) {
        sum = sum.rotate_left(29);
        for (lane, &key) in batch.iter().zip(&DIGEST_KEYS[piece as usize * BATCH_SIZE..]) {
            let bits = lane.down(32 * piece).get() as u32;
            sum = sum.wrapping_add(u64::from(bits) * u64::from(key));
        }
    }
    sum
}

/// Declares a module with the batch operations compiled for some processor features.
#[cfg(target_arch = "x86_64")]
macro_rules! instruction_set {
    ($name:ident: $($feature:tt)*) => {
        mod $name {
            use super::*;

            $(#[target_feature(enable = $feature)])*
            fn map<L: Lane>(op: Op, shape: Shape<L>, operands: [&Batch<L>; 3], out: &mut Batch<L>) {
                super::map(op, shape, operands, out);
            }

            $(#[target_feature(enable = $feature)])*
            fn equal<L: Lane>(batch: &Batch<L>, mask: L, value: L) -> u64 {
                super::equal(batch, mask, value)
            }

            $(#[target_feature(enable = $feature)])*
            fn digest<L: Lane>(batch: &Batch<L>) -> u64 {
                super::digest(batch)
            }

            pub fn kernel<L: Lane>() -> Option<Kernel<L>> {
                let is_available = $(is_x86_feature_detected!($feature))&&*;
                if is_available { Some(Kernel { map, equal, digest }) } else { None }
            }
        }
    };
}
#[cfg(target_arch = "x86_64")]
instruction_set!(avx2: "avx2" "bmi1" "bmi2" "lzcnt" "popcnt");
#[cfg(target_arch = "x86_64")]
instruction_set!(avx512: "avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl" "bmi1" "bmi2" "lzcnt" "popcnt");

impl<L: Lane> Kernel<L> {
    /// The kernels that this processor can run, the fastest first.
    fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let tuned = if L::BITS <= 64 { [avx512::kernel(), avx2::kernel()] } else { [None, None] };
        #[cfg(not(target_arch = "x86_64"))]
        let tuned = [None];
        tuned.into_iter().flatten().chain([Kernel { map, equal, digest }])
    }

    pub fn fastest() -> Self {
        Self::available().next().expect("the portable kernel runs anywhere")
    }

    /// Applies `op` lane by lane. `from` is the width of the last operand, and `to` that of the result.
    #[inline]
    pub fn map(&self, op: Op, from: Width, to: Width, operands: [&Batch<L>; 3], out: &mut Batch<L>) {
        // SAFETY: a kernel is built only after its processor features were detected.
        unsafe { (self.map)(op, Shape::new(from, to), operands, out) }
    }

    /// The lanes whose bits under `mask` are `value`.
    #[inline]
    pub fn equal(&self, batch: &Batch<L>, mask: L, value: L) -> u64 {
        // SAFETY: as in `map`.
        unsafe { (self.equal)(batch, mask, value) }
    }

    /// A hash of the batch, the same on every processor.
    #[inline]
    pub fn digest(&self, batch: &Batch<L>) -> u64 {
        // SAFETY: as in `map`.
        unsafe { (self.digest)(batch) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{lane, random};

    fn check<L: Lane>(kernel: Kernel<L>, op: Op, from: Width, to: Width, rng: &mut fastrand::Rng) {
        let mut draw = || -> Batch<L> { std::array::from_fn(|_| L::of(random::value(rng, from))) };
        let [a, b, c] = [draw(), draw(), draw()];
        let mut result = [L::ZERO; BATCH_SIZE];
        kernel.map(op, from, to, [&a, &b, &c], &mut result);
        let like_first = kernel.equal(&result, !L::ZERO, result[0]);
        for at in 0..BATCH_SIZE {
            let expected = lane::evaluate(op, from, to, [a[at], b[at], c[at]].map(L::get));
            assert_eq!(result[at].get(), expected, "{op:?} from {from} to {to}");
            assert_eq!(like_first >> at & 1 == 1, result[at] == result[0]);
        }
    }

    fn agrees_with_the_interpreter<L: Lane>() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut widths = [1, 3, 8, 13, 16, 32, 48, 64, 100, 128].map(Width::of).to_vec();
        widths.retain(|width| width.bits() <= L::BITS);
        for kernel in Kernel::<L>::available() {
            for op in Op::pure() {
                for &from in &widths {
                    for &to in widths.iter().filter(|&&to| op.accepts(from, to)) {
                        check(kernel, op, from, to, &mut rng);
                    }
                }
            }
        }
    }

    #[test]
    fn every_kernel_agrees_with_the_interpreter() {
        agrees_with_the_interpreter::<u8>();
        agrees_with_the_interpreter::<u16>();
        agrees_with_the_interpreter::<u32>();
        agrees_with_the_interpreter::<u64>();
        agrees_with_the_interpreter::<u128>();
    }
}
