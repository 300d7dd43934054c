//! The types of variables and expressions, from debug info. A wrong one only costs a patch, which is then not proved.

use crate::fix::project::Language;
use crate::fix::site::{Field, IntType};
use crate::fix::source::SourceFile;
use crate::fix::syntax::{self, children, field, operator};
use crate::fix::write::Model;
use crate::ir::Width;
use crate::llvm::{DebugNode, Module};
use rustc_hash::FxHashMap;
use std::ops::Range;
use tree_sitter::Node;

const EXACT_BITS: [u32; 4] = [8, 16, 32, 64];
const PLAIN_NAMES: [&str; 12] = [
    "unsigned char",
    "signed char",
    "unsigned short",
    "short",
    "unsigned",
    "int",
    "unsigned long long",
    "long long",
    "unsigned __int128",
    "__int128",
    // Only where `int` is short do these have a width of their own.
    "unsigned long",
    "long",
];

fn tag<'m>(node: DebugNode<'m>) -> &'m str {
    node.field("tag").unwrap_or_default().trim_start_matches("DW_TAG_")
}

/// A type without its `typedef`s, its `const` and its reference.
pub(super) fn underlying(ty: DebugNode) -> Option<DebugNode> {
    let is_transparent = |&node: &DebugNode| {
        matches!(
            tag(node),
            "typedef" | "const_type" | "restrict_type" | "member" | "reference_type" | "enumeration_type"
        )
    };
    ty.chain("baseType").find(|node| !is_transparent(node))
}

/// `None` for all that is no plain integer, and for a `volatile` one.
pub(super) fn integer(ty: DebugNode) -> Option<IntType> {
    let basic = underlying(ty).filter(|basic| basic.kind() == "DIBasicType")?;
    let (bits, is_signed) = match basic.field("encoding")?.trim_start_matches("DW_ATE_") {
        "boolean" => (1, false),
        "signed" | "signed_char" => (basic.number("size")?, true),
        "unsigned" | "unsigned_char" => (basic.number("size")?, false),
        _ => return None,
    };
    let name = ty.chain("baseType").find(|&node| tag(node) == "typedef").unwrap_or(basic).name()?;
    let name = if name == "unsigned int" { "unsigned".to_owned() } else { name };
    Some(IntType { name, width: Width::new(bits.try_into().ok()?)?, is_signed })
}

/// The integer that Rust's `char` is read as.
pub(super) fn of_character(ty: DebugNode) -> Option<IntType> {
    let is_character = underlying(ty)?.field("encoding") == Some("DW_ATE_UTF") && ty.name()? == "char";
    is_character.then(|| IntType::new("u32", 32, false))
}

/// What a pointer points to.
pub(super) fn pointee(ty: DebugNode) -> Option<DebugNode> {
    underlying(ty).filter(|&pointer| tag(pointer) == "pointer_type")?.node("baseType")
}

fn members(record: DebugNode) -> Vec<DebugNode> {
    let elements = underlying(record).map_or(Vec::new(), |record| record.list("elements"));
    elements.into_iter().flatten().filter(|&member| matches!(tag(member), "member" | "inheritance")).collect()
}

/// Rust calls the fields of a tuple `__0`, `__1` and so on.
fn member_name(member: DebugNode) -> Option<String> {
    let name = member.name()?;
    Some(name.strip_prefix("__").filter(|rest| rest.parse::<u8>().is_ok()).map_or(name.clone(), str::to_owned))
}

fn member<'m>(record: DebugNode<'m>, name: &str) -> Option<DebugNode<'m>> {
    let record = pointee(record).unwrap_or(record);
    members(record).into_iter().find_map(|own| match member_name(own) {
        Some(own_name) => (own_name == name).then_some(own),
        None => member(own.node("baseType")?, name),
    })
}

fn array_element(array: DebugNode) -> Option<DebugNode> {
    underlying(array).filter(|&array| tag(array) == "array_type")?.node("baseType")
}

/// Of an array, a pointer, a slice or a `Vec`.
fn element(sequence: DebugNode, language: Language) -> Option<DebugNode> {
    let behind = pointee(sequence);
    if language != Language::Rust {
        return array_element(sequence).or(behind);
    }
    let sequence = behind.unwrap_or(sequence);
    let of_vector = || underlying(sequence)?.list("templateParams").first()?.as_ref()?.node("type");
    array_element(sequence).or_else(|| pointee(member(sequence, "data_ptr")?)).or_else(of_vector)
}

/// The integer that Rust's `[u8; N]` is the bytes of.
pub(super) fn of_bytes(array: DebugNode) -> Option<IntType> {
    let bits = underlying(array)?.number("size").filter(|bits| matches!(bits, 16 | 32 | 64 | 128))? as u32;
    (integer(array_element(array)?)?.name == "u8").then(|| IntType::new(format!("u{bits}"), bits, false))
}

