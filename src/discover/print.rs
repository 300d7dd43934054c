//! A sketch as the text of a rule, with operands in a fixed order so that equal rules have equal texts.

use super::sketch::{Role, Sketch};
use crate::ir::{Id, IdMap, Node, Op, Signature, Width};
use crate::rules::Rule;
use rustc_hash::FxHashMap;

struct Printer<'a> {
    sketch: &'a Sketch,
    /// Whether each type is named, so that the rule has one instance.
    is_fixed: bool,
    /// A *tie* says what width a term has. These are left out, by their place in the text.
    untied: &'a [usize],
    ties: usize,
    names: IdMap<String>,
    /// How many variables, symbols and `let`s have been named.
    counts: [usize; 3],
    /// For each width, the first name that has it.
    bearers: FxHashMap<Width, String>,
    /// What each term looks like, names aside.
    shapes: IdMap<String>,
}

struct Side {
    /// Names and their terms.
    lets: Vec<(String, String)>,
    body: String,
}

impl Side {
    /// A name that is used once, and not in the text that comes `later`, gives way to its term.
    fn text(self, later: &str) -> String {
        self.lets.into_iter().rev().fold(self.body, |body, (name, term)| {
            let uses = |text: &str| -> Vec<usize> {
                let places = text.match_indices(&name).map(|(at, _)| at);
                places.filter(|at| !text[at + name.len()..].starts_with(|c: char| c.is_ascii_digit())).collect()
            };
            match uses(&body)[..] {
                [at] if uses(later).is_empty() => [&body[..at], &term, &body[at + name.len()..]].concat(),
                _ => format!("(let {name} {term} {body})"),
            }
        })
    }
}

