//! The price of a whole term: each shared value once, with folds where they pay.

use super::target::{Objective, Price, Target};
use crate::ir::{Dag, Id, IdMap, IdSet, Meaning, Op};
use crate::matcher::Match;
use smallvec::SmallVec;

/// What a term costs. Only `value` decides whether a result is cheaper than its input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost {
    /// In the objective's unit.
    pub value: u32,
    /// Breaks ties: towards less code, and then fewer operators.
    tie: u32,
}

/// One machine operation, and the values that it reads from registers.
struct Tile {
    price: Price,
    reads: SmallVec<[Id; 4]>,
}

impl Target {
    fn plain_tile(&self, dag: &Dag<impl Meaning>, id: Id) -> Tile {
        let node = &dag[id];
        let (price, held) = self.node_price(node, dag.operand_width(node), |arg| dag[arg].constant());
        let reads = node.args().iter().enumerate().filter(|&(at, _)| held != Some(at));
        Tile { price, reads: reads.map(|(_, &arg)| arg).collect() }
    }

    /// The fold at `id` that saves the most, counting the inner nodes that nothing else uses; or the node alone.
    fn tile(&self, dag: &Dag<impl Meaning>, id: Id, dies: &dyn Fn(Id) -> bool) -> Tile {
        let alone =
            |id: Id| i64::from(self.node_cost(&dag[id], dag.operand_width(&dag[id]), |arg| dag[arg].constant()));
        let (mut best, mut most, mut state) = (self.plain_tile(dag, id), 0, Match::default());
        for fold in &self.folds[dag[id].op as usize] {
            fold.pattern.search(&fold.template, dag, (id, &dag[id]), &mut state, &mut |found| {
                let holds = fold.guard.is_none_or(|guard| found.constant(&fold.template, dag, guard) == Some(1));
                let widest = found.widths.iter().flatten().max().filter(|_| holds);
                let Some(price) = widest.and_then(|&widest| fold.prices.exactly(widest)) else { return };
                let variables =
                    fold.template.variables.iter().filter(|variable| !fold.pattern.is_constant[variable.node]);
                let reads: SmallVec<[Id; 4]> = variables.map(|variable| found.ids[variable.node]).collect();
                let built =
                    reads.iter().filter_map(|&read| Some(self.building(dag[read].width, dag[read].constant()?)));
                let spent: u32 = built.chain([price]).map(|price| self.chosen(price)).sum();
                let covered =
                    fold.pattern.operators().map(|node| found.ids[node]).filter(|&inner| inner == id || dies(inner));
                let saving = covered.map(alone).sum::<i64>() - i64::from(spent);
                if saving > most {
                    (best, most) = (Tile { price, reads }, saving);
                }
            });
        }
        best
    }

    /// The cost of computing `root`, given the values in `free`.
    pub fn price(&self, dag: &Dag<impl Meaning>, root: Id, free: &IdSet) -> Cost {
        let mut cone = dag.cone_until(&[root], |id| free.contains(&id));
        cone.retain(|id| !free.contains(id) && dag[*id].op.arity() > 0 && dag[*id].op != Op::Freeze);
        if cone.iter().any(|&id| dag[id].op.overflow_base().is_some()) {
            let all = cone.clone();
            cone.retain(|&id| dag.overflow_bit_of(id, &all).is_none());
        }
        if self.is_additive() {
            let each =
                cone.iter().map(|&id| self.node_cost(&dag[id], dag.operand_width(&dag[id]), |arg| dag[arg].constant()));
            return Cost { value: each.sum(), tie: cone.len() as u32 };
        }
        let uses = dag.use_counts(&cone);
        let dies = |id: Id| uses.get(&id) == Some(&1) && !free.contains(&id);
        // For each value that is needed in a register, the cycles from it to the root.
        let mut needed: IdMap<u32> = [(root, 0)].into_iter().collect();
        let (mut size, mut latency) = (0, 0);
        for id in dag.cone_until(&[root], |id| free.contains(&id)).into_iter().rev().filter(|id| !free.contains(id)) {
            let (Some(&after), node) = (needed.get(&id), &dag[id]) else { continue };
            let tile = match node.constant() {
                Some(value) if id != root => Tile { price: self.building(node.width, value), reads: SmallVec::new() },
                _ if cone.binary_search(&id).is_ok() => self.tile(dag, id, &dies),
                _ => Tile { price: Price::default(), reads: node.args().into() },
            };
            let from_here = after + tile.price.latency;
            (size, latency) = (size + tile.price.size, latency.max(from_here));
            for read in tile.reads {
                needed.entry(read).and_modify(|cycles| *cycles = from_here.max(*cycles)).or_insert(from_here);
            }
        }
        match self.objective {
            Objective::Size => Cost { value: size, tie: cone.len() as u32 },
            Objective::Latency => Cost { value: latency, tie: size * 256 + cone.len() as u32 },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Width;
    use crate::syntax::sexp;

    fn price(target: &str, objective: Objective, term: &str) -> u32 {
        let program = sexp::read_one(term, Width::I32, &|_| None).unwrap().program;
        Target::built_in(target, objective).unwrap().price(&program.dag, program.root(), &IdSet::default()).value
    }

    #[test]
    fn generic_counts_each_shared_instruction_once() {
        let size = |term| price("generic", Objective::Size, term);
        assert_eq!(size("(mul (add x y) (add x y))"), 2);
        assert_eq!(size("(udiv (freeze x) 7)"), 4);
        assert_eq!(size("(select (uadd.overflow x y) 0 (add x y))"), 2);
    }

    #[test]
    fn a_fold_counts_only_where_the_target_has_it() {
        assert_eq!(price("x86-64-v3", Objective::Size, "(and x (not y))"), 1);
        assert_eq!(price("x86-64", Objective::Size, "(and x (not y))"), 2);
        assert_eq!(price("aarch64", Objective::Size, "(xor x (lshr y 7))"), 1);
    }

    #[test]
    fn a_constant_that_does_not_fit_is_built_once() {
        let size = |term| price("riscv64", Objective::Size, term);
        assert_eq!(size("(and x 100)"), 1);
        assert_eq!(size("(and x 0x12345)"), 3);
        assert_eq!(size("(add (and x 0x12345) (and y 0x12345))"), 5);
    }

    #[test]
    fn latency_is_the_longest_path() {
        assert_eq!(price("generic", Objective::Latency, "(xor (xor a b) (xor c d))"), 2);
        assert_eq!(price("generic", Objective::Latency, "(xor (xor (xor a b) c) d)"), 3);
    }
}
