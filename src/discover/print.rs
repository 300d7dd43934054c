//! A sketch as the text of a rule, with operands in a fixed order so that equal rules have equal texts.
//!
//! A literal or a cast does not show its width, so it is written with a *tie*: `(as ?x ...)` or `(i8 ...)`. The rule is
//! first written with every tie, and then again without each one that proves needless.

use super::sketch::{Role, Sketch};
use super::words::Place;
use crate::engine::rules::{Rule, Texts};
use crate::ir::{Id, IdMap, Op, Signature, Width};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// The longest shape that is told from others. It also bounds the tree that a DAG unfolds to.
const LONGEST_SHAPE: usize = 4000;
/// A shared term with more operators than this gets a name.
const MAX_REPEATED_OPERATORS: usize = 2;
/// Loosening frees no more widths than this, since each multiplies the instances to prove.
const MAX_LOOSE_WIDTHS: usize = 3;

/// What a rule says of its types.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Types {
    /// Each is named, so that the rule has one instance.
    Fixed,
    /// They are open, but those that were equal stay so.
    Tied,
    /// They are equal only where an operator needs it.
    Loose,
}

/// Hands out the letters in turn, and then again with a number.
struct Alphabet {
    letters: &'static [char],
    used: usize,
}

impl Alphabet {
    fn new(letters: &'static [char]) -> Alphabet {
        Alphabet { letters, used: 0 }
    }

    fn next(&mut self) -> String {
        let letter = self.letters[self.used % self.letters.len()];
        let round = self.used / self.letters.len() + 1;
        self.used += 1;
        if round == 1 { format!("?{letter}") } else { format!("?{letter}{round}") }
    }
}

struct Binding {
    name: String,
    term: String,
}

struct Side {
    bindings: Vec<Binding>,
    body: String,
}

/// Where `name` stands in `text`, other than as the start of a name with a number.
fn uses(text: &str, name: &str) -> Vec<usize> {
    let places = text.match_indices(name).map(|(at, _)| at);
    places.filter(|at| !text[at + name.len()..].starts_with(|next: char| next.is_ascii_digit())).collect()
}

impl Side {
    /// A name that is used once, and not in the text that comes `later`, gives way to its term.
    fn text(self, later: &str) -> String {
        let mut body = self.body;
        for Binding { name, term } in self.bindings.into_iter().rev() {
            match uses(&body, &name)[..] {
                [at] if uses(later, &name).is_empty() => body.replace_range(at..at + name.len(), &term),
                _ => body = format!("(let {name} {term} {body})"),
            }
        }
        body
    }
}

struct Printer<'a> {
    sketch: &'a Sketch,
    types: Types,
    /// The ties to leave out, by their place in the text, from 1.
    untied: &'a [usize],
    /// How many ties have been met so far.
    ties: usize,
    names: IdMap<String>,
    variables: Alphabet,
    symbols: Alphabet,
    temporaries: Alphabet,
    /// For each width, the first name that has it.
    name_with_width: FxHashMap<Width, String>,
    /// What each term looks like, names aside. A variable is `?`.
    shapes: IdMap<String>,
}

impl<'a> Printer<'a> {
    /// `None` if the sketch is too large to write.
    fn new(sketch: &'a Sketch, types: Types, untied: &'a [usize]) -> Option<Self> {
        let mut printer = Printer {
            sketch,
            types,
            untied,
            ties: 0,
            names: IdMap::default(),
            variables: Alphabet::new(&['x', 'y', 'z', 'w', 'v', 'u']),
            symbols: Alphabet::new(&['C', 'D', 'E', 'F', 'G', 'H']),
            temporaries: Alphabet::new(&['t']),
            name_with_width: FxHashMap::default(),
            shapes: IdMap::default(),
        };
        for id in sketch.dag.cone(&sketch.roots()) {
            let shape = printer.shape(id);
            if shape.len() > LONGEST_SHAPE {
                return None;
            }
            printer.shapes.insert(id, shape);
        }
        printer.name_inputs(sketch.lhs);
        Some(printer)
    }

