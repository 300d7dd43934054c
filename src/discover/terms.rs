//! Small terms over a sketch's symbols, from which the right side's constants and the guard are made.

use super::sketch::{Role, Sketch};
use super::trials::{Bench, Machine, Trials, Verdict};
use crate::ir::{BATCH_SIZE, Dag, Id, Op, Width, lane};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub id: Id,
    /// Its value on the core's own constants.
    pub original: u128,
    /// Whether it has a symbol in it.
    pub varies: bool,
}

pub(super) const COMMON: [Op; 7] = [Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor, Op::Shl, Op::LShr];
const RARE: [Op; 8] = [Op::Mul, Op::AShr, Op::UDiv, Op::SDiv, Op::UMin, Op::UMax, Op::SMin, Op::SMax];

/// Terms over one value: complement, negation, counts, a low mask and the logarithm.
fn unary(dag: &mut Dag, a: Id, bits: Id) -> [Id; 7] {
    let [ones, one] = [u128::MAX, 1].map(|value| dag.constant_like(a, value));
    let (high, last, zeros) = (dag.op(Op::Shl, &[ones, a]), dag.op(Op::Sub, &[bits, one]), dag.op(Op::Ctlz, &[a]));
    [
        dag.not(a),
        dag.negate(a),
        dag.op(Op::Cttz, &[a]),
        zeros,
        dag.op(Op::Ctpop, &[a]),
        dag.not(high),
        dag.op(Op::Sub, &[last, zeros]),
    ]
}

impl Sketch {
    pub(super) fn terms(&self, ids: impl IntoIterator<Item = Id>) -> Vec<Term> {
        let (values, mut varies) = (self.dag.evaluate(&self.originals()), Vec::new());
        for id in self.dag.ids() {
            varies.push(self.is_symbol(id) || self.dag[id].args().iter().any(|arg| varies[arg.index()]));
        }
        ids.into_iter().map(|id| Term { id, original: values[id.index()], varies: varies[id.index()] }).collect()
    }

    /// The symbols, cast to `width` where they have another, and the literals.
    pub(super) fn atoms(&mut self, width: Width) -> Vec<Term> {
        let mut ids = Vec::new();
        for number in self.symbols() {
            let symbol = self.dag.input(self.inputs[number].0, number);
            ids.extend([Op::ZExt, Op::SExt].map(|extension| self.dag.resize(symbol, width, extension)));
        }
        ids.dedup();
        ids.sort_by_key(|&id| self.dag[id].op != Op::Input);
        let sizes =
            self.widths.clone().into_iter().filter(|&of| of <= width).flat_map(|of| [of.value(), of.value() - 1]);
        let literals = [0, 1, width.mask()].into_iter().chain(sizes).chain([width.sign_bit(), width.sign_bit() - 1]);
        ids.extend(literals.filter_map(|value| self.named(width, value)));
        ids.push(self.dag.constant(width, 2));
        self.terms(ids)
    }

    pub(super) fn unary_terms(&mut self, operands: &[Term]) -> Vec<Term> {
        let mut ids = Vec::new();
        for operand in operands {
            let width = self.dag[operand.id].width;
            let bits = self.input(width, Role::WidthOf(width));
            let all = unary(&mut self.dag, operand.id, bits);
            ids.extend(&all[if operand.varies { 0..7 } else { 5..6 }]);
            ids.extend([Op::Bswap, Op::Bitreverse].into_iter().filter_map(|op| {
                let is_used = operand.varies && self.dag.cone(&[self.lhs]).iter().any(|&id| self.dag[id].op == op);
                (is_used && op.accepts(width, width)).then(|| self.dag.op(op, &[operand.id]))
            }));
        }
        self.terms(ids)
    }

    /// Each operator between a left and a right term, where `is_wanted` takes the value that it would have.
    pub(super) fn binary_terms(
        &mut self,
        ops: &[Op],
        sides: [&[Term]; 2],
        is_wanted: impl Fn(u128) -> bool,
    ) -> Vec<Term> {
        let mut terms = Vec::new();
        for (a, b) in sides[0].iter().flat_map(|a| sides[1].iter().map(move |b| (a, b))).filter(|(a, b)| a.id != b.id) {
            let width = self.dag[a.id].width;
            for &op in ops {
                let original = lane::binary(op, width, a.original, b.original);
                // Two numbers would fold into one that means nothing at another width.
                let is_folded = self.dag[a.id].op == Op::Const && self.dag[b.id].op == Op::Const;
                let is_undefined =
                    (op.is_shift() && b.original >= width.value()) || (op.is_division() && b.original == 0);
                if is_wanted(original) && !is_folded && !is_undefined {
                    terms.push(Term {
                        id: self.dag.fold_op(op, &[a.id, b.id]),
                        original,
                        varies: a.varies || b.varies,
                    });
                }
            }
        }
        terms
    }

    /// Keeps the first term of each behaviour.
    pub(super) fn distinct(&self, mut terms: Vec<Term>, trials: &[Trials]) -> Vec<Term> {
        let roots: Vec<Id> = terms.iter().map(|term| term.id).collect();
        let machines = trials.iter().filter_map(|trial| {
            let mut machine = Machine::new(self, &roots, &trial.scale)?;
            machine.run_on(&trial.choices);
            Some(machine)
        });
        let (machines, mut seen) = (machines.collect::<Vec<_>>(), FxHashSet::default());
        terms.retain(|term| {
            seen.insert((term.original, machines.iter().map(|machine| *machine.value(term.id)).collect::<Vec<_>>()))
        });
        terms
    }

