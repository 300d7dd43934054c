//! The things that a guard may say: relations among a sketch's symbols and widths that held in the core.

use super::sketch::Sketch;
use super::terms::{COMMON, Term};
use super::trials::Trials;
use super::words;
use crate::ir::{Flags, Id, Node, Op, Width};

/// Asks [`Sketch::binary_terms`] for only the comparisons that held in the core.
const TRUE: Option<u128> = Some(1);

/// The terms of one width that predicates are about.
struct Vocabulary {
    /// Symbols and literals.
    atoms: Vec<Term>,
    symbols: Vec<Term>,
    /// Atoms, one-operand terms over them, sums, differences and logical shifts.
    small: Vec<Term>,
    /// Also every other common operator between two atoms.
    compound: Vec<Term>,
}

/// That a difference does not wrap below zero is said better by `ule`.
fn flags_worth_saying(op: Op) -> Flags {
    if op == Op::Sub { Flags::NSW } else { op.allowed_flags() }
}

impl Sketch {
    fn vocabulary(&mut self, width: Width, trials: &[Trials]) -> Vocabulary {
        let atoms = self.atoms(width);
        let symbols = atoms.iter().copied().filter(|atom| atom.has_symbol).collect();
        let simple = [atoms.clone(), self.unary_terms(&atoms)].concat();
        let sums = self.binary_terms(&[Op::Add, Op::Sub, Op::Shl, Op::LShr], &atoms, &atoms, None);
        let mixed = self.binary_terms(&COMMON, &atoms, &atoms, None);
        let small = self.distinct([&simple[..], &sums].concat(), trials, usize::MAX);
        let compound = self.distinct([simple, mixed].concat(), trials, usize::MAX);
        Vocabulary { atoms, symbols, small, compound }
    }

    fn comparisons(&mut self, vocabulary: &Vocabulary) -> Vec<Term> {
        let Vocabulary { atoms, symbols, small, compound } = vocabulary;
        let mut all = self.binary_terms(&[Op::Eq], compound, atoms, TRUE);
        all.extend(self.binary_terms(&[Op::Ne], symbols, atoms, TRUE));
        all.extend(self.binary_terms(&[Op::Slt, Op::Sle], atoms, atoms, TRUE));
        all.extend(self.binary_terms(&[Op::Ult, Op::Ule], small, atoms, TRUE));
        all.extend(self.binary_terms(&[Op::Ult, Op::Ule], symbols, small, TRUE));
        all
    }

    /// That a symbol is a longer term over the others.
    fn definitions(&mut self, vocabulary: &Vocabulary, trials: &[Trials]) -> Vec<Id> {
        const MAX_FOR_EACH: usize = 24;
        let mut all = Vec::new();
        if vocabulary.symbols.len() < 2 {
            return all;
        }
        for symbol in &vocabulary.symbols {
            if !self.is_symbol(symbol.id) {
                continue;
            }
            let mut others = vocabulary.atoms.clone();
            others.retain(|atom| atom.id != symbol.id);
            let mut terms = self.terms_for(&others, symbol.original, trials);
            terms.retain(|&id| self.dag[id].op.arity() > 0);
            all.extend(terms.into_iter().take(MAX_FOR_EACH).map(|term| self.dag.op(Op::Eq, &[symbol.id, term])));
        }
        all
    }

    /// That a term is a power of two, a mask or odd. The width, too, may have to be a power of two.
    fn shapes(&mut self, vocabulary: &Vocabulary) -> Vec<Id> {
        let mut all = Vec::new();
        for term in &vocabulary.small {
            if term.has_symbol {
                all.extend([words::mask(&mut self.dag, term.id), words::odd(&mut self.dag, term.id)]);
            }
            if term.has_symbol || self.dag[term.id].op == Op::Input {
                all.push(words::pow2(&mut self.dag, term.id));
            }
        }
        for symbol in &vocabulary.symbols {
            let is_power = words::pow2(&mut self.dag, symbol.id);
            all.push(self.dag.not(is_power));
        }
        all
    }

