//! The price of a whole term: each shared value once, with folds where they pay.

use super::fold::Fold;
use super::table::Price;
use super::target::{Instruction, Objective, Target};
use crate::engine::matcher::Match;
use crate::ir::{Dag, Id, IdSet, Meaning, Op, Width};
use smallvec::SmallVec;

/// What a term costs. Only `value` decides whether a result is cheaper than its input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost {
    /// In the objective's unit.
    pub value: u32,
    /// These two break ties: towards less code, and then fewer of LLVM's instructions.
    size: u32,
    pub instructions: u32,
}

/// One machine operation, and the values that it reads from registers.
struct Tile {
    price: Price,
    reads: SmallVec<[Id; 4]>,
}

/// What pricing needs to know of one value of a term.
struct Value {
    id: Id,
    /// Whether the term needs an instruction of LLVM's for it.
    is_instruction: bool,
    /// How many operands of such instructions it is.
    uses: u32,
    /// If it is needed in a register, the cycles from there to the root.
    cycles_to_root: Option<u32>,
}

/// A term, down to its leaves and the values that are free.
struct Term {
    /// Operands first.
    values: Vec<Value>,
}

impl Term {
    fn new(dag: &Dag<impl Meaning>, roots: &[Id], free: &IdSet) -> Term {
        let cone = dag.cone_until(roots, |id| free.contains(&id));
        let overflow_bits: Vec<Id> =
            cone.iter().copied().filter(|&id| dag[id].op.overflow_base().is_some() && !free.contains(&id)).collect();
        let value = |id: Id| {
            let is_operation = dag[id].op.arity() > 0 && dag[id].op != Op::Freeze && !free.contains(&id);
            // One instruction gives both a sum and its overflow bit.
            let is_instruction = is_operation && dag.overflow_bit_of(id, &overflow_bits).is_none();
            Value { id, is_instruction, uses: 0, cycles_to_root: None }
        };
        Term { values: cone.into_iter().map(value).collect() }
    }

    fn position(&self, id: Id) -> Option<usize> {
        self.values.binary_search_by_key(&id, |value| value.id).ok()
    }

    fn instructions(&self) -> impl Iterator<Item = Id> {
        self.values.iter().filter(|value| value.is_instruction).map(|value| value.id)
    }

    fn count_uses(&mut self, dag: &Dag<impl Meaning>) {
        for user in 0..self.values.len() {
            if self.values[user].is_instruction {
                for &arg in dag[self.values[user].id].args() {
                    let position = self.position(arg).expect("an instruction's operands are in the term");
                    self.values[position].uses += 1;
                }
            }
        }
    }

    /// Whether an instruction goes once its user is part of a fold.
    fn dies_with_its_user(&self, id: Id) -> bool {
        self.position(id)
            .is_some_and(|position| self.values[position].is_instruction && self.values[position].uses == 1)
    }

    /// Notes that a value is read this many cycles before the root is ready.
    fn need(&mut self, id: Id, cycles: u32) {
        // A fold may look inside a free value, at what is outside the term and free as well.
        if let Some(position) = self.position(id) {
            let known = &mut self.values[position].cycles_to_root;
            *known = (*known).max(Some(cycles));
        }
    }
}

/// An operation that the runtime library does for the machine.
#[derive(PartialEq)]
struct Call {
    op: Op,
    width: Width,
    /// The back end spares some constants the call, and the tables do not say which.
    constant: Option<u128>,
}

pub(crate) struct Calls(Vec<Call>);

impl Calls {
    /// Whether some call is made more often than in `other`.
    pub fn has_more_than(&self, other: &Calls) -> bool {
        self.0.iter().any(|call| self.count(call) > other.count(call))
    }

    fn count(&self, call: &Call) -> usize {
        self.0.iter().filter(|&other| other == call).count()
    }
}

impl Target {
    /// The cost of computing `root`, given the values in `free`.
    pub fn price(&self, dag: &Dag<impl Meaning>, root: Id, free: &IdSet) -> Cost {
        self.price_of_all(dag, &[root], free)
    }

