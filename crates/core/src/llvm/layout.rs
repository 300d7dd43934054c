//! The data layout: byte order, the width of pointers and indices, sizes and padding.

use super::types::{Placement, Struct, Type};
use crate::ir::Width;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Of address space 0. Alignments are in bytes, by the size in bits that they are stated for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// False if the module states no layout, and its triple is one that is not listed here.
    pub is_known: bool,
    pub is_big_endian: bool,
    pointer_bits: u32,
    pointer_alignment: u64,
    index_bits: u32,
    integers: BTreeMap<u32, u64>,
    floats: BTreeMap<u32, u64>,
    vectors: BTreeMap<u32, u64>,
    aggregate_alignment: u64,
}

impl Default for Layout {
    /// The defaults of the language reference.
    fn default() -> Layout {
        Layout {
            is_known: true,
            is_big_endian: false,
            pointer_bits: 64,
            pointer_alignment: 8,
            index_bits: 64,
            integers: [(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)].into(),
            floats: BTreeMap::new(),
            vectors: BTreeMap::new(),
            aggregate_alignment: 1,
        }
    }
}

/// The parts of the layout that LLVM 22 gives a triple, for the triples whose layout follows from their architecture.
fn layout_of_triple(triple: &str) -> Option<&'static str> {
    let architecture = triple.split('-').next()?;
    let is_plain_elf = triple.contains("linux") || triple.contains("eabi");
    if ["x32", "ilp32", "abin32"].iter().any(|abi| triple.contains(abi)) {
        return None;
    }
    Some(match architecture {
        "x86_64" | "amd64" | "aarch64" | "arm64" | "riscv64" | "wasm64" | "loongarch64" => "e-i64:64-i128:128",
        "powerpc64le" | "ppc64le" | "mips64el" => "e-i64:64-i128:128",
        "aarch64_be" | "powerpc64" | "ppc64" | "mips64" | "sparcv9" if is_plain_elf => "E-i64:64-i128:128",
        "s390x" if is_plain_elf => "E-i64:64-f128:64-v128:64",
        "i386" | "i486" | "i586" | "i686" if is_plain_elf => "e-p:32:32-i128:128-f64:32-f80:32",
        "riscv32" | "mipsel" => "e-p:32:32-i64:64",
        "wasm32" => "e-p:32:32-i64:64-i128:128",
        "powerpc" | "ppc" | "mips" if is_plain_elf => "E-p:32:32-i64:64",
        "amdgcn" => "e-i64:64",
        arm if (arm.starts_with("arm") || arm.starts_with("thumb")) && triple.contains("eabi") => {
            if arm.contains("eb") { "E-p:32:32-i64:64-v128:64" } else { "e-p:32:32-i64:64-v128:64" }
        }
        _ => return None,
    })
}

fn float_bits(name: &str) -> u32 {
    match name {
        "half" | "bfloat" => 16,
        "float" => 32,
        "double" => 64,
        "x86_fp80" => 80,
        _ => 128,
    }
}

impl Layout {
    /// The layout that a module states, or else that of its triple.
    pub(super) fn of(stated: Option<&str>, triple: Option<&str>) -> Layout {
        let text = match (stated.filter(|text| !text.is_empty()), triple.filter(|text| !text.is_empty())) {
            (Some(stated), _) => Some(stated),
            (None, Some(triple)) => layout_of_triple(triple),
            (None, None) => return Layout::default(),
        };
        let mut layout = Layout::default();
        layout.is_known = text.is_some_and(|text| text.split('-').all(|part| layout.apply(part).is_some()));
        layout
    }

    /// Takes in one specification, such as `i64:64`. `None` if it is malformed.
    fn apply(&mut self, part: &str) -> Option<()> {
        let (letter, rest) = part.split_at_checked(1)?;
        let fields: Vec<&str> = rest.split(':').collect();
        let number = |at: usize| fields.get(at)?.parse::<u32>().ok();
        let alignment = |at: usize| Some(u64::from(number(at)? / 8).max(1)).filter(|bytes| bytes.is_power_of_two());
        match letter {
            "e" | "E" => self.is_big_endian = letter == "E",
            "p" if matches!(fields[0], "" | "0") => {
                self.pointer_bits = number(1)?;
                self.pointer_alignment = alignment(2)?;
                self.index_bits = number(4).unwrap_or(self.pointer_bits);
            }
            "i" => drop(self.integers.insert(number(0)?, alignment(1)?)),
            "f" => drop(self.floats.insert(number(0)?, alignment(1)?)),
            "v" => drop(self.vectors.insert(number(0)?, alignment(1)?)),
            "a" => self.aggregate_alignment = alignment(1)?,
            // Other address spaces, mangling, native widths, the stack, and where code and globals live.
            "p" | "m" | "n" | "S" | "F" | "P" | "G" | "A" => {}
            _ => return None,
        }
        Some(())
    }

