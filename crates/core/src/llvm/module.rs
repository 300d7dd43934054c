//! The top level of a module.

use super::attributes::Position;
use super::body::{self};
use super::context::{Context, Global, Header, expect_statement_end, not_a_statement};
use super::cursor::Cursor;
use super::debug_info::DebugInfo;
use super::lexer::{Lexer, Token, tokens};
use super::tuples::Tuples;
use super::{Function, Instruction, Layout};
use crate::text::{Error, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;

pub struct Module<'a> {
    pub text: &'a str,
    pub functions: Vec<Function>,
    pub triple: Option<&'a str>,
    /// The first `target-cpu` and `target-features` that the module states.
    pub cpu: Option<&'a str>,
    pub features: Option<&'a str>,
    /// The major version of the LLVM that wrote the module, where it says or shows.
    pub version: Option<u32>,
    /// Whether pointers are written as `i8*`, which LLVM 17 and later do not.
    pub has_typed_pointers: bool,
    pub tuples: Tuples<'a>,
    /// The place of each function in `functions`.
    by_name: FxHashMap<String, usize>,
    context: Context<'a>,
    pub(super) debug: DebugInfo<'a>,
    /// What follows the name of each attribute group, named type, variable and declaration, by that name with its sigil.
    definitions: FxHashMap<String, &'a str>,
}

impl<'a> Module<'a> {
    pub fn layout(&self) -> &Layout {
        &self.context.types.layout
    }

    pub fn global(&self, name: &str) -> Option<&Global> {
        self.context.globals.get(name)
    }

    /// A global's type as it is written.
    pub fn global_type_text(&self, name: &str) -> Option<&str> {
        Some(&self.global(name)?.type_text)
    }

    /// The function that is defined with this name.
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.by_name.get(name).map(|&at| &self.functions[at])
    }

    /// Whether a function of this name is declared or defined.
    pub fn declares(&self, name: &str) -> bool {
        self.context.headers.contains_key(name)
    }

    /// The text that declares a function, or that defines anything else which has a symbol.
    pub fn symbol_text(&self, name: &str) -> Option<&'a str> {
        self.definitions.get(&format!("@{name}")).copied()
    }

    /// The symbols that have such a text.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().filter_map(|name| name.strip_prefix('@'))
    }

    pub(super) fn type_text(&self, name: &str) -> Option<&'a str> {
        self.definitions.get(&format!("%{name}")).copied()
    }

    /// Of a group such as `#0`.
    pub(super) fn group_text(&self, name: &str) -> Option<&'a str> {
        self.definitions.get(name).copied()
    }

    /// Where the words and strings of all attribute groups are in the text.
    pub fn group_words(&self) -> impl Iterator<Item = Range<usize>> {
        let groups = self.definitions.iter().filter(|(name, _)| name.starts_with('#'));
        groups.flat_map(|(_, group)| {
            let start = group.as_ptr().addr() - self.text.as_ptr().addr();
            tokens(group).map(move |token| start + token.start..start + token.span().end)
        })
    }

    /// The line of its text that one of a function's instructions starts on.
    pub fn line(&self, function: &Function, instruction: &Instruction) -> usize {
        crate::text::line_number(self.text_of(function), instruction.span.start)
    }

    /// Reads the text of one function as if it stood in this module.
    pub fn read_function(&self, text: &str) -> Result<Function> {
        let mut lexer = Lexer::new(text);
        let tokens = lexer.statement()?;
        if tokens.first().is_none_or(|first| first.text != "define") || !lexer.statement()?.is_empty() {
            return Err(Error::at(0..0, "expected one function"));
        }
        Ok(Function { own_text: Some(text.into()), ..body::read(&tokens, text, &self.context)? })
    }

    /// The text that a function's spans are of.
    pub fn text_of<'f>(&'f self, function: &'f Function) -> &'f str {
        function.own_text.as_deref().unwrap_or(self.text)
    }
}

