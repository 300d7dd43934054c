//! The cheapest function that fits some rows. Enumeration, the optimizer's forms for tables, and hashing each propose one.

use super::Synthesis;
use super::hash::{self, Entry};
use super::rows::Rows;
use crate::engine::cost::Target;
use crate::engine::enumerate::{Bound, Enumerator, Spec, conjunction, failing_point, substituted};
use crate::engine::search::table_terms;
use crate::engine::solve::{Dialect, Solver, Wishes};
use crate::ir::{Dag, Id, IdSet, Input, Op, Program, Table, Width, poison};
use crate::lang::expression::Expression;
use crate::lang::infix::{self, Type};
use crate::prove::{Budget, Claim, Methods};
use std::sync::Arc;

/// With more rows, their inputs are too large a condition for the optimizer to assume.
const MAX_ASSUMED_ROWS: usize = 300;
const MAX_HASH_BITS: u32 = 14;
/// How many of the cheapest proposals are optimized.
const MAX_PROPOSALS: usize = 3;

impl Rows {
    fn inputs(&self, dag: &mut Dag) -> Vec<Id> {
        (0..self.names.len()).map(|at| dag.input(self.width, at)).collect()
    }

    /// All the inputs as one word, if they fit, and the rows by that.
    fn keyed(&self, dag: &mut Dag) -> Option<(Id, Vec<Entry>)> {
        let (mut key, mut used) = (dag.constant(self.width, 0), 0);
        let mut entries: Vec<Entry> =
            self.points.iter().map(|it| Entry { key: 0, value: it.value, mask: it.mask }).collect();
        for (at, input) in self.inputs(dag).into_iter().enumerate() {
            let bits = self.points.iter().map(|point| u64::BITS - point.inputs[at].leading_zeros()).max()?.max(1);
            (used + bits <= self.width.bits()).then_some(())?;
            let placed = dag.fold_constant(Op::Shl, input, used.into());
            key = dag.fold_op(Op::Or, &[key, placed]);
            entries.iter_mut().zip(&self.points).for_each(|(entry, point)| entry.key |= point.inputs[at] << used);
            used += bits;
        }
        entries.sort_by_key(|entry| entry.key);
        Some((key, entries))
    }

    fn lookup(&self, dag: &mut Dag, index: Id, values: impl Iterator<Item = u64>) -> Id {
        let values: Vec<u128> = values.map(u128::from).collect();
        let widths = [8, 16, 32, 64].map(Width::of).into_iter();
        let width =
            widths.into_iter().find(|width| values.iter().all(|&value| value <= width.mask())).unwrap_or(self.width);
        let index = dag.resize(index, Width::I64, Op::ZExt);
        let loaded = dag.load(&Arc::new(Table { name: "table".into(), width, values }), index);
        dag.resize(loaded, self.width, Op::ZExt)
    }

    /// Terms whose constants are solved for.
    fn constructions(&self, dag: &mut Dag, tries: u64) -> Option<Vec<Id>> {
        let ((key, entries), width) = (self.keyed(dag)?, self.width);
        let mut terms =
            table_terms(dag, key, width, entries.iter().map(|entry| (entry.key.into(), entry.value.into())));
        let hashed = |dag: &mut Dag, hash: hash::Hash| {
            let product = dag.fold_constant(Op::Mul, key, hash.factor.into());
            dag.fold_constant(Op::LShr, product, hash.shift.into())
        };
        terms.extend(hash::exact(&entries, width, 4 * tries).map(|hash| hashed(dag, hash)));
        let distinct = entries.iter().map(|entry| entry.value).collect::<std::collections::BTreeSet<_>>().len();
        let mut sizes = distinct.next_power_of_two().ilog2().max(1)..=MAX_HASH_BITS.min(width.bits());
        let tries = tries / (1 + entries.len().isqrt() as u64);
        let mut slot_count = 1 << MAX_HASH_BITS;
        if let Some((hash, slots)) = sizes.find_map(|bits| hash::perfect(&entries, width, bits, tries)) {
            let index = hashed(dag, hash);
            terms.extend(table_terms(
                dag,
                index,
                width,
                (0..).zip(&slots).filter_map(|(at, &value)| Some((at, value?.into()))),
            ));
            terms.push(self.lookup(dag, index, slots.iter().map(|value| value.unwrap_or(0))));
            slot_count = slots.len() as u64;
        }
        let value_of =
            |key: u64| entries.binary_search_by_key(&key, |entry| entry.key).map_or(0, |at| entries[at].value);
        let last = entries.last()?.key;
        terms.extend((last < slot_count).then(|| self.lookup(dag, key, (0..=last).map(value_of))));
        Some(terms)
    }

