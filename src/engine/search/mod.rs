//! Normal forms and synthesis that offer new equalities to the e-graph. Knows nothing of files.
//!
//! The search looks at the cheapest term so far, one *site* at a time, and guesses a cheaper term for it from its
//! values on samples. A guess joins the region's graph only once it is proved ([`verifier`]).

mod chains;
mod cut;
mod demand;
mod domain;
mod edits;
mod forms;
mod instance;
mod intervals;
mod near_miss;
mod parts;
mod pool;
mod recognize;
mod schedule;
mod site;
mod synthesis;
mod verifier;
mod workspace;

pub(crate) use forms::table_terms;
pub(crate) use near_miss::NearMiss;
pub(crate) use schedule::{Searcher, Start, start};
pub(crate) use workspace::{Explorer, Workspace};

use crate::ir::Id;
use crate::ir::lane::ones_of;
use workspace::{Guess, has_lane};

impl Workspace<'_> {
    /// Adds the equalities that hold by construction: regrouped chains, tests merged as intervals, and operands
    /// simplified for their users. Says whether the graph changed.
    pub fn normalize(&mut self, root: Id) -> bool {
        let mut changed = chains::regroup(self, root);
        changed |= chains::share_products(self, root);
        changed |= intervals::merge_tests(self, root);
        changed |= demand::simplify(self, root);
        changed
    }
}
