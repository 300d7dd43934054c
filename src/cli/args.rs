//! The commands and their options.

use anyhow::{Result, ensure};
use bitsat::{Effort, Form, Language, Objective, Prover, RuleFormat};
use clap::{Args, Parser, Subcommand};
use std::path::PathBuf;
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  bitsat optimize -e '(x | y) - (x & y)'
  bitsat optimize module.ll -o better.ll --report report.html
  bitsat fix src
  bitsat verify -e 'x / 8' -e 'x >> 3'
  bitsat discover corpus -o found.json

Exit codes:
  0  done, and every claim proved
  1  a claim is refuted or vacuous; with --check, something can be improved
  2  bad usage or bad input
  3  nothing is refuted, but some claim is unknown or unsupported, or no program was found";

/// A superoptimizer for bit manipulation that proves every result.
#[derive(Parser)]
#[command(name = "bitsat", version, after_help = EXAMPLES)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Threads [default: all cores]
    #[arg(short, long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Find cheaper code, and prove it
    #[command(after_help = "Examples:
  bitsat optimize -e '(x << n) | (x >> (32 - n))' --assume 'n < 32' --explain
  bitsat optimize hash.c --emit c
  bitsat optimize corpus -o out --report report.html
  bitsat optimize src --check -- -Iinclude -DNDEBUG
  bitsat optimize -p build/compile_commands.json --confirm --report out.sarif
  bitsat optimize Cargo.toml --check -- --all-features")]
    Optimize(Optimize),
    /// Patch C and Rust source where the machine code gets better, and prove each patch
    #[command(after_help = "Examples:
  bitsat fix hash.c | git apply
  bitsat fix src --write --target x86-64-v3 -- -Iinclude
  bitsat fix -p build --check --report out.sarif
  bitsat fix Cargo.toml")]
    Fix(Fix),
    /// Prove that one program may replace another
    #[command(after_help = "Examples:
  bitsat verify before.ll after.ll
  bitsat verify old.c new.c --target aarch64 -- -Iinclude
  bitsat verify -e 'x / 10' -e 'x * ?C >> ?D' --assume 'x < 1000'
  bitsat verify pair.ll                 # @tgt against @src
  bitsat verify -e 'x % n' -e 'x & (n - 1)' --assume 'popcount(n) == 1' --width 8")]
    Verify(Verify),
    /// Make a function from a SyGuS task or from a table of examples, and prove it
    #[command(after_help = "Examples:
  bitsat synthesize task.sl --minimal
  printf '%s\\n' '1 -> 31' '2 -> 28' '3 -> 31' '4 -> 30' | bitsat synthesize -")]
    Synthesize(Synthesize),
    /// Prove rule files, or the built-in rules and analyses
    #[command(after_help = "Examples:\n  bitsat prove\n  bitsat prove mine.rules found.json --report proofs.json")]
    Prove(Prove),
    /// Show the known bits, sign bits, range and demanded bits of every value
    #[command(
        after_help = "Examples:\n  bitsat analyze -e '(x & 0xff) << 4 | 8' --width 16\n  bitsat analyze module.ll"
    )]
    Analyze(Analyze),
    /// Find general rules that a corpus needs and the rule set lacks
    #[command(after_help = "Examples:
  bitsat discover corpus -o found.json --novel
  bitsat discover --enumerate --ops and,or,xor,add,sub,shl --size 2 -o small.json")]
    Discover(Discover),
    /// Find the general rule behind each given pair
    #[command(after_help = "Examples:
  bitsat generalize pair.ll                 # from @src to @tgt
  bitsat generalize before.ll after.ll -o rules.json
  bitsat generalize -e '(x & 15) + 16' -e '(x & 15) | 16'")]
    Generalize(Generalize),
    /// Write rules, merged, as JSON or for LLVM, Souper or Cranelift
    #[command(
        after_help = "Examples:\n  bitsat export a.json b.json -o all.json\n  bitsat export found.json --format ll"
    )]
    Export(Export),
    /// Stand in for clang in a build, and optimize each file on the way
    #[command(after_help = "Examples:
  make CC='bitsat cc' CFLAGS=-O2
  CC='bitsat cc' cmake -B build -DCMAKE_BUILD_TYPE=Release
  BITSAT_FLAGS='--effort quick --confirm' bitsat cc -O2 -c hash.c")]
    Cc {
        /// As for clang. Options for `bitsat optimize` go in BITSAT_FLAGS
        #[arg(value_name = "ARG", allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<std::ffi::OsString>,
    },
    /// Print a completion script
    #[command(after_help = "Example:\n  bitsat completions bash > ~/.local/share/bash-completion/completions/bitsat")]
    Completions {
        /// The shell that it is for
        shell: clap_complete::Shell,
    },
}

