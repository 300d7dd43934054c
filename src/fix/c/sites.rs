//! The sites of one C function: its body, its loops, and its largest expressions of integer logic.

use super::Program;
use super::ast::Node;
use crate::fix::site::{Edit, IfUnused, IntType, Operand, Shape, Site, SourceFile, apply, bracketed};
use std::ops::Range;

/// With fewer, an expression holds nothing that a compiler would miss.
const FEWEST_OPERATORS: usize = 3;

/// A node's text. A macro at either end is taken whole.
pub(super) fn span(file: &SourceFile, node: &Node) -> Option<Range<usize>> {
    let (first, last) = (node.range.begin.visible(), node.range.end.visible());
    if first.own_file.as_deref() != Some(&file.path) || last.own_file != first.own_file {
        return None;
    }
    let start = first.offset?;
    let mut end = last.offset? + last.tok_len;
    if node.range.end.is_in_macro() {
        end += bracketed(file.text.get(end..)?).len();
    }
    file.text.get(start..end).map(|_| start..end)
}

fn is_cast(node: &Node) -> bool {
    matches!(node.kind.as_str(), "CStyleCastExpr" | "CXXStaticCastExpr" | "CXXFunctionalCastExpr")
}

fn is_constant(node: &Node) -> bool {
    let is_literal = matches!(node.kind.as_str(), "IntegerLiteral" | "CharacterLiteral" | "CXXBoolLiteralExpr");
    is_literal || node.declaration().is_some_and(|declaration| declaration.kind == "EnumConstantDecl")
}

fn is_operator(node: &Node) -> bool {
    match node.kind.as_str() {
        "BinaryOperator" => !matches!(node.opcode.as_str(), "=" | ","),
        "UnaryOperator" => matches!(node.opcode.as_str(), "-" | "+" | "~" | "!"),
        kind => kind == "ConditionalOperator",
    }
}

/// A call of one of the compiler's own functions, such as `__builtin_clz`.
fn is_builtin_call(node: &Node) -> bool {
    let callee = node.inner.first().and_then(|callee| callee.bare().declaration());
    node.kind == "CallExpr" && callee.is_some_and(|callee| callee.name.starts_with("__builtin_"))
}

/// Whether evaluating code may do more than give a value.
fn has_effects(code: &Node) -> bool {
    code.descendants().into_iter().any(|node| {
        let types = [Some(&node.ty.qual_type), node.ty.desugared_qual_type.as_ref()];
        let is_volatile = types.into_iter().flatten().any(|name| name.contains("volatile") || name.contains("_Atomic"));
        let runs_code =
            node.kind.contains("Call") || node.kind.ends_with("Stmt") || node.kind.starts_with("CXXConstruct");
        is_volatile
            || runs_code
            || node.assigned().is_some()
            || matches!(node.kind.as_str(), "VAArgExpr" | "AtomicExpr")
    })
}

/// Where a value is read in an expression.
struct Read<'a> {
    node: &'a Node,
    /// Whether it is behind a `?`, a `&&` or a `||`.
    is_guarded: bool,
}

pub(super) struct Finder<'a> {
    program: &'a Program<'a>,
    file: &'a SourceFile,
    function: &'a Node,
    body: &'a Node,
    /// All of the function.
    nodes: Vec<&'a Node>,
    sites: Vec<Site>,
}

impl<'a> Finder<'a> {
    pub fn new(program: &'a Program<'a>, file: &'a SourceFile, function: &'a Node, body: &'a Node) -> Self {
        Finder { program, file, function, body, nodes: function.descendants(), sites: Vec::new() }
    }

    pub fn sites(mut self) -> Vec<Site> {
        self.sites.extend(self.body_site());
        self.visit(self.body, None);
        self.sites
    }

