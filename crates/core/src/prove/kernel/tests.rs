//! The kernel is handed a right plan of each kind, and then wrong ones.

use super::integers::{Bounded, Certificate, Definition, Derivation, Encoding, Ending, Hint, Sum};
use super::*;
use crate::ir::{Dag, Id, Node, Op, Width};
use crate::prove::{Prover, Statement};

const BYTE: Width = Width::of(8);
const RLIMIT: u32 = 10_000_000;

/// Terms over the bytes `x` and `y`.
struct Terms {
    dag: Dag,
    x: Id,
    y: Id,
}

impl Terms {
    fn new() -> Terms {
        let mut dag = Dag::default();
        let [x, y] = [0, 1].map(|number| dag.input(BYTE, number));
        Terms { dag, x, y }
    }

    /// The claim has the same ids as these terms, and any that are added later may go in a plan.
    fn claim(&self, assumed: &[Id], left: Id, right: Id) -> Claim {
        Claim { dag: self.dag.clone(), widths: vec![BYTE; 2], assumed: assumed.to_vec(), left, right }
    }

    fn rewrite(&self, lemmas: &[Claim], equations: &[Equation], result: Statement) -> Step {
        Step::Rewrite(Rewrite { dag: self.dag.clone(), lemmas: lemmas.to_vec(), equations: equations.to_vec(), result })
    }

    fn split(&self, term: Id, values: &[Id]) -> Step {
        let cases = values.iter().map(|&value| vec![value]).collect();
        Step::Split(Split { dag: self.dag.clone(), terms: vec![term], cases, assumes: true })
    }
}

fn ask() -> Plan {
    Plan::Ask(Ask::sat(RLIMIT))
}

fn accepts(goal: &Claim, plan: &Plan) -> bool {
    let mut prover = Prover::plain();
    let is_unsatisfiable = &mut |query: &Query, rlimit| prover.is_unsatisfiable(query, rlimit);
    Replay { is_unsatisfiable, has_believed: false }.proves(std::slice::from_ref(goal), plan)
}

/// Whether the step fits, and Z3 proves all of its goals.
fn follows(goal: &Claim, step: Step) -> bool {
    accepts(goal, &Plan::Reduce(Box::new(step), Box::new(ask())))
}

#[test]
fn a_false_goal_is_not_closed() {
    let mut t = Terms::new();
    let (sum, commuted) = (t.dag.op(Op::Add, &[t.x, t.y]), t.dag.op(Op::Add, &[t.y, t.x]));
    assert!(accepts(&t.claim(&[], sum, commuted), &ask()));
    assert!(accepts(&t.claim(&[], sum, sum), &Plan::Trivial));
    for plan in [ask(), Plan::Trivial, Plan::Each(vec![]), Plan::Each(vec![(0, Plan::Trivial)])] {
        assert!(!accepts(&t.claim(&[], sum, t.x), &plan), "{plan:?}");
    }
    assert!(!accepts(&t.claim(&[], sum, sum), &Plan::Each(vec![(2, Plan::Trivial)])));
}

#[test]
fn unknown_is_not_proved() {
    let mut t = Terms::new();
    let [quotient, remainder] = [Op::UDiv, Op::URem].map(|op| t.dag.op(op, &[t.x, t.y]));
    let product = t.dag.op(Op::Mul, &[quotient, t.y]);
    let sum = t.dag.op(Op::Add, &[product, remainder]);
    assert!(accepts(&t.claim(&[], sum, t.x), &ask()));
    assert!(!accepts(&t.claim(&[], sum, t.x), &Plan::Ask(Ask::sat(10))));
}

#[test]
fn a_belief_anywhere_in_a_plan_leaves_the_theorem_unconfirmed() {
    let t = Terms::new();
    let is_confirmed = |plan: Plan| {
        let proposal = Proposal { plan, methods: Methods::default().confirmed() };
        replay(&t.claim(&[], t.x, t.x), &proposal, &mut |_, _| false).unwrap().methods().confirmed_by_z3()
    };
    assert!(is_confirmed(Plan::Trivial));
    assert!(!is_confirmed(Plan::Believe));
    assert!(!is_confirmed(Plan::Reduce(Box::new(Step::OneBit), Box::new(Plan::Each(vec![(1, Plan::Believe)])))));
}

#[test]
fn two_terms_are_never_generalized_to_one_input() {
    let mut t = Terms::new();
    let [square, product] = [t.x, t.y].map(|other| t.dag.op(Op::Mul, &[t.x, other]));
    let same = t.dag.op(Op::And, &[square, square]);
    assert!(follows(&t.claim(&[], same, square), Step::Generalize(vec![square])));
    assert!(!follows(&t.claim(&[], product, square), Step::Generalize(vec![square, product, square])));
    assert!(!follows(&t.claim(&[], same, square), Step::Generalize(vec![Id::new(99)])));
}