impl Printer<'_> {
    fn name(&mut self, id: Id, kind: usize) -> String {
        let (letters, count) = (["xyzwvu", "CDEFGH", "t"][kind], self.counts[kind]);
        let round = if count < letters.len() { String::new() } else { (count / letters.len() + 1).to_string() };
        self.counts[kind] += 1;
        self.names.entry(id).or_insert(format!("?{}{round}", &letters[count % letters.len()..][..1])).clone()
    }

    fn args(&self, node: &Node) -> Vec<Id> {
        let mut args = node.args().to_vec();
        if node.op.is_commutative() {
            args.sort_by_key(|arg| {
                (
                    !self.shapes[arg].contains('?'),
                    usize::MAX - self.shapes[arg].len(),
                    &self.shapes[arg],
                    self.names.get(arg).map_or("~", String::as_str),
                )
            });
        }
        args
    }

    fn name_inputs(&mut self, id: Id) {
        match self.sketch.role(id) {
            Some(role @ (Role::Value | Role::Symbol(_))) if !self.names.contains_key(&id) => {
                let name = self.name(id, usize::from(role != Role::Value));
                self.bearers.entry(self.sketch.dag[id].width).or_insert(name);
            }
            _ => self.args(&self.sketch.dag[id]).into_iter().for_each(|arg| self.name_inputs(arg)),
        }
    }

    fn tied(&mut self, text: String, width: Width) -> String {
        self.ties += 1;
        match self.bearers.get(&width).filter(|_| !self.is_fixed && width != Width::BOOL) {
            Some(bearer) if *bearer == text => text,
            _ if self.untied.contains(&self.ties) => text,
            Some(bearer) => format!("(as {bearer} {text})"),
            None => format!("({width} {text})"),
        }
    }

    /// The rule language's word for a term, and its operands.
    fn shorthand(&self, id: Id, in_guard: bool) -> Option<(&'static str, Vec<Id>)> {
        let dag = &self.sketch.dag;
        let (node, is) = (&dag[id], |id: Id, value: u128| dag[id].constant() == Some(value & dag[id].width.mask()));
        let ([a, b, _], inner) = (node.operands, &dag[node.operands[0]]);
        let [c, d, _] = inner.operands;
        let is_complement = dag.complemented(id).is_some();
        Some(match (node.op, inner.op) {
            (_, Op::Shl) if is_complement && is(c, u128::MAX) => ("low-mask", vec![d]),
            (_, Op::UAddO) if is_complement && in_guard => ("add-nuw", vec![c, d]),
            (_, Op::SAddO) if is_complement && in_guard => ("add-nsw", vec![c, d]),
            (_, Op::SSubO) if is_complement && in_guard => ("sub-nsw", vec![c, d]),
            (_, Op::UMulO) if is_complement && in_guard => ("mul-nuw", vec![c, d]),
            (_, Op::SMulO) if is_complement && in_guard => ("mul-nsw", vec![c, d]),
            _ if is_complement => ("not", vec![a]),
            (Op::Sub, _) if is(a, 0) => ("neg", vec![b]),
            (Op::Sub, Op::Sub)
                if self.sketch.role(c) == Some(Role::WidthOf(node.width)) && is(d, 1) && dag[b].op == Op::Ctlz =>
            {
                ("log2", vec![dag[b].operands[0]])
            }
            _ if !in_guard => return None,
            (Op::Eq, Op::Ctpop) if is(b, 1) => ("pow2", vec![c]),
            (Op::Eq, Op::And)
                if is(b, 0) && dag[d].op == Op::Add && dag[d].operands[0] == c && is(dag[d].operands[1], 1) =>
            {
                ("mask", vec![c])
            }
            (Op::Eq, Op::And) if is(b, 0) => ("disjoint", self.args(inner)),
            (Op::Ne, Op::And) if is(b, 0) && is(d, 1) => ("odd", vec![c]),
            (Op::Eq, _) if inner.op.is_shift() && dag[c].operands[..2] == [b, d] => match (inner.op, dag[c].op) {
                (Op::LShr, Op::Shl) => ("shl-nuw", vec![b, d]),
                (Op::AShr, Op::Shl) => ("shl-nsw", vec![b, d]),
                (Op::Shl, Op::LShr) => ("lshr-exact", vec![b, d]),
                (Op::Shl, Op::AShr) => ("ashr-exact", vec![b, d]),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn term(&mut self, id: Id, in_guard: bool) -> String {
        let (dag, node) = (&self.sketch.dag, &self.sketch.dag[id]);
        let text = match (self.names.get(&id), self.sketch.role(id), node.constant()) {
            (Some(name), ..) => name.clone(),
            (_, Some(Role::WidthOf(of)), _) if of == node.width => "width".into(),
            (_, Some(Role::WidthOf(of)), _) => {
                self.bearers.get(&of).map_or(of.bits().to_string(), |bearer| format!("(width {bearer})"))
            }
            (_, Some(_), _) => "int-min".into(),
            (.., Some(value)) if node.width == Width::BOOL => return (value == 1).to_string(),
            (.., Some(value)) => node.width.show(value),
            _ if dag.complemented(id).is_some_and(|inner| self.sketch.role(inner) == Some(Role::IntMin)) => {
                "int-max".into()
            }
            _ => {
                let (word, args) = self.shorthand(id, in_guard).unwrap_or_else(|| (node.op.name(), self.args(node)));
                let text =
                    args.into_iter().fold(format!("({word}"), |text, arg| text + " " + &self.term(arg, in_guard)) + ")";
                if !matches!(node.op.signature(), Signature::Cast | Signature::Ordering) {
                    return text;
                }
                text
            }
        };
        self.tied(text, node.width)
    }

    /// A side, with a `let` for each large shared term, and on the left for the first cast to a width with no name.
    fn side(&mut self, root: Id) -> Side {
        let (dag, mut lets) = (&self.sketch.dag, Vec::new());
        let uses = dag.use_counts(&dag.cone(&[root, self.sketch.rhs]));
        for id in dag.cone(&[root]).into_iter().filter(|&id| dag[id].op.arity() > 0) {
            let is_open = !self.is_fixed && dag[id].width != Width::BOOL && root == self.sketch.lhs;
            let bears = is_open && !self.bearers.contains_key(&dag[id].width) && self.shapes[&id].contains('?');
            if !self.names.contains_key(&id)
                && (bears || (uses[&id] > 1 && id != root && self.shapes[&id].matches('(').count() > 2))
            {
                let text = self.term(id, false);
                let text = text
                    .strip_prefix(&format!("({} ", dag[id].width))
                    .filter(|_| bears)
                    .map_or(&text[..], |rest| &rest[..rest.len() - 1]);
                let name = self.name(id, 2);
                lets.push((name.clone(), text.to_string()));
                self.bearers.entry(dag[id].width).or_insert(name);
            }
        }
        Side { lets, body: self.term(root, false) }
    }
}

impl Sketch {
    /// The rule without the `untied` ties, and how many ties there are.
    fn printed(&self, is_fixed: bool, untied: &[usize]) -> (Option<Rule>, usize) {
        /// The longest shape that is told from others. It also bounds the tree that a DAG unfolds to.
        const LONGEST: usize = 4000;
        let (names, counts, bearers, shapes) = Default::default();
        let mut printer = Printer { sketch: self, is_fixed, untied, ties: 0, names, counts, bearers, shapes };
        for id in self.dag.cone(&self.roots()) {
            let shape = match (self.role(id), self.dag[id].constant()) {
                (Some(Role::Value), _) => "?".into(),
                (Some(Role::Symbol(_)), _) => "sym".into(),
                (Some(_), _) | (_, Some(_)) => "0".into(),
                _ => printer
                    .args(&self.dag[id])
                    .iter()
                    .fold(format!("({}", self.dag[id].op.name()), |text, arg| text + &printer.shapes[arg]),
            };
            if shape.len() > LONGEST {
                return (None, 0);
            }
            printer.shapes.insert(id, shape);
        }
        printer.name_inputs(self.lhs);
        let (lhs, rhs) = (printer.side(self.lhs), printer.side(self.rhs));
        let mut conditions = self.conditions.clone();
        conditions
            .sort_by_key(|condition| (printer.shapes[condition].contains('?'), printer.shapes[condition].clone()));
        conditions.dedup();
        let parts: Vec<String> = conditions.into_iter().map(|condition| printer.term(condition, true)).collect();
        let guard = if parts.len() > 1 { Some(format!("(and {})", parts.join(" "))) } else { parts.into_iter().next() };
        let rhs = rhs.text(guard.as_deref().unwrap_or_default());
        let lhs = lhs.text(&format!("{rhs} {}", guard.as_deref().unwrap_or_default()));
        (Rule::parse(&self.title(), (&lhs, &rhs, guard.as_deref()), None).ok(), printer.ties)
    }

    /// The outer operators of each side, as in `and-lshr-to-shl`.
    fn title(&self) -> String {
        let words = |root: Id, most: usize| {
            let varies = |id: &Id| self.dag.cone(&[*id]).iter().any(|&id| self.role(id) == Some(Role::Value));
            let mut words: Vec<&str> = Vec::new();
            for id in self.dag.cone(&[root]).into_iter().rev().filter(|id| self.dag[*id].op.arity() > 0 && varies(id)) {
                let word = self.shorthand_word(id);
                words.extend((words.len() < most && !words.contains(&word)).then_some(word));
            }
            if words.is_empty() { (if varies(&root) { "operand" } else { "constant" }).into() } else { words.join("-") }
        };
        format!("{}-to-{}", words(self.lhs, 3), words(self.rhs, 2)).replace('.', "-")
    }

    fn shorthand_word(&self, id: Id) -> &'static str {
        match self.dag[id].op {
            Op::Xor if self.dag.complemented(id).is_some() => "not",
            Op::Sub if self.dag[self.dag[id].operands[0]].constant() == Some(0) => "neg",
            op => op.name(),
        }
    }

    /// The rule with as few ties as keep it readable; if `loosens`, even where that frees a width.
    pub(super) fn rule(&self, is_fixed: bool, loosens: bool) -> Option<Rule> {
        let (rule, ties) = self.printed(is_fixed, &[]);
        let (mut rule, mut untied) = (rule?, Vec::new());
        let open = |rule: &Rule| rule.template.fixed.iter().filter(|fixed| fixed.is_none()).count();
        for tie in (1..=ties).rev() {
            untied.push(tie);
            match self
                .printed(is_fixed, &untied)
                .0
                .filter(|looser| open(looser) == open(&rule) || (loosens && open(looser) <= 3))
            {
                Some(looser) => rule = looser,
                None => drop(untied.pop()),
            }
        }
        Some(rule)
    }
}
