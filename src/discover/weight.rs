//! How hard a term or a predicate over constants is to read. The unit is one word of a rule's text.
//!
//! Many terms fit the trials, most of them by chance. The weights steer the search to the one that a person would write.

use super::sketch::{Role, Sketch};
use super::words::{self, Phrase, Place};
use crate::ir::{Id, Op, Signature, Width};

const WORD: f64 = 1.0;
/// A number that is not the same thing at every width.
const BARE_NUMBER: f64 = 0.75;
const CAST: f64 = 0.5;
/// `int-min`, `int-max` or `width - 1`.
const NAMED_LITERAL: f64 = 0.25;
/// An operator that is applied to the wrong [`Kind`] of operand.
const MIXED_KINDS: f64 = 1.5;

/// The whole weight of `amount < width`. Readers expect such a bound, and hardly see it.
const AMOUNT_BOUND: f64 = 0.5;
/// Of two predicates that do as well, an equation or a word says more about why than an inequality.
const INEQUALITY: f64 = 0.25;
/// `pow2` and `mask` win a tie against a relation that implies them, such as `(subset C (neg C))`.
const SHAPE_DISCOUNT: f64 = 0.1;
/// `C <= C - D` is about wrapping round, which a reader has to work out.
const HIDDEN_WRAP: f64 = 3.0;
/// An equation that gives a symbol's value reads better than one that gives a number: `E == C + 1`, not `C - E == -1`.
const EQUALS_A_NUMBER: f64 = 0.1;
/// A word that the rule gives no reason to expect, such as a count of zeros or a remainder where it has none.
const OFF_TOPIC: f64 = 1.5;
/// `subset` or `disjoint`, said of a symbol that the rule only uses as a bound.
const BITS_OF_A_BOUND: f64 = 0.5;
/// A term that the rule already has counts for this share of its weight in the guard.
const REPEATED_TERM: f64 = 0.5;

const PRODUCT_WORDS: [&str; 4] = ["mul", "udiv", "sdiv", "urem"];

/// What a term stands for. A term that mixes kinds, as `mask < width` does, is likely true only by chance.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    BitCount,
    Word,
    /// A small number, which may be either.
    Number,
}

impl Sketch {
    /// Whether the term is a value shifted right by 1. Half of a count is still a count.
    fn is_halving(&self, id: Id) -> bool {
        self.dag[id].op == Op::LShr && self.dag[self.dag[id].operands[1]].constant() == Some(1)
    }

    fn kind(&self, id: Id) -> Kind {
        let node = &self.dag[id];
        match node.op {
            Op::Const if node.imm == node.width.mask() => Kind::Word,
            Op::Const => Kind::Number,
            Op::Input if self.counts.contains(&id) || matches!(self.role(id), Some(Role::WidthOf(_))) => Kind::BitCount,
            Op::Ctlz | Op::Cttz | Op::Ctpop => Kind::BitCount,
            Op::LShr if self.is_halving(id) => self.kind(node.operands[0]),
            Op::Input | Op::Shl | Op::LShr | Op::AShr => Kind::Word,
            _ => {
                let mut kinds = node.args().iter().map(|&arg| self.kind(arg));
                kinds.find(|&kind| kind != Kind::Number).unwrap_or(Kind::Number)
            }
        }
    }

    fn mixes_kinds(&self, phrase: &Phrase) -> bool {
        let kinds: Vec<Kind> = phrase.operands.iter().map(|&operand| self.kind(operand)).collect();
        match phrase.word {
            "shl" | "lshr" | "ashr" | "shl-nuw" | "shl-nsw" | "lshr-exact" | "ashr-exact" => {
                kinds[0] == Kind::BitCount || kinds[1] == Kind::Word
            }
            "fshl" | "fshr" => kinds[2] == Kind::Word,
            "low-mask" => kinds[0] == Kind::Word,
            "not" | "neg" | "and" | "or" | "xor" | "ctpop" | "ctlz" | "cttz" | "log2" | "odd" | "disjoint"
            | "subset" | "slt" | "sle" | "nonneg" | "negative" | "add-nsw" | "sub-nsw" | "mul-nsw" | "mul-nuw" => {
                kinds.contains(&Kind::BitCount)
            }
            _ => kinds.contains(&Kind::BitCount) && kinds.contains(&Kind::Word),
        }
    }

