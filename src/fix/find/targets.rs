//! What a loop or a run of statements leaves behind: new values in variables, and in places such as `s->bits`.

use super::cut::Cutter;
use super::signature::{Input, Passing, Results, TARGET_BYTES};
use super::types;
use crate::check::Wanted;
use crate::fix::site::Operand;
use crate::fix::syntax;
use crate::llvm::{Kind, Type, Value};

/// With more results, code does more than one thing.
const MAX_TARGETS: usize = 2;

impl Cutter<'_> {
    /// The position of an access's pointer among its operands.
    fn pointer_of(&self, value: Value) -> Option<usize> {
        match self.reader.function[value].kind {
            Kind::Load { .. } => Some(0),
            Kind::Store { .. } => Some(1),
            _ => None,
        }
    }

    /// A text that is the same for two operands that are computed alike within the cut.
    fn spelling(&self, user: Value, at: usize) -> String {
        let (function, text) = (self.reader.function, self.reader.unit.module.text_of(self.reader.function));
        match function[user].operands[at].value() {
            Some(value) if self.members.contains(&value) && matches!(function[value].kind, Kind::Gep(_)) => {
                let operands: Vec<String> =
                    (0..function[value].operands.len()).map(|at| self.spelling(value, at)).collect();
                format!("({})", operands.join(", "))
            }
            _ => text[function[user].operand_spans[at].clone()].to_owned(),
        }
    }

    /// Gives each place that is assigned a local of its own. Returns the positions of their inputs.
    pub fn name_changed_places(&mut self) -> Vec<usize> {
        let (reader, function) = (self.reader, self.reader.function);
        let mut positions = Vec::new();
        for &assignment in &self.extent.all {
            let Some(place) = syntax::assigned(assignment) else { continue };
            let is_store =
                |&value: &Value| self.pointer_of(value) == Some(1) && reader.is_in(value, &assignment.byte_range());
            let Some(store) = self.members.iter().copied().filter(is_store).max() else { continue };
            let variable = |name: &str| reader.variable(name, place.start_byte());
            let Some(ty) = reader.unit.types.of_place(place, reader.file, &variable).and_then(types::integer) else {
                continue;
            };
            let address = self.spelling(store, 1);
            let accesses = self.members.iter().filter_map(|&value| Some((value, self.pointer_of(value)?)));
            let accesses: Vec<(Value, usize)> =
                accesses.filter(|&(value, at)| self.spelling(value, at) == address).collect();
            let is_whole = |&(value, at): &(Value, usize)| at == 1 || function[value].width() == Some(ty.width);
            let indices = syntax::descendants(place).into_iter().filter(|&name| syntax::is_name(name)).skip(1);
            if !accesses.iter().all(is_whole)
                || indices.into_iter().any(|index| self.extent.assigns(reader.text(index), reader.file))
            {
                continue;
            }
            let operand = Operand::named(reader.text(place), self.spelt(ty));
            let position = self.input_named(Input { operand, passing: Passing::InMemory, ty: Type::Pointer(0) });
            self.named_operands.extend(accesses.into_iter().map(|access| (access, position)));
            if !positions.contains(&position) {
                positions.push(position);
            }
        }
        positions
    }

    /// The variables that hold what later code reads, and then the `places`.
    pub fn targets(&mut self, places: Vec<usize>) -> Option<(Results, Vec<Wanted>)> {
        let (reader, extent) = (self.reader, self.extent);
        let mut outputs = self.outputs();
        outputs.retain(|&output| reader.function[output].width().is_some());
        let mut positions = Vec::new();
        for &output in &outputs {
            let record = reader.records.iter().rfind(|record| {
                let is_whole = record.operand.value() == Some(output) && record.binding.fragment.is_none();
                let is_changed = extent.uses(&record.name, reader.file) && extent.assigns(&record.name, reader.file);
                is_whole && (is_changed || extent.declares(&record.name, reader.file).is_some())
            })?;
            let ty = self.spelt(types::integer(record.binding.variable.node("type")?)?);
            let operand = Operand { is_reusable: true, ..Operand::named(&record.name, ty) };
            positions.push(self.input_named(Input {
                operand,
                passing: Passing::Unread,
                ty: reader.function[output].ty.clone(),
            }));
        }
        positions.extend(places);
        (1..=MAX_TARGETS)
            .contains(&positions.len())
            .then(|| (Results::Targets(positions), outputs.into_iter().map(Wanted::Value).collect()))
    }

    /// The instructions that store each target's value, and return. `operands` are those of the `wanted` values.
    pub fn storing(&self, positions: &[usize], wanted: &[Wanted], operands: &[String]) -> String {
        let mut code = String::new();
        for (number, &position) in positions.iter().enumerate() {
            let width = self.inputs[position].operand.ty.width;
            let value = match wanted.get(number) {
                Some(&Wanted::Value(value)) => format!("{} {}", self.reader.function[value].ty, operands[number]),
                _ => {
                    code += &format!("  %left{number} = load {width}, ptr %in{position}, align 1\n");
                    format!("{width} %left{number}")
                }
            };
            let offset = number as u64 * TARGET_BYTES;
            code += &format!(
                "  %slot{number} = getelementptr i8, ptr %result, i64 {offset}\n  store {value}, ptr %slot{number}, align 1\n"
            );
        }
        code + "  ret void\n"
    }
}
