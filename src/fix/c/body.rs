//! The body of a C function as a site.

use super::ast::Node;
use super::sites::{Finder, span};
use crate::fix::site::{Compound, Field, IntType, Operand, Pointer, Returned, Shape, Site, is_assertion, words};

impl Finder<'_> {
    pub fn body_site(&self) -> Option<Site> {
        // The assertions that a body opens with stay.
        let first_word = |statement: &Node| words(&self.file.text[span(self.file, statement)?]).next();
        let first = self.body.inner.iter().position(|statement| !first_word(statement).is_some_and(is_assertion))?;
        let nodes: Vec<&Node> = self.body.inner[first..].iter().flat_map(Node::descendants).collect();
        // A patch accesses memory only as the type that a parameter points to.
        let casts_pointer = nodes.iter().any(|node| node.cast_kind == "BitCast");
        if casts_pointer || !self.is_closed_logic(&nodes) {
            return None;
        }
        let mut operands = Vec::new();
        let mut pointers = Vec::new();
        let is_used = |node: &&Node| node.kind == "ParmVarDecl" && nodes.iter().any(|used| used.names(node));
        for parameter in self.function.inner.iter().filter(is_used) {
            let is_reusable = !parameter.ty.qual_type.contains("const");
            match self.variable_operand(parameter, &nodes) {
                Some(operand) => operands.push(Operand { is_reusable, ..operand }),
                None => pointers.push(self.pointer(parameter)?),
            }
        }

        let start = span(self.file, &self.body.inner[first])?.start;
        let span = start..self.statement_end(self.body.inner.last()?)?;
        let outline = self.file.text[span.clone()].to_owned();
        let obstacle = self.obstacle(&nodes, span.clone()).or_else(|| self.outside_constant_obstacle(&nodes));
        let returned = self.returned()?;
        let result = match &returned {
            Returned::Nothing => pointers.first()?.element.clone(),
            Returned::Integer => self.result()?,
            Returned::Record { fields, .. } => fields.first()?.ty.clone(),
        };
        let is_plain = pointers.is_empty() && matches!(returned, Returned::Integer);
        let shape = if is_plain { Shape::Body } else { Shape::CompoundBody };
        let compound = (!is_plain).then_some(Compound { pointers, returned });
        Some(Site {
            obstacle,
            compound,
            tables: self.table_uses(&nodes),
            ..Site::new(span, shape, operands, result, outline)
        })
    }

    fn pointer(&self, parameter: &Node) -> Option<Pointer> {
        let is_access = |node: &&&Node| node.is_dereference() || node.kind == "ArraySubscriptExpr";
        let access = self.nodes.iter().filter(is_access).find(|access| access.inner[0].mentions(parameter))?;
        let element = self.integer(access).filter(|element| !element.is_bool())?;
        Some(Pointer { name: parameter.name.clone(), ty: parameter.ty.qual_type.clone(), element })
    }

    fn returned(&self) -> Option<Returned> {
        if self.result().is_some() {
            return Some(Returned::Integer);
        }
        let ty = self.function.ty.qual_type.split_once('(')?.0.trim();
        if ty == "void" {
            return Some(Returned::Nothing);
        }
        let record = self.program.records.get(ty.trim_start_matches("struct "))?;
        let mut fields = Vec::new();
        for field in record.inner.iter().filter(|node| node.kind == "FieldDecl") {
            fields.push(Field { name: field.name.clone(), ty: self.integer(field).filter(|_| !field.is_bitfield)? });
        }
        Some(Returned::Record { ty: ty.to_owned(), fields })
    }

    /// The function's type is only text, in which `std::uint32_t` is not resolved. That of a returned value is.
    pub fn result(&self) -> Option<IntType> {
        let returned = self.nodes.iter().find(|node| node.kind == "ReturnStmt")?.inner.first()?;
        let is_plain = returned.value_category != "lvalue" && self.nodes.iter().all(|node| node.kind != "LambdaExpr");
        self.program.types.result_of(self.function).or_else(|| self.integer(returned).filter(|_| is_plain))
    }
}
