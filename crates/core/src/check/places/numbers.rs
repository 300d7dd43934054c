//! Value numbering over both functions. Where a value of the target has the number of one of the source, it refines it.

use super::guess::{Text, Texts};
use super::pairing::{Both, Pairing};
use crate::check::chain::is_pure;
use crate::check::cut_writer::copied;
use crate::llvm::{Function, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A pure instruction's number is greater than those of its operands.
pub(super) type Number = u32;

#[derive(PartialEq, Eq, Hash)]
enum Term {
    /// By the number of its text.
    Constant(u32),
    Pure {
        frame: u32,
        operands: SmallVec<[Number; 3]>,
    },
    /// A value of the source that is not computed from others, or its partner.
    Old(Value),
    /// Such a value of the target, with no partner.
    New(Value),
}

#[derive(Default)]
pub(super) struct Numbers {
    terms: FxHashMap<Term, Number>,
    pub old: SecondaryMap<Value, Number>,
    pub new: SecondaryMap<Value, Number>,
}

/// The value that one is a copy of, or itself.
pub(super) fn original(function: &Function, mut value: Value) -> Value {
    while let Some(copied) = copied(function, value).and_then(|at| function[value].operands[at].value()) {
        value = copied;
    }
    value
}

impl Numbers {
    fn intern(&mut self, term: Term) -> Number {
        let next = self.terms.len() as Number;
        *self.terms.entry(term).or_insert(next)
    }

    fn operand(&mut self, text: &Text, numbers: &SecondaryMap<Value, Number>, user: Value, at: usize) -> Number {
        match text.function()[user].operands[at].value() {
            Some(value) => numbers[value],
            None => self.intern(Term::Constant(text.constants[&(user, at)])),
        }
    }

    fn number_all(&mut self, text: &Text, leaf: impl Fn(Value) -> Term) -> SecondaryMap<Value, Number> {
        let function = text.function();
        let mut numbers = SecondaryMap::new();
        for value in function.parameters().chain(function.reachable()).filter(|&value| !function[value].is_debug()) {
            let count = function[value].operands.len();
            let operands: SmallVec<_> = (0..count).map(|at| self.operand(text, &numbers, value, at)).collect();
            numbers[value] = match copied(function, value) {
                Some(at) => operands[at],
                None if is_pure(&function[value]) => self.intern(Term::Pure { frame: text.frames[value], operands }),
                None => self.intern(leaf(value)),
            };
        }
        numbers
    }

    pub fn of(texts: &Texts, pairing: &Pairing) -> Numbers {
        let parameters = texts.old.function().parameters().map(|value| Both { old: value, new: value });
        let pairs = pairing.instructions.iter().map(|pair| pair.values).chain(pairing.variables.iter().copied());
        let partners: FxHashMap<Value, Value> = parameters.chain(pairs).map(|pair| (pair.new, pair.old)).collect();
        let mut numbers = Numbers::default();
        numbers.old = numbers.number_all(&texts.old, Term::Old);
        numbers.new = numbers
            .number_all(&texts.new, |value| partners.get(&value).map_or(Term::New(value), |&old| Term::Old(old)));
        numbers
    }

    /// Of the operands at these positions of two instructions.
    pub fn of_operands(&self, texts: &Texts, users: Both<(Value, usize)>) -> Both<Number> {
        let number = |text: &Text, numbers: &SecondaryMap<Value, Number>, (user, at): (Value, usize)| {
            let constant = || self.terms[&Term::Constant(text.constants[&(user, at)])];
            text.function()[user].operands[at].value().map_or_else(constant, |value| numbers[value])
        };
        Both { old: number(&texts.old, &self.old, users.old), new: number(&texts.new, &self.new, users.new) }
    }
}
