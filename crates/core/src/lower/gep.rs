//! `getelementptr`, and what its flags promise.

use super::heap::{Object, Pointer};
use super::instruction::Typed;
use super::{Lanes, Lowerer, Result, Unsupported, unsupported};
use crate::ir::{Flags, Id, Node, Op, Width};
use crate::llvm::{Gep, Type};

impl Lowerer<'_> {
    /// Whether a pointer is within its object, or just past it.
    pub(super) fn is_in_bounds(&mut self, pointer: Pointer) -> Id {
        self.build.by_object(pointer, |build, object| {
            let Object { start, end, .. } = build.objects[object];
            let conditions = [build.op(Op::Sle, &[start, pointer.offset]), build.op(Op::Sle, &[pointer.offset, end])];
            build.all(&conditions)
        })
    }

    /// The bytes that each index of a `getelementptr` moves by. One that overflows against `flags` is poison.
    fn gep_steps(&mut self, gep: &Gep, indices: &[Typed], width: Width) -> Result<Vec<Id>> {
        let layout = self.module.layout();
        let no_size = || Unsupported("a `getelementptr` over a type with no known size".into());
        let mut steps = Vec::new();
        let mut pointee = &gep.pointee;
        for (at, index) in indices.iter().enumerate() {
            let Some(index_width) = index.ty.width() else {
                return unsupported(format!("an index of the type `{}`", index.ty));
            };
            let mut index = index.lanes[0];
            if at > 0 && matches!(pointee, Type::Struct(_)) {
                let field = self.build.dag[index].constant().ok_or_else(no_size)? as u64;
                steps.push(self.build.dag.constant(width, layout.offset(pointee, field).ok_or_else(no_size)?.into()));
                pointee = pointee.member(field).ok_or_else(no_size)?;
                continue;
            }
            let is_lane = at > 0 && matches!(pointee, Type::Vector(..));
            if at > 0 {
                let (Type::Array(_, element) | Type::Vector(_, element)) = pointee else { return Err(no_size()) };
                pointee = element;
            }
            // The lanes of a vector are packed, and have none of the padding that an array's elements have.
            let packed = || layout.bits(pointee).filter(|bits| bits.is_multiple_of(8)).map(|bits| bits / 8);
            let size = if is_lane { packed() } else { layout.size(pointee) }.ok_or_else(no_size)?;
            if index_width > width {
                index = self.build.dag.simplify(Node::new(Op::Trunc, width, &[index]).with_flags(gep.flags));
            }
            index = self.build.resize(index, width, Op::SExt);
            let stride = self.build.dag.constant(width, size.into());
            let flags = if size == 1 { Flags::NONE } else { gep.flags };
            steps.push(self.build.dag.simplify(self.build.dag.node(Op::Mul, &[index, stride]).with_flags(flags)));
        }
        Ok(steps)
    }

    /// What the flags of a `getelementptr` promise of one step from `before` to `after`.
    fn step_conditions(&mut self, gep: &Gep, before: Pointer, step: Id, after: Pointer) -> Vec<Id> {
        let is_backward = self.build.op_constant(Op::Slt, step, 0);
        let mut conditions = Vec::new();
        if gep.is_inbounds {
            // No object wraps round the address space, so a step within one does not.
            let overflows = self.build.op(Op::SAddO, &[before.offset, step]);
            conditions.extend([
                self.is_in_bounds(before),
                self.is_in_bounds(after),
                self.build.dag.simplify_not(overflows),
            ]);
            if gep.flags.has(Flags::NUW) {
                conditions.push(self.build.dag.simplify_not(is_backward));
            }
            return conditions;
        }
        for flag in gep.flags.each() {
            let address = self.address(before);
            let carries = self.build.op(Op::UAddO, &[address, step]);
            // Adding a negative number wraps below zero unless it carries.
            let should_carry = if flag == Flags::NSW { is_backward } else { self.build.dag.truth(false) };
            conditions.push(self.build.op(Op::Eq, &[carries, should_carry]));
        }
        conditions
    }

    pub(super) fn gep(&mut self, gep: &Gep, args: &[Typed], ty: &Type) -> Result<Lanes> {
        if *ty != Type::Pointer(0) {
            return unsupported(format!("a `getelementptr` that gives `{ty}`"));
        }
        let base = Pointer::of(args[0].lanes);
        let width = self.address_width()?;
        let mut pointer = base;
        let mut conditions = Vec::new();
        let mut total = self.build.dag.constant(width, 0);
        for step in self.gep_steps(gep, &args[1..], width)? {
            if self.build.dag[step].constant() == Some(0) {
                continue;
            }
            let before = pointer;
            pointer.offset = self.build.gathered(Op::Add, before.offset, step);
            if gep.flags != Flags::NONE {
                total = self.build.dag.simplify(self.build.dag.node(Op::Add, &[total, step]).with_flags(gep.flags));
                conditions.push(self.build.is_not_poison(total));
            }
            conditions.extend(self.step_conditions(gep, before, step, pointer));
        }
        // An index that is not zero needs a base in bounds, even if it moves by no bytes.
        let has_index = args[1..].iter().any(|index| self.build.dag[index.lanes[0]].constant() != Some(0));
        if gep.is_inbounds && conditions.is_empty() && has_index {
            conditions.push(self.is_in_bounds(base));
        }
        let mut holds = self.build.all(&conditions);
        // With no index but zeros, no pointer is out of bounds.
        let mut stays = self.build.dag.truth(true);
        for index in &args[1..] {
            let is_zero = self.build.op_constant(Op::Eq, index.lanes[0], 0);
            stays = self.build.op(Op::And, &[stays, is_zero]);
        }
        holds = self.build.op(Op::Or, &[holds, stays]);
        pointer.is_valid = self.build.poison_unless(holds, base.is_valid);
        Ok(pointer.lanes())
    }
}
