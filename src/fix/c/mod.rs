//! The sites of C and C++ files, from clang's syntax tree.

mod ast;
mod body;
mod expressions;
mod loops;
mod sites;
mod types;
mod variables;

use super::site::{Function, SourceFile};
use crate::project::Origin;
use ast::Node;
use rustc_hash::{FxHashMap, FxHashSet};
use sites::Finder;
use std::collections::BTreeMap;
use std::path::PathBuf;
use types::Types;

/// What is known of a whole unit.
struct Program<'a> {
    types: Types,
    /// Each variable's declaration, by its id.
    variables: FxHashMap<&'a str, &'a Node>,
    /// How many times each declaration is named.
    mentions: FxHashMap<&'a str, usize>,
    bit_fields: FxHashSet<&'a str>,
    /// Each structure's definition, by its id, its tag and its `typedef` names.
    records: FxHashMap<&'a str, &'a Node>,
}

struct Collector<'a> {
    program: Program<'a>,
    files: BTreeMap<PathBuf, Result<SourceFile, String>>,
}

/// The unit's own files, each with the functions that it defines, or with the reason that it cannot be read.
pub(super) fn files(origin: &Origin) -> Result<Vec<Result<SourceFile, String>>, String> {
    let root = ast::dump(origin)?;
    let mut program = Program {
        types: Types::of(origin)?,
        variables: FxHashMap::default(),
        mentions: FxHashMap::default(),
        bit_fields: FxHashSet::default(),
        records: FxHashMap::default(),
    };
    for node in root.descendants() {
        if node.is_variable() {
            program.variables.insert(&node.id, node);
        } else if node.is_bitfield {
            program.bit_fields.insert(&node.id);
        } else if node.inner.iter().any(|member| member.kind == "FieldDecl") {
            program.records.extend([(node.id.as_str(), node), (node.name.as_str(), node)]);
        } else if node.kind == "TypedefDecl" {
            let named =
                node.descendants().into_iter().find_map(|ty| program.records.get(ty.decl.as_ref()?.id.as_str()));
            if let Some(&record) = named {
                program.records.insert(&node.name, record);
            }
        } else if let Some(declaration) = node.declaration() {
            *program.mentions.entry(&declaration.id).or_default() += 1;
        }
    }
    let mut collector = Collector { program, files: BTreeMap::new() };
    collector.visit(&root, false);
    Ok(collector.files.into_values().collect())
}

impl<'a> Collector<'a> {
    fn visit(&mut self, scope: &'a Node, is_template: bool) {
        for node in scope.inner.iter().filter(|node| !node.is_implicit) {
            match node.kind.as_str() {
                "TypedefDecl" | "TypeAliasDecl" if scope.kind != "CXXRecordDecl" => self.program.types.define(node),
                "FunctionDecl" | "CXXMethodDecl" => self.function(node, is_template),
                "FunctionTemplateDecl" => self.visit(node, true),
                "NamespaceDecl" | "LinkageSpecDecl" | "CXXRecordDecl" => self.visit(node, is_template),
                _ => {}
            }
        }
    }

    fn function(&mut self, node: &'a Node, is_template: bool) {
        let Some(body) = node.inner.iter().find(|child| child.kind == "CompoundStmt") else { return };
        let name = node.loc.visible();
        let (Some(path), Some(name_start)) = (&name.own_file, name.offset) else { return };
        let read = || SourceFile::read(path.to_path_buf());
        let Ok(file) = self.files.entry(path.to_path_buf()).or_insert_with(read) else { return };
        let Some(span) = sites::span(file, node) else { return };
        // A template's instances all have its text.
        let is_known = file.functions.iter().any(|known| known.span == span);
        if is_known || body.range.end.is_in_macro() {
            return;
        }

        let mut sites = Finder::new(&self.program, file, node, body).sites();
        if is_template {
            for site in &mut sites {
                site.obstacle = Some("it is in a template".to_owned());
            }
        }
        if sites.is_empty() {
            return;
        }
        if file.types.is_empty() {
            file.types = self.program.types.usual();
        }
        let symbol = Some(node.mangled_name.clone().unwrap_or_else(|| node.name.clone()));
        file.functions.push(Function { name: node.name.clone(), symbol, name_start, probes_at: span.end, span, sites });
    }
}