#[test]
fn one_bit_does_not_speak_for_carries_or_other_constants() {
    let mut t = Terms::new();
    let [both, either, differ, sum] = [Op::And, Op::Or, Op::Xor, Op::Add].map(|op| t.dag.op(op, &[t.x, t.y]));
    let joined = t.dag.op(Op::Xor, &[both, either]);
    let low = t.dag.op_constant(Op::And, t.x, 1);
    assert!(follows(&t.claim(&[], joined, differ), Step::OneBit));
    assert!(!follows(&t.claim(&[], sum, differ), Step::OneBit));
    assert!(!follows(&t.claim(&[], low, t.x), Step::OneBit));
}

#[test]
fn a_split_must_cover_every_case() {
    let mut t = Terms::new();
    let low = t.dag.op_constant(Op::And, t.x, 1);
    let square = t.dag.op(Op::Mul, &[low, low]);
    let [zero, one] = [0, 1].map(|value| t.dag.constant(BYTE, value));
    let truth = t.dag.truth(true);
    assert!(follows(&t.claim(&[], square, low), t.split(low, &[zero, one])));
    for values in [&[][..], &[zero], &[zero, zero], &[zero, truth]] {
        assert!(!follows(&t.claim(&[], square, zero), t.split(low, values)), "{values:?}");
    }
}

#[test]
fn a_plan_cannot_change_the_terms_of_its_goal() {
    let (mut t, mut other) = (Terms::new(), Terms::new());
    let (sum, same) = (t.dag.op(Op::Add, &[t.x, t.x]), other.dag.op(Op::And, &[t.x, t.x]));
    assert_eq!(sum, same);
    assert!(follows(&other.claim(&[], same, t.x), other.rewrite(&[], &[], Statement::equation(same, t.x))));
    assert!(!follows(&t.claim(&[], sum, t.x), other.rewrite(&[], &[], Statement::equation(same, t.x))));
}

#[test]
fn a_plan_cannot_give_an_input_a_second_width() {
    let mut t = Terms::new();
    let goal = t.claim(&[], t.x, t.x);
    t.dag.input(Width::BOOL, 0);
    assert!(!follows(&goal, t.rewrite(&[], &[], goal.statement())));
}

#[test]
fn each_equation_needs_its_reason() {
    let mut t = Terms::new();
    let [not_x, not_y] = [t.x, t.y].map(|operand| t.dag.not(operand));
    let are_equal = t.dag.op(Op::Eq, &[t.x, t.y]);
    let given = Equation::Goal(Statement { assumed: vec![are_equal], left: t.x, right: t.y });
    let congruent = Equation::Congruent(not_x, not_y);
    let by = |assumed: &[Id], equations: &[Equation]| {
        follows(&t.claim(assumed, not_x, not_y), t.rewrite(&[], equations, Statement::equation(not_x, not_x)))
    };
    assert!(by(&[are_equal], &[given.clone(), congruent.clone()]));
    assert!(!by(&[], &[given, congruent.clone()]), "an assumption that the goal does not make");
    assert!(!by(&[], &[]), "a result that is about other terms");
    assert!(!by(&[], std::slice::from_ref(&congruent)), "operands that are not equal");
    assert!(!by(&[], &[Equation::Congruent(t.x, t.y), congruent.clone()]), "two inputs");
    assert!(!by(&[], &[Equation::Goal(Statement::equation(t.x, t.y)), congruent]), "a false equation");
}

#[test]
fn the_result_may_assume_no_more_than_the_goal() {
    let mut t = Terms::new();
    let never = t.dag.truth(false);
    let result = Statement { assumed: vec![never], left: t.x, right: t.y };
    assert!(follows(&t.claim(&[never], t.x, t.y), t.rewrite(&[], &[], result.clone())));
    assert!(!follows(&t.claim(&[], t.x, t.y), t.rewrite(&[], &[], result)));
}

#[test]
fn only_a_difference_shows_that_a_pair_is_equal() {
    let mut t = Terms::new();
    let (not_x, same) = (t.dag.not(t.x), t.dag.op(Op::Or, &[t.x, t.x]));
    let by = |right: Id, by: Op| {
        let equation = Equation::Differences { pairs: vec![[t.x, right]], by };
        follows(&t.claim(&[], t.x, right), t.rewrite(&[], &[equation], Statement::equation(t.x, t.x)))
    };
    assert!(by(same, Op::Xor) && by(same, Op::Sub));
    assert!(!by(not_x, Op::Xor) && !by(not_x, Op::And));
}

