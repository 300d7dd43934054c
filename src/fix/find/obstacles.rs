//! What the text of a site holds that this build does not see, and that another may need.
//!
//! A proof is of one build. A macro, a named constant, an assertion or a directive may mean something else in the next, so
//! a patch must not take the place of one, nor fold a value that comes from one, nor drop a value that one may read.

use super::extent::{Extent, Kind};
use super::function::FunctionReader;
use super::signature::Cut;
use crate::fix::project::Language;
use crate::fix::source::{SourceFile, words};
use crate::fix::syntax::{self, ancestors, descendants, field};
use rustc_hash::FxHashSet;
use tree_sitter::Node;

/// The words with which Rust's meaning depends on the order of bytes or on the build.
const UNPORTABLE_RUST: [&str; 9] =
    ["to_ne_bytes", "from_ne_bytes", "to_be", "to_le", "from_be", "from_le", "transmute", "unsafe", "cfg"];

/// Whether a name of the C library's means the same in every build for one machine.
fn is_standard_constant(name: &str) -> bool {
    let is_limit = ["_MAX", "_MIN", "_C", "_BIT", "_WIDTH"].iter().any(|end| name.ends_with(end));
    is_limit
        && ["INT", "UINT", "LONG", "ULONG", "LLONG", "ULLONG", "SHRT", "USHRT", "CHAR", "UCHAR", "SCHAR", "SIZE"]
            .iter()
            .any(|start| name.starts_with(start))
}

fn loses(name: &str) -> String {
    format!("a patch would lose the name `{name}`")
}

/// Why some code cannot be replaced, whatever its names stand for.
fn in_text(reader: &FunctionReader, nodes: &[Node], file: &SourceFile) -> Option<String> {
    for &node in nodes {
        let text = file.of(node);
        let is_word = syntax::is_name(node) || node.kind().ends_with("_identifier");
        if node.is_error() || node.is_missing() {
            return Some("bitsat cannot parse it".to_owned());
        } else if is_word && syntax::is_assertion(text) {
            return Some("a patch would lose an assertion".to_owned());
        } else if is_word && reader.unit.is_macro(text) {
            return Some("it comes from a macro".to_owned());
        } else if node.kind() == "macro_invocation" && !text.starts_with("matches!") {
            return Some(
                if words(text).next().is_some_and(syntax::is_assertion) {
                    "a patch would lose an assertion"
                } else {
                    "it uses a macro"
                }
                .to_owned(),
            );
        } else if syntax::is_directive(node) {
            let what =
                if file.language == Language::Rust { "has an attribute" } else { "holds a preprocessor directive" };
            return Some(format!("it {what}"));
        } else if file.language == Language::Rust
            && is_word
            && UNPORTABLE_RUST.contains(&text)
            && !reader.unit.is_for_one_machine
        {
            return Some(format!("`{text}` may mean something else on another machine; `--target` names one"));
        }
    }
    None
}

/// The search through what a site's meaning rests on.
struct Reliance<'r> {
    reader: &'r FunctionReader<'r>,
    extent: &'r Extent<'r>,
    cut: &'r Cut,
    seen: FxHashSet<&'r str>,
}

