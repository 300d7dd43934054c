//! Nonlinear mixed boolean-arithmetic: sums, products and bitwise operators, nested to any depth.
//!
//! Each stretch of such operators is simplified from its leaves up. A node gives way to the smallest term that has the
//! same [normal form](crate::engine::algebra::Mixed): one that has come up before, one operator over two of its parts
//! ([`combine`]), or its polynomial, factored ([`factor`]). Equal normal forms are equal values, so this needs no proof.

mod combine;
mod factor;

use crate::engine::algebra::{Mixed, Modular};
use crate::engine::search::Workspace;
use crate::ir::{Dag, Id, IdMap, IdSet, Op, Width};
use combine::Values;
use rustc_hash::FxHashMap;

/// The rules and the other normal forms see through a stretch with fewer operations than this.
const MIN_NONLINEAR_OPERATIONS: usize = 7;
const MIN_LINEAR_OPERATIONS: usize = 16;
/// How many terms of polynomials may be made for each operation.
const FUEL_PER_OPERATION: usize = 4_000;
/// What the meter is charged for each operation, besides the work on its polynomial.
const WORK_PER_OPERATION: u64 = 100;
/// How many of the nodes nearest under a node are tried as its operands.
const MAX_PARTS: usize = 48;

/// A stretch, copied into a DAG of its own with an input for each leaf.
struct Simplifier {
    dag: Dag,
    width: Width,
    forms: Mixed,
    values: Values,
    /// The smallest term known for each normal form.
    smallest: FxHashMap<Modular, Id>,
    /// How many more trial divisions may be made.
    divisions_left: usize,
}

impl Simplifier {
    /// The operations of a term, each counted once.
    fn size(&self, term: Id) -> usize {
        self.dag.cone(&[term]).into_iter().filter(|&id| self.dag[id].op.arity() > 0).count()
    }

    /// The smallest term known for a node that has a normal form.
    fn simplest(&self, id: Id) -> Id {
        self.smallest.get(self.forms.polynomial(id)).copied().unwrap_or(id)
    }

    /// Records a term under its normal form. `None` if the normal forms have run out of room.
    fn record(&mut self, term: Id) -> Option<()> {
        let form = self.forms.add(&self.dag, term)?.clone();
        if self.smallest.get(&form).is_none_or(|&known| self.size(term) < self.size(known)) {
            self.smallest.insert(form, term);
        }
        Some(())
    }

    /// The simplest forms of the nodes nearest under `root`, and the parts of its own.
    fn parts(&self, root: Id) -> Vec<Id> {
        let mut parts = Vec::new();
        for start in [root, self.simplest(root)] {
            let mut nearest = self.dag[start].args().to_vec();
            let mut next = 0;
            while next < nearest.len() && nearest.len() < MAX_PARTS {
                for &arg in self.dag[nearest[next]].args() {
                    if !nearest.contains(&arg) {
                        nearest.push(arg);
                    }
                }
                next += 1;
            }
            parts.extend(nearest.into_iter().map(|id| self.simplest(id)));
        }
        parts.sort_unstable();
        parts.dedup();
        parts
    }

    /// Looks for the smallest term for a node whose operands have been through this.
    fn simplify(&mut self, id: Id, is_partial_sum: bool) -> Option<()> {
        let rebuilt = self.dag.fold(self.dag[id].map(|arg| self.simplest(arg)));
        self.record(rebuilt)?;
        self.record(id)?;
        if self.dag[self.simplest(id)].op.arity() == 0 {
            return Some(());
        }
        let parts = self.parts(id);
        let mut guesses = combine::guesses(&mut self.dag, &mut self.values, id, &parts);
        let form = self.forms.polynomial(id).clone();
        // A long sum may only come to something once it is whole.
        if !is_partial_sum || form.term_count() <= 2 {
            guesses.extend(self.term_for(&form, &parts));
        }
        guesses.sort_by_cached_key(|&guess| self.size(guess));
        for guess in guesses {
            if self.size(guess) >= self.size(self.simplest(id)) {
                break;
            }
            self.record(guess)?;
        }
        Some(())
    }

    fn run(&mut self, root: Id) -> Option<Id> {
        let cone = self.dag.cone(&[root]);
        let is_sum = |op: Op| matches!(op, Op::Add | Op::Sub);
        let others = cone.iter().filter(|&&id| !is_sum(self.dag[id].op));
        let whole: IdSet = others.flat_map(|&id| self.dag[id].args()).copied().chain([root]).collect();
        for id in cone {
            self.simplify(id, is_sum(self.dag[id].op) && !whole.contains(&id))?;
        }
        Some(self.simplest(root))
    }
}

