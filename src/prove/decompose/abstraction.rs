//! Abstraction: a claim with some of its terms made inputs. That implies the claim, so a proof carries over, but a
//! counterexample to it refutes nothing.

use crate::ir::{Id, IdMap, IdSet};
use crate::prove::Claim;

impl Claim {
    fn abstracted(&self, nodes: &[Id]) -> Claim {
        let mut widths = self.widths.clone();
        let mut numbers = IdMap::default();
        for &id in nodes {
            numbers.insert(id, widths.len());
            widths.push(self.dag[id].width);
        }
        self.substituted(widths, |dag, id| Some(dag.input(self.dag[id].width, *numbers.get(&id)?)))
    }

    /// The largest terms that both sides have.
    fn shared_terms(&self) -> Vec<Id> {
        let left: IdSet = self.dag.cone(&[self.left]).into_iter().collect();
        let is_shared = |id: Id| left.contains(&id) && self.dag[id].op.arity() > 0;
        self.dag.cone_until(&[self.right], is_shared).into_iter().filter(|&id| is_shared(id)).collect()
    }

    /// Abstractions worth trying: of every product and quotient, and of the shared terms.
    pub(in crate::prove) fn abstractions(&self) -> Vec<Claim> {
        let hard = self.cone().into_iter().filter(|&id| self.is_hard(id)).collect();
        let mut choices = vec![hard, self.shared_terms()];
        choices.dedup();
        choices.iter().filter(|nodes| !nodes.is_empty()).map(|nodes| self.abstracted(nodes)).collect()
    }
}
