//! A body that reads or writes through pointers, or that returns a record.
//!
//! A word is put together from its elements, and taken apart into them, by shifts. Compilers make one access of that, and
//! unlike a `memcpy` it means the same in either byte order.

use super::{Code, Draft, Setting, Syntax, Wanted, c, filled, rust, with_big_endian_reads};
use crate::fix::site::{Compound, IntType, Operand, Pointer, Returned, words};
use crate::ir::{Id, Op, Program, Width};
use crate::project::Language;

/// How many elements of a word go on a line.
const ELEMENTS_PER_LINE: usize = 4;

/// A load or a store of one element, or of several that are side by side.
#[derive(Clone, Copy)]
pub(in crate::fix) struct Access<'a> {
    pub pointer: &'a Pointer,
    /// The index of the first.
    pub first: i64,
    pub width: Width,
    /// Whether the first is the most significant.
    pub is_big_endian: bool,
}

/// Those of a program whose last inputs are the loaded words, and whose last roots are the stored ones.
pub(in crate::fix) struct Accesses<'a> {
    pub loads: Vec<Access<'a>>,
    pub stores: Vec<Access<'a>>,
}

struct Element {
    place: String,
    /// The position of its lowest bit in the word.
    shift: u32,
}

impl Access<'_> {
    fn is_of_bytes(&self) -> bool {
        self.pointer.element.bits() == 8
    }

    fn elements(&self, old_code: &str) -> Vec<Element> {
        let Pointer { name, element, .. } = self.pointer;
        let count = self.width.bits() / element.bits();
        if count == 1 && self.first == 0 && !old_code.contains(&format!("{name}[")) {
            return vec![Element { place: format!("*{name}"), shift: 0 }];
        }
        let at = |position: u32| Element {
            place: format!("{name}[{}]", self.first + i64::from(position)),
            shift: element.bits() * if self.is_big_endian { count - 1 - position } else { position },
        };
        (0..count).map(at).collect()
    }
}

/// Where bytes are swapped as soon as they are loaded or just before they are stored, the access takes that over.
fn absorb_swaps(program: &mut Program, accesses: &mut Accesses) {
    let first_store = program.roots.len() - accesses.stores.len();
    for (root, store) in program.roots[first_store..].iter_mut().zip(&mut accesses.stores) {
        if program.dag[*root].op == Op::Bswap && store.is_of_bytes() {
            *root = program.dag[*root].operands[0];
            store.is_big_endian = !store.is_big_endian;
        }
    }
    let first_load = program.inputs.len() - accesses.loads.len();
    for (number, load) in (first_load..).zip(&mut accesses.loads) {
        let word = program.dag.input(load.width, number);
        let cone = program.dag.cone(&program.roots);
        let users: Vec<Id> = cone.into_iter().filter(|&id| program.dag[id].args().contains(&word)).collect();
        if let [swap] = users[..]
            && program.dag[swap].op == Op::Bswap
            && load.is_of_bytes()
            && !program.roots.contains(&word)
        {
            let new =
                program.dag.rebuild(&program.roots, |dag, id, node| if id == swap { word } else { dag.add(node) });
            program.roots = program.roots.iter().map(|root| new[root]).collect();
            load.is_big_endian = !load.is_big_endian;
        }
    }
}