    /// The width of an address and of an index, if they are known, the same, and of 16 to 64 bits.
    pub fn address_width(&self) -> Option<Width> {
        let is_plain = self.is_known && self.pointer_bits == self.index_bits && matches!(self.index_bits, 16 | 32 | 64);
        if is_plain { Width::new(self.index_bits) } else { None }
    }

    /// The bits of a scalar or a vector.
    pub fn bits(&self, of: &Type) -> Option<u64> {
        Some(match of {
            Type::Int(bits) => u64::from(*bits),
            Type::Pointer(0) => u64::from(self.pointer_bits),
            Type::Float(name) => u64::from(float_bits(name)),
            Type::Vector(length, element) => u64::from(*length) * self.bits(element)?,
            _ => return None,
        })
    }

    /// The ABI alignment, in bytes.
    pub fn alignment(&self, of: &Type) -> Option<u64> {
        let stated_or_natural = |stated: &BTreeMap<u32, u64>| {
            let bits = u32::try_from(self.bits(of)?).ok()?;
            Some(stated.get(&bits).copied().unwrap_or(u64::from(bits.div_ceil(8)).next_power_of_two()))
        };
        match of {
            // That of the next larger integer that is listed, or else of the largest.
            Type::Int(bits) => {
                self.integers.range(bits..).next().or(self.integers.last_key_value()).map(|(_, &bytes)| bytes)
            }
            Type::Pointer(0) => Some(self.pointer_alignment),
            Type::Float(_) => stated_or_natural(&self.floats),
            Type::Vector(..) => stated_or_natural(&self.vectors),
            Type::Array(_, element) => self.alignment(element),
            Type::Struct(structure) => Some(structure.placement.as_ref()?.alignment),
            _ => None,
        }
    }

    /// The distance in bytes between two of a type in an array.
    pub fn size(&self, of: &Type) -> Option<u64> {
        if !self.is_known {
            return None;
        }
        match of {
            Type::Array(length, element) => length.checked_mul(self.size(element)?),
            Type::Struct(structure) => Some(structure.placement.as_ref()?.size),
            _ => self.bits(of)?.div_ceil(8).checked_next_multiple_of(self.alignment(of)?),
        }
    }

    /// Where a member of an array or a struct starts, in bytes.
    pub fn offset(&self, of: &Type, index: u64) -> Option<u64> {
        match of {
            Type::Array(_, element) => index.checked_mul(self.size(element)?),
            Type::Struct(structure) => structure.placement.as_ref()?.offsets.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    pub(super) fn place(&self, fields: &[Type], is_packed: bool) -> Option<Placement> {
        let mut placement = Placement { offsets: Vec::new(), size: 0, alignment: 1 };
        for field in fields {
            let alignment = if is_packed { 1 } else { self.alignment(field)? };
            let offset = placement.size.checked_next_multiple_of(alignment)?;
            placement.offsets.push(offset);
            placement.size = offset.checked_add(self.size(field)?)?;
            placement.alignment = placement.alignment.max(alignment);
        }
        placement.size = placement.size.checked_next_multiple_of(placement.alignment)?;
        if !is_packed && self.aggregate_alignment > placement.alignment {
            placement.alignment = self.aggregate_alignment;
            placement.size = placement.size.checked_next_multiple_of(placement.alignment)?;
        }
        Some(placement)
    }
}

impl Type {
    pub(super) fn structure(fields: Vec<Type>, is_packed: bool, layout: &Layout) -> Type {
        let placement = layout.place(&fields, is_packed);
        Type::Struct(Arc::new(Struct { fields, placement }))
    }
}
