//! A normal form for mixed boolean-arithmetic, with products and to any depth.
//!
//! Invariant: each term equals its polynomial, when every variable of that is the bitwise and of its leaves. A leaf is
//! an *opaque* term, such as an input or a right shift, or a *compound* one: arithmetic under a bitwise operator.
//! Compound leaves are known by their polynomials, so two spellings of one value are one leaf. Alone, a compound leaf is
//! always written out as its polynomial, which is how `(s | y) + (s & y)` with `s = a + b` comes to `a + b + y`.
//!
//! Equal polynomials mean equal terms. The converse fails, since leaves may depend on one another.

use super::{Bitwise, Conjunction, Leaf, MAX_DEGREE, Modular};
use crate::ir::{Dag, Id, IdMap, Op, Width};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// A product that takes more multiplications of terms than this is left opaque.
const MAX_PRODUCT_SIZE: usize = 20_000;
/// In how many ways an arithmetic term is tried as a bitwise function before it becomes a leaf.
const MAX_GUESSES: usize = 120;
/// Making one term takes as long as copying this many in a guess.
const COPIES_PER_TERM: usize = 4;

/// How a node's polynomial was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Opaque,
    /// From the polynomials of its operands.
    Arithmetic,
    /// From the bitwise functions of its operands.
    Bitwise,
}

struct Term {
    reading: Reading,
    polynomial: Modular,
    /// Known for bitwise operations and for their operands.
    function: Option<Bitwise>,
}

struct LeafTerm {
    id: Id,
    polynomial: Modular,
    is_compound: bool,
}

/// The normal forms of some terms of one width and one DAG.
pub(crate) struct Mixed {
    width: Width,
    leaves: PrimaryMap<Leaf, LeafTerm>,
    terms: IdMap<Term>,
    /// The polynomials that are known to be bitwise functions.
    functions: FxHashMap<Modular, Bitwise>,
    /// How many terms of polynomials may be made, and how many have been.
    fuel: usize,
    made: usize,
    /// How many terms the guesses have copied.
    copied: Cell<usize>,
}

impl Mixed {
    pub fn new(width: Width, fuel: usize) -> Mixed {
        Mixed {
            width,
            leaves: PrimaryMap::new(),
            terms: IdMap::default(),
            functions: FxHashMap::default(),
            fuel,
            made: 0,
            copied: Cell::new(0),
        }
    }

    /// Whether the normal form looks inside a node.
    pub fn understands(dag: &Dag, id: Id) -> bool {
        let node = &dag[id];
        match node.op {
            Op::Const | Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => true,
            Op::Shl => dag[node.operands[1]].constant().is_some_and(|amount| amount < node.width.value()),
            _ => false,
        }
    }

    /// The polynomial of a term, or `None` if there are too many leaves or the fuel is spent.
    pub fn add(&mut self, dag: &Dag, root: Id) -> Option<&Modular> {
        let cone = dag.cone_until(&[root], |id| self.terms.contains_key(&id) || !Mixed::understands(dag, id));
        for id in cone {
            if self.terms.contains_key(&id) {
                continue;
            }
            let term = match self.operation(dag, id) {
                Some(term) => term,
                None => self.opaque(id)?,
            };
            self.burn(1 + term.polynomial.term_count())?;
            self.terms.insert(id, term);
        }
        Some(self.polynomial(root))
    }

    /// `None` if there is no fuel for so many terms.
    fn burn(&mut self, terms: usize) -> Option<()> {
        if self.made + terms > self.fuel {
            return None;
        }
        self.made += terms;
        Some(())
    }

    /// The work so far, counted in terms that were made. Each takes about a microsecond.
    pub fn work(&self) -> u64 {
        (self.made + self.copied.get() / COPIES_PER_TERM) as u64
    }

    /// Of a node that has been added.
    pub fn polynomial(&self, id: Id) -> &Modular {
        &self.terms[&id].polynomial
    }

    pub fn reading(&self, id: Id) -> Option<Reading> {
        Some(self.terms.get(&id)?.reading)
    }

    /// Of a bitwise operation, or of an operand of one.
    pub fn function(&self, id: Id) -> Option<&Bitwise> {
        self.terms.get(&id)?.function.as_ref()
    }

    pub fn leaf_term(&self, leaf: Leaf) -> Id {
        self.leaves[leaf].id
    }

    fn operation(&mut self, dag: &Dag, id: Id) -> Option<Term> {
        if !Mixed::understands(dag, id) {
            return None;
        }
        let node = &dag[id];
        let [a, b, _] = node.operands;
        let polynomial = match node.op {
            Op::Const => Modular::word(self.width, node.imm),
            Op::Add => self.polynomial(a).clone().plus(1u8, self.polynomial(b)),
            Op::Sub => self.polynomial(a).minus(self.polynomial(b)),
            Op::Shl => Modular::zero(self.width).plus(1u128 << dag[b].imm, self.polynomial(a)),
            Op::Mul => self.product(a, b)?,
            op => return self.bitwise_operation(op, a, b),
        };
        Some(Term { reading: Reading::Arithmetic, polynomial, function: None })
    }

