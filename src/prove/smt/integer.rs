//! A claim's polynomials, as queries over the integers.
//!
//! Nothing about the polynomials is taken on trust. The atoms are only *defined*, in ways that some value always meets.
//! Then, node by node, Z3 checks that the operator's meaning on the operands' polynomials is the node's polynomial, and
//! that the bounds hold. By induction each polynomial is its node's value. That is the [`steps`] query. The
//! [`conclusion`] takes the bounds as known, and asks whether the two sides can differ.

use super::products::{Products, number, within};
use super::{Query, Strategy};
use crate::algebra::{Atom, Polynomial};
use crate::ir::{Id, Op};
use crate::prove::native::integer::{Bounds, Definition, Derivation, Field, Hint, Integers, power};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use std::fmt::Write;

/// How many factors a quotient is compared with, and how many terms each may have.
const MAX_FACTORS: usize = 6;
const MAX_FACTOR_TERMS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// True by the meaning of an operator, or by an assumption, once all that comes before it is.
    Premise,
    /// To be checked, and of use to the conclusion.
    Bound,
    /// Only to be checked.
    Step,
}

struct Writer<'a> {
    integers: &'a Integers<'a>,
    products: Products<'a>,
    formulas: Vec<(Role, String)>,
    seen: FxHashSet<String>,
    writes_steps: bool,
}

/// The signed reading of an unsigned term.
fn signed(term: &str, width: u32) -> String {
    format!("(ite (< {term} {}) {term} (- {term} {}))", power(width - 1), power(width))
}

/// What a shift by `amount` multiplies or divides by. Z3 is told only its bounds.
fn shift_factor(amount: &str, width: u32) -> String {
    format!("(shift_factor {amount} {width})")
}

fn congruent(a: &str, b: &str, width: u32) -> String {
    format!("(= 0 (mod (- {a} {b}) {}))", power(width))
}

/// That `quotient` is `dividend / 2^bits`, rounded down.
fn is_shifted(quotient: &str, dividend: &str, bits: u32) -> String {
    within(&format!("(- {dividend} (* {} {quotient}))", power(bits)), &Bounds::unsigned(bits))
}

impl<'a> Writer<'a> {
    fn new(integers: &'a Integers<'a>, writes_steps: bool) -> Self {
        let products = Products::new(&integers.atoms);
        let mut writer = Writer { integers, products, formulas: Vec::new(), seen: FxHashSet::default(), writes_steps };
        let mut atom_count = 0;
        for id in integers.claim.cone() {
            let end = integers.nodes[&id].atom_count;
            writer.node(id, (atom_count..end).map(Atom::new));
            atom_count = end;
        }
        writer
    }

    fn state(&mut self, role: Role, formula: String) {
        if self.seen.insert(formula.clone()) {
            self.formulas.push((role, formula));
        }
    }

    fn value(&mut self, id: Id) -> String {
        self.products.text(&self.integers.value(id).polynomial)
    }

    fn node(&mut self, id: Id, new_atoms: impl Iterator<Item = Atom>) {
        let integers = self.integers;
        let encoded = &integers.nodes[&id];
        if let Some(derivation) = &encoded.derivation {
            self.premises(id, derivation);
        }
        for atom in new_atoms {
            let data = &integers.atoms.all[atom];
            self.state(Role::Bound, within(&atom.to_string(), &data.bounds));
        }
        if self.writes_steps
            && let Some(derivation) = &encoded.derivation
        {
            self.steps(id, derivation);
        }
        let value = self.value(id);
        if let Some(bounds) = integers.assumed_bounds.get(&id) {
            self.state(Role::Premise, within(&value, bounds));
        }
        self.state(Role::Bound, within(&value, &encoded.value.bounds));
    }

