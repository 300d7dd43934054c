//! A C loop as a site: what it starts from, and which of the variables that it changes outlive it.

use super::ast::Node;
use super::expressions::Operands;
use super::sites::{Finder, is_within, span};
use crate::fix::site::{Edit, Shape, Site};

fn body_of(looping: &Node) -> Option<&Node> {
    if looping.kind == "DoStmt" { looping.inner.first() } else { looping.inner.last() }
}

fn has_case_label(code: &Node) -> bool {
    code.descendants().iter().any(|node| matches!(node.kind.as_str(), "CaseStmt" | "DefaultStmt"))
}

/// The `e` of `variable = e`.
fn value_given<'n>(statement: &'n Node, variable: &Node) -> Option<&'n Node> {
    match &statement.inner[..] {
        [place, value] if statement.opcode == "=" && place.names(variable) && !value.mentions(variable) => Some(value),
        _ => None,
    }
}

/// Whether it is `for (variable = e; ...)`, which has no use for the value that the variable had.
fn starts_afresh(looping: &Node, variable: &Node) -> bool {
    looping.kind == "ForStmt" && value_given(&looping.inner[0], variable).is_some() && !has_case_label(looping)
}

fn is_plain_number(value: &Node) -> bool {
    value.bare().kind == "IntegerLiteral" && !value.range.begin.is_in_macro()
}

/// A loop, where it stands.
struct Loop<'a> {
    node: &'a Node,
    /// The statements before it in its block.
    before: &'a [Node],
    outer: Option<&'a Node>,
    nodes: Vec<&'a Node>,
}

impl Loop<'_> {
    fn assigns(&self, variable: &Node) -> bool {
        self.nodes.iter().any(|node| node.assigned().is_some_and(|place| place.names(variable)))
    }
}

/// The number that a variable holds when a loop starts.
struct Start<'a> {
    value: &'a Node,
    /// The position in the block of the statement that gives it.
    position: usize,
}

impl<'a> Finder<'a> {
    /// Whether the value that a loop leaves in a variable can ever be read.
    fn outlives(&self, variable: &Node, looping: &Loop, end: usize) -> bool {
        if !self.is_only_used_by_name(variable) {
            return true;
        }
        // C89 has one counter for all of a function's loops.
        let restarts = |node: &&&Node| starts_afresh(node, variable);
        let encloses = |node: &Node| !std::ptr::eq(node, looping.node) && is_within(looping.node, &node.descendants());
        let other_loops = self.nodes.iter().filter(restarts).filter(|node| !encloses(node));
        let restarted: Vec<&Node> = other_loops.flat_map(|node| node.descendants()).collect();
        let mut mentions = self.nodes.iter().filter(|node| node.names(variable) && !is_within(node, &restarted));

        let is_fresh_each_round = |body: &Node| is_within(variable, &body.descendants());
        if looping.outer.and_then(body_of).is_none_or(is_fresh_each_round) {
            return mentions.any(|node| span(self.file, node).is_none_or(|span| span.start >= end));
        }
        mentions.next().is_some()
    }

