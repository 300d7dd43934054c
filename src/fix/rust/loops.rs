//! A Rust loop as a site: what it starts from, and which of the variables that it changes outlive it.

use super::sites::{Finder, Local, Start};
use super::span;
use super::survey::Survey;
use super::types::Known;
use crate::fix::site::{Edit, IfUnused, Operand, Shape, Site, words};
use std::ops::Range;
use syn::visit::Visit;
use syn::{Block, Expr};

impl Survey {
    fn writes(&self, variable: &str) -> usize {
        self.assigned.iter().filter(|&name| name == variable).count()
    }
}

impl Finder<'_> {
    fn is_named_in(&self, name: &str, span: Range<usize>) -> bool {
        words(self.text(span)).any(|word| word == name)
    }

    /// The `let` whose value a variable still has at a loop.
    fn start_of(&self, name: &str, looping: &Range<usize>) -> Option<&Start> {
        let Local { start, open_loops, .. } = self.locals.get(name)?;
        let start = start.as_ref().filter(|_| *open_loops == self.open_loops)?;
        (!self.is_named_in(name, start.statement.end..looping.start)).then_some(start)
    }

    /// Whether the value that a loop leaves in a variable can ever be read.
    fn outlives(&self, name: &str, looping: &Range<usize>) -> bool {
        let is_fresh_each_round = self.locals.get(name).is_some_and(|local| local.open_loops == self.open_loops);
        !is_fresh_each_round || self.is_named_in(name, looping.end..self.definition.span.end)
    }

    /// The variables that a loop uses, and that are declared outside it.
    fn outer_variables(&self, survey: &Survey, looping: &Range<usize>) -> Option<Vec<Operand>> {
        let mut operands: Vec<Operand> = Vec::new();
        for name in survey.names.iter().filter(|&name| !survey.bound.contains(name)) {
            let Some(known) = self.types.variables.get(name) else { continue };
            let ty = match known {
                Some(Known::Integer(ty)) => ty.clone(),
                None if self.locals.get(name)?.start.is_some() => self.types.inferred(name, self.definition)?,
                _ => return None,
            };
            if operands.iter().all(|known| known.text != *name) {
                operands.push(self.operand(name, ty, looping));
            }
        }
        Some(operands)
    }

    /// The span of a variable's `mut`, if it is there only for the loop that has this survey.
    fn needless_mut(&self, name: &str, survey: &Survey) -> Option<Range<usize>> {
        let mutability = self.locals.get(name)?.mutability.clone();
        mutability.filter(|_| survey.writes(name) > 0 && survey.writes(name) == self.survey.writes(name))
    }

    /// Removes each `let` and `mut` that only the loop needs. The patch makes the `let` of its own variable.
    fn tidy(&self, site: &mut Site, target: usize, survey: &Survey, block: &Block) {
        for (number, operand) in site.operands.iter_mut().enumerate() {
            let needless_mut = self.needless_mut(&operand.text, survey);
            let start = self.start_of(&operand.text, &site.span);
            let is_unused = matches!(operand.if_unused, IfUnused::Warning);
            match start {
                Some(start) if number == target && start.block == span(block) => {
                    let pattern = needless_mut.map_or(start.pattern.start, |word| word.end)..start.pattern.end;
                    let mut declaration = format!("let {}", self.text(pattern));
                    // Without a type, clippy objects to a `let` whose variable is at once the block's value.
                    let rest = self.text(site.span.end..start.block.end - 1);
                    if rest.trim() == operand.text && !declaration.contains(':') {
                        declaration += &format!(": {}", operand.ty.name);
                    }
                    site.declaration = Some(declaration);
                    site.tidying.push(Edit::remove(self.file.with_own_line(start.statement.clone())));
                }
                _ if number == target => {}
                Some(start) if is_unused => {
                    operand.if_unused = IfUnused::Remove(self.file.with_own_line(start.statement.clone()));
                }
                _ => site.tidying.extend(needless_mut.map(Edit::remove)),
            }
        }
    }

    /// `looping` is a statement of `block`.
    pub fn loop_site(&self, looping: &Expr, block: &Block) -> Option<Site> {
        let mut survey = Survey::default();
        survey.visit_expr(looping);
        if survey.calls_own_code || survey.returns {
            return None;
        }
        let whole = span(looping);
        let operands = self.outer_variables(&survey, &whole)?;
        let mut lasting = Vec::new();
        let mut outline = String::new();
        for (number, Operand { text: name, .. }) in operands.iter().enumerate() {
            if let Some(start) = self.start_of(name, &whole) {
                outline += &format!("{name} = {}; ", self.text(start.value.clone()));
            }
            if survey.writes(name) == 0 {
                // The probe then does not compile if the loop changes it in some other way.
                outline += &format!("let {name} = {name}; ");
            } else if self.outlives(name, &whole) {
                lasting.push(number);
            }
        }
        let [target] = lasting[..] else { return None };
        outline += &format!("{}; {}", self.text(whole.clone()), operands[target].text);
        let result = operands[target].ty.clone();
        let mut site = Site::new(whole, Shape::Loop { target }, operands, result, outline);
        site.obstacle = survey.obstacle();
        self.tidy(&mut site, target, &survey, block);
        Some(site)
    }
}
