//! The variables that a patch reads and makes, and their names.

use crate::fix::project::Language;
use crate::fix::site::{Delivery, IntType, Operand, Reading, Site};
use crate::fix::source::words;
use crate::lang::write::draft::{Definition, Draft};
use crate::lang::write::tree::{Declarator, Expr, Kind, Statement};

struct Variable {
    /// Several have the same, where one takes over from another.
    name: String,
    ty: IntType,
    is_reusable: bool,
}

pub(super) struct Scope<'a> {
    language: Language,
    /// Whether types that are only alike must be told apart, as C++ does between braces.
    is_strict: bool,
    /// A text that holds the names that are taken.
    surroundings: &'a str,
    /// The site's operands, and then those of the patch.
    variables: Vec<Variable>,
}

impl<'a> Scope<'a> {
    pub fn of(language: Language, site: &Site, surroundings: &'a str) -> Self {
        // One that the patch declares does not exist before that. In Rust, a `let` would hide one that it is to assign.
        let is_kept_for_last = |number: usize| {
            site.targets.iter().any(|target| {
                target.operand == number && (language == Language::Rust) == (target.delivery == Delivery::Assigned)
            })
        };
        let variable = |(number, operand): (usize, &Operand)| Variable {
            name: operand.text.clone(),
            ty: operand.ty.clone(),
            is_reusable: !is_kept_for_last(number) && operand.is_reusable && operand.reading == Reading::AsItIs,
        };
        let is_strict = language == Language::Cpp && site.compound.is_some();
        Scope { language, is_strict, surroundings, variables: site.operands.iter().enumerate().map(variable).collect() }
    }

    pub fn len(&self) -> usize {
        self.variables.len()
    }

    pub fn names(&self) -> Vec<&str> {
        self.variables.iter().map(|variable| variable.name.as_str()).collect()
    }

    /// Adds a variable called `stem`, with a number after that if it is taken.
    pub fn add(&mut self, stem: &str, ty: &IntType) -> usize {
        let name = self.fresh_name(&[stem], 2);
        self.variables.push(Variable { name, ty: ty.clone(), is_reusable: true });
        self.len() - 1
    }

    /// One of `plain` that is free, or else the first of them with a number.
    fn fresh_name(&self, plain: &[&str], first_number: u32) -> String {
        let taken: Vec<&str> = words(self.surroundings).chain(self.names()).collect();
        let numbered = (first_number..).map(|number| format!("{}{number}", plain[0]));
        let mut names = plain.iter().map(|&name| name.to_owned()).chain(numbered);
        names.find(|name| !taken.contains(&name.as_str())).expect("numbers do not run out")
    }

    /// Adds a draft's variables, and returns the statements that give them their values.
    pub fn define(&mut self, draft: &Draft) -> Vec<Statement> {
        let mut statements = Vec::new();
        for (position, Definition { ty, value }) in draft.definitions.iter().enumerate() {
            let variable = self.len();
            let reused = (0..variable).rfind(|&number| self.gives_way(number, draft, position));
            let name = match reused {
                Some(number) => self.variables[number].name.clone(),
                None => self.fresh_name(&["t", "u", "v", "w"], 1),
            };
            self.variables.push(Variable { name, ty: ty.clone(), is_reusable: true });
            statements.push(if reused.is_some() && self.language != Language::Rust {
                self.assignment(variable, value.clone())
            } else {
                let declarator = Declarator::Typed(ty.name.clone());
                Statement::Declare { variable, declarator, value: Some(value.clone()) }
            });
        }
        statements
    }

    /// Whether a variable gives its name to the definition that is the last to read it, as in `x ^= x >> 4`.
    fn gives_way(&self, number: usize, draft: &Draft, position: usize) -> bool {
        let (old, new) = (&self.variables[number], &draft.definitions[position]);
        let is_input = number < self.len() - position;
        // `b = a + b` would leave the reader guessing what `b` is.
        let is_clear = !is_input || new.value.first_variable() == Some(number);
        let has_type = if self.is_strict { old.ty == new.ty } else { old.ty.is_like(&new.ty) };
        let is_last_read = draft.reads_from(position, number) && !draft.reads_from(position + 1, number);
        old.is_reusable && is_clear && has_type && is_last_read
    }

    /// Whether an expression reads a variable, or another that has taken over its name.
    pub fn is_read_by(&self, variable: usize, expr: &Expr) -> bool {
        expr.contains(&|part| matches!(part.kind, Kind::Variable(other) if self.variables[other].name == self.variables[variable].name))
    }

    /// Makes `x ^= y` of `x = x ^ y`.
    pub fn assignment(&self, variable: usize, mut value: Expr) -> Statement {
        if let Kind::Binary(operator) = value.kind
            && !operator.is_test()
            && let Kind::Variable(left) = value.operands[0].kind
            && self.variables[left].name == self.variables[variable].name
        {
            return Statement::Assign { variable, operator: Some(operator), value: value.operands.remove(1) };
        }
        Statement::Assign { variable, operator: None, value }
    }
}