impl Setting<'_> {
    /// The program's first inputs are the site's operands, and its first roots are what the function returns.
    pub fn compound_code(self, compound: &Compound, program: Program, accesses: Accesses) -> Option<Code> {
        match self.language {
            Language::Rust => self.compound_in::<rust::Rust>(compound, program, accesses),
            Language::C | Language::Cpp => self.compound_in::<c::C>(compound, program, accesses),
        }
    }

    fn unsigned_type(self, width: Width) -> Option<IntType> {
        self.types.iter().find(|ty| ty.width == width && !ty.is_signed).cloned()
    }

    /// The lines of a statement that starts with `head`, and ends with a loaded word of the type `ty`.
    fn load(self, head: &str, load: &Access, ty: &IntType) -> Option<Vec<String>> {
        let element = &load.pointer.element;
        let mut cast = format!("({})", ty.name);
        // A plain `char` may have a sign on another machine.
        if (element.is_signed || element.name == "char") && element.width < load.width {
            cast += &format!("({})", self.unsigned_type(element.width)?.name);
        }
        let term = |Element { place, shift }| match shift {
            0 if element.width == load.width => place,
            0 => format!("{cast}{place}"),
            _ => format!("({cast}{place} << {shift})"),
        };
        let terms: Vec<String> = load.elements(&self.site.outline).into_iter().map(term).collect();
        let lines: Vec<String> = terms.chunks(ELEMENTS_PER_LINE).map(|terms| terms.join(" | ")).collect();
        let next_line = if self.site.outline.contains('\n') {
            format!("\n{}| ", " ".repeat(head.len() - 1))
        } else {
            " | ".to_owned()
        };
        Some(format!("{head} {};", lines.join(&next_line)).lines().map(str::to_owned).collect())
    }

    /// What a load gives. Unless it can be read where it is used, that is a variable with a name of its own.
    fn loaded(self, load: &Access, has_stores: bool, taken: &[Operand]) -> Option<Operand> {
        let element = &load.pointer.element;
        if load.width == element.width && !has_stores {
            return Some(Operand::named(&load.elements(&self.site.outline)[0].place, element.clone()));
        }
        let is_free = |name: &String| {
            words(self.surroundings).all(|word| word != name) && taken.iter().all(|operand| operand.text != *name)
        };
        let name = ["word".to_owned()].into_iter().chain((2..).map(|number| format!("word{number}"))).find(is_free)?;
        let ty = if load.width == element.width { element.clone() } else { self.unsigned_type(load.width)? };
        Some(Operand { is_reusable: true, ..Operand::named(&name, ty) })
    }

    fn compound_in<S: Syntax>(self, compound: &Compound, mut program: Program, mut accesses: Accesses) -> Option<Code> {
        absorb_swaps(&mut program, &mut accesses);
        let mut site = self.site.clone();
        for load in &accesses.loads {
            site.operands.push(self.loaded(load, !accesses.stores.is_empty(), &site.operands)?);
        }
        let mut wanted = self.wanted_results(compound);
        let returned = wanted.len();
        let stored_words = program.roots.split_off(returned);
        for (root, Wanted { ty, .. }) in program.roots.iter_mut().zip(&wanted) {
            // In memory, a `bool` is a byte.
            *root = program.dag.simplify_resize(*root, ty.width, Op::ZExt);
        }
        let mut places = Vec::new();
        for (store, word) in accesses.stores.iter().zip(stored_words) {
            let ty = &store.pointer.element;
            for Element { place, shift } in store.elements(&site.outline) {
                let shifted = if shift == 0 { word } else { program.dag.op_constant(Op::LShr, word, shift.into()) };
                program.roots.push(program.dag.resize(shifted, ty.width, Op::ZExt));
                wanted.push(Wanted { ty: ty.clone(), is_converted: true });
                places.push(place);
            }
        }
        let draft = Draft::of::<S>(&site, &program, &wanted, self.types)?;

        let mut names: Vec<String> = site.operands.iter().map(|operand| operand.text.clone()).collect();
        let mut statements = draft.statements::<S>(&site, &mut names, self.surroundings);
        let values: Vec<String> =
            draft.results.iter().map(|value| with_big_endian_reads(&site, filled(&value.text, &names))).collect();
        statements.extend(places.iter().zip(&values[returned..]).map(|(place, value)| format!("{place} = {value};")));
        statements.extend(self.returned(compound, &values[..returned]).map(|value| S::body_result(&value)));

        let own_operands = self.site.operands.len();
        let mut parts = Vec::new();
        for (number, load) in (own_operands..).zip(&accesses.loads) {
            let Operand { text: name, ty, is_reusable: is_variable, .. } = &site.operands[number];
            if *is_variable && statements == [S::body_result(name)] && ty.bits() >= 32 {
                statements = self.load("return", load, ty)?;
            } else if *is_variable && draft.reads_from(0, number) {
                parts.extend(self.load(&format!("{} {name} =", ty.name), load, ty)?);
            }
        }
        parts.extend(statements);
        let reads = (0..own_operands).map(|number| draft.reads_from(0, number)).collect();
        Some(Code { outline: parts.join(" "), parts, reads, operations: draft.operations })
    }

    fn wanted_results(self, compound: &Compound) -> Vec<Wanted> {
        match &compound.returned {
            Returned::Nothing => Vec::new(),
            Returned::Integer => vec![Wanted { ty: self.site.result.clone(), is_converted: true }],
            Returned::Record { fields, .. } => {
                // Between braces, C++ narrows nothing by itself.
                let is_converted = self.language != Language::Cpp;
                fields.iter().map(|field| Wanted { ty: field.ty.clone(), is_converted }).collect()
            }
        }
    }

    fn returned(self, compound: &Compound, values: &[String]) -> Option<String> {
        let list = values.join(", ");
        Some(match (&compound.returned, self.language) {
            (Returned::Nothing, _) => return None,
            (Returned::Integer, _) => list,
            (Returned::Record { ty, .. }, Language::C) => format!("({ty}){{ {list} }}"),
            (Returned::Record { .. }, Language::Cpp) => format!("{{{list}}}"),
            (Returned::Record { .. }, Language::Rust) => format!("({list})"),
        })
    }
}
