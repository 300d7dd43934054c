//! A proof by the normal form of mixed boolean-arithmetic, as goals that are easy for Z3.
//!
//! All that is taken from the normal form is a guess: which bitwise function of which leaves each operand of a bitwise
//! operator is. A function stands for its *decision tree*, a term of `&`, `|` and `~`. That leaves three things to prove.
//!
//! 1. Each bitwise operator makes the next tree from the trees of its operands. One bit is enough for this.
//! 2. A few laws. One takes a leaf out of a tree, and applied over and over makes each tree a sum of conjunctions.
//! 3. With those sums for the trees, and the conjunctions as free words, what is left is an identity of `+`, `-` and `*`:
//!    each guess is right, and the two sides are equal.

use super::rewriter::{Lemma, Rewriter};
use crate::engine::algebra::{Bitwise, Conjunction, Leaf, Mixed, Reading};
use crate::engine::tactics::goal::Goal;
use crate::ir::{Dag, Id, IdMap, Op, Width};
use crate::prove::Statement;
use crate::prove::kernel::{Equation, Step};
use rustc_hash::FxHashMap;

/// How some of the step's goals are to be proved.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::engine::tactics) enum Obligation {
    /// So many laws, which are the same for many goals.
    Laws(usize),
    Bitwise,
    Ring,
    Trivial,
}

enum Tree {
    Zero,
    Ones,
    Branch { leaf: Leaf, yes: Bitwise, no: Bitwise },
}

fn tree(function: &Bitwise) -> Tree {
    match function.support().leaves().next() {
        Some(leaf) => Tree::Branch { leaf, yes: function.cofactor(leaf, true), no: function.cofactor(leaf, false) },
        None if *function == Bitwise::ones() => Tree::Ones,
        None => Tree::Zero,
    }
}

/// `yes` at the bits where `test` is set, and `no` at the others.
fn branch(dag: &mut Dag, test: Id, yes: Id, no: Id) -> Id {
    let clear = dag.not(test);
    let arms = [dag.op(Op::And, &[test, yes]), dag.op(Op::And, &[clear, no])];
    dag.op(Op::Or, &arms)
}

#[derive(Clone, Copy)]
struct Laws {
    and_zero: Lemma,
    and_ones: Lemma,
    ones_and: Lemma,
    /// `a + b - b` is `a`.
    cancel: Lemma,
    /// `(c & branch(x, g, h)) + (c & x & h)` is `(c & x & g) + (c & h)`. Z3 finds it easiest with no subtraction.
    branch: Lemma,
}

impl Laws {
    const COUNT: usize = 5;

    fn new(rewriter: &mut Rewriter, width: Width) -> Laws {
        Laws {
            and_zero: rewriter.law(width, |dag, [a]| [dag.op_constant(Op::And, a, 0), dag.constant(width, 0)]),
            and_ones: rewriter.law(width, |dag, [a]| [dag.op_constant(Op::And, a, u128::MAX), a]),
            ones_and: rewriter.law(width, |dag, [a]| {
                let ones = dag.constant(width, u128::MAX);
                [dag.op(Op::And, &[ones, a]), a]
            }),
            cancel: rewriter.law(width, |dag, [a, b]| {
                let sum = dag.op(Op::Add, &[a, b]);
                [dag.op(Op::Sub, &[sum, b]), a]
            }),
            branch: rewriter.law(width, |dag, [context, test, yes, no]| {
                let (whole, narrowed) = (branch(dag, test, yes, no), dag.op(Op::And, &[context, test]));
                let left = [dag.op(Op::And, &[context, whole]), dag.op(Op::And, &[narrowed, no])];
                let right = [dag.op(Op::And, &[narrowed, yes]), dag.op(Op::And, &[context, no])];
                [dag.op(Op::Add, &left), dag.op(Op::Add, &right)]
            }),
        }
    }
}

