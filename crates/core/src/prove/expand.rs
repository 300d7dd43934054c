//! Every operator in terms of the basic ones, which are all that the provers know: `add sub mul udiv urem`, the bitwise
//! operators, the three shifts, `eq ult slt select`, the casts, the counts, `bswap`, `bitreverse` and the two overflow
//! bits of a product.

use crate::ir::lane::{CRC32C, ones_of};
use crate::ir::{Dag, Id, Node, Op, Width};

/// Adds a node in terms of the basic operators, each of which `add_basic` adds.
pub fn expand(dag: &mut Dag, node: Node, add_basic: fn(&mut Dag, Node) -> Id) -> Id {
    Expander { dag, add_basic }.add(node)
}

impl Op {
    pub fn is_basic(self) -> bool {
        use Op::*;
        self.is_bitwise()
            || matches!(self, Shl | LShr | AShr)
            || matches!(
                self,
                Const | Input | Add | Sub | Mul | UDiv | URem | Eq | Ult | Slt | Select | ZExt | SExt | Trunc
            )
            || matches!(self, Ctpop | Ctlz | Cttz | Bswap | Bitreverse | UMulO | SMulO)
    }
}

struct Expander<'a> {
    dag: &'a mut Dag,
    add_basic: fn(&mut Dag, Node) -> Id,
}

