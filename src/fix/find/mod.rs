//! The sites of a unit, each with its code as the compiler has it.
//!
//! The unit is compiled once, with debug info and with no optimization. The syntax tree says which parts of the text a
//! patch may replace ([`extent`]). The instructions whose places are in such a part are cut out as a function ([`cut`]),
//! and debug records name its inputs and its result. So a site's code is what it is in place, with its own scope, its own
//! overloads and its own macros.

mod cut;
mod extent;
mod function;
mod guards;
mod obstacles;
mod signature;
mod targets;
mod tidy;
mod types;
mod unit;

pub(super) use tidy::Tidying;

use super::project::{Language, Origin, Unit};
use super::seen::Barren;
use super::site::{IntType, Site};
use super::source::{SourceFile, Sources, words};
use super::write::Style;
use super::{Finding, Kind, syntax};
use crate::llvm::{Function, Module};
use crate::rewrite::timing::Timing;
use cut::{Cutter, Latitude};
use extent::{Extent, FEWEST_OPERATORS, extents};
use function::FunctionReader;
use rustc_hash::FxHashSet;
use signature::{Cut, Input, Passing};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use tree_sitter::Node;
use unit::UnitReader;

/// The words with which C's meaning may depend on the machine, besides those that end in `L`, `_MAX` or the like.
const UNPORTABLE_C: [&str; 6] = ["sizeof", "long", "char", "union", "memcpy", "reinterpret_cast"];

/// A site, where it stands.
pub(super) struct Located {
    pub file: Arc<SourceFile>,
    pub span: Range<usize>,
    pub site: Site,
    pub function: Enclosing,
    /// The name of its function among the [`Sites::definitions`].
    pub symbol: String,
    /// The symbols of the functions that it calls.
    pub helpers: Vec<String>,
    pub timing: Timing,
    /// Why it is only reported, and not patched.
    pub obstacle: Option<String>,
    pub tidying: Tidying,
    /// Whether its meaning may depend on the machine, by what its text shows.
    pub may_vary: bool,
    pub style: Style,
    /// Whether it does little but call a helper, so that any gain would be the helper's.
    pub is_wrapper: bool,
    /// Whether it is in a loop.
    pub is_hot: bool,
    /// Whether it works on bits, or has a loop or a table.
    pub is_bit_code: bool,
}

/// The function that a site is in.
#[derive(Clone)]
pub(super) struct Enclosing {
    pub name: String,
    pub symbol: String,
    pub span: Range<usize>,
    /// A text that holds the names that are taken.
    pub surroundings: Arc<str>,
    pub has_assertion: bool,
}

#[derive(Default)]
pub(super) struct Sites {
    /// Within a function, larger ones come before those within them.
    pub all: Vec<Located>,
    /// Their code, as text to add to the module.
    pub definitions: String,
    /// The types that a patch may name.
    pub types: Vec<IntType>,
    /// The code that could not be read.
    pub unread: Vec<Finding>,
    /// What to remember if they hold nothing. `None` if some function was not wanted.
    pub barren: Option<Barren>,
}

/// The functions that some unit has read, by their files and their starts. A header's are read once.
pub(super) type Claimed = FxHashSet<(PathBuf, usize)>;

/// The minor version in the `rust-version` of a crate's package.
fn rust_version(unit: &Unit) -> Option<u32> {
    let manifest = unit.unused_manifest().and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
    let stated = manifest.lines().find_map(|line| line.strip_prefix("rust-version"));
    unit.variable("CARGO_PKG_RUST_VERSION").or(stated)?.split(['.', '"']).filter_map(|part| part.parse().ok()).nth(1)
}

/// Debug info names an instance of a generic function with its arguments, as in `swap<u8>`.
fn without_arguments(name: String) -> String {
    name.split_once('<').filter(|_| !name.starts_with("operator")).map_or(name.clone(), |(plain, _)| plain.to_owned())
}