    /// A test for each row, which fits any table.
    fn by_tests(&self, dag: &mut Dag) -> (Id, Vec<Id>) {
        let inputs = self.inputs(dag);
        let mut term = dag.constant(self.width, self.points[0].value.into());
        let mut tests = Vec::new();
        for point in &self.points {
            let equal: Vec<Id> = inputs
                .iter()
                .zip(&point.inputs)
                .map(|(&input, &value)| dag.op_constant(Op::Eq, input, value.into()))
                .collect();
            tests.push(conjunction(dag, &equal));
            let value = dag.constant(self.width, point.value.into());
            term = dag.fold_op(Op::Select, &[tests[tests.len() - 1], value, term]);
        }
        (term, tests)
    }

    /// The claim that a text is defined at each row, and right.
    fn claim(&self, text: &str) -> Option<Claim> {
        let program = Expression::read(text, self.width).ok()?.snippet.program;
        let mut body = program.dag.sibling();
        let total = poison::total(&program, &mut body);
        let (result, is_defined) = (body.resize(total.root, self.width, Op::ZExt), conjunction(&mut body, &total.care));
        let places = program.inputs.iter().map(|input| self.names.iter().position(|name| *name == input.name));
        let (places, mut dag): (Vec<usize>, Dag) = (places.collect::<Option<_>>()?, body.sibling());
        let mut conditions = Vec::new();
        for point in &self.points {
            let inputs: Vec<Id> = places.iter().map(|&at| dag.constant(self.width, point.inputs[at].into())).collect();
            let [value, is_defined] = [result, is_defined].map(|root| substituted(&body, root, &mut dag, &inputs));
            let masked = dag.op_constant(Op::And, value, point.mask.into());
            conditions.extend([is_defined, dag.op_constant(Op::Eq, masked, point.value.into())]);
        }
        let all = conjunction(&mut dag, &conditions);
        Some(Claim::that(&mut dag, &[], &[], all, true))
    }
}

/// A proposal as it is written.
struct Answer {
    cost: u32,
    operations: u32,
    text: String,
}

impl Solver {
    /// A term as the optimizer leaves it, where only the rows' inputs matter, and as it is.
    fn answers(&self, rows: &Rows, (dag, root): (&Dag, Id), is_a_row: Option<Id>, target: &Target) -> Vec<Answer> {
        let mut own: Dag = dag.sibling();
        let copies = dag.copy(&[root, is_a_row.unwrap_or(root)], &mut own, |own, _, node| own.add(node));
        let inputs = rows.names.iter().map(|name| Input::plain(name, rows.width)).collect();
        let mut program = Program::straight(own.read_as_llvm(), inputs, copies[&root]);
        program.requires.extend(is_a_row.map(|id| copies[&id]));
        let wishes = Wishes { repertoire: self.wishes.repertoire, ..Wishes::default() };
        let better = self
            .program("f", &program, &[], Dialect { wishes, ..Dialect::latest(target) })
            .program
            .map(|(better, _)| better);
        let answer = |program: &Program| Answer {
            cost: target.price(&program.dag, program.root(), &IdSet::default()).value,
            operations: Target::generic().price(&program.dag, program.root(), &IdSet::default()).instructions,
            text: infix::write(program, &vec![Type::unsigned(rows.width); rows.names.len()], rows.width),
        };
        let is_permitted =
            |program: &&Program| self.wishes.repertoire.permits_all(&program.dag, program.root(), target);
        better.iter().chain([&program]).filter(is_permitted).map(answer).collect()
    }

