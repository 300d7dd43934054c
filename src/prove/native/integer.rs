//! A claim over the integers.
//!
//! Invariant: each node's polynomial equals its unsigned value, for every input, when each atom takes the value that
//! its definition gives. Inputs are cut into *lanes*, one atom each, where the code masks or shifts them. Wrapping,
//! masking, shifting and dividing by a constant all come down to [`Integers::floor`], which needs no new atom when the
//! low terms cannot carry. So the fields of a parallel popcount, or the columns of a long multiplication, reduce to the
//! same polynomial as the instruction that they spell. If the two sides' polynomials differ, Z3 gets them with the
//! atoms' definitions. An operator with no encoding is a free atom, which can lose a proof but not make one.

use crate::algebra::{Monomial, Polynomial};
use crate::ir::{Id, IdMap, Node, Op};
use crate::prove::Claim;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::fmt::Write;

/// A product with more terms than this is left as a free atom.
const MAX_TERMS: usize = 600;
/// So is every operation once its operands and all earlier ones have had this many terms in all.
const MAX_WORK: usize = 3000;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Definition {
    /// The bits of a node from this one up to the next cut.
    Lane(Id, u32),
    Floor(Polynomial, BigInt),
    /// 1 if the polynomial is negative, and otherwise 0.
    Negative(Polynomial),
    Zero(Polynomial),
    /// The quotient, or 0 for a divisor of 0.
    Quotient(Polynomial, Polynomial),
    /// The bitwise and, of which only bounds are stated; the last part is the greatest value of the width.
    And(Polynomial, Polynomial, BigInt),
}

type Bounds = (BigInt, BigInt);

/// A polynomial, with bounds that may be tighter than its terms show.
#[derive(Clone)]
struct Value {
    exact: Polynomial,
    low: BigInt,
    high: BigInt,
}

pub(in crate::prove) struct Integers<'a> {
    claim: &'a Claim,
    atoms: Vec<(Definition, Bounds)>,
    numbers: FxHashMap<Definition, u32>,
    values: IdMap<Value>,
    /// The signed values of the nodes that come from signed arithmetic and may be negative.
    signed_values: IdMap<Value>,
}

fn power(bits: u32) -> BigInt {
    BigInt::one() << bits
}

fn product_bounds((a, b): (&BigInt, &BigInt), (c, d): (&BigInt, &BigInt)) -> Bounds {
    let mut corners = [a * c, a * d, b * c, b * d];
    corners.sort();
    let [low, _, _, high] = corners;
    (low, high)
}

impl Value {
    fn constant(value: impl Into<BigInt>) -> Value {
        let value = value.into();
        Value { exact: Polynomial::constant(value.clone()), low: value.clone(), high: value }
    }

    fn plus(self, factor: impl Into<BigInt>, other: &Value) -> Value {
        let factor = factor.into();
        let (low, high) = product_bounds((&factor, &factor), (&other.low, &other.high));
        Value { exact: self.exact.plus(factor, &other.exact), low: self.low + low, high: self.high + high }
    }

    fn within(self, low: BigInt, high: BigInt) -> Value {
        Value { exact: self.exact, low: self.low.max(low), high: self.high.min(high) }
    }
}

impl<'a> Integers<'a> {
    /// With `single_bits`, every bit of an input is a lane of its own.
    pub fn of(claim: &'a Claim, single_bits: bool) -> Self {
        let (dag, cone) = (&claim.dag, claim.cone());
        let mut cuts: IdMap<u128> = IdMap::default();
        for node in cone.iter().rev().map(|&id| (id, &dag[id])).filter(|(_, node)| node.op.arity() > 0) {
            let own = cuts.get(&node.0).copied().unwrap_or(0);
            *cuts.entry(node.1.operands[0]).or_default() |= match (node.1.op, dag[node.1.operands[1]].constant()) {
                (Op::Trunc, _) => own | 1 << node.1.width.bits(),
                (Op::ZExt | Op::SExt, _) => own,
                (Op::LShr | Op::AShr, Some(amount @ ..128)) => (own | 1) << amount,
                (Op::And, Some(mask)) => mask ^ (mask << 1),
                _ => 0,
            };
        }
        let mut integers = Integers {
            claim,
            atoms: Vec::new(),
            numbers: FxHashMap::default(),
            values: IdMap::default(),
            signed_values: IdMap::default(),
        };
        let mut allowance = if single_bits { 16 * MAX_WORK } else { MAX_WORK };
        for id in cone {
            let node = &dag[id];
            let cuts = if single_bits { u128::MAX } else { cuts.get(&id).copied().unwrap_or(0) };
            let size: usize = node.args().iter().map(|arg| integers.values[arg].exact.0.len()).sum();
            allowance = allowance.saturating_sub(size);
            let encoded = (allowance > 0 || size == 0).then(|| integers.encode(id, single_bits)).flatten();
            let value = encoded.unwrap_or_else(|| integers.lanes(id, cuts));
            integers.values.insert(id, value.within(BigInt::zero(), node.width.mask().into()));
        }
        integers
    }

