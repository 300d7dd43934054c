//! The instructions of an extent as a function of their own, with a name in the source for each input and each result.

use super::extent::{Extent, Kind};
use super::function::FunctionReader;
use super::signature::{Cut, Input, Passing, Results, Signature};
use super::syntax::{self, field};
use super::types;
use crate::check::{self, CutWriter, End, Step, Wanted};
use crate::fix::project::Language;
use crate::fix::site::{IntType, Operand, Pointer, Shape};
use crate::fix::source::words;
use crate::ir::Op;
use crate::llvm::{self, Block, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

/// Larger code does more than a few words of logic. Rust's is counted with its iterators inlined.
const MAX_INSTRUCTIONS: usize = 4000;

pub(super) struct Cutter<'a> {
    reader: &'a FunctionReader<'a>,
    extent: &'a Extent<'a>,
    steps: Vec<Step>,
    /// The instructions of the steps, and the pure ones whose place is in the extent.
    members: FxHashSet<Value>,
    /// The values that have a name, each with the position of its input.
    named: FxHashMap<Value, usize>,
    inputs: Vec<Input>,
}

impl<'a> Cutter<'a> {
    /// The steps of a body are all but those of the assertions before it.
    fn steps_of_body(&self) -> Option<Vec<Step>> {
        let chain = self.reader.chains.first().filter(|chain| matches!(chain.end, End::Leaves))?;
        let before = self.reader.body.start_byte() + 1..self.extent.span.start;
        Some(chain.steps.iter().filter(|step| self.reader.is_step_in(step, &before) != Some(true)).cloned().collect())
    }

    /// The run of steps that is within the extent, in the outermost chain that has any.
    fn steps_within(&self) -> Vec<Step> {
        let (reader, span) = (self.reader, &self.extent.span);
        // Rust gives what is done with an expression the place where that starts.
        let is_own = |step: &Step| match step {
            Step::Single(value) if self.extent.kind == Kind::Expression => check::is_quiet(&reader.function[*value]),
            _ => true,
        };
        for chain in &reader.chains {
            let is_inside = |step: &Step| reader.is_step_in(step, span) == Some(true) && is_own(step);
            if let Some((first, last)) =
                chain.steps.iter().position(is_inside).zip(chain.steps.iter().rposition(is_inside))
            {
                return chain.steps[first..=last].to_vec();
            }
        }
        Vec::new()
    }

    /// The branches of a statement's test that has `&&` or `||`, with the way that it takes if it holds as the second exit.
    fn test(&self) -> Option<(Vec<Step>, Step)> {
        let (reader, span, function) = (self.reader, &self.extent.span, self.reader.function);
        let is_logical = |node: &Node| matches!(syntax::operator(*node), "&&" | "||");
        self.extent.all.iter().any(is_logical).then_some(())?;
        let statement = syntax::ancestors(self.extent.nodes[0]).find(|&node| field(node, "condition").is_some())?;
        let arm = field(statement, "consequence").or(field(statement, "body"))?.byte_range();
        let places = |block: Block| function.blocks[block].values().filter_map(|value| reader.offset(value));
        let is_own =
            |block: Block| places(block).all(|offset| (statement.start_byte()..span.end + 1).contains(&offset));
        for chain in &reader.chains {
            let branches = chain.steps.iter().map(|step| step.first(function));
            let last = if let End::Terminator(last) = chain.end { Some(last) } else { None };
            for (at, branch) in branches.chain(last).enumerate().filter(|&(_, branch)| reader.is_in(branch, span)) {
                let Some(mut region) = check::condition(function, branch, is_own).filter(|r| !r.blocks.is_empty())
                else {
                    continue;
                };
                if places(region.exits[0]).next().is_some_and(|offset| arm.contains(&offset)) {
                    region.exits.reverse();
                }
                let before = chain.steps[..at].iter().filter(|step| reader.is_step_in(step, span) == Some(true));
                return Some((before.cloned().collect(), Step::Region(region)));
            }
        }
        None
    }