impl<'r> Reliance<'r> {
    /// The statement that has a mention, and does not have the site too.
    fn statement_of(&self, mention: Node<'r>) -> Node<'r> {
        let apart = ancestors(mention).take_while(|&outer| !syntax::contains(outer, self.extent.nodes[0]));
        apart.last().unwrap_or(mention)
    }

    /// Of a local whose value the compiler has folded into the site, or has taken from another variable.
    fn of_folded(&mut self, name: &'r str) -> Option<String> {
        let reader = self.reader;
        let start = self.extent.span.start;
        let is_write = |&mention: &Node| {
            syntax::is_declared(mention) || mention.parent().and_then(syntax::assigned) == Some(mention)
        };
        let writes = reader.mentions(name).filter(|mention| mention.start_byte() < start).filter(is_write);
        let statements: Vec<Node> = writes.map(|mention| self.statement_of(mention)).collect();
        // What an earlier statement does is of no account, once a plain one has given it a value.
        let is_plain = |statement: &Node| {
            let mention = reader.mentions(name).find(|&mention| syntax::contains(*statement, mention));
            (syntax::is_declaration(*statement) || statement.kind() == "expression_statement")
                && mention.is_some_and(|mention| syntax::is_overwritten(mention, reader.file))
        };
        let first = statements.iter().rposition(is_plain).unwrap_or(0);
        let from = statements.get(first).map_or(0, Node::start_byte);
        let is_hidden = reader.hidden_mentions(name).iter().any(|offset| (from..start).contains(offset));
        let mut nodes = statements[first..].iter().flat_map(|&statement| descendants(statement)).collect::<Vec<_>>();
        // Of `int i, n = 0`, only its own part counts.
        let declarator_of =
            |node: Node<'r>| [node].into_iter().chain(ancestors(node)).find(|outer| outer.kind() == "init_declarator");
        nodes.retain(|&node| declarator_of(node).is_none_or(|own| words(reader.text(own)).next() == Some(name)));
        (is_hidden || self.of_code(&nodes).is_some()).then(|| loses(name))
    }

    /// Of a helper or a table that is defined in one of the user's files.
    fn of_definition(&self, name: &str, definition: crate::llvm::DebugNode) -> Option<String> {
        let (file, span) = self.reader.unit.line_of(definition)?;
        let innermost = file.root().descendant_for_byte_range(span.start, span.start)?;
        let is_whole = |node: &Node| {
            syntax::is_function(*node) || matches!(node.kind(), "declaration" | "static_item" | "const_item")
        };
        let whole = [innermost].into_iter().chain(ancestors(innermost)).find(is_whole)?;
        let inside = field(whole, "body").or(field(whole, "declarator")).unwrap_or(whole);
        let mut nodes = syntax::descendants_within(inside, |node| node.kind() != "array_declarator");
        nodes.retain(|node| !syntax::is_literal(*node));
        let is_constant = |node: &&Node| {
            let name = file.of(**node);
            syntax::is_name(**node) && syntax::is_capitalized(name) && !is_standard_constant(name)
        };
        let named = nodes.iter().filter(is_constant).find(|node| {
            !syntax::is_declared(**node) && node.parent().is_none_or(|parent| parent.kind() != "scoped_identifier")
        });
        let is_chosen = ancestors(whole).filter(|outer| outer.kind().starts_with("preproc_")).any(|outer| {
            field(outer, "alternative").is_some() || matches!(outer.kind(), "preproc_else" | "preproc_elif")
        });
        let has_obstacle = is_chosen || named.is_some() || in_text(self.reader, &nodes, &file).is_some();
        has_obstacle.then(|| format!("`{name}` may be something else in another build"))
    }

    fn of_name(&mut self, mention: Node<'r>) -> Option<String> {
        let (reader, name) = (self.reader, self.reader.text(mention));
        let is_read = |text: &str| words(text).any(|word| word == name);
        let is_operand = !reader.is_named_constant(name)
            && self.cut.signature.inputs.iter().any(|input| {
                is_read(&input.operand.text) && !matches!(input.passing, super::signature::Passing::Unread)
            });
        let is_own = self.extent.has(mention) && !self.extent.uses(name, reader.file);
        let is_known = syntax::is_builtin(name) || is_standard_constant(name) || reader.unit.types.is_alias(name);
        if is_operand || is_own || is_known || name == "matches" || !self.seen.insert(name) {
            return None;
        }
        if let Some(variable) = reader.variable(name, mention.start_byte()) {
            return if variable.field("arg").is_some() { None } else { self.of_folded(name) };
        }
        let table = reader.unit.types.globals.get(name).copied().filter(|global| {
            global
                .node("type")
                .and_then(super::types::underlying)
                .is_some_and(|ty| ty.field("tag") == Some("DW_TAG_array_type"))
        });
        if let Some(table) = table {
            return self.of_definition(name, table);
        }
        let parent = mention.parent()?;
        if reader.file.language == Language::Rust {
            let is_standard = |path: Node| {
                words(reader.text(path))
                    .next()
                    .is_some_and(|first| matches!(first, "core" | "std") || reader.unit.types.named(first).is_some())
            };
            let is_constant = name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase);
            return (is_constant && !is_standard(parent)).then(|| loses(name));
        }
        let is_callee = ancestors(mention)
            .take(3)
            .any(|outer| field(outer, "function").is_some_and(|callee| syntax::contains(callee, mention)));
        let is_called = self.cut.callees.iter().any(|symbol| symbol.contains(name));
        let is_conversion =
            name.starts_with("__builtin_") || name.ends_with("_cast") || reader.unit.types.named(name).is_some();
        match is_callee {
            true if is_called || is_conversion => None,
            true => Some("it comes from a macro".to_owned()),
            false => Some(loses(name)),
        }
    }

