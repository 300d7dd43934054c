//! The sites of a Rust file, from `syn`'s syntax tree.

mod assertions;
mod loops;
mod sites;
mod survey;
mod types;

pub(super) use assertions::with_types_asserted;

use super::site::{Function, SourceFile};
use sites::Finder;
use std::ops::Range;
use std::path::PathBuf;
use syn::spanned::Spanned;
use syn::{Block, Generics, ImplItem, Item, Signature};
use types::{Known, Types};

fn span(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

fn is_generic(generics: &Generics) -> bool {
    generics.type_params().next().is_some() || generics.const_params().next().is_some()
}

/// A function as the parser found it.
struct Definition<'a> {
    span: Range<usize>,
    signature: &'a Signature,
    body: &'a Block,
    /// The `impl` that it is in.
    owner: Option<&'a syn::ItemImpl>,
}

pub(super) fn file(path: PathBuf, pointer_bits: u32) -> Result<SourceFile, String> {
    let mut file = SourceFile::read(path)?;
    // Spaces in place of a byte-order mark keep every offset.
    let syntax: syn::File = syn::parse_str(&file.text.replacen('\u{feff}', "   ", 1)).map_err(|error| {
        let start = error.span().start();
        format!("{}:{}:{}: {error}", file.path.display(), start.line, start.column + 1)
    })?;
    let mut types = Types { pointer_bits, ..Types::default() };
    let names = [8, 16, 32, 64, 128].into_iter().flat_map(|bits| [format!("u{bits}"), format!("i{bits}")]);
    file.types = names.filter_map(|name| types.named(&name)).collect();

    let mut definitions = Vec::new();
    collect(&syntax.items, &mut types, &mut definitions);
    for definition in definitions {
        types.variables.clear();
        if let Some(owner) = definition.owner {
            types.variables.insert("self".to_owned(), types.declared(&owner.self_ty));
        }
        let mut sites = Finder::new(&file, &mut types, &definition).sites();
        if is_generic(&definition.signature.generics)
            || definition.owner.is_some_and(|owner| is_generic(&owner.generics))
        {
            for site in &mut sites {
                site.obstacle = Some("it is in a generic function".to_owned());
            }
        }
        file.functions.push(Function {
            name: definition.signature.ident.to_string(),
            symbol: None,
            name_start: span(&definition.signature.ident).start,
            probes_at: definition.owner.map_or(definition.span.end, |owner| span(owner).end),
            span: definition.span,
            sites,
        });
    }
    Ok(file)
}

fn is_test(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        other => other.path().is_ident("test"),
    })
}

fn collect<'a>(items: &'a [Item], types: &mut Types, definitions: &mut Vec<Definition<'a>>) {
    for item in items {
        match item {
            Item::Fn(function) if !is_test(&function.attrs) => {
                definitions.push(Definition {
                    span: span(function),
                    signature: &function.sig,
                    body: &function.block,
                    owner: None,
                });
            }
            Item::Impl(owner) => {
                for member in &owner.items {
                    if let ImplItem::Fn(method) = member {
                        definitions.push(Definition {
                            span: span(method),
                            signature: &method.sig,
                            body: &method.block,
                            owner: Some(owner),
                        });
                    }
                }
            }
            Item::Mod(module) if !is_test(&module.attrs) => {
                collect(module.content.as_ref().map_or(&[], |(_, items)| items), types, definitions);
            }
            Item::Struct(record) => {
                for (position, field) in record.fields.iter().enumerate() {
                    let name = field.ident.as_ref().map_or(position.to_string(), ToString::to_string);
                    let known: Option<Known> = types.declared(&field.ty);
                    types.fields.extend(known.map(|known| ((record.ident.to_string(), name), known)));
                }
            }
            _ => {}
        }
    }
}