    fn visit(&mut self, parent: &'a Node, outer_loop: Option<&'a Node>) {
        // What is not evaluated, or must be a constant, is left alone.
        if matches!(
            parent.kind.as_str(),
            "UnaryExprOrTypeTraitExpr" | "ConstantExpr" | "GenericSelectionExpr" | "LambdaExpr"
        ) {
            return;
        }
        for (position, node) in parent.inner.iter().enumerate() {
            if node.is_loop() {
                self.sites.extend(self.loop_site(node, parent, outer_loop));
                self.visit(node, Some(node));
            } else if let Some(site) = self.expression_site(node, parent, position) {
                self.sites.push(site);
            } else {
                self.visit(node, outer_loop);
            }
        }
    }

    fn integer(&self, node: &Node) -> Option<IntType> {
        self.program.types.integer(&node.ty)
    }

    fn variable(&self, name: &Node) -> Option<&'a Node> {
        self.program.variables.get(name.declaration()?.id.as_str()).copied()
    }

    fn is_local(&self, variable: &Node) -> bool {
        !matches!(variable.storage_class.as_str(), "static" | "extern") && is_within(variable, &self.nodes)
    }

    /// Whether all the code that names a variable is among `nodes`.
    fn is_only_named_in(&self, variable: &Node, nodes: &[&Node]) -> bool {
        let count = nodes.iter().filter(|node| node.declaration().is_some_and(|named| named.id == variable.id)).count();
        self.program.mentions.get(variable.id.as_str()).is_none_or(|&all| all == count)
    }

    /// Whether anything outside `nodes` reads a variable. Merely assigning to it does not keep a warning away.
    fn is_read_outside(&self, variable: &Node, nodes: &[&Node]) -> bool {
        let names = |node: &&Node| node.declaration().is_some_and(|named| named.id == variable.id);
        let outside: Vec<&Node> = self.nodes.iter().copied().filter(|node| !is_within(node, nodes)).collect();
        let writes = outside.iter().filter_map(|node| node.assigned()).filter(names).count();
        outside.iter().copied().filter(names).count() > writes
    }

    /// The statement that declares a variable and nothing else, if that can simply go.
    fn removable_declaration(&self, variable: &Node) -> Option<Range<usize>> {
        let declares =
            |node: &&&Node| node.kind == "DeclStmt" && matches!(&node.inner[..], [only] if only.id == variable.id);
        let blocks = self.nodes.iter().filter(|node| node.kind == "CompoundStmt");
        let statements: Vec<&Node> = blocks.flat_map(|block| &block.inner).collect();
        let statement = statements.iter().find(declares)?;
        if has_effects(variable) || statement.range.begin.is_in_macro() || variable.inner.iter().any(names_variable) {
            return None;
        }
        Some(self.file.with_own_line(span(self.file, statement)?))
    }

    /// A variable as an operand of the site that is made of `nodes`.
    fn variable_operand(&self, variable: &Node, nodes: &[&Node]) -> Option<Operand> {
        let is_local = self.is_local(variable);
        let if_unused = if !is_local || self.is_read_outside(variable, nodes) {
            IfUnused::Nothing
        } else if let Some(declaration) =
            self.removable_declaration(variable).filter(|_| self.is_only_named_in(variable, nodes))
        {
            IfUnused::Remove(declaration)
        } else {
            IfUnused::Warning
        };
        Some(Operand {
            text: variable.name.clone(),
            parameter: variable.name.clone(),
            ty: self.integer(variable)?,
            is_reusable: false,
            is_always_readable: is_local
                && (variable.kind == "ParmVarDecl" || variable.init.is_some())
                && !self.has_labels(),
            if_unused,
        })
    }

    /// A jump can pass over an initializer, or run code again.
    fn has_labels(&self) -> bool {
        self.nodes.iter().any(|node| node.kind == "LabelStmt")
    }

    /// Why code made of `nodes` must not be replaced: a patch would lose a name, or be right in one configuration only.
    fn obstacle(&self, nodes: &[&Node], span: Range<usize>) -> Option<String> {
        if nodes.iter().any(|node| node.range.begin.is_in_own_macro() || node.range.end.is_in_own_macro()) {
            return Some("it comes from a macro".to_owned());
        }
        if self.file.text[span].lines().any(|line| line.trim_start().starts_with('#')) {
            return Some("it holds a preprocessor directive".to_owned());
        }
        let constant =
            nodes.iter().filter_map(|node| node.declaration()).find(|named| named.kind == "EnumConstantDecl")?;
        Some(format!("a patch would lose the name `{}`", constant.name))
    }

    /// Whether statements compute with integer variables and constant tables, and nothing else.
    fn is_closed_logic(&self, nodes: &[&Node]) -> bool {
        nodes.iter().all(|node| match node.kind.as_str() {
            "CallExpr" => is_builtin_call(node),
            "MemberExpr" | "CXXThisExpr" | "GCCAsmStmt" => false,
            "UnaryOperator" => !matches!(node.opcode.as_str(), "*" | "&"),
            _ => !node.ty.qual_type.contains("volatile"),
        })
    }

    /// Why a patch must not fold the constants and tables from outside the function that `nodes` read.
    fn outside_constant_obstacle(&self, nodes: &[&Node]) -> Option<String> {
        for variable in nodes.iter().filter_map(|node| self.variable(node)) {
            if is_within(variable, &self.nodes) {
                continue;
            }
            let name = &variable.name;
            if self.integer(variable).is_some() {
                return Some(format!("a patch would lose the name `{name}`"));
            }
            if variable.storage_class == "static" && self.is_only_named_in(variable, nodes) {
                return Some(format!("a patch would leave `{name}` unused"));
            }
        }
        None
    }

    fn body_site(&self) -> Option<Site> {
        let nodes = self.body.descendants();
        if !self.is_closed_logic(&nodes) {
            return None;
        }
        let mut operands = Vec::new();
        for parameter in self.function.inner.iter().filter(|node| node.kind == "ParmVarDecl") {
            let is_named = self.program.mentions.contains_key(parameter.id.as_str());
            if is_named {
                let is_reusable = !parameter.ty.qual_type.contains("const");
                operands.push(Operand { is_reusable, ..self.variable_operand(parameter, &nodes)? });
            }
        }
        let start = span(self.file, self.body.inner.first()?)?.start;
        let span = start..self.statement_end(self.body.inner.last()?)?;
        Some(Site {
            shape: Shape::Body,
            operands,
            result: self.program.types.result_of(self.function)?,
            outline: self.file.text[span.clone()].to_owned(),
            obstacle: self.obstacle(&nodes, span.clone()).or_else(|| self.outside_constant_obstacle(&nodes)),
            tidying: Vec::new(),
            span,
        })
    }

    /// clang leaves the last semicolon out of most statements.
    fn statement_end(&self, statement: &Node) -> Option<usize> {
        let end = span(self.file, statement)?.end;
        let rest = &self.file.text[end..];
        match rest.trim_start().strip_prefix(';') {
            Some(after) => Some(self.file.text.len() - after.len()),
            None => Some(end),
        }
    }

    /// Whether the value that a loop leaves in a variable can ever be read.
    fn outlives(&self, variable: &Node, end: usize, outer_loop: Option<&Node>) -> bool {
        let names = |node: &Node| node.declaration().is_some_and(|named| named.id == variable.id);
        let is_named_later = |node: &&Node| names(node) && span(self.file, node).is_none_or(|span| span.start >= end);
        // Anything but a plain read or write may keep its address.
        let mentions = self.nodes.iter().filter(|node| names(node)).count();
        let is_plain_use = |node: &&&Node| {
            let is_read = node.kind == "ImplicitCastExpr"
                && node.inner.first().is_some_and(|read| read.kind != node.kind && names(read.bare()));
            is_read || node.assigned().is_some_and(names)
        };
        self.nodes.iter().any(is_named_later)
            || self.nodes.iter().filter(is_plain_use).count() < mentions
            || outer_loop.and_then(loop_body).is_some_and(|body| !is_within(variable, &body.descendants()))
    }

    fn loop_site(&self, looping: &Node, parent: &Node, outer_loop: Option<&Node>) -> Option<Site> {
        let nodes = looping.descendants();
        let has_other_way =
            nodes.iter().any(|node| matches!(node.kind.as_str(), "ReturnStmt" | "CaseStmt" | "DefaultStmt"));
        if parent.kind != "CompoundStmt" || has_other_way || self.has_labels() || !self.is_closed_logic(&nodes) {
            return None;
        }
        let span = span(self.file, looping)?.start..self.statement_end(looping)?;
        let mut variables: Vec<&Node> = Vec::new();
        for variable in nodes.iter().filter_map(|node| self.variable(node)) {
            let is_operand = self.is_local(variable) && !is_within(variable, &nodes);
            if is_operand && !is_within(variable, &variables) {
                variables.push(variable);
            }
        }
        let mut lasting = Vec::new();
        for place in nodes.iter().filter_map(|node| node.assigned()) {
            let variable = self.variable(place).filter(|variable| self.is_local(variable))?;
            let number = variables.iter().position(|operand| operand.id == variable.id);
            if let Some(number) = number
                && !lasting.contains(&number)
                && self.outlives(variable, span.end, outer_loop)
            {
                lasting.push(number);
            }
        }
        let [target] = lasting[..] else { return None };
        let operands: Vec<Operand> =
            variables.iter().map(|variable| self.variable_operand(variable, &nodes)).collect::<Option<_>>()?;
        Some(Site {
            shape: Shape::Loop { target },
            result: operands[target].ty.clone(),
            outline: format!("{}\nreturn {};", &self.file.text[span.clone()], operands[target].text),
            obstacle: self.obstacle(&nodes, span.clone()).or_else(|| self.outside_constant_obstacle(&nodes)),
            operands,
            tidying: Vec::new(),
            span,
        })
    }

    /// Collects what an expression reads. False if it is not all integer logic over values that reading does not change.
    fn collect_reads(&self, node: &'a Node, is_guarded: bool, reads: &mut Vec<Read<'a>>) -> bool {
        if self.integer(node).is_none() {
            return false;
        }
        if is_constant(node) {
            return true;
        }
        if is_operator(node) || is_cast(node) || matches!(node.kind.as_str(), "ParenExpr" | "ImplicitCastExpr") {
            let guards = node.kind == "ConditionalOperator" || matches!(node.opcode.as_str(), "&&" | "||");
            let mut operands = node.inner.iter().enumerate();
            return operands
                .all(|(position, operand)| self.collect_reads(operand, is_guarded || (guards && position > 0), reads));
        }
        if is_builtin_call(node) {
            // Others, such as `__builtin_expect`, say something that a patch would drop.
            let callee = node.inner[0].bare().declaration().map_or("", |callee| &callee.name);
            let is_logic = ["popcount", "parity", "clz", "ctz", "bswap"].iter().any(|word| callee.contains(word));
            return is_logic && node.inner[1..].iter().all(|argument| self.collect_reads(argument, is_guarded, reads));
        }
        let is_place =
            matches!(node.kind.as_str(), "DeclRefExpr" | "MemberExpr" | "ArraySubscriptExpr") || node.opcode == "*";
        // A bit-field is promoted by its own width, which no parameter can imitate.
        if !is_place || has_effects(node) || self.program.bit_fields.contains(node.referenced_member_decl.as_str()) {
            return false;
        }
        reads.push(Read { node, is_guarded });
        true
    }

    fn expression_site(&self, node: &'a Node, parent: &Node, position: usize) -> Option<Site> {
        let mut reads = Vec::new();
        if !self.collect_reads(node, false, &mut reads) || reads.is_empty() {
            return None;
        }
        let nodes = node.descendants();
        let inside_reads: Vec<&Node> = reads.iter().flat_map(|read| read.node.descendants()).collect();
        let logic: Vec<&Node> = nodes.iter().copied().filter(|node| !is_within(node, &inside_reads)).collect();
        let span = span(self.file, node)?;
        // With its parent's span, it is only a part of a macro.
        let is_part_of_macro = node.range.begin.is_in_macro() && self::span(self.file, parent) == Some(span.clone());
        if logic.iter().filter(|node| is_operator(node)).count() < FEWEST_OPERATORS || is_part_of_macro {
            return None;
        }

        let mut operands: Vec<Operand> = Vec::new();
        let mut renamings = Vec::new();
        for read in &reads {
            let mut operand = match self.variable(read.node) {
                Some(variable) => self.variable_operand(variable, &nodes)?,
                None => self.place_operand(read.node, operands.len())?,
            };
            operand.is_always_readable |= !read.is_guarded;
            let number = operands.iter().position(|known| known.text == operand.text).unwrap_or(operands.len());
            if number == operands.len() {
                operands.push(operand.clone());
            }
            operands[number].is_always_readable |= operand.is_always_readable;
            if operand.parameter != operand.text {
                let place = self::span(self.file, read.node)?;
                let place = place.start.checked_sub(span.start)?..place.end - span.start;
                renamings.push(Edit { span: place, text: operands[number].parameter.clone() });
            }
        }
        let (shape, result) = self.context(node, parent, position)?;
        Some(Site {
            shape,
            operands,
            result,
            outline: format!("return {};", apply(&self.file.text[span.clone()], &renamings)),
            obstacle: self.obstacle(&nodes, span.clone()),
            tidying: Vec::new(),
            span,
        })
    }

    /// An operand such as `s->bits` or `p[i]`.
    fn place_operand(&self, place: &Node, number: usize) -> Option<Operand> {
        if place.range.begin.is_in_macro() || place.range.end.is_in_macro() {
            return None;
        }
        Some(Operand {
            text: self.file.text[span(self.file, place)?].to_owned(),
            parameter: format!("bitsat_operand_{number}"),
            ty: self.integer(place)?,
            is_reusable: false,
            is_always_readable: false,
            if_unused: IfUnused::Nothing,
        })
    }

    /// What the code round an expression makes of its value.
    fn context(&self, node: &Node, parent: &Node, position: usize) -> Option<(Shape, IntType)> {
        let is_test = match parent.kind.as_str() {
            "IfStmt" | "WhileStmt" => position == 0,
            "DoStmt" => position == 1,
            "ForStmt" => position == 2,
            _ => false,
        };
        if is_test {
            return Some((
                Shape::Expression { is_converted: true, is_operand: false },
                IntType::new("_Bool", 1, false),
            ));
        }
        // `auto` takes whatever type it is given.
        let is_inferred = parent.kind == "VarDecl"
            && span(self.file, parent).is_none_or(|span| self.file.text[span].contains("auto"));
        let is_converted = match parent.kind.as_str() {
            "ReturnStmt" => self.program.types.result_of(self.function).is_some() && !self.returns_auto(),
            "VarDecl" => !is_inferred,
            _ => parent.opcode == "=",
        };
        let is_operand = is_operator(parent)
            || is_cast(parent)
            || matches!(parent.kind.as_str(), "ImplicitCastExpr" | "CXXOperatorCallExpr");
        Some((Shape::Expression { is_converted, is_operand }, self.integer(node)?))
    }

    fn returns_auto(&self) -> bool {
        let start = span(self.file, self.function).map(|span| span.start);
        let head =
            start.zip(self.function.loc.visible().offset).and_then(|(start, name)| self.file.text.get(start..name));
        head.is_none_or(|head| head.contains("auto"))
    }
}

fn is_within(node: &Node, nodes: &[&Node]) -> bool {
    nodes.iter().any(|&other| std::ptr::eq(node, other))
}

fn names_variable(code: &Node) -> bool {
    code.descendants().iter().any(|node| node.declaration().is_some())
}

fn loop_body(looping: &Node) -> Option<&Node> {
    if looping.kind == "DoStmt" { looping.inner.first() } else { looping.inner.last() }
}