    /// The cost of computing several roots, with what they share counted once.
    pub fn price_of_all(&self, dag: &Dag<impl Meaning>, roots: &[Id], free: &IdSet) -> Cost {
        let mut term = Term::new(dag, roots, free);
        let instructions = term.instructions().count() as u32;
        if self.is_additive() {
            let size = term.instructions().map(|id| self.cost_alone(dag, id)).sum();
            return Cost { value: size, size, instructions };
        }
        // The term is covered with tiles from the root down. What no tile reads is inside a fold, and costs nothing.
        term.count_uses(dag);
        for &root in roots {
            term.need(root, 0);
            let position = term.position(root).expect("a root is in its term");
            term.values[position].uses += 1;
        }
        let mut size = 0;
        let mut latency = 0;
        let mut scratch = Match::default();
        for position in (0..term.values.len()).rev() {
            let Value { id, is_instruction, cycles_to_root: Some(cycles_after), .. } = term.values[position] else {
                continue;
            };
            if free.contains(&id) {
                continue;
            }
            let tile = match dag[id].constant() {
                Some(constant) if !roots.contains(&id) => {
                    Tile { price: self.building(dag[id].width, constant), reads: SmallVec::new() }
                }
                _ if is_instruction => self.best_tile(dag, id, &term, &mut scratch),
                _ => Tile { price: Price::default(), reads: dag[id].args().into() },
            };
            let cycles = cycles_after + tile.price.latency;
            size += tile.price.size;
            latency = latency.max(cycles);
            for read in tile.reads {
                term.need(read, cycles);
            }
        }
        let value = match self.objective {
            Objective::Size => size,
            Objective::Latency => latency,
        };
        Cost { value, size, instructions }
    }

    /// The calls to the runtime library that computing `root` may take.
    pub fn library_calls(&self, dag: &Dag<impl Meaning>, root: Id, free: &IdSet) -> Calls {
        let mut calls = Vec::new();
        for id in Term::new(dag, &[root], free).instructions() {
            if self.instruction_for(dag, id).price.is_call {
                let node = &dag[id];
                let constant = node.args().iter().find_map(|&arg| dag[arg].constant());
                calls.push(Call { op: node.op, width: dag.operand_width(node), constant });
            }
        }
        Calls(calls)
    }

    fn instruction_for(&self, dag: &Dag<impl Meaning>, id: Id) -> Instruction {
        self.instruction(&dag[id], dag.operand_width(&dag[id]), |arg| dag[arg].constant())
    }

    fn cost_alone(&self, dag: &Dag<impl Meaning>, id: Id) -> u32 {
        self.node_cost(&dag[id], dag.operand_width(&dag[id]), |arg| dag[arg].constant())
    }

    /// The fold at `id` that saves the most, or if none saves anything, the node alone.
    fn best_tile(&self, dag: &Dag<impl Meaning>, id: Id, term: &Term, scratch: &mut Match<Id>) -> Tile {
        let node = &dag[id];
        let mut best = None;
        let mut best_saving = 0;
        for fold in self.operator(node.op).folds.iter().filter(|fold| fold.may_match(dag, node)) {
            fold.pattern.search(&fold.template, dag, (id, node), scratch, &mut |found| {
                let Some(tile) = self.fold_tile(dag, fold, found) else { return };
                let replaced = fold.operations(found).filter(|&inner| inner == id || term.dies_with_its_user(inner));
                let cost_apart: u32 = replaced.map(|inner| self.cost_alone(dag, inner)).sum();
                let saving = cost_apart.saturating_sub(self.cost_with_constants(dag, &tile));
                if saving > best_saving {
                    best = Some(tile);
                    best_saving = saving;
                }
            });
        }
        best.unwrap_or_else(|| self.plain_tile(dag, id))
    }

    fn plain_tile(&self, dag: &Dag<impl Meaning>, id: Id) -> Tile {
        let Instruction { price, immediate } = self.instruction_for(dag, id);
        let mut reads = SmallVec::from(dag[id].args());
        if let Some(position) = immediate {
            reads.remove(position);
        }
        Tile { price, reads }
    }