    /// What is given of an operation, or helps with its product.
    fn premises(&mut self, id: Id, derivation: &Derivation) {
        let integers = self.integers;
        let node = &integers.claim.dag[id];
        let unsigned = Bounds::unsigned(node.width.bits());
        if matches!(node.op, Op::Mul | Op::UMulO) && integers.claim.with_constant(id).is_none() {
            let [a, b] = [integers.operand(id, 0), integers.operand(id, 1)];
            self.products.describe_product(&a.polynomial, &b.polynomial);
            let [a_text, b_text] = [self.products.text(&a.polynomial), self.products.text(&b.polynomial)];
            self.products.state_bounds(&a_text, &a.bounds, &b_text, &b.bounds);
        }
        if let Hint::Power(factor) = &derivation.hint {
            let width = node.width.bits();
            let bounds = Bounds::new(1, power(width));
            let amount = self.value(node.operands[1]);
            self.state(Role::Premise, within(&shift_factor(&amount, width), &bounds));
            let [shifted, factor] = [self.value(node.operands[0]), self.products.text(factor)];
            self.products.state_bounds(&shifted, &integers.value(node.operands[0]).bounds, &factor, &bounds);
        }
        if integers.is_assumed_to_fit(id) {
            let [a, b] = [self.value(node.operands[0]), self.value(node.operands[1])];
            self.state(Role::Premise, within(&format!("(* {a} {b})"), &unsigned));
        }
        if node.op.is_bitwise() && node.width.bits() > 1 && matches!(derivation.hint, Hint::None) {
            let [a, b] = [self.value(node.operands[0]), self.value(node.operands[1])];
            let both = format!("(band {a} {b})");
            let either = format!("(- (+ {a} {b}) {both})");
            let bounds = format!("(<= 0 {both} {a}) (<= {both} {b}) (<= {either} {})", unsigned.high);
            self.state(Role::Premise, format!("(and (= {both} (band {b} {a})) {bounds})"));
        }
    }

    /// That the node's polynomial is its value, if its operands' are theirs.
    fn steps(&mut self, id: Id, derivation: &Derivation) {
        let width = self.integers.claim.dag[id].width.bits();
        let unwrapped = self.products.text(&derivation.unwrapped.polynomial);
        let meaning = self.meaning(id, &derivation.hint, &unwrapped);
        self.state(Role::Step, meaning);
        if derivation.unwrapped.polynomial.as_constant().is_none() {
            self.state(Role::Step, within(&unwrapped, &derivation.unwrapped.bounds));
        }
        let value = self.value(id);
        if value != unwrapped {
            self.state(Role::Step, congruent(&value, &unwrapped, width));
        }
        self.state(Role::Step, within(&value, &Bounds::unsigned(width)));
    }

    /// An operand of an operation that wraps, which may be any term that is congruent to it.
    fn wrapping_operand(&mut self, id: Id, position: usize) -> String {
        let operand = self.integers.claim.dag[id].operands[position];
        let taken = self.products.text(&self.integers.operand(id, position).polynomial);
        let value = self.value(operand);
        if taken != value {
            self.state(Role::Step, congruent(&taken, &value, self.integers.claim.dag[operand].width.bits()));
        }
        taken
    }