fn is_inside(work: &Workspace, id: Id) -> bool {
    !work.free.contains(&id) && Mixed::understands(&work.dag, id)
}

/// Whether some operations are too many, or too tangled, to leave to the other methods.
fn is_worth_simplifying(work: &Workspace, operations: &[Id]) -> bool {
    let dag = &work.dag;
    let is_arithmetic = |id: &Id| operations.binary_search(id).is_ok() && !dag[*id].op.is_bitwise();
    let is_nonlinear = |&id: &Id| match dag[id].op {
        Op::Mul => dag[id].args().iter().all(|&arg| dag[arg].op != Op::Const),
        op => op.is_bitwise() && dag[id].args().iter().any(is_arithmetic),
    };
    let least = if operations.iter().any(is_nonlinear) { MIN_NONLINEAR_OPERATIONS } else { MIN_LINEAR_OPERATIONS };
    operations.len() >= least && operations.iter().any(is_arithmetic)
}

/// A smaller term for the stretch that ends at `root`.
fn simplify_stretch(work: &mut Workspace, root: Id) -> Option<Id> {
    let stretch = work.dag.cone_until(&[root], |id| !is_inside(work, id));
    let operations: Vec<Id> = stretch.iter().copied().filter(|&id| is_inside(work, id) && work.is_work(id)).collect();
    if !is_worth_simplifying(work, &operations) {
        return None;
    }
    if !work.prover.meter.try_charge(WORK_PER_OPERATION * operations.len() as u64) {
        return None;
    }
    let width = work.dag[root].width;
    let mut dag = Dag::default();
    let mut leaves = Vec::new();
    let mut copies = IdMap::default();
    for id in stretch {
        let copy = if is_inside(work, id) {
            dag.add(work.dag[id].map(|arg| copies[&arg]))
        } else {
            leaves.push(id);
            dag.input(width, leaves.len() - 1)
        };
        copies.insert(id, copy);
    }
    let fuel = FUEL_PER_OPERATION * operations.len();
    let mut simplifier = Simplifier {
        dag,
        width,
        forms: Mixed::new(width, fuel),
        values: Values::default(),
        smallest: FxHashMap::default(),
        divisions_left: DIVISIONS_PER_OPERATION * operations.len(),
    };
    let simplest = simplifier.run(copies[&root]);
    work.prover.meter.charge(simplifier.forms.work());
    let simplest = simplest?;
    if simplifier.size(simplest) >= operations.len() {
        return None;
    }
    let back = simplifier.dag.copy(&[simplest], &mut work.dag, |dag, _, node| match node.op {
        Op::Input => leaves[node.imm as usize],
        _ => dag.fold(node),
    });
    let term = back[&simplest];
    work.operations(term).into_iter().all(|id| work.allowed.has(work.dag[id].op)).then_some(term)
}

impl Workspace<'_> {
    /// `root` with its mixed boolean-arithmetic simplified, where that makes it cheaper. The equalities join the graph.
    pub fn simplify_mixed(&mut self, root: Id) -> Id {
        let operations = self.operations(root);
        let outside = operations.iter().filter(|&&id| !is_inside(self, id));
        let mut ends: Vec<Id> = outside.flat_map(|&id| self.dag[id].args()).copied().chain([root]).collect();
        ends.retain(|&id| is_inside(self, id) && self.is_work(id));
        ends.sort_unstable();
        ends.dedup();
        // Users go first: replacing a node renames only those above it.
        let mut best = root;
        // In an unrolled loop each round ends a stretch that holds all rounds before it, and those could take all the work.
        let spent_at_most = self.prover.meter.limit / 8;
        for end in ends.into_iter().rev() {
            if self.prover.meter.spent() > spent_at_most {
                break;
            }
            let Some(term) = simplify_stretch(self, end) else { continue };
            let whole = self.replaced(best, end, term);
            if self.price(whole) < self.price(best) {
                self.graph.equate(&self.dag, [end, term], "mixed-arithmetic", || "both have one normal form".into());
                self.graph.add(&self.dag, whole);
                best = whole;
            }
        }
        best
    }
}

pub(super) const DIVISIONS_PER_OPERATION: usize = 600;
