//! The proof of some patches in one build. It is of the files as they would be written, and trusts nothing that found or
//! printed the patches.
//!
//! The old and the new text are compiled with the same flags and with no optimization, and their locals are promoted.
//! Each function of the new module must refine the old one, and all else must be declared and initialized as it was. A
//! call of a function that has changed is then a refinement too, by induction on the depth of calls.

use super::build::{Build, Variant};
use super::candidate::Candidate;
use super::project::{Compiled, Language, Stage, is_same_file, passes, read_output};
use crate::check::{self, Memo, Side, Values};
use crate::llvm::{Function, Module, Speller};
use crate::prove::{Methods, Prover};
use crate::rewrite::guessed_facts;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// Why some patches cannot all stay. At least one of them is to blame.
#[derive(Clone)]
pub(super) struct Objection {
    /// By their positions.
    pub suspects: Vec<usize>,
    /// `None` if there is nothing to tell the user, as when a patch gains nothing.
    pub reason: Option<String>,
}

/// What one build shows of a patch.
#[derive(Clone, Default)]
pub(super) struct Proof {
    /// Those of its function's proof.
    pub methods: Methods,
    /// The tables and helpers that it leaves unused.
    pub unused: Vec<String>,
}

/// One for each patch. `None` if this build does not compile its function.
pub(super) type Proofs = Vec<Option<Proof>>;

/// A compiler's message, such as `a.c:3:5: warning: unused variable 'n' [-Wunused-variable]`.
struct Message<'m> {
    file: &'m str,
    line: usize,
    text: &'m str,
}

fn messages<'m>(listing: &'m str, level: &str) -> Vec<Message<'m>> {
    let message = |line: &'m str| {
        let (place, rest) = line.split_once(&format!(": {level}"))?;
        let mut parts = place.rsplitn(3, ':').skip(1);
        let (line, file) = (parts.next()?.parse().ok()?, parts.next()?);
        Some(Message { file, line, text: rest.split_once(": ")?.1 })
    };
    listing.lines().filter_map(message).collect()
}

struct Trial<'t> {
    build: &'t Build,
    patches: &'t [&'t Candidate],
}

