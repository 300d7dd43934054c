//! Whether a rule, as it stands, is also a right LLVM fold.

use super::fold::Fold;
use crate::engine::rules::Rule;
use crate::ir::Width;
use crate::prove::Fault;
use serde::Serialize;
use std::fmt;

/// A fold that is right at the width where it is judged is also tried at these, where a literal amount may be oversized.
const TINY_WIDTHS: [u32; 3] = [1, 2, 4];

/// Whether a rule, as it stands, is also a right LLVM fold.
#[derive(Clone, Debug, Serialize)]
pub struct InLlvm {
    /// Whether it is proved right when its variables may be poison or undef.
    pub holds_in_llvm: bool,
    /// If not, what makes it so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub llvm_needs: Option<String>,
    /// If so, the tiny widths at which it is not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub llvm_fails_at: Vec<u32>,
    #[serde(skip)]
    fault: Option<Fault>,
}

fn fails_at(rule: &Rule, width: Width) -> bool {
    let mut instances = rule.instances(width, &TINY_WIDTHS.map(Width::of));
    instances.any(|instance| Fold::of(rule, &instance).is_some_and(|fold| fold.fault.is_some()))
}

impl InLlvm {
    /// `proved` are the widths at which the rule is an equality. `None` if the prover could not tell.
    pub(crate) fn of(rule: &Rule, proved: &[Width]) -> Option<InLlvm> {
        Some(InLlvm::of_fold(rule, proved, &Fold::general(rule, proved)?))
    }

    pub(super) fn of_fold(rule: &Rule, proved: &[Width], general: &Fold) -> InLlvm {
        if !general.repairs.is_empty() {
            let llvm_needs = Some(general.repairs.join(", "));
            return InLlvm { holds_in_llvm: false, llvm_needs, llvm_fails_at: Vec::new(), fault: general.fault };
        }
        let mut llvm_fails_at = TINY_WIDTHS.to_vec();
        llvm_fails_at.retain(|&bits| proved.contains(&Width::of(bits)) && fails_at(rule, Width::of(bits)));
        InLlvm { holds_in_llvm: true, llvm_needs: None, llvm_fails_at, fault: None }
    }
}

impl fmt::Display for InLlvm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(needs) = &self.llvm_needs {
            let danger = match self.fault {
                Some(Fault::Poison) => "makes poison",
                Some(Fault::Ub) => "has undefined behaviour",
                Some(_) => "is wrong for undef",
                None => "is not proved as it stands",
            };
            return write!(f, "as an LLVM fold it {danger}, so {needs}");
        }
        write!(f, "also right as an LLVM fold")?;
        if !self.llvm_fails_at.is_empty() {
            let types: Vec<String> = self.llvm_fails_at.iter().map(|bits| format!("i{bits}")).collect();
            write!(f, ", but not at {}", types.join(" or "))?;
        }
        Ok(())
    }
}