    fn confirm(&self, rows: &Rows, answer: &Answer) -> Option<Methods> {
        Some(self.prover.clone().decide(&rows.claim(&answer.text)?, Budget::Full).proof()?.methods())
    }

    pub(super) fn fit(&self, rows: &Rows, target: &Target) -> Synthesis {
        let (allowance, widths) = (self.effort.allowance(), vec![rows.width; rows.names.len()]);
        let mut dag = Dag::default();
        let (by_tests, tests) = rows.by_tests(&mut dag);
        let is_a_row =
            tests.into_iter().reduce(|a, b| dag.op(Op::Or, &[a, b])).filter(|_| rows.points.len() <= MAX_ASSUMED_ROWS);
        let mut proposals = rows.constructions(&mut dag, allowance.enumeration).unwrap_or_default();
        proposals.push(by_tests);
        let price = |dag: &Dag, term: Id| {
            let table_size: usize = dag
                .cone(&[term])
                .iter()
                .filter(|&&id| dag[id].op == Op::Load)
                .map(|&id| dag.table(&dag[id]).values.len())
                .sum();
            (target.price(dag, term, &IdSet::default()).value + table_size.div_ceil(8) as u32, term)
        };
        proposals.retain(|&term| dag[term].width == rows.width && failing_point(&rows.points, &dag, term).is_none());
        let least = proposals.iter().map(|&term| price(&dag, term).0).min().unwrap_or(u32::MAX);

        let (space, description) = self.wishes.repertoire.space(&widths, rows.width, &dag, &[], target);
        let spec = Spec::of_points(&widths, rows.width, &rows.points);
        let mut search = Enumerator::new(space, spec, crate::engine::tactics::quick_prover(), allowance.result_proof)
            .for_llvm(self.prover.deadline());
        let inputs = rows.inputs(&mut dag);
        let found = search.find(least, allowance.enumeration / 8);
        proposals.extend(found.map(|term| search.terms.build(&search.space, term, &mut dag, &inputs)));
        proposals.sort_by_cached_key(|&term| price(&dag, term));
        proposals.truncate(MAX_PROPOSALS);
        // The answers are ranked by a cost that leaves out the size of a table in memory, so one stays only if it has won here.
        let is_table = |term: Id| dag.cone(&[term]).iter().any(|&id| dag[id].op == Op::Load);
        let first = proposals[0];
        proposals.retain(|&term| term == first || !is_table(term));
        let mut answers: Vec<Answer> =
            proposals.iter().flat_map(|&term| self.answers(rows, (&dag, term), is_a_row, target)).collect();
        answers.sort_by_key(|answer| answer.cost);

        let mut bound = None;
        if self.wishes.is_minimal
            && let Some(best) = answers.first()
        {
            let (operations, shorter) = search.lower_bound(best.operations, allowance.lower_bound);
            let shorter = shorter.map(|term| search.terms.build(&search.space, term, &mut dag, &inputs));
            answers
                .splice(0..0, shorter.into_iter().flat_map(|term| self.answers(rows, (&dag, term), is_a_row, target)));
            bound = Some(Bound { operations, is_met: false, space: description });
        }
        let mut confirmed = answers.iter().filter_map(|answer| Some((answer, self.confirm(rows, answer)?)));
        let mut synthesis = Synthesis { name: "f".into(), rows: Some(rows.points.len()), ..Synthesis::default() };
        let Some((best, methods)) = confirmed.next() else { return synthesis };
        synthesis.answers.push(best.text.clone());
        while synthesis.answers.len() < self.wishes.results
            && let Some((other, _)) = confirmed.next()
        {
            if other.cost == best.cost && !synthesis.answers.contains(&other.text) {
                synthesis.answers.push(other.text.clone());
            }
        }
        let bound = bound.map(|bound| Bound { is_met: bound.operations == best.operations, ..bound });
        let least_cost = bound.as_ref().map(|bound| bound.operations).filter(|_| target.counts_operations());
        Synthesis { cost: best.cost, least_cost, methods, bound, ..synthesis }
    }
}
