//! What a goal has that some tactics stall on.

use crate::engine::tactics::goal::Goal;
use crate::ir::Op;

/// Past this many bits, a count of ones is hard for a SAT solver.
const MAX_EASY_COUNT_BITS: u32 = 8;
/// Past this many bits in all, so are sums and shifts.
const MAX_EASY_SUMMED_BITS: u32 = 96;
const MAX_EASY_SHIFTED_BITS: u32 = 64;
/// Past this many bits, a product of two variables has no small diagram.
const MAX_DIAGRAM_PRODUCT_BITS: u32 = 16;
/// With more quotients than this, polynomials grow too long for Z3 to check quickly.
const MAX_FEW_DIVISIONS: u32 = 2;
/// A loop with fewer rounds than this troubles no method.
const MIN_LOOP_SELECTS: u32 = 15;

#[derive(Clone, Copy, Default)]
pub(super) struct Obstacles {
    /// A product or a quotient.
    pub arithmetic: bool,
    /// One of two wide variables.
    pub wide_arithmetic: bool,
    /// A wide count of ones.
    pub count: bool,
    /// How many bits are added or subtracted, other than constants.
    pub summed_bits: u32,
    /// How many bits are shifted by amounts that are not constants.
    pub shifted_bits: u32,
    /// How many selects there are. An unrolled loop has one for each way out.
    pub selects: u32,
    /// How many quotients and remainders there are.
    pub divisions: u32,
}

impl Obstacles {
    pub fn of(goal: &Goal) -> Obstacles {
        let mut obstacles = Obstacles::default();
        for id in goal.cone() {
            let node = &goal.dag[id];
            let bits = goal.dag.operand_width(node).bits();
            obstacles.count |= node.op == Op::Ctpop && bits > MAX_EASY_COUNT_BITS;
            obstacles.selects += u32::from(node.op == Op::Select);
            obstacles.divisions += u32::from(node.op.is_division());
            if goal.with_constant(id).is_none() {
                match node.op {
                    Op::Add | Op::Sub => obstacles.summed_bits += bits,
                    Op::Shl | Op::LShr | Op::AShr => obstacles.shifted_bits += bits,
                    _ => {}
                }
            }
            if goal.is_hard(id) {
                obstacles.arithmetic = true;
                obstacles.wide_arithmetic |= bits > MAX_DIAGRAM_PRODUCT_BITS && goal.with_constant(id).is_none();
            }
        }
        obstacles
    }

    pub fn has_many_selects(self) -> bool {
        self.selects >= MIN_LOOP_SELECTS
    }

    pub fn has_many_divisions(self) -> bool {
        self.divisions > MAX_FEW_DIVISIONS
    }

    pub fn may_be_loop(self) -> bool {
        self.has_many_selects() && !self.arithmetic
    }

    pub fn is_easy_for_sat(self) -> bool {
        !self.arithmetic
            && !self.count
            && self.summed_bits <= MAX_EASY_SUMMED_BITS
            && self.shifted_bits <= MAX_EASY_SHIFTED_BITS
    }
}