    fn shape(&self, id: Id) -> String {
        let node = &self.sketch.dag[id];
        match self.sketch.role(id) {
            Some(Role::Variable) => "?".into(),
            Some(Role::Symbol(_)) => "sym".into(),
            _ if node.op.arity() == 0 => "0".into(),
            _ => {
                let operands: String = self.operands(id).iter().map(|operand| self.shapes[operand].as_str()).collect();
                format!("({}{operands}", node.op.name())
            }
        }
    }

    fn has_variable(&self, id: Id) -> bool {
        self.shapes[&id].contains('?')
    }

    /// Variables before constants, larger terms before smaller, and named ones first.
    fn sort(&self, operands: &mut [Id]) {
        operands.sort_by_key(|operand| {
            let shape = &self.shapes[operand];
            let name = self.names.get(operand);
            (!self.has_variable(*operand), Reverse(shape.len()), shape, name.is_none(), name)
        });
    }

    fn operands(&self, id: Id) -> Vec<Id> {
        let node = &self.sketch.dag[id];
        let mut operands = node.args().to_vec();
        if node.op.is_commutative() {
            self.sort(&mut operands);
        }
        operands
    }

    fn give_name(&mut self, id: Id, name: String) {
        self.name_with_width.entry(self.sketch.dag[id].width).or_insert(name.clone());
        self.names.insert(id, name);
    }

    /// Names variables and symbols in the order that they are read.
    fn name_inputs(&mut self, id: Id) {
        if self.names.contains_key(&id) {
            return;
        }
        let name = match self.sketch.role(id) {
            Some(Role::Variable) => self.variables.next(),
            Some(Role::Symbol(_)) => self.symbols.next(),
            _ => {
                for operand in self.operands(id) {
                    self.name_inputs(operand);
                }
                return;
            }
        };
        self.give_name(id, name);
    }

    /// The text with its tie, unless that is to be left out.
    fn tied(&mut self, text: String, width: Width) -> String {
        self.ties += 1;
        if self.untied.contains(&self.ties) {
            return text;
        }
        let is_open = self.types != Types::Fixed && width != Width::BOOL;
        match self.name_with_width.get(&width) {
            Some(name) if is_open && *name == text => text,
            Some(name) if is_open => format!("(as {name} {text})"),
            _ => format!("({width} {text})"),
        }
    }

    /// The text of a term that is a name or a literal.
    fn atom(&self, id: Id) -> Option<String> {
        let width = self.sketch.dag[id].width;
        if let Some(name) = self.names.get(&id) {
            return Some(name.clone());
        }
        if self.sketch.is_int_max(id) {
            return Some("int-max".into());
        }
        match self.sketch.role(id) {
            Some(Role::WidthOf(of)) if of == width => Some("width".into()),
            Some(Role::WidthOf(of)) => match self.name_with_width.get(&of) {
                Some(name) => Some(format!("(width {name})")),
                None => Some(of.bits().to_string()),
            },
            Some(_) => Some("int-min".into()),
            None => self.sketch.dag[id].constant().map(|value| width.show(value)),
        }
    }

    /// An operation, with no tie around it.
    fn operation(&mut self, id: Id, place: Place) -> String {
        let op = self.sketch.dag[id].op;
        let mut phrase = self.sketch.phrase(id, place);
        if phrase.word == "disjoint" || (phrase.word == op.name() && op.is_commutative()) {
            self.sort(&mut phrase.operands);
        }
        let operands: Vec<String> = phrase.operands.into_iter().map(|operand| self.term(operand, place)).collect();
        format!("({} {})", phrase.word, operands.join(" "))
    }

    fn term(&mut self, id: Id, place: Place) -> String {
        let node = self.sketch.dag[id];
        if node.op == Op::Const && node.width == Width::BOOL {
            return (node.imm == 1).to_string();
        }
        if let Some(atom) = self.atom(id) {
            return self.tied(atom, node.width);
        }
        let text = self.operation(id, place);
        let hides_width = matches!(node.op.signature(), Signature::Cast | Signature::Ordering);
        if hides_width { self.tied(text, node.width) } else { text }
    }

