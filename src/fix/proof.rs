//! The proof of a patch, as source.
//!
//! The file is compiled with the patches in it and the same flags, and each changed function is proved to refine the
//! original. New C is not optimized at all, so none of its undefined behaviour is lost. The original may be, since that
//! only refines it. Three ways are tried, the cheapest first:
//!
//! 1. A function that is all integer logic is one program, before and after.
//! 2. A loop or an expression is proved on its own, as two probes, for all values of what it reads.
//! 3. The two functions are compared with their memory, their calls and their bounded loops.

use super::candidate::Candidate;
use super::meaning::{self, Programs};
use super::probes::{self, Probe};
use super::site::{Edit, IfUnused, Operand, apply};
use super::{Subject, rust};
use crate::check::{self, Finding, Settings, Side};
use crate::ir::Program;
use crate::llvm::Module;
use crate::project::{Compiled, Language, Stage};
use crate::prove::{Methods, Prover, Verdict};
use rayon::prelude::*;

/// A function with more instructions is not compared as a whole, which would only use up the budget.
const MAX_INSTRUCTIONS: usize = 600;

pub(super) enum Proof {
    Proved(Methods),
    Refuted,
    Unknown,
}

/// The modules of one file.
struct Versions<'m> {
    optimized: Module<'m>,
    strict: Module<'m>,
    patched: Module<'m>,
}

/// The file as it is, which patches are proved against.
pub(super) struct Original<'a> {
    subject: &'a Subject,
    prover: &'a Prover,
    optimized: Compiled,
    /// The candidates' functions, where they are integer logic.
    programs: Programs,
}