    fn find_members(&mut self) {
        let (reader, function) = (self.reader, self.reader.function);
        self.members = self.steps.iter().flat_map(|step| step.values(function)).collect();
        for step in &self.steps {
            let Step::Region(region) = step else { continue };
            for &exit in region.exits.iter().filter(|&&exit| region.owns(function, exit)) {
                self.members.extend(function.blocks[exit].values().take_while(|&value| function[value].is_phi()));
            }
        }
        let mut first = self.steps.first().map(|step| step.first(function));
        for value in
            function.reachable().filter(|&v| check::is_pure(&function[v]) && reader.is_in(v, &self.extent.span))
        {
            let start = *first.insert(first.filter(|&first| !function.precedes(value, first)).unwrap_or(value));
            if function[value].uses().all(|used| self.members.contains(&used) || function.precedes(used, start)) {
                self.members.insert(value);
            }
        }
        self.members.retain(|&value| !function[value].is_debug());
    }

    fn add_input(&mut self, value: Value, operand: Operand, passing: Passing) {
        let position = self.inputs.iter().position(|known| known.operand.text == operand.text).unwrap_or_else(|| {
            self.inputs.push(Input { operand, passing, ty: self.reader.function[value].ty.clone() });
            self.inputs.len() - 1
        });
        if self.inputs[position].ty == self.reader.function[value].ty {
            self.named.insert(value, position);
        }
    }

    /// A type by a name that the function's text has, or else by the usual one.
    fn spelt(&self, ty: IntType) -> IntType {
        let (text, types) = (self.reader.text(self.reader.node), &self.reader.unit.types);
        let is_in_scope = words(text).any(|word| word == ty.name) && !text.contains(&format!("::{}", ty.name));
        if !types.is_alias(&ty.name) || is_in_scope || ty.name.ends_with("_t") {
            return ty;
        }
        types.usual().into_iter().find(|usual| usual.is_like(&ty)).unwrap_or(ty)
    }

    fn add_variable(&mut self, value: Value, name: &str, ty: llvm::DebugNode, is_whole: bool) {
        let (file, is_rust) = (self.reader.file, self.reader.file.language == Language::Rust);
        let is_body = self.extent.kind == Kind::Body;
        let is_const = ty.field("tag") == Some("DW_TAG_const_type");
        let is_reusable = is_whole && if is_body { !is_const } else { self.extent.assigns(name, file) };
        let named = |text: &str, ty: IntType| Operand { is_reusable, ..Operand::named(text, self.spelt(ty)) };
        let bytes = |text: &str, ty: IntType| Operand { is_bytes: true, ..Operand::named(text, ty) };
        let behind = types::pointee(ty).filter(|_| is_body && self.reader.function[value].ty == Type::Pointer(0));
        let (operand, passing) = if let Some(integer) = types::integer(ty) {
            (named(name, integer), Passing::Integer)
        } else if let Some(integer) = types::of_bytes(ty).filter(|_| is_rust) {
            (bytes(name, integer), Passing::Integer)
        } else if let Some(integer) = behind.and_then(types::of_bytes).filter(|_| is_rust) {
            (bytes(&format!("*{name}"), integer), Passing::InMemory)
        } else if let Some(element) = behind.and_then(types::integer).filter(|element| !is_rust && !element.is_bool()) {
            let element = self.spelt(element);
            let pointer = Pointer { name: name.to_owned(), element: element.clone() };
            (Operand::named(name, element), Passing::Pointer(pointer))
        } else {
            return;
        };
        let fits = self.reader.function[value].width().is_some_and(|width| width >= operand.ty.width);
        if fits || !matches!(passing, Passing::Integer) {
            self.add_input(value, operand, passing);
        }
    }

