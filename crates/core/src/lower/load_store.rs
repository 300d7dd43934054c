//! Loads and stores of any type, as reads and writes of integers and pointers.

use super::heap::{Pointer, Stored, Want};
use super::instruction::Typed;
use super::shape::{POINTER_LANES, lane_count, limb_widths};
use super::{Lanes, Lowerer, Result, unsupported};
use crate::ir::{Id, Op, Width};
use crate::llvm::{Access, Instruction, Type};

/// A part of a value in memory: a pointer, an integer, or a vector that is kept as one.
struct Cell {
    ty: Type,
    offset: u64,
    bits: u32,
}

impl Cell {
    pub(super) fn size(&self) -> u64 {
        self.bits.div_ceil(8).into()
    }

    /// Whether it is a pointer, or an integer that is not of whole bytes.
    fn has_tag(&self) -> bool {
        matches!(self.ty, Type::Pointer(_)) || (matches!(self.ty, Type::Int(_)) && self.odd_bits() != 0)
    }

    /// As in [`Stored::Int`].
    fn odd_bits(&self) -> u32 {
        if self.bits.is_multiple_of(8) { 0 } else { self.bits }
    }
}

/// As much of a cell as one term holds.
struct Chunk {
    width: Width,
    offset: u64,
}

impl Lowerer<'_> {
    /// Adds the cells that a value of a type is kept in, when it starts at `offset`.
    fn cells(&self, ty: &Type, offset: u64, cells: &mut Vec<Cell>) -> Result<()> {
        let layout = self.module.layout();
        let is_vector = matches!(ty, Type::Vector(..));
        let element_bits = layout.bits(ty.scalar()).unwrap_or(0);
        // The elements of a vector are packed, so those of an odd size are kept as one integer.
        if ty.member_count().is_none() || (is_vector && !element_bits.is_multiple_of(8)) {
            cells.push(Cell { ty: ty.clone(), offset, bits: layout.bits(ty).unwrap_or(0) as u32 });
            return Ok(());
        }
        for index in 0..ty.member_count().unwrap_or(0) {
            let start = if is_vector { Some(index * element_bits / 8) } else { layout.offset(ty, index) };
            let Some(start) = start else { return unsupported(format!("a {ty} with no known layout")) };
            self.cells(ty.member(index).expect("it is counted"), offset + start, cells)?;
        }
        Ok(())
    }

    /// The chunks of a cell that is not a pointer, lowest bits first.
    fn chunks(&self, cell: &Cell) -> Vec<Chunk> {
        let total = cell.bits.next_multiple_of(8);
        let mut chunks = Vec::new();
        let mut low = 0;
        for width in limb_widths(total) {
            let start = if self.module.layout().is_big_endian { total - low - width.bits() } else { low };
            chunks.push(Chunk { width, offset: cell.offset + u64::from(start / 8) });
            low += width.bits();
        }
        chunks
    }

    /// Cuts an access into cells, and requires what it does.
    fn typed_access(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
        pointer: &[Id],
        alignment: u64,
        access: Access,
    ) -> Result<(Pointer, Vec<Cell>)> {
        let mut cells = Vec::new();
        self.cells(ty, 0, &mut cells)?;
        if cells.is_empty() || pointer.len() != POINTER_LANES {
            return unsupported(format!("an access of a {ty}"));
        }
        let last = &cells[cells.len() - 1];
        let mut size = last.offset + last.size();
        if matches!(ty, Type::Struct(_) | Type::Array(..)) {
            // Its padding is accessed too.
            size = self.module.layout().size(ty).unwrap_or(size);
            let filled: u64 = cells.iter().map(Cell::size).sum();
            if access.writes && filled != size {
                self.behaviour.note_unmodelled("the padding of an aggregate that is stored");
            }
        }
        let pointer = self.access(pointer, size, alignment, access);
        self.note_tags(&instruction.alias_tags, pointer, size, access);
        Ok((pointer, cells))
    }

    fn load_cell(&mut self, pointer: Pointer, cell: &Cell) -> Result<Lanes> {
        if matches!(cell.ty, Type::Pointer(_)) {
            let lanes = self.read_memory(pointer, cell.offset, Want::Pointer);
            self.note_found(Pointer::of(&lanes), &self.build.objects_of(pointer));
            return Ok(lanes);
        }
        let odd_bits = cell.odd_bits();
        let mut pieces = Vec::new();
        for Chunk { width, offset } in self.chunks(cell) {
            pieces.extend(self.read_memory(pointer, offset, Want::Int { width, odd_bits }));
        }
        if odd_bits != 0 {
            // No store of this type leaves a spare bit set.
            let top = pieces.pop().expect("a cell has bits");
            let used = self.build.dag[top].width.bits() - (8 - odd_bits % 8);
            let is_whole = self.build.op_constant(Op::Ult, top, 1 << used);
            pieces.push(self.build.poison_unless(is_whole, top));
        }
        self.assemble(&pieces, &cell.ty)
    }

    pub(super) fn load(&mut self, instruction: &Instruction, pointer: &[Id], alignment: u64) -> Result<Lanes> {
        if let Some(input) = self.list_load(pointer, &instruction.ty, alignment)? {
            return Ok([input].into());
        }
        let (pointer, cells) = self.typed_access(instruction, &instruction.ty, pointer, alignment, Access::READ)?;
        let mut lanes = Lanes::new();
        for cell in &cells {
            lanes.extend(self.load_cell(pointer, cell)?);
        }
        if matches!(&cells[..], [cell] if cell.has_tag()) {
            self.objects.tagged_loads.insert((self.path.memory, pointer), (instruction.ty.clone(), lanes.clone()));
        }
        Ok(lanes)
    }

    /// Notes a store of elements that share bytes. The model has one poison for a byte, so it would spread among them.
    fn note_packed(&mut self, lanes: &[Id]) {
        let conditions: Vec<Id> = lanes.iter().map(|&lane| self.build.is_not_poison(lane)).collect();
        let has_no_poison = self.build.all(&conditions);
        if self.build.dag[has_no_poison].constant() != Some(1) {
            let condition = self.if_reached(has_no_poison);
            self.behaviour.packed_without_poison.push(condition);
            self.behaviour.note_inexact("poison in a stored vector whose elements are not whole bytes");
        }
    }

    fn store_cell(&mut self, pointer: Pointer, cell: &Cell, lanes: &[Id]) -> Result<()> {
        if matches!(cell.ty, Type::Pointer(_)) {
            self.write_memory(pointer, cell.offset, Stored::Pointer(Pointer::of(lanes)));
            return Ok(());
        }
        if matches!(cell.ty, Type::Vector(..)) {
            self.note_packed(lanes);
        }
        let pieces = self.pieces(Typed { lanes, ty: &cell.ty })?;
        let chunks = self.chunks(cell);
        let widths: Vec<Width> = chunks.iter().map(|chunk| chunk.width).collect();
        for (bytes, chunk) in self.build.regroup(&pieces, &widths).into_iter().zip(chunks) {
            self.write_memory(pointer, chunk.offset, Stored::Int { bytes, odd_bits: cell.odd_bits() });
        }
        Ok(())
    }

    pub(super) fn store(
        &mut self,
        instruction: &Instruction,
        value: Typed,
        pointer: &[Id],
        alignment: u64,
    ) -> Result<Lanes> {
        if self.list_store(pointer, value.lanes, value.ty, alignment)? {
            return Ok(Lanes::new());
        }
        let (pointer, cells) = self.typed_access(instruction, value.ty, pointer, alignment, Access::WRITE)?;
        let loaded = self.objects.tagged_loads.get(&(self.path.memory, pointer));
        if loaded.is_some_and(|(ty, lanes)| ty == value.ty && lanes[..] == *value.lanes)
            && !self.build.is_private(pointer)
        {
            // It stores what it has just loaded, so each byte stays a part of the kind of value that it was.
            let has_value = self.build.is_not_poison(value.lanes[value.lanes.len() - 1]);
            self.copy_bytes(pointer, pointer, cells[0].size(), has_value);
            return Ok(Lanes::new());
        }
        // One load may see the bytes of two stores, and they are two reads even of one value.
        let tag = self.build.fresh_tag();
        let read = self.read(value.lanes, tag);
        let mut rest = &read[..];
        for cell in &cells {
            let (lanes, later) = rest.split_at(lane_count(&cell.ty)?);
            self.store_cell(pointer, cell, lanes)?;
            rest = later;
        }
        Ok(Lanes::new())
    }
}
