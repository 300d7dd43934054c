//! Debug metadata: where an instruction comes from, and which source variable holds a value.

use super::debug_info::Entry;
use super::lexer::{tokens, unescape};
use super::{Function, Instruction, Module};
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// The most links that are followed from one node, so that a cycle of them ends.
const MAX_LINKS: usize = 256;

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// From 1, or 0 if it is not known.
    pub column: u32,
    /// The call that this code was inlined at.
    pub inlined_at: Option<Box<Place>>,
}

/// A node such as `!DILocalVariable(name: "x", type: !7)`.
#[derive(Clone, Copy)]
pub struct DebugNode<'m> {
    module: &'m Module<'m>,
    /// As in `!12`.
    pub id: &'m str,
    entry: &'m Entry<'m>,
}

impl<'m> DebugNode<'m> {
    /// As in `DILocalVariable`.
    pub fn kind(self) -> &'m str {
        self.entry.kind
    }

    pub fn field(self, name: &str) -> Option<&'m str> {
        self.entry.fields.iter().find(|(own, _)| *own == name).map(|&(_, value)| value)
    }

    pub fn number(self, name: &str) -> Option<u64> {
        self.field(name)?.parse().ok()
    }

    fn bytes(self, name: &str) -> Option<Vec<u8>> {
        Some(unescape(self.field(name)?.trim_matches('"')))
    }

    pub fn name(self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes("name")?).into_owned())
    }

    /// The node that a field refers to.
    pub fn node(self, name: &str) -> Option<DebugNode<'m>> {
        self.module.debug_node(self.field(name)?)
    }

    /// The members of the tuple that a field refers to. `None` stands for `null`.
    pub fn list(self, name: &str) -> Vec<Option<DebugNode<'m>>> {
        let members = self.field(name).map_or(&[][..], |tuple| self.module.tuples.members(tuple));
        members.iter().map(|member| self.module.debug_node(member)).collect()
    }

    /// This node, the one that its field refers to, and so on.
    pub fn chain(self, field: &'static str) -> impl Iterator<Item = DebugNode<'m>> {
        std::iter::successors(Some(self), move |node| node.node(field)).take(MAX_LINKS)
    }

    /// The file of this node or of its scope, as the compiler was told it.
    pub fn file(self) -> Option<PathBuf> {
        let file = self.chain("scope").find_map(|scope| scope.node("file"))?;
        Some(OsString::from_vec(file.bytes("filename")?).into())
    }

    /// The function that a variable or a location is in.
    pub fn subprogram(self) -> Option<DebugNode<'m>> {
        self.chain("scope").find(|scope| scope.kind() == "DISubprogram")
    }

    fn place(self) -> Option<Place> {
        // Line 0 marks code that belongs to no line.
        let line = self.number("line").filter(|&line| line > 0)? as u32;
        let file = self.file()?.to_string_lossy().into_owned();
        Some(Place { file, line, column: self.number("column").unwrap_or(0) as u32, inlined_at: None })
    }
}

/// What a debug record says: from here on, its operand is the value or the address of a variable.
#[derive(Clone)]
pub struct Binding<'m> {
    pub variable: DebugNode<'m>,
    pub is_address: bool,
    /// The bits of the variable that the operand gives, if not all.
    pub fragment: Option<Range<u64>>,
}

impl<'a> Module<'a> {
    pub fn debug_node(&self, name: &str) -> Option<DebugNode<'_>> {
        let (id, entry) = self.debug.entries.get_key_value(name)?;
        Some(DebugNode { module: self, id, entry })
    }

    /// In no order.
    pub fn debug_nodes(&self) -> impl Iterator<Item = DebugNode<'_>> {
        self.debug.entries.iter().map(|(id, entry)| DebugNode { module: self, id, entry })
    }

    pub fn subprogram(&self, function: &Function) -> Option<DebugNode<'_>> {
        let header = tokens(&self.text_of(function)[function.span.start..function.body_start]);
        self.debug_node(header.skip_while(|token| token.text != "!dbg").nth(1)?.text)
    }

    /// The source line that an instruction's debug info names.
    pub fn place(&self, instruction: &Instruction) -> Option<Place> {
        let location = self.debug_node(instruction.location.as_ref()?)?;
        let places: Vec<Place> = location.chain("inlinedAt").map_while(DebugNode::place).collect();
        places.into_iter().rev().reduce(|caller, callee| Place { inlined_at: Some(Box::new(caller)), ..callee })
    }

    /// `None` for a record whose variable is computed from its operand.
    pub fn binding(&self, function: &Function, record: &Instruction) -> Option<Binding<'_>> {
        let words: Vec<&str> = tokens(&self.text_of(function)[record.span.clone()]).map(|token| token.text).collect();
        let variable = words.iter().filter_map(|word| self.debug_node(word)).find(|n| n.kind() == "DILocalVariable")?;
        let expression = words.iter().position(|&word| word == "!DIExpression")?;
        let fragment = match words[expression + 1..] {
            ["(", ")", ..] => None,
            ["(", "DW_OP_LLVM_fragment", ",", start, ",", length, ")", ..] => {
                let start: u64 = start.parse().ok()?;
                Some(start..start + length.parse::<u64>().ok()?)
            }
            _ => return None,
        };
        Some(Binding { variable, is_address: words.iter().any(|word| word.ends_with("declare")), fragment })
    }
}