/// The LLVM behind a producer's name, as in `clang version 14.0.6` or `rustc version 1.78.0`.
fn producer_version(text: &str) -> Option<u32> {
    /// The first release of Rust with each LLVM from 15 on.
    const RUST_RELEASES: [u32; 8] = [65, 70, 73, 78, 82, 87, 91, 95];
    if let Some((_, version)) = text.split_once("clang version ") {
        return version.split('.').next()?.parse().ok();
    }
    let (_, version) = text.split_once("rustc version ")?;
    let minor: u32 = version.split('.').nth(1)?.parse().ok()?;
    Some(14 + RUST_RELEASES.iter().filter(|&&first| minor >= first).count() as u32)
}

/// The string in `KEY = "STRING"`.
fn string_after<'a>(tokens: &[Token<'a>], key: &str) -> Option<&'a str> {
    let found = tokens.windows(3).find(|three| three[0].text == key && three[1].text == "=")?;
    Some(found[2].text.trim_matches('"'))
}

/// The statements that can be read only once the layout and the named types are known.
#[derive(Default)]
struct Deferred<'a> {
    layout: Option<&'a str>,
    groups: Vec<Vec<Token<'a>>>,
    integer_lists: Vec<Vec<Token<'a>>>,
    globals: Vec<Vec<Token<'a>>>,
    functions: Vec<Vec<Token<'a>>>,
}

impl<'a> Module<'a> {
    fn note_metadata(&mut self, tokens: Vec<Token<'a>>, deferred: &mut Deferred<'a>) -> Result<()> {
        let mut cursor = Cursor::new(&tokens[2..]);
        cursor.eat("distinct");
        cursor.skip();
        if matches!(cursor.peek(), "(" | "{") {
            cursor.skip();
        }
        expect_statement_end(&cursor)?;
        self.debug.record(&tokens);
        self.tuples.record(&tokens);
        match &tokens[2..] {
            // `!{!"clang version 22.1.0"}`. The oldest producer counts.
            [_, _, producer, _] => self.version = self.version.into_iter().chain(producer_version(producer.text)).min(),
            // `!{i32 1, !"SemanticInterposition", i32 1}`
            [_, _, _, _, _, key, _, _, value, _] if key.text == "!\"SemanticInterposition\"" => {
                self.context.has_semantic_interposition |= value.text != "0";
            }
            // `!{i8 0, i8 2}`
            [_, open, first, ..] if open.text == "{" && first.text.starts_with('i') => {
                deferred.integer_lists.push(tokens)
            }
            _ => {}
        }
        Ok(())
    }