fn width(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|bits| (1..=128).contains(bits)).ok_or("a width is from 1 to 128")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above zero")
}

/// Share `index` of `count`, from 1.
#[derive(Clone, Copy)]
pub(super) struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    /// Depends on the name alone, so that adding a file moves no other.
    pub fn has(self, name: &str) -> bool {
        let digest = blake3::hash(name.as_bytes());
        let first_word = u64::from_le_bytes(*digest.as_bytes().first_chunk().expect("a digest has 32 bytes"));
        first_word % self.count + 1 == self.index
    }
}

/// The extension that a format's name stands for.
fn format(text: &str) -> Result<String, &'static str> {
    let extension = match text {
        "llvm" => "ll",
        "souper" => "opt",
        "txt" | "expressions" => "expr",
        "c++" => "cpp",
        "rust" => "rs",
        "ll" | "bc" | "sexp" | "opt" | "expr" | "c" | "cpp" | "rs" => text,
        _ => return Err("the formats are ll, bc, sexp, souper, expressions, c, cpp and rust"),
    };
    Ok(extension.to_owned())
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    const EXPECTED: &str = "expected K/N, with K from 1 to N";
    let (index, count) = text.split_once('/').ok_or(EXPECTED)?;
    match (index.parse(), count.parse()) {
        (Ok(index), Ok(count)) if (1..=count).contains(&index) => Ok(Shard { index, count }),
        _ => Err(EXPECTED),
    }
}

#[derive(Args)]
pub(super) struct Compiling {
    /// What the files that are named hold: ll, bc, sexp, souper, expressions, c, cpp or rust [default: by their extensions]
    #[arg(long, value_name = "NAME", value_parser = format)]
    pub format: Option<String>,
    /// A compile_commands.json or its folder; with no PATH, all of its files
    #[arg(short = 'p', long = "compile-commands", value_name = "FILE")]
    pub database: Option<PathBuf>,
    /// Flags for clang or rustc; for a Cargo.toml, for `cargo build`
    #[arg(last = true, value_name = "FLAG")]
    pub flags: Vec<String>,
}

#[derive(Args)]
pub(super) struct Reading {
    /// The bits of each name and number that an expression or a snippet gives no type
    #[arg(long, value_name = "N", default_value = "32", value_parser = width)]
    pub width: u32,
    /// The language of infix expressions; by default it is told from their text
    #[arg(long)]
    pub language: Option<Language>,
    /// A precondition on the expression's inputs, such as 'n < 32'; may repeat
    #[arg(
        long,
        value_name = "CONDITION",
        allow_hyphen_values = true,
        requires = "expression",
        conflicts_with = "paths"
    )]
    pub assume: Vec<String>,
}

#[derive(Args)]
pub(super) struct Searching {
    /// auto, portable, x86-64, x86-64-v3, aarch64, cortex-m0, cortex-m4, riscv32, riscv64, riscv64-zbb, wasm32, amdgpu,
    /// generic, or a target file [default: auto, the machine that the input names, or else portable]
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    /// Whether a cost counts instructions, or cycles on the longest path
    #[arg(long, default_value = "size")]
    pub objective: Objective,
    /// How hard to look
    #[arg(long, value_name = "LEVEL", default_value = "normal")]
    pub effort: Effort,
    /// Turn a part off, to measure what it adds
    #[arg(long, value_name = "PART", hide = true)]
    pub without: Option<bitsat::Component>,
    /// More rules, .rules or .json, proved before use; may repeat
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
    /// Keep results here between runs
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    /// Do only the Kth of N parts of a batch, from 1/N to N/N
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub shard: Option<Shard>,
}

#[derive(Args, Clone, Default)]
pub(super) struct Functions {
    /// Only this function; may repeat
    #[arg(long = "function", value_name = "NAME")]
    pub names: Vec<String>,
    /// Not the function with this symbol. `bitsat cc` gives this.
    #[arg(long, hide = true)]
    except: Vec<String>,
}

