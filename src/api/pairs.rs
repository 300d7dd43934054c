//! The sources and targets that are verified or generalized, each target paired with its source.

use super::{Error, Event, Format, Optimizer, Source, Wanted, parts};
use crate::check::{self, Comparison, Judgement, Side};
use crate::ir::{Program, Width};
use crate::llvm::Module;
use crate::prove::Prover;
use crate::{lower, rewrite};
use rustc_hash::FxHashMap;

/// What becomes of the functions of two modules that have no namesake.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unpaired {
    /// An optimizer drops the functions that it has inlined, so those of the source are only counted.
    MayBeInlined,
    Listed,
}

/// What becomes of a function on vectors.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Vectors {
    Refused,
    /// One lane stands for it, if it treats them all alike.
    AsOneLane,
}

enum Code<'a> {
    Function(Side<'a>),
    /// An expression or a snippet.
    Program(Box<Program>),
    /// In place of a function that only the source has.
    Absent,
}

/// Code as loop-free scalar logic.
struct Scalar {
    program: Program,
    /// The width of each parameter that is an integer.
    parameters: Vec<Option<Width>>,
    /// The length of the vectors, if the program is one lane of them.
    lanes: Option<u64>,
}

impl Code<'_> {
    fn scalar(&self, vectors: Vectors) -> Result<Scalar, String> {
        match self {
            Code::Program(program) => {
                let parameters = program.inputs.iter().map(|input| Some(input.width)).collect();
                Ok(Scalar { program: *program.clone(), parameters, lanes: None })
            }
            &Code::Function(side @ Side { module, function }) => {
                let parameters =
                    function.parameters().map(|parameter| function[parameter].ty.scalar().width()).collect();
                let program = match lower::whole(module, function) {
                    Ok(whole) => whole.program,
                    Err(reason) if vectors == Vectors::AsOneLane => rewrite::one_lane(side).ok_or(reason)?,
                    Err(reason) => return Err(reason),
                };
                Ok(Scalar { program, parameters, lanes: function.return_type.member_count() })
            }
            Code::Absent => Err("it has no function of this name".into()),
        }
    }
}

struct Definition<'a> {
    name: String,
    code: Code<'a>,
}

fn definition<'a>(name: &str, program: Program) -> Definition<'a> {
    Definition { name: name.to_owned(), code: Code::Program(Box::new(program)) }
}

/// A target, with its source if it has one.
pub(super) struct Pair<'a> {
    source: Option<Definition<'a>>,
    target: Definition<'a>,
}

impl Pair<'_> {
    pub fn of_programs(name: &str, source: Program, target: Program) -> Self {
        Pair { source: Some(definition(name, source)), target: definition(name, target) }
    }

    /// The source's, if it has one.
    pub fn source_name(&self) -> &str {
        &self.source.as_ref().unwrap_or(&self.target).name
    }

    /// The target's.
    pub fn name(&self) -> &str {
        &self.target.name
    }

    pub fn programs(&self, vectors: Vectors) -> Result<[Program; 2], String> {
        let source = self.source.as_ref().ok_or("there is no source of this name")?;
        let old = source.code.scalar(vectors).map_err(|reason| format!("the source: {reason}"))?;
        let new = self.target.code.scalar(vectors).map_err(|reason| format!("the target: {reason}"))?;
        if old.parameters != new.parameters || old.lanes != new.lanes || old.program.width() != new.program.width() {
            return Err("the source and the target have different types".into());
        }
        Ok([old.program, new.program])
    }

    /// The two programs, if it is a pair of expressions, snippets or replacements.
    pub fn terms(&self) -> Option<[Program; 2]> {
        matches!(self.target.code, Code::Program(_)).then(|| self.programs(Vectors::Refused).ok())?
    }

    /// `None` if the verdict would take long, and `may_be_slow` is not set.
    pub fn verify(&self, comparison: &Comparison, may_be_slow: bool, prover: &mut Prover) -> Option<Judgement> {
        if let Some(Definition { code: Code::Function(source), .. }) = self.source
            && let Code::Function(target) = self.target.code
        {
            return if may_be_slow {
                Some(comparison.decide(source, target, prover))
            } else {
                comparison.try_quickly(source, target, prover)
            };
        }
        if matches!(self.target.code, Code::Absent) {
            return Some(Judgement::Unsupported("there is no target of this name".into()));
        }
        Some(match self.programs(Vectors::Refused) {
            Ok([old, new]) => check::compare_programs(&old, &new, &comparison.settings, prover),
            Err(reason) => Judgement::Unsupported(reason),
        })
    }
}

/// A source, with its module if it is LLVM text.
pub(super) struct Parsed<'a> {
    source: &'a Source,
    module: Option<Module<'a>>,
}

impl<'a> Parsed<'a> {
    pub fn of(source: &'a Source) -> Result<Parsed<'a>, Error> {
        Ok(Parsed { source, module: (source.format == Format::Llvm).then(|| source.module()).transpose()? })
    }

    fn definitions(&self, optimizer: &Optimizer) -> Result<Vec<Definition<'_>>, Error> {
        let Some(module) = &self.module else {
            let parts = optimizer.parts(self.source)?.into_iter();
            return parts.map(|part| Ok(definition(&part.name, part.code?.into_snippet().program))).collect();
        };
        let mut definitions = Vec::new();
        for function in &module.functions {
            let name = &function.name;
            // A closure's name is only its number, which says nothing of its namesake's job.
            let is_closure = self.source.is_helper(name) && name.contains("{closure");
            if self.source.is_own(name) && !is_closure {
                definitions.push(Definition { name: name.clone(), code: Code::Function(Side { module, function }) });
            }
        }
        Ok(definitions)
    }
}

