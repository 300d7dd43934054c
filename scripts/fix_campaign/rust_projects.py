"""Projects in Rust, with the bit code of `rust_idioms` in awkward places."""

from random import Random

import rust_idioms
from project import WIDTHS, Project, fill, inputs, templates

# Each defines the case `$case`, which shows what it computes from the words `a` and `b`.
SURROUNDINGS = templates("""
pub fn ${f}_body(mut $v: $T) -> u64 {
    $loop
    $r as u64
}
$case { show(${f}_body(a as $T)); }

pub fn ${f}_body(x: $T, y: $T) -> $T { $e }
$case { show(${f}_body(a as $T, b as $T)); }

pub const fn ${f}_body(mut $v: $T) -> u64 {
    $loop
    $r as u64
}
$case {
    const KNOWN: u64 = ${f}_body($k);
    show(KNOWN);
    show(${f}_body(a as $T));
}

$case {
    let mut $v: $T = a as $T;
    show($v);
    $loop
    show($r);
    show($v);
}

$case {
    let mut $v = a as $T;
    for round in 0..3 {
        $loop
        show($r);
        $v ^= (b >> round) as $T;
    }
}

$case {
    let mut $v = a as $T;
    match b & 3 {
        0 => show(1),
        1 | 2 => {
            $loop
            show($r);
        }
        _ => return,
    }
    show($v);
}

$case {
    let ($v, $r) = (b, $k);
    if a & 1 == 0 {
        let mut $v = (a >> 1) as $T;
        $loop
        show($r);
        let $v = $v as u8;
        show($v);
    }
    show($v);
    show($r);
}

$case {
    let mut $v = a as $T;
    $loop
    debug_assert!({ show($v); true });
    show($r);
}

$case {
    let mut $v = a as $T;
    $loop
    #[cfg(debug_assertions)]
    show($v);
    show($r);
}

$case {
    let mut $v = a as $T;
    $loop
    show(format!("{$v}").len());
    show($r);
}

$case {
    let t = b;
    let mut $v = a as $T;
    macro_rules! later { () => { show($v); show(t); }; }
    $loop
    show($r);
    later!();
}

$case {
    let mut $v = a as $T;
    let mut body = || {
        $loop
        $r
    };
    show(body());
    show(body());
    show($v);
}

pub struct ${f}_object { x: $T, y: $T }
impl ${f}_object {
    pub fn method(&mut self) -> u64 {
        let mut $v = self.x;
        $loop
        self.y = $v;
        $r as u64
    }
}
$case {
    let mut object = ${f}_object { x: a as $T, y: b as $T };
    show(object.method());
    show(object.y);
}

pub const ${f}_TABLE: [u8; 8] = [0, 1, 1, 2, 1, 2, 2, 3];
pub fn ${f}_inner(x: u8) -> u8 {
    const ${f}_TABLE: [u8; 8] = [0, 1, 1, 0, 1, 0, 0, $k];
    ${f}_TABLE[(x & 7) as usize] ^ ${f}_TABLE[(x >> 3 & 7) as usize] ^ ${f}_TABLE[(x >> 6) as usize]
}
$case { show(${f}_inner(a as u8)); show(${f}_TABLE[b as usize & 7]); }

$case {
    let (x, y) = (a as $T, b as $T);
    show($e);
}

$case {
    let x: $T = a as $T;
    let y: $T = b as $T;
    if ($e) > $k { show(x) } else { show(y) }
}

$case {
    let x = a;
    show(x);
    let x = x as $T;
    let y = b as $T;
    show(($e).rotate_left($k));
    show(!($e) as i64);
}

$case {
    let y = b as $T;
    let body = |x: $T| if b & 1 == 0 { $e } else { $k };
    show(body(a as $T));
}
""")

PRELUDE = """\
#![allow(warnings)]
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub static HASH: AtomicU64 = AtomicU64::new(0);
const DEPTH: u32 = if cfg!(debug_assertions) { 6 } else { 8 };

#[inline(never)]
pub fn show<T: Hash>(value: T) {
    let mut hasher = DefaultHasher::new();
    (HASH.load(Relaxed), std::any::type_name::<T>(), value).hash(&mut hasher);
    HASH.store(hasher.finish(), Relaxed);
}
"""

MAIN = """\
mod cases;
const INPUTS: &[(u64, u64)] = &[$inputs];
fn run(name: &str, function: fn(u64, u64)) {
    INPUTS.iter().for_each(|&(a, b)| function(a, b));
    println!("{name} {:x}", cases::HASH.swap(0, std::sync::atomic::Ordering::Relaxed));
}
fn main() {
    $runs
}
"""


def case(random: Random, name: str) -> str:
    surrounding = random.choice(SURROUNDINGS)
    names = rust_idioms.choose(random, random.choice(WIDTHS), is_const="const fn" in surrounding)
    return fill(surrounding, {**names, "f": name, "case": f"pub fn {name}(a: u64, b: u64)"})


def generate(random: Random, count: int, machine: str | None) -> Project:
    cases = [f"case{number}" for number in range(count)]
    names = {
        "inputs": ", ".join(f"({a:#x}, {b:#x})" for a, b in inputs(random)),
        "runs": "\n".join(f'run("{name}", cases::{name});' for name in cases),
    }
    files = {
        "cases.rs": "\n\n".join([PRELUDE, *(case(random, name) for name in cases)]) + "\n",
        "main.rs": fill(MAIN, names),
    }
    debug = ["rustc", "--edition=2021", *([f"-Ctarget-cpu={machine}"] if machine else []), "main.rs", "-o", "program"]
    return Project(files, ["cases.rs"], [debug, [*debug, "-O"]])