impl Functions {
    /// Fails if functions were asked for, since the inputs have turned out to hold none of them.
    pub fn none_found(&self) -> Result<()> {
        ensure!(self.names.is_empty(), "there is no function `{}`", self.names.join("` or `"));
        Ok(())
    }

    /// By its symbol, or by its name in the source with or without its path.
    pub fn has(&self, function: &str) -> bool {
        if self.except.iter().any(|symbol| symbol == function) {
            return false;
        }
        if self.names.is_empty() {
            return true;
        }
        let spelt = bitsat::project::demangled(function).unwrap_or_else(|| function.to_owned());
        let path = spelt.split('(').next().unwrap_or_default();
        let is_named = |name: &String| name == function || name == path || path.ends_with(&format!("::{name}"));
        self.names.iter().any(is_named)
    }
}

#[derive(Args)]
pub(super) struct Timing {
    /// Let a result gain a branch, a table index or a division on its data
    #[arg(long)]
    pub allow_timing_changes: bool,
}

#[derive(Args)]
pub(super) struct Wishing {
    /// The only operators that a result may have, even if it is then dearer, as in and,or,not,shl
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    pub ops: Vec<String>,
    /// No select in a result, and nothing that the target makes a branch of, even if it is then dearer
    #[arg(long)]
    pub branch_free: bool,
    /// Also prove how many operations it takes at least; the default target is then generic
    #[arg(long)]
    pub minimal: bool,
    /// List up to N different results of the best cost
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..))]
    pub all: u16,
}

#[derive(Args)]
pub(super) struct Synthesize {
    /// A task in SyGuS 2.1, or rows of inputs and an output; - for standard input
    #[arg(value_name = "FILE")]
    pub path: PathBuf,
    /// Where the answer goes [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// The width of a table's numbers, unless one needs more
    #[arg(long, value_name = "N", default_value = "32", value_parser = width)]
    pub width: u32,
    #[command(flatten)]
    pub wishing: Wishing,
    #[command(flatten)]
    pub searching: Searching,
    #[command(flatten)]
    pub proving: Proving,
}

