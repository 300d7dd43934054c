//! One concrete instance of a rule as LLVM would have it: flags and assumptions for the guard, and no new poison.

use crate::cost::Target;
use crate::ir::random::Sampler;
use crate::ir::{Dag, Flags, Id, IdMap, IdSet, Input, Llvm, Node, Op, Program, Width};
use crate::matcher::names_constant;
use crate::prove::{Answer, Budget, Claim, Prover, Verdict};
use crate::rules::{Instance, Rule};

pub(super) struct Example {
    pub source: Program,
    pub target: Program,
    /// What the source assumes. The target need not.
    pub assumed: Vec<Id>,
    pub before: u32,
    pub after: u32,
}

/// Values for the variables that meet the guard, those that show the rule best first.
fn choices(instance: &Instance, is_constant: &[bool]) -> Vec<Vec<u128>> {
    let Instance { dag, variables, lhs, guard, .. } = instance;
    let mut sampler = Sampler::new(dag, variables.clone());
    let admits = |choice: &Vec<u128>| guard.is_none_or(|guard| dag.evaluate(choice)[guard.index()] == 1);
    // Chance seldom meets an equation, so a variable that the guard defines is computed.
    let equations = guard.map_or(Vec::new(), |guard| dag.cone(&[guard])).into_iter().filter(|&id| dag[id].op == Op::Eq);
    let sides = equations.flat_map(|id| [dag[id], dag[id].commuted()]).map(|node| (node.operands[0], node.operands[1]));
    let defined: Vec<(Id, Id)> = sides.filter(|&(variable, _)| dag[variable].op == Op::Input).collect();
    let mended = |mut choice: Vec<u128>| {
        for (variable, term) in &defined {
            if !admits(&choice) {
                choice[dag[*variable].imm as usize] = dag.evaluate(&choice)[term.index()];
            }
        }
        Some(choice).filter(admits)
    };
    let mut found: Vec<Vec<u128>> = (0..200).filter_map(|_| mended(sampler.draw())).collect();
    if let (Some(guard), true) = (guard, found.len() < 20) {
        let mut dag = dag.clone();
        let constants: Vec<Id> =
            (0..variables.len()).filter(|&at| is_constant[at]).map(|at| dag.input(variables[at], at)).collect();
        let pairs = constants.iter().flat_map(|&id| [(id, 0), (id, u128::MAX)]);
        let lively: Vec<Id> = pairs.map(|(id, dull)| dag.op_constant(Op::Ne, id, dull)).collect();
        for assumed in [&lively[..], &[]] {
            if let Answer::Refuted(more) =
                Prover::default().decide(&Claim::that(&mut dag, variables, assumed, *guard, false), Budget::NORMAL)
            {
                found.extend(more);
            }
        }
    }
    let (samples, left): (Vec<Vec<u128>>, _) = ((0..24).map(|_| sampler.draw()).collect(), dag.cone(&[*lhs]));
    // How many operations are oversized shifts, how many do nothing, and how long the numbers are.
    let dullness = |choice: &Vec<u128>| {
        let mixed = |sample: &Vec<u128>| {
            (0..sample.len()).map(|at| if is_constant[at] { choice[at] } else { sample[at] }).collect::<Vec<_>>()
        };
        let runs: Vec<Vec<u128>> = samples.iter().chain([choice]).map(|sample| dag.evaluate(&mixed(sample))).collect();
        let always = |test: &dyn Fn(&[u128]) -> bool| runs.iter().all(|values| test(values));
        let is_oversized = |id: &&Id| {
            dag[**id].op.is_shift()
                && always(&|values| values[dag[**id].operands[1].index()] >= dag[**id].width.value())
        };
        let is_idle = |id: &&Id| {
            let is_stuck =
                dag[**id].width != Width::BOOL && always(&|values| values[id.index()] == runs[0][id.index()]);
            let is_copy =
                dag[**id].args().iter().any(|arg| always(&|values| values[id.index()] == values[arg.index()]));
            dag[**id].op.arity() > 0 && (is_stuck || is_copy)
        };
        let constants = || (0..choice.len()).filter(|&at| is_constant[at]).map(|at| variables[at].signed(choice[at]));
        let length = constants().map(|value| {
            if value.unsigned_abs() < 2 { 12 } else { value.unsigned_abs().ilog2() + u32::from(value < 0) }
        });
        (left.iter().filter(is_oversized).count(), left.iter().filter(is_idle).count(), length.sum::<u32>())
    };
    found.sort_by_cached_key(dullness);
    if let (Some(mut best), true) =
        (found.first().map(|first| (dullness(first), first.clone())), is_constant.contains(&true))
    {
        for _ in 0..300 {
            let changed = mended(sampler.mutate(&best.1)).map(|changed| (dullness(&changed), changed));
            best = changed.filter(|changed| changed.0 <= best.0).unwrap_or(best);
        }
        found.insert(0, best.1);
    }
    found.truncate(3);
    found
}

