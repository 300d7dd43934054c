//! A proof by the normal form of mixed boolean-arithmetic, as claims that are easy for Z3.
//!
//! All that is taken from the normal form is a guess: which bitwise function of which leaves each operand of a bitwise
//! operator is. A function stands for its *decision tree*, a term of `&`, `|` and `~`. Z3 then proves three things.
//!
//! 1. Each bitwise operator makes the next tree from the trees of its operands, whatever the leaves are. These
//!    equations treat every bit of a word alike and on its own, so they are put to Z3 for one bit.
//! 2. One law, which takes a leaf out of a tree. Applied over and over, it makes each tree a sum of conjunctions.
//! 3. With those sums for the trees, and the conjunctions as free words, what is left is an identity of `+`, `-` and `*`:
//!    each guess is right, and the two sides are equal.

use crate::algebra::{Bitwise, Conjunction, Leaf, Mixed, Reading};
use crate::ir::{Dag, Id, IdMap, Op, Width};
use crate::prove::Claim;
use crate::prove::claim::Statement;
use crate::prove::expand::Form;
use rustc_hash::FxHashMap;

/// Together these imply the claim.
pub(in crate::prove) struct Obligations {
    /// The same for many claims, so each is best asked alone.
    pub laws: Vec<Claim>,
    pub bitwise: Claim,
    pub ring: Claim,
}

/// Terms over free words, and equations between them.
struct Equations {
    dag: Dag,
    width: Width,
    variables: FxHashMap<Conjunction, Id>,
    input_count: usize,
    /// Zero exactly where all the equations hold.
    differences: Id,
}

impl Equations {
    fn new(width: Width) -> Equations {
        let mut dag = Dag::default();
        let differences = dag.constant(width, 0);
        Equations { dag, width, variables: FxHashMap::default(), input_count: 0, differences }
    }

    fn fresh(&mut self) -> Id {
        self.input_count += 1;
        self.dag.input(self.width, self.input_count - 1)
    }

    fn variable(&mut self, name: Conjunction) -> Id {
        if let Some(&known) = self.variables.get(&name) {
            return known;
        }
        let variable = self.fresh();
        self.variables.insert(name, variable);
        variable
    }

    /// `difference` is the operator that compares the two.
    fn equate(&mut self, difference: Op, a: Id, b: Id) {
        if a != b {
            let difference = self.dag.op(difference, &[a, b]);
            self.differences = self.dag.op(Op::Or, &[self.differences, difference]);
        }
    }

    /// `yes` at the bits where `test` is set, and `no` at the others.
    fn branch(&mut self, test: Id, yes: Id, no: Id) -> Id {
        let clear = self.dag.not(test);
        let arms = [self.dag.op(Op::And, &[test, yes]), self.dag.op(Op::And, &[clear, no])];
        self.dag.op(Op::Or, &arms)
    }

    fn into_claim(mut self) -> Claim {
        let statement =
            Statement { assumed: Vec::new(), left: self.differences, right: self.dag.constant(self.width, 0) };
        Claim::owning(self.dag, vec![self.width; self.input_count], statement, Form::Literal)
    }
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

/// `c & branch(x, g, h)` is `(c & x & g) + (c & h) - (c & x & h)`. Z3 finds it easiest with no subtraction.
fn branch_law(width: Width) -> Claim {
    let mut law = Equations::new(width);
    let [context, test, yes, no] = [(); 4].map(|()| law.fresh());
    let branch = law.branch(test, yes, no);
    let dag = &mut law.dag;
    let narrowed = dag.op(Op::And, &[context, test]);
    let left = [dag.op(Op::And, &[context, branch]), dag.op(Op::And, &[narrowed, no])];
    let right = [dag.op(Op::And, &[narrowed, yes]), dag.op(Op::And, &[context, no])];
    let [left, right] = [dag.op(Op::Add, &left), dag.op(Op::Add, &right)];
    law.equate(Op::Xor, left, right);
    law.into_claim()
}

/// `x << amount` is `x * 2^amount`.
fn shift_law(width: Width, amount: u128) -> Claim {
    let mut law = Equations::new(width);
    let word = law.fresh();
    let shifted = law.dag.op_constant(Op::Shl, word, amount);
    let scaled = law.dag.op_constant(Op::Mul, word, 1 << amount);
    law.equate(Op::Xor, shifted, scaled);
    law.into_claim()
}

struct Translation<'a> {
    claim: &'a Claim,
    mixed: &'a Mixed,
    laws: Vec<Claim>,
    bitwise: Equations,
    ring: Equations,
    /// Each node's term in `ring`.
    terms: IdMap<Id>,
    trees: FxHashMap<Bitwise, Id>,
    sums: FxHashMap<(Conjunction, Bitwise), Id>,
}