impl FunctionReader<'_> {
    fn style(&self, extent: &Extent) -> Style {
        let unit = &self.unit.origin.unit;
        let has_word = |wanted: &str| {
            words(&self.file.text[self.node.start_byte()..self.body.start_byte()]).any(|word| word == wanted)
        };
        let is_c89 =
            ["-std=c89", "-std=c90", "-std=gnu89", "-std=gnu90", "-ansi"].iter().any(|flag| unit.has_flag(flag))
                || unit.has_flag("-Wdeclaration-after-statement");
        // A `constexpr` function that is one statement may have to stay so, for C++11.
        let is_one_statement = has_word("constexpr") && syntax::children(self.body).len() == 1;
        Style {
            int_bits: self.unit.types.model.int_bits,
            long_bits: self.unit.types.model.long_bits,
            is_one_expression: is_one_statement || (is_c89 && extent.is_statements()),
            is_c89,
            is_const: self.file.language == Language::Rust && has_word("const"),
            rust_version: rust_version(unit).unwrap_or(u32::MAX),
            has_bit_header: self.file.language == Language::Cpp
                && ["-std=c++2", "-std=gnu++2"].iter().any(|flag| unit.has_flag(flag)),
            ..Style::default()
        }
    }

    fn may_vary(&self, extent: &Extent, cut: &Cut, site: &Site) -> bool {
        let text = &self.file.text[extent.span.clone()];
        let variables =
            extent.names().filter_map(|name| self.variable(self.text(name), name.start_byte())?.node("type"));
        let variables: Vec<IntType> = variables.filter_map(types::integer).collect();
        let mut types = site.operands.iter().map(|operand| &operand.ty).chain([&site.result]).chain(&variables);
        if self.file.language == Language::Rust {
            return types.any(|ty| ty.name.ends_with("size"))
                || ["usize::", "isize::", "size_of"].iter().any(|word| text.contains(word));
        }
        let is_exact = |ty: &IntType| {
            let is_standard = ty
                .name
                .trim_start_matches('u')
                .strip_prefix("int")
                .is_some_and(|rest| rest.starts_with(char::is_numeric));
            is_standard
                || ty.name.ends_with("long long")
                || (ty.bits() < self.unit.types.pointer_bits && ty.name != "char")
        };
        let is_unportable = |word: &str| {
            let is_long_literal = word.starts_with(char::is_numeric) && word.to_lowercase().matches('l').count() == 1;
            UNPORTABLE_C.contains(&word)
                || is_long_literal
                || word.contains("size")
                || word.contains("ptr")
                || word.contains("LONG")
                || word.contains("SIZE")
        };
        !types.all(is_exact)
            || words(&text.replace("unsigned char", "").replace("long long", "")).any(is_unportable)
            || !cut.callees.is_empty()
            || cut.body.contains("alloca")
    }

    fn enclosing(&self) -> Enclosing {
        let text = self.text(self.node);
        let hidden = words(text).flat_map(|word| self.unit.macro_words(word));
        let shorts = ["t", "u", "v", "w"]
            .into_iter()
            .filter(|name| self.unit.is_macro(name) || self.unit.types.globals.contains_key(*name));
        let surroundings: Vec<&str> = [text].into_iter().chain(hidden).chain(shorts).collect();
        Enclosing {
            name: self.subprogram.name().map_or_else(|| self.function.name.clone(), without_arguments),
            symbol: self.function.name.clone(),
            span: self.node.byte_range(),
            surroundings: surroundings.join(" ").into(),
            has_assertion: words(text).any(syntax::is_assertion),
        }
    }

    /// Adds an extent as a site, or as two: the one that holds in more builds, and then the one that may gain more.
    fn add_sites(
        &self,
        file: &Arc<SourceFile>,
        function: &Enclosing,
        extent: &Extent,
        sites: &mut Sites,
    ) -> Option<()> {
        let cut = |latitude: Latitude| Cutter::cut(self, extent, latitude);
        let plain = cut(Latitude::default())?;
        let has_constants = extent.names().any(|name| self.is_named_constant(self.text(name)));
        let keeping = has_constants.then(|| cut(Latitude { keeps_constants: true, ..Latitude::default() })).flatten();
        let may_trust = function.has_assertion && extent.all.iter().any(|&node| syntax::is_loop(node));
        let trusting = may_trust.then(|| cut(Latitude { trusts_assertions: true, ..Latitude::default() })).flatten();
        let trusting = trusting.filter(|cut| cut.guards.len() > plain.guards.len());
        if let Some(located) = keeping.and_then(|cut| self.located(file, function, extent, cut, sites.all.len()))
            && located.0.obstacle.is_none()
        {
            sites.add(located);
        }
        for cut in [plain].into_iter().chain(trusting) {
            sites.add(self.located(file, function, extent, cut, sites.all.len())?);
        }
        Some(())
    }

    /// A cut as the site with this number, and its definitions.
    fn located(
        &self,
        file: &Arc<SourceFile>,
        function: &Enclosing,
        extent: &Extent,
        cut: Cut,
        number: usize,
    ) -> Option<(Located, String)> {
        let is_operator = |node: &&Node| node.kind() == "binary_expression";
        let is_simple = !extent.all.iter().any(|&node| syntax::is_loop(node))
            && extent.all.iter().filter(is_operator).count() < FEWEST_OPERATORS;
        let mut site = cut.signature.site(file.text[extent.span.clone()].to_owned())?;
        let symbol = format!("bitsat.site.{number}");
        let [own_code, rest] = cut.definitions(&symbol, self.function)?;
        // One cut that is not valid would cost them all.
        let timing = Timing::of_source(self.unit.module, &self.unit.module.read_function(&own_code).ok()?);
        let inputs: Vec<&Input> = site.targets.iter().map(|target| &cut.signature.inputs[target.operand]).collect();
        let names: Vec<&str> = inputs.iter().map(|input| input.operand.text.as_str()).collect();
        let mut tidying = self.tidying(extent, &names);
        let stores = inputs.iter().any(|input| matches!(input.passing, Passing::InMemory));
        let the_loop = extent
            .all
            .iter()
            .find(|&&node| syntax::is_loop(node))
            .filter(|_| stores && extent.kind == extent::Kind::Loop);
        let tested_first =
            the_loop.filter(|node| node.kind() != "do_statement" && syntax::field(**node, "initializer").is_none());
        site.condition = tested_first
            .and_then(|&node| syntax::field(node, "condition"))
            .map(|test| self.text(syntax::unbracketed(test)).to_owned());
        for (target, Input { operand, passing, .. }) in site.targets.iter_mut().zip(inputs) {
            let is_fresh = matches!(passing, Passing::Unread) && site.condition.is_none();
            let role = tidy::Role { is_fresh, is_only: names.len() == 1 };
            target.delivery = self.delivery(&operand.text, &operand.ty, role, extent, &mut tidying)?;
        }
        let located = Located {
            file: file.clone(),
            span: extent.span.clone(),
            function: function.clone(),
            symbol,
            timing,
            obstacle: self.obstacle(extent, &cut, &names),
            tidying,
            may_vary: self.may_vary(extent, &cut, &site),
            style: self.style(extent),
            is_wrapper: is_simple && !cut.callees.is_empty(),
            is_hot: syntax::ancestors(extent.nodes[0]).any(syntax::is_loop),
            is_bit_code: extent.all.iter().any(|&node| {
                let is_lookup = extent.kind != extent::Kind::Expression && syntax::is_access(node);
                syntax::is_on_bits(node) || syntax::is_loop(node) || is_lookup || self.unit.is_macro(self.text(node))
            }),
            helpers: cut.callees.clone(),
            site,
        };
        Some((located, own_code + &rest))
    }
}