    /// Whether the two sides have one polynomial.
    pub fn sides_coincide(&self) -> bool {
        let (left, right) = (&self.values[&self.claim.left], &self.values[&self.claim.right]);
        left.exact == right.exact || (left.low == right.high && left.high == right.low)
    }

    fn atom(&mut self, definition: Definition, low: BigInt, high: BigInt) -> Value {
        if low == high {
            return Value::constant(low);
        }
        let number = *self.numbers.entry(definition.clone()).or_insert_with(|| {
            self.atoms.push((definition, (low.clone(), high.clone())));
            self.atoms.len() as u32 - 1
        });
        Value { exact: Polynomial::atom(number), low, high }
    }

    fn is_bit(&self, atom: u32) -> bool {
        let (low, high) = &self.atoms[atom as usize].1;
        low.is_zero() && high.is_one()
    }

    fn lanes(&mut self, id: Id, cuts: u128) -> Value {
        let width = self.claim.dag[id].width.bits();
        let starts: Vec<u32> = (0..width).filter(|bit| (cuts | 1) >> bit & 1 == 1).chain([width]).collect();
        starts.windows(2).fold(Value::constant(0), |sum, lane| {
            sum.plus(
                power(lane[0]),
                &self.atom(Definition::Lane(id, lane[0]), BigInt::zero(), power(lane[1] - lane[0]) - 1),
            )
        })
    }

    fn monomial_bounds(&self, monomial: &Monomial, coefficient: &BigInt) -> Bounds {
        monomial.iter().fold((coefficient.clone(), coefficient.clone()), |(low, high), &atom| {
            let bounds = &self.atoms[atom as usize].1;
            product_bounds((&low, &high), (&bounds.0, &bounds.1))
        })
    }

    fn bounded(&self, exact: Polynomial) -> Value {
        let terms = exact.0.iter().map(|(monomial, coefficient)| self.monomial_bounds(monomial, coefficient));
        let (low, high) = terms.fold(Bounds::default(), |sum, term| (sum.0 + term.0, sum.1 + term.1));
        Value { exact, low, high }
    }

    fn times(&self, a: &Value, b: &Value) -> Option<Value> {
        let (low, high) = product_bounds((&a.low, &a.high), (&b.low, &b.high));
        (a.exact.0.len() * b.exact.0.len() <= MAX_TERMS).then(|| Value {
            exact: a.exact.times(&b.exact, |atom| self.is_bit(atom)),
            low,
            high,
        })
    }

