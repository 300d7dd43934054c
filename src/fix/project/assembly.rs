//! The machine code that `llc` or clang makes of a module.

use super::Origin;
use super::tools::{self, Scratch};
use crate::engine::cost::Machine;
use crate::lang::Edit;
use crate::llvm::Module;
use rustc_hash::FxHashMap;

/// What starts a comment on one machine or another. Without its spaces, `#` would also match an immediate of Arm.
const COMMENT_MARKS: [&str; 4] = [" # ", "// ", "@ ", "; "];

/// One function's machine code.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assembly {
    pub instructions: u32,
    /// Those of them that only copy a register.
    pub moves: u32,
    /// Those of them that are in a loop.
    pub looped: u32,
    is_in_loop: bool,
    /// Its instructions and the labels of its blocks, a line each.
    pub text: String,
    pub hazards: Hazards,
}

/// What may make the time of machine code depend on its data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Hazards {
    /// The conditional ones, and those through a table.
    pub branches: u32,
    pub divisions: u32,
    /// Of the compiler's own routines, such as `__clzsi2` or `__aeabi_uidiv`.
    pub runtime_calls: u32,
    /// The tables that the back end makes up, as it does to count zeros.
    pub tables: u32,
}

fn is_conditional_branch(mnemonic: &str) -> bool {
    const CONDITIONS: [&str; 16] =
        ["eq", "ne", "cs", "hs", "cc", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];
    const OTHERS: [&str; 10] = ["cbz", "cbnz", "tbz", "tbnz", "tbb", "tbh", "br_if", "br_table", "if", "jr"];
    let plain = mnemonic.trim_start_matches("c.").trim_end_matches(".w");
    // Arm has `beq` and `b.eq`, RISC-V `beqz` and `bltu`, AVR `breq`.
    let condition =
        plain.strip_prefix('b').map(|rest| rest.trim_start_matches(['.', 'r']).trim_end_matches(['z', 'u']));
    let is_of_x86 =
        plain.starts_with('j') && !["jmp", "jal"].iter().any(|jump| plain.starts_with(jump)) && plain != "j";
    is_of_x86
        || condition.is_some_and(|condition| CONDITIONS.contains(&condition))
        || OTHERS.contains(&plain)
        || plain.starts_with("s_cbranch")
}

impl Assembly {
    fn classify(&mut self, instruction: &str) {
        let mut words = instruction.split_whitespace();
        let (mnemonic, operand) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let is_register = |word: &str| word.starts_with(|first: char| first == '%' || first.is_alphabetic());
        let copies =
            matches!(mnemonic, "mov" | "movl" | "movq" | "mv") && is_register(operand) && words.all(is_register);
        self.moves += u32::from(copies);
        self.hazards.branches += u32::from(is_conditional_branch(mnemonic));
        self.hazards.divisions += u32::from(mnemonic.contains("div") || mnemonic.contains("rem"));
        self.hazards.runtime_calls += u32::from(operand.starts_with("__") && !operand.starts_with("__Z"));
    }

    /// Takes one line of llc's output. Directives, comments and the labels of debug info are left out.
    fn add(&mut self, line: &str) {
        let mut code = line;
        // The comment on a block, which may take a line of its own, says what loop it is in.
        if line.contains("LBB") && !line.starts_with('\t') || line.contains("%bb.") {
            self.is_in_loop = false;
        }
        self.is_in_loop |= line.contains("Loop Header:") || line.contains("in Loop:");
        for mark in COMMENT_MARKS {
            if let Some((before, _)) = code.split_once(mark) {
                code = before;
            }
        }
        let is_instruction = code.strip_prefix('\t').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        if is_instruction {
            self.instructions += 1;
            self.looped += u32::from(self.is_in_loop);
            self.classify(code);
            self.text += &format!("  {}\n", code.trim().replace('\t', " "));
        } else if code.starts_with("\t.ascii") {
            self.hazards.tables += 1;
        } else if code.trim_start_matches('.').starts_with("LBB") {
            self.text += &format!("{}\n", code.trim());
        }
    }
}

/// On every machine, llc brackets a function with two comments, of which the first has its name.
fn functions(listing: &str) -> FxHashMap<String, Assembly> {
    let mut functions = FxHashMap::default();
    for part in listing.split(" -- Begin function ").skip(1) {
        let (name, rest) = part.split_once('\n').unwrap_or_default();
        let mut assembly = Assembly::default();
        for line in rest.lines().take_while(|line| !line.ends_with("-- End function")) {
            assembly.add(line);
        }
        functions.insert(name.to_owned(), assembly);
    }
    functions
}

/// What makes machine code of a module.
#[derive(Clone, Copy)]
pub(crate) enum BackEnd<'a> {
    /// Without a machine, the module says what it is for.
    Llc(Option<&'a Machine>),
    /// The compiler that the module came from, which optimizes it again first.
    Clang(&'a Origin),
}

/// The module's text without its functions' processors, which would overrule the options of `llc`.
fn for_machine(module: &Module, keeps_features: bool) -> String {
    let is_dropped = |key: &str| match key {
        "\"target-cpu\"" => true,
        "\"target-features\"" | "\"tune-cpu\"" => !keeps_features,
        _ => false,
    };
    let keys = module.group_words().filter(|span| is_dropped(&module.text[span.clone()]));
    // Under another name they mean nothing.
    let edits: Vec<Edit> = keys.map(|key| Edit { span: key.start..key.start + 1, text: "\"former-".into() }).collect();
    Edit::apply(module.text, &edits)
}

impl BackEnd<'_> {
    /// Each function's machine code, by name.
    pub fn compile(self, module: &Module) -> Result<FxHashMap<String, Assembly>, String> {
        let mut text = module.text.to_owned();
        let mut command;
        match self {
            BackEnd::Llc(machine) => {
                command = tools::command("llc")?;
                command.args(["-O2", "-asm-verbose"]);
                if let Some(machine) = machine {
                    let is_own = module.triple.is_some_and(|triple| machine.matches(triple));
                    command.args((!is_own).then(|| format!("-mtriple={}", machine.triple)));
                    command.arg(format!("-mcpu={}", machine.cpu)).arg(format!("-mattr={}", machine.features));
                    text = for_machine(module, is_own);
                }
            }
            BackEnd::Clang(origin) => {
                command = origin.unit.command(origin.platform)?;
                command.args((!origin.unit.has_flag("-O")).then_some("-O2"));
                command.args(["-S", "-fverbose-asm", "-w", "-x", "ir"]);
            }
        }
        let scratch = Scratch::new()?;
        Ok(functions(&tools::output(command.args(["-o", "-"]).arg(scratch.write("module.ll", text)?))?))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_instructions_count() {
        let listing = "\t.globl\tf   # -- Begin function f\nf:   # @f\n\t.cfi_startproc\n# %bb.0:\n\t#DEBUG_VALUE: f:x\n\
            \tmovl\t%edi, %eax   # imm\n.Ltmp0:\n.LBB0_1:   // %loop\n\tadd\tw0, w0, #1  // =1\n\
            \x20  # -- End function\n\tnop\n";
        let assembly = &super::functions(listing)["f"];
        assert_eq!(assembly.text, "  movl %edi, %eax\n.LBB0_1:\n  add w0, w0, #1\n");
        assert_eq!(assembly.instructions, 2);
    }
}