    /// Names the values that variables hold when the extent starts.
    fn name_variables(&mut self, start: Value) {
        let (reader, function) = (self.reader, self.reader.function);
        let mut records = reader.records_at(start);
        if self.extent.kind == Kind::Body {
            // A parameter may get another value before any instruction runs, or live in memory.
            let mut parameters: Vec<_> =
                reader.records.iter().filter(|r| r.binding.variable.field("arg").is_some()).collect();
            parameters.sort_by_key(|record| record.binding.variable.number("arg"));
            parameters.dedup_by_key(|record| (record.binding.variable.id, record.binding.fragment.clone()));
            records = parameters;
        } else {
            // In the order of their declarations, but of two that hold one value, the later.
            let mut seen = FxHashSet::default();
            records.retain(|r| {
                !self.extent.uses(&r.name, reader.file) || r.operand.value().is_none_or(|v| seen.insert(v))
            });
            records
                .sort_by_key(|record| (record.binding.variable.number("line"), record.binding.variable.number("arg")));
        }
        let own_parameters: Vec<Value> =
            function.parameters().filter(|&value| !self.is_result_pointer(value)).collect();
        let has_one_each =
            reader.subprogram.node("type").is_some_and(|ty| ty.list("types").len() == own_parameters.len() + 1);
        for record in records.into_iter().filter(|record| self.extent.uses(&record.name, reader.file)) {
            let Some(ty) = record.binding.variable.node("type") else { continue };
            let position =
                record.binding.variable.number("arg").filter(|_| has_one_each && self.extent.kind == Kind::Body);
            let by_position = position.and_then(|position| own_parameters.get(position as usize - 1).copied());
            let is_scalar =
                types::integer(ty).is_some() || types::pointee(ty).is_some() || types::of_bytes(ty).is_some();
            match (by_position.filter(|_| is_scalar), record.operand.value(), &record.binding.fragment) {
                (Some(value), ..) => self.add_variable(value, &record.name, ty, true),
                _ if record.binding.is_address => {}
                (_, Some(value), None) => self.add_variable(value, &record.name, ty, true),
                (_, Some(value), Some(bits)) => {
                    let part = types::path_to(ty, bits.clone()).filter(|_| function[value].width().is_some());
                    let Some((path, part)) = part else { continue };
                    self.add_input(
                        value,
                        Operand::named(&(record.name.clone() + &path), self.spelt(part)),
                        Passing::Integer,
                    );
                }
                _ => {}
            }
        }
    }

    fn is_result_pointer(&self, value: Value) -> bool {
        self.reader.function[value].attributes.others.iter().any(|attribute| attribute.starts_with("sret"))
    }

    /// Whether an access gives the same all through the extent, and is not one of a body's pointers or of a table.
    fn is_fixed_place(&self, node: Node) -> bool {
        let (extent, file) = (self.extent, self.reader.file);
        let names: Vec<&str> =
            syntax::descendants(node).into_iter().filter(|&n| syntax::is_name(n)).map(|n| file.of(n)).collect();
        let is_read_another_way = |input: &Input| {
            let is_pointer = !matches!(input.passing, Passing::Integer) || input.operand.is_bytes;
            is_pointer && names.first() == Some(&input.operand.text.trim_start_matches('*'))
        };
        (syntax::is_access(node) || syntax::is_name(node))
            && names.iter().all(|name| extent.uses(name, file) && !extent.assigns(name, file))
            && !self.inputs.iter().any(is_read_another_way)
    }

    /// Names the loads of places such as `s->bits`, and leaves out the steps that only lead to them.
    fn name_places(&mut self) {
        let (reader, function) = (self.reader, self.reader.function);
        let is_place = |node: Node| self.is_fixed_place(node);
        let outermost =
            self.extent.nodes.iter().flat_map(|&node| syntax::descendants_within(node, |node| !is_place(node)));
        let places: Vec<Node> = outermost.filter(|&node| is_place(node)).collect();
        let mut loads: Vec<Value> =
            self.members.iter().copied().filter(|&v| matches!(function[v].kind, llvm::Kind::Load { .. })).collect();
        loads.sort_by_key(|&load| function.position(load));
        for place in places {
            let span = place.byte_range();
            let Some(&load) = loads.iter().rfind(|&&load| reader.is_in(load, &span)) else { continue };
            let Some(width) = function[load].width() else { continue };
            let variable = |name: &str| reader.variable(name, span.start);
            let declared = reader.unit.types.of_place(place, reader.file, &variable).and_then(types::integer);
            let usual = || reader.unit.types.usual().into_iter().find(|ty| ty.width == width);
            // A bit-field is a part of what is loaded.
            let is_whole = |ty: &IntType| ty.width == width || ty.is_bool();
            let Some(ty) = declared.or_else(|| usual().filter(|_| syntax::is_access(place))).filter(is_whole) else {
                continue;
            };
            self.add_input(load, Operand::named(reader.text(place), self.spelt(ty)), Passing::Integer);
            self.steps.retain(|step| reader.is_step_in(step, &span) != Some(true));
        }
    }