    /// `value / divisor`, rounded down. Whole multiples of the divisor come out of each coefficient first.
    fn floor(&mut self, value: &Value, divisor: &BigInt) -> Value {
        let (low, high) = (value.low.div_floor(divisor), value.high.div_floor(divisor));
        if low == high {
            return Value::constant(low);
        }
        let split = |bias: &BigInt| {
            let (mut whole, mut rest) = (Polynomial::default(), Polynomial::default());
            for (monomial, coefficient) in &value.exact.0 {
                let quotient =
                    (coefficient + if monomial.is_empty() { BigInt::zero() } else { bias.clone() }).div_floor(divisor);
                rest = rest.plus_term(monomial.clone(), coefficient - &quotient * divisor);
                whole = whole.plus_term(monomial.clone(), quotient);
            }
            (whole, self.bounded(rest))
        };
        let settles = |(_, rest): &(Polynomial, Value)| rest.low.div_floor(divisor) == rest.high.div_floor(divisor);
        let (whole, rest) = Some(split(&BigInt::zero())).filter(settles).unwrap_or_else(|| split(&((divisor - 1) / 2)));
        let (least, most) = (rest.low.div_floor(divisor), rest.high.div_floor(divisor));
        // floor((r + floor(p / a)) / d) is floor((a r + p) / (a d)), which gives nested shifts one spelling.
        let nested = rest.exact.0.iter().find_map(|(monomial, coefficient)| match monomial[..] {
            [atom] if coefficient.is_one() && least != most => match &self.atoms[atom as usize].0 {
                Definition::Floor(inner, by) => Some((
                    inner.clone().plus(by.clone(), &rest.exact.clone().plus(-1, &Polynomial::atom(atom))),
                    by * divisor,
                )),
                _ => None,
            },
            _ => None,
        });
        let carried = match nested {
            Some((numerator, divisor)) => self.floor(&self.bounded(numerator), &divisor),
            None => self.atom(Definition::Floor(rest.exact, divisor.clone()), least, most),
        };
        Value { exact: whole.plus(1, &carried.exact), low, high }
    }

    fn modulo(&mut self, value: Value, divisor: &BigInt) -> Value {
        let quotient = self.floor(&value, divisor);
        let rest = value.plus(-divisor, &quotient);
        self.bounded(rest.exact).within(rest.low.max(BigInt::zero()), rest.high.min(divisor - 1))
    }

    fn signed(&mut self, id: Id) -> Value {
        if let Some(signed) = self.signed_values.get(&id) {
            return signed.clone();
        }
        let (value, bits) = (self.values[&id].clone(), self.claim.dag[id].width.bits());
        let sign = self.floor(&value, &power(bits - 1));
        value.plus(-power(bits), &sign).within(-power(bits - 1), power(bits - 1) - 1)
    }

    fn negative(&mut self, value: Value) -> Value {
        let (surely, possibly) = (value.high.is_negative(), value.low.is_negative());
        self.atom(Definition::Negative(value.exact), u8::from(surely).into(), u8::from(possibly).into())
    }

    fn zero(&mut self, value: Value) -> Value {
        let (surely, possibly) = (value.exact.0.is_empty(), !value.low.is_positive() && !value.high.is_negative());
        self.atom(Definition::Zero(value.exact), u8::from(surely).into(), u8::from(surely || possibly).into())
    }

    fn masked(&mut self, value: &Value, mut mask: u128) -> Value {
        let mut sum = Value::constant(0);
        while mask != 0 {
            let start = mask.trailing_zeros();
            let length = (mask >> start).trailing_ones();
            let [from, past] = [start, start + length].map(|bit| self.floor(value, &power(bit)));
            let most = from.high.clone().min(power(length) - 1);
            let field = self.bounded(from.exact.plus(-power(length), &past.exact)).within(BigInt::zero(), most);
            sum = sum.plus(power(start), &field);
            mask &= u128::MAX.checked_shl(start + length).unwrap_or(0);
        }
        sum
    }

