//! Finding general rules, in a corpus, behind a pair or by enumeration; and writing them out.

use super::pairs::{Pair, Parsed, Unpaired, Vectors};
use super::term::{Op, Term};
use super::{EXPRESSION, Error, Event, Optimizer, Prover, Rule, Source, Verification, Wanted};
use crate::check::Judgement;
use crate::discover::{self, Catalog, Llvm, Miner, ProvedRule, Tally};
use crate::engine::cost::{Machine, Objective, Target};
use crate::engine::rules::Finding;
use crate::engine::solve::Dialect;
use crate::ir::{Signature, Width};
use crate::lang::{sexp, suggestion};
use crate::prove;
use crate::rewrite::Item;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// What rules can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum RuleFormat {
    /// Rule JSON, which bitsat also reads
    Json,
    /// An instance of each rule, as @src and @tgt
    Ll,
    /// The rule language
    Rules,
    /// Souper's replacements, with constants as variables
    Souper,
    /// Cranelift's `simplify` rules, proved again under its meaning
    Isle,
}

/// Proved rules, each once.
#[derive(Clone)]
pub struct RuleList {
    /// Where they were found in a corpus, the most useful come first.
    pub rules: Vec<ProvedRule>,
    /// Whether they are from a part of a corpus, and are yet to be merged with the rest.
    is_part: bool,
}

/// Rules as text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    /// A whole file.
    pub text: String,
    /// The name of each rule that the format cannot have, with the reason.
    pub left_out: Vec<(String, String)>,
}

/// What became of one pair.
#[derive(Clone)]
#[non_exhaustive]
pub struct Generalization {
    /// On the pair itself. It is unsupported if the pair holds but has no rule.
    pub verification: Verification,
    /// The most general rule. If that is not proved at the pair's own width, a narrower one follows it.
    pub rules: Vec<ProvedRule>,
}

impl RuleList {
    fn ranked(mut rules: Vec<ProvedRule>, is_part: bool) -> RuleList {
        discover::rank(&mut rules);
        if is_part { RuleList { rules, is_part } } else { RuleList::named(rules) }
    }

    fn named(mut rules: Vec<ProvedRule>) -> RuleList {
        discover::make_names_distinct(rules.iter_mut().map(|proved| &mut proved.finding.rule));
        RuleList { rules, is_part: false }
    }

    /// The rules as [`RuleFormat::Json`].
    pub fn to_json(&self) -> String {
        discover::to_json(&self.rules, self.is_part)
    }
}

impl FromIterator<ProvedRule> for RuleList {
    fn from_iter<T: IntoIterator<Item = ProvedRule>>(rules: T) -> RuleList {
        let catalog = Catalog::default();
        rules.into_iter().for_each(|rule| catalog.insert(rule));
        RuleList::named(catalog.entries())
    }
}

/// The rules that a [`Mining`] has found so far. It can be read at any time, from any thread.
#[derive(Clone, Default)]
pub struct Found(Arc<Catalog>);

impl Found {
    /// As the rules of a part of the corpus.
    pub fn rules(&self) -> RuleList {
        RuleList::ranked(self.0.entries(), true)
    }
}

/// The search for rules in a corpus, whose sources may be added from several threads.
pub struct Mining<'a> {
    optimizer: &'a Optimizer,
    miner: Miner<'a>,
    llvm: Option<Llvm<'a>>,
    found: Found,
    tally: Mutex<Tally>,
}

impl Mining<'_> {
    /// Optimizes a source, and makes rules of its wins. Returns the errors of any lines that could not be read.
    pub fn add(&self, source: &Source, wanted: Wanted) -> Result<Vec<Error>, Error> {
        let optimization = self.optimizer.optimize_with(self.optimizer.searcher(), source, wanted)?;
        self.add_wins(&source.name, &optimization.items)?;
        Ok(optimization.errors().cloned().collect())
    }

    fn add_wins(&self, file: &str, items: &[Item]) -> Result<(), Error> {
        let tally = self.optimizer.install(|| self.miner.mine(file, items, |finding| self.found.0.add(finding)));
        *self.tally.lock().unwrap_or_else(PoisonError::into_inner) += tally.map_err(Error::tool)?;
        Ok(())
    }

    /// What has become of the wins so far.
    pub fn tally(&self) -> Tally {
        *self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A view of the rules that outlives this.
    pub fn found(&self) -> Found {
        self.found.clone()
    }

    /// The rules, without those that simpler ones derive. If the sources were only a part of a corpus, that is left to
    /// [`Optimizer::merge`].
    pub fn finish(self, is_part: bool) -> Result<RuleList, Error> {
        self.optimizer.install(|| {
            let rules = self.optimizer.novel_among(self.found.0.entries(), self.llvm.clone())?;
            Ok(RuleList::ranked(if is_part { rules } else { discover::consolidate(rules) }, is_part))
        })
    }
}

