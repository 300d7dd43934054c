//! What is wanted of one attempt at one site.

use crate::engine::search::site::{Site, Survey};
use crate::ir::Id;

pub(in crate::engine::search) struct Problem<'p> {
    pub survey: &'p Survey,
    pub site: &'p Site,
    /// Terms for the bank to start from, besides the region's own.
    pub seeds: &'p [Id],
    /// A term is wanted that costs less than this.
    pub cost_bound: u32,
    /// Whether the bank starts only from the seeds and from values that cost nothing.
    pub is_bare: bool,
}