#[test]
fn a_lemma_is_proved_and_assumes_nothing() {
    let mut t = Terms::new();
    let [x_twice, y_twice] = [t.x, t.y].map(|operand| t.dag.op(Op::And, &[operand, operand]));
    let [x_doubled, y_doubled] = [t.x, t.y].map(|operand| t.dag.op(Op::Add, &[operand, operand]));
    let (is_zero, truth) = (t.dag.op_constant(Op::Eq, t.x, 0), t.dag.truth(true));
    let by = |left: Id, lemma: Claim, number: usize, term: Id| {
        let instance = Equation::Instance { lemma: number, inputs: vec![(0, term)] };
        follows(&t.claim(&[], left, t.y), t.rewrite(&[lemma], &[instance], Statement::equation(t.y, t.y)))
    };
    assert!(by(y_twice, t.claim(&[], x_twice, t.x), 0, t.y));
    assert!(!by(y_doubled, t.claim(&[], x_doubled, t.x), 0, t.y), "a false lemma");
    assert!(!by(y_doubled, t.claim(&[is_zero], x_doubled, t.x), 0, t.y), "a lemma with a condition");
    assert!(!by(y_doubled, t.claim(&[], x_twice, t.x), 0, t.y), "a lemma about another operator");
    assert!(!by(y_twice, t.claim(&[], x_twice, t.x), 1, t.y), "no such lemma");
    assert!(!by(y_twice, t.claim(&[], x_twice, t.x), 0, truth), "a term of another width");
}

/// The goal that `x`, widened and doubled, is `right`; and a certificate that gives the sum as `factor * x`.
fn doubling(right: impl FnOnce(&mut Dag, Id) -> Id, factor: i32) -> (Claim, Certificate) {
    let mut t = Terms::new();
    let wide = t.dag.add(Node::new(Op::ZExt, Width::of(16), &[t.x]));
    let (sum, right) = (t.dag.op(Op::Add, &[wide, wide]), right(&mut t.dag, wide));
    let mut certificate = Certificate {
        terms: Default::default(),
        atoms: Default::default(),
        nodes: Default::default(),
        laws: Vec::new(),
        rlimit: RLIMIT,
        ending: Ending::Equal,
    };
    let atom = certificate.atoms.push(Definition::Field { node: t.x, start: 0, end: 8 });
    for (id, factor) in [(t.x, 1), (right, 2), (wide, 1), (sum, factor)] {
        let product: Sum = vec![(factor.into(), vec![atom])];
        let value = Bounded { term: certificate.terms.push(product), bounds: 0.into()..=(255 * factor).into() };
        let derivation =
            (id != t.x).then(|| Derivation { operands: Vec::new(), unwrapped: value.clone(), hint: Hint::None });
        certificate.nodes.insert(id, Encoding { atoms: Vec::new(), derivation, value });
    }
    (t.claim(&[], sum, right), certificate)
}

fn certifies((goal, certificate): (Claim, Certificate)) -> bool {
    accepts(&goal, &Plan::Integers(Box::new(certificate)))
}

#[test]
fn a_certificate_is_held_to_the_meaning_of_each_operator() {
    let shifted = |dag: &mut Dag, wide| dag.op_constant(Op::Shl, wide, 1);
    assert!(certifies(doubling(shifted, 2)));
    assert!(!certifies(doubling(|_, wide| wide, 2)), "polynomials that differ");
    assert!(!certifies(doubling(|_, wide| wide, 1)), "a polynomial that is not the sum");
    assert!(!certifies(doubling(|dag, wide| dag.op_constant(Op::Shl, wide, 2), 2)), "nor the shift");
}

#[test]
fn a_certificate_cannot_smuggle_in_a_premise() {
    let false_goal = |change: fn(&Claim, &mut Certificate)| {
        let (goal, mut certificate) = doubling(|_, wide| wide, 2);
        change(&goal, &mut certificate);
        certifies((goal, certificate))
    };
    // With `x` said to be 0, the search would find no counterexample.
    assert!(!false_goal(|goal, certificate| {
        certificate.nodes.values_mut().for_each(|encoding| encoding.value.bounds = 0.into()..=0.into());
        let residue = certificate.nodes[&goal.right].value.term;
        certificate.ending = Ending::Search { residue, laws: Vec::new(), rlimit: RLIMIT };
    }));
    // Nor would it if the residue were 0.
    assert!(!false_goal(|_, certificate| {
        certificate.ending =
            Ending::Search { residue: certificate.terms.push(Vec::new()), laws: Vec::new(), rlimit: RLIMIT };
    }));
    // A field of no bits is 0, and is not the whole input.
    assert!(!false_goal(|goal, certificate| {
        let node = goal.dag[goal.right].operands[0];
        certificate.atoms.values_mut().for_each(|atom| *atom = Definition::Field { node, start: 0, end: 0 });
    }));
    // No value meets either of these definitions, so anything would follow from them.
    assert!(!false_goal(|_, certificate| {
        let itself = certificate.terms.push(vec![(1.into(), vec![certificate.atoms.next_key()])]);
        certificate.atoms.push(Definition::IsZero(itself));
    }));
    assert!(!false_goal(|_, certificate| {
        certificate.atoms.push(Definition::Floor { dividend: certificate.terms.push(Vec::new()), divisor: 0.into() });
    }));
}