impl Sites {
    fn add(&mut self, (located, definitions): (Located, String)) {
        self.all.push(located);
        self.definitions += &definitions;
    }
}

/// The definition that a compiled function comes from. Where a macro confuses the parser, that is only its block.
fn definition<'f>(
    unit: &UnitReader,
    file: &'f SourceFile,
    function: &Function,
    line: &Range<usize>,
) -> Option<Node<'f>> {
    let subprogram = unit.module.subprogram(function)?;
    let name = subprogram.name()?;
    let is_closure = name.starts_with("{closure") || name == "operator()";
    let plain = name.split('<').next().unwrap_or_default();
    let marks = if is_closure { &["|", "["][..] } else { &[plain][..] };
    let is_named = |node: &Node| {
        let own = syntax::function_name(*node, file);
        if is_closure { !node.kind().starts_with("function") } else { words(own).last() == words(plain).last() }
    };
    let starts =
        marks.iter().flat_map(|mark| file.text[line.clone()].match_indices(mark)).map(|(at, _)| line.start + at);
    let nodes = starts.chain([line.start]).filter_map(|at| file.root().descendant_for_byte_range(at, at + 1));
    let mut enclosing = nodes.filter_map(|node| syntax::ancestors(node).find(|&outer| syntax::is_function(outer)));
    enclosing.find(is_named).or_else(|| {
        let line = file.span_of_line(subprogram.number("scopeLine")? as usize)?;
        let brace = line.start + file.text[line].find('{')?;
        file.root().descendant_for_byte_range(brace, brace + 1)?.parent().filter(|&block| syntax::is_block(block))
    })
}

