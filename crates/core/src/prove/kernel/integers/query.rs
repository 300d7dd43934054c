//! The meaning of each operator over the integers, and the queries that hold a certificate to it.

use super::certificate::{Atom, Bounded, Certificate, Definition, Derivation, Ending, Field, Hint, ProductLaw, Term};
use crate::ir::{Id, IdMap, Op};
use crate::prove::Claim;
use crate::prove::kernel::strategy::Strategy;
use crate::prove::kernel::z3::Query;
use num_bigint::{BigInt, Sign};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// True by the meaning of an operator, or by an assumption, once all that comes before it is.
    Premise,
    /// To be checked, and of use to the search.
    Bound,
    /// Only to be checked.
    Step,
}

struct Encoder<'a> {
    certificate: &'a Certificate,
    goal: &'a Claim,
    /// Of each node so far.
    values: IdMap<String>,
    /// The assumptions that are to be stated as soon as their operands have values.
    waiting: Vec<Id>,
    declarations: String,
    named: BTreeSet<Term>,
    formulas: Vec<(Role, String)>,
    seen: FxHashSet<(bool, String)>,
}

fn power(bits: u32) -> BigInt {
    BigInt::from(1) << bits
}

fn number(value: &BigInt) -> String {
    if value.sign() == Sign::Minus { format!("(- {})", -value) } else { value.to_string() }
}

fn is_unsigned(term: &str, bits: u32) -> String {
    format!("(<= 0 {term} {})", power(bits) - 1)
}

/// The signed reading of an unsigned term.
fn signed(term: &str, width: u32) -> String {
    format!("(ite (< {term} {}) {term} (- {term} {}))", power(width - 1), power(width))
}

fn congruent(a: &str, b: &str, width: u32) -> String {
    format!("(= 0 (mod (- {a} {b}) {}))", power(width))
}

/// That `quotient` is `dividend / divisor`, rounded down.
fn is_quotient(quotient: &str, dividend: &str, divisor: &str) -> String {
    format!("(<= 0 (- {dividend} (* {divisor} {quotient})) (- {divisor} 1))")
}

fn sign_law(a: &str, b: &str) -> String {
    format!("(=> (and (<= 0 {a}) (<= 0 {b})) (<= 0 (* {a} {b})))")
}

/// When an operator that gives a truth value is true.
fn condition(op: Op, a: &str, b: &str, width: u32) -> Option<String> {
    Some(match op {
        Op::Eq => format!("(= {a} {b})"),
        Op::Ult => format!("(< {a} {b})"),
        Op::Slt => format!("(< {} {})", signed(a, width), signed(b, width)),
        Op::UMulO => format!("(<= {} (* {a} {b}))", power(width)),
        Op::SMulO => {
            let half = power(width - 1);
            format!("(not (<= (- {half}) (* {} {}) (- {half} 1)))", signed(a, width), signed(b, width))
        }
        _ => return None,
    })
}

