//! The `(machine ...)` of a target file: what the compilers call it, and what it can do without a branch.

use crate::lang::forms::Form;
use crate::lang::{Result, suggestion};
use target_lexicon::{Architecture, ArmArchitecture, PointerWidth};

const KEYS: [&str; 11] = [
    "triple",
    "rust-triple",
    "cpu",
    "features",
    "clang",
    "timed-as",
    "register-bits",
    "signed-char",
    "no-conditional-move",
    "no-set-on-less",
    "min-max",
];
/// A target file may pick a processor for clang, and do nothing else with it.
const CLANG_FLAGS: [&str; 6] = ["-march=", "-mcpu=", "-mabi=", "-mfpu=", "-mfloat-abi=", "-nogpulib"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Machine {
    pub triple: String,
    pub rust_triple: String,
    /// What picks the processor for clang.
    pub clang_flags: Vec<String>,
    /// LLVM's names for the processor and for its extensions. Either may be empty.
    pub cpu: String,
    pub features: String,
    pub has_signed_char: bool,
    pub abilities: Abilities,
}

/// What decides whether LLVM 22 compiles an operator to a branch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Abilities {
    pub register_bits: u32,
    pub has_conditional_move: bool,
    /// Whether an order comparison can set a register.
    pub sets_on_less: bool,
    /// Minima, maxima and counts of zeros.
    pub has_min_max: bool,
}

impl Default for Abilities {
    fn default() -> Abilities {
        Abilities { register_bits: 64, has_conditional_move: true, sets_on_less: true, has_min_max: false }
    }
}

pub(crate) fn architecture(triple: &str) -> Architecture {
    match triple.split('-').next().unwrap_or_default() {
        "amd64" | "x86_64h" => Architecture::X86_64,
        name => name.replace("arm64e", "arm64").parse().unwrap_or(Architecture::Unknown),
    }
}

impl Abilities {
    /// Those of code with this triple and these features, which may be empty, once it is compiled for this machine.
    pub fn for_code(self, triple: &str, features: &str) -> Abilities {
        use Architecture::{Arm, Avr, Msp430, Riscv32, Riscv64, X86_32};
        let (register_bits, has_conditional_move, sets_on_less) = match architecture(triple) {
            Avr | Msp430 => (16, false, false),
            Arm(ArmArchitecture::Thumbv6m | ArmArchitecture::Thumbv8mBase) => (32, false, false),
            Riscv32(_) => (32, false, true),
            Riscv64(_) => (64, false, true),
            X86_32(_) => (32, true, true),
            _ => (64, true, true),
        };
        Abilities {
            register_bits: register_bits.min(self.register_bits),
            has_conditional_move: has_conditional_move && self.has_conditional_move,
            sets_on_less: sets_on_less && self.sets_on_less,
            has_min_max: self.has_min_max || features.contains("+zbb"),
        }
    }
}

/// A word that will be a compiler's argument.
fn word(form: &Form) -> Result<String> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "+-_.,=".contains(letter);
    let word = form.atom().filter(|word| word.chars().all(is_plain) && !word.ends_with(".json"));
    word.map(str::to_owned).ok_or_else(|| form.error("expected a word of letters, digits and `+-_.,=`"))
}

fn clang_flag(form: &Form) -> Result<String> {
    let flag = Some(word(form)?).filter(|flag| CLANG_FLAGS.iter().any(|start| flag.starts_with(start)));
    flag.ok_or_else(|| form.error(format!("expected one of `{}`", CLANG_FLAGS.join("`, `"))))
}

impl Machine {
    pub(super) fn read(whole: &Form, facts: &[Form]) -> Result<Machine> {
        let mut machine = Machine::default();
        for fact in facts {
            match fact.call() {
                Some(("triple", [name])) => machine.triple = word(name)?,
                Some(("rust-triple", [name])) => machine.rust_triple = word(name)?,
                Some(("cpu", [name])) => machine.cpu = word(name)?,
                Some(("features", [list])) => machine.features = word(list)?,
                Some(("clang", flags)) => machine.clang_flags = flags.iter().map(clang_flag).collect::<Result<_>>()?,
                // Only the script that derives the prices reads this.
                Some(("timed-as", [_])) => {}
                Some(("register-bits", [bits])) => machine.abilities.register_bits = bits.count()?,
                Some(("signed-char", [])) => machine.has_signed_char = true,
                Some(("no-conditional-move", [])) => machine.abilities.has_conditional_move = false,
                Some(("no-set-on-less", [])) => machine.abilities.sets_on_less = false,
                Some(("min-max", [])) => machine.abilities.has_min_max = true,
                call => {
                    let hint = call.map_or(String::new(), |(key, _)| suggestion(key, KEYS));
                    return Err(fact.error(format!("expected a fact about a machine, such as `(cpu NAME)`{hint}")));
                }
            }
        }
        if machine.triple.is_empty() {
            return Err(whole.error("a machine needs a `(triple NAME)`"));
        }
        if machine.rust_triple.is_empty() {
            machine.rust_triple.clone_from(&machine.triple);
        }
        Ok(machine)
    }

    pub fn pointer_bits(&self) -> Option<u32> {
        architecture(&self.triple).pointer_width().ok().map(PointerWidth::bits).map(u32::from)
    }

    /// Whether a triple has this machine's instruction set.
    pub fn matches(&self, triple: &str) -> bool {
        architecture(triple) == architecture(&self.triple)
    }

    pub fn is_host(&self) -> bool {
        self.matches(std::env::consts::ARCH)
    }
}