impl Expander<'_> {
    fn add(&mut self, node: Node) -> Id {
        self.definition(node).unwrap_or_else(|| (self.add_basic)(self.dag, node))
    }

    fn op(&mut self, op: Op, args: &[Id]) -> Id {
        self.add(self.dag.node(op, args))
    }

    fn op_constant(&mut self, op: Op, a: Id, value: u128) -> Id {
        let b = self.dag.constant_like(a, value);
        self.op(op, &[a, b])
    }

    fn cast(&mut self, op: Op, width: Width, a: Id) -> Id {
        if self.dag[a].width == width { a } else { self.add(Node::new(op, width, &[a])) }
    }

    fn select(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        self.op(Op::Select, &[condition, yes, no])
    }

    fn is_negative(&mut self, a: Id) -> Id {
        self.op_constant(Op::Slt, a, 0)
    }

    fn negated_if(&mut self, condition: Id, a: Id) -> Id {
        let zero = self.dag.constant_like(a, 0);
        let negated = self.op(Op::Sub, &[zero, a]);
        self.select(condition, negated, a)
    }

    /// `None` for a basic operator.
    fn definition(&mut self, node: Node) -> Option<Id> {
        let [a, b, _] = node.operands;
        Some(match node.op {
            Op::Freeze => a,
            Op::Ne | Op::Ule | Op::Sle => {
                let inverse = self.add(node.inverse()?);
                self.op_constant(Op::Xor, inverse, 1)
            }
            Op::Abs => {
                let is_negative = self.is_negative(a);
                self.negated_if(is_negative, a)
            }
            Op::SDiv | Op::SRem => self.signed_division(node),
            Op::Fshl | Op::Fshr => self.funnel_shift(node),
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => self.min_max(node),
            Op::UCmp | Op::SCmp => self.three_way_comparison(node),
            Op::UAddSat | Op::USubSat | Op::SAddSat | Op::SSubSat | Op::UShlSat | Op::SShlSat => self.saturating(node),
            Op::UAddO | Op::SAddO => self.sum_overflows(node),
            Op::USubO => self.op(Op::Ult, &[a, b]),
            Op::SSubO => {
                let difference = self.op(Op::Sub, &[a, b]);
                let seems_less = self.is_negative(difference);
                let is_less = self.op(Op::Slt, &[a, b]);
                self.op(Op::Xor, &[seems_less, is_less])
            }
            Op::MulU24 | Op::MulI24 | Op::MulHiU24 | Op::MulHiI24 => self.product_of_24_bits(node),
            Op::Pdep | Op::Pext => self.by_mask(node),
            Op::Clmul => self.carryless_product(node),
            Op::Crc32c8 | Op::Crc32c16 | Op::Crc32c32 => self.crc_step(node, node.op.crc_bits()?),
            Op::Load => self.lookup(node),
            _ => return None,
        })
    }

    fn signed_division(&mut self, node: Node) -> Id {
        let [a, b, _] = node.operands;
        let magnitudes = [self.op(Op::Abs, &[a]), self.op(Op::Abs, &[b])];
        if node.op == Op::SRem {
            let remainder = self.op(Op::URem, &magnitudes);
            let is_negative = self.is_negative(a);
            return self.negated_if(is_negative, remainder);
        }
        let quotient = self.op(Op::UDiv, &magnitudes);
        let signs = [self.is_negative(a), self.is_negative(b)];
        let signs_differ = self.op(Op::Xor, &signs);
        self.negated_if(signs_differ, quotient)
    }

    fn funnel_shift(&mut self, node: Node) -> Id {
        let [high, low, amount] = node.operands;
        let width = self.dag.constant(node.width, node.width.value());
        let amount = self.op(Op::URem, &[amount, width]);
        let rest = self.op(Op::Sub, &[width, amount]);
        let (up, down) = if node.op == Op::Fshl { (amount, rest) } else { (rest, amount) };
        let halves = [self.op(Op::Shl, &[high, up]), self.op(Op::LShr, &[low, down])];
        self.op(Op::Or, &halves)
    }

    fn min_max(&mut self, node: Node) -> Id {
        let [a, b, _] = node.operands;
        let less = if matches!(node.op, Op::UMin | Op::UMax) { Op::Ult } else { Op::Slt };
        let is_less = self.op(less, &[a, b]);
        if matches!(node.op, Op::UMin | Op::SMin) { self.select(is_less, a, b) } else { self.select(is_less, b, a) }
    }

    fn three_way_comparison(&mut self, node: Node) -> Id {
        let is_less = self.op(if node.op == Op::UCmp { Op::Ult } else { Op::Slt }, node.args());
        let [below, same, above] = [u128::MAX, 0, 1].map(|value| self.dag.constant(node.width, value));
        let is_equal = self.op(Op::Eq, node.args());
        let otherwise = self.select(is_equal, same, above);
        self.select(is_less, below, otherwise)
    }

    fn saturating(&mut self, node: Node) -> Id {
        let [a, b, _] = node.operands;
        let plain = match node.op {
            Op::UAddSat | Op::SAddSat => self.op(Op::Add, &[a, b]),
            Op::USubSat | Op::SSubSat => self.op(Op::Sub, &[a, b]),
            _ => self.op(Op::Shl, &[a, b]),
        };
        let overflows = match node.op {
            Op::UAddSat => self.op(Op::UAddO, &[a, b]),
            Op::SAddSat => self.op(Op::SAddO, &[a, b]),
            Op::USubSat => self.op(Op::USubO, &[a, b]),
            Op::SSubSat => self.op(Op::SSubO, &[a, b]),
            _ => {
                let undone = self.op(if node.op == Op::UShlSat { Op::LShr } else { Op::AShr }, &[plain, b]);
                self.op(Op::Ne, &[undone, a])
            }
        };
        let limit = match node.op {
            Op::UAddSat | Op::UShlSat => self.dag.constant(node.width, u128::MAX),
            Op::USubSat => self.dag.constant(node.width, 0),
            // A signed result overflows on the side of its first operand.
            _ => {
                let least = self.dag.constant(node.width, node.width.sign_bit());
                let most = self.dag.constant(node.width, node.width.sign_bit() - 1);
                let is_negative = self.is_negative(a);
                self.select(is_negative, least, most)
            }
        };
        self.select(overflows, limit, plain)
    }

    fn sum_overflows(&mut self, node: Node) -> Id {
        // The operands are put in order, so that `a + b` and `b + a` get one term.
        let first = node.operands[0].min(node.operands[1]);
        let second = node.operands[0].max(node.operands[1]);
        let sum = self.op(Op::Add, node.args());
        if node.op == Op::UAddO {
            return self.op(Op::Ult, &[sum, first]);
        }
        let fell = self.op(Op::Slt, &[sum, first]);
        let should_fall = self.is_negative(second);
        self.op(Op::Xor, &[fell, should_fall])
    }

    fn product_of_24_bits(&mut self, node: Node) -> Id {
        let extension = if matches!(node.op, Op::MulU24 | Op::MulHiU24) { Op::ZExt } else { Op::SExt };
        let is_high_half = matches!(node.op, Op::MulHiU24 | Op::MulHiI24);
        let factors = [node.operands[0], node.operands[1]].map(|factor| {
            let low = self.cast(Op::Trunc, Width::of(24), factor);
            self.cast(extension, if is_high_half { Width::I64 } else { node.width }, low)
        });
        let product = self.op(Op::Mul, &factors);
        if !is_high_half {
            return product;
        }
        let high = self.op_constant(Op::LShr, product, 32);
        self.cast(Op::Trunc, node.width, high)
    }

    fn bit(&mut self, a: Id, place: u32) -> Id {
        let shifted = self.op_constant(Op::LShr, a, place.into());
        self.cast(Op::Trunc, Width::BOOL, shifted)
    }

    /// `pdep` or `pext`. The rank of a place is how many ones of the mask are below it.
    fn by_mask(&mut self, node: Node) -> Id {
        let [value, mask, _] = node.operands;
        let mut result = self.dag.constant(node.width, 0);
        if let Some(mask) = self.dag[mask].constant() {
            for (rank, place) in (0..).zip(ones_of(mask)) {
                let (from, to) = if node.op == Op::Pdep { (rank, place) } else { (place, rank) };
                let lowered = self.op_constant(Op::LShr, value, from.into());
                let bit = self.op_constant(Op::And, lowered, 1);
                let moved = self.op_constant(Op::Shl, bit, to.into());
                result = self.op(Op::Or, &[result, moved]);
            }
            return result;
        }
        if node.op == Op::Pext {
            // From the top down, each chosen bit is shifted in at the bottom.
            for place in (0..node.width.bits()).rev() {
                let [is_chosen, is_set] = [self.bit(mask, place), self.bit(value, place)];
                let parts = [self.op_constant(Op::Shl, result, 1), self.cast(Op::ZExt, node.width, is_set)];
                let longer = self.op(Op::Or, &parts);
                result = self.select(is_chosen, longer, result);
            }
            return result;
        }
        // From the bottom up, each chosen place takes the lowest bit that is left.
        let mut rest = value;
        for place in 0..node.width.bits() {
            let is_chosen = self.bit(mask, place);
            let lowest = self.op_constant(Op::And, rest, 1);
            let placed = self.op_constant(Op::Shl, lowest, place.into());
            let longer = self.op(Op::Or, &[result, placed]);
            result = self.select(is_chosen, longer, result);
            let shorter = self.op_constant(Op::LShr, rest, 1);
            rest = self.select(is_chosen, shorter, rest);
        }
        result
    }

    fn carryless_product(&mut self, node: Node) -> Id {
        let [a, b, _] = node.operands;
        let zero = self.dag.constant(node.width, 0);
        let mut product = zero;
        for place in 0..node.width.bits() {
            let is_set = self.bit(b, place);
            let shifted = self.op_constant(Op::Shl, a, place.into());
            let term = self.select(is_set, shifted, zero);
            product = self.op(Op::Xor, &[product, term]);
        }
        product
    }

    fn crc_step(&mut self, node: Node, bits: u32) -> Id {
        let [state, data, _] = node.operands;
        let data = self.op_constant(Op::And, data, Width::of(bits).mask());
        let mut state = self.op(Op::Xor, &[state, data]);
        for _ in 0..bits {
            let overflows = self.bit(state, 0);
            let shifted = self.op_constant(Op::LShr, state, 1);
            let reduced = self.op_constant(Op::Xor, shifted, CRC32C.into());
            state = self.select(overflows, reduced, shifted);
        }
        state
    }

    /// A tree of selects on the bits of the index.
    fn lookup(&mut self, load: Node) -> Id {
        let index = load.operands[0];
        let table = self.dag.table(&load).clone();
        let mut level: Vec<Id> = table.values.iter().map(|&value| self.dag.constant(load.width, value)).collect();
        let zero = self.dag.constant(load.width, 0);
        let mut bit = 0;
        while level.len() > 1 {
            let shifted = self.op_constant(Op::LShr, index, bit);
            let is_odd = self.cast(Op::Trunc, Width::BOOL, shifted);
            level = level.chunks(2).map(|pair| self.select(is_odd, *pair.get(1).unwrap_or(&zero), pair[0])).collect();
            bit += 1;
        }
        let is_inside = self.op_constant(Op::Ult, index, table.values.len() as u128);
        self.select(is_inside, *level.first().unwrap_or(&zero), zero)
    }
}
