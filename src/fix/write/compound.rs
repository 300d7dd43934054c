//! A body that reads or writes through pointers, or that returns a record.
//!
//! A word is put together from its elements, and taken apart into them, by shifts. Compilers make one access of that, and
//! unlike a `memcpy` it means the same in either byte order.

use super::scope::Scope;
use super::{Code, Setting};
use crate::fix::project::Language;
use crate::fix::site::{Compound, Field, IntType, Pointer, Returned};
use crate::ir::{Id, Op, Program, Width};
use crate::lang::write::draft::Draft;
use crate::lang::write::terms::{Wanted, is_fixed};
use crate::lang::write::tree::{Declarator, Expr, Form, Kind, Literal, Operator, Statement, Suffix};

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
#[derive(Clone)]
pub(in crate::fix) struct Accesses<'a> {
    pub loads: Vec<Access<'a>>,
    pub stores: Vec<Access<'a>>,
}

struct Element {
    place: Expr,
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
        let place = |index| Expr::new(Kind::Index { pointer: name.clone(), index }, Vec::new(), element);
        if count == 1 && self.first == 0 && !old_code.contains(&format!("{name}[")) {
            return vec![Element { place: place(None), shift: 0 }];
        }
        let at = |position: u32| Element {
            place: place(Some(self.first + i64::from(position))),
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
    pub fn compound_code(self, compound: &Compound, mut program: Program, mut accesses: Accesses) -> Option<Code> {
        absorb_swaps(&mut program, &mut accesses);
        let mut scope = Scope::of(self.language, self.site, self.surroundings);
        let mut inputs = self.operands();
        let mut words = Vec::new();
        for load in &accesses.loads {
            let value = self.loaded(load)?;
            let is_read_in_place = load.width == load.pointer.element.width && accesses.stores.is_empty();
            if is_read_in_place || self.style.is_one_expression {
                let is_promoted = value.kind == Kind::Word && value.ty.bits() < self.style.int_bits;
                inputs.push(if is_promoted { Expr::cast(value.clone(), &value.ty) } else { value });
                continue;
            }
            let ty = if value.ty.name == "char" { self.fixed_type(load.width, value.ty.is_signed)? } else { &value.ty };
            let variable = scope.add("word", ty);
            inputs.push(Expr::variable(variable, ty));
            words.push((variable, ty.clone(), value));
        }

        let mut wanted = self.wanted_results(compound);
        let returned = wanted.len();
        let places = self.split_stores(&mut program, &accesses.stores, &mut wanted);
        let draft = Draft::of(self.context(), &program, &inputs, scope.len(), &wanted)?;

        let mut rest = scope.define(&draft);
        let stored = places.into_iter().zip(draft.results[returned..].iter().cloned());
        rest.extend(stored.map(|(place, value)| Statement::Store { place, value }));
        rest.extend(self.returning(compound, &draft.results[..returned], &mut scope));

        let mut statements = Vec::new();
        for (variable, ty, value) in words {
            let is_all = matches!(&rest[..], [Statement::Return(result)] if result.kind == Kind::Variable(variable));
            if is_all && ty.bits() >= self.style.int_bits {
                rest = vec![Statement::Return(value)];
            } else if draft.reads_from(0, variable) {
                let declarator = Declarator::Typed(ty.name);
                statements.push(Statement::Declare { variable, declarator, value: Some(value) });
            }
        }
        statements.extend(rest);
        self.printed(statements, &scope, &draft)
    }

    fn fixed_type(&self, width: Width, is_signed: bool) -> Option<&IntType> {
        self.types.iter().find(|ty| ty.width == width && ty.is_signed == is_signed && is_fixed(ty))
    }

    fn loaded(self, load: &Access) -> Option<Expr> {
        let element = &load.pointer.element;
        let mut elements = load.elements(&self.site.old_code);
        if load.width == element.width {
            return Some(elements.remove(0).place);
        }
        let ty = self.fixed_type(load.width, false)?;
        let mut terms = Vec::new();
        for Element { mut place, shift } in elements {
            // A plain `char` may have a sign on another machine.
            if element.is_signed || element.name == "char" {
                place = Expr::cast(place, self.fixed_type(element.width, false)?);
            }
            let widened = Expr::cast(place, ty);
            let amount =
                Literal { magnitude: shift.into(), is_negative: false, form: Form::Decimal, suffix: Suffix::None };
            let amount = Expr::literal(amount, &IntType::new("int", self.style.int_bits, true));
            terms.push(if shift == 0 { widened } else { Expr::binary(&widened, Operator::Shl, &amount, ty) });
        }
        Some(Expr::new(Kind::Word, terms, ty))
    }

    /// Gives the program a root for each stored element, in place of the stored words. Returns where those go.
    fn split_stores(self, program: &mut Program, stores: &[Access], wanted: &mut Vec<Wanted>) -> Vec<Expr> {
        let stored_words = program.roots.split_off(wanted.len());
        for (root, Wanted { ty, .. }) in program.roots.iter_mut().zip(&*wanted) {
            // In memory, a `bool` is a byte.
            *root = program.dag.simplify_resize(*root, ty.width, Op::ZExt);
        }
        let mut places = Vec::new();
        for (store, word) in stores.iter().zip(stored_words) {
            let ty = &store.pointer.element;
            for Element { place, shift } in store.elements(&self.site.old_code) {
                let shifted = if shift == 0 { word } else { program.dag.op_constant(Op::LShr, word, shift.into()) };
                program.roots.push(program.dag.resize(shifted, ty.width, Op::ZExt));
                wanted.push(Wanted { ty: ty.clone(), is_converted: true });
                places.push(place);
            }
        }
        places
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

    fn returning(self, compound: &Compound, values: &[Expr], scope: &mut Scope) -> Vec<Statement> {
        match &compound.returned {
            Returned::Nothing => Vec::new(),
            Returned::Integer => vec![Statement::Return(values[0].clone())],
            Returned::Record { ty, fields } if self.style.is_c89 => self.returning_by_field(ty, fields, values, scope),
            Returned::Record { ty, .. } => {
                vec![Statement::Return(Expr::new(
                    Kind::List { record: ty.clone() },
                    values.to_vec(),
                    &self.site.result,
                ))]
            }
        }
    }

    fn returning_by_field(self, ty: &str, fields: &[Field], values: &[Expr], scope: &mut Scope) -> Vec<Statement> {
        let variable = scope.add("result", &self.site.result);
        let record = Expr::variable(variable, &self.site.result);
        let declarator = Declarator::Typed(ty.to_owned());
        let mut statements = vec![Statement::Declare { variable, declarator, value: None }];
        for (field, value) in fields.iter().zip(values) {
            let place = Expr::new(Kind::Field(field.name.clone()), vec![record.clone()], &field.ty);
            statements.push(Statement::Store { place, value: value.clone() });
        }
        statements.push(Statement::Return(record));
        statements
    }
}