    fn of_code(&mut self, nodes: &[Node<'r>]) -> Option<String> {
        let is_kept = |node: &Node| {
            syntax::is_name(*node) && self.extent.has(*node) && self.cut.constants.contains(&node.start_byte())
        };
        let nodes: Vec<Node> = nodes.iter().copied().filter(|node| !is_kept(node)).collect();
        in_text(self.reader, &nodes, self.reader.file).or_else(|| {
            nodes
                .iter()
                .filter(|&&node| syntax::is_name(node) && !syntax::is_declared(node))
                .find_map(|&name| self.of_name(name))
        })
    }
}

impl FunctionReader<'_> {
    /// Whether a word is likely to name a constant of the user's.
    pub fn is_named_constant(&self, word: &str) -> bool {
        let is_variable = self.records.iter().any(|record| record.name == word)
            || self.unit.types.globals.get(word).is_some_and(|global| {
                global.node("type").is_some_and(|ty| ty.field("tag") != Some("DW_TAG_const_type"))
            });
        syntax::is_capitalized(word) && !is_standard_constant(word) && !is_variable && !self.unit.types.is_alias(word)
    }

    /// Whether the types of an extent may differ from one instance of its function to the next.
    fn is_generic_in(&self, extent: &Extent) -> bool {
        let lists = [self.node].into_iter().chain(ancestors(self.node)).filter_map(|outer| {
            field(outer, "type_parameters")
                .or(field(outer, "parameters").filter(|_| outer.kind() == "template_declaration"))
        });
        let mut open: Vec<&str> = lists.flat_map(|list| words(self.text(list))).collect();
        open.retain(|word| self.unit.types.named(word).is_none() && *word != "const");
        open.extend(["auto", "decltype", "typename", "Self", "self", "this"]);
        let is_open = |text: &str| words(text).any(|word| open.contains(&word));
        let has_fixed_type = |name: Node| {
            let declared = self
                .mentions(self.text(name))
                .filter(|&m| syntax::is_declared(m) && m.start_byte() <= name.start_byte())
                .last();
            let ty = declared.and_then(|declared| ancestors(declared).take(2).find_map(|outer| field(outer, "type")));
            ty.is_some_and(|ty| self.unit.types.named(self.text(ty)).is_some() && !is_open(self.text(ty)))
        };
        let is_fixed = extent.kind != Kind::Body
            && !is_open(&self.file.text[extent.span.clone()])
            && extent.names().all(has_fixed_type);
        syntax::is_generic(self.node) && !is_fixed
    }

    /// Where a name may be read or changed by code that this build does not have: in a macro, or under a condition.
    fn hidden_mentions(&self, name: &str) -> Vec<usize> {
        let is_macro_call = |node: Node| {
            let callee = field(node, "function").map(|callee| self.text(callee));
            node.kind() == "macro_invocation"
                || callee.is_some_and(|callee| self.unit.is_macro(callee) || syntax::is_assertion(callee))
        };
        let is_hidden = |&mention: &Node| {
            let own = self.text(mention) == name
                && (ancestors(mention).any(is_macro_call) || syntax::is_conditional(mention, self.node, self.file));
            own || self.unit.macro_words(self.text(mention)).contains(name)
        };
        let in_text = syntax::descendants(self.body)
            .into_iter()
            .filter(|node| matches!(node.kind(), "preproc_arg" | "string_content"));
        let in_text = in_text.filter(|&node| words(self.text(node)).any(|word| word == name));
        let is_formatted = |node: &Node| {
            node.kind() == "preproc_arg" || ancestors(*node).any(|outer| outer.kind() == "macro_invocation")
        };
        self.names
            .iter()
            .copied()
            .filter(is_hidden)
            .chain(in_text.filter(is_formatted))
            .map(|node| node.start_byte())
            .collect()
    }