    /// What flags say of an operation on two symbols, and how their bits overlap.
    fn relations(&mut self, vocabulary: &Vocabulary) -> Vec<Id> {
        let dag = &mut self.dag;
        let mut all = Vec::new();
        for &Term { id: a, .. } in &vocabulary.symbols {
            for &Term { id: b, .. } in &vocabulary.symbols {
                for op in [Op::Add, Op::Sub, Op::Mul, Op::Shl, Op::LShr, Op::UDiv, Op::SDiv] {
                    let result = dag.op(op, &[a, b]);
                    all.extend(flags_worth_saying(op).each().map(|flag| dag.keeps(result, flag)));
                }
                for op in [Op::And, Op::URem] {
                    let rest = dag.op(op, &[a, b]);
                    all.push(dag.op_constant(Op::Ne, rest, 0));
                }
                let is_subset = words::subset(dag, a, b);
                all.extend([is_subset, dag.not(is_subset)]);
            }
        }
        all
    }

    /// The least and greatest results of the left side's shifts and divisions by constants, such as `-1 >> C`.
    fn limits(&mut self, width: Width) -> Vec<Id> {
        let mut limits = Vec::new();
        for id in self.dag.cone(&[self.lhs]) {
            let Node { op, operands: [_, by, _], .. } = self.dag[id];
            let extremes = match op {
                Op::Shl | Op::LShr | Op::UDiv => vec![width.mask()],
                Op::AShr | Op::SDiv => vec![width.sign_bit(), width.sign_bit() - 1],
                _ => continue,
            };
            if self.dag[id].width != width || !self.is_symbol(by) {
                continue;
            }
            for value in extremes {
                let extreme = self.extreme(width, value).expect("an extreme value has a name");
                limits.push(self.dag.op(op, &[extreme, by]));
            }
        }
        limits
    }

    /// Where a symbol lies against the range and the bits that an operation of the left side can give.
    fn against_limits(&mut self, vocabulary: &Vocabulary, width: Width) -> Vec<Id> {
        let mut all = Vec::new();
        for limit in self.limits(width) {
            let dag = &mut self.dag;
            for symbol in &vocabulary.symbols {
                for [a, b] in [[symbol.id, limit], [limit, symbol.id]] {
                    all.extend([Op::Ult, Op::Ule, Op::Slt, Op::Sle].map(|op| dag.op(op, &[a, b])));
                    all.push(words::subset(dag, a, b));
                }
                all.push(words::disjoint(dag, symbol.id, limit));
            }
        }
        all
    }

    /// That the arithmetic which gives the right side's constants does not wrap.
    fn no_wrap_on_the_right(&mut self) -> Vec<Id> {
        let mut all = Vec::new();
        for id in self.dag.cone(&[self.rhs]) {
            let op = self.dag[id].op;
            // With a number for an operand, a comparison says it better: `C != -1`, not that `C + 1` does not wrap.
            let has_number = self.dag[id].args().iter().any(|&operand| self.dag[operand].op == Op::Const);
            if matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl) && !self.has_variable(id) && !has_number {
                all.extend(flags_worth_saying(op).each().map(|flag| self.dag.keeps(id, flag)));
            }
        }
        all
    }

    /// That a symbol fits a narrower type.
    fn fits(&mut self, vocabulary: &Vocabulary, width: Width) -> Vec<Id> {
        let mut all = Vec::new();
        for symbol in &vocabulary.symbols {
            for &narrow in self.widths.iter().filter(|&&narrow| narrow < width) {
                let low = self.dag.resize(symbol.id, narrow, Op::ZExt);
                for extension in [Op::ZExt, Op::SExt] {
                    let back = self.dag.resize(low, width, extension);
                    all.push(self.dag.op(Op::Eq, &[back, symbol.id]));
                }
            }
        }
        all
    }

    pub(super) fn predicates(&mut self, trials: &[Trials]) -> Vec<Id> {
        let mut all: Vec<Term> = Vec::new();
        for width in self.widths.clone() {
            let vocabulary = self.vocabulary(width, trials);
            all.extend(self.comparisons(&vocabulary));
            let mut others = self.shapes(&vocabulary);
            others.extend(self.relations(&vocabulary));
            others.extend(self.against_limits(&vocabulary, width));
            others.extend(self.fits(&vocabulary, width));
            others.extend(self.definitions(&vocabulary, trials));
            all.extend(self.terms(others));
        }
        let no_wrap = self.no_wrap_on_the_right();
        all.extend(self.terms(no_wrap));
        let mut ids: Vec<Id> = all.into_iter().filter(|term| term.original == 1).map(|term| term.id).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}