/// The fields of a struct or a tuple of integers, each with its offset in bytes.
pub(super) fn record(ty: DebugNode) -> Option<Vec<(Field, u64)>> {
    let is_struct = underlying(ty).is_some_and(|record| tag(record) == "structure_type");
    let with_offset = |member: DebugNode| {
        let is_whole = member.field("flags").is_none_or(|flags| !flags.contains("BitField"));
        let field = Field { name: member_name(member)?, ty: integer(member).filter(|_| is_whole)? };
        Some((field, member.number("offset").unwrap_or(0) / 8))
    };
    members(ty)
        .into_iter()
        .map(with_offset)
        .collect::<Option<Vec<_>>>()
        .filter(|fields| is_struct && !fields.is_empty())
}

/// The way to the integer that some bits of a variable are, such as `.low` or `[2]`.
pub(super) fn path_to(ty: DebugNode, bits: Range<u64>) -> Option<(String, IntType)> {
    if let Some(integer) = integer(ty) {
        return (bits.start == 0 && underlying(ty)?.number("size")? == bits.end).then(|| (String::new(), integer));
    }
    let (step, part, start) = match array_element(ty) {
        Some(element) => {
            let size = underlying(element)?.number("size").filter(|&size| size > 0)?;
            (format!("[{}]", bits.start / size), element, bits.start / size * size)
        }
        None => {
            let start = |member: &DebugNode| member.number("offset").unwrap_or(0);
            let member = members(ty).into_iter().filter(|member| start(member) <= bits.start).max_by_key(start)?;
            (format!(".{}", member_name(member)?), member, start(&member))
        }
    };
    let (rest, integer) = path_to(part, bits.start - start..bits.end - start)?;
    Some((step + &rest, integer))
}

/// The types of one unit.
pub(super) struct Types<'m> {
    language: Language,
    pub model: Model,
    pub pointer_bits: u32,
    /// Each `typedef`, by name.
    aliases: FxHashMap<String, DebugNode<'m>>,
    /// Each variable outside a function, by name.
    pub globals: FxHashMap<String, DebugNode<'m>>,
}

impl<'m> Types<'m> {
    pub fn of(module: &'m Module, language: Language) -> Types<'m> {
        let pointer_bits = module.layout().address_width().map_or(16, |width| width.bits());
        let is_windows = module.triple.is_some_and(|triple| triple.contains("windows"));
        let long_bits = if pointer_bits == 64 && !is_windows { 64 } else { 32 };
        let model = Model { int_bits: if pointer_bits == 16 { 16 } else { 32 }, long_bits };
        let by_name = |is_wanted: &dyn Fn(DebugNode) -> bool| {
            let mut nodes: Vec<DebugNode> = module.debug_nodes().filter(|&node| is_wanted(node)).collect();
            nodes.sort_by_key(|node| (node.id.len(), node.id));
            nodes.into_iter().rev().filter_map(|node| Some((node.name()?, node))).collect()
        };
        let aliases = by_name(&|node| tag(node) == "typedef");
        let globals = by_name(&|node| node.kind() == "DIGlobalVariable");
        Types { language, model, pointer_bits, aliases, globals }
    }

    pub fn is_alias(&self, name: &str) -> bool {
        self.aliases.contains_key(name)
    }

    /// The integer type that a text names.
    pub fn named(&self, text: &str) -> Option<IntType> {
        let name = text.trim_start_matches("const ").trim_start_matches("std::");
        if self.language == Language::Rust {
            let bits = name
                .strip_prefix(['u', 'i'])
                .and_then(|rest| rest.parse().ok().or((rest == "size").then_some(self.pointer_bits)));
            let bits = if name == "bool" { 1 } else { bits.filter(|bits| matches!(bits, 8 | 16 | 32 | 64 | 128))? };
            return Some(IntType::new(name, bits, name.starts_with('i')));
        }
        if let Some(&alias) = self.aliases.get(name) {
            return integer(alias);
        }
        let plain = name.trim_end_matches(" int");
        let bits = match plain.trim_start_matches("unsigned ").trim_start_matches("signed ") {
            "_Bool" | "bool" => 1,
            "char" => 8,
            "short" => 16,
            "int" | "unsigned" | "signed" => self.model.int_bits,
            "long" => self.model.long_bits,
            "long long" => 64,
            "__int128" => 128,
            exact => exact
                .trim_start_matches('u')
                .strip_prefix("int")?
                .strip_suffix("_t")?
                .parse()
                .ok()
                .filter(|bits| EXACT_BITS.contains(bits))?,
        };
        Some(IntType::new(plain, bits, bits > 1 && !plain.starts_with('u')))
    }

    /// The best of the [usual](Self::usual) types with this width and sign.
    pub fn usual_of(&self, width: Width, is_signed: bool) -> Option<IntType> {
        self.usual().into_iter().find(|usual| usual.width == width && usual.is_signed == is_signed)
    }

    /// The types that a patch may name without declaring or including anything, best first.
    pub fn usual(&self) -> Vec<IntType> {
        if self.language == Language::Rust {
            let names = [8, 16, 32, 64, 128].into_iter().flat_map(|bits| [format!("u{bits}"), format!("i{bits}")]);
            return names.filter_map(|name| self.named(&name)).collect();
        }
        let exact: Vec<String> =
            EXACT_BITS.iter().flat_map(|bits| [format!("uint{bits}_t"), format!("int{bits}_t")]).collect();
        // Debug info has only the types that are used. A system header that has one of these has them all.
        let is_from_header = |name: &String| {
            self.aliases.get(name).and_then(|alias| alias.file()).is_some_and(|file| file.is_absolute())
        };
        let has_all = exact.iter().any(is_from_header);
        let exact = exact.iter().filter(|name| has_all || self.is_alias(name)).map(String::as_str);
        exact.chain(PLAIN_NAMES).filter_map(|name| self.named(name)).collect()
    }

    /// Of a name, or of a field or an element that is reached from one.
    pub fn of_place(
        &self,
        node: Node,
        file: &SourceFile,
        variable: &dyn Fn(&str) -> Option<DebugNode<'m>>,
    ) -> Option<DebugNode<'m>> {
        let node = syntax::unbracketed(node);
        let inner = || self.of_place(*children(node).first()?, file, variable);
        match node.kind() {
            "field_expression" => member(inner()?, file.of(field(node, "field")?)),
            "subscript_expression" | "index_expression" => element(inner()?, self.language),
            "pointer_expression" | "unary_expression" => pointee(inner()?),
            _ => {
                let name = file.of(node);
                let own = variable(name).and_then(|variable| variable.node("type"));
                let of_object = || member(variable("this")?.node("type")?, name);
                own.or_else(of_object).or_else(|| self.globals.get(name)?.node("type"))
            }
        }
    }

