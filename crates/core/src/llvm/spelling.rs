//! One spelling for what two modules write differently.
//!
//! A module numbers its attribute groups and its metadata, and makes up names for its types and its anonymous constants.
//! Here each of those stands for its content, so two texts with one spelling mean the same, whichever modules they are of.
//! A symbol stands for itself.

use super::lexer::{Token, tokens};
use super::metadata::is_hint;
use super::{Function, Instruction, Module};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::fmt::Write;

pub struct Speller<'m> {
    module: &'m Module<'m>,
    /// What each name stands for. It is `None` while it is worked out, which ends a cycle.
    known: FxHashMap<String, Option<String>>,
    /// The symbols in all that has been spelt.
    pub symbols: BTreeSet<String>,
}

impl<'m> Speller<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Speller { module, known: FxHashMap::default(), symbols: BTreeSet::new() }
    }

    /// A digest of the text that a name stands for. Within that text, the name stays as it is.
    fn content(&mut self, name: &str, text: &str) -> String {
        match self.known.get(name) {
            Some(Some(digest)) => return digest.clone(),
            Some(None) => {
                self.symbols.extend(tokens(name).filter(Token::is_global).map(|token| token.name().into_owned()));
                return name.to_owned();
            }
            None => {}
        }
        self.known.insert(name.to_owned(), None);
        let digest = blake3::hash(self.text(text).as_bytes()).to_hex().to_string();
        self.known.insert(name.to_owned(), Some(digest.clone()));
        digest
    }

    fn token(&mut self, token: Token) -> String {
        let module = self.module;
        let content = match token.text.as_bytes()[0] {
            b'#' => module.group_text(token.text),
            b'%' => module.type_text(&token.name()),
            b'@' if module.global(&token.name()).is_some_and(|global| global.is_anonymous) => {
                module.symbol_text(&token.name())
            }
            b'@' => {
                self.symbols.insert(token.name().into_owned());
                return format!("@{}", token.name());
            }
            b'!' => {
                let meaning = self.known.entry(token.text.to_owned()).or_insert_with_key(|n| module.tuples.meaning(n));
                return meaning.clone().unwrap_or_else(|| token.text.to_owned());
            }
            _ => None,
        };
        content.map_or_else(|| token.text.to_owned(), |text| self.content(token.text, text))
    }

    /// Text that has no names of values or blocks in it.
    pub fn text(&mut self, text: &str) -> String {
        let mut spelt = String::new();
        let mut words = tokens(text).peekable();
        while let Some(token) = words.next() {
            let attachment = if token.text == "," { words.peek().map(|next| next.text) } else { Some(token.text) };
            if attachment.is_some_and(is_hint) {
                if token.text != "," {
                    words.next();
                }
                continue;
            }
            spelt += &self.token(token);
            spelt.push(' ');
            if token.text == "!llvm.loop" {
                let properties = words.next().map(|node| self.module.tuples.loop_properties(node.text));
                write!(spelt, "{:?} ", properties.unwrap_or_default()).expect("it is a string");
            }
        }
        spelt
    }

    /// An instruction without its name, its operands and its targets.
    pub fn frame(&mut self, function: &Function, instruction: &Instruction) -> String {
        let text = self.module.text_of(function);
        let mut frame = instruction.frame(text).join(" _ ");
        if instruction.is_phi_or_pad && !instruction.is_phi() {
            frame += &text[Self::personality(text, function)..function.body_start];
        }
        self.text(frame.trim_start().trim_start_matches('='))
    }

    /// Where a function's header names its personality, or else ends.
    fn personality(text: &str, function: &Function) -> usize {
        let word = tokens(&text[function.span.start..function.body_start]).find(|token| token.text == "personality");
        word.map_or(function.body_start, |word| function.span.start + word.start)
    }

    /// A function's header without its name and those of its parameters. Its personality matters only to its pads.
    pub fn header(&mut self, function: &Function) -> String {
        let text = self.module.text_of(function);
        let mut header = String::new();
        let mut at = function.span.start;
        for parameter in function.parameters().map(|parameter| &function[parameter]) {
            let written = &text[at..parameter.span.end];
            header += written.strip_suffix(parameter.name.as_deref().unwrap_or("")).unwrap_or(written);
            at = parameter.span.end;
        }
        header += &text[at..Self::personality(text, function)];
        let own_name = tokens(&header).find(Token::is_global).expect("it was read").span();
        header.replace_range(own_name, "_");
        self.text(&header)
    }

    /// A variable's definition, or a declaration. `None` for a function that the module defines, and for no symbol.
    pub fn symbol(&mut self, name: &str) -> Option<String> {
        let text = self.module.symbol_text(name)?;
        Some(self.text(text))
    }
}