struct Translation<'a> {
    goal: &'a Goal,
    mixed: &'a Mixed,
    rewriter: Rewriter,
    /// `None` if nothing is bitwise.
    laws: Option<Laws>,
    /// That a left shift is a product, by its amount.
    shift_laws: FxHashMap<u128, Lemma>,
    /// Each node as a term of the ring.
    terms: IdMap<Id>,
    trees: FxHashMap<Bitwise, Id>,
    sums: FxHashMap<(Conjunction, Bitwise), Id>,
    /// The pairs of 1 and of 3 above.
    bitwise: Vec<[Id; 2]>,
    ring: Vec<[Id; 2]>,
}

impl Translation<'_> {
    fn constant(&mut self, value: u128) -> Id {
        self.rewriter.dag.constant(self.goal.width(), value)
    }

    fn tree_term(&mut self, function: &Bitwise) -> Id {
        if let Some(&known) = self.trees.get(function) {
            return known;
        }
        let term = match tree(function) {
            Tree::Zero => self.constant(0),
            Tree::Ones => self.constant(u128::MAX),
            Tree::Branch { leaf, yes, no } => {
                let [yes, no] = [self.tree_term(&yes), self.tree_term(&no)];
                branch(&mut self.rewriter.dag, self.mixed.leaf_term(leaf), yes, no)
            }
        };
        self.trees.insert(function.clone(), term);
        term
    }

    /// `-1 & a & b & ...`, in the order in which a tree tests them.
    fn conjunction(&mut self, conjunction: Conjunction) -> Id {
        let ones = self.constant(u128::MAX);
        conjunction
            .leaves()
            .fold(ones, |so_far, leaf| self.rewriter.dag.op(Op::And, &[so_far, self.mixed.leaf_term(leaf)]))
    }

    /// The and of `context` with the function's tree, as a term of the ring. `None` if a leaf has none yet.
    fn sum(&mut self, context: Conjunction, function: Bitwise) -> Option<Id> {
        let key = (context, function);
        if let Some(&known) = self.sums.get(&key) {
            return Some(known);
        }
        let (laws, around) = (self.laws?, self.conjunction(context));
        let term = match tree(&key.1) {
            Tree::Zero => self.rewriter.apply(laws.and_zero, &[around])[1],
            Tree::Ones => {
                self.rewriter.apply(laws.and_ones, &[around]);
                match context.only_leaf().map(|leaf| self.mixed.leaf_term(leaf)) {
                    Some(leaf) => *self.terms.get(&self.rewriter.apply(laws.ones_and, &[leaf])[1])?,
                    None => around,
                }
            }
            Tree::Branch { leaf, yes, no } => {
                let parts = [around, self.mixed.leaf_term(leaf), self.tree_term(&yes), self.tree_term(&no)];
                let [left, right] = self.rewriter.apply(laws.branch, &parts);
                let narrowed = context.and(Conjunction::of(leaf));
                let gained = [self.sum(narrowed, yes)?, self.sum(context, no.clone())?];
                let (gained, lost) = (self.rewriter.with_operands(right, &gained), self.sum(narrowed, no)?);
                let addends = self.rewriter.dag[left];
                let [difference, _] = self.rewriter.apply(laws.cancel, addends.args());
                self.rewriter.with_operands(difference, &[gained, lost])
            }
        };
        self.sums.insert(key, term);
        Some(term)
    }

    /// The function's tree, and the term of the ring that it is equal to.
    fn tree_and_sum(&mut self, function: &Bitwise) -> Option<(Id, Id)> {
        let tree = self.tree_term(function);
        self.rewriter.apply(self.laws?.ones_and, &[tree]);
        Some((tree, self.sum(Conjunction::EMPTY, function.clone())?))
    }

    fn bitwise_term(&mut self, id: Id) -> Option<Id> {
        let mut trees = Vec::new();
        for &operand in self.goal.dag[id].args() {
            let (tree, guess) = self.tree_and_sum(self.mixed.function(operand)?)?;
            self.ring.push([self.terms[&operand], guess]);
            trees.push(tree);
        }
        let (tree, sum) = self.tree_and_sum(self.mixed.function(id)?)?;
        self.bitwise.push([self.rewriter.with_operands(id, &trees), tree]);
        Some(sum)
    }

    /// A term of the ring that is equal to a node.
    fn term(&mut self, id: Id) -> Option<Id> {
        let node = self.goal.dag[id];
        match self.mixed.reading(id)? {
            Reading::Opaque => Some(id),
            Reading::Bitwise => self.bitwise_term(id),
            Reading::Arithmetic => {
                let over_terms = node.map(|arg| self.terms[&arg]);
                let term = self.rewriter.with_operands(id, over_terms.args());
                if node.op != Op::Shl {
                    return Some(term);
                }
                let amount = self.goal.dag[node.operands[1]].constant()?;
                let sides = |dag: &mut Dag, [a]: [Id; 1]| {
                    [dag.op_constant(Op::Shl, a, amount), dag.op_constant(Op::Mul, a, 1 << amount)]
                };
                let law = *self.shift_laws.entry(amount).or_insert_with(|| self.rewriter.law(node.width, sides));
                Some(self.rewriter.apply(law, &over_terms.operands[..1])[1])
            }
        }
    }
}