    fn of_literal(&self, text: &str) -> Option<IntType> {
        if self.language == Language::Rust {
            return if text.starts_with("b'") {
                self.named("u8")
            } else {
                self.named(&text[text.rfind(['u', 'i'])?..])
            };
        }
        let text = text.to_ascii_lowercase().replace('\'', "");
        let digits = text.trim_end_matches(['u', 'l']);
        let value = digits.strip_prefix("0x").map_or(digits.parse().ok(), |hex| u128::from_str_radix(hex, 16).ok());
        let suffix = &text[digits.len()..];
        let sizes = ["int", "long", "long long"].into_iter().skip(suffix.matches('l').count());
        let names = sizes.flat_map(|size| [size.to_owned(), format!("unsigned {size}")]);
        let is_allowed = |ty: &IntType| {
            if ty.is_signed { !suffix.contains('u') } else { suffix.contains('u') || digits.starts_with('0') }
        };
        let holds = |ty: &IntType| value.unwrap_or(0) <= ty.width.mask() >> u32::from(ty.is_signed);
        names.filter_map(|name| self.named(&name)).find(|ty| is_allowed(ty) && holds(ty))
    }

    /// Of an expression of integer logic.
    pub fn of_expression(
        &self,
        node: Node,
        file: &SourceFile,
        variable: &dyn Fn(&str) -> Option<DebugNode<'m>>,
    ) -> Option<IntType> {
        let node = syntax::unbracketed(node);
        let of = |node: Node| self.of_expression(node, file, variable);
        let is_rust = self.language == Language::Rust;
        let promoted = |ty: IntType| if is_rust { ty } else { self.model.promoted(&ty) };
        let common = |a: Node, b: Node| match (of(a), of(b)) {
            (Some(a), Some(b)) if !is_rust => Some(self.model.common(&a, &b)),
            (a, b) => a.or(b).map(promoted),
        };
        let truth = || self.named(if self.language == Language::C { "int" } else { "bool" });
        if let Some((ty, _)) = syntax::cast(node, file) {
            return self.named(ty);
        }
        if let Some((name, receiver)) = syntax::integer_method(node, file) {
            return if name.ends_with("_ones") || name.ends_with("_zeros") { self.named("u32") } else { of(receiver) };
        }
        match (node.kind(), operator(node), &children(node)[..]) {
            ("binary_expression", "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||", _) => truth(),
            ("binary_expression", "<<" | ">>", &[left, _]) => of(left).map(promoted),
            ("binary_expression", _, &[left, right]) | ("conditional_expression", _, &[_, left, right]) => {
                common(left, right)
            }
            ("unary_expression", "!", _) if !is_rust => truth(),
            ("unary_expression", "-" | "+" | "~" | "!", &[operand]) => of(operand).map(promoted),
            ("call_expression", _, &[callee, _]) => match file.of(callee).strip_prefix("__builtin_bswap") {
                Some(bits) => self.named(&format!("uint{bits}_t")),
                None => self.named("int"),
            },
            _ if syntax::is_literal(node) => self.of_literal(file.of(node)),
            _ => integer(self.of_place(node, file, variable)?),
        }
    }
}