    /// A formula that holds only if `result` is congruent to the node's value.
    fn meaning(&mut self, id: Id, hint: &Hint, result: &str) -> String {
        let dag = &self.integers.claim.dag;
        let node = &dag[id];
        let width = dag.operand_width(node).bits();
        let wraps = matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Trunc);
        let operands: Vec<String> = (0..node.op.arity())
            .map(|at| if wraps { self.wrapping_operand(id, at) } else { self.value(node.operands[at]) })
            .collect();
        let is = |term: String| format!("(= {result} {term})");
        let is_truth_of = |condition: String| is(format!("(ite {condition} 1 0)"));
        match (node.op, &operands[..], hint) {
            (Op::Const, ..) => is(node.imm.to_string()),
            (Op::ZExt | Op::Trunc, [a], _) => is(a.clone()),
            (Op::SExt, [a], _) => is(signed(a, width)),
            (Op::Add, [a, b], _) => is(format!("(+ {a} {b})")),
            (Op::Sub, [a, b], _) => is(format!("(- {a} {b})")),
            (Op::Mul, [a, b], _) => is(format!("(* {a} {b})")),
            (Op::UDiv, [a, b], _) => {
                let rest = format!("(- {a} (* {b} {result}))");
                format!("(ite (= {b} 0) {} (<= 0 {rest} (- {b} 1)))", is((power(width) - 1u8).to_string()))
            }
            (Op::URem, [a, b], Hint::Quotient(quotient)) => {
                let rest = format!("(- {a} (* {b} {}))", self.products.text(quotient));
                format!("(and {} (or (= {b} 0) (<= 0 {result} (- {b} 1))))", is(rest))
            }
            (Op::And, [a, b], _) => is(self.and(a, b, id, hint)),
            (Op::Or, [a, b], _) => is(format!("(- (+ {a} {b}) {})", self.and(a, b, id, hint))),
            (Op::Xor, [a, b], _) => is(format!("(- (+ {a} {b}) (* 2 {}))", self.and(a, b, id, hint))),
            (Op::Shl | Op::LShr, [a, amount], Hint::Power(factor)) => {
                let factor = self.products.text(factor);
                self.state(Role::Step, format!("(= {factor} {})", shift_factor(amount, width)));
                match node.op {
                    Op::Shl => is(format!("(* {a} {factor})")),
                    _ => format!("(<= 0 (- {a} (* {factor} {result})) (- {factor} 1))"),
                }
            }
            (Op::Shl | Op::LShr | Op::AShr, [a, _], _) => match self.constant(node.operands[1]) {
                Some(amount) => {
                    let amount = amount.min(width.into()) as u32;
                    match node.op {
                        Op::Shl => is(format!("(* {} {a})", power(amount))),
                        Op::LShr => is_shifted(result, a, amount),
                        _ => is_shifted(result, &signed(a, width), amount),
                    }
                }
                None => "false".into(),
            },
            (Op::Eq, [a, b], _) => is_truth_of(format!("(= {a} {b})")),
            (Op::Ult, [a, b], _) => is_truth_of(format!("(< {a} {b})")),
            (Op::Slt, [a, b], _) => is_truth_of(format!("(< {} {})", signed(a, width), signed(b, width))),
            (Op::Select, [condition, yes, no], _) => is(format!("(ite (= {condition} 1) {yes} {no})")),
            (Op::Ctpop, [a], Hint::Fields { fields, .. }) if fields.len() == width as usize => {
                is(format!("(+ 0 {})", self.fields(a, fields, width).join(" ")))
            }
            (Op::UMulO, [a, b], _) => is_truth_of(format!("(<= {} (* {a} {b}))", power(width))),
            (Op::SMulO, [a, b], _) => {
                let product = format!("(* {} {})", signed(a, width), signed(b, width));
                is_truth_of(format!("(not {})", within(&product, &Bounds::signed(width))))
            }
            _ => "false".into(),
        }
    }

    fn constant(&self, id: Id) -> Option<u128> {
        self.integers.value(id).polynomial.as_constant()?.try_into().ok()
    }

    /// Checks that `fields` are the digits of `word`, and returns their terms.
    fn fields(&mut self, word: &str, fields: &[Field], width: u32) -> Vec<String> {
        let mut terms = Vec::new();
        let mut bounds = String::new();
        let mut sum = String::new();
        let mut covered = 0;
        for field in fields {
            assert!(field.start == covered && field.start < field.end, "fields lie side by side");
            covered = field.end;
            let term = self.products.text(&field.value.polynomial);
            bounds += &within(&term, &Bounds::unsigned(field.end - field.start));
            let _ = write!(sum, " (* {} {term})", power(field.start));
            terms.push(term);
        }
        assert_eq!(covered, width, "fields cover their word");
        self.state(Role::Step, format!("(and (= {word} (+ 0{sum})) {bounds})"));
        terms
    }

    /// The bitwise and of a node's operands.
    fn and(&mut self, a: &str, b: &str, id: Id, hint: &Hint) -> String {
        let node = &self.integers.claim.dag[id];
        let width = node.width.bits();
        let Hint::Fields { operand, fields } = hint else {
            return if width == 1 { format!("(ite (= (+ {a} {b}) 2) 1 0)") } else { format!("(band {a} {b})") };
        };
        let terms = self.fields([a, b][*operand], fields, width);
        let mut mask = 0.into();
        let mut sum = String::new();
        let guessed_mask = self.constant(node.operands[1 - operand]).unwrap_or(0);
        for (field, term) in fields.iter().zip(terms) {
            if guessed_mask >> field.start & 1 == 1 {
                mask += power(field.end) - power(field.start);
                let _ = write!(sum, " (* {} {term})", power(field.start));
            }
        }
        // The fields that are kept must be just the bits of the other operand.
        self.state(Role::Step, format!("(= {} {})", [a, b][1 - operand], number(&mask)));
        format!("(+ 0 0{sum})")
    }

    fn definition(&mut self, atom: Atom) -> String {
        let own = Polynomial::atom(atom);
        let products = &mut self.products;
        let data = &self.integers.atoms.all[atom];
        match &data.definition {
            // A free node is any value of its width, and so its lanes are any values of theirs.
            Definition::Lane { .. } => within(&atom.to_string(), &data.bounds),
            Definition::Floor { dividend, divisor } => {
                format!("(<= 0 (- {} (* {divisor} {atom})) {})", products.text(dividend), divisor - 1)
            }
            Definition::IsNegative(value) => format!("(= {atom} (ite (< {} 0) 1 0))", products.text(value)),
            Definition::IsZero(value) => format!("(= {atom} (ite (= {} 0) 1 0))", products.text(value)),
            Definition::Power { amount, width } => {
                format!("(= {atom} {})", shift_factor(&products.text(amount), *width))
            }
            Definition::And(a, b) => format!("(= {atom} (band {} {}))", products.text(a), products.text(b)),
            Definition::Quotient { dividend, divisor } => {
                let rest = format!("(- {} {})", products.text(dividend), products.times(divisor, &own));
                let one = Polynomial::constant(1);
                // These two bound the quotient by 0 and by the dividend.
                products.state_sign(&divisor.minus(&one), &own);
                products.state_sign(divisor, &Polynomial::constant(-1).minus(&own));
                let divisor = products.text(divisor);
                format!("(ite (<= {divisor} 0) (= {atom} 0) (<= 0 {rest} (- {divisor} 1)))")
            }
        }
    }

    /// The small terms that a quotient may be equal to, the likeliest first.
    fn factors(&self) -> Vec<Polynomial> {
        let claim = self.integers.claim;
        let products = claim.cone().into_iter().filter(|&id| matches!(claim.dag[id].op, Op::Mul | Op::UMulO));
        let operands =
            products.flat_map(|id| claim.dag[id].args()).map(|&id| self.integers.value(id).polynomial.clone());
        let atoms = self.products.monomials.iter().flatten().filter(|&&atom| !self.integers.atoms.is_bit(atom));
        let mut factors = Vec::new();
        let is_quotient =
            |atom: &Atom| matches!(self.integers.atoms.all[*atom].definition, Definition::Quotient { .. });
        let quotients = self.integers.atoms.all.keys().filter(is_quotient).map(Polynomial::atom);
        let magnitudes = self.integers.magnitudes.iter().cloned();
        for factor in magnitudes.chain(quotients).chain(operands).chain(atoms.map(|&atom| Polynomial::atom(atom))) {
            if factor.term_count() <= MAX_FACTOR_TERMS && !factors.contains(&factor) {
                factors.push(factor);
            }
        }
        factors
    }

    /// Multiplies what is known of each quotient by the claim's factors. That settles tests for overflow, and
    /// remainders that are taken by a reciprocal, without a search over products.
    fn relate_quotients_to_factors(&mut self) {
        let factors = self.factors();
        let one = Polynomial::constant(1);
        for (atom, data) in &self.integers.atoms.all {
            let Definition::Quotient { dividend, divisor } = &data.definition else { continue };
            let quotient = Polynomial::atom(atom);
            let remainder = dividend.minus(&divisor.times(&quotient, |_| false));
            let others = factors.iter().filter(|&factor| factor != divisor && *factor != quotient);
            for factor in others.take(MAX_FACTORS) {
                // A factor is below, at or above the quotient, and its product with the divisor goes with it.
                for excess in [factor.minus(&quotient), quotient.minus(factor)] {
                    self.products.state_sign(&excess, divisor);
                    self.products.state_sign(&excess.minus(&one), divisor);
                }
                let scaled = remainder.times(factor, |_| false);
                if scaled.terms().all(|(monomial, _)| monomial.len() < 2 || self.products.monomials.contains(monomial))
                {
                    self.products.state_sign(&remainder, factor);
                    self.products.state_sign(&divisor.minus(&one).minus(&remainder), factor);
                }
            }
        }
    }

    /// The query that asserts `goal` along with the definitions and the facts about products.
    fn query(mut self, goal: &str, strategy: Strategy) -> Query {
        let atoms = &self.integers.atoms.all;
        let definitions: Vec<String> = atoms.keys().map(|atom| self.definition(atom)).collect();
        let mut text = String::from("(declare-fun band (Int Int) Int)\n(declare-fun shift_factor (Int Int) Int)\n");
        for atom in atoms.keys() {
            let _ = writeln!(text, "(declare-const {atom} Int)");
        }
        for sum in &self.products.named_sums {
            let _ = writeln!(text, "{sum}");
        }
        for formula in definitions.iter().chain(&self.products.facts) {
            let _ = writeln!(text, "(assert {formula})");
        }
        let _ = writeln!(text, "(assert {goal})");
        Query { text, strategy, variables: Vec::new() }
    }
}

