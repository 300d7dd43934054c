//! Tasks in SyGuS 2.1, over bit-vectors, and their answers.

mod grammar;
mod theory;

use crate::engine::enumerate::{Space, Spec, Term, TermNode, Terms};
use crate::ir::{Dag, Id};
use crate::lang::forms::{self, Form};
use crate::lang::{Error, Result};
use grammar::Grammar;
use rustc_hash::FxHashMap;
use theory::{Builder, Definitions, Sort};

/// An answer that would be longer as a tree names its shared parts with `let`, which not every reader of answers takes.
const LONGEST_TREE: usize = 4_000;

/// How a task writes its answers.
pub(crate) struct Notation {
    /// The function's name, parameters and sort.
    head: String,
    parameters: Vec<String>,
    result: Sort,
    grammar: Grammar,
    task: String,
}

pub(crate) struct Task {
    pub name: String,
    pub space: Space,
    pub spec: Spec,
    pub notation: Notation,
}

/// The text with each string, and each symbol between bars, as one plain atom of the same length.
fn without_quotes(text: &str) -> String {
    let (mut plain, mut closer) = (String::new(), None);
    for letter in text.chars() {
        let is_quoted = closer.is_some_and(|closer| closer != '\n');
        closer = match (closer, letter) {
            (None, ';') => Some('\n'),
            (None, '"' | '|') => Some(letter),
            (Some('\n'), '\r') => None,
            _ => closer.filter(|&closer| closer != letter),
        };
        let is_odd = letter == '"' || (is_quoted && (letter.is_whitespace() || "();".contains(letter)));
        plain += &if is_odd { "_".repeat(letter.len_utf8()) } else { letter.to_string() };
    }
    plain
}

/// What the commands of a task say.
struct Script<'t> {
    definitions: Definitions<'t>,
    variables: Vec<(&'t str, Sort)>,
    assumed: Vec<&'t Form>,
    constraints: Vec<&'t Form>,
    /// The operands of `synth-fun`.
    sought: Option<&'t [Form]>,
}

fn script(commands: &[Form]) -> Result<Script<'_>> {
    let mut definitions = Definitions::default();
    let (mut variables, mut assumed, mut constraints) = (Vec::new(), Vec::new(), Vec::new());
    let mut sought = None;
    for command in commands {
        match command.call() {
            Some(("set-logic" | "set-info" | "set-option" | "set-options" | "set-feature" | "check-synth", _)) => {}
            Some(("define-sort", [name, .., sort])) => {
                _ = definitions.sorts.insert(name.name()?, definitions.sort(sort)?)
            }
            Some(("declare-var", [name, sort])) => variables.push((name.name()?, definitions.sort(sort)?)),
            Some(("assume", [condition])) => assumed.push(condition),
            Some(("constraint", [condition])) => constraints.push(condition),
            Some(("synth-fun", _)) if sought.is_some() => {
                return Err(command.error("a task may have only one `synth-fun`"));
            }
            Some((kind @ ("define-fun" | "synth-fun"), all @ [name, parameters, sort, rest @ ..])) => {
                let body = rest.first().filter(|_| kind == "define-fun");
                if kind == "synth-fun" {
                    sought = Some(all);
                } else if rest.len() != 1 {
                    return Err(command.error("expected a name, parameters, a sort and a body"));
                }
                if definitions
                    .functions
                    .insert(name.name()?, (definitions.signature(parameters, sort)?, body))
                    .is_some()
                {
                    return Err(name.error(format!("`{name}` is defined twice")));
                }
            }
            _ => {
                return Err(
                    command.error("expected `synth-fun`, `define-fun`, `declare-var`, `assume` or `constraint`")
                );
            }
        }
    }
    Ok(Script { definitions, variables, assumed, constraints, sought })
}

/// Whether an answer's text, read beside its task, is the term that was proved.
fn reads_back(task: &str, answer: &str, (proved, root): (Dag, Id)) -> Option<bool> {
    let (commands, answer) = (forms::read(task).ok()?, forms::read(&without_quotes(answer)).ok()?);
    let definitions = script(&commands).ok()?.definitions;
    let [_, _, parameters, sort, body] = answer.first()?.list()?.first()?.list()? else { return None };
    let signature = definitions.signature(parameters, sort).ok()?;
    let mut builder = Builder::new(&definitions, &signature.parameters);
    let written = builder.term_of(signature.result, body, &Vec::new()).ok()?.id;
    // A constant may be written by the name of its definition.
    let mut both = Dag::default();
    let [a, b] = [(&builder.dag, written), (&proved, root)]
        .map(|(dag, root)| dag.copy(&[root], &mut both, |both, _, node| both.fold(node))[&root]);
    Some(a == b)
}

