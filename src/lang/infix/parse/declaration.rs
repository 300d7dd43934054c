//! Types, declarations and functions.

use super::{Meaning, Parser, no_pointers};
use crate::ir::Width;
use crate::lang::Result;
use crate::lang::infix::ast::{Declaration, DeclarationKind, Entries, Function, Parameter, TypeName};
use crate::lang::infix::lexer::Token;
use crate::lang::infix::{Language, Type};

/// Words that may stand beside a type and do not change its values.
const QUALIFIERS: [&str; 29] = [
    "const",
    "static",
    "inline",
    "constexpr",
    "register",
    "volatile",
    "extern",
    "__inline",
    "__inline__",
    "__forceinline",
    "__extension__",
    "__cdecl",
    "__fastcall",
    "__stdcall",
    "__thiscall",
    "__vectorcall",
    "__usercall",
    "__userpurge",
    "__pascal",
    "__golang",
    "__swiftcall",
    "__rustcall",
    "__regparm1",
    "__regparm2",
    "__regparm3",
    "__noreturn",
    "__pure",
    "processEntry",
    "__attribute__",
];
const JAVA_QUALIFIERS: [&str; 4] = ["public", "private", "protected", "final"];

struct Specifiers {
    name: TypeName,
    /// Whether a variable so declared may change, and keeps its value from one call to the next.
    is_state: bool,
}