#[derive(Args)]
pub(super) struct Proving {
    /// Write a report: JSON for .json, a page for .html, SARIF for .sarif
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Whether Z3 must confirm every step of a proof, or any method may finish it [default: z3 where code is changed, and otherwise any]
    #[arg(long)]
    pub prover: Option<Prover>,
    /// Put each step to Z3 first, and write the queries here as SMT-LIB
    #[arg(long, value_name = "DIR")]
    pub dump_smt: Option<PathBuf>,
    /// Stop work on a function or a rule after this long; what is proved by then stands
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

#[derive(Args)]
pub(super) struct Optimize {
    /// Files (.ll, .sexp, .opt, .txt, .bc, .c, .cpp, .h, .rs), a Cargo.toml, folders, or - for standard input
    #[arg(value_name = "PATH", required_unless_present_any = ["expression", "database", "flags"])]
    pub paths: Vec<PathBuf>,
    /// One expression: C-style infix, or an s-expression
    #[arg(short, long, value_name = "EXPR", allow_hyphen_values = true, conflicts_with_all = ["paths", "shard", "database", "flags"])]
    pub expression: Option<String>,
    /// Where the result goes; for several inputs, a folder that mirrors them
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// The result's form [default: the input's]
    #[arg(long, value_name = "FORM")]
    pub emit: Option<Form>,
    /// List what can be improved, and exit 1 if anything can
    #[arg(long)]
    pub check: bool,
    /// Keep a function's changes only if llc makes no more instructions of it than before
    #[arg(long, conflicts_with = "emit")]
    pub confirm: bool,
    /// Show the steps from each input to its result
    #[arg(long)]
    pub explain: bool,
    /// Draw each e-graph for Graphviz
    #[arg(long, value_name = "FILE")]
    pub dot: Option<PathBuf>,
    /// Show how often each rule fired, and how many nodes it added
    #[arg(long)]
    pub rule_stats: bool,
    #[command(flatten)]
    pub wishing: Wishing,
    #[command(flatten)]
    pub functions: Functions,
    #[command(flatten)]
    pub timing: Timing,
    #[command(flatten)]
    pub compiling: Compiling,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub searching: Searching,
    #[command(flatten)]
    pub proving: Proving,
}

#[derive(Args)]
pub(super) struct Fix {
    /// Files (.c, .cpp, .h, .rs), a Cargo.toml, or folders
    #[arg(value_name = "PATH", required_unless_present = "database")]
    pub paths: Vec<PathBuf>,
    /// Change the files, in place of printing a diff
    #[arg(long)]
    pub write: bool,
    /// List the patches as warnings, and exit 1 if there are any
    #[arg(long, conflicts_with = "write")]
    pub check: bool,
    /// Also patch what the compiler already sees through, where one standard call says it better
    #[arg(long)]
    pub style: bool,
    #[command(flatten)]
    pub functions: Functions,
    #[command(flatten)]
    pub timing: Timing,
    #[command(flatten)]
    pub compiling: Compiling,
    #[command(flatten)]
    pub searching: Searching,
    #[command(flatten)]
    pub proving: Proving,
}

#[derive(Args)]
pub(super) struct Verify {
    /// A source and a target file, or one file with @src and @tgt
    #[arg(value_name = "FILE", num_args = 1..=2, required_unless_present_any = ["expression", "flags"])]
    pub paths: Vec<PathBuf>,
    /// Twice: the source expression, and then the target
    #[arg(short, long, value_name = "EXPR", allow_hyphen_values = true, conflicts_with_all = ["paths", "flags"])]
    pub expression: Vec<String>,
    /// Assume that no argument is undef
    #[arg(long)]
    pub no_undef: bool,
    /// The most rounds to try for a loop; one that may run longer is never proved
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub unroll: Option<u16>,
    /// The machine that C and Rust are compiled for [default: this one]
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    #[command(flatten)]
    pub functions: Functions,
    #[command(flatten)]
    pub compiling: Compiling,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub proving: Proving,
}

#[derive(Args)]
pub(super) struct Generalize {
    /// Also write the rules as JSON
    #[arg(short, long, value_name = "RULES.json")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub pairs: Verify,
}

#[derive(Args)]
pub(super) struct Prove {
    /// .rules or .json files [default: the built-in rules and transfer functions]
    #[arg(value_name = "RULES")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub proving: Proving,
}

#[derive(Args)]
pub(super) struct Analyze {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required_unless_present_any = ["expression", "database", "flags"])]
    pub paths: Vec<PathBuf>,
    /// One expression: C-style infix, or an s-expression
    #[arg(short, long, value_name = "EXPR", allow_hyphen_values = true, conflicts_with = "paths")]
    pub expression: Option<String>,
    #[command(flatten)]
    pub compiling: Compiling,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub(super) struct Discover {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required_unless_present_any = ["enumerate", "families", "database", "flags"])]
    pub paths: Vec<PathBuf>,
    /// Where the rules go [default: standard output]
    #[arg(short, long, value_name = "RULES.json")]
    pub output: Option<PathBuf>,
    /// Also write a page that gives each rule as a bug report, ready to file
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// List what LLVM's `opt -O2` misses, and not what bitsat's rules do
    #[arg(long)]
    pub novel: bool,
    /// Use no corpus: pair small terms that agree
    #[arg(long, conflicts_with_all = ["paths", "shard", "rules", "database", "flags"])]
    pub enumerate: bool,
    /// Use no corpus: try each shape in this file with many constants
    #[arg(long, value_name = "FILE.sexp", conflicts_with_all = ["paths", "enumerate", "novel", "shard", "database", "flags"])]
    pub families: Option<PathBuf>,
    /// The operators to enumerate
    #[arg(long, value_delimiter = ',', default_value = "and,or,xor,add,sub,shl", requires = "enumerate")]
    pub ops: Vec<String>,
    /// The most operators in an enumerated term
    #[arg(long, value_name = "N", default_value = "2", requires = "enumerate", value_parser = clap::value_parser!(u8).range(1..=3))]
    pub size: u8,
    #[command(flatten)]
    pub compiling: Compiling,
    #[command(flatten)]
    pub searching: Searching,
    /// Stop the search in a function after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

#[derive(Args)]
pub(super) struct Export {
    /// .rules or .json files [default: the built-in rules]
    #[arg(value_name = "RULES")]
    pub paths: Vec<PathBuf>,
    /// How the rules are written
    #[arg(long, default_value = "json")]
    pub format: RuleFormat,
    /// Where the rules go [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
}