fn generalize(pair: &Pair, file: &str, mut prover: prove::Prover) -> Generalization {
    let outcome = |judgement, rules| Generalization {
        verification: Verification::new(pair.source_name(), file, judgement),
        rules,
    };
    let [mut source, mut target] = match pair.programs(Vectors::AsOneLane) {
        Ok(programs) => programs,
        Err(reason) => return outcome(Judgement::Unsupported(reason), Vec::new()),
    };
    // A pair that is wrong only for undef still has a rule, which says what to freeze.
    source.inputs.iter_mut().chain(&mut target.inputs).for_each(|input| input.may_be_undef = false);
    let judgement = Judgement::of_programs(&source, &prover.verify(&source, &target));
    // A pair that is too hard at its own width may still have a rule at smaller ones.
    if matches!(judgement, Judgement::Refuted(_) | Judgement::Vacuous) {
        return outcome(judgement, Vec::new());
    }
    let rules = match discover::from_pair(&source, &target) {
        Ok(rules) => rules,
        Err(_) if matches!(judgement, Judgement::Unknown(_)) => Vec::new(),
        Err(reason) => return outcome(Judgement::Unsupported(reason.into()), Vec::new()),
    };
    let origins = vec![format!("{file}:{}", pair.source_name())];
    let finding = |rule| Finding { occurrences: 1, origins: origins.clone(), ..Finding::from(rule) };
    let prove = |(rule, obstacle)| {
        let mut proved = ProvedRule::prove(finding(rule))?;
        proved.obstacle = obstacle;
        Some(proved)
    };
    outcome(judgement, rules.into_iter().filter_map(prove).collect())
}

/// The operator with this name, if its terms can be enumerated.
fn enumerable(name: &str) -> Result<Op, Error> {
    const BYTE: Width = Width::of(8);
    let usable =
        || Op::pure().filter(|op| matches!(op.signature(), Signature::Uniform(1 | 2)) && op.accepts(BYTE, BYTE));
    usable().find(|op| op.name() == name).ok_or_else(|| {
        let hint = suggestion(name, usable().map(Op::name));
        Error::setting(format!("`{name}` is not an operator that can be enumerated{hint}"))
    })
}

impl Optimizer {
    /// Finds the general rule that turns `source` into `target`.
    pub fn generalize(&self, Term(source): &Term, Term(target): &Term) -> Generalization {
        let pair = Pair::of_programs("f", source.program.clone(), target.program.clone());
        self.install(|| generalize(&pair, EXPRESSION, self.prover_or(Prover::Any).started()))
    }

    /// The same for each pair that [`Optimizer::verify_sources`] would verify.
    pub fn generalize_sources(&self, sources: &[Source], wanted: Wanted) -> Result<Vec<Generalization>, Error> {
        self.install(|| {
            let parsed = sources.iter().map(Parsed::of).collect::<Result<Vec<_>, _>>()?;
            let (pairs, prover) = (self.pairs(&parsed, wanted, Unpaired::MayBeInlined)?, self.prover_or(Prover::Any));
            Ok(self.each(&pairs, |pair| generalize(pair, &sources[0].name, prover.started())))
        })
    }

    /// Finds general rules that these terms need, and that the rules in use lack.
    pub fn discover(&self, terms: &[Term]) -> Result<RuleList, Error> {
        let (mining, dialect) = (self.mining(false)?, Dialect::latest(self.target(None)));
        let numbered: Vec<_> = terms.iter().zip(1..).collect();
        let items = self.each(&numbered, |(Term(term), number)| {
            self.searcher().program(&format!("term{number}"), &term.program, &term.assumed, dialect)
        });
        mining.add_wins("<terms>", &items)?;
        mining.finish(false)
    }

