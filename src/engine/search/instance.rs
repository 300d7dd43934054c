//! An idiom over some values of a term, and where it differs from a site.

use super::Workspace;
use super::pool::{Pool, SAMPLES};
use super::site::Site;
use crate::engine::rules::Idiom;
use crate::ir::{Dag, Id, Lane, Op};

/// A term that is wrong on this many samples is nothing like the site.
pub(super) const TOO_MANY_MISMATCHES: usize = SAMPLES / 8;

/// An idiom applied to some of the region's values.
pub(super) struct Instance {
    pub idiom: &'static Idiom,
    pub operands: Vec<Id>,
    pub term: Id,
}

impl Instance {
    /// Its term, as wide as another.
    pub(super) fn at_width(&self, dag: &mut Dag, like: Id) -> Id {
        dag.fold_resize(self.term, dag[like].width, if self.idiom.is_signed { Op::SExt } else { Op::ZExt })
    }

    pub(super) fn method(&self) -> String {
        format!("idiom:{}", self.idiom.name)
    }
}

/// The samples on which `term` differs from the site in a demanded bit, up to [`TOO_MANY_MISMATCHES`].
pub(super) fn mismatches<L: Lane>(work: &Workspace, pool: &mut Pool<L>, site: &Site, term: Id) -> Vec<usize> {
    pool.differences(&work.dag, term, site.id, site.demand).take(TOO_MANY_MISMATCHES).collect()
}
