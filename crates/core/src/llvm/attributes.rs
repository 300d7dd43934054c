//! Attributes of functions, parameters and results, and the metadata that says the same of an instruction.

use super::catalog::{self, Treatment};
use super::constant::word_starts_value;
use super::cursor::Cursor;
use super::lexer::Token;
use super::opcode::is_opcode;
use super::type_reader::Types;
use super::types::{Type, starts_type};
use crate::ir::{Constraints, Interval, Width};
use crate::text::Result;
use rustc_hash::FxHashMap;

/// The places that `memory(...)` may name, and that only a call can reach.
pub const HIDDEN_PLACES: [&str; 4] = ["inaccessiblemem", "errnomem", "target_mem0", "target_mem1"];

/// An attribute's name, without its arguments.
pub fn attribute_name(attribute: &str) -> &str {
    attribute.split(['(', ' ']).next().unwrap_or(attribute)
}

/// Whether an attribute is a calling convention, on which a call and its callee must agree.
pub fn is_convention(attribute: &str) -> bool {
    let name = attribute_name(attribute);
    name.ends_with("cc") || name == "amdgpu_kernel"
}

/// Whether an attribute says where a value is passed, as a calling convention does.
fn is_abi(attribute: &str) -> bool {
    is_convention(attribute) || catalog::of_attribute(attribute_name(attribute)) == Treatment::Abi
}

/// Whether an attribute is a promise that a refinement keeps if its source does, and that is checked of neither.
pub fn is_inherited(attribute: &str) -> bool {
    catalog::of_attribute(attribute_name(attribute)) == Treatment::Inherited
}

/// Whether memory may be read, and whether it may be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub reads: bool,
    pub writes: bool,
}

impl Default for Access {
    fn default() -> Access {
        Access { reads: true, writes: true }
    }
}

impl Access {
    pub const NONE: Access = Access { reads: false, writes: false };
    pub const READ: Access = Access { reads: true, writes: false };
    pub const WRITE: Access = Access { reads: false, writes: true };

    fn named(word: &str) -> Option<Access> {
        match word {
            "none" | "readnone" => Some(Access::NONE),
            "read" | "readonly" => Some(Access::READ),
            "write" | "writeonly" => Some(Access::WRITE),
            "readwrite" => Some(Access::default()),
            _ => None,
        }
    }

    /// What both allow.
    pub fn and(self, other: Access) -> Access {
        Access { reads: self.reads && other.reads, writes: self.writes && other.writes }
    }

    pub fn includes(self, other: Access) -> bool {
        self.and(other) == other
    }

    /// What either allows.
    pub fn or(self, other: Access) -> Access {
        Access { reads: self.reads || other.reads, writes: self.writes || other.writes }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    pub noundef: bool,
    /// The value, or each lane, is poison unless every list has an interval that holds it.
    pub ranges: Vec<Vec<Interval>>,
    pub nonnull: bool,
    /// Of a pointer, in bytes.
    pub alignment: Option<u64>,
    pub dereferenceable: u64,
    /// What is done to memory through this pointer; for a function, through any of its pointer arguments.
    pub argument_memory: Access,
    /// What a function does to the rest of memory.
    pub other_memory: Access,
    /// What a function does to each of [`HIDDEN_PLACES`].
    pub hidden_memory: [Access; HIDDEN_PLACES.len()],
    pub processor: Processor,
    pub is_optnone: bool,
    /// Every other attribute that is not harmless, as text.
    pub others: Vec<String>,
}

/// A function's `target-cpu` and `target-features`. Each is empty if it is not stated.
#[derive(Clone, Debug, Default, Eq)]
pub struct Processor {
    pub name: String,
    pub features: String,
}

/// What a function is compiled for does not change what it means.
impl PartialEq for Processor {
    fn eq(&self, _: &Processor) -> bool {
        true
    }
}

impl Attributes {
    pub fn has(&self, word: &str) -> bool {
        self.others.iter().any(|other| other == word)
    }

