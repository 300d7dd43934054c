//! A target's tables, and the price of one node.

use super::shape::Shape;
use crate::ir::{Node, Op, Width};
use crate::matcher::Pattern;
use crate::syntax::template::{NodeId, Template};

/// What to make small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub(crate) enum Objective {
    /// Instructions
    #[default]
    Size,
    /// Cycles on the longest path
    Latency,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Price {
    pub size: u32,
    pub latency: u32,
}

/// Prices by rising width.
#[derive(Clone, Debug, Default)]
pub(super) struct Prices(pub Vec<(Width, Price)>);

/// Machines have registers of these widths, or pairs of them. Any other is priced as the next one up.
pub(super) fn register(width: Width) -> Width {
    if width == Width::BOOL { width } else { Width::of(width.bits().next_power_of_two().max(8)) }
}

impl Prices {
    /// The price at the next listed width, or past them all at the last.
    pub fn nearest(&self, width: Width) -> Option<Price> {
        self.0.iter().find(|(listed, _)| *listed >= width).or(self.0.last()).map(|(_, price)| *price)
    }

    pub fn exactly(&self, width: Width) -> Option<Price> {
        self.0.iter().find(|(listed, _)| *listed == register(width)).map(|(_, price)| *price)
    }
}

/// One line of an operator's table. Its prices go by the width of the last operand.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub to: Option<Width>,
    /// The constant operand that the instruction holds, so that it need not be built.
    pub with: Option<Shape>,
    pub prices: Prices,
}

/// Operators that the target does as one.
#[derive(Clone, Debug)]
pub(super) struct Fold {
    pub template: Template,
    pub pattern: Pattern,
    pub guard: Option<NodeId>,
    /// By the widest type in the match.
    pub prices: Prices,
}

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub objective: Objective,
    /// Of the file that it was read from.
    pub digest: blake3::Hash,
    pub(super) default: Price,
    /// These two are indexed by operator.
    pub(super) entries: Vec<Vec<Entry>>,
    pub(super) folds: Vec<Vec<Fold>>,
    pub(super) constants: Vec<(Shape, Prices)>,
}

macro_rules! embedded {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../targets/", $name, ".target"))),)*] };
}

const FILES: &[(&str, &str)] = embedded!("generic" "x86-64" "x86-64-v3" "aarch64" "riscv64" "riscv64-zbb" "amdgpu");