    fn fold_tile(&self, dag: &Dag<impl Meaning>, fold: &Fold, found: &Match<Id>) -> Option<Tile> {
        let mut tile = Tile { price: fold.price(dag, found)?, reads: fold.operands(found).collect() };
        if fold.has_comparison {
            for operation in fold.operations(found) {
                if let Some(immediate) = self.free_immediate(dag, operation)
                    && let Some(position) = tile.reads.iter().position(|&read| read == immediate)
                {
                    tile.reads.remove(position);
                }
            }
        }
        Some(tile)
    }

    /// The constant that an operation holds for no more than it would pay to read a register.
    fn free_immediate(&self, dag: &Dag<impl Meaning>, id: Id) -> Option<Id> {
        let node = &dag[id];
        let instruction = self.instruction_for(dag, id);
        let in_registers = self.in_registers(node.op, dag.operand_width(node), node.width);
        let position = instruction.immediate?;
        if instruction.price.size <= in_registers.size { Some(node.operands[position]) } else { None }
    }

    fn cost_with_constants(&self, dag: &Dag<impl Meaning>, tile: &Tile) -> u32 {
        let mut cost = self.cost_of(tile.price);
        for &read in &tile.reads {
            if let Some(constant) = dag[read].constant() {
                cost += self.cost_of(self.building(dag[read].width, constant));
            }
        }
        cost
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Program;
    use crate::lang::sexp;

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
    fn a_comparison_keeps_its_immediate_in_a_fold() {
        let size = |term| price("x86-64", Objective::Size, term);
        assert_eq!(size("(eq (and x 0x200000) 0)"), 2);
        assert_eq!(size("(select (ult x 65521) y z)"), 2);
        assert_eq!(size("(select (ult x 65521) y 65521)"), 3);
    }

    #[test]
    fn a_constant_on_the_left_is_not_priced_as_one_on_the_right() {
        for target in ["x86-64", "aarch64", "riscv64"] {
            assert_eq!(price(target, Objective::Size, "(ult 0 x)"), price(target, Objective::Size, "(ne x 0)"));
        }
    }

    #[test]
    fn a_value_that_does_not_fill_its_register_costs_more_to_read() {
        let size = |term| price("x86-64-v3", Objective::Size, term);
        assert_eq!(size("(add (i24 x) y)"), size("(add x y)"));
        assert_eq!(size("(lshr (i24 x) 3)"), size("(lshr x 3)") + 1);
        assert!(size("(rotl (i24 x) n)") > 10);
        assert_eq!(price("generic", Objective::Size, "(rotl (i24 x) n)"), 1);
    }

    #[test]
    fn division_by_a_power_of_two_is_priced_as_its_shifts() {
        assert_eq!(price("aarch64", Objective::Size, "(udiv x 8)"), 1);
        assert_eq!(price("aarch64", Objective::Size, "(sdiv x 8)"), 4);
    }

    #[test]
    fn a_call_is_gained_unless_the_source_makes_the_same_one() {
        let gains = |target: &str, source: &str, result: &str| {
            let read = |term| sexp::read_one(term, Width::I64, &|_| None).unwrap().program;
            let target = Target::built_in(target, Objective::Size).unwrap();
            let calls = |program: Program| target.library_calls(&program.dag, program.root(), &IdSet::default());
            calls(read(result)).has_more_than(&calls(read(source)))
        };
        assert!(gains("cortex-m4", "(mul x y)", "(urem x y)"));
        assert!(!gains("aarch64", "(mul x y)", "(urem x y)"));
        assert!(!gains("cortex-m4", "(urem (add x x) y)", "(urem x y)"));
        assert!(gains("cortex-m4", "(urem x y)", "(urem (urem x y) z)"));
        assert!(!gains("cortex-m4", "(mul x y)", "(urem x 8)"));
    }

    #[test]
    fn latency_is_the_longest_path() {
        assert_eq!(price("generic", Objective::Latency, "(xor (xor a b) (xor c d))"), 2);
        assert_eq!(price("generic", Objective::Latency, "(xor (xor (xor a b) c) d)"), 3);
    }
}