/// Unsatisfiable only if each polynomial is its node's value, with its bounds; and, where the sides coincide, only if
/// the claim holds.
pub(in crate::prove) fn steps(integers: &Integers) -> Query {
    let claim = integers.claim;
    let mut writer = Writer::new(integers, true);
    let [left, right] = [writer.value(claim.left), writer.value(claim.right)];
    let residue = writer.products.text(&integers.residue());
    writer.state(Role::Step, congruent(&format!("(- {left} {right})"), &residue, claim.width().bits()));
    if integers.sides_coincide() && !integers.residue().is_zero() {
        writer.state(Role::Step, format!("(= {left} {right})"));
    }
    // Either the first formula fails, or it holds and a later one is the first to fail.
    let mut goal = String::new();
    let mut open = 0;
    for (role, formula) in &writer.formulas {
        if *role == Role::Premise {
            let _ = writeln!(goal, "(and {formula}");
            open += 1;
        } else {
            let _ = writeln!(goal, "(or (not {formula})");
            let _ = writeln!(goal, " (and {formula}");
            open += 2;
        }
    }
    goal += "false";
    goal += &")".repeat(open);
    writer.query(&goal, Strategy::Intervals)
}

/// Unsatisfiable only if the claim holds, given that each polynomial is its node's value.
pub(in crate::prove) fn conclusion(integers: &Integers) -> Query {
    let claim = integers.claim;
    let mut writer = Writer::new(integers, false);
    for &assumption in &claim.assumed {
        let value = writer.value(assumption);
        writer.state(Role::Premise, format!("(= {value} 1)"));
    }
    let [left, right] = [writer.value(claim.left), writer.value(claim.right)];
    let residue = writer.products.text(&integers.residue());
    writer.relate_quotients_to_factors();
    let known: Vec<&str> = writer.formulas.iter().map(|(_, formula)| formula.as_str()).collect();
    let goal = format!("(and\n{}\n(distinct {left} {right}) (distinct {residue} 0))", known.join("\n"));
    writer.query(&goal, Strategy::Integers)
}