    /// Starts the same on sources. With `novel` it lists what LLVM's `opt -O2` misses, whatever the rules in use know.
    pub fn mining(&self, novel: bool) -> Result<Mining<'_>, Error> {
        let llvm = novel.then(|| Llvm { machines: self.machines_that_count() });
        if let Some(llvm) = &llvm {
            // A missing tool is better told now, and once.
            llvm.opt("").map_err(Error::tool)?;
            if llvm.llc("").is_empty() {
                self.tell(Event::Warning("without `llc`, rules that leave the machine code as it is are listed too"));
            }
        }
        let miner = Miner::new(self.searcher().rules.extra(), self.target(None), llvm.clone());
        Ok(Mining { optimizer: self, miner, llvm, found: Found::default(), tally: Mutex::default() })
    }

    /// The target's, or else the two that most code runs on.
    fn machines_that_count(&self) -> Vec<&Machine> {
        let built_in = |name| Target::built_in(name, Objective::Size)?.machine.as_deref();
        self.machine()
            .map_or_else(|| ["x86-64-v3", "aarch64"].into_iter().filter_map(built_in).collect(), |own| vec![&**own])
    }

    fn novel_among(&self, rules: Vec<ProvedRule>, llvm: Option<Llvm>) -> Result<Vec<ProvedRule>, Error> {
        let Some(llvm) = llvm.filter(|_| !rules.is_empty()) else { return Ok(rules) };
        ProvedRule::keep_novel(rules, &llvm, self.target(None)).map_err(Error::tool)
    }

    /// Finds rules with no corpus, by pairing the terms of up to `size` of these operators that agree.
    pub fn enumerate(&self, operators: &[String], size: usize, novel: bool) -> Result<RuleList, Error> {
        let ops: Vec<Op> = operators.iter().map(|name| enumerable(name)).collect::<Result<_, _>>()?;
        if !(1..=3).contains(&size) {
            return Err(Error::setting("an enumerated term has from 1 to 3 operators"));
        }
        self.install(|| {
            let proved =
                self.each(&discover::enumerate(&ops, size), |rule| ProvedRule::prove(Finding::from(rule.clone())));
            let llvm = novel.then(|| Llvm { machines: Vec::new() });
            Ok(RuleList::ranked(self.novel_among(proved.into_iter().flatten().collect(), llvm)?, false))
        })
    }

    /// Finds the general rules that the snippets of a text need, and that the rules in use lack. An input whose name
    /// starts with a capital is a constant, and is tried with many values.
    pub fn families(&self, file: &str, text: &str) -> Result<RuleList, Error> {
        let shapes = sexp::read_families(text, Width::of(8)).map_err(Error::within(file, text))?;
        self.install(|| {
            let rules = discover::from_families(&shapes, self.searcher(), self.target(None));
            let proved = self.each(&rules, |rule| ProvedRule::prove(Finding::from(rule.clone())));
            Ok(RuleList::named(proved.into_iter().flatten().collect()))
        })
    }

    /// Proves rules from any number of files, and makes one list of them. Rules that say the same become one.
    pub fn merge(&self, rules: Vec<Rule>) -> Result<RuleList, Error> {
        // A fault is blamed on the first file that has a rule of that name.
        let files: FxHashMap<String, String> =
            rules.iter().rev().map(|it| (it.name().to_owned(), it.file.clone())).collect();
        let merged = discover::merge(rules.into_iter().map(|rule| rule.finding)).into_iter();
        let admitted =
            self.admit(merged.map(|finding| Rule { file: files[&finding.rule.name].clone(), finding }).collect())?;
        let proved = self.each(&admitted, |(finding, proof)| ProvedRule::new(finding.clone(), proof.clone()));
        Ok(self.install(|| RuleList::ranked(discover::consolidate(proved), false)))
    }

    /// Writes rules out.
    pub fn export(&self, list: &RuleList, format: RuleFormat) -> Export {
        let (rules, whole) = (&list.rules, |text| Export { text, left_out: Vec::new() });
        self.install(|| match format {
            RuleFormat::Json => whole(list.to_json()),
            RuleFormat::Ll => whole(discover::to_llvm(rules)),
            RuleFormat::Souper => whole(discover::to_souper(rules)),
            RuleFormat::Rules => whole(rules.iter().map(|proved| format!("{}\n", proved.finding.rule)).collect()),
            RuleFormat::Isle => {
                let discover::Isle { text, left_out } = discover::to_isle(rules);
                Export { text, left_out: left_out.into_iter().map(|rule| (rule.name, rule.reason)).collect() }
            }
        })
    }
}