impl Target {
    pub fn names() -> impl Iterator<Item = &'static str> {
        FILES.iter().map(|(name, _)| *name)
    }

    pub fn built_in(name: &str, objective: Objective) -> Option<Target> {
        let (_, text) = FILES.iter().find(|(known, _)| *known == name)?;
        Some(Target::read(text, objective).unwrap_or_else(|error| panic!("{}", error.render(name, text))))
    }

    pub fn generic() -> Target {
        Target::built_in("generic", Objective::Size).expect("it is built in")
    }

    /// The name of the built-in target nearest to what a module says that it is for.
    pub fn detect(triple: &str, cpu: &str, features: &str) -> &'static str {
        let has = |feature: &str| features.split(',').any(|listed| listed.strip_prefix('+') == Some(feature));
        // rustc names a processor without listing its features.
        let modern = ["x86-64-v3", "x86-64-v4", "haswell", "broadwell", "znver", "sapphire", "emerald", "granite"];
        let is_modern = modern.iter().any(|name| cpu.starts_with(name)) || cpu.contains("lake");
        match triple.split('-').next().unwrap_or("") {
            "x86_64" | "amd64" if (has("bmi2") && has("lzcnt")) || (is_modern && !features.contains("-bmi")) => {
                "x86-64-v3"
            }
            "x86_64" | "amd64" => "x86-64",
            "aarch64" | "arm64" | "arm64e" => "aarch64",
            "riscv64" if has("zbb") || has("b") => "riscv64-zbb",
            "riscv64" => "riscv64",
            "amdgcn" => "amdgpu",
            _ => "generic",
        }
    }

    /// Whether new code may use an operator. The 24-bit multiplies exist only where the target prices them.
    pub fn offers(&self, op: Op) -> bool {
        !op.is_mul24() || !self.entries[op as usize].is_empty()
    }

    /// Whether a program costs the sum of its instructions, whatever their context.
    pub fn is_additive(&self) -> bool {
        self.objective == Objective::Size && self.constants.is_empty() && self.folds.iter().all(Vec::is_empty)
    }

    pub(super) fn chosen(&self, price: Price) -> u32 {
        if self.objective == Objective::Size { price.size } else { price.latency }
    }

    pub(super) fn in_registers(&self, op: Op, from: Width, to: Width) -> Price {
        let fits = |entry: &&Entry| entry.with.is_none() && entry.to.is_none_or(|listed| listed == register(to));
        let mut entries = self.entries[op as usize].iter().filter(fits);
        entries.find_map(|entry| entry.prices.nearest(from)).unwrap_or(self.default)
    }

    /// What it takes to put a constant in a register. That is off every path, so it has no latency.
    pub(super) fn building(&self, width: Width, value: u128) -> Price {
        let ways = self.constants.iter().filter(|(shape, _)| shape.admits(width, value));
        Price { size: ways.filter_map(|(_, prices)| Some(prices.nearest(width)?.size)).min().unwrap_or(0), latency: 0 }
    }

    /// A node's price, and which operand is a constant that the instruction holds.
    pub(super) fn node_price<I: Copy + Default>(
        &self,
        node: &Node<I>,
        from: Width,
        value: impl Fn(I) -> Option<u128>,
    ) -> (Price, Option<usize>) {
        let plain = (self.in_registers(node.op, from, node.width), None);
        let last = node.op.arity() - 1;
        let either_side = node.op.is_commutative() || node.op.is_comparison();
        let constant = |at: usize| value(node.operands[at]).map(|constant| (at, constant));
        let Some((at, constant)) = constant(last).or_else(|| constant(0).filter(|_| either_side)) else { return plain };
        let holds = |entry: &&Entry| entry.with.is_some_and(|shape| shape.admits(from, constant));
        let held = self.entries[node.op as usize].iter().filter(holds).filter_map(|entry| entry.prices.exactly(from));
        held.min_by_key(|&price| (self.chosen(price), price.size)).map_or(plain, |price| (price, Some(at)))
    }

    /// A node's cost out of context, its constants included. `from` is the width of its last operand.
    pub fn node_cost<I: Copy + Default>(&self, node: &Node<I>, from: Width, value: impl Fn(I) -> Option<u128>) -> u32 {
        if node.op.arity() == 0 {
            return 0;
        }
        let (price, held) = self.node_price(node, from, &value);
        let built = node.args().iter().enumerate().filter(|&(at, _)| held != Some(at));
        let built = built.filter_map(|(_, &arg)| Some(self.chosen(self.building(from, value(arg)?))));
        self.chosen(price) + built.sum::<u32>()
    }

    /// What the search takes an operator to cost before it knows the operands: the least that it can on its own.
    pub fn least_cost(&self, op: Op, from: Width, to: Width) -> u32 {
        let held = self.entries[op as usize].iter().filter(|entry| entry.with == Some(Shape::Any));
        let alone =
            self.folds[op as usize].iter().filter(|fold| op.is_funnel() && fold.pattern.operators().count() == 1);
        let special = held.map(|entry| &entry.prices).chain(alone.map(|fold| &fold.prices));
        let prices = special.filter_map(|prices| prices.exactly(from)).chain([self.in_registers(op, from, to)]);
        prices.map(|price| self.chosen(price)).min().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_names_its_target() {
        assert_eq!(Target::detect("x86_64-pc-linux-gnu", "x86-64", "+cmov,+sse2"), "x86-64");
        assert_eq!(Target::detect("x86_64-pc-linux-gnu", "", "+bmi,+bmi2,+lzcnt"), "x86-64-v3");
        assert_eq!(Target::detect("x86_64-unknown-linux-gnu", "znver3", ""), "x86-64-v3");
        assert_eq!(Target::detect("riscv64-unknown-linux-gnu", "", "+m,-zbb"), "riscv64");
        assert_eq!(Target::detect("riscv64-unknown-linux-gnu", "", "+m,+zbb"), "riscv64-zbb");
        assert_eq!(Target::detect("arm64-apple-macosx", "apple-m1", ""), "aarch64");
        assert_eq!(Target::detect("wasm32-unknown-unknown", "", ""), "generic");
    }
}
