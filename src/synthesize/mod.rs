//! Making a function from what it must do: a task in SyGuS, or a table of examples. The search is `engine::enumerate`.

mod hash;
mod rows;
mod sygus;
mod table;

use crate::engine::cost::{Abilities, Target};
use crate::engine::enumerate::{Bound, Enumerator, Term};
use crate::engine::solve::Solver;
use crate::ir::{Dag, Id, OpSet, Width};
use crate::lang::{self, LINE_ENDS, Result};
use crate::prove::Methods;

/// Most tasks fall to this much work, which is less than optimizing their specification takes.
const FIRST_WORK: u64 = 25_000;

/// What became of a task or a table.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Synthesis {
    /// Of the function.
    pub name: String,
    /// The best answer, and then others as good if they were asked for. Each is proved. For a task they are in the standard form, and
    /// for a table they are C expressions.
    pub answers: Vec<String>,
    /// For a task, the operations of an answer, each shared one counted once. For a table, its cost on the target.
    pub cost: u32,
    /// If one was asked for.
    pub bound: Option<Bound>,
    /// That bound, if it is one on `cost` too.
    pub least_cost: Option<u32>,
    /// How the first answer was proved.
    pub methods: Methods,
    /// Of a table, how many rows it has. An answer is proved for those alone.
    pub rows: Option<usize>,
    /// Whether the task wants two results for one input, so that no function meets it.
    pub is_infeasible: bool,
    /// Whether something was right on every sample, and could not be proved.
    pub left_unproved: bool,
}

/// Whether a text is a task, and not a table.
fn is_task(text: &str) -> bool {
    let mut lines = text.split(LINE_ENDS).map(|line| line.trim_start_matches(lang::is_blank));
    lines.find(|line| !line.is_empty() && !line.starts_with(';')).is_some_and(|line| line.starts_with('('))
}

pub(crate) enum Question {
    Task(Box<sygus::Task>),
    Table(rows::Rows),
}

impl Question {
    /// `width` is that of a table's numbers.
    pub fn read(text: &str, width: Width) -> Result<Question> {
        Ok(if is_task(text) {
            Question::Task(sygus::read(text)?.into())
        } else {
            Question::Table(rows::read(text, width)?)
        })
    }
}

impl Solver {
    /// `target` prices the answers for a table.
    pub(crate) fn synthesize(&self, question: Question, target: &Target) -> Synthesis {
        match question {
            Question::Task(task) => self.answer(*task),
            Question::Table(rows) => self.fit(&rows, target),
        }
    }

    /// The smallest program that follows the specification's own term, or what the optimizer makes of that.
    fn follow_reference(
        &self,
        search: &mut Enumerator,
        (dag, root): (Dag, Id),
        shortest: Option<Term>,
    ) -> Option<Term> {
        let work = self.effort.allowance().enumeration / 16;
        let allowed: OpSet = search.space.operators.iter().flat_map(|operator| operator.ops()).collect();
        let (dag, simplest) = self.simplified(dag, &search.space.parameters, root, allowed, work);
        let mut found: Vec<Term> = shortest.into_iter().collect();
        for guide in [simplest].into_iter().chain(Some(root).filter(|&root| root != simplest)) {
            search.suggest_constants(&dag, guide);
            let size = found.iter().map(|&term| search.terms.size(term)).min().unwrap_or(u32::MAX);
            found.extend(search.follow(&dag, guide, size, work));
        }
        let followed = found.into_iter().min_by_key(|&term| search.terms.size(term))?;
        search.find(search.terms.size(followed), work / 2).or(Some(followed))
    }

    fn answer(&self, sygus::Task { name, mut space, spec, notation }: sygus::Task) -> Synthesis {
        let (allowance, wishes) = (self.effort.allowance(), self.wishes);
        space.retain(|operator| {
            operator.is_made_of(|dag, node| wishes.repertoire.permits(dag, node, Abilities::default()))
        });
        let reference = spec.reference();
        let mut search = Enumerator::new(space, spec, self.prover.started(), allowance.result_proof);
        if search.is_contradictory() {
            return Synthesis { name, is_infeasible: true, ..Synthesis::default() };
        }
        let mut found = None;
        if let Some(reference) = reference {
            found = search.find(u32::MAX, FIRST_WORK);
            if found.is_none_or(|term| search.terms.size(term) > 4) {
                found = self.follow_reference(&mut search, reference, found);
            }
        }
        let Some(mut best) = found.or_else(|| search.find(u32::MAX, allowance.enumeration)) else {
            let (is_infeasible, left_unproved) = (search.is_contradictory(), search.has_left_unproved());
            return Synthesis { name, is_infeasible, left_unproved, ..Synthesis::default() };
        };
        let bound = wishes.is_minimal.then(|| {
            let (operations, shorter) = search.lower_bound(search.terms.size(best), allowance.lower_bound);
            best = shorter.unwrap_or(best);
            Bound { operations, is_met: operations == search.terms.size(best), space: "of the task's grammar".into() }
        });
        let cost = search.terms.size(best);
        let mut all = vec![best];
        if wishes.results > 1 {
            all.extend(
                search.all_of_length(cost, wishes.results, allowance.lower_bound).into_iter().filter(|&it| it != best),
            );
        }
        let answers: Vec<String> = all
            .iter()
            .take(wishes.results.max(1))
            .map_while(|&term| notation.write(&search.space, &search.terms, term))
            .collect();
        Synthesis {
            name,
            left_unproved: answers.is_empty(),
            answers,
            cost,
            least_cost: bound.as_ref().map(|bound| bound.operations),
            bound,
            methods: search.proof(best).unwrap_or_default(),
            ..Synthesis::default()
        }
    }
}