pub(super) fn read(text: &str) -> Result<Task> {
    let plain = without_quotes(text);
    let commands = forms::read(&plain)?;
    let Script { definitions, variables, assumed, constraints, sought } = script(&commands)?;
    let Some([name, parameters, sort, rules @ ..]) = sought else {
        return Err(Error::at(0..0, "this task has no `synth-fun`"));
    };
    let (signature, _) = &definitions.functions[name.name()?];
    let default_rules = forms::read(&grammar::default_text(signature))?;
    let mut grammar = grammar::read(&definitions, signature, rules.last().unwrap_or(&default_rules[0]))?;

    let mut builder = Builder::new(&definitions, &variables);
    let mut conditions = [Vec::new(), Vec::new()];
    for (built, forms) in conditions.iter_mut().zip([assumed, constraints]) {
        for form in forms {
            built.push(builder.term_of(Sort::Bool, form, &Vec::new())?.id);
        }
    }
    let ([assumed, constraints], widths) = (conditions, variables.iter().map(|(_, sort)| sort.width()).collect());
    let spec = Spec::new(builder.dag, widths, builder.calls, assumed, constraints);
    let own_text =
        |form: &Form| if form.atom().is_some() { text[form.span.clone()].to_owned() } else { form.to_string() };
    let names: Vec<&Form> = parameters.list().unwrap_or_default().iter().filter_map(|it| it.list()?.first()).collect();
    let declared = parameters.list().unwrap_or_default().iter().filter_map(Form::list);
    let declared: Vec<String> = declared.map(|pair| format!("({} {})", own_text(&pair[0]), pair[1])).collect();
    Ok(Task {
        name: own_text(name),
        space: std::mem::take(&mut grammar.space),
        spec,
        notation: Notation {
            head: format!("{} ({}) {sort}", own_text(name), declared.join(" ")),
            parameters: names.into_iter().map(own_text).collect(),
            result: signature.result,
            grammar,
            task: plain.clone(),
        },
    })
}

impl Notation {
    fn body(&self, space: &Space, terms: &Terms, root: Term, shares: bool) -> Option<String> {
        let cone = terms.cone(root);
        let mut texts: FxHashMap<Term, String> = FxHashMap::default();
        let text = |texts: &FxHashMap<Term, String>, term: Term, sort: Sort| match terms.nodes[term] {
            TermNode::Input(number) => self.parameters[number].clone(),
            TermNode::Constant(_, value) => {
                self.grammar.names.get(&(sort, value)).cloned().unwrap_or(sort.literal(value))
            }
            TermNode::Apply(..) => texts[&term].clone(),
        };
        let mut bindings = Vec::new();
        for &term in &cone {
            let TermNode::Apply(operator, operands) = &terms.nodes[term] else { continue };
            let sorts = &self.grammar.operand_sorts[*operator];
            let operands: Vec<String> =
                operands.iter().zip(sorts).map(|(&operand, &sort)| text(&texts, operand, sort)).collect();
            let mut written = format!("({} {})", space.operators[*operator].name, operands.join(" "));
            (shares || written.len() <= LONGEST_TREE).then_some(())?;
            if shares && cone.iter().flat_map(|&user| terms.operands(user)).filter(|&&used| used == term).count() > 1 {
                let name = format!("_let_{}", bindings.len() + 1);
                bindings.push(format!("(let (({name} {})) ", std::mem::replace(&mut written, name.clone())));
            }
            texts.insert(term, written);
        }
        Some(bindings.concat() + &text(&texts, root, self.result) + &")".repeat(bindings.len()))
    }

    /// The standard answer, unless its text would mean something else.
    pub fn write(&self, space: &Space, terms: &Terms, root: Term) -> Option<String> {
        let body = [false, true].into_iter().find_map(|shares| self.body(space, terms, root, shares))?;
        let answer = format!("(\n(define-fun {} {body})\n)", self.head);
        reads_back(&self.task, &answer, terms.alone(space, root))?.then_some(answer)
    }
}