    /// The calling convention, which is written among the attributes of a result. `None` for the default.
    pub fn convention(&self) -> Option<&str> {
        self.others.iter().map(String::as_str).find(|&other| is_convention(other) && other != "ccc")
    }

    /// The names of those that say where a value is passed.
    pub fn abi(&self) -> Vec<&str> {
        let others = self.others.iter().filter(|&other| is_abi(other) && other != "ccc");
        let mut names: Vec<&str> = others.map(|other| other.split('(').next().unwrap_or(other)).collect();
        names.sort_unstable();
        names
    }

    fn limit_hidden_memory(&mut self, allowed: [Access; HIDDEN_PLACES.len()]) {
        for (own, allowed) in self.hidden_memory.iter_mut().zip(allowed) {
            *own = own.and(allowed);
        }
    }

    /// One interval round each list of ranges. It is what is promised, or less.
    pub fn hull(&self) -> Constraints {
        // A list is in signed order and only its last interval may wrap.
        let hull = |list: &Vec<Interval>| Some(Interval { low: list.first()?.low, high: list.last()?.high });
        Constraints { ranges: self.ranges.iter().filter_map(hull).collect(), ..Constraints::default() }
    }

    /// Adds all that `other` promises.
    pub fn extend(&mut self, other: &Attributes) {
        self.noundef |= other.noundef;
        self.nonnull |= other.nonnull;
        self.is_optnone |= other.is_optnone;
        if !other.processor.name.is_empty() {
            self.processor.name.clone_from(&other.processor.name);
        }
        if !other.processor.features.is_empty() {
            self.processor.features.clone_from(&other.processor.features);
        }
        self.alignment = self.alignment.max(other.alignment);
        self.dereferenceable = self.dereferenceable.max(other.dereferenceable);
        self.argument_memory = self.argument_memory.and(other.argument_memory);
        self.other_memory = self.other_memory.and(other.other_memory);
        self.limit_hidden_memory(other.hidden_memory);
        for list in &other.ranges {
            if !self.ranges.contains(list) {
                self.ranges.push(list.clone());
            }
        }
        for word in &other.others {
            if !self.has(word) {
                self.others.push(word.clone());
            }
        }
    }

    /// Takes in the inside of `memory(...)`. `None` if it is not understood.
    fn limit_memory(&mut self, mut inside: Cursor) -> Option<()> {
        let mut unlisted = Access::NONE;
        let mut arguments = None;
        let mut hidden = [None; HIDDEN_PLACES.len()];
        while !inside.is_done() {
            let location = inside.token()?.label();
            if location.is_some() {
                inside.skip();
            }
            let access = Access::named(inside.next("").ok()?.text)?;
            match location {
                None => unlisted = access,
                Some("argmem") => arguments = Some(access),
                Some(place) => hidden[HIDDEN_PLACES.iter().position(|&known| known == place)?] = Some(access),
            }
            inside.eat(",");
        }
        self.argument_memory = self.argument_memory.and(arguments.unwrap_or(unlisted));
        self.other_memory = self.other_memory.and(unlisted);
        self.limit_hidden_memory(hidden.map(|listed| listed.unwrap_or(unlisted)));
        Some(())
    }
}

/// The attribute groups of a module, by names such as `#0`.
pub(super) type Groups<'a> = FxHashMap<&'a str, Attributes>;

/// Where a list of attributes stands, which says what ends it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    /// Before the type of a result.
    Result,
    /// Between a parameter's type and its name or value.
    Parameter,
    /// After the parameters of a function or a call, or in a group.
    Function,
}

impl Position {
    fn ends_at(self, token: &Token) -> bool {
        if token.text.starts_with('"') {
            return token.label().is_some();
        }
        if token.text.starts_with('#') {
            return self != Position::Function || token.text.starts_with("#dbg_");
        }
        if !token.is_word() {
            return true;
        }
        match self {
            Position::Result => starts_type(token),
            Position::Parameter => word_starts_value(token.text),
            Position::Function => {
                is_opcode(token.text)
                    || matches!(token.text, "to" | "personality" | "prefix" | "prologue" | "uselistorder")
            }
        }
    }
}