/// Whether some text has a site that shifts or masks by a number, and does more with bits. In generic code a `<<` or a `|`
/// alone is more often that of a stream or a set.
fn has_bit_code(body: Node, file: &SourceFile) -> bool {
    let is_on_bits = |node: &&Node| syntax::is_on_bits(**node);
    let has_number = |node: &Node| {
        syntax::field(*node, "right").is_some_and(|right| matches!(right.kind(), "number_literal" | "integer_literal"))
    };
    let mut parts = extents(body, file, &|_| None)
        .into_iter()
        .filter(|extent| matches!(extent.kind, extent::Kind::Loop | extent::Kind::Expression));
    parts.any(|extent| {
        let operators: Vec<&Node> = extent.all.iter().filter(is_on_bits).collect();
        if extent.all.iter().any(|node| node.kind() == "string_literal") {
            return false;
        }
        let is_counting =
            extent.kind == extent::Kind::Loop && operators.iter().any(|&node| syntax::operator(*node).ends_with('='));
        is_counting || operators.len() > 2 || (operators.len() > 1 && operators.into_iter().any(has_number))
    })
}

fn unread(file: &Arc<SourceFile>, function: &str, span: Range<usize>, reason: &str) -> Finding {
    Finding { file: file.clone(), function: function.to_owned(), span, kind: Kind::Unread(reason.to_owned()) }
}

/// The templates and generic functions of a file that no unit has compiled, and that have bit code.
pub(super) fn uncompiled(file: &Arc<SourceFile>, claimed: &Claimed) -> Vec<Finding> {
    let functions =
        syntax::descendants_within(file.root(), |node| !syntax::is_function(node) && node.kind() != "declaration");
    let is_unread = |&node: &Node| {
        syntax::is_function(node)
            && syntax::is_generic(node)
            && node.kind().starts_with("function")
            && !claimed.contains(&(file.path.clone(), node.start_byte()))
            && !(file.language == Language::Rust && syntax::is_conditional(node, file.root(), file))
            && syntax::field(node, "body")
                .is_some_and(|body| has_bit_code(body, file) && !is_silenced(file, node, body))
    };
    let reason = "it is generic, and no file of this run uses it";
    functions
        .into_iter()
        .filter(is_unread)
        .map(|node| unread(file, syntax::function_name(node, file), node.byte_range(), reason))
        .collect()
}

