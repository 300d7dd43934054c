//! The instructions of an extent as a function of their own, with a name in the source for each input and each result.

use super::extent::{Extent, Kind};
use super::function::FunctionReader;
use super::signature::{Cut, Input, Passing, Results, Signature};
use super::types;
use crate::check::{self, CutWriter, End, Step, Wanted};
use crate::fix::project::Language;
use crate::fix::site::{IntType, Operand, Pointer, Reading, Shape};
use crate::fix::source::words;
use crate::fix::syntax::{self, field};
use crate::ir::Op;
use crate::llvm::{self, Block, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

/// Larger code does more than a few words of logic. Rust's is counted with its iterators inlined.
const MAX_INSTRUCTIONS: usize = 4000;

/// What a cut makes of the things that another build may change.
#[derive(Clone, Copy, Default)]
pub(super) struct Latitude {
    /// Whether a named constant is an input, so that a patch keeps it and holds whatever its value.
    pub keeps_constants: bool,
    /// Whether it assumes what C's `assert` has checked.
    pub trusts_assertions: bool,
}

pub(super) struct Cutter<'a> {
    pub reader: &'a FunctionReader<'a>,
    pub extent: &'a Extent<'a>,
    pub steps: Vec<Step>,
    /// The instructions of the steps, and the pure ones whose place is in the extent.
    pub members: FxHashSet<Value>,
    /// The values that have a name, each with the position of its input.
    pub named: FxHashMap<Value, usize>,
    /// The same of single operands: named constants, and the addresses of places that change.
    pub named_operands: FxHashMap<(Value, usize), usize>,
    pub inputs: Vec<Input>,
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

    /// The position of the input with this one's text. It is added if there is none.
    pub fn input_named(&mut self, input: Input) -> usize {
        self.inputs.iter().position(|known| known.operand.text == input.operand.text).unwrap_or_else(|| {
            self.inputs.push(input);
            self.inputs.len() - 1
        })
    }

    fn add_input(&mut self, value: Value, operand: Operand, passing: Passing) {
        let position = self.input_named(Input { operand, passing, ty: self.reader.function[value].ty.clone() });
        if self.inputs[position].ty == self.reader.function[value].ty {
            self.named.insert(value, position);
        }
    }

    /// A type by a name that the function's text has, or else by the usual one.
    pub fn spelt(&self, ty: IntType) -> IntType {
        let (text, types) = (self.reader.text(self.reader.node), &self.reader.unit.types);
        let is_in_scope = words(text).any(|word| word == ty.name) && !text.contains(&format!("::{}", ty.name));
        if !types.is_alias(&ty.name) || is_in_scope || ty.name.ends_with("_t") {
            return ty;
        }
        types.usual_of(ty.width, ty.is_signed).unwrap_or(ty)
    }

    fn add_variable(&mut self, value: Value, name: &str, ty: llvm::DebugNode, is_whole: bool) {
        let (file, is_rust) = (self.reader.file, self.reader.file.language == Language::Rust);
        let is_body = self.extent.kind == Kind::Body;
        let is_const = ty.field("tag") == Some("DW_TAG_const_type");
        let is_reusable = is_whole && if is_body { !is_const } else { self.extent.assigns(name, file) };
        let named = |text: &str, ty: IntType| Operand { is_reusable, ..Operand::named(text, self.spelt(ty)) };
        let bytes = |text: &str, ty: IntType| Operand { reading: Reading::Bytes, ..Operand::named(text, ty) };
        let behind = types::pointee(ty).filter(|_| is_body && self.reader.function[value].ty == Type::Pointer(0));
        let (operand, passing) = if let Some(integer) = types::integer(ty) {
            (named(name, integer), Passing::Integer)
        } else if let Some(integer) = types::of_character(ty) {
            (Operand { reading: Reading::Character, ..Operand::named(name, integer) }, Passing::Integer)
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
            let is_pointer = !matches!(input.passing, Passing::Integer) || input.operand.reading == Reading::Bytes;
            is_pointer && names.first() == Some(&input.operand.text.trim_start_matches('*'))
        };
        (syntax::is_access(node) || syntax::is_name(node))
            && names.iter().all(|name| extent.uses(name, file) && !extent.assigns(name, file))
            && !self
                .inputs
                .iter()
                .any(|input| matches!(input.passing, Passing::InMemory) && input.operand.text == file.of(node))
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
    pub fn outputs(&self) -> Vec<Value> {
        let is_read_outside = |value: &Value| self.reader.users[*value].iter().any(|user| !self.members.contains(user));
        let mut outputs: Vec<Value> = self.members.iter().copied().filter(is_read_outside).collect();
        outputs.sort_unstable();
        outputs
    }

    /// Names the constants such as `MASK` that are operands of an operator. Returns where those stand.
    fn name_constants(&mut self) -> Vec<usize> {
        let mut offsets = Vec::new();
        let (reader, function) = (self.reader, self.reader.function);
        let is_rust = reader.file.language == Language::Rust;
        for name in self.extent.names().filter(|&name| reader.is_named_constant(reader.text(name))) {
            let Some(user) =
                name.parent().filter(|&user| field(user, "operator").is_some() && field(user, "left").is_some())
            else {
                continue;
            };
            // clang puts an operation at its operator, and rustc at its start.
            let place = if is_rust { Some(user) } else { field(user, "operator") }.map(|node| node.start_byte());
            let position = usize::from(field(user, "right") == Some(name));
            let is_use = |&value: &Value| {
                let instruction = &function[value];
                matches!(instruction.kind, llvm::Kind::Op(op, _) if op.arity() == 2)
                    && reader.offset(value) == place
                    && instruction.operands.iter().any(|operand| operand.int().is_some())
            };
            let Some(value) = self.members.iter().copied().filter(is_use).max() else { continue };
            let operands = &function[value].operands;
            let at = if operands[position].int().is_some() { position } else { 1 - position };
            let other = syntax::children(user).into_iter().find(|&other| other != name);
            let like = other.and_then(|other| {
                reader.unit.types.of_expression(other, reader.file, &|own| reader.variable(own, name.start_byte()))
            });
            let Some(ty) = operands[at].constant().map(|constant| constant.ty.clone()) else { continue };
            let is_signed = like.as_ref().is_some_and(|like| like.is_signed) && !syntax::is_on_bits(user);
            let usual = ty.width().and_then(|width| reader.unit.types.usual_of(width, is_signed));
            let own = like.filter(|like| is_rust && Some(like.width) == ty.width());
            let Some(integer) = own.or(usual) else { continue };
            let input = self.input_named(Input {
                operand: Operand::named(reader.text(name), integer),
                passing: Passing::Integer,
                ty,
            });
            self.named_operands.insert((value, at), input);
            offsets.push(name.start_byte());
        }
        offsets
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
                let usual = reader.unit.types.usual_of(width, ty.is_signed);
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
            || own.clone().any(|&value| {
                let mut operands = function[value].operands.iter().enumerate();
                operands.any(|(at, used)| {
                    !self.named_operands.contains_key(&(value, at)) && used.value().is_some_and(is_shared_local)
                })
            })
        {
            return None;
        }
        reader.unit.helpers(function, own.copied())
    }

    pub fn cut(reader: &'a FunctionReader, extent: &'a Extent, latitude: Latitude) -> Option<Cut> {
        let function = reader.function;
        let mut cutter = Cutter {
            reader,
            extent,
            steps: Vec::new(),
            members: FxHashSet::default(),
            named: FxHashMap::default(),
            named_operands: FxHashMap::default(),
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
        let start = cutter.members.iter().copied().min_by_key(|&value| function.position(value))?;
        cutter.name_variables(start);
        let changed_places = if extent.is_statements() { cutter.name_changed_places() } else { Vec::new() };
        cutter.name_places();
        let constants = if latitude.keeps_constants { cutter.name_constants() } else { Vec::new() };
        let callees = cutter.callees()?;

        let (results, wanted) = match extent.kind {
            Kind::Body => (Results::of_function(reader)?, Vec::new()),
            Kind::Loop | Kind::Run => cutter.targets(changed_places)?,
            Kind::Expression if is_test => (
                Results::Integer { shape: Shape::Condition, ty: IntType::new("bool", 1, false) },
                vec![Wanted::SecondExit],
            ),
            Kind::Expression => cutter.expression_result().map(|(results, wanted)| (results, vec![wanted]))?,
        };
        let is_body = extent.kind == Kind::Body;
        let result_pointer = function.parameters().find(|&value| is_body && cutter.is_result_pointer(value));
        let input = |value: Value| match cutter.named.get(&value) {
            Some(position) => Some(format!("%in{position}")),
            None => (Some(value) == result_pointer).then(|| "%result".to_owned()),
        };
        let steps: Vec<&Step> = cutter.steps.iter().collect();
        let mut writer = CutWriter::new(reader.side(), &steps, &input);
        writer.replaced =
            cutter.named_operands.iter().map(|(&operand, position)| (operand, format!("%in{position}"))).collect();
        if writer.leaves() != is_body {
            return None;
        }
        let (body, operands) = writer.write(&wanted)?;
        let (returned, ending) = match (&results, &wanted[..]) {
            (Results::Targets(positions), _) => (Type::Void, cutter.storing(positions, &wanted, &operands)),
            (_, []) => (function.return_type.clone(), String::new()),
            (_, [only, ..]) => {
                let ty = if let Wanted::Value(value) = *only { function[value].ty.clone() } else { Type::BOOL };
                (ty.clone(), format!("  ret {ty} {}\n", operands[0]))
            }
        };
        let guards = if is_body && !latitude.trusts_assertions {
            Vec::new()
        } else {
            cutter.guards(start, latitude.trusts_assertions, &input)
        };
        let has_result_pointer = result_pointer.is_some() || extent.is_statements();
        let signature = Signature { inputs: cutter.inputs, results, returned, has_result_pointer };
        Some(Cut { signature, body, ending, guards, constants, callees })
    }
}