    fn product(&mut self, a: Id, b: Id) -> Option<Modular> {
        let size = self.polynomial(a).term_count() * self.polynomial(b).term_count();
        let degree = self.polynomial(a).degree() + self.polynomial(b).degree();
        if size > MAX_PRODUCT_SIZE || degree > MAX_DEGREE {
            return None;
        }
        self.burn(size)?;
        Some(self.polynomial(a).times(self.polynomial(b)))
    }

    fn bitwise_operation(&mut self, op: Op, a: Id, b: Id) -> Option<Term> {
        let left = self.read_as_function(a)?;
        let right = self.read_as_function(b)?;
        let function = left.apply(op, &right)?;
        let polynomial = self.written_out(&function);
        self.remember(&function);
        Some(Term { reading: Reading::Bitwise, polynomial, function: Some(function) })
    }

    fn opaque(&mut self, id: Id) -> Option<Term> {
        let leaf = self.next_leaf()?;
        let polynomial = Modular::conjunction(self.width, Conjunction::of(leaf));
        self.leaves.push(LeafTerm { id, polynomial: polynomial.clone(), is_compound: false });
        Some(Term { reading: Reading::Opaque, polynomial, function: Some(Bitwise::leaf(leaf)) })
    }

    fn next_leaf(&self) -> Option<Leaf> {
        if self.leaves.len() < Conjunction::CAPACITY { Some(self.leaves.next_key()) } else { None }
    }

    /// The polynomial of a bitwise function.
    pub fn written_out(&self, function: &Bitwise) -> Modular {
        let mut sum = Modular::zero(self.width);
        for (conjunction, coefficient) in function.terms() {
            let factor = self.width.wrap(coefficient.into());
            sum = match conjunction.only_leaf() {
                Some(leaf) => sum.plus(factor, &self.leaves[leaf].polynomial),
                None => sum.plus(factor, &Modular::conjunction(self.width, conjunction)),
            };
        }
        sum
    }

    fn remember(&mut self, function: &Bitwise) {
        // Without a compound leaf, the polynomial shows the function plainly.
        if function.support().leaves().any(|leaf| self.leaves[leaf].is_compound) {
            for function in [function.clone(), function.complement()] {
                self.functions.entry(self.written_out(&function)).or_insert(function);
            }
        }
    }

    /// An operand of a bitwise operator as a function of leaves. If it is none, it becomes a leaf itself.
    fn read_as_function(&mut self, id: Id) -> Option<Bitwise> {
        if let Some(function) = self.function(id) {
            return Some(function.clone());
        }
        let polynomial = self.polynomial(id).clone();
        let function = match self.recognize(&polynomial) {
            Some(function) => function,
            None => {
                let function = Bitwise::leaf(self.next_leaf()?);
                self.leaves.push(LeafTerm { id, polynomial, is_compound: true });
                self.remember(&function);
                function
            }
        };
        self.terms.get_mut(&id)?.function = Some(function.clone());
        Some(function)
    }

    /// The bitwise function of the leaves that has this polynomial, if one is found.
    fn recognize(&self, polynomial: &Modular) -> Option<Bitwise> {
        if let Some(function) = self.functions.get(polynomial) {
            return Some(function.clone());
        }
        self.sums(polynomial).find_map(Bitwise::from_sum)
    }

    /// Ways to write a polynomial as a sum of conjunctions.
    ///
    /// Lone compound leaves have been written out, so they must be guessed back. One that matters to a bitwise function
    /// shows in some larger conjunction, and alone its coefficient is 0, 1 or -1. A leaf's polynomial names only older
    /// leaves, so the newest is guessed first.
    pub fn sums(&self, polynomial: &Modular) -> impl Iterator<Item = Vec<(Conjunction, i128)>> {
        struct Guess {
            lone_leaves: Vec<(Conjunction, i128)>,
            rest: Modular,
            /// Only leaves older than this are still open.
            bound: Leaf,
        }
        let mut pending =
            vec![Guess { lone_leaves: Vec::new(), rest: polynomial.clone(), bound: self.leaves.next_key() }];
        let attempts = std::iter::from_fn(move || {
            let Guess { lone_leaves, rest, bound } = pending.pop()?;
            let Some(leaf) = self.newest_compound_leaf(&rest, bound) else {
                return Some(rest.as_sum().map(|sum| [sum, lone_leaves].concat()));
            };
            for coefficient in [0, -1, 1] {
                let rest = rest.clone().plus(self.width.wrap(-coefficient), &self.leaves[leaf].polynomial);
                self.copied.set(self.copied.get() + rest.term_count());
                let lone_leaves = [&lone_leaves[..], &[(Conjunction::of(leaf), coefficient)]].concat();
                pending.push(Guess { lone_leaves, rest, bound: leaf });
            }
            Some(None)
        });
        attempts.take(MAX_GUESSES).flatten()
    }

    /// The newest compound leaf before `bound` that the linear terms of a polynomial name.
    fn newest_compound_leaf(&self, polynomial: &Modular, bound: Leaf) -> Option<Leaf> {
        let mut named = Conjunction::EMPTY;
        for (product, _) in polynomial.terms() {
            if let [conjunction] = product[..] {
                named = named.and(conjunction);
            }
        }
        named.leaves().rev().find(|&leaf| leaf < bound && self.leaves[leaf].is_compound)
    }
}