fn is_silenced(file: &SourceFile, function: Node, body: Node) -> bool {
    let outermost = function.parent().filter(|outer| outer.kind() == "template_declaration").unwrap_or(function);
    let before = std::iter::successors(Some(outermost), |node| {
        node.prev_named_sibling().filter(|it| it.kind() == "attribute_item")
    });
    let header_end = file.text[..body.start_byte()].trim_end().len();
    file.is_silenced(&(before.last().unwrap_or(outermost).start_byte().min(header_end)..header_end))
}

/// The sites in those of a module's functions that no earlier unit has claimed, and whose files are `wanted`.
pub(super) fn sites(
    module: &Module,
    origin: &Origin,
    sources: &Sources,
    claimed: &mut Claimed,
    is_wanted: &dyn Fn(&SourceFile, &str) -> bool,
) -> Sites {
    let unit = UnitReader::new(module, origin, sources);
    let mut sites = Sites { types: unit.types.usual(), ..Sites::default() };
    let mut functions: Vec<_> = module
        .functions
        .iter()
        .filter_map(|function| Some((function, unit.line_of(module.subprogram(function)?)?)))
        .collect();
    functions.sort_by_key(|(_, (file, line))| (file.path.clone(), line.start));
    let (mut barren, mut wants_all) = (Barren::default(), true);
    for (function, (file, line)) in functions {
        let name = module.subprogram(function).and_then(|subprogram| subprogram.name()).unwrap_or_default();
        let is_made_up = module
            .subprogram(function)
            .and_then(|own| own.field("flags"))
            .is_some_and(|flags| flags.contains("Artificial"));
        let is_wanted = is_wanted(&file, &name);
        wants_all &= is_wanted;
        barren.names.push((file.path.clone(), name.clone()));
        if !is_wanted || is_made_up {
            continue;
        }
        let Some(node) = definition(&unit, &file, function, &line) else {
            let lines: FxHashSet<_> =
                function.values.values().filter_map(|i| module.place(i)).map(|place| place.line).collect();
            // What a macro or a `derive` defines has one line, and no text to patch.
            let is_written_out = lines.len() > 2 && file.language != Language::Rust;
            let works_on_bits =
                function.values.values().any(|i| matches!(i.kind, crate::llvm::Kind::Op(op, _) if op.is_bitwise()));
            if is_written_out
                && works_on_bits
                && !file.is_silenced(&line)
                && claimed.insert((file.path.clone(), line.start))
            {
                sites.unread.push(unread(&file, &name, line, "bitsat cannot parse its text"));
            }
            continue;
        };
        let key = (file.path.clone(), node.start_byte());
        if !claimed.insert(key.clone()) {
            if !barren.claimed.contains(&key) {
                barren.left_to_others.push(key);
            }
            continue;
        }
        barren.claimed.push(key);
        let Some(reader) =
            FunctionReader::new(&unit, &file, node, function).filter(|reader| !is_silenced(&file, node, reader.body))
        else {
            continue;
        };
        let enclosing = reader.enclosing();
        let hidden = |name: &str| unit.is_macro(name).then_some(FEWEST_OPERATORS).or(name.ends_with("_C").then_some(0));
        for extent in extents(reader.body, &file, &hidden).iter().filter(|extent| !file.is_silenced(&extent.span)) {
            // A fault in bitsat costs one site, and not the run.
            if catch_unwind(AssertUnwindSafe(|| reader.add_sites(&file, &enclosing, extent, &mut sites))).is_err() {
                sites.unread.push(unread(&file, &name, extent.span.clone(), "bitsat failed on it, which is a bug"));
            }
        }
    }
    Sites { barren: wants_all.then_some(barren), ..sites }
}
