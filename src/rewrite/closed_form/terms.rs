//! A function's lowered form as one program: its inputs are parameters and loaded words, and its roots are results and
//! stored words.

use super::words::{Memory, Word, words};
use crate::ir::{Dag, Id, IdMap, Input, Llvm, Op, Program};
use crate::llvm::{Block, Function, Kind, Type, Value};
use crate::lower::{Behaviour, Builder, ListedAccess};

/// Beyond this, the search would use up its budget on reading the term.
const MAX_TERMS: usize = 5000;

/// All that the lowering said of a function.
pub(super) struct Lowered<'f> {
    pub function: &'f Function,
    /// How many of its first instructions stay whatever becomes of the rest.
    pub context: usize,
    pub build: Builder,
    pub behaviour: Behaviour,
}

#[derive(Clone)]
pub(crate) struct Terms {
    /// Its roots are the results and then the stored words. Its inputs are the parameters that are not pointers, and then
    /// the loaded words.
    pub program: Program,
    /// The terms that are the function's parameters or its context.
    pub existing: IdMap<Value>,
    pub loads: Vec<Word>,
    pub stores: Vec<Word>,
    /// The length of the vectors, if the terms are those of one lane.
    pub lanes: Option<u32>,
}

impl Terms {
    pub fn results(&self) -> &[Id] {
        &self.program.roots[..self.program.roots.len() - self.stores.len()]
    }

    pub fn has_accesses(&self) -> bool {
        !self.loads.is_empty() || !self.stores.is_empty()
    }

    pub(super) fn has_merged_word(&self) -> bool {
        self.loads.iter().chain(&self.stores).any(Word::is_merged)
    }

    pub(super) fn free(&self) -> Vec<Id> {
        let mut free: Vec<Id> = self.existing.keys().copied().collect();
        free.retain(|&id| self.program.dag[id].op.arity() > 0);
        free.sort_unstable();
        free
    }
}

/// New code does all of a base's stores together, so those of two bases, which may alias, must not take turns.
fn in_source_order(mut words: Vec<Word>, stores: &[ListedAccess]) -> Option<Vec<Word>> {
    let mut bases: Vec<_> = stores.iter().map(|store| &store.base).collect();
    bases.dedup();
    let returns_to_a_base = (1..bases.len()).any(|at| bases[..at].contains(&bases[at]));
    let overwrites = |word: &Word| word.parts.iter().map(|part| part.width.bits()).sum::<u32>() != word.width.bits();
    if returns_to_a_base || words.iter().any(overwrites) {
        return None;
    }
    words.sort_by_key(|word| bases.iter().position(|&base| *base == word.base));
    Some(words)
}

/// Copies the terms that rest on nothing but `inputs`.
fn copy(from: &Dag<Llvm>, wanted: &[Id], into: &mut Dag<Llvm>, inputs: IdMap<Id>) -> IdMap<Id> {
    let mut new = inputs;
    for id in from.cone(wanted) {
        let node = from[id];
        let is_foreign = matches!(node.op, Op::Undef | Op::Unknown | Op::Input);
        if !is_foreign && node.args().iter().all(|arg| new.contains_key(arg)) {
            let copied = into.add(node.map(|arg| new[&arg]));
            new.insert(id, copied);
        }
    }
    new
}