    /// The members that later code reads.
    fn outputs(&self) -> Vec<Value> {
        let is_read_outside = |value: &Value| self.reader.users[*value].iter().any(|user| !self.members.contains(user));
        let mut outputs: Vec<Value> = self.members.iter().copied().filter(is_read_outside).collect();
        outputs.sort_unstable();
        outputs
    }

    fn loop_result(&mut self) -> Option<(Results, Wanted)> {
        let (reader, extent) = (self.reader, self.extent);
        let [output] = self.outputs()[..] else { return None };
        let record = reader.records.iter().find(|record| {
            let is_whole = record.operand.value() == Some(output) && record.binding.fragment.is_none();
            is_whole && extent.uses(&record.name, reader.file) && extent.assigns(&record.name, reader.file)
        })?;
        let ty = self.spelt(types::integer(record.binding.variable.node("type")?)?);
        let target = self.inputs.iter().position(|input| input.operand.text == record.name).unwrap_or_else(|| {
            let operand = Operand { is_reusable: true, ..Operand::named(&record.name, ty.clone()) };
            self.inputs.push(Input { operand, passing: Passing::Unread, ty: reader.function[output].ty.clone() });
            self.inputs.len() - 1
        });
        Some((Results::Integer { shape: Shape::Loop { target }, ty }, Wanted::Value(output)))
    }

    fn expression_result(&self) -> Option<(Results, Wanted)> {
        let (reader, function, node) = (self.reader, self.reader.function, self.extent.nodes[0]);
        let [mut output] = self.outputs()[..] else { return None };
        let parent = node.parent()?;
        let variable = |name: &str| reader.variable(name, node.start_byte());
        let own = reader.unit.types.of_expression(node, reader.file, &variable)?;
        let is_test = matches!(parent.kind(), "parenthesized_expression" | "condition_clause" | "for_statement");
        if is_test
            && function[output].ty == Type::BOOL
            && reader.users[output].iter().all(|&user| !function[user].targets.is_empty())
        {
            return Some((
                Results::Integer { shape: Shape::Condition, ty: IntType::new("bool", 1, false) },
                Wanted::Value(output),
            ));
        }
        // `auto` takes whatever type it is given.
        let head = |whole: Node| {
            &reader.file.text
                [whole.start_byte()..node.start_byte().min(reader.body.start_byte().max(parent.end_byte()))]
        };
        let is_inferred = |text: &str| words(text).any(|word| matches!(word, "auto" | "__auto_type"));
        let is_converted = match parent.kind() {
            _ if reader.file.language == Language::Rust => false,
            "return_statement" => !is_inferred(&reader.file.text[reader.node.start_byte()..reader.body.start_byte()]),
            "init_declarator" => !is_inferred(head(parent.parent()?)),
            kind => kind == "assignment_expression" && syntax::operator(parent) == "=",
        };
        let is_conversion =
            |value: Value| matches!(function[value].kind, llvm::Kind::Op(Op::ZExt | Op::SExt | Op::Trunc | Op::Ne, _));
        let mut ty = own;
        while function[output].width() != Some(ty.width) {
            let width = function[output].width()?;
            if is_converted || width < ty.width && !is_conversion(output) {
                let usual = reader
                    .unit
                    .types
                    .usual()
                    .into_iter()
                    .find(|usual| usual.width == width && usual.is_signed == ty.is_signed);
                ty = usual.or_else(|| (width.bits() == 1).then(|| IntType::new("bool", 1, false)))?;
            } else {
                output = function[output].operands.first()?.value().filter(|_| is_conversion(output))?;
            }
        }
        let is_free =
            matches!(parent.kind(), "return_statement" | "init_declarator" | "argument_list" | "arguments" | "block")
                || matches!(
                    parent.kind(),
                    "let_declaration"
                        | "tuple_expression"
                        | "subscript_argument_list"
                        | "if_expression"
                        | "while_expression"
                )
                || (parent.kind().contains("assignment")
                    || (syntax::is_access(parent) && syntax::children(parent)[0] != node));
        let shape = Shape::Expression { is_converted, is_operand: !is_free };
        Some((Results::Integer { shape, ty: self.spelt(ty) }, Wanted::Value(output)))
    }