    pub(super) fn weight(&self, id: Id) -> f64 {
        let node = &self.dag[id];
        if node.constant().is_some_and(|value| !words::is_extreme(node.width, value)) {
            return BARE_NUMBER;
        }
        if self.role(id) == Some(Role::IntMin) || self.is_int_max(id) || self.last_bit_of(id).is_some() {
            return NAMED_LITERAL;
        }
        if node.op.arity() == 0 {
            return 0.0;
        }
        let phrase = self.phrase(id, Place::Guard);
        let mut weight = if node.op.signature() == Signature::Cast { CAST } else { WORD };
        if self.mixes_kinds(&phrase) && !self.is_halving(id) {
            weight += MIXED_KINDS;
        }
        weight + phrase.operands.iter().map(|&operand| self.weight(operand)).sum::<f64>()
    }

    /// Whether a term, as a guard would print it, has one of these words.
    fn says_any(&self, id: Id, wanted: &[&str]) -> bool {
        if self.dag[id].op.arity() == 0 {
            return false;
        }
        let phrase = self.phrase(id, Place::Guard);
        wanted.contains(&phrase.word) || phrase.operands.iter().any(|&operand| self.says_any(operand, wanted))
    }

    /// Whether the operation treats its operands as numbers on a line, so that their single bits do not matter.
    fn only_adds_or_compares(&self, id: Id) -> bool {
        let node = &self.dag[id];
        let is_logic = node.op.is_bitwise() && node.width == Width::BOOL;
        let is_linear = matches!(node.op, Op::Add | Op::Sub | Op::SExt) || self.dag.complemented(id).is_some();
        let is_choice = node.op == Op::Select || node.op.is_comparison() || node.op.is_min_max();
        node.op.arity() == 0 || is_logic || is_linear || is_choice
    }

    fn multiplies_or_divides(&self) -> bool {
        let sides = self.dag.cone(&[self.lhs, self.rhs]);
        sides.iter().any(|&id| self.dag[id].op == Op::Mul || self.dag[id].op.is_division())
    }

    /// The weight of a term that fills a hole. A needless quotient also keeps the rule from being proved at wide types.
    pub(super) fn weight_in_a_hole(&self, term: Id) -> f64 {
        let is_off_topic = self.says_any(term, &PRODUCT_WORDS) && !self.multiplies_or_divides();
        if is_off_topic { self.weight(term) + OFF_TOPIC } else { self.weight(term) }
    }