    /// Whether another build may read what a loop leaves in a variable, although this one does not.
    fn may_be_read_after(&self, name: &str, extent: &Extent) -> bool {
        let declared_at =
            self.mentions(name).filter(|m| m.start_byte() < extent.span.start && syntax::is_declared(*m)).last();
        let scope =
            declared_at.and_then(|name| ancestors(name).find(|&outer| syntax::is_block(outer))).unwrap_or(self.node);
        // In a loop that the variable outlives, what comes before the site comes after it too.
        let outer_loop =
            ancestors(extent.nodes[0]).filter(|&outer| syntax::is_loop(outer) && syntax::contains(scope, outer)).last();
        let later = extent.span.end..scope.end_byte();
        let earlier = outer_loop.map_or(0..0, |outer| outer.start_byte()..extent.span.start);
        let is_read_first = |span: &std::ops::Range<usize>| {
            let first = self.mentions(name).find(|mention| span.contains(&mention.start_byte()));
            first.is_some_and(|first| {
                !syntax::is_overwritten(first, self.file) || syntax::is_conditional(first, self.node, self.file)
            })
        };
        is_read_first(&later)
            || is_read_first(&earlier)
            || self.hidden_mentions(name).iter().any(|offset| later.contains(offset) || earlier.contains(offset))
    }

    /// Why a site is only reported, and not patched.
    pub fn obstacle(&self, extent: &Extent, cut: &Cut, targets: &[&str]) -> Option<String> {
        if self.is_generic_in(extent) {
            let what = if self.file.language == Language::Rust { "generic function" } else { "template" };
            return Some(format!("it is in a {what}"));
        }
        let before = extent.nodes[0].prev_named_sibling().filter(|_| extent.kind == Kind::Loop);
        let is_pragma = |node: Node| {
            matches!(node.kind(), "preproc_call" | "attribute_item") || self.text(node).starts_with("_Pragma")
        };
        let text_before = self.file.text[..extent.span.start].trim_end();
        let follows_macro = extent.kind == Kind::Loop
            && text_before.ends_with(|last: char| last == ')' || last.is_alphanumeric())
            && before.is_some_and(|node| node.has_error());
        if before.is_some_and(is_pragma) || follows_macro {
            return Some("a directive before it needs a loop".to_owned());
        }
        let mut reliance = Reliance { reader: self, extent, cut, seen: FxHashSet::default() };
        let header = &self.file.text[self.node.start_byte()..self.body.start_byte()];
        let defined_type = words(header).find(|word| self.unit.is_type_flag(word));
        let helpers =
            cut.callees.iter().filter_map(|symbol| self.unit.module.subprogram(self.unit.module.function(symbol)?));
        let changed = extent.names().map(|name| self.text(name)).filter(|&name| {
            let is_changed = extent.uses(name, self.file) && extent.assigns(name, self.file);
            let is_target = |target: &&str| words(target).next() == Some(name);
            extent.is_statements()
                && !targets.iter().any(is_target)
                && (is_changed || extent.declares(name, self.file).is_some())
        });
        reliance
            .of_code(&extent.all)
            .or_else(|| defined_type.map(|word| format!("`{word}` may be another type in another build")))
            .or_else(|| helpers.into_iter().find_map(|helper| reliance.of_definition(&helper.name()?, helper)))
            .or_else(|| {
                let name = changed.into_iter().find(|name| self.may_be_read_after(name, extent))?;
                Some(format!("another build may read what it leaves in `{name}`"))
            })
    }
}
