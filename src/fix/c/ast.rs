//! The syntax tree that clang dumps as JSON, as far as `fix` needs it.

use crate::project::{Origin, tools};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::rc::Rc;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Location {
    pub offset: Option<usize>,
    pub tok_len: usize,
    /// Given only where it differs from that of the location printed before.
    file: Option<String>,
    /// Within a macro: where the token is written, and where the macro is used.
    spelling_loc: Option<Box<Location>>,
    expansion_loc: Option<Box<Location>>,
    /// The real path of its file, if that is one of the user's own.
    #[serde(skip)]
    pub own_file: Option<Rc<PathBuf>>,
}

impl Location {
    /// The place in the text as the user sees it.
    pub fn visible(&self) -> &Location {
        self.expansion_loc.as_deref().unwrap_or(self)
    }

    pub fn is_in_macro(&self) -> bool {
        self.expansion_loc.is_some()
    }

    /// `INT32_MAX` means the same in every configuration, but a macro of the user's may not.
    pub fn is_in_own_macro(&self) -> bool {
        self.spelling_loc.as_ref().is_some_and(|written| written.own_file.is_some())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Extent {
    pub begin: Location,
    pub end: Location,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct TypeText {
    pub qual_type: String,
    pub desugared_qual_type: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Node {
    pub id: String,
    /// Empty for a part that is missing, as in `for (;;)`.
    pub kind: String,
    pub loc: Location,
    pub range: Extent,
    pub name: String,
    pub mangled_name: Option<String>,
    #[serde(rename = "type")]
    pub ty: TypeText,
    pub opcode: String,
    pub cast_kind: String,
    pub value_category: String,
    pub storage_class: String,
    pub is_arrow: bool,
    pub is_bitfield: bool,
    pub is_implicit: bool,
    /// Present if a variable has an initializer.
    pub init: Option<serde::de::IgnoredAny>,
    pub referenced_decl: Option<Box<Node>>,
    /// What a type such as a structure's refers to.
    pub decl: Option<Box<Node>>,
    pub referenced_member_decl: String,
    /// In place of `inner`, for an array with fewer initializers than elements.
    #[serde(rename = "array_filler")]
    array_filler: Vec<Node>,
    pub inner: Vec<Node>,
}

impl Node {
    /// This node and all under it, parents first.
    pub fn descendants(&self) -> Vec<&Node> {
        let mut found = Vec::new();
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            found.push(node);
            pending.extend(node.inner.iter().rev());
        }
        found
    }

    /// The expression without the brackets and the implicit conversions round it.
    pub fn bare(&self) -> &Node {
        match (self.kind.as_str(), &self.inner[..]) {
            ("ParenExpr" | "ImplicitCastExpr", [inner]) => inner.bare(),
            _ => self,
        }
    }

    /// The expression without the brackets round it.
    pub fn unbracketed(&self) -> &Node {
        match (self.kind.as_str(), &self.inner[..]) {
            ("ParenExpr", [inner]) => inner.unbracketed(),
            _ => self,
        }
    }

    /// Whether it is the name of this variable.
    pub fn names(&self, variable: &Node) -> bool {
        self.declaration().is_some_and(|named| named.id == variable.id)
    }

    pub fn mentions(&self, variable: &Node) -> bool {
        self.descendants().iter().any(|node| node.names(variable))
    }

    /// What a plain name refers to.
    pub fn declaration(&self) -> Option<&Node> {
        self.referenced_decl.as_deref()
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.kind.as_str(), "VarDecl" | "ParmVarDecl")
    }

    pub fn is_dereference(&self) -> bool {
        self.kind == "UnaryOperator" && self.opcode == "*"
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind.as_str(), "ForStmt" | "WhileStmt" | "DoStmt" | "CXXForRangeStmt")
    }

    /// What an assignment, a `++` or a `--` changes.
    pub fn assigned(&self) -> Option<&Node> {
        let assigns = self.kind == "CompoundAssignOperator" || matches!(self.opcode.as_str(), "=" | "++" | "--");
        self.inner.first().filter(|_| assigns).map(Node::bare)
    }
}

/// Gives each location its file, by going through them in the order in which clang printed them.
struct Files<'a> {
    origin: &'a Origin,
    known: FxHashMap<String, Option<Rc<PathBuf>>>,
    current: Option<Rc<PathBuf>>,
}

impl Files<'_> {
    fn locate(&mut self, location: &mut Location) {
        for inner in [&mut location.spelling_loc, &mut location.expansion_loc].into_iter().flatten() {
            self.locate(inner);
        }
        if let Some(name) = location.file.take() {
            let resolve = |name: &String| self.origin.own_file(Path::new(name)).map(Rc::new);
            self.current = self.known.entry(name).or_insert_with_key(resolve).clone();
        }
        location.own_file = self.current.clone();
    }

    fn visit(&mut self, node: &mut Node) {
        self.locate(&mut node.loc);
        self.locate(&mut node.range.begin);
        self.locate(&mut node.range.end);
        node.inner.append(&mut node.array_filler);
        for child in &mut node.inner {
            self.visit(child);
        }
    }
}

pub(super) fn dump(origin: &Origin) -> Result<Node, String> {
    let mut command = origin.unit.command(origin.platform)?;
    // The same level as for the proof, since a level defines macros.
    command.args(["-O2", "-w", "-fsyntax-only", "-Xclang", "-ast-dump=json"]).arg(tools::operand(&origin.unit.file));
    let json = tools::output(&mut command)?;
    let mut reader = serde_json::Deserializer::from_str(&json);
    reader.disable_recursion_limit();
    let mut root =
        Node::deserialize(&mut reader).map_err(|error| format!("cannot read clang's syntax tree: {error}"))?;
    Files { origin, known: FxHashMap::default(), current: None }.visit(&mut root);
    Ok(root)
}