    /// The words that a guard has no reason to use, given the terms of the `sides`.
    fn off_topic_words(&self, sides: &[Id]) -> Vec<&'static str> {
        let dag = &self.dag;
        let mut operations = sides.to_vec();
        operations.retain(|&id| !self.only_adds_or_compares(id));
        let lacks = |is_wanted: fn(Op) -> bool| !operations.iter().any(|&id| is_wanted(dag[id].op));
        let mut words = Vec::new();
        if operations.is_empty() {
            words.extend(["pow2", "mask", "odd", "and", "or", "xor"]);
        }
        if lacks(|op| op.is_bitwise() || op.is_shift() || op.is_funnel()) {
            words.extend(["subset", "disjoint"]);
        }
        if lacks(|op| matches!(op, Op::Ctlz | Op::Cttz | Op::Ctpop)) {
            words.extend(["ctlz", "cttz", "ctpop"]);
        }
        if !self.multiplies_or_divides() {
            words.extend(PRODUCT_WORDS);
        }
        words
    }

    /// Whether this is a symbol that the left side only compares with.
    fn is_only_a_bound(&self, id: Id) -> bool {
        let mut users = self.dag.cone(&[self.lhs]);
        users.retain(|&user| self.dag[user].args().contains(&id));
        let orders = |op: Op| matches!(op, Op::Ult | Op::Ule | Op::Slt | Op::Sle) || op.is_min_max();
        self.is_symbol(id) && users.iter().all(|&user| orders(self.dag[user].op))
    }

    /// Whether an inequality may be true or false by where a sum wraps round.
    fn hides_a_wrap(&self, a: Id, b: Id) -> bool {
        let right = self.dag.cone(&[b]);
        let shares_a_symbol = self.dag.cone(&[a]).iter().any(|&leaf| self.is_symbol(leaf) && right.contains(&leaf));
        // Counts of bits are too small to wrap.
        let may_wrap = |id: Id| {
            let is_sum = matches!(self.phrase(id, Place::Guard).word, "add" | "sub");
            let is_of_words = self.dag[id].args().iter().all(|&operand| self.kind(operand) == Kind::Word);
            is_sum && is_of_words
        };
        shares_a_symbol || may_wrap(a) || may_wrap(b)
    }
}

/// Weighs predicates as parts of one sketch's guard.
pub(super) struct GuardWeights<'a> {
    sketch: &'a Sketch,
    /// The terms of the two sides.
    sides: Vec<Id>,
    /// The constants that the left side shifts by.
    amounts: Vec<Id>,
    /// The words that the sides give no reason to expect.
    off_topic: Vec<&'static str>,
}

impl<'a> GuardWeights<'a> {
    pub fn new(sketch: &'a Sketch) -> Self {
        let sides = sketch.dag.cone(&[sketch.lhs, sketch.rhs]);
        let off_topic = sketch.off_topic_words(&sides);
        GuardWeights { sketch, sides, amounts: sketch.constant_amounts(), off_topic }
    }

    /// Whether the predicate says that a shift is in range, as it is in any real code.
    pub fn bounds_an_amount(&self, predicate: Id) -> bool {
        let dag = &self.sketch.dag;
        let [amount, bound, _] = dag[predicate].operands;
        let is_width = self.sketch.role(bound) == Some(Role::WidthOf(dag[bound].width));
        dag[predicate].op == Op::Ult && is_width && self.amounts.contains(&amount)
    }

    /// 0 if the predicate pins a symbol down, since the left side can then say it.
    pub fn of(&self, predicate: Id) -> f64 {
        let sketch = self.sketch;
        if sketch.pin(predicate).is_some() {
            return 0.0;
        }
        if self.bounds_an_amount(predicate) {
            return AMOUNT_BOUND;
        }
        let Phrase { word, operands } = sketch.phrase(predicate, Place::Guard);
        let mut weight = sketch.weight(predicate);
        for &operand in operands.iter().filter(|operand| self.sides.contains(operand)) {
            weight -= (1.0 - REPEATED_TERM) * sketch.weight(operand);
        }
        let is_number = |&operand: &Id| sketch.dag[operand].op == Op::Const;
        weight += match word {
            "ult" | "ule" | "slt" | "sle" if sketch.hides_a_wrap(operands[0], operands[1]) => HIDDEN_WRAP,
            "ult" | "ule" | "slt" | "sle" => INEQUALITY,
            "eq" if operands.iter().any(is_number) => EQUALS_A_NUMBER,
            "subset" | "disjoint" if operands.iter().any(|&operand| sketch.is_only_a_bound(operand)) => BITS_OF_A_BOUND,
            _ => 0.0,
        };
        if sketch.says_any(predicate, &["pow2", "mask"]) {
            weight -= SHAPE_DISCOUNT;
        }
        if sketch.says_any(predicate, &self.off_topic) {
            weight += OFF_TOPIC;
        }
        weight
    }
}