impl Lowered<'_> {
    /// The result's terms, or for a vector that of its first lane.
    fn results(&self) -> Option<Vec<Id>> {
        let lanes = &self.behaviour.result.as_ref()?.values[0].lanes;
        let ty = &self.function.return_type;
        let is_flat = |count: u64| (0..count).all(|at| ty.member(at).is_some_and(|member| member.width().is_some()));
        match ty {
            Type::Void => Some(Vec::new()),
            Type::Int(_) | Type::Vector(..) => ty.scalar().width().map(|_| vec![lanes[0]]),
            _ if ty.member_count().is_some_and(is_flat) => Some(lanes.to_vec()),
            _ => None,
        }
    }

    /// Whether one lane stands for all. A loop's counter may be a scalar.
    fn treats_lanes_alike(&self) -> bool {
        let function = self.function;
        let is_alike = |value: Value| {
            let instruction = &function[value];
            let passes_on = matches!(instruction.kind, Kind::Phi | Kind::Return)
                && instruction.operands.iter().all(|operand| function.is_uniform_vector(operand));
            passes_on || function.is_lane_wise(value) || instruction.is_logic || function.is_scalar_control(value)
        };
        function.reachable().all(is_alike)
    }

    /// Adds the inputs to `program`, and returns what stands for each of the lowering's own.
    fn add_inputs(&self, terms: &mut Terms, memory: Memory) -> IdMap<Id> {
        let Program { dag, inputs, .. } = &mut terms.program;
        let mut new = IdMap::default();
        for parameter in self.function.parameters() {
            let instruction = &self.function[parameter];
            let Some(width) = instruction.ty.scalar().width() else { continue };
            let input = dag.input(width, inputs.len());
            inputs.push(instruction.as_input(width));
            new.insert(self.behaviour.listing.arguments[&parameter][0], input);
            terms.existing.insert(input, parameter);
        }
        for word in &terms.loads {
            let input = dag.input(word.width, inputs.len());
            inputs.push(Input { noundef: false, may_be_undef: true, ..Input::plain("word", word.width) });
            for part in &word.parts {
                new.insert(part.term, word.part_of(dag, input, part, memory));
            }
        }
        new
    }

    pub fn terms(&self, memory: Memory) -> Option<Terms> {
        let listing = &self.behaviour.listing;
        let returns = self.behaviour.result.as_ref()?.happens;
        let mut source = self.build.dag.clone();
        let is_certain =
            |access: &ListedAccess| access.reached == returns || source[access.reached].constant() == Some(1);
        if !self.behaviour.calls.is_empty() || !listing.stores.iter().all(is_certain) {
            return None;
        }
        let lanes = match self.function.return_type {
            Type::Vector(length, _) if self.treats_lanes_alike() => Some(length),
            Type::Vector(..) => return None,
            _ => None,
        };
        let mut terms = Terms {
            program: Program { dag: source.sibling(), inputs: Vec::new(), roots: Vec::new(), requires: Vec::new() },
            existing: IdMap::default(),
            loads: words(&listing.loads, memory, &is_certain)?,
            stores: in_source_order(words(&listing.stores, memory, &is_certain)?, &listing.stores)?,
            lanes,
        };
        let mut roots = self.results()?;
        roots.extend(terms.stores.iter().map(|word| word.assembled(&mut source, memory)));
        if roots.is_empty() || source.cone(&roots).len() > MAX_TERMS {
            return None;
        }

        // New code is scalar or lane-wise throughout, and can read only values of that kind.
        let has_kind = |&value: &Value| {
            let ty = &self.function[value].ty;
            ty.scalar().width().is_some() && ty.member_count() == lanes.map(u64::from)
        };
        let context: Vec<Value> =
            self.function.blocks[Block::ENTRY].values().take(self.context).filter(has_kind).collect();
        let context_terms: Vec<Id> = context.iter().map(|value| listing.terms[value][0]).collect();
        let is_data = |&parameter: &Value| self.function[parameter].ty.scalar().width().is_some();
        if !self.function.parameters().filter(is_data).all(|parameter| has_kind(&parameter)) {
            return None;
        }

        let inputs = self.add_inputs(&mut terms, memory);
        let wanted = [&roots[..], &context_terms, &self.behaviour.requires].concat();
        let new = copy(&source, &wanted, &mut terms.program.dag, inputs);
        terms.program.roots = roots.iter().map(|root| new.get(root).copied()).collect::<Option<_>>()?;
        // A requirement on pointers or on other lanes is left out, which only asks more of the result.
        terms.program.requires =
            self.behaviour.requires.iter().filter_map(|required| new.get(required).copied()).collect();
        for (value, term) in context.into_iter().zip(context_terms) {
            if let Some(&term) = new.get(&term).filter(|&&term| terms.program.dag[term].op.arity() > 0) {
                terms.existing.entry(term).or_insert(value);
            }
        }
        Some(terms)
    }
}
