//! Learning a guard: a few predicates, all true of the original constants, that shut out every choice on which the
//! sketch is wrong and as few as possible on which it is right. The prover supplies the wrong choices that trials miss.

use super::sketch::{Role, Scale, Sketch};
use super::terms::{COMMON, Term};
use super::trials::{Bench, Machine, Trials, Verdict};
use crate::ir::{BATCH_SIZE, Id, Op};
use crate::prove::{Answer, Budget, Claim, Prover};
use rustc_hash::FxHashMap;

const MAX_PREDICATES: usize = 6;
const MAX_ROUNDS: usize = 12;

/// Sets of choices, a batch to a word.
#[derive(Default)]
struct Evidence {
    right: Vec<u64>,
    wrong: Vec<u64>,
    /// For each predicate, where it holds.
    holds: Vec<Vec<u64>>,
    /// The words of each scale that has right choices.
    scales: Vec<std::ops::Range<usize>>,
}

fn count(a: &[u64], b: &[u64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a & b).count_ones()).sum::<u32>().into()
}

impl Evidence {
    fn add(&mut self, sketch: &Sketch, predicates: &[Id], trials: &Trials, mut judge: impl FnMut(&[u32]) -> Verdict) {
        let Some(mut machine) = Machine::new(sketch, predicates, &trials.scale) else { return };
        self.holds.resize(predicates.len(), Vec::new());
        let start = self.right.len();
        for batch in trials.choices.chunks(BATCH_SIZE) {
            let verdicts: Vec<Verdict> = batch.iter().map(|choice| judge(choice)).collect();
            let lanes = |wanted: Verdict| {
                verdicts.iter().rev().fold(0, |lanes, &verdict| lanes << 1 | u64::from(verdict == wanted))
            };
            self.right.push(lanes(Verdict::Right));
            self.wrong.push(lanes(Verdict::Wrong));
            machine.run_on(batch);
            self.holds.iter_mut().zip(predicates).for_each(|(holds, &predicate)| holds.push(machine.holds(predicate)));
        }
        self.scales.extend(self.right[start..].iter().any(|&lanes| lanes != 0).then_some(start..self.right.len()));
    }

    fn within(&self, set: &[u64], chosen: &[usize]) -> Vec<u64> {
        (0..set.len()).map(|word| chosen.iter().fold(set[word], |lanes, &at| lanes & self.holds[at][word])).collect()
    }

    /// The share of the right choices that some predicates admit: a geometric mean, so that every scale has its say.
    fn share(&self, chosen: &[usize]) -> f64 {
        let admitted = self.within(&self.right, chosen);
        let of_scale = |words: &std::ops::Range<usize>| {
            let right = &self.right[words.clone()];
            ((count(&admitted[words.clone()], right) + 0.25) / (count(right, right) + 0.25))
                .powf(1.0 / self.scales.len() as f64)
        };
        self.scales.iter().map(of_scale).product()
    }

    /// Adds predicates greedily until no wrong choice is left, and then drops those that others made needless. The
    /// higher `caution` is, the more a lost right choice counts against an excluded wrong one.
    fn cover(&self, sizes: &[usize], caution: i32, mut chosen: Vec<usize>) -> Option<Vec<usize>> {
        loop {
            let (right, wrong) = (self.within(&self.right, &chosen), self.within(&self.wrong, &chosen));
            let (all_right, all_wrong) = (count(&right, &right), count(&wrong, &wrong));
            if all_wrong == 0.0 {
                break;
            }
            let gain = |at: usize| {
                let kept = (count(&right, &self.holds[at]) + 0.5) / (all_right + 0.5);
                let excluded = ((all_wrong + 0.5) / (count(&wrong, &self.holds[at]) + 0.5)).ln();
                kept.powi(caution) * excluded / (1.0 + 0.08 * sizes[at] as f64)
            };
            let best = (0..sizes.len()).rev().map(|at| (gain(at), at)).max_by(|a, b| a.0.total_cmp(&b.0));
            chosen.push(best.filter(|best| best.0 > 0.0 && chosen.len() < 2 * MAX_PREDICATES)?.1);
        }
        chosen.sort_by_key(|&at| sizes[at]);
        for at in (0..chosen.len()).rev() {
            let rest = [&chosen[..at], &chosen[at + 1..]].concat();
            if self.within(&self.wrong, &rest).iter().all(|&lanes| lanes == 0) {
                chosen = rest;
            }
        }
        (chosen.len() <= MAX_PREDICATES).then_some(chosen)
    }