    fn encode(&mut self, id: Id, single_bits: bool) -> Option<Value> {
        let node = &self.claim.dag[id];
        if node.op.arity() == 0 {
            return node.constant().map(Value::constant);
        }
        let dag = &self.claim.dag;
        let operand = |at: usize| self.values[node.args().get(at).unwrap_or(&node.operands[0])].clone();
        // An operation that wraps may take any values that are congruent to its operands.
        let overflows = dag.find(&dag.node(Op::UMulO, node.args())).filter(|_| node.op == Op::Mul);
        let fits = overflows.is_some() && self.claim.assumed.iter().any(|&id| dag.complemented(id) == overflows);
        let wraps = matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Trunc) && !fits;
        let signed = |at: usize| self.signed_values.get(node.args().get(at)?).filter(|_| wraps).cloned();
        let [a, b, c] = [0, 1, 2].map(|at| signed(at).unwrap_or_else(|| operand(at)));
        let (bits, fixed) = (dag.operand_width(node).bits(), node.args().get(1).and_then(|&arg| dag[arg].constant()));
        let (modulus, amount) =
            (power(node.width.bits()), fixed.map(|amount| power(amount.min(u128::from(bits)) as u32)));
        let unwrapped = match node.op {
            Op::Add => a.plus(1, &b),
            Op::Sub => a.plus(-1, &b),
            Op::Mul => {
                let product = self.times(&a, &b)?;
                // The assumption's own polynomial is built from the factors, so it still says what it should.
                if fits { product.within(BigInt::zero(), &modulus - 1) } else { product }
            }
            Op::UDiv | Op::URem => match fixed.filter(|&divisor| divisor > 0).map(BigInt::from) {
                Some(divisor) if node.op == Op::UDiv => self.floor(&a, &divisor),
                Some(divisor) => self.modulo(a, &divisor),
                None => {
                    let quotient = self.atom(
                        Definition::Quotient(a.exact.clone(), b.exact.clone()),
                        BigInt::zero(),
                        a.high.clone(),
                    );
                    match node.op {
                        Op::UDiv => quotient.plus(&modulus - 1, &self.zero(b)).within(BigInt::zero(), &modulus - 1),
                        _ => a.clone().plus(-1, &self.times(&quotient, &b)?).within(BigInt::zero(), a.high),
                    }
                }
            },
            Op::And | Op::Or | Op::Xor => {
                let both = match fixed {
                    Some(mask) => self.masked(&a, mask),
                    None if bits == 1 => self.negative(Value::constant(1).plus(-1, &a).plus(-1, &b)),
                    None if single_bits => return None,
                    None => {
                        let most = a.high.clone().min(b.high.clone());
                        self.atom(Definition::And(a.exact.clone(), b.exact.clone(), &modulus - 1), BigInt::zero(), most)
                    }
                };
                let either =
                    |times: i32| a.clone().plus(1, &b).plus(-times, &both).within(BigInt::zero(), &modulus - 1);
                match node.op {
                    Op::And => both,
                    Op::Or => either(1),
                    _ => either(2),
                }
            }
            Op::Shl => Value::constant(0).plus(amount?, &a),
            Op::LShr => self.floor(&a, &amount?),
            Op::AShr => {
                let signed = self.signed(node.operands[0]);
                self.floor(&signed, &amount?)
            }
            Op::Eq => self.zero(a.plus(-1, &b)),
            Op::Ult => self.negative(a.plus(-1, &b)),
            Op::Slt => {
                let difference = self.signed(node.operands[0]).plus(-1, &self.signed(node.operands[1]));
                self.negative(difference)
            }
            Op::Select => {
                let (low, high) = (b.low.clone().min(c.low.clone()), b.high.clone().max(c.high.clone()));
                let step = self.times(&a, &b.plus(-1, &c))?;
                c.plus(1, &step).within(low, high)
            }
            Op::ZExt | Op::Trunc => a,
            Op::SExt => self.signed(node.operands[0]),
            // The ones of a number are the number less all its halvings.
            Op::Ctpop if single_bits => {
                let count = (1..bits).fold(a.clone(), |count, bit| count.plus(-1, &self.floor(&a, &power(bit))));
                self.bounded(count.exact).within(BigInt::zero(), bits.into())
            }
            Op::UMulO => self.negative(Value::constant(power(bits) - 1).plus(-1, &self.times(&a, &b)?)),
            Op::SMulO => {
                let (a, b) = (self.signed(node.operands[0]), self.signed(node.operands[1]));
                let product = self.times(&a, &b)?;
                let above = self.negative(Value::constant(power(bits - 1) - 1).plus(-1, &product));
                above
                    .plus(1, &self.negative(Value::constant(power(bits - 1)).plus(1, &product)))
                    .within(BigInt::zero(), BigInt::one())
            }
            _ => return None,
        };
        let half: BigInt = &modulus / 2;
        if unwrapped.low.is_negative() && unwrapped.low >= -&half && unwrapped.high < half {
            self.signed_values.insert(id, unwrapped.clone());
        }
        Some(self.modulo(unwrapped, &modulus))
    }

    /// The negated claim in SMT-LIB, and whether it has products. Unless `multiply`, each product is a new variable.
    pub fn to_smt(&self, multiply: bool) -> (String, bool) {
        let number = |value: &BigInt| if value.is_negative() { format!("(- {})", -value) } else { value.to_string() };
        let mut products: BTreeSet<Monomial> = BTreeSet::new();
        let name = |atoms: &[u32]| format!("a{}", atoms.iter().map(u32::to_string).collect::<Vec<_>>().join("_"));
        let mut text = |polynomial: &Polynomial| {
            let terms = polynomial.0.iter().map(|(monomial, coefficient)| {
                let (bits, others): (Monomial, Monomial) =
                    monomial.iter().copied().partition(|&atom| self.is_bit(atom));
                let term = if others.is_empty() {
                    number(coefficient)
                } else {
                    format!("(* {} {})", number(coefficient), name(&others))
                };
                products.extend((others.len() > 1).then_some(others));
                bits.iter().fold(term, |term, bit| format!("(ite (= a{bit} 1) {term} 0)"))
            });
            format!("(+ 0 0 {})", terms.collect::<Vec<_>>().join(" "))
        };
        let (mut declarations, mut facts) = (String::new(), Vec::new());
        let mut declare = |name: &str, (low, high): &Bounds| {
            let _ = writeln!(
                declarations,
                "(declare-const {name} Int)\n(assert (<= {} {name} {}))",
                number(low),
                number(high)
            );
        };
        let products_of =
            |id: Id| Some(&self.claim.dag[id]).filter(|node| matches!(node.op, Op::Mul | Op::UMulO)).map(Node::args);
        let factors: Vec<&Polynomial> =
            self.claim.cone().into_iter().filter_map(products_of).flatten().map(|id| &self.values[id].exact).collect();
        for (at, (definition, bounds)) in self.atoms.iter().enumerate() {
            let (own, atom) = (format!("a{at}"), Polynomial::atom(at as u32));
            declare(&own, bounds);
            facts.push(match definition {
                Definition::Lane(..) => continue,
                Definition::Floor(value, by) => format!("(<= 0 {} {})", text(&value.clone().plus(-by, &atom)), by - 1),
                Definition::Negative(value) => format!("(= (= {own} 1) (< {} 0))", text(value)),
                Definition::Zero(value) => format!("(= (= {own} 1) (= {} 0))", text(value)),
                Definition::Quotient(value, by) => {
                    // For any `p`, the quotient is at least `p` exactly when `p` times the divisor fits. Said of the
                    // claim's other factors, that settles tests for overflow without multiplying.
                    let bounds = factors.iter().filter(|factor| **factor != by && factor.0.len() <= 4).take(4);
                    let bounds = bounds
                        .flat_map(|&factor| [0, 1].map(|more| factor.clone().plus(more, &Polynomial::constant(1))));
                    let fits = |p: Polynomial| {
                        format!(" (= (<= {} {own}) (<= {} {}))", text(&p), text(&p.times(by, |_| false)), text(value))
                    };
                    let orders: String = bounds.map(fits).collect();
                    let (rest, by) = (text(&value.clone().plus(-1, &by.times(&atom, |_| false))), text(by));
                    format!("(ite (= {by} 0) (= {own} 0) (and (<= 0 {rest}) (< {rest} {by}){orders}))")
                }
                Definition::And(a, b, most) => {
                    let (a, b) = (text(a), text(b));
                    format!("(and (<= {own} {a}) (<= {own} {b}) (<= (- (+ {a} {b}) {own}) {most}))")
                }
            });
        }
        for value in self.claim.cone().iter().map(|id| &self.values[id]).filter(|value| value.exact.0.len() > 1) {
            facts.push(format!("(<= {} {} {})", number(&value.low), text(&value.exact), number(&value.high)));
        }
        facts.extend(self.claim.assumed.iter().map(|id| format!("(= {} 1)", text(&self.values[id].exact))));
        facts.push(format!(
            "(distinct {} {})",
            text(&self.values[&self.claim.left].exact),
            text(&self.values[&self.claim.right].exact)
        ));
        for product in &products {
            declare(&name(product), &self.monomial_bounds(product, &BigInt::one()));
            let factors: Vec<String> = product.iter().map(|&atom| name(&[atom])).collect();
            facts.extend(factors.iter().map(|factor| format!("(=> (= {factor} 0) (= {} 0))", name(product))));
            facts.extend(multiply.then(|| format!("(= {} (* {}))", name(product), factors.join(" "))));
        }
        (facts.iter().fold(declarations, |text, fact| text + "(assert " + fact + ")\n"), !products.is_empty())
    }
}