impl Trial<'_> {
    fn against(&self, is_suspect: impl Fn(&Candidate) -> bool, reason: String) -> Objection {
        let mut suspects: Vec<usize> = (0..self.patches.len()).filter(|&at| is_suspect(self.patches[at])).collect();
        if suspects.is_empty() {
            suspects.extend(0..self.patches.len());
        }
        Objection { suspects, reason: Some(reason) }
    }

    /// Which build it is, where the user may not have expected it.
    fn place(&self) -> String {
        if self.build.variant == Variant::AsGiven
            && self.patches.iter().all(|patch| std::sync::Arc::ptr_eq(&patch.home, &self.build.origin))
        {
            return String::new();
        }
        let advice = if matches!(self.build.variant, Variant::OtherMachine | Variant::NarrowUsize) {
            "; `--target` names one machine"
        } else {
            ""
        };
        format!(" for {}{advice}", self.build.name)
    }

    fn is_at(message: &Message, patch: &Candidate) -> bool {
        let file = &patch.at.file;
        std::path::Path::new(message.file).file_name() == file.path.file_name()
            && file.lines_of(&patch.at.function.span).contains(&message.line)
    }

    /// Code that does not compile for another machine is not portable, if that is its own fault. If it is that of the
    /// headers, nothing is known, and only a patch that cannot vary is safe.
    fn without_old(&self, failure: &str) -> Vec<Objection> {
        let is_own = |message: &Message| {
            self.build.origin.own_file(message.file.as_ref()).is_some() && !message.text.contains("file not found")
        };
        let errors: Vec<Message> =
            messages(failure, "error").into_iter().chain(messages(failure, "fatal error")).collect();
        let reason = format!("the old code does not compile{}", self.place());
        if self.build.variant != Variant::OtherMachine {
            return vec![self.against(|patch| errors.iter().any(|error| Self::is_at(error, patch)), reason)];
        }
        let is_unportable = !errors.is_empty() && errors.iter().all(is_own);
        let varying = (0..self.patches.len()).filter(|&at| self.patches[at].at.may_vary && !is_unportable);
        varying.map(|at| Objection { suspects: vec![at], reason: Some(reason.clone()) }).collect()
    }

    fn without_new(&self, failure: &str) -> Vec<Objection> {
        let errors = messages(failure, "error");
        let reason = format!("the patch does not compile{}", self.place());
        let mut objections: Vec<Objection> =
            errors.iter().map(|error| self.against(|patch| Self::is_at(error, patch), reason.clone())).collect();
        if objections.is_empty() {
            objections.push(self.against(|_| true, reason));
        }
        objections
    }

    /// A new warning may be an error for the user, or with another compiler. But a table or a helper that is left unused is only
    /// added to `unused`, unless the build makes errors of warnings.
    fn new_warnings(&self, old: &Compiled, new: &Compiled, unused: &mut Vec<String>) -> Vec<Objection> {
        let mut known = messages(&old.messages, "warning");
        let mut all = messages(&new.messages, "warning");
        for is_in_place in [true, false] {
            all.retain(|new| {
                let same = known.iter().position(|old| old.text == new.text && (!is_in_place || old.line == new.line));
                same.map(|at| known.swap_remove(at)).is_none()
            });
        }
        let unit = &self.build.origin.unit;
        let is_strict = unit.has_flag("-Werror")
            || unit.has_flag("-D") && unit.language == Language::Rust
            || self.patches.iter().any(|patch| patch.at.file.text.contains("deny("));
        let objection = |warning: &Message| {
            let name = warning.text.split(['\'', '`']).nth(1).unwrap_or_default();
            let is_unused = ["unused", "not used", "never used", "not needed", "never read"]
                .iter()
                .any(|words| warning.text.contains(words));
            let reason = if is_unused && !name.is_empty() {
                format!("a patch would leave `{name}` unused")
            } else {
                format!("the compiler would warn of it ({})", warning.text)
            };
            let is_inside = self.patches.iter().any(|patch| Self::is_at(warning, patch));
            let names_it = |patch: &Candidate| super::source::words(&patch.at.site.old_code).any(|word| word == name);
            if is_unused && !is_inside && !is_strict {
                unused.push(name.to_owned());
                return None;
            }
            Some(self.against(|patch| if is_inside { Self::is_at(warning, patch) } else { names_it(patch) }, reason))
        };
        all.iter().filter_map(objection).collect()
    }

    /// Whether a patch is in the text that a function was compiled from.
    fn is_in(&self, old: &Compiled, function: &Function, patch: &Candidate) -> bool {
        old.origin.own_functions.get(&function.name).is_some_and(|defined| {
            patch.at.file.lines_of(&patch.at.function.span).contains(&(defined.line as usize))
                && defined
                    .file
                    .as_ref()
                    .and_then(|name| old.origin.own_file(name))
                    .is_some_and(|path| is_same_file(&path, &patch.at.file.path))
        })
    }

    fn has_new_body(&self, old: &Compiled, function: &Function) -> bool {
        self.patches.iter().any(|patch| patch.at.site.shape.is_body() && self.is_in(old, function, patch))
    }

    /// The proofs of some new functions against what LLVM makes of the old ones, which refines those and is often easier.
    /// The new ones are still not optimized, so none of their undefined behaviour is lost.
    fn through_optimized(
        &self,
        source: &Module,
        target: &Module,
        names: &[&str],
        memo: &Memo,
        prover: &Prover,
    ) -> Vec<(String, Methods)> {
        let is_open = |symbol: &str| names.contains(&symbol);
        let text = if names.is_empty() {
            None
        } else {
            passes::optimized(source.text, self.build.origin.unit.language, is_open).ok()
        };
        let Some(optimized) = text.as_deref().and_then(|text| read_output(text).ok()) else { return Vec::new() };
        let prove = |&name: &&str| {
            let new = target.function(name)?;
            let has_same_header =
                Speller::new(source).header(source.function(name)?) == Speller::new(target).header(new);
            let old = Side { module: &optimized, function: optimized.function(name).filter(|_| has_same_header)? };
            let proof = check::compare_bodies(
                old,
                Side { module: target, function: new },
                Values::Defined,
                memo,
                guessed_facts,
                &mut prover.clone(),
            )?;
            proof.symbols.iter().all(|symbol| symbol.starts_with("llvm.")).then(|| (name.to_owned(), proof.methods))
        };
        names.par_iter().filter_map(prove).collect()
    }

    fn compare(
        &self,
        old: &Compiled,
        source: &Module,
        target: &Module,
        memo: &Memo,
        prover: &Prover,
    ) -> Result<Proofs, Vec<Objection>> {
        let prove = |function: &Function| {
            let Some(new) = target.function(&function.name) else {
                // A helper of a library's goes with its last call.
                return (!old.is_named_function(&function.name)).then(|| (Methods::default(), BTreeSet::new()));
            };
            let [source, target] =
                [(source, function), (target, new)].map(|(module, function)| Side { module, function });
            check::compare_in_places(source, target, Values::Defined, memo, guessed_facts, &mut prover.clone())
                .map(|proof| (proof.methods, proof.symbols))
        };
        let mut all: Vec<_> = source.functions.par_iter().with_max_len(1).map(prove).collect();
        let open = source
            .functions
            .iter()
            .zip(&all)
            .filter(|(function, proof)| proof.is_none() && self.has_new_body(old, function));
        let open: Vec<&str> = open.map(|(function, _)| function.name.as_str()).collect();
        for (name, methods) in self.through_optimized(source, target, &open, memo, prover) {
            let at = source.functions.iter().position(|function| function.name == name).expect("it is open");
            all[at] = Some((methods, BTreeSet::new()));
        }

        let reason = format!("the patched source was not proved{}", self.place());
        let mut objections = Vec::new();
        let mut proofs: Proofs = vec![None; self.patches.len()];
        let mut symbols: BTreeSet<String> =
            source.symbols().filter(|name| target.symbol_text(name).is_some()).map(str::to_owned).collect();
        symbols.retain(|name| !source.global(name).is_some_and(|global| global.is_anonymous));
        for (function, proof) in source.functions.iter().zip(all) {
            let Some((methods, more)) = proof else {
                objections.push(self.against(|patch| self.is_in(old, function, patch), reason.clone()));
                continue;
            };
            symbols.extend(more);
            for (proof, _) in proofs.iter_mut().zip(self.patches).filter(|(_, patch)| self.is_in(old, function, patch))
            {
                let proof = proof.get_or_insert_default();
                proof.methods = proof.methods.and(methods);
            }
        }
        if objections.is_empty()
            && let Err(symbol) = check::differing_symbol(source, target, symbols)
        {
            objections.push(self.against(|_| true, format!("a patch would change `{symbol}`{}", self.place())));
        }
        if objections.is_empty() { Ok(proofs) } else { Err(objections) }
    }
}