    /// Terms of up to two operators that had this value, the smallest first.
    pub(super) fn candidates(&mut self, atoms: &[Term], value: u128, trials: &[Trials]) -> Vec<Id> {
        const MAX_CANDIDATES: usize = 160;
        let (width, atoms, ops) = (self.dag[atoms[0].id].width, atoms.to_vec(), [&COMMON[..], &RARE].concat());
        let first =
            [atoms.clone(), self.unary_terms(&atoms), self.binary_terms(&ops, [&atoms, &atoms], |_| true)].concat();
        let first = self.distinct(first, trials);
        let mut all = [first.clone(), self.unary_terms(&first)].concat();
        all.retain(|term| term.original == value);
        for sides in [[&first[..], &atoms[..]], [&atoms[..], &first[..]]] {
            all.extend(self.binary_terms(&COMMON, sides, |original| original == value));
        }
        let size = |term: &Term| self.dag.cone(&[term.id]).iter().filter(|&&id| self.dag[id].op.arity() > 0).count();
        all.sort_by_cached_key(size);
        all.truncate(20 * MAX_CANDIDATES);
        let number = (width.signed(value).unsigned_abs() <= 8).then(|| self.dag.constant(width, value));
        self.distinct(all, trials).into_iter().take(MAX_CANDIDATES).map(|term| term.id).chain(number).collect()
    }

    /// Fills each hole with the term under which the most choices are right. Says whether every hole has one.
    pub(super) fn fill_holes(&mut self, trials: &[Trials]) -> bool {
        /// How many choices are tried at the first scale; the others get a third.
        const TRIED: usize = 9 * BATCH_SIZE;
        let (holes, originals) = (self.numbers(|role| matches!(role, Role::Hole(_))), self.originals());
        let options: Vec<Vec<Id>> = holes
            .iter()
            .map(|&hole| {
                let atoms = self.atoms(self.inputs[hole].0);
                self.candidates(&atoms, originals[hole], trials)
            })
            .collect();
        if options.iter().any(Vec::is_empty) {
            return false;
        }
        // For each scale: its bench, its choices, each option's values on those, and the verdicts so far.
        let mut benches = Vec::new();
        for (at, trial) in trials.iter().enumerate() {
            let choices = &trial.choices[..trial.choices.len().min(if at == 0 { TRIED } else { TRIED / 3 })];
            let both = Bench::new(self, &trial.scale).zip(Machine::new(self, &options.concat(), &trial.scale));
            let Some((bench, mut machine)) = both else { continue };
            let mut values: FxHashMap<Id, Vec<u32>> =
                options.iter().flatten().map(|&option| (option, Vec::new())).collect();
            for batch in choices.chunks(BATCH_SIZE) {
                machine.run_on(batch);
                values.iter_mut().for_each(|(&option, values)| values.extend(machine.value(option)));
            }
            benches.push((bench, choices, values, FxHashMap::<Vec<u32>, bool>::default()));
        }
        let mut score = |picks: &[usize]| {
            let mut total = 0;
            for (bench, choices, values, verdicts) in &mut benches {
                let columns: Vec<&Vec<u32>> =
                    picks.iter().zip(&options).map(|(&pick, options)| &values[&options[pick]]).collect();
                let mut right = 0;
                for (at, choice) in choices.iter().enumerate() {
                    let mut choice = choice.clone();
                    holes.iter().zip(&columns).for_each(|(&hole, column)| choice[hole] = column[at]);
                    right += usize::from(
                        *verdicts.entry(choice).or_insert_with_key(|choice| bench.judge(choice) == Verdict::Right),
                    );
                }
                total += right;
            }
            total
        };
        let mut picks = vec![0; holes.len()];
        let mut best = score(&picks);
        // Two constants often have to change together, so small pairs are tried before each is improved alone.
        let pairs = (0..holes.len()).flat_map(|b| (0..b).map(move |a| (a, b))).take(6);
        let few = if holes.len() == 2 { 12 } else { 6 };
        let together = pairs.flat_map(|(a, b)| (0..few * few).map(move |both| [(a, both / few), (b, both % few)]));
        let alone = (0..holes.len()).flat_map(|hole| (0..options[hole].len()).map(move |pick| [(hole, pick); 2]));
        for changes in together.chain(alone.clone()).chain(alone.filter(|_| holes.len() > 1)) {
            let mut changed = picks.clone();
            changes.into_iter().for_each(|(hole, pick)| changed[hole] = pick.min(options[hole].len() - 1));
            // A larger term must earn its place.
            let margin = if changes[0].1 > picks[changes[0].0] { best / 4 } else { 0 };
            if let Some(better) = (changed != picks).then(|| score(&changed)).filter(|&score| score > best + margin) {
                (best, picks) = (better, changed);
            }
        }
        let terms =
            holes.iter().zip(&picks).zip(&options).map(|((&hole, &pick), options)| (hole, options[pick])).collect();
        self.substitute(&terms);
        true
    }
}
