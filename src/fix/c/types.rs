//! C's integer types, as one unit has them.

use super::ast::{Node, TypeText};
use crate::fix::site::IntType;
use crate::project::{Origin, tools};
use rustc_hash::FxHashMap;

const PLAIN_NAMES: [&str; 10] = [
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
];

pub(super) struct Types {
    long_bits: u32,
    has_signed_char: bool,
    /// What each `typedef` outside a function stands for.
    aliases: FxHashMap<String, String>,
}

fn unqualified(name: &str) -> &str {
    name.trim().trim_start_matches("const ")
}

impl Types {
    pub fn of(origin: &Origin) -> Result<Types, String> {
        let mut command = origin.unit.command(origin.platform)?;
        let macros = tools::output(command.args(["-w", "-dM", "-E", "-"]))?;
        let defines = |definition: &str| macros.lines().any(|line| line.strip_prefix("#define ") == Some(definition));
        if !defines("__SIZEOF_INT__ 4") {
            return Err("`fix` needs a machine whose `int` has 32 bits".to_owned());
        }
        Ok(Types {
            long_bits: if defines("__SIZEOF_LONG__ 8") { 64 } else { 32 },
            has_signed_char: !defines("__CHAR_UNSIGNED__ 1"),
            aliases: FxHashMap::default(),
        })
    }

    pub fn define(&mut self, typedef: &Node) {
        let meaning = typedef.ty.desugared_qual_type.as_ref().unwrap_or(&typedef.ty.qual_type);
        self.aliases.insert(typedef.name.clone(), meaning.clone());
    }

    /// `None` for all that is no plain integer, and for a `volatile` one.
    fn resolve(&self, name: &str, meaning: &str) -> Option<IntType> {
        let meaning = unqualified(meaning);
        let bits = match meaning.trim_start_matches("unsigned ").trim_start_matches("signed ") {
            "_Bool" | "bool" => 1,
            "char" => 8,
            "short" => 16,
            "int" | "unsigned" => 32,
            "long" => self.long_bits,
            "long long" => 64,
            "__int128" => 128,
            _ => return None,
        };
        let is_signed =
            if meaning == "char" { self.has_signed_char } else { bits > 1 && !meaning.starts_with("unsigned") };
        let name = match unqualified(name) {
            "unsigned int" => "unsigned",
            other => other,
        };
        Some(IntType::new(name, bits, is_signed))
    }

    pub fn integer(&self, ty: &TypeText) -> Option<IntType> {
        self.resolve(&ty.qual_type, ty.desugared_qual_type.as_ref().unwrap_or(&ty.qual_type))
    }

    pub fn named(&self, name: &str) -> Option<IntType> {
        let name = unqualified(name);
        self.resolve(name, self.aliases.get(name).map_or(name, String::as_str))
    }

    pub fn result_of(&self, function: &Node) -> Option<IntType> {
        let (result, parameters) = function.ty.qual_type.split_once('(')?;
        // `int (*(void))(int)` returns a pointer.
        if parameters.starts_with('*') { None } else { self.named(result) }
    }

    /// A name for each size and sign: that of `<stdint.h>` if it has been included so far, or else C's own.
    pub fn usual(&self) -> Vec<IntType> {
        let exact = [8, 16, 32, 64].into_iter().flat_map(|bits| [format!("uint{bits}_t"), format!("int{bits}_t")]);
        let names = exact.chain(PLAIN_NAMES.map(str::to_owned));
        names.filter_map(|name| self.named(&name)).collect()
    }
}