impl<'a> Parser<'a, '_> {
    fn is_qualifier(&self, word: &str) -> bool {
        QUALIFIERS.contains(&word) || (self.language == Language::Java && JAVA_QUALIFIERS.contains(&word))
    }

    /// Whether a word can only be a part of a type.
    pub(super) fn is_type_keyword(&self, word: &str) -> bool {
        Type::is_keyword(word) || self.is_qualifier(word)
    }

    /// The type that one word names. Such a word, as `i1` or `byte`, may also be used as a variable.
    pub(super) fn named_type(&self, word: &str) -> Option<TypeName> {
        if let Some(Meaning::Type(name)) = self.meaning(word) {
            return Some(name);
        }
        let of = Type::named(word, self.language)?;
        Some(TypeName { of, is_bool: matches!(word, "bool" | "_Bool" | "boolean") })
    }

    pub(super) fn starts_declaration(&self) -> bool {
        let first = self.peek();
        let is_java_array = self.ahead(1).text == "[" && self.ahead(2).text == "]";
        // Two names in a row are no expression, even if the first is a type that is not known.
        self.is_type_keyword(first.text) || (first.is_name() && (self.ahead(1).is_name() || is_java_array))
    }

    pub(super) fn type_name(&mut self) -> Result<TypeName> {
        Ok(self.specifiers()?.name)
    }

    fn specifiers(&mut self) -> Result<Specifiers> {
        let mut qualifiers = Vec::new();
        let mut keywords = Vec::new();
        let mut named = None;
        loop {
            let word = self.peek().text;
            if word == "__attribute__" {
                self.attribute()?;
                continue;
            }
            if self.is_qualifier(word) {
                qualifiers.push(word);
            } else if named.is_none() && Type::is_keyword(word) {
                keywords.push(word);
            } else if named.is_none() && keywords.is_empty() && self.named_type(word).is_some() {
                named = self.named_type(word);
            } else {
                break;
            }
            self.take();
        }
        if !keywords.is_empty() {
            named = Some(TypeName { of: Type::of_keywords(&keywords, self.language), is_bool: false });
        }
        let name =
            named.ok_or_else(|| self.peek().error("expected an integer type, such as `uint32_t`, `int` or `u8`"))?;
        if matches!(self.peek().text, "*" | "**") {
            return Err(no_pointers(self.peek()));
        }
        let is_constant = qualifiers.iter().any(|word| matches!(*word, "const" | "constexpr" | "final"));
        let is_lasting = qualifiers.iter().any(|word| matches!(*word, "static" | "extern"));
        Ok(Specifiers { name, is_state: is_lasting && !is_constant })
    }

    /// Passes over `__attribute__((...))`, unless it changes the type.
    fn attribute(&mut self) -> Result<()> {
        self.take();
        self.expect("(")?;
        let mut depth = 1;
        while depth > 0 {
            let token = self.take();
            match token.text.trim_matches('_') {
                "(" => depth += 1,
                ")" => depth -= 1,
                "" => return Err(token.error("expected `)`")),
                "mode" | "vector_size" | "ext_vector_type" | "cleanup" => {
                    return Err(token.error("this attribute is not read here; put the code in a `.c` file"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// After `typedef`.
    pub(super) fn typedef(&mut self) -> Result<()> {
        let meaning = self.type_name()?;
        let name = self.name()?;
        self.declare(name, Meaning::Type(meaning));
        Ok(())
    }

    /// Takes an `auto`, a `let` or Java's `var`, with any `const` or `final` before it.
    pub(super) fn accept_inferred_type(&mut self) -> bool {
        let qualifiers = usize::from(matches!(self.peek().text, "const" | "constexpr" | "final"));
        let is_keyword = matches!(self.ahead(qualifiers).text, "auto" | "let" | "var");
        if !is_keyword || !self.ahead(qualifiers + 1).is_name() {
            return false;
        }
        self.position += qualifiers + 1;
        true
    }

    /// After `auto` or its like.
    pub(super) fn inferred_declarations(&mut self) -> Result<Vec<Declaration<'a>>> {
        let mut declarations = Vec::new();
        loop {
            let name = self.name()?;
            self.expect("=")?;
            declarations.push(Declaration { name, kind: DeclarationKind::Inferred(self.assignment()?) });
            self.declare(name, Meaning::Variable);
            if !self.accept(",") {
                return Ok(declarations);
            }
        }
    }

    pub(super) fn declarations(&mut self) -> Result<Vec<Declaration<'a>>> {
        let is_ghidra_byte = matches!(self.peek().text, "undefined" | "undefined1");
        let specifiers = self.specifiers()?;
        let of = specifiers.name.of;
        let is_java_array = self.accept("[");
        if is_java_array {
            self.expect("]")?;
        }
        let mut declarations = Vec::new();
        loop {
            let name = self.name()?;
            self.declare(name, Meaning::Variable);
            let kind = if is_java_array {
                DeclarationKind::Table { element: of, length: None, entries: self.entries()? }
            } else if is_ghidra_byte && let Some(wide) = self.accept_size_in_bytes() {
                DeclarationKind::Typed(wide, None)
            } else if self.accept("[") {
                self.table(of)?
            } else if specifiers.is_state && self.scopes.len() > 1 {
                return Err(name.error("a variable that lasts from one call to the next is not read"));
            } else if self.accept("=") {
                DeclarationKind::Typed(of, Some(self.assignment()?))
            } else {
                DeclarationKind::Typed(of, None)
            };
            declarations.push(Declaration { name, kind });
            if !self.accept(",") {
                return Ok(declarations);
            }
        }
    }

    /// Takes the `[16]` of `undefined1 auVar1 [16];`, which is how Ghidra declares an integer that C has no type for.
    fn accept_size_in_bytes(&mut self) -> Option<Type> {
        let ["[", size, "]", ";"] = [0, 1, 2, 3].map(|count| self.ahead(count).text) else { return None };
        let width = Width::new(8 * u32::from(size.parse::<u8>().ok()?))?;
        self.position += 3;
        Some(Type::unsigned(width))
    }

    /// After the name and its `[`.
    fn table(&mut self, element: Type) -> Result<DeclarationKind<'a>> {
        let length = if self.peek().text == "]" { None } else { Some(self.assignment()?) };
        self.expect("]")?;
        Ok(DeclarationKind::Table { element, length, entries: self.entries()? })
    }

    fn entries(&mut self) -> Result<Entries<'a>> {
        if !self.accept("=") {
            return Err(self.peek().error("expected `=`: an array is read only as a constant table, of one dimension"));
        }
        if self.peek().is_string() {
            return Ok(Entries::String(self.take()));
        }
        if self.language == Language::Java && self.accept("new") {
            self.type_name()?;
            self.expect("[")?;
            self.expect("]")?;
        }
        self.expect("{")?;
        Ok(Entries::List(self.list("}", Self::assignment)?))
    }

    /// Whether a type, a name and a `(` come next.
    pub(super) fn starts_function(&mut self) -> bool {
        let start = self.position;
        let is_function = self.specifiers().is_ok() && self.peek().is_name() && self.ahead(1).text == "(";
        self.position = start;
        is_function
    }

    /// `None` for a prototype.
    pub(super) fn function(&mut self) -> Result<Option<Function<'a>>> {
        let result = self.type_name()?.of;
        let name = self.name()?;
        self.expect("(")?;
        if self.accept_rest_of_prototype() {
            return Ok(None);
        }
        if self.peek().text == "void" && self.ahead(1).text == ")" {
            self.take();
        }
        self.scoped(|parser| {
            let parameters = parser.list(")", Self::parameter)?.into_iter().flatten().collect();
            parser.accept("noexcept");
            parser.expect("{")?;
            parser.labels.clear();
            let body = parser.statements()?;
            Ok(Some(Function { name, parameters, result, body }))
        })
    }

    /// The tokens before the next of `ends`, or before the end of the text.
    fn tokens_until(&self, ends: &[&str]) -> &[Token<'a>] {
        let rest = self.tokens.get(self.position..).unwrap_or_default();
        let length = rest.iter().position(|token| ends.contains(&token.text));
        &rest[..length.unwrap_or(rest.len())]
    }

    /// Takes parameters, their `)` and a `;`. Those of a prototype need no names, and are not read.
    fn accept_rest_of_prototype(&mut self) -> bool {
        let length = self.tokens_until(&[")"]).len();
        if self.ahead(length + 1).text != ";" {
            return false;
        }
        self.position += length + 2;
        true
    }

    /// `None` for a pointer. A decompiler gives every method its `this`, whether or not that is used.
    fn parameter(&mut self) -> Result<Option<Parameter<'a>>> {
        let tokens = self.tokens_until(&[",", ")"]);
        let is_pointer = tokens.iter().any(|token| matches!(token.text, "*" | "**"));
        if is_pointer
            && let Some(&name) = tokens.last()
            && name.is_name()
        {
            self.position += tokens.len();
            self.declare(name, Meaning::Pointer);
            return Ok(None);
        }
        let of = self.type_name()?.of;
        let name = self.name()?;
        if self.peek().text == "[" {
            return Err(no_pointers(self.peek()));
        }
        self.declare(name, Meaning::Variable);
        Ok(Some(Parameter { name, of }))
    }
}