    fn start_of(&self, variable: &'a Node, looping: &Loop<'a>) -> Option<Start<'a>> {
        let declares = |statement: &Node| statement.inner.iter().any(|node| node.id == variable.id);
        let position = looping.before.iter().rposition(|node| declares(node) || node.mentions(variable))?;
        let statement = &looping.before[position];
        let value = match value_given(statement, variable) {
            Some(value) => value,
            None if statement.kind == "DeclStmt" && !statement.mentions(variable) => variable.inner.first()?,
            None => return None,
        };
        let is_certain = self.is_only_used_by_name(variable) && !looping.before[position..].iter().any(has_case_label);
        (is_certain && is_plain_number(value)).then_some(Start { value, position })
    }

    /// Lets a patch give the variable its value where it declares it, if no statement then comes before a declaration.
    fn take_declaration(&self, site: &mut Site, start: &Start, looping: &Loop) -> Option<()> {
        let statements = &looping.before[start.position..];
        let statement = &statements[0];
        if statement.inner.len() > 1 || statements.iter().any(|node| node.kind != "DeclStmt") {
            return None;
        }
        let whole = span(self.file, statement)?;
        let head =
            self.file.text.get(whole.start..span(self.file, start.value)?.start)?.trim_end().strip_suffix('=')?;
        if !head.contains("auto") && !statement.range.begin.is_in_macro() {
            site.declaration = Some(head.trim_end().to_owned());
            site.tidying.push(Edit::remove(self.file.with_own_line(whole)));
        }
        Some(())
    }

    /// Collects the places such as `s->bits` under `code` that are the same in every round.
    fn collect_fixed_places(&self, code: &'a Node, looping: &Loop, places: &mut Vec<&'a Node>) {
        let varies = |name: &&Node| {
            self.variable(name).is_some_and(|variable| looping.assigns(variable) || is_within(variable, &looping.nodes))
        };
        if code.kind != "DeclRefExpr" && self.is_readable_place(code) && !code.descendants().iter().any(varies) {
            return places.push(code);
        }
        for child in &code.inner {
            self.collect_fixed_places(child, looping, places);
        }
    }

    /// Whether a place is read before the loop's first test.
    fn is_read_at_once(place: &Node, looping: &Loop) -> bool {
        let start = looping.node.inner[0].descendants();
        let is_guarded =
            start.iter().any(|node| node.kind.contains("Conditional") || matches!(&*node.opcode, "&&" | "||"));
        let is_evaluated = start.iter().all(|node| node.kind != "UnaryExprOrTypeTraitExpr");
        looping.node.kind != "DoStmt" && is_within(place, &start) && is_evaluated && !is_guarded
    }

    /// The local variables that `logic` uses, and that are declared outside the loop.
    fn outer_variables(&self, logic: &[&Node], looping: &Loop) -> Vec<&'a Node> {
        let mut variables: Vec<&Node> = Vec::new();
        for variable in logic.iter().filter_map(|node| self.variable(node)) {
            if self.is_local(variable) && !is_within(variable, &looping.nodes) && !is_within(variable, &variables) {
                variables.push(variable);
            }
        }
        variables
    }

    /// The loop at a position in `parent`.
    pub fn loop_site(&self, parent: &'a Node, position: usize, outer: Option<&'a Node>) -> Option<Site> {
        let node = &parent.inner[position];
        let looping = Loop { node, before: &parent.inner[..position], outer, nodes: node.descendants() };
        let returns = looping.nodes.iter().any(|node| node.kind == "ReturnStmt");
        if parent.kind != "CompoundStmt" || returns || has_case_label(node) || self.has_labels() {
            return None;
        }
        let mut places = Vec::new();
        self.collect_fixed_places(node, &looping, &mut places);
        let inside_places: Vec<&Node> = places.iter().flat_map(|place| place.descendants()).collect();
        let logic: Vec<&Node> = looping.nodes.iter().copied().filter(|node| !is_within(node, &inside_places)).collect();
        let is_local = |place: &Node| self.variable(place).is_some_and(|variable| self.is_local(variable));
        if !self.is_closed_logic(&logic) || !looping.nodes.iter().filter_map(|node| node.assigned()).all(is_local) {
            return None;
        }

        let whole = span(self.file, node)?.start..self.statement_end(node)?;
        let variables = self.outer_variables(&logic, &looping);
        let mut operands = Operands::default();
        let mut lasting = Vec::new();
        let mut outline = String::new();
        for (number, &variable) in variables.iter().enumerate() {
            let mut operand = self.variable_operand(variable, &looping.nodes)?;
            operand.is_reusable = looping.assigns(variable);
            if operand.is_reusable && self.outlives(variable, &looping, whole.end) {
                lasting.push(number);
            }
            if let Some(start) = self.start_of(variable, &looping) {
                outline += &format!("{} = {};\n", variable.name, &self.file.text[span(self.file, start.value)?]);
            }
            operands.list.push(operand);
        }
        let [target] = lasting[..] else { return None };
        // A place could otherwise be the variable that the loop changes.
        if !places.is_empty() && !self.is_only_used_by_name(variables[target]) {
            return None;
        }
        for place in places {
            let mut operand = self.place_operand(place, operands.list.len())?;
            operand.is_always_readable = Self::is_read_at_once(place, &looping);
            operands.add(operand, span(self.file, place)?);
        }

        outline += &format!("{}\nreturn {};", operands.renamed(&self.file.text, &whole)?, variables[target].name);
        let result = operands.list[target].ty.clone();
        let obstacle = self.obstacle(&looping.nodes, whole.clone()).or_else(|| self.outside_constant_obstacle(&logic));
        let mut site = Site { obstacle, ..Site::new(whole, Shape::Loop { target }, operands.list, result, outline) };
        site.tables = self.table_uses(&logic);
        if let Some(start) = self.start_of(variables[target], &looping) {
            self.take_declaration(&mut site, &start, &looping);
        }
        Some(site)
    }
}
