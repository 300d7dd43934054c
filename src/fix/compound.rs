//! The closed form of a body that has pointer parameters or returns a record, in the terms of its source.

use super::candidate::dialect;
use super::site::{Compound, Site};
use super::write::{Access, Accesses};
use crate::cost::Target;
use crate::ir::Program;
use crate::llvm::{Function, Module};
use crate::lower::Base;
use crate::optimize::closed_form::{Subject, Word};
use crate::solve::Optimizer;

/// A larger function does more than a few words of logic.
const MAX_INSTRUCTIONS: usize = 400;

pub(super) struct Form<'a> {
    /// Its roots are what the function returns, and then the stored words.
    pub program: Program,
    pub accesses: Accesses<'a>,
}

/// A site's compiled probe. Its parameters are the site's operands, its pointers, and a pointer for each field of a record.
pub(super) struct CompoundProbe<'a> {
    pub module: &'a Module<'a>,
    pub function: &'a Function,
    pub site: &'a Site,
    pub compound: &'a Compound,
}

impl<'a> CompoundProbe<'a> {
    /// Which of the probe's pointers a word is behind.
    fn position(&self, word: &Word) -> Option<usize> {
        let mut pointers = self.function.parameters().skip(self.site.operands.len());
        pointers.position(|parameter| word.base == Base::Parameter(parameter))
    }

    /// `None` unless the word is made of whole elements behind one of the source's own pointers.
    fn access(&self, word: &Word) -> Option<Access<'a>> {
        let pointer = self.compound.pointers.get(self.position(word)?)?;
        let size = i64::from(pointer.element.bits() / 8);
        let is_whole = word.offset % size == 0 && word.width >= pointer.element.width;
        let is_big_endian = self.module.layout().is_big_endian;
        is_whole.then_some(Access { pointer, first: word.offset / size, width: word.width, is_big_endian })
    }

    pub fn closed_form(&self, optimizer: &Optimizer, target: &Target) -> Option<Form<'a>> {
        let &CompoundProbe { module, function, site, compound } = self;
        let instructions = function.reachable().filter(|&value| !function[value].is_debug()).count();
        if instructions > MAX_INSTRUCTIONS {
            return None;
        }
        let work = optimizer.effort.work_for_whole(instructions);
        let subject = Subject { module, function, context: 0, dialect: dialect(target), work };
        let found = optimizer.closed_form(subject).found?;
        let (terms, mut program) = (found.source, found.result);

        let stored = program.roots.split_off(terms.results().len());
        let mut fields = Vec::new();
        let mut stores = Vec::new();
        let mut stored_words = Vec::new();
        for (word, root) in terms.stores.iter().zip(stored) {
            let position = self.position(word)?;
            if position >= compound.pointers.len() {
                fields.push((position, root));
            } else {
                stores.push(self.access(word)?);
                stored_words.push(root);
            }
        }
        fields.sort_unstable();
        program.roots.extend(fields.into_iter().map(|(_, root)| root));
        // A calling convention may split a parameter or widen it, and the compiler may drop a field that has no value.
        let widths = program.inputs.iter().map(|input| input.width);
        let expected =
            site.operands.iter().map(|operand| operand.ty.width).chain(terms.loads.iter().map(|word| word.width));
        if !widths.eq(expected) || program.roots.len() != compound.returned.count() {
            return None;
        }
        program.roots.extend(stored_words);
        let loads = terms.loads.iter().map(|word| self.access(word)).collect::<Option<_>>()?;
        Some(Form { program, accesses: Accesses { loads, stores } })
    }
}