impl Encoder<'_> {
    fn state(&mut self, role: Role, formula: String) {
        if self.seen.insert((role == Role::Step, formula.clone())) {
            self.formulas.push((role, formula));
        }
    }

    /// A long sum is written once, and then goes by its name.
    fn text(&mut self, term: Term) -> Option<String> {
        let product = |(coefficient, atoms): &(BigInt, Vec<Atom>)| match &atoms[..] {
            [] => number(coefficient),
            [atom] if *coefficient == 1.into() => atom.to_string(),
            _ => atoms.iter().fold(format!("(* {}", number(coefficient)), |text, atom| format!("{text} {atom}")) + ")",
        };
        match &self.certificate.terms.get(term)?[..] {
            [] => Some("0".into()),
            [only] => Some(product(only)),
            several => {
                if self.named.insert(term) {
                    let products: Vec<String> = several.iter().map(product).collect();
                    let _ = writeln!(self.declarations, "(define-fun {term} () Int (+ {}))", products.join(" "));
                }
                Some(term.to_string())
            }
        }
    }

    fn check_bounds(&mut self, role: Role, Bounded { term, bounds }: &Bounded) -> Option<String> {
        let text = self.text(*term)?;
        self.state(role, format!("(<= {} {text} {})", number(bounds.start()), number(bounds.end())));
        Some(text)
    }

    fn set_value(&mut self, id: Id, value: String) {
        self.values.insert(id, value);
        let (dag, values) = (&self.goal.dag, &self.values);
        let mut premises = Vec::new();
        self.waiting.retain(|&assumption| {
            let test = &dag[dag.complemented(assumption).unwrap_or(assumption)];
            let [Some(a), Some(b)] = [0, 1].map(|at| values.get(test.args().get(at)?)) else { return true };
            let holds = condition(test.op, a, b, dag.operand_width(test).bits());
            let is_negated = dag.complemented(assumption).is_some();
            premises.extend(holds.map(|holds| if is_negated { format!("(not {holds})") } else { holds }));
            false
        });
        premises.into_iter().for_each(|premise| self.state(Role::Premise, premise));
    }

    /// Gives a node with no derivation the sum of its fields, and of whatever bits are above those.
    fn leave_free(&mut self, id: Id) {
        let (width, mut sum, mut covered) = (self.goal.dag[id].width.bits(), String::from("(+ 0"), 0);
        for (atom, definition) in &self.certificate.atoms {
            if let &Definition::Field { node, start, end } = definition
                && (node, start) == (id, covered)
                && end <= width
            {
                let _ = write!(sum, " (* {} {atom})", power(start));
                covered = end;
            }
        }
        if covered < width {
            let rest = format!("rest{}", id.index());
            let _ = writeln!(self.declarations, "(declare-const {rest} Int)");
            self.state(Role::Premise, is_unsigned(&rest, width - covered));
            let _ = write!(sum, " (* {} {rest})", power(covered));
        }
        self.set_value(id, sum + ")");
    }

    /// The value of a node that has been encoded, if its polynomial has no atoms.
    fn constant(&self, id: Id) -> Option<u128> {
        self.goal.dag[id].constant().or_else(|| {
            let sum = &self.certificate.terms[self.certificate.nodes[&id].value.term];
            let constants = sum.iter().map(|(coefficient, atoms)| atoms.is_empty().then_some(coefficient));
            constants.sum::<Option<BigInt>>()?.try_into().ok()
        })
    }

    /// Checks that `fields` are the digits of `word`, and returns each with the bit at which it starts.
    fn digits(&mut self, word: &str, fields: &[Field], width: u32) -> Option<Vec<(u32, String)>> {
        let (mut digits, mut bounds, mut sum, mut start) = (Vec::new(), String::new(), String::new(), 0);
        for field in fields {
            (1..=width - start).contains(&field.bits).then_some(())?;
            let term = self.text(field.term)?;
            bounds += &is_unsigned(&term, field.bits);
            let _ = write!(sum, " (* {} {term})", power(start));
            digits.push((start, term));
            start += field.bits;
        }
        self.state(Role::Step, format!("(and (= {word} (+ 0{sum})) {bounds})"));
        (start == width).then_some(digits)
    }

    /// The bitwise and of a node's operands. Of `band`, Z3 is told only a few properties.
    fn and(&mut self, id: Id, [a, b]: [&str; 2], hint: &Hint) -> Option<String> {
        let node = &self.goal.dag[id];
        let width = node.width.bits();
        let &Hint::Fields { operand: at @ (0 | 1), ref fields } = hint else {
            if width == 1 {
                return Some(format!("(ite (= (+ {a} {b}) 2) 1 0)"));
            }
            let both = format!("(band {a} {b})");
            let bounds = format!("(<= 0 {both} {a}) (<= {both} {b}) (<= (- (+ {a} {b}) {both}) {})", power(width) - 1);
            self.state(Role::Premise, format!("(and (= {both} (band {b} {a})) {bounds})"));
            return Some(both);
        };
        // The other operand must be a constant that keeps or clears each field whole.
        let mask = self.constant(node.operands[1 - at])?;
        let mut sum = String::new();
        for ((start, term), field) in self.digits([a, b][at], fields, width)?.into_iter().zip(fields) {
            let ones = u128::MAX >> (128 - field.bits);
            match mask >> start & ones {
                0 => {}
                kept if kept == ones => drop(write!(sum, " (* {} {term})", power(start))),
                _ => return None,
            }
        }
        Some(format!("(+ 0 0{sum})"))
    }

    /// What a shift multiplies or divides by. Of `shift_factor`, Z3 is told only the bounds.
    fn shift_factor(&mut self, amount: Id, width: u32, hint: &Hint) -> Option<String> {
        let &Hint::Power(factor) = hint else {
            return Some(power(self.constant(amount)?.min(width.into()) as u32).to_string());
        };
        let (factor, real) = (self.text(factor)?, format!("(shift_factor {} {width})", self.values[&amount]));
        self.state(Role::Premise, format!("(<= 1 {real} {})", power(width)));
        self.state(Role::Step, format!("(= {factor} {real})"));
        Some(factor)
    }

    /// A formula that holds only if `result` is congruent to the node's value.
    fn meaning(&mut self, id: Id, derivation: &Derivation, result: &str) -> Option<String> {
        let (node, hint) = (self.goal.dag[id], &derivation.hint);
        let width = self.goal.dag.operand_width(&node).bits();
        let mut operands: Vec<String> = node.args().iter().map(|arg| self.values[arg].clone()).collect();
        if matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Trunc) {
            for (operand, &taken) in operands.iter_mut().zip(&derivation.operands) {
                let taken = self.text(taken)?;
                if taken != *operand {
                    self.state(Role::Step, congruent(&taken, operand, width));
                    *operand = taken;
                }
            }
        }
        let is = |term: String| format!("(= {result} {term})");
        Some(match (node.op, &operands[..], hint) {
            (Op::ZExt | Op::Trunc, [a], _) => is(a.clone()),
            (Op::SExt, [a], _) => is(signed(a, width)),
            (Op::Add, [a, b], _) => is(format!("(+ {a} {b})")),
            (Op::Sub, [a, b], _) => is(format!("(- {a} {b})")),
            (Op::Mul, [a, b], _) => is(format!("(* {a} {b})")),
            (Op::UDiv, [a, b], _) => {
                format!("(ite (= {b} 0) {} {})", is((power(width) - 1u8).to_string()), is_quotient(result, a, b))
            }
            (Op::URem, [a, b], &Hint::Quotient(quotient)) => {
                let rest = format!("(- {a} (* {b} {}))", self.text(quotient)?);
                format!("(and {} (or (= {b} 0) (<= 0 {result} (- {b} 1))))", is(rest))
            }
            (Op::And, [a, b], _) => is(self.and(id, [a, b], hint)?),
            (Op::Or, [a, b], _) => is(format!("(- (+ {a} {b}) {})", self.and(id, [a, b], hint)?)),
            (Op::Xor, [a, b], _) => is(format!("(- (+ {a} {b}) (* 2 {}))", self.and(id, [a, b], hint)?)),
            (Op::Shl | Op::LShr | Op::AShr, [a, _], _) => {
                let factor = self.shift_factor(node.operands[1], width, hint)?;
                match node.op {
                    Op::Shl => is(format!("(* {factor} {a})")),
                    Op::LShr => is_quotient(result, a, &factor),
                    _ => is_quotient(result, &signed(a, width), &factor),
                }
            }
            (Op::Select, [test, yes, no], _) => is(format!("(ite (= {test} 1) {yes} {no})")),
            (Op::Ctpop, [a], Hint::Fields { fields, .. }) if fields.len() == width as usize => {
                let bits: Vec<String> = self.digits(a, fields, width)?.into_iter().map(|(_, bit)| bit).collect();
                is(format!("(+ 0 {})", bits.join(" ")))
            }
            (op, [a, b], _) => is(format!("(ite {} 1 0)", condition(op, a, b, width)?)),
            _ => return None,
        })
    }

    /// That the node's polynomial is its value, if its operands' are theirs.
    fn check_node(&mut self, id: Id) -> Option<()> {
        let (encoding, width) = (self.certificate.nodes.get(&id)?, self.goal.dag[id].width.bits());
        let value = self.text(encoding.value.term)?;
        let (unwrapped, meaning) = match &encoding.derivation {
            Some(derivation) => {
                let unwrapped = self.text(derivation.unwrapped.term)?;
                (unwrapped.clone(), self.meaning(id, derivation, &unwrapped)?)
            }
            None => (value.clone(), format!("(= {value} {})", self.values[&id])),
        };
        for atom in &encoding.atoms {
            self.check_bounds(Role::Bound, atom)?;
        }
        self.state(Role::Step, meaning);
        if let Some(derivation) = &encoding.derivation {
            self.check_bounds(Role::Step, &derivation.unwrapped)?;
        }
        if value != unwrapped {
            self.state(Role::Step, congruent(&value, &unwrapped, width));
        }
        self.state(Role::Step, is_unsigned(&value, width));
        self.set_value(id, value);
        self.check_bounds(Role::Bound, &encoding.value).map(drop)
    }

    /// `None` if it reads an atom that is not earlier, or no value meets it.
    fn definition(&mut self, atom: Atom) -> Option<String> {
        let certificate = self.certificate;
        let mut earlier = |&term: &Term| {
            certificate.terms.get(term)?.iter().flat_map(|(_, atoms)| atoms).all(|&read| read < atom).then_some(())?;
            self.text(term)
        };
        Some(match &certificate.atoms[atom] {
            Definition::Field { start, end, .. } => is_unsigned(&atom.to_string(), end.checked_sub(*start)?.min(128)),
            Definition::Floor { dividend, divisor } if divisor.sign() == Sign::Plus => {
                is_quotient(&atom.to_string(), &earlier(dividend)?, &number(divisor))
            }
            Definition::Floor { .. } => return None,
            Definition::IsNegative(value) => format!("(= {atom} (ite (< {} 0) 1 0))", earlier(value)?),
            Definition::IsZero(value) => format!("(= {atom} (ite (= {} 0) 1 0))", earlier(value)?),
            Definition::Power { amount, width } => format!("(= {atom} (shift_factor {} {width}))", earlier(amount)?),
            Definition::And(a, b) => format!("(= {atom} (band {} {}))", earlier(a)?, earlier(b)?),
            Definition::Quotient { dividend, divisor } => {
                let (dividend, divisor) = (earlier(dividend)?, earlier(divisor)?);
                format!("(ite (<= {divisor} 0) (= {atom} 0) {})", is_quotient(&atom.to_string(), &dividend, &divisor))
            }
        })
    }

    fn law(&mut self, law: &ProductLaw) -> Option<Vec<String>> {
        let mut slacks = |Bounded { term, bounds }: &Bounded| {
            let term = self.text(*term)?;
            Some([format!("(- {term} {})", number(bounds.start())), format!("(- {} {term})", number(bounds.end()))])
        };
        Some(match law {
            ProductLaw::Bounds(a, b) => {
                let (a, b) = (slacks(a)?, slacks(b)?);
                a.iter().flat_map(|a| b.iter().map(move |b| sign_law(a, b))).collect()
            }
            ProductLaw::Sign(a, b) => vec![sign_law(&self.text(*a)?, &self.text(*b)?)],
            ProductLaw::Bit(bit, rest) => {
                let (bit, rest) = (self.text(*bit)?, self.text(*rest)?);
                vec![format!("(=> (<= 0 {bit} 1) (= (* {bit} {rest}) (ite (<= {bit} 0) 0 {rest})))")]
            }
        })
    }

    /// The query that asserts `failure` along with the definitions and some laws.
    fn query(&mut self, failure: String, laws: &[ProductLaw], strategy: Strategy) -> Option<Query> {
        let atoms = &self.certificate.atoms;
        let mut asserted: Vec<String> = atoms.keys().map(|atom| self.definition(atom)).collect::<Option<_>>()?;
        for law in laws {
            asserted.extend(self.law(law)?);
        }
        let mut text = String::from("(declare-fun band (Int Int) Int)\n(declare-fun shift_factor (Int Int) Int)\n");
        text.extend(atoms.keys().map(|atom| format!("(declare-const {atom} Int)\n")));
        text += &self.declarations;
        text.extend(asserted.iter().chain([&failure]).map(|formula| format!("(assert {formula})\n")));
        Some(Query::new(text, strategy))
    }

    /// Either the first formula fails, or it holds and a later one is the first to fail.
    fn first_failure(&self) -> String {
        let (mut failure, mut open) = (String::new(), 0);
        for (role, formula) in &self.formulas {
            if *role != Role::Premise {
                let _ = writeln!(failure, "(or (not {formula})");
                open += 1;
            }
            let _ = writeln!(failure, "(and {formula}");
            open += 1;
        }
        failure + "false" + &")".repeat(open)
    }
}