    /// Whether the steps keep to themselves: they call only small logic, and use no local that other code does.
    fn callees(&self) -> Option<Vec<String>> {
        let (reader, function) = (self.reader, self.reader.function);
        let values: Vec<Value> = self.steps.iter().flat_map(|step| step.values(function)).collect();
        let is_shared_local = |used: Value| {
            matches!(function[used].kind, llvm::Kind::Alloca { .. })
                && self.extent.kind != Kind::Body
                && reader.users[used].iter().any(|user| !self.members.contains(user))
        };
        let own = values.iter().filter(|value| !self.named.contains_key(value) && !function[**value].is_debug());
        if own.clone().count() > MAX_INSTRUCTIONS
            || own.clone().any(|&value| function[value].uses().any(is_shared_local))
        {
            return None;
        }
        reader.unit.helpers(function, own.copied())
    }

    pub fn cut(reader: &'a FunctionReader, extent: &'a Extent) -> Option<Cut> {
        let function = reader.function;
        let mut cutter = Cutter {
            reader,
            extent,
            steps: Vec::new(),
            members: FxHashSet::default(),
            named: FxHashMap::default(),
            inputs: Vec::new(),
        };
        let test = if extent.kind == Kind::Expression { cutter.test() } else { None };
        let is_test = test.is_some();
        cutter.steps = match (extent.kind, test) {
            (Kind::Body, _) => cutter.steps_of_body()?,
            (_, Some((before, test))) => [before, vec![test]].concat(),
            _ => cutter.steps_within(),
        };
        cutter.find_members();
        cutter.name_variables(cutter.members.iter().copied().min_by_key(|&value| function.position(value))?);
        cutter.name_places();
        let callees = cutter.callees()?;

        let (results, wanted) = match extent.kind {
            Kind::Body => (Results::of_function(reader)?, None),
            Kind::Loop => cutter.loop_result().map(|(results, wanted)| (results, Some(wanted)))?,
            Kind::Expression if is_test => (
                Results::Integer { shape: Shape::Condition, ty: IntType::new("bool", 1, false) },
                Some(Wanted::SecondExit),
            ),
            Kind::Expression => cutter.expression_result().map(|(results, wanted)| (results, Some(wanted)))?,
        };
        let result_pointer = function.parameters().find(|&value| cutter.is_result_pointer(value));
        let input = |value: Value| match cutter.named.get(&value) {
            Some(position) => Some(format!("%in{position}")),
            None => (Some(value) == result_pointer && wanted.is_none()).then(|| "%result".to_owned()),
        };
        let steps: Vec<&Step> = cutter.steps.iter().collect();
        let writer = CutWriter::new(reader.side(), &steps, &input);
        (writer.leaves() == wanted.is_none()).then_some(())?;
        let (body, operands) = writer.write(wanted.as_slice())?;
        let returned = match wanted {
            None => function.return_type.clone(),
            Some(Wanted::Value(value)) => function[value].ty.clone(),
            Some(_) => Type::BOOL,
        };
        let ending = operands.first().map_or(String::new(), |operand| format!("  ret {returned} {operand}\n"));
        let signature = Signature {
            inputs: cutter.inputs,
            results,
            returned,
            has_result_pointer: result_pointer.is_some() && wanted.is_none(),
        };
        Some(Cut { signature, body, ending, callees })
    }
}
