//! A claim as a circuit of if-then-else gates, with constants propagated and equal gates shared.

use crate::ir::{Id, Node, Op};
use crate::prove::Claim;
use rustc_hash::FxHashMap;

/// A gate's number times two, plus one if it is negated.
pub(in crate::prove) type Wire = u32;
pub(in crate::prove) const FALSE: Wire = 0;
pub(in crate::prove) const TRUE: Wire = 1;

#[derive(Clone, Copy)]
pub(in crate::prove) enum Gate {
    False,
    Bit { input: usize, bit: u32 },
    Ite([Wire; 3]),
}

pub(in crate::prove) struct Circuit {
    pub gates: Vec<Gate>,
    known: FxHashMap<[Wire; 3], Wire>,
    /// For each bit of the result, whether the two sides differ there.
    pub differences: Vec<Wire>,
    pub assumed: Vec<Wire>,
}

/// An if-then-else in the one spelling of all its equivalent ones, and whether to negate it; or its plain value.
/// Decision diagrams number their edges as wires are numbered, and use this too.
#[inline(always)]
pub(in crate::prove) fn canonical(mut c: Wire, mut t: Wire, mut e: Wire) -> Result<([Wire; 3], Wire), Wire> {
    if c <= TRUE {
        return Err(if c == TRUE { t } else { e });
    }
    if t >> 1 == c >> 1 {
        t = t ^ c ^ TRUE;
    }
    if e >> 1 == c >> 1 {
        e ^= c;
    }
    if t == e {
        return Err(t);
    }
    if t <= TRUE && e <= TRUE {
        return Err(c ^ e);
    }
    if e <= TRUE && t < c {
        (c, t) = (t ^ e, c ^ e);
    } else if t <= TRUE && e < c {
        (c, e) = (e ^ t ^ 1, c ^ t ^ 1);
    } else if t == e ^ 1 && t < c {
        (c, t, e) = (t, c, c ^ 1);
    }
    if c & 1 == 1 {
        (c, t, e) = (c ^ 1, e, t);
    }
    let negate = e & 1;
    Ok(([c, t ^ negate, e ^ negate], negate))
}

type Word = Vec<Wire>;

fn constant(width: usize, value: u128) -> Word {
    (0..width).map(|bit| if bit < 128 { (value >> bit) as Wire & 1 } else { FALSE }).collect()
}

fn not(a: &[Wire]) -> Word {
    a.iter().map(|wire| wire ^ 1).collect()
}

fn resized(a: &[Wire], width: usize, fill: Wire) -> Word {
    a.iter().copied().chain(std::iter::repeat(fill)).take(width).collect()
}

impl Circuit {
    /// `None` if it takes more than about `limit` gates.
    pub fn of(claim: &Claim, limit: usize) -> Option<Circuit> {
        let mut circuit = Circuit {
            gates: vec![Gate::False],
            known: FxHashMap::default(),
            differences: Vec::new(),
            assumed: Vec::new(),
        };
        let mut words: Vec<Word> = vec![Vec::new(); claim.dag.len()];
        for id in claim.cone() {
            let node = &claim.dag[id];
            let variable = |arg: &Id| words[arg.index()].iter().filter(|&&wire| wire > TRUE).count();
            if claim.is_hard(id) && node.args().iter().map(variable).product::<usize>() > limit {
                return None;
            }
            words[id.index()] = circuit.word(node, node.operands.map(|arg| &words[arg.index()][..]));
            if circuit.gates.len() > limit {
                return None;
            }
        }
        circuit.differences = circuit.each(&words[claim.left.index()], &words[claim.right.index()], Circuit::xor);
        circuit.assumed = claim.assumed.iter().map(|id| words[id.index()][0]).collect();
        Some(circuit)
    }

    fn ite(&mut self, c: Wire, t: Wire, e: Wire) -> Wire {
        canonical(c, t, e).map_or_else(
            |plain| plain,
            |(key, negate)| {
                let gate = self.known.entry(key).or_insert_with(|| {
                    self.gates.push(Gate::Ite(key));
                    (self.gates.len() as Wire - 1) << 1
                });
                *gate ^ negate
            },
        )
    }

    fn and(&mut self, a: Wire, b: Wire) -> Wire {
        self.ite(a, b, FALSE)
    }

    fn or(&mut self, a: Wire, b: Wire) -> Wire {
        self.ite(a, TRUE, b)
    }

    fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        self.ite(a, b ^ 1, b)
    }

    fn any(&mut self, wires: &[Wire]) -> Wire {
        wires.iter().fold(FALSE, |any, &wire| self.or(wire, any))
    }

    fn each(&mut self, a: &[Wire], b: &[Wire], gate: impl Fn(&mut Self, Wire, Wire) -> Wire) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    fn select(&mut self, condition: Wire, a: &[Wire], b: &[Wire]) -> Word {
        self.each(a, b, |circuit, a, b| circuit.ite(condition, a, b))
    }

    /// The sum and the carry out.
    fn add(&mut self, a: &[Wire], b: &[Wire], mut carry: Wire) -> (Word, Wire) {
        let sum = a.iter().zip(b).map(|(&a, &b)| {
            let differ = self.xor(a, b);
            let bit = self.xor(differ, carry);
            carry = self.ite(differ, carry, a.min(b));
            bit
        });
        (sum.collect(), carry)
    }

    fn less(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        a.iter().zip(b).fold(FALSE, |less, (&a, &b)| {
            let differ = self.xor(a, b);
            self.ite(differ, b, less)
        })
    }

    fn mul(&mut self, a: &[Wire], b: &[Wire]) -> Word {
        let rows = |word: &[Wire]| word.iter().map(|&wire| wire.min(2)).sum::<Wire>();
        let (a, b) = if rows(a) < rows(b) { (b, a) } else { (a, b) };
        let zero = constant(a.len(), 0);
        let ones = b.iter().filter(|&&wire| wire == TRUE).count();
        if ones > b.len() / 2 + 2 && b.iter().all(|&wire| wire <= TRUE) {
            // A constant that is mostly ones has a negation with fewer rows.
            let negated = self.add(&not(b), &zero, TRUE).0;
            let product = self.mul(a, &negated);
            return self.add(&not(&product), &zero, TRUE).0;
        }
        let mut product = zero.clone();
        for (shift, &bit) in b.iter().enumerate().filter(|&(_, &bit)| bit != FALSE) {
            let row = self.select(bit, &a[..a.len() - shift], &zero);
            let sum = self.add(&product[shift..], &row, FALSE).0;
            product[shift..].copy_from_slice(&sum);
        }
        product
    }

    /// Long division. The remainder so far is kept only as wide as the divisor can be.
    fn divide(&mut self, a: &[Wire], b: &[Wire]) -> (Word, Word) {
        let length =
            if b.contains(&TRUE) { b.iter().rposition(|&wire| wire != FALSE).unwrap_or(0) + 1 } else { b.len() };
        let (mut quotient, mut rest) = (constant(a.len(), 0), Word::new());
        for at in (0..a.len()).rev() {
            rest.insert(0, a[at]);
            let (difference, fits) = self.add(&rest, &not(&resized(b, rest.len(), FALSE)), TRUE);
            let too_wide = self.any(b.get(rest.len()..).unwrap_or(&[]));
            quotient[at] = self.and(fits, too_wide ^ 1);
            rest = self.select(quotient[at], &difference, &rest);
            rest.truncate(length);
        }
        (quotient, resized(&rest, a.len(), FALSE))
    }

    fn shift(&mut self, op: Op, a: &[Wire], amount: &[Wire]) -> Word {
        let (width, mut word) = (a.len(), a.to_vec());
        let fill = if op == Op::AShr { a[width - 1] } else { FALSE };
        let stages = width.next_power_of_two().ilog2() as usize;
        for (stage, &bit) in amount[..stages].iter().enumerate().filter(|&(_, &bit)| bit != FALSE) {
            let from = |at: usize| if op == Op::Shl { at.wrapping_sub(1 << stage) } else { at + (1 << stage) };
            let moved: Word = (0..width).map(|at| word.get(from(at)).copied().unwrap_or(fill)).collect();
            word = self.select(bit, &moved, &word);
        }
        let oversized = self.any(&amount[stages..]);
        self.select(oversized, &vec![fill; width], &word)
    }

    fn word(&mut self, node: &Node, [a, b, c]: [&[Wire]; 3]) -> Word {
        let width = node.width.bits() as usize;
        let flip_sign = |word: &[Wire]| -> Word {
            word.iter().enumerate().map(|(at, wire)| wire ^ Wire::from(at + 1 == word.len())).collect()
        };
        match node.op {
            Op::Const => constant(width, node.imm),
            Op::Input => {
                let first = self.gates.len();
                self.gates.extend((0..node.width.bits()).map(|bit| Gate::Bit { input: node.imm as usize, bit }));
                (first..first + width).map(|gate| (gate as Wire) << 1).collect()
            }
            Op::Add => self.add(a, b, FALSE).0,
            Op::Sub => self.add(a, &not(b), TRUE).0,
            Op::Mul => self.mul(a, b),
            Op::UDiv => self.divide(a, b).0,
            Op::URem => self.divide(a, b).1,
            Op::And => self.each(a, b, Circuit::and),
            Op::Or => self.each(a, b, Circuit::or),
            Op::Xor => self.each(a, b, Circuit::xor),
            Op::Shl | Op::LShr | Op::AShr => self.shift(node.op, a, b),
            Op::Eq => {
                let differences = self.each(a, b, Circuit::xor);
                vec![self.any(&differences) ^ 1]
            }
            Op::Ult => vec![self.less(a, b)],
            Op::Slt => vec![self.less(&flip_sign(a), &flip_sign(b))],
            Op::Select => self.select(a[0], b, c),
            Op::ZExt | Op::Trunc => resized(a, width, FALSE),
            Op::SExt => resized(a, width, a[a.len() - 1]),
            Op::Ctpop => {
                let digits = (width.ilog2() as usize + 1).min(width);
                let zero = constant(digits, 0);
                resized(&a.iter().fold(zero.clone(), |count, &bit| self.add(&count, &zero, bit).0), width, FALSE)
            }
            Op::Ctlz | Op::Cttz => (0..width).rev().fold(constant(width, width as u128), |count, zeros| {
                let bit = a[if node.op == Op::Cttz { zeros } else { width - 1 - zeros }];
                self.select(bit, &constant(width, zeros as u128), &count)
            }),
            Op::Bswap => a.chunks(8).rev().flatten().copied().collect(),
            Op::Bitreverse => a.iter().rev().copied().collect(),
            Op::UMulO | Op::SMulO => {
                let fill = |word: &[Wire]| if node.op == Op::SMulO { word[a.len() - 1] } else { FALSE };
                let product = self.mul(&resized(a, 2 * a.len(), fill(a)), &resized(b, 2 * a.len(), fill(b)));
                let lost = self.each(&product[a.len()..], &vec![fill(&product); a.len()], Circuit::xor);
                vec![self.any(&lost)]
            }
            op => unreachable!("a claim has no {op:?}"),
        }
    }
}
