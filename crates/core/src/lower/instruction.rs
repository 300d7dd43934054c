//! The meaning of one instruction that is not a phi, a call or a terminator.

use super::shape::{lane_count, member_lanes, parts};
use super::{Frame, Lanes, Lowerer, Result, unsupported};
use crate::ir::{Flags, Id, Node, Op, Width};
use crate::llvm::{Instruction, Kind, Operand, TableLoad, Type, Value};

/// A value with its type.
#[derive(Clone, Copy)]
pub(super) struct Typed<'v> {
    pub lanes: &'v [Id],
    pub ty: &'v Type,
}

impl<'v> Typed<'v> {
    /// Each element of a vector; any other value on its own.
    pub fn elements(self) -> Vec<Typed<'v>> {
        let Type::Vector(length, element) = self.ty else { return vec![self] };
        self.lanes.chunks(self.lanes.len() / *length as usize).map(|lanes| Typed { lanes, ty: element }).collect()
    }
}

impl Lowerer<'_> {
    /// An operand's value, not yet marked as a read.
    pub fn operand(&mut self, frame: &Frame, operand: &Operand) -> Result<Lanes> {
        match operand {
            Operand::Constant(constant) => self.constant(constant),
            Operand::Value(value) => match frame.terms.get(value) {
                Some(lanes) => Ok(lanes.clone()),
                // Only a parameter of a type that has no lanes is left out.
                None => {
                    lane_count(&frame.function[*value].ty)?;
                    unsupported("a value with no model")
                }
            },
        }
    }

    fn operand_at(&mut self, frame: &Frame, instruction: &Instruction, at: usize) -> Result<Lanes> {
        match frame.operands.get(&at) {
            Some(given) => Ok(given.clone()),
            None => self.operand(frame, &instruction.operands[at]),
        }
    }

    pub(super) fn read(&mut self, lanes: &[Id], tag: u128) -> Lanes {
        lanes.iter().map(|&lane| self.build.read(lane, tag)).collect()
    }

    /// Adds a node as it is written. Constants are folded only for a proof, where they may end a loop.
    pub(super) fn node(&mut self, node: Node) -> Id {
        let dag = &mut self.build.dag;
        let is_constant = node.args().iter().all(|&arg| dag[arg].op == Op::Const)
            || (node.op == Op::Select && dag[node.operands[0]].op == Op::Const);
        let plain = dag.add(node);
        let may_fold = is_constant || matches!(node.op, Op::ZExt | Op::SExt);
        let term = if may_fold && self.options.is_some() { dag.simplify(node) } else { plain };
        if let Some(does_not_trap) = dag.does_not_trap(plain) {
            self.require(does_not_trap);
        }
        term
    }

    /// An operator on integers or pointers that are not vectors.
    pub(super) fn scalar_operation(&mut self, op: Op, flags: Flags, args: &[Typed], to: &Type) -> Result<Lanes> {
        let is_narrow = args.iter().all(|arg| arg.ty.width().is_some());
        if is_narrow && let Some(width) = to.width() {
            let mut args: Vec<Id> = args.iter().map(|arg| arg.lanes[0]).collect();
            if op.crc_bits().is_some() {
                args[1] = self.build.dag.resize(args[1], width, Op::ZExt);
            }
            return Ok([self.node(Node::new(op, width, &args).with_flags(flags))].into());
        }
        match (op, args[0].ty) {
            (Op::Select, _) => self.select(args[0].lanes[0], args[1], args[2]),
            (_, Type::Pointer(_)) => Ok([self.compare_pointers(op, flags, args[0].lanes, args[1].lanes)?].into()),
            _ => self.build.wide_operation(op, flags, args, to),
        }
    }

    /// A select between two values of any type, by one condition.
    pub(super) fn select(&mut self, condition: Id, yes: Typed, no: Typed) -> Result<Lanes> {
        let mut lanes: Lanes = Lanes::new();
        for (&yes, &no) in yes.lanes.iter().zip(no.lanes) {
            lanes.push(self.build.op(Op::Select, &[condition, yes, no]));
        }
        Ok(lanes)
    }

    fn operation(&mut self, op: Op, flags: Flags, args: &[Typed], to: &Type) -> Result<Lanes> {
        if op == Op::Select && *args[0].ty == Type::BOOL && to.width().is_none() {
            return self.select(args[0].lanes[0], args[1], args[2]);
        }
        let elements: Vec<Vec<Typed>> = args.iter().map(|arg| arg.elements()).collect();
        let mut lanes = Lanes::new();
        for index in 0..elements[0].len() {
            let args: Vec<Typed> = elements.iter().map(|elements| elements[index]).collect();
            lanes.extend(self.scalar_operation(op, flags, &args, to.scalar())?);
        }
        Ok(lanes)
    }

    fn freeze(&mut self, lanes: &[Id], ty: &Type) -> Result<Lanes> {
        if parts(ty)?.iter().any(|part| matches!(part.ty, Type::Pointer(_))) {
            return unsupported("a `freeze` of a pointer");
        }
        // Each freeze is a read of its own, however often its result is read.
        let tag = self.build.fresh_tag();
        let read = self.read(lanes, tag);
        Ok(read.into_iter().map(|lane| self.build.dag.freeze(lane)).collect())
    }

    /// One field of a `with.overflow` intrinsic.
    fn overflow_field(&mut self, bit: Op, field: u64, args: &[Typed], ty: &Type) -> Result<Lanes> {
        let op = if field == 0 { bit.overflow_base().expect("it is an overflow bit") } else { bit };
        self.operation(op, Flags::NONE, args, ty.member(field).expect("the reader checked the type"))
    }

    fn table_load(&mut self, frame: &Frame, instruction: &Instruction, load: &TableLoad) -> Result<Id> {
        let address = instruction.uses().next().expect("it has an address");
        let mut index = self.build.dag.constant(Width::I64, 0);
        if let Some(position) = load.index {
            // In scalar logic the lanes of an address are its indices.
            let step = match frame.operands.get(&0).or(frame.terms.get(&address)) {
                Some(indices) if self.options.is_none() => indices[position - 1],
                _ => self.operand(frame, &frame.function[address].operands[position])?[0],
            };
            // As in any load, the address must be the same on every read.
            if self.options.is_some() && self.build.marks_reads && self.build.may_be_undef(step) {
                let is_defined = self.build.is_defined(step);
                self.require(is_defined);
            }
            index = self.build.read(step, 0);
            if let Some(width) = load.wraps_at {
                index = self.build.dag.resize(index, width, Op::SExt);
            }
            index = self.build.dag.resize(index, Width::I64, Op::SExt);
            if load.stride != 1 {
                let stride = self.build.dag.constant(Width::I64, load.stride.into());
                index = self.node(self.build.dag.node(Op::Mul, &[index, stride]).with_flags(Flags::NSW));
            }
        }
        let loaded = self.build.dag.load(&load.table, index);
        Ok(self.node(self.build.dag[loaded]))
    }

    /// Each operand, as a read of its own.
    fn arguments(&mut self, frame: &Frame, instruction: &Instruction) -> Result<Vec<Lanes>> {
        // Only one arm of a select is seen, so its two arms need not be two reads.
        let is_select = matches!(instruction.kind, Kind::Op(Op::Select, _)) && instruction.width().is_some();
        let mut arguments = Vec::with_capacity(instruction.operands.len());
        for at in 0..instruction.operands.len() {
            let mut lanes = self.operand_at(frame, instruction, at)?;
            if instruction.noundef_operands.contains(&at) {
                lanes = self.require_all_defined(&lanes);
            }
            let tag = if is_select { at.min(1) } else { at };
            arguments.push(self.read(&lanes, tag as u128));
        }
        Ok(arguments)
    }

    fn result(&mut self, frame: &Frame, instruction: &Instruction) -> Result<Lanes> {
        let ty = &instruction.ty;
        match &instruction.kind {
            Kind::Opaque(reason) => return unsupported(reason.clone()),
            Kind::TableLoad(load) => return Ok([self.table_load(frame, instruction, load)?].into()),
            Kind::Op(Op::Freeze, _) => {
                let operand = self.operand_at(frame, instruction, 0)?;
                return self.freeze(&operand, ty);
            }
            Kind::Assume => {
                let condition = self.operand(frame, &instruction.operands[0])?[0];
                self.require(condition);
                return Ok(Lanes::new());
            }
            _ => {}
        }
        // This refuses a type that has no lanes, or too many.
        lane_count(ty)?;
        let arguments = self.arguments(frame, instruction)?;
        let types = instruction.operands.iter().map(|operand| frame.function.type_of(operand));
        let args: Vec<Typed> = arguments.iter().zip(types).map(|(lanes, ty)| Typed { lanes, ty }).collect();
        match &instruction.kind {
            Kind::Op(op, flags) => self.operation(*op, *flags, &args, ty),
            Kind::WithOverflow(bit) => {
                let mut lanes = self.overflow_field(*bit, 0, &args, ty)?;
                lanes.extend(self.overflow_field(*bit, 1, &args, ty)?);
                Ok(lanes)
            }
            Kind::ExtractValue(path) => Ok(args[0].lanes[member_lanes(args[0].ty, path)?].into()),
            Kind::InsertValue(path) => {
                let mut lanes: Lanes = args[0].lanes.into();
                lanes[member_lanes(ty, path)?].copy_from_slice(args[1].lanes);
                Ok(lanes)
            }
            Kind::Reduce(op) => self.reduce(*op, args[0]),
            Kind::ExtractElement => self.extract_element(args[0], args[1]),
            Kind::InsertElement => self.insert_element(args[0], args[1], args[2]),
            Kind::Shuffle => self.shuffle(args[0], args[1], &instruction.operands[2]),
            Kind::Bitcast => self.bitcast(args[0], ty),
            Kind::PtrToInt => self.pointer_to_integer(args[0], ty),
            Kind::Alloca { ty, alignment } => self.alloca(instruction, ty, *alignment),
            Kind::Gep(gep) => self.gep(gep, &args, ty),
            Kind::Load { alignment } => self.load(instruction, args[0].lanes, *alignment),
            Kind::Store { alignment } => self.store(instruction, args[0], args[1].lanes, *alignment),
            other => unreachable!("the walk takes {other:?}"),
        }
    }

    /// Gives a value its lanes, over those that `frame` has for its operands, and notes what running it requires.
    pub fn instruction(&mut self, frame: &mut Frame, value: Value) -> Result<()> {
        let instruction = &frame.function[value];
        if instruction.is_debug() {
            return Ok(());
        }
        // In scalar logic only a table load reads an address, and its indices are all that it needs.
        if matches!(instruction.kind, Kind::Gep(_)) && self.options.is_none() {
            let indices = (1..instruction.operands.len()).map(|at| Ok(self.operand_at(frame, instruction, at)?[0]));
            let indices = indices.collect::<Result<_>>()?;
            frame.terms.insert(value, indices);
            return Ok(());
        }
        let lanes = self.result(frame, instruction)?;
        let lanes = self.promised(&lanes, &instruction.ty, &instruction.attributes)?;
        frame.terms.insert(value, lanes);
        Ok(())
    }
}