pub(super) fn prove(
    build: &Build,
    patches: &[&Candidate],
    memo: &Memo,
    prover: &Prover,
) -> Result<Proofs, Vec<Objection>> {
    let trial = Trial { build, patches };
    let (old, new) =
        rayon::join(|| build.compile(Stage::Checked, patches, false), || build.compile(Stage::Checked, patches, true));
    let old = match old {
        Ok(old) => old,
        Err(failure) => {
            let objections = trial.without_old(&failure);
            return if objections.is_empty() { Ok(vec![None; patches.len()]) } else { Err(objections) };
        }
    };
    let new = new.map_err(|failure| trial.without_new(&failure))?;
    let mut unused = Vec::new();
    let warnings =
        if build.variant == Variant::AsGiven { trial.new_warnings(&old, &new, &mut unused) } else { Vec::new() };
    if !warnings.is_empty() {
        return Err(warnings);
    }
    let failed =
        |failure: String| vec![trial.against(|_| true, format!("the compiled code could not be read: {failure}"))];
    let (source, target) = rayon::join(|| old.promoted(), || new.promoted());
    let (source, target) = (source.map_err(failed)?, target.map_err(failed)?);
    let mut proofs = trial.compare(
        &old,
        &read_output(&source).map_err(failed)?,
        &read_output(&target).map_err(failed)?,
        memo,
        prover,
    )?;
    for (proof, patch) in proofs.iter_mut().zip(patches).filter_map(|(proof, patch)| Some((proof.as_mut()?, patch))) {
        proof.unused = unused
            .iter()
            .filter(|name| super::source::words(&patch.at.site.old_code).any(|word| word == *name))
            .cloned()
            .collect();
    }
    Ok(proofs)
}

/// The patches that a compiler's errors point at.
pub(super) fn compile_errors(build: &Build, patches: &[&Candidate], failure: &str) -> Vec<Objection> {
    Trial { build, patches }.without_new(failure)
}
