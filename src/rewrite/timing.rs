//! Which of a function's inputs its time may depend on: those that decide a branch, an address or a divisor.

use crate::ir::Op;
use crate::llvm::{Function, Kind, Module, Value};
use crate::lower::callee_name;
use cranelift_entity::{EntityRef, SecondaryMap};

/// How deep calls are followed.
const MAX_DEPTH: usize = 6;

/// A set of a function's inputs. Memory counts as one, with the results of calls and the parameters past the 63rd.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Inputs(u64);

impl Inputs {
    const MEMORY: Inputs = Inputs(1 << 63);

    fn parameter(position: usize) -> Inputs {
        Inputs(1 << position.min(63))
    }

    fn and(self, other: Inputs) -> Inputs {
        Inputs(self.0 | other.0)
    }

    pub fn includes(self, other: Inputs) -> bool {
        self.and(other) == self
    }
}

pub(crate) struct Timing {
    /// The inputs that are data, as a pointer is not, and that something reads.
    pub data: Inputs,
    pub depends_on: Inputs,
    /// Whether some data is divided, even by a constant.
    pub divides: bool,
}

/// What each value is computed from.
fn sources(function: &Function) -> SecondaryMap<Value, Inputs> {
    let mut sources: SecondaryMap<Value, Inputs> = SecondaryMap::new();
    for parameter in function.parameters().filter(|&value| function[value].ty.scalar().width().is_some()) {
        sources[parameter] = Inputs::parameter(parameter.index());
    }
    let mut stored = Inputs::default();
    loop {
        let mut has_changed = false;
        for value in function.reachable().filter(|&value| !function[value].is_debug()) {
            let instruction = &function[value];
            let mut from = instruction.uses().fold(sources[value], |so_far, used| so_far.and(sources[used]));
            match instruction.kind {
                Kind::Store { .. } => stored = stored.and(from),
                Kind::Load { .. } if is_local(function, value) => from = from.and(stored),
                Kind::Load { .. } if instruction.ty.scalar().width().is_some() => from = from.and(Inputs::MEMORY),
                _ => {}
            }
            has_changed |= std::mem::replace(&mut sources[value], from) != from;
        }
        if !has_changed {
            return sources;
        }
    }
}

/// Whether a load is from one of the function's locals.
fn is_local(function: &Function, load: Value) -> bool {
    let behind = |&value: &Value| function[value].operands.first()?.value().filter(|_| !function[value].is_phi());
    let mut addresses = std::iter::successors(Some(load), behind).skip(1);
    let base = addresses.find(|&value| !matches!(function[value].kind, Kind::Gep(_)));
    base.is_some_and(|base| matches!(function[base].kind, Kind::Alloca { .. }))
}

fn timing_within(module: &Module, function: &Function, selects_branch: bool, depth: usize) -> Timing {
    let sources = sources(function);
    let mut timing = Timing { data: Inputs::default(), depends_on: Inputs::default(), divides: false };
    for instruction in function.reachable().map(|value| &function[value]).filter(|found| !found.is_debug()) {
        let of = |at: usize| {
            instruction.operands.get(at).and_then(|o| o.value()).map_or_else(Inputs::default, |v| sources[v])
        };
        let all = (0..instruction.operands.len()).map(of).fold(Inputs::default(), Inputs::and);
        timing.data = timing.data.and(all);
        let decides = match instruction.kind {
            Kind::Branch | Kind::Switch(_) | Kind::Load { .. } | Kind::TableLoad(_) => of(0),
            Kind::Op(Op::Select, _) if selects_branch => of(0),
            Kind::Store { .. } => of(1),
            Kind::Op(op, _) if op.is_division() => {
                timing.divides |= all != Inputs::default();
                if instruction.operands[1].constant().is_some() { Inputs::default() } else { all }
            }
            Kind::Call(_) if depth < MAX_DEPTH => {
                let Some(callee) = callee_name(instruction).and_then(|name| module.function(name)) else { continue };
                let inner = timing_within(module, callee, selects_branch, depth + 1);
                timing.divides |= inner.divides;
                let timed =
                    (0..instruction.operands.len()).filter(|&at| inner.depends_on.includes(Inputs::parameter(at)));
                timed.map(of).fold(Inputs::default(), Inputs::and)
            }
            _ => Inputs::default(),
        };
        timing.depends_on = timing.depends_on.and(decides);
    }
    timing
}

impl Timing {
    /// Of a function as a front end wrote it, where a select is a conditional in the source.
    pub fn of_source(module: &Module, function: &Function) -> Timing {
        timing_within(module, function, true, 0)
    }

    /// Of optimized code, in which a select is no branch yet.
    pub fn of_optimized(module: &Module, function: &Function) -> Timing {
        timing_within(module, function, false, 0)
    }

    /// Whether there is data on which the time does not depend, and so must not come to.
    pub fn hides_data(&self) -> bool {
        !self.depends_on.includes(self.data)
    }
}