    /// A side, with a `let` for each large shared term, and on the left for the first cast to a width with no name.
    fn side(&mut self, root: Id) -> Side {
        let dag = &self.sketch.dag;
        let use_counts = dag.use_counts(&dag.cone(&[root, self.sketch.rhs]));
        let names_widths = self.types != Types::Fixed && root == self.sketch.lhs;
        let mut bindings = Vec::new();
        for id in dag.cone(&[root]) {
            if dag[id].op.arity() == 0 || self.names.contains_key(&id) {
                continue;
            }
            let width = dag[id].width;
            let is_new_width = width != Width::BOOL && !self.name_with_width.contains_key(&width);
            let is_large = self.shapes[&id].matches('(').count() > MAX_REPEATED_OPERATORS;
            let term = if names_widths && is_new_width && self.has_variable(id) {
                self.operation(id, Place::Side)
            } else if is_large && use_counts[&id] > 1 && id != root {
                self.term(id, Place::Side)
            } else {
                continue;
            };
            let name = self.temporaries.next();
            bindings.push(Binding { name: name.clone(), term });
            self.give_name(id, name);
        }
        Side { bindings, body: self.term(root, Place::Side) }
    }

    /// Conditions on constants come first.
    fn guard(&mut self) -> Option<String> {
        let mut conditions = self.sketch.conditions.clone();
        conditions.sort_by_key(|condition| (self.has_variable(*condition), &self.shapes[condition]));
        conditions.dedup();
        let mut parts: Vec<String> =
            conditions.into_iter().map(|condition| self.term(condition, Place::Guard)).collect();
        if parts.len() > 1 { Some(format!("(and {})", parts.join(" "))) } else { parts.pop() }
    }

    fn rule(&mut self) -> Option<Rule> {
        let lhs = self.side(self.sketch.lhs);
        let rhs = self.side(self.sketch.rhs);
        let guard = self.guard();
        let guard_text = guard.as_deref().unwrap_or_default();
        let rhs = rhs.text(guard_text);
        let lhs = lhs.text(&format!("{rhs} {guard_text}"));
        Rule::parse(&self.sketch.title(), Texts { lhs: &lhs, rhs: &rhs, guard: guard.as_deref() }, None).ok()
    }
}

impl Sketch {
    /// The first `most` different operators of a side, from the outside in.
    fn outer_words(&self, root: Id, most: usize) -> String {
        let mut words: Vec<&str> = Vec::new();
        for id in self.dag.cone(&[root]).into_iter().rev() {
            if self.dag[id].op.arity() == 0 || !self.has_variable(id) {
                continue;
            }
            let word = self.phrase(id, Place::Side).word;
            if words.len() < most && !words.contains(&word) {
                words.push(word);
            }
        }
        if !words.is_empty() {
            return words.join("-").replace('.', "-");
        }
        if self.has_variable(root) { "operand".into() } else { "constant".into() }
    }

    /// As in `and-lshr-to-shl`.
    fn title(&self) -> String {
        format!("{}-to-{}", self.outer_words(self.lhs, 3), self.outer_words(self.rhs, 2))
    }

    /// The rule, with as few ties as say what `types` asks.
    pub(super) fn rule(&self, types: Types) -> Option<Rule> {
        let mut printer = Printer::new(self, types, &[])?;
        let mut rule = printer.rule()?;
        let mut untied = Vec::new();
        for tie in (1..=printer.ties).rev() {
            let fewer = [&untied[..], &[tie]].concat();
            let Some(looser) = Printer::new(self, types, &fewer)?.rule() else { continue };
            let may_loosen = types == Types::Loose && looser.open_widths() <= MAX_LOOSE_WIDTHS;
            if may_loosen || looser.open_widths() == rule.open_widths() {
                rule = looser;
                untied = fewer;
            }
        }
        Some(rule)
    }
}
