//! One line that says what a patch computes, where its constants do not. It is found by running the old code.

use super::candidate::{Candidate, is_magic};
use crate::ir::interpret::{Outcome, run};
use crate::ir::{Op, Program, Width};

/// A longer piece of old code is no help as a comment.
const LONGEST_QUOTATION: usize = 72;

/// The old code as a function of one input, where the others are zero.
struct Slice<'p> {
    program: &'p Program,
    input: usize,
    name: &'p str,
}

/// The first few of a list, and its last.
fn listed(items: &[String]) -> String {
    match items {
        [first @ .., last] if items.len() > 4 => format!("{}, ..., {last}", first[..3].join(", ")),
        _ => items.join(", "),
    }
}

impl Slice<'_> {
    fn at(&self, value: u128) -> Option<u128> {
        let arguments: Vec<_> =
            (0..self.program.inputs.len()).map(|at| Some(if at == self.input { value } else { 0 })).collect();
        if let Outcome::Value(result) = run(self.program, &arguments, |_| 0) { Some(result) } else { None }
    }

    fn width(&self) -> Width {
        self.program.inputs[self.input].width
    }

    /// What each of the low bits flips in the result, if the effects of bits add up by `xor`.
    fn columns(&self) -> Option<Vec<u128>> {
        let base = self.at(0)?;
        let columns: Vec<u128> = (0..self.width().bits()).map_while(|bit| Some(self.at(1 << bit)? ^ base)).collect();
        let all = Width::new(columns.len() as u32)?.mask();
        let expected = |value: u128| {
            columns.iter().zip(0..).filter(|(_, bit)| value >> bit & 1 == 1).fold(base, |sum, (column, _)| sum ^ column)
        };
        [all, all / 3, all / 5, 3 & all]
            .into_iter()
            .all(|value| self.at(value) == Some(expected(value)))
            .then_some(columns)
    }

    /// Each step of a CRC moves a bit's effect on by one place, and feeds the polynomial back.
    fn crc(&self) -> Option<String> {
        const FEWEST_STEPS: usize = 4;
        let columns = self.columns()?;
        let steps = |count: usize| if count == 8 { "One byte".to_owned() } else { format!("{count} steps") };
        let follows = |columns: &[u128], step: &dyn Fn(u128) -> (u128, bool)| {
            columns[0].count_ones() > 1
                && columns.windows(2).all(|pair| step(pair[0]).0 == pair[1])
                && columns.iter().any(|&column| step(column).1)
        };
        for count in (FEWEST_STEPS..=columns.len()).rev() {
            let falling: Vec<u128> = columns[..count].iter().rev().copied().collect();
            let polynomial = falling[0];
            if follows(&falling, &|value| ((value >> 1) ^ ((value & 1) * polynomial), value & 1 == 1)) {
                return Some(format!(
                    "{} of CRC-{}, reflected polynomial {polynomial:#x}.",
                    steps(count),
                    polynomial.ilog2() + 1
                ));
            }
            let rising = &columns[columns.len() - count..];
            for degree in 2..=self.program.width().bits() {
                let (polynomial, mask) = (rising[0], Width::of(degree).mask());
                let step = |value: u128| {
                    ((value << 1 & mask) ^ ((value >> (degree - 1) & 1) * polynomial), value >> (degree - 1) == 1)
                };
                if polynomial <= mask && follows(rising, &step) {
                    return Some(format!("{} of CRC-{degree}, polynomial {polynomial:#x}.", steps(count)));
                }
            }
        }
        None
    }

    fn moves(&self) -> Option<String> {
        let columns = self.columns().filter(|columns| columns.iter().all(|column| column.count_ones() <= 1))?;
        let moved = columns.iter().zip(0..).filter(|(column, _)| **column != 0);
        let (from, to): (Vec<String>, Vec<String>) =
            moved.map(|(column, bit): (_, u32)| (bit.to_string(), column.ilog2().to_string())).unzip();
        (from.len() > 1).then(|| format!("Moves bits {} of {} to bits {}.", listed(&from), self.name, listed(&to)))
    }

    /// A function of the input's length in bits.
    fn steps(&self) -> Option<String> {
        let mut steps = Vec::new();
        for bit in 1..self.width().bits() {
            let [below, first, last] = [(1 << bit) - 1, 1 << bit, u128::MAX >> (127 - bit)].map(|value| self.at(value));
            let (below, first) = (below?, first?);
            if first != last? || first != self.at(3 << (bit - 1))? {
                return None;
            }
            if below != first {
                steps.push((below, 1u128 << bit));
            }
        }
        let last = self.at(self.width().mask())?;
        let [(first, first_end), (second, second_end), _, ..] = steps[..] else { return None };
        let name = self.name;
        Some(format!(
            "{first} for {name} below {first_end:#x}, {second} below {second_end:#x}, and so on up to {last}."
        ))
    }
}

/// The size of the fields that the magic constants repeat in.
fn field_size(constants: &[u128]) -> Option<u32> {
    let repeats = |value: u128, size: u32| {
        let length = value.ilog2() + 1;
        length > 2 * size && (value >> size ^ value) & Width::of(length - size).mask() == 0
    };
    let magic = || constants.iter().copied().filter(|&value| is_magic(value));
    [16, 8, 4].into_iter().rfind(|&size| magic().all(|value| repeats(value, size)))
}

pub(super) fn description(candidate: &Candidate) -> Option<String> {
    let site = &candidate.at.site;
    let old = candidate.meaning.as_ref().map(|meaning| &meaning.old).filter(|old| old.roots.len() == 1);
    let read = |program: &Program, input: usize| {
        program.cone().iter().any(|&id| program.dag[id].op == Op::Input && program.dag[id].imm == input as u128)
    };
    let slices: Vec<Slice> = old
        .into_iter()
        .flat_map(|program| {
            site.operands.iter().enumerate().filter(|(input, _)| read(program, *input)).map(|(input, operand)| Slice {
                program,
                input,
                name: &operand.text,
            })
        })
        .collect();
    // Each input of a CRC shows some of its steps. The one that shows a whole byte says the most.
    if let Some(crc) = slices.iter().filter_map(Slice::crc).min_by_key(|text| !text.starts_with("One")) {
        return Some(crc);
    }
    if !candidate.has_magic_number() {
        return None;
    }
    let by_values = if let [only] = &slices[..] { only.moves().or_else(|| only.steps()) } else { None };
    let code = site
        .old_code
        .trim_start_matches("return ")
        .trim_end_matches(';')
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let by_fields = field_size(&candidate.new_constants).map(|size| match size {
        8 => "Works on all the bytes of the word at once (SWAR).".to_owned(),
        _ => format!("Works on all the {size}-bit fields of the word at once (SWAR)."),
    });
    let quotation = (code.len() <= LONGEST_QUOTATION).then(|| format!("Computes `{code}`."));
    let is_inert =
        |text: &String| !["*/", "/*", "//", "\\", "??"].iter().any(|mark| text.contains(mark)) && text.is_ascii();
    let closed_form = format!(
        "The closed form of {} lines of plain code; its constants are solved for.",
        site.old_code.lines().count()
    );
    [by_values, quotation, by_fields].into_iter().flatten().find(is_inert).or(Some(closed_form))
}