/// `mixed` holds the normal forms of the left side and then of the right.
pub(in crate::engine::tactics) fn step(goal: &Goal, mixed: &Mixed) -> Option<(Step, Vec<Obligation>)> {
    let cones =
        [goal.left, goal.right].map(|side| goal.dag.cone_until(&[side], |id| !Mixed::understands(&goal.dag, id)));
    let mut rewriter = Rewriter::new(goal);
    let is_bitwise = cones.iter().flatten().any(|&id| mixed.reading(id) == Some(Reading::Bitwise));
    let mut translation = Translation {
        goal,
        mixed,
        laws: is_bitwise.then(|| Laws::new(&mut rewriter, goal.width())),
        rewriter,
        shift_laws: FxHashMap::default(),
        terms: IdMap::default(),
        trees: FxHashMap::default(),
        sums: FxHashMap::default(),
        bitwise: Vec::new(),
        ring: Vec::new(),
    };
    for id in cones.concat() {
        if !translation.terms.contains_key(&id) {
            let term = translation.term(id)?;
            translation.terms.insert(id, term);
        }
    }
    let Translation { mut rewriter, shift_laws, terms, bitwise, mut ring, .. } = translation;
    let mut obligations = Vec::from_iter(is_bitwise.then_some(Obligation::Laws(Laws::COUNT)));
    obligations.extend(shift_laws.iter().map(|_| Obligation::Laws(1)));
    obligations.extend(is_bitwise.then_some(Obligation::Bitwise));
    obligations.extend([Obligation::Ring, Obligation::Trivial]);
    ring.push([terms[&goal.left], terms[&goal.right]]);
    rewriter.state_first(Equation::Differences { pairs: ring, by: Op::Sub });
    if is_bitwise {
        rewriter.state_first(Equation::Differences { pairs: bitwise, by: Op::Xor });
    }
    Some((rewriter.finish(Statement::equation(goal.left, goal.left)), obligations))
}

/// The step that leaves only sums and products in the goal of the ring.
pub(in crate::engine::tactics) fn freeing_conjunctions(goal: &Goal) -> Step {
    let is_of_ring = |id: &Id| matches!(goal.dag[*id].op, Op::Const | Op::Input | Op::Add | Op::Sub | Op::Mul);
    let operands = goal.cone().into_iter().filter(is_of_ring).flat_map(|id| goal.dag[id].args().to_vec());
    let mut others: Vec<Id> = operands.filter(|id| !is_of_ring(id)).collect();
    others.sort_unstable();
    others.dedup();
    Step::Generalize(others)
}