    fn note_definition(&mut self, tokens: &[Token<'a>]) {
        let (name, first) = match tokens {
            [keyword, ..] if keyword.text == "declare" => (tokens.iter().find(|token| token.is_global()), keyword),
            [keyword, name, _, first, ..] if keyword.text == "attributes" => (Some(name), first),
            [name, _, first, ..] if name.is_global() || name.is_local() => (Some(name), first),
            _ => return,
        };
        let Some(name) = name else { return };
        let text = &self.text[first.start..tokens[tokens.len() - 1].span().end];
        // The definitions of one group add up, and only the whole module holds them all.
        let key = format!("{}{}", &name.text[..1], name.name());
        self.definitions.entry(key).and_modify(|known| *known = self.text).or_insert(text);
    }

    fn note_statement(&mut self, tokens: Vec<Token<'a>>, deferred: &mut Deferred<'a>) -> Result<()> {
        for three in tokens.windows(3) {
            // `blockaddress(@function`
            if three[0].text == "blockaddress" {
                self.context.addressed.insert(three[2].name().into_owned());
            }
            self.has_typed_pointers |= three[1].text == "*";
        }
        self.note_definition(&tokens);
        let first = tokens[0];
        let ends_after = |count: usize| expect_statement_end(&Cursor::new(&tokens[count.min(tokens.len())..]));
        match first.text {
            "define" | "declare" => deferred.functions.push(tokens),
            "target" => {
                ends_after(4)?;
                self.triple = string_after(&tokens, "triple").or(self.triple);
                deferred.layout = string_after(&tokens, "datalayout").or(deferred.layout);
            }
            "source_filename" | "module" => ends_after(3)?,
            "attributes" => {
                self.cpu = self.cpu.or(string_after(&tokens, "\"target-cpu\""));
                self.features = self.features.or(string_after(&tokens, "\"target-features\""));
                deferred.groups.push(tokens);
            }
            "uselistorder" | "uselistorder_bb" => self.context.fixes_use_lists = true,
            _ if tokens.get(1).is_none_or(|second| second.text != "=") => return Err(not_a_statement(&first)),
            name if name.starts_with('@') => deferred.globals.push(tokens),
            name if name.starts_with('%') => {
                let mut cursor = Cursor::new(&tokens[2..]);
                cursor.expect("type")?;
                self.context.types.define(&first, cursor.rest());
            }
            name if name.starts_with('!') => self.note_metadata(tokens, deferred)?,
            name if name.starts_with('$') => ends_after(4)?,
            // A summary for link-time optimization.
            name if name.starts_with('^') => {}
            _ => return Err(not_a_statement(&first)),
        }
        Ok(())
    }

    /// Reads all that a function's body may refer to.
    fn read_context(&mut self, deferred: &Deferred<'a>) -> Result<()> {
        let context = &mut self.context;
        context.types.layout = Layout::of(deferred.layout, self.triple);
        for tokens in &deferred.groups {
            let mut cursor = Cursor::new(&tokens[1..]);
            let name = cursor.next("`#` and a number")?.text;
            cursor.expect("=")?;
            let mut inside = cursor.bracketed("{")?;
            let attributes = context.types.attributes(&mut inside, Position::Function, &context.groups)?;
            inside.expect_end()?;
            expect_statement_end(&cursor)?;
            context.groups.entry(name).or_default().extend(&attributes);
        }
        for tokens in &deferred.integer_lists {
            let inside = Cursor::new(&tokens[3..]).bracketed("{")?;
            // A list that goes on with anything else is not wanted.
            if let Ok(integers) = inside.list(|cursor| context.types.typed_constant(cursor)) {
                context.integer_lists.insert(tokens[0].text, integers);
            }
        }
        for tokens in &deferred.globals {
            if let Some(global) = Global::read(&mut Cursor::new(&tokens[2..]), context)?
                && context.globals.insert(tokens[0].name().into_owned(), global).is_some()
            {
                return Err(tokens[0].error(format!("`{}` is defined twice", tokens[0].text)));
            }
        }
        for tokens in &deferred.functions {
            let mut cursor = Cursor::new(tokens);
            let header = Header::read(&mut cursor, context)?;
            if tokens[0].text == "declare" && !cursor.is_done() {
                // A misspelt keyword on the next line would have been taken for an attribute.
                let stray = tokens[1..].iter().find(|token| token.starts_line && token.depth == 0 && token.is_word());
                if let Some(stray) = stray {
                    return Err(not_a_statement(stray));
                }
                expect_statement_end(&cursor)?;
            }
            context.headers.insert(header.name.clone(), header);
        }
        Ok(())
    }
}

pub fn read(text: &str) -> Result<Module<'_>> {
    let mut module = Module {
        text,
        functions: Vec::new(),
        triple: None,
        cpu: None,
        features: None,
        version: None,
        has_typed_pointers: false,
        tuples: Tuples::default(),
        by_name: FxHashMap::default(),
        context: Context::default(),
        debug: DebugInfo::default(),
        definitions: FxHashMap::default(),
    };
    let mut deferred = Deferred::default();
    let mut lexer = Lexer::new(text);
    loop {
        let tokens = lexer.statement()?;
        if tokens.is_empty() {
            break;
        }
        module.note_statement(tokens, &mut deferred)?;
    }
    if module.has_typed_pointers {
        module.version = module.version.or(Some(14));
    }
    module.read_context(&deferred)?;

    let definitions = deferred.functions.into_par_iter().filter(|tokens| tokens[0].text == "define");
    let functions: Vec<Result<Function>> =
        definitions.map(|tokens| body::read(&tokens, text, &module.context)).collect();
    for function in functions {
        let function = function?;
        if module.by_name.insert(function.name.clone(), module.functions.len()).is_some() {
            let keyword = function.span.start..function.span.start + "define".len();
            return Err(Error::at(keyword, format!("`@{}` is defined twice", function.name)));
        }
        module.functions.push(function);
    }
    Ok(module)
}
