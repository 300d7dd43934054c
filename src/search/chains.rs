//! Chains of one associative operator. The rules do not saturate associativity; instead the few groupings that could
//! matter are added here: operands with a source in common side by side, so that a rule can see both.

use super::Workspace;
use crate::cost::Objective;
use crate::ir::{Dag, Id, Op};

const MAX_LINKS: usize = 64;
const MAX_PAIRS: usize = 4;

fn joined(dag: &mut Dag, op: Op, links: &[Id]) -> Id {
    links[1..].iter().fold(links[0], |all, &link| dag.fold_op(op, &[all, link]))
}

/// Joins the two operands that are ready soonest, again and again.
fn balanced(work: &mut Workspace, op: Op, mut links: Vec<Id>) -> Id {
    while links.len() > 1 {
        links.sort_by_cached_key(|&link| work.price(link));
        let pair = work.dag.fold_op(op, &links[..2]);
        links.splice(..2, [pair]);
    }
    links[0]
}

/// Whether two values are computed, within two steps, from a common one, or are alike in form.
fn are_related(dag: &Dag, a: Id, b: Id) -> bool {
    let near = |id: Id| {
        let operands = dag[id].args().iter().flat_map(|&arg| dag[arg].args().iter().copied().chain([arg]));
        operands.chain([id]).filter(|&id| dag[id].op != Op::Const)
    };
    let alike = dag[a].op == dag[b].op
        && dag[a].op.arity() > 0
        && (dag[a].op.arity() == 1 || dag[a].operands[1] == dag[b].operands[1]);
    alike || near(a).any(|source| near(b).any(|other| other == source))
}

/// Says whether any grouping was news to the graph.
pub(super) fn regroup(work: &mut Workspace, root: Id) -> bool {
    let mut cone = work.cone(root);
    cone.retain(|&id| work.is_work(id));
    let (uses, mut absorbed, mut news) = (work.dag.use_counts(&cone), Vec::new(), false);
    for &top in cone.iter().rev() {
        let op = work.dag[top].op;
        if !op.is_associative() || absorbed.contains(&top) {
            continue;
        }
        let (mut links, mut pending) = (Vec::new(), work.dag[top].args().to_vec());
        while let Some(id) = pending.pop() {
            if work.dag[id].op == op && work.is_work(id) && uses[&id] == 1 && links.len() + pending.len() < MAX_LINKS {
                absorbed.push(id);
                pending.extend(work.dag[id].args());
            } else {
                links.push(id);
            }
        }
        if links.len() < 3 {
            continue;
        }
        // Constants go first, where they fold into one, and that then goes last.
        links.sort_unstable_by_key(|&id| (work.dag[id].op != Op::Const, id));
        let constants = links.iter().filter(|&&id| work.dag[id].op == Op::Const).count();
        if constants > 0 {
            let constant = joined(&mut work.dag, op, &links[..constants]);
            links.drain(..constants);
            links.push(constant);
        }
        let mut groupings = vec![joined(&mut work.dag, op, &links)];
        let pairs = (0..links.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let is_worthwhile = |&(a, b): &(usize, usize)| links.len() == 3 || are_related(&work.dag, links[a], links[b]);
        for (a, b) in pairs.filter(is_worthwhile).take(MAX_PAIRS).collect::<Vec<_>>() {
            let rest = (0..links.len()).filter(|&at| at != a && at != b);
            let order: Vec<Id> = [a, b].into_iter().chain(rest).map(|at| links[at]).collect();
            groupings.push(joined(&mut work.dag, op, &order));
        }
        if work.target.objective == Objective::Latency {
            groupings.push(balanced(work, op, links));
        }
        for grouping in groupings {
            news |= work.graph.equate(&work.dag, [top, grouping], "regroup", || {
                format!("`{}` is associative and commutative", op.name())
            });
        }
    }
    news
}

/// A product is the low part of a wider one of the same factors. No rule can say so, since only the right side has the
/// wider type.
pub(super) fn share_products(work: &mut Workspace, root: Id) -> bool {
    let (cone, mut news) = (work.cone(root), false);
    for &wide in &cone {
        let [a, b, _] = work.dag[wide].operands.map(|factor| work.dag[factor]);
        let factors = [a, b].map(|factor| factor.operands[0]);
        let is_extended = [a, b].iter().all(|factor| matches!(factor.op, Op::ZExt | Op::SExt));
        if work.dag[wide].op == Op::Mul && is_extended && work.dag[factors[0]].width == work.dag[factors[1]].width {
            let narrow = work.dag.fold_op(Op::Mul, &factors);
            if cone.contains(&narrow) {
                let low = work.dag.resize(wide, work.dag[narrow].width, Op::ZExt);
                news |= work
                    .graph
                    .equate(&work.dag, [narrow, low], "low-product", || "the wider product is there".to_owned());
            }
        }
    }
    news
}
