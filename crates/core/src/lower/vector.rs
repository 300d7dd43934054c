//! The instructions that move the elements of vectors, combine them, or cut a value's bits into others.

use super::instruction::Typed;
use super::shape::limb_widths;
use super::{Lanes, Lowerer, Result, unsupported};
use crate::ir::{Flags, Id, Op};
use crate::llvm::{Form, Operand, Type};

/// The tags of reads that a shuffle's operands take.
const SHUFFLE_OPERANDS: u128 = 3;

impl Lowerer<'_> {
    pub(super) fn reduce(&mut self, op: Op, vector: Typed) -> Result<Lanes> {
        let elements = vector.elements();
        let ty = vector.ty.scalar();
        let mut total: Lanes = elements[0].lanes.into();
        for &element in &elements[1..] {
            total = self.scalar_operation(op, Flags::NONE, &[Typed { lanes: &total, ty }, element], ty)?;
        }
        Ok(total)
    }

    /// Whether an index is `position`. It is poison if the index is.
    fn is_at(&mut self, index: Typed, position: usize) -> Result<Id> {
        let Some(width) = index.ty.width() else { return unsupported("an index of more than 128 bits") };
        if position as u128 > width.mask() {
            // This is false, unless it is poison.
            return Ok(self.build.op(Op::Ne, &[index.lanes[0], index.lanes[0]]));
        }
        Ok(self.build.op_constant(Op::Eq, index.lanes[0], position as u128))
    }

    pub(super) fn extract_element(&mut self, vector: Typed, index: Typed) -> Result<Lanes> {
        let ty = vector.ty.scalar();
        let mut chosen = self.poison(ty)?;
        for (position, element) in vector.elements().into_iter().enumerate().rev() {
            let is_there = self.is_at(index, position)?;
            chosen = self.select(is_there, element, Typed { lanes: &chosen, ty })?;
        }
        Ok(chosen)
    }

    pub(super) fn insert_element(&mut self, vector: Typed, new: Typed, index: Typed) -> Result<Lanes> {
        let mut lanes = Lanes::new();
        let mut is_inside = self.build.dag.truth(false);
        for (position, old) in vector.elements().into_iter().enumerate() {
            let is_there = self.is_at(index, position)?;
            is_inside = self.build.op(Op::Or, &[is_inside, is_there]);
            lanes.extend(self.select(is_there, new, old)?);
        }
        let poison = self.poison(vector.ty)?;
        self.select(is_inside, Typed { lanes: &lanes, ..vector }, Typed { lanes: &poison, ..vector })
    }

    pub(super) fn shuffle(&mut self, first: Typed, second: Typed, mask: &Operand) -> Result<Lanes> {
        let Some(mask) = mask.constant() else { return unsupported("a shuffle whose mask is not constant") };
        let elements = [first.elements(), second.elements()].concat();
        let mut lanes = Lanes::new();
        let mut is_taken = vec![false; elements.len()];
        for position in 0..mask.ty.member_count().unwrap_or(0) {
            match mask.member(position).map(|choice| choice.form) {
                Some(Form::Int(index)) if index < elements.len() as u128 => {
                    let element = elements[index as usize].lanes;
                    // Two copies of an undef element are as free of one another as two uses are.
                    if std::mem::replace(&mut is_taken[index as usize], true) {
                        lanes.extend(self.read(element, SHUFFLE_OPERANDS + u128::from(position)));
                    } else {
                        lanes.extend_from_slice(element);
                    }
                }
                Some(Form::Poison | Form::Undef) => lanes.extend(self.poison(first.ty.scalar())?),
                _ => return unsupported("a shuffle whose mask is not a list of its lanes"),
            }
        }
        Ok(lanes)
    }

    /// Whether a vector's first element is its highest bits when it is taken as one integer.
    fn first_element_is_highest(&self) -> Result<bool> {
        let layout = self.module.layout();
        if layout.is_known {
            Ok(layout.is_big_endian)
        } else {
            unsupported("a byte order that its triple does not tell")
        }
    }

    /// The bits of an integer or of a vector of integers, lowest first.
    pub(super) fn pieces(&self, value: Typed) -> Result<Vec<Id>> {
        let mut elements = value.elements();
        if elements.len() > 1 && self.first_element_is_highest()? {
            elements.reverse();
        }
        Ok(elements.iter().flat_map(|element| element.lanes).copied().collect())
    }

    /// An integer or a vector of integers from its bits, lowest first.
    pub(super) fn assemble(&mut self, pieces: &[Id], ty: &Type) -> Result<Lanes> {
        let Type::Int(bits) = *ty.scalar() else { return unsupported(format!("a cast to `{ty}`")) };
        let length = ty.member_count().unwrap_or(1) as usize;
        let widths = limb_widths(bits);
        let lanes = self.build.regroup(pieces, &widths.repeat(length));
        let mut elements: Vec<&[Id]> = lanes.chunks(widths.len()).collect();
        if length > 1 && self.first_element_is_highest()? {
            elements.reverse();
        }
        Ok(elements.into_iter().flat_map(|limbs| self.build.share_poison(limbs)).collect())
    }

    pub(super) fn bitcast(&mut self, value: Typed, to: &Type) -> Result<Lanes> {
        if value.ty == to {
            return Ok(value.lanes.into());
        }
        let layout = self.module.layout();
        if !matches!(value.ty.scalar(), Type::Int(_)) || layout.bits(value.ty) != layout.bits(to) {
            return unsupported(format!("a `bitcast` from `{}` to `{to}`", value.ty));
        }
        let pieces = self.pieces(value)?;
        self.assemble(&pieces, to)
    }
}