fn by_name<'a>(definitions: impl IntoIterator<Item = Definition<'a>>) -> FxHashMap<String, Definition<'a>> {
    definitions.into_iter().map(|definition| (definition.name.clone(), definition)).collect()
}

impl Optimizer {
    /// Each replacement that has a result is a pair.
    fn souper_pairs<'a>(&self, file: &Source) -> Result<Vec<Pair<'a>>, Error> {
        let mut pairs = Vec::new();
        for part in self.parts(file)? {
            if let parts::Code::Replacement(replacement) = part.code? {
                pairs.extend(replacement.pair().map(|[source, target]| Pair::of_programs(&part.name, source, target)));
            }
        }
        if pairs.is_empty() {
            return Err(Error::input(format!("{}: expected `cand`, or `infer` with `result`", file.name)));
        }
        Ok(pairs)
    }

    /// Pairs each `@tgt` with its `@src`.
    fn pairs_within<'a>(&self, file: &'a Parsed) -> Result<Vec<Pair<'a>>, Error> {
        let (targets, others): (Vec<Definition>, Vec<Definition>) =
            file.definitions(self)?.into_iter().partition(|definition| definition.name.starts_with("tgt"));
        let pairs = paired(file, targets, &mut by_name(others), |name| name.replacen("tgt", "src", 1));
        if pairs.iter().all(|pair| pair.source.is_none()) {
            let name = &file.source.name;
            return Err(Error::input(format!(
                "{name}: expected a function `@src` and a function `@tgt`, or a second file"
            )));
        }
        Ok(pairs)
    }

    /// Pairs each function of `new` with its namesake in `old`.
    fn pairs_across<'a>(&self, old: &'a Parsed, new: &'a Parsed, policy: Unpaired) -> Result<Vec<Pair<'a>>, Error> {
        let (old_name, new_name) = (&old.source.name, &new.source.name);
        let mut sources = by_name(old.definitions(self)?);
        let mut pairs = paired(new, new.definitions(self)?, &mut sources, str::to_owned);
        if policy == Unpaired::MayBeInlined && pairs.iter().all(|pair| pair.source.is_none()) {
            return Err(Error::input(format!("{new_name}: no function here has a namesake in {old_name}")));
        }
        let mut unpaired: Vec<Definition> =
            sources.into_values().filter(|it| !old.source.is_helper(&it.name)).collect();
        // Source code loses no function by itself.
        if policy == Unpaired::MayBeInlined && !unpaired.is_empty() && old.source.origin.is_none() {
            let count = unpaired.len();
            self.tell(Event::Note(&format!("{count} of the functions in {old_name} have no namesake in {new_name}")));
            return Ok(pairs);
        }
        unpaired.sort_by(|a, b| a.name.cmp(&b.name));
        for source in unpaired {
            pairs.push(Pair {
                target: Definition { name: source.name.clone(), code: Code::Absent },
                source: Some(source),
            });
        }
        Ok(pairs)
    }

    fn pair_of_expressions<'a>(&self, source: &Source, target: &Source) -> Result<Pair<'a>, Error> {
        let (mut first, text) = (self.expression(source)?, &target.text);
        let second = first.beside(text, self.reading()).map_err(Error::within("<second expression>", text))?;
        for assumption in &first.notes {
            self.tell(Event::Note(&format!("in the second expression, {assumption}")));
        }
        Ok(Pair::of_programs("f", first.snippet.program, second))
    }

    pub(super) fn pairs<'a>(
        &self,
        files: &'a [Parsed],
        wanted: Wanted,
        policy: Unpaired,
    ) -> Result<Vec<Pair<'a>>, Error> {
        let in_format = |format: Format| files.iter().map(|file| file.source).find(|source| source.format == format);
        let mut pairs = match (files, in_format(Format::Expressions), in_format(Format::Souper)) {
            ([old, new], ..) if old.source.assumptions.is_some() && new.source.assumptions.is_some() => {
                vec![self.pair_of_expressions(old.source, new.source)?]
            }
            (_, Some(Source { name, .. }), _) => {
                return Err(Error::input(format!(
                    "{name}: this holds expressions; give a source and a target with `-e`"
                )));
            }
            ([_], _, Some(file)) => self.souper_pairs(file)?,
            (.., Some(_)) => {
                return Err(Error::input("a file in Souper's format holds its own pairs, so give it alone"));
            }
            ([both], ..) => self.pairs_within(both)?,
            ([old, new], ..) => self.pairs_across(old, new, policy)?,
            _ => return Err(Error::input("give a source and a target file, or one file with both")),
        };
        pairs.retain(|pair| wanted(pair.source_name()) || wanted(pair.name()));
        Ok(pairs)
    }
}

/// Each target of a file with the source that `source_name` names, which is taken out of `sources`.
fn paired<'a>(
    file: &Parsed,
    targets: Vec<Definition<'a>>,
    sources: &mut FxHashMap<String, Definition<'a>>,
    source_name: fn(&str) -> String,
) -> Vec<Pair<'a>> {
    let pairs = targets.into_iter().map(|target| Pair { source: sources.remove(&source_name(&target.name)), target });
    pairs.filter(|pair| pair.source.is_some() || !file.source.is_helper(pair.name())).collect()
}
