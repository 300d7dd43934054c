//! The closed form of a body that has pointer parameters or returns a record, in the terms of its source.

use super::site::{Compound, Site};
use super::write::{Access, Accesses};
use crate::check::Side;
use crate::engine::cost::Target;
use crate::engine::solve::{Dialect, Solver};
use crate::ir::Program;
use crate::lower::Base;
use crate::rewrite::closed_form::{Subject, Word};

/// A larger function does more than a few words of logic.
const MAX_INSTRUCTIONS: usize = 400;

/// A word as elements behind one of the source's pointers. The function takes those after the site's operands.
fn access<'a>(side: Side, site: &Site, compound: &'a Compound, word: &Word) -> Option<Access<'a>> {
    let mut pointers = side.function.parameters().skip(site.operands.len());
    let pointer = &compound.pointers[pointers.position(|parameter| word.base == Base::Parameter(parameter))?];
    let size = i64::from(pointer.element.bits() / 8);
    let is_whole = word.offset % size == 0 && word.width >= pointer.element.width;
    let is_big_endian = side.module.layout().is_big_endian;
    is_whole.then_some(Access { pointer, first: word.offset / size, width: word.width, is_big_endian })
}

/// The program's roots are what the function returns, and then the stored words.
pub(super) fn closed_form<'a>(
    side: Side,
    site: &Site,
    compound: &'a Compound,
    solver: &Solver,
    target: &Target,
) -> Option<(Program, Accesses<'a>)> {
    let Side { module, function } = side;
    let instructions = function.reachable().count();
    if instructions > MAX_INSTRUCTIONS {
        return None;
    }
    let work = solver.effort.allowance().whole.of(instructions);
    let found = solver.closed_form(Subject { module, function, context: 0, dialect: dialect(target), work }).found?;
    let accesses = |words: &[Word]| words.iter().map(|word| access(side, site, compound, word)).collect::<Option<_>>();
    let accesses = Accesses { loads: accesses(&found.source.loads)?, stores: accesses(&found.source.stores)? };
    Some((found.result, accesses))
}

/// What results may be made of. Source has no three-way comparison and no carry-less product, and nor has LLVM 18.
pub(super) fn dialect(target: &Target) -> Dialect<'_> {
    Dialect { version: Some(18), ..Dialect::latest(target) }
}
