//! Abstraction: a claim with some of its terms made inputs. That implies the claim, so a proof carries over, but a
//! counterexample to it refutes nothing.

use crate::engine::tactics::goal::Goal;
use crate::ir::{Id, IdSet};
use crate::prove::kernel::Step;

impl Goal {
    /// The largest terms that both sides have.
    fn shared_terms(&self) -> Vec<Id> {
        let left: IdSet = self.dag.cone(&[self.left]).into_iter().collect();
        let is_shared = |id: Id| left.contains(&id) && self.dag[id].op.arity() > 0;
        self.dag.cone_until(&[self.right], is_shared).into_iter().filter(|&id| is_shared(id)).collect()
    }

    /// Abstractions worth trying: of every product and quotient, and of the shared terms.
    pub(in crate::engine::tactics) fn abstractions(&self) -> Vec<Step> {
        let hard = self.cone().into_iter().filter(|&id| self.is_hard(id)).collect();
        let mut choices = vec![hard, self.shared_terms()];
        choices.dedup();
        choices.into_iter().filter(|nodes| !nodes.is_empty()).map(Step::Generalize).collect()
    }
}