impl Translation<'_> {
    /// The function's decision tree in `bitwise`.
    fn tree_term(&mut self, function: &Bitwise) -> Id {
        if let Some(&known) = self.trees.get(function) {
            return known;
        }
        let term = match tree(function) {
            Tree::Zero => self.bitwise.dag.truth(false),
            Tree::Ones => self.bitwise.dag.truth(true),
            Tree::Branch { leaf, yes, no } => {
                let test = self.bitwise.variable(Conjunction::of(leaf));
                let [yes, no] = [self.tree_term(&yes), self.tree_term(&no)];
                self.bitwise.branch(test, yes, no)
            }
        };
        self.trees.insert(function.clone(), term);
        term
    }

    /// A conjunction in `ring`. `None` if a leaf has no term yet, which would make the argument circular.
    fn conjunction(&mut self, conjunction: Conjunction) -> Option<Id> {
        if conjunction == Conjunction::EMPTY {
            return Some(self.ring.dag.constant(self.claim.width(), u128::MAX));
        }
        match conjunction.only_leaf() {
            Some(leaf) => self.terms.get(&self.mixed.leaf_term(leaf)).copied(),
            None => Some(self.ring.variable(conjunction)),
        }
    }

    /// The and of `context` with the function's tree, as the sum in `ring` that [`branch_law`] makes of it.
    fn sum(&mut self, context: Conjunction, function: Bitwise) -> Option<Id> {
        let key = (context, function);
        if let Some(&known) = self.sums.get(&key) {
            return Some(known);
        }
        let term = match tree(&key.1) {
            Tree::Zero => self.ring.dag.constant(self.claim.width(), 0),
            Tree::Ones => self.conjunction(context)?,
            Tree::Branch { leaf, yes, no } => {
                let narrowed = context.and(Conjunction::of(leaf));
                let gained = [self.sum(narrowed, yes)?, self.sum(context, no.clone())?];
                let lost = self.sum(narrowed, no)?;
                let gained = self.ring.dag.op(Op::Add, &gained);
                self.ring.dag.op(Op::Sub, &[gained, lost])
            }
        };
        self.sums.insert(key, term);
        Some(term)
    }

    fn bitwise_term(&mut self, id: Id) -> Option<Id> {
        let node = self.claim.dag[id];
        let mut operand_trees = Vec::new();
        for &operand in node.args() {
            let function = self.mixed.function(operand)?;
            let guess = self.sum(Conjunction::EMPTY, function.clone())?;
            self.ring.equate(Op::Sub, self.terms[&operand], guess);
            operand_trees.push(self.tree_term(function));
        }
        let function = self.mixed.function(id)?;
        let result = self.bitwise.dag.op(node.op, &operand_trees);
        let tree = self.tree_term(function);
        self.bitwise.equate(Op::Xor, result, tree);
        self.sum(Conjunction::EMPTY, function.clone())
    }

    fn term(&mut self, id: Id) -> Option<Id> {
        let node = self.claim.dag[id];
        match (self.mixed.reading(id)?, node.op) {
            (Reading::Bitwise, Op::And | Op::Or | Op::Xor) => self.bitwise_term(id),
            (Reading::Arithmetic, Op::Const | Op::Add | Op::Sub | Op::Mul) => {
                Some(self.ring.dag.add(node.map(|arg| self.terms[&arg])))
            }
            (Reading::Arithmetic, Op::Shl) => {
                let amount = self.claim.dag[node.operands[1]].constant()?;
                self.laws.push(shift_law(node.width, amount));
                Some(self.ring.dag.op_constant(Op::Mul, self.terms[&node.operands[0]], 1 << amount))
            }
            _ => Some(self.ring.fresh()),
        }
    }
}

/// `mixed` holds the normal forms of the left side and then of the right.
pub(in crate::prove) fn obligations(claim: &Claim, mixed: &Mixed) -> Option<Obligations> {
    let mut translation = Translation {
        claim,
        mixed,
        laws: Vec::new(),
        bitwise: Equations::new(Width::BOOL),
        ring: Equations::new(claim.width()),
        terms: IdMap::default(),
        trees: FxHashMap::default(),
        sums: FxHashMap::default(),
    };
    for side in [claim.left, claim.right] {
        for id in claim.dag.cone_until(&[side], |id| !Mixed::understands(&claim.dag, id)) {
            if !translation.terms.contains_key(&id) {
                let term = translation.term(id)?;
                translation.terms.insert(id, term);
            }
        }
    }
    let Translation { mut laws, bitwise, mut ring, terms, trees, .. } = translation;
    if !trees.is_empty() {
        laws.push(branch_law(claim.width()));
    }
    ring.equate(Op::Sub, terms[&claim.left], terms[&claim.right]);
    Some(Obligations { laws, bitwise: bitwise.into_claim(), ring: ring.into_claim() })
}