/// A node that has its total value, and so is neither poison nor a trap, on any operands.
fn total(dag: &mut Dag<Llvm>, node: Node) -> Id {
    if !node.op.is_shift() || dag[node.operands[1]].constant().is_some_and(|by| by < node.width.value()) {
        return dag.add_without_trap(node);
    }
    let ([value, amount, _], last) = (node.operands, node.width.value() - 1);
    let fill =
        if node.op == Op::AShr { dag.simplify_constant(Op::AShr, value, last) } else { dag.constant(node.width, 0) };
    let (inside, shifted) = (dag.simplify_constant(Op::Ule, amount, last), dag.add(node));
    dag.simplify_op(Op::Select, &[inside, shifted, fill])
}

fn concrete(
    rule: &Rule,
    instance: &Instance,
    is_constant: &[bool],
    choice: &[u128],
    target: &Target,
) -> Option<Example> {
    let (mut dag, mut inputs) = (Dag::default(), Vec::new());
    let roots: Vec<Id> = [instance.lhs, instance.rhs].into_iter().chain(instance.guard).collect();
    let new = instance.dag.copy(&roots, &mut dag, |dag, _, node| match node.op {
        Op::Input if is_constant[node.imm as usize] => dag.constant(node.width, choice[node.imm as usize]),
        Op::Input => {
            inputs.push(Input::plain(&rule.template.variables[node.imm as usize].name[1..], node.width));
            dag.input(node.width, inputs.len() - 1)
        }
        _ if node.args().iter().all(|&arg| dag[arg].op == Op::Const) => dag.fold(node),
        // Checkers do not know one target's intrinsics.
        _ if node.op.is_mul24() => crate::prove::expand(dag, node),
        _ => dag.add(node),
    });
    let (lhs, rhs) = (new[&instance.lhs], new[&instance.rhs]);
    let folded = |dag: &mut Dag, root: Id| dag.rebuild(&[root], |dag, _, node| dag.fold(node))[&root];
    let guard = instance.guard.map(|guard| folded(&mut dag, new[&guard]));
    let mut assumed = guard.map_or(Vec::new(), |guard| dag.conjuncts(guard, true));
    // What a flag says, or what the source needs anyway, is not assumed.
    let mut flags: IdMap<Flags> = IdMap::default();
    for id in dag.cone(&[lhs]) {
        let promises: Vec<_> = dag[id].op.allowed_flags().each().map(|flag| (flag, dag.keeps(id, flag))).collect();
        for (flag, condition) in
            promises.into_iter().chain(dag.domain(dag[id]).into_iter().map(|needed| (Flags::NONE, needed)))
        {
            let condition = folded(&mut dag, condition);
            if assumed.contains(&condition) {
                assumed.retain(|&other| other != condition);
                flags.insert(id, flags.get(&id).map_or(flag, |&others| others | flag));
            }
        }
    }
    let mut dag = dag.read_as_llvm();
    let flagged = dag
        .rebuild(&[lhs], |dag, id, node| dag.add(node.with_flags(flags.get(&id).copied().unwrap_or_default())))[&lhs];
    let guarded = dag.rebuild(&[rhs], |dag, _, node| total(dag, node))[&rhs];
    let mut source = Program::straight(dag.clone(), inputs.clone(), flagged);
    source.requires.extend(&assumed);
    let mut results = [rhs, guarded].into_iter().map(|root| Program::straight(dag.clone(), inputs.clone(), root));
    let result = results.find(|result| matches!(Prover::default().verify(&source, result), Verdict::Proved(_)))?;
    let [before, after] = [flagged, result.root()].map(|root| target.price(&dag, root, &IdSet::default()).value);
    Some(Example { source, target: result, assumed, before, after })
}

/// `proved` are the widths at which the rule holds. The usual ones of real code are preferred.
pub(super) fn example(rule: &Rule, proved: &[Width], target: &Target) -> Option<Example> {
    let usual = [32, 64, 16, 8, 128, 1].map(Width::of);
    let is_constant: Vec<bool> =
        rule.template.variables.iter().map(|variable| names_constant(&variable.name)).collect();
    let mut widest = proved.to_vec();
    widest.sort_by_key(|width| (usual.iter().position(|usual| usual == width).unwrap_or(usual.len()), !width.bits()));
    let others: Vec<Width> = [8, 16, 32, 64, 4, 2, 1].map(Width::of).into();
    let mut instances = widest.into_iter().flat_map(|width| rule.instances(width, &others));
    instances.find_map(|instance| {
        choices(&instance, &is_constant)
            .iter()
            .find_map(|choice| concrete(rule, &instance, &is_constant, choice, target))
    })
}