    fn weakest(&self, sizes: &[usize]) -> Option<Vec<usize>> {
        let worth = |chosen: &Vec<usize>| {
            let size: usize = chosen.iter().map(|&at| sizes[at]).sum();
            self.share(chosen) * 0.88f64.powi(size as i32)
        };
        // A symbol that is nearly always one thing is better named as that than described.
        let is_usual = |at: &usize| {
            sizes[*at] == 0 && count(&self.right, &self.holds[*at]) >= 0.7 * count(&self.right, &self.right)
        };
        let starts = [Vec::new(), (0..sizes.len()).filter(is_usual).collect()];
        let covers =
            starts.into_iter().flat_map(|start| [1, 3, 12].map(|caution| self.cover(sizes, caution, start.clone())));
        let alone = (0..sizes.len()).filter(|&at| count(&self.wrong, &self.holds[at]) == 0.0).map(|at| vec![at]);
        alone.rev().chain(covers.flatten()).max_by(|a, b| worth(a).total_cmp(&worth(b)))
    }
}

impl Sketch {
    /// Relations among the symbols and widths that held in the core.
    fn predicates(&mut self, trials: &[Trials]) -> Vec<Id> {
        let mut all: Vec<Term> = Vec::new();
        let (orders, is_true) = ([Op::Ult, Op::Ule, Op::Slt, Op::Sle], |value: u128| value == 1);
        for width in self.widths.clone() {
            let atoms = self.atoms(width);
            let symbols: Vec<Term> = atoms.iter().copied().filter(|atom| atom.varies).collect();
            let (unary, sums) =
                (self.unary_terms(&atoms), self.binary_terms(&[Op::Add, Op::Sub], [&atoms, &atoms], |_| true));
            let mixed = self.binary_terms(&COMMON, [&atoms, &atoms], |_| true);
            let compound = self.distinct([atoms.clone(), unary.clone(), mixed].concat(), trials);
            let small = self.distinct([atoms.clone(), unary, sums].concat(), trials);
            all.extend(self.binary_terms(&[Op::Eq], [&compound, &atoms], is_true));
            all.extend(self.binary_terms(&[Op::Ne], [&symbols, &atoms], is_true));
            all.extend(self.binary_terms(&orders, [&atoms, &atoms], is_true));
            all.extend(self.binary_terms(&orders[..2], [&small, &atoms], is_true));
            all.extend(self.binary_terms(&orders[..2], [&symbols, &small], is_true));
            let mut shapes = Vec::new();
            for symbol in symbols.iter().filter(|_| symbols.len() > 2) {
                let others: Vec<Term> = atoms.iter().copied().filter(|atom| atom.id != symbol.id).collect();
                let equals = self
                    .candidates(&others, symbol.original, trials)
                    .into_iter()
                    .filter(|&id| self.dag[id].op.arity() > 0)
                    .take(40);
                shapes
                    .extend(equals.collect::<Vec<_>>().into_iter().map(|term| self.dag.op(Op::Eq, &[symbol.id, term])));
            }
            let dag = &mut self.dag;
            for term in small.iter().filter(|term| term.varies).map(|term| term.id) {
                let (ones, next) = (dag.op(Op::Ctpop, &[term]), dag.op_constant(Op::Add, term, 1));
                let (carried, low) = (dag.op(Op::And, &[term, next]), dag.op_constant(Op::And, term, 1));
                shapes.extend(
                    [(Op::Eq, ones, 1), (Op::Eq, carried, 0), (Op::Ne, low, 0)]
                        .map(|(op, a, b)| dag.op_constant(op, a, b)),
                );
            }
            for (a, b) in symbols.iter().flat_map(|a| symbols.iter().map(move |b| (a.id, b.id))) {
                for op in [Op::Add, Op::Sub, Op::Mul, Op::Shl, Op::LShr, Op::UDiv] {
                    let result = dag.op(op, &[a, b]);
                    shapes.extend(op.allowed_flags().each().map(|flag| dag.keeps(result, flag)));
                }
                for left in [Op::And, Op::URem].map(|op| dag.op(op, &[a, b])) {
                    shapes.push(dag.op_constant(Op::Ne, left, 0));
                }
            }
            // That a symbol fits a narrower type.
            for (symbol, &narrow) in
                symbols.iter().flat_map(|symbol| self.widths.iter().map(move |narrow| (symbol.id, narrow)))
            {
                let low = dag.resize(symbol, narrow.min(width), Op::ZExt);
                for back in [Op::ZExt, Op::SExt].map(|extension| dag.resize(low, width, extension)) {
                    shapes.push(dag.op(Op::Eq, &[back, symbol]));
                }
            }
            all.extend(self.terms(shapes).into_iter().filter(|shape| shape.original == 1));
        }
        let mut ids: Vec<Id> = all.into_iter().map(|term| term.id).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// A choice at some scale that the guard admits and on which the sketch is wrong.
    fn refutation(&self, guard: &[Id], scales: &[Scale]) -> Option<Trials> {
        scales.iter().find_map(|scale| {
            let scaled = self.scaled(&[&self.roots()[..], guard].concat(), scale)?;
            let assumed: Vec<Id> = self.conditions.iter().chain(guard).map(|id| scaled.ids[id]).collect();
            let claim = Claim::new(&scaled.dag, &scaled.widths, &assumed, scaled.ids[&self.lhs], scaled.ids[&self.rhs]);
            let Answer::Refuted(found) = Prover::default().decide(&claim, Budget::QUICK) else { return None };
            let choices = found.iter().map(|choice| choice.iter().map(|&value| value as u32).collect()).collect();
            Some(Trials { scale: scale.clone(), choices })
        })
    }

    /// If a condition says that a symbol is another or a literal, those two.
    fn pinned(&self, condition: Id) -> Option<(Id, Id)> {
        let is_closed = |root: Id| {
            self.dag
                .cone(&[root])
                .iter()
                .all(|&id| matches!(self.role(id), None | Some(Role::WidthOf(_) | Role::IntMin)))
        };
        let (node, is_symbol) = (self.dag[condition], |id: Id| self.is_symbol(id));
        let mut orders = [node, node.commuted()].into_iter().map(|node| (node.operands[0], node.operands[1]));
        orders.find(|&(a, b)| {
            node.op == Op::Eq && is_symbol(a) && (is_symbol(b) || (is_closed(b) && self.dag.cone(&[b]).len() <= 3))
        })
    }

    /// What the guard pins down, the left side says instead.
    fn absorb_equalities(&mut self) {
        while let Some((symbol, term)) = self.conditions.iter().find_map(|&condition| self.pinned(condition)) {
            self.substitute(&FxHashMap::from_iter([(self.dag[symbol].imm as usize, term)]));
        }
    }

    /// How many symbols on the left take several values, at some scale, among the choices whose lanes are `admitted`.
    fn free_symbols(&self, trials: &[Trials], admitted: &[u64]) -> usize {
        let (mut words, mut fixed) = (admitted.iter(), self.left_symbols());
        let all = fixed.len();
        for trial in trials {
            let mut choices = Vec::new();
            for (batch, lanes) in trial.choices.chunks(BATCH_SIZE).zip(words.by_ref()) {
                choices.extend((0..batch.len()).filter(|lane| lanes >> lane & 1 == 1).map(|lane| &batch[lane]));
            }
            fixed.retain(|&number| choices.iter().all(|choice| choice[number] == choices[0][number]));
        }
        all - fixed.len()
    }

    /// Adds a guard to the conditions. Returns the share of the right choices that it admits, and how many symbols it
    /// leaves more than one value.
    pub(super) fn learn_guard(&mut self, trials: &[Trials]) -> Option<(f64, usize)> {
        let (predicates, mut evidence) = (self.predicates(trials), Evidence::default());
        let size = |&id: &Id| {
            self.dag.cone(&[id]).iter().filter(|&&id| self.dag[id].op.arity() > 0).count()
                + usize::from(self.dag[id].op != Op::Eq)
        };
        let sizes: Vec<usize> =
            predicates.iter().map(|id| if self.pinned(*id).is_some() { 0 } else { size(id) }).collect();
        for trial in trials {
            let mut bench = Bench::new(self, &trial.scale)?;
            evidence.add(self, &predicates, trial, |choice| bench.judge(choice));
        }
        let scales: Vec<Scale> = trials.iter().map(|trial| trial.scale.clone()).collect();
        for _ in 0..MAX_ROUNDS {
            let chosen = evidence.weakest(&sizes)?;
            let guard: Vec<Id> = chosen.iter().map(|&at| predicates[at]).collect();
            let Some(wrong) = self.refutation(&guard, &scales) else {
                self.conditions.extend(guard);
                self.absorb_equalities();
                let admitted = evidence.within(&evidence.right, &chosen);
                return Some((evidence.share(&chosen), self.free_symbols(trials, &admitted)));
            };
            evidence.add(self, &predicates, &wrong, |_| Verdict::Wrong);
        }
        None
    }
}
