//! Claims between linear mixed boolean-arithmetic terms, decided by their signatures.

use crate::algebra::Linear;
use crate::prove::Claim;

impl Claim {
    pub(in crate::prove) fn sides_have_one_signature(&self) -> bool {
        let width = self.dag[self.left].width;
        Linear::of(&self.dag, &[self.left, self.right], |_| false).is_some_and(|linear| {
            linear.signatures[0]
                .iter()
                .zip(&linear.signatures[1])
                .all(|(&left, &right)| width.wrap(left) == width.wrap(right))
        })
    }
}