impl<'a> Original<'a> {
    pub fn of(subject: &'a Subject, candidates: &[&Candidate], prover: &'a Prover) -> Result<Original<'a>, String> {
        let optimized = subject.optimized([], subject.scalar_flags())?;
        let mut original = Original { subject, prover, optimized, programs: Programs::default() };
        let names: Vec<String> = candidates.iter().map(|candidate| original.name(candidate)).collect();
        original.programs = original.programs_named(&original.optimized.text, &names)?;
        Ok(original)
    }

    /// The plain name of a candidate's function. Empty if that is not compiled.
    pub fn name(&self, candidate: &Candidate) -> String {
        self.subject.compiled_name(candidate.function, &self.optimized.origin).unwrap_or_default()
    }

    fn programs_named(&self, text: &str, names: &[String]) -> Result<Programs, String> {
        let is_wanted = |symbol: &str| names.contains(&meaning::plain_name(symbol));
        Ok(meaning::programs(&meaning::read(text)?, &is_wanted, self.prover))
    }

    /// The file with some edits, as LLVM text that has all of their undefined behaviour.
    fn strictly_compiled(&self, edits: &[&Edit]) -> Result<String, String> {
        let subject = self.subject;
        if subject.language() == Language::Rust {
            // A patch is safe code, which has no undefined behaviour to lose, and a panic would stay as a call.
            return Ok(subject.optimized(edits.iter().copied(), subject.scalar_flags())?.text);
        }
        let text = apply(subject.text(), edits.iter().copied());
        Ok(meaning::without_traps(&subject.compile(&text, Stage::AsWritten, &meaning::STRICT_C)?.text))
    }

    /// A proof for each candidate. `edits` are theirs, and those of the patches so far.
    pub fn proofs(&self, candidates: &[&Candidate], edits: &[&Edit]) -> Result<Vec<Proof>, String> {
        let patched = self.strictly_compiled(edits)?;
        let mut names: Vec<String> = candidates.iter().map(|candidate| self.name(candidate)).collect();
        names.retain(|name| self.programs.contains_key(name));
        let programs = self.programs_named(&patched, &names)?;
        let as_program = |candidate: &&Candidate| {
            let name = self.name(candidate);
            self.prove(self.programs.get(&name), programs.get(&name))
        };
        let mut proofs: Vec<Proof> = candidates.par_iter().with_max_len(1).map(as_program).collect();

        for (candidate, proof) in candidates.iter().zip(&mut proofs) {
            if matches!(proof, Proof::Unknown) && candidate.is_self_contained && self.has_right_types(candidate, edits) {
                *proof = self.prove_alone(candidate)?;
            }
        }
        if proofs.iter().any(|proof| matches!(proof, Proof::Unknown)) {
            let strict = self.strictly_compiled(&[])?;
            let versions = Versions {
                optimized: meaning::read(&self.optimized.text)?,
                strict: meaning::read(&strict)?,
                patched: meaning::read(&patched)?,
            };
            let open = candidates.par_iter().zip(&mut proofs).filter(|(_, proof)| matches!(proof, Proof::Unknown));
            open.for_each(|(candidate, proof)| *proof = self.prove_whole(&versions, &self.name(candidate)));
        }
        Ok(proofs)
    }

    /// Optimized C is the easier to prove against. But it may give poison where the source has undefined behaviour,
    /// and make other calls than the source does, so a counterexample to it says nothing.
    fn prove_whole(&self, versions: &Versions, name: &str) -> Proof {
        if self.subject.language() != Language::Rust
            && !self.programs.contains_key(name)
            && let proved @ Proof::Proved(_) = self.compare(&versions.optimized, &versions.patched, name)
        {
            return proved;
        }
        self.compare(&versions.strict, &versions.patched, name)
    }

    /// Whether the types in a site's probe are those that it has in place, with and without the patch. Only Rust's are guesses.
    fn has_right_types(&self, candidate: &Candidate, edits: &[&Edit]) -> bool {
        let (subject, site) = (self.subject, candidate.site);
        if subject.language() != Language::Rust {
            return true;
        }
        let asserting = |code: &str, operands: &[&Operand]| Edit {
            span: site.span.clone(),
            text: rust::with_types_asserted(site, code, operands),
        };
        let mut operands: Vec<&Operand> = site.operands.iter().collect();
        let old = asserting(&subject.text()[site.span.clone()], &operands);
        operands.retain(|operand| !matches!(operand.if_unused, IfUnused::Remove(_)));
        let new = asserting(&candidate.code, &operands);
        let others = edits.iter().copied().filter(|edit| edit.span != site.span);
        let compiles = |edits: Vec<&Edit>| subject.optimized(edits, subject.scalar_flags()).is_ok();
        compiles(vec![&old]) && compiles(others.chain([&new]).collect())
    }

    fn prove_alone(&self, candidate: &Candidate) -> Result<Proof, String> {
        let subject = self.subject;
        let probe = |body: &str| [Probe { function: candidate.function, site: candidate.site, body: body.to_owned() }];
        let optimized = |body| probes::compile(subject, &probe(body), Stage::Optimized, subject.scalar_flags());
        let old = optimized(&candidate.site.outline)?.text;
        let new = match subject.language() {
            Language::Rust => optimized(&candidate.outline)?.text,
            Language::C | Language::Cpp => {
                let compiled =
                    probes::compile(subject, &probe(&candidate.outline), Stage::AsWritten, &meaning::STRICT_C)?;
                meaning::without_traps(&compiled.text)
            }
        };
        let program = |text: &str| -> Result<Option<Program>, String> {
            Ok(meaning::programs(&meaning::read(text)?, &probes::is_probe, self.prover).into_values().next())
        };
        Ok(self.prove(program(&old)?.as_ref(), program(&new)?.as_ref()))
    }

    fn compare(&self, old: &Module, new: &Module, name: &str) -> Proof {
        let side = |module| Some(Side { module, function: meaning::function(module, name)? });
        let (Some(source), Some(target)) = (side(old), side(new)) else { return Proof::Unknown };
        if source.function.reachable().filter(|&value| !source.function[value].is_debug()).count() > MAX_INSTRUCTIONS {
            return Proof::Unknown;
        }
        // Passing an undefined value is undefined behaviour in C and in Rust.
        let settings = Settings { undef: false, unroll: None };
        match check::compare(source, target, &settings, &mut self.prover.clone()) {
            Finding::Proved(methods) => Proof::Proved(methods),
            Finding::Refuted(_) => Proof::Refuted,
            _ => Proof::Unknown,
        }
    }

    fn prove(&self, old: Option<&Program>, new: Option<&Program>) -> Proof {
        let (Some(old), Some(new)) = (old, new) else { return Proof::Unknown };
        // The optimizer may drop a parameter of a private function, and inputs are paired by their places.
        let widths = |program: &Program| program.inputs.iter().map(|input| input.width).collect::<Vec<_>>();
        if widths(old) != widths(new) || old.width() != new.width() {
            return Proof::Unknown;
        }
        // In C and in safe Rust, only code that has undefined behaviour gives poison. The optimizer forgets that of a
        // parameter which is not read.
        let mut old = old.clone();
        for input in &mut old.inputs {
            (input.noundef, input.may_be_undef) = (true, false);
        }
        let has_value = old.dag.is_not_poison(old.root());
        old.requires.push(has_value);
        match self.prover.clone().verify(&old, new) {
            Verdict::Proved(methods) => Proof::Proved(methods),
            Verdict::Refuted(_) => Proof::Refuted,
            _ => Proof::Unknown,
        }
    }
}