/// The intervals that pairs of bounds give, each from the first up to before the second.
pub(super) fn intervals(width: Width, bounds: &[u128]) -> Vec<Interval> {
    let pairs = bounds.chunks_exact(2).filter(|pair| pair[0] != pair[1]);
    pairs.map(|pair| Interval::until(width, pair[0], pair[1])).collect()
}

impl Types<'_> {
    /// Reads the inside of `range(...)`. `None` if its integers are too wide.
    fn range(&self, mut inside: Cursor) -> Result<Option<Vec<Interval>>> {
        let ty = self.read(&mut inside)?;
        let bounds = inside.list(|cursor| self.constant(cursor, ty.clone()))?;
        Ok(match (ty.width(), &bounds[..]) {
            (Some(width), [low, end]) => low.int().zip(end.int()).map(|(low, end)| intervals(width, &[low, end])),
            _ => None,
        })
    }

    /// Takes in the attribute `word`, with what follows it. Returns whether it is understood.
    fn attribute(&self, word: &str, cursor: &mut Cursor, position: Position, into: &mut Attributes) -> Result<bool> {
        let mut arguments = cursor.try_bracketed("(");
        if cursor.eat("=") || matches!(word, "section" | "partition" | "gc" | "cc") {
            let value = cursor.peek().trim_matches('"');
            match word {
                "\"target-cpu\"" => into.processor.name = value.to_owned(),
                "\"target-features\"" => into.processor.features = value.to_owned(),
                _ => {}
            }
            cursor.skip();
        }
        match (word, &mut arguments) {
            ("noundef", None) => into.noundef = true,
            ("optnone", None) => into.is_optnone = true,
            ("nonnull", None) => into.nonnull = true,
            ("align", inside) => {
                let bytes = match inside {
                    Some(inside) => inside.number()?,
                    None => cursor.number()?,
                };
                if !bytes.is_power_of_two() {
                    return Err(cursor.expected("an alignment that is a power of two before this"));
                }
                // A function's own alignment is where its code is put.
                into.alignment = if position == Position::Function { None } else { Some(bytes) };
            }
            ("dereferenceable", Some(inside)) => into.dereferenceable = inside.number()?,
            ("range", Some(inside)) => match self.range(*inside)? {
                Some(list) => into.ranges.push(list),
                None => return Ok(false),
            },
            ("memory", Some(inside)) => return Ok(into.limit_memory(*inside).is_some()),
            ("argmemonly", None) => {
                into.other_memory = Access::NONE;
                into.limit_hidden_memory([Access::NONE; HIDDEN_PLACES.len()]);
            }
            ("readnone" | "readonly" | "writeonly", None) => {
                let access = Access::named(word).unwrap_or_default();
                into.argument_memory = into.argument_memory.and(access);
                if position == Position::Function {
                    into.other_memory = into.other_memory.and(access);
                    into.limit_hidden_memory([access; HIDDEN_PLACES.len()]);
                }
            }
            // LLVM reads this as the attribute that took its place.
            ("\"null-pointer-is-valid\"", _) => into.others.push("null_pointer_is_valid".into()),
            _ => return Ok(catalog::of_attribute(word) == Treatment::Harmless),
        }
        Ok(true)
    }

    pub(super) fn attributes(&self, cursor: &mut Cursor, position: Position, groups: &Groups) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        while let Some(token) = cursor.token().filter(|token| !position.ends_at(token)) {
            let start = *cursor;
            cursor.skip();
            if token.text.starts_with('#') {
                // LLVM takes a group that is never defined for an empty one.
                attributes.extend(groups.get(token.text).unwrap_or(&Attributes::default()));
            } else if !self.attribute(token.text, cursor, position, &mut attributes)? {
                attributes.others.push(cursor.text_since(&start));
            }
        }
        Ok(attributes)
    }

    /// Reads a type and the attributes after it.
    pub(super) fn parameter(&self, cursor: &mut Cursor, groups: &Groups) -> Result<(Type, Attributes)> {
        Ok((self.read(cursor)?, self.attributes(cursor, Position::Parameter, groups)?))
    }
}