impl Certificate {
    /// The queries that together imply the goal, each with its `rlimit`. If the ending is a search, that comes first.
    pub fn queries(&self, goal: &Claim) -> Option<Vec<(Query, u32)>> {
        // Most bounds come from a comparison with a constant, or from a product that does not overflow.
        let may_bound = |&assumption: &Id| {
            let test = &goal.dag[goal.dag.complemented(assumption).unwrap_or(assumption)];
            test.op == Op::UMulO || test.args().iter().any(|&arg| goal.dag[arg].op == Op::Const)
        };
        let mut encoder = Encoder {
            certificate: self,
            goal,
            values: IdMap::default(),
            waiting: goal.assumed.iter().copied().filter(may_bound).collect(),
            declarations: String::new(),
            named: BTreeSet::new(),
            formulas: Vec::new(),
            seen: FxHashSet::default(),
        };
        let (constants, others): (Vec<Id>, Vec<Id>) = goal.cone().iter().partition(|&&id| goal.dag[id].op == Op::Const);
        encoder.values.extend(constants.iter().map(|&id| (id, goal.dag[id].imm.to_string())));
        for &id in &others {
            if self.nodes.get(&id)?.derivation.is_none() {
                encoder.leave_free(id);
            }
        }
        others.iter().try_for_each(|&id| encoder.check_node(id))?;

        let (left, right) = (encoder.values[&goal.left].clone(), encoder.values[&goal.right].clone());
        let mut queries = Vec::new();
        let last = match &self.ending {
            Ending::Congruent => congruent(&left, &right, goal.width().bits()),
            Ending::Equal => format!("(= {left} {right})"),
            Ending::Search { residue, laws, rlimit } => {
                let residue = encoder.text(*residue)?;
                let known = encoder.formulas.iter().filter(|(role, _)| *role != Role::Step);
                let mut failure: String = known.map(|(_, formula)| format!("{formula}\n")).collect();
                failure.extend(goal.assumed.iter().map(|id| format!("(= {} 1)\n", encoder.values[id])));
                let failure = format!("(and\n{failure}(distinct {left} {right}) (distinct {residue} 0))");
                queries.push((encoder.query(failure, laws, Strategy::for_search(*rlimit))?, *rlimit));
                congruent(&format!("(- {left} {right})"), &residue, goal.width().bits())
            }
        };
        encoder.state(Role::Step, last);
        queries.push((encoder.query(encoder.first_failure(), &self.laws, Strategy::Intervals)?, self.rlimit));
        Some(queries)
    }
}
