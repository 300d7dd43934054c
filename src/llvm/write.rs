//! Terms as LLVM instructions.

use crate::ir::{Dag, Flags, Id, IdMap, Llvm, Node, Op, Program, Signature, Width};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

pub(super) fn is_intrinsic(op: Op) -> bool {
    op >= Op::Ctpop && op != Op::Load
}

/// A name after its sigil, quoted and escaped if it needs to be.
pub(crate) fn identifier(name: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte);
    if name.bytes().all(plain) && name.starts_with(|first: char| !first.is_ascii_digit()) {
        return name.to_owned();
    }
    let escaped = name.bytes().map(|byte| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn constant(width: Width, value: u128) -> String {
    if width == Width::BOOL { (value == 1).to_string() } else { width.signed(value).to_string() }
}

/// Turns nodes into lines of text.
pub(crate) struct Writer<'a> {
    dag: &'a Dag<Llvm>,
    /// How each value that exists is spelt.
    pub names: IdMap<String>,
    pub lines: Vec<String>,
    /// The declaration of each intrinsic that is called, by name.
    pub declarations: BTreeMap<String, String>,
}

impl<'a> Writer<'a> {
    pub fn new(dag: &'a Dag<Llvm>, names: IdMap<String>) -> Self {
        Writer { dag, names, lines: Vec::new(), declarations: BTreeMap::new() }
    }

    pub fn name(&self, id: Id) -> String {
        let node = &self.dag[id];
        match node.op {
            Op::Const => constant(node.width, node.imm),
            Op::Poison => "poison".into(),
            _ => self.names[&id].clone(),
        }
    }

    fn typed(&self, id: Id) -> String {
        format!("{} {}", self.dag[id].width, self.name(id))
    }

    fn call(&mut self, node: &Node, result: &str) -> String {
        let (from, name) = (self.dag.operand_width(node), node.op.name());
        let callee = match node.op {
            Op::UCmp | Op::SCmp => format!("llvm.{name}.{}.{from}", node.width),
            Op::MulHiU24 | Op::MulHiI24 => format!("llvm.amdgcn.{name}"),
            Op::MulU24 | Op::MulI24 => format!("llvm.amdgcn.{name}.{from}"),
            _ => format!("llvm.{}.{from}", name.replace("overflow", "with.overflow")),
        };
        let mut types = vec![from.to_string(); node.op.arity()];
        let mut args: Vec<String> = node.args().iter().map(|&arg| self.typed(arg)).collect();
        if node.op.allowed_flags() != Flags::NONE {
            types.push("i1".into());
            args.push(format!("i1 {}", node.flags != Flags::NONE));
        }
        self.declarations.insert(callee.clone(), format!("declare {result} @{callee}({})", types.join(", ")));
        format!("call {result} @{callee}({})", args.join(", "))
    }

    fn instruction(&mut self, mut node: Node) -> String {
        let mut name = node.op.name();
        if (node.op.is_commutative() || node.op.is_comparison()) && self.dag[node.operands[0]].op == Op::Const {
            (node, name) = (node.commuted(), node.op.swapped_name());
        }
        let ([a, b, c], flags) = (node.operands, node.flags.to_text());
        match node.op.signature() {
            _ if is_intrinsic(node.op) => self.call(&node, &node.width.to_string()),
            Signature::Predicate => format!("icmp{flags} {name} {}, {}", self.typed(a), self.name(b)),
            Signature::Select => format!("select {}, {}, {}", self.typed(a), self.typed(b), self.typed(c)),
            Signature::Cast => format!("{name}{flags} {} to {}", self.typed(a), node.width),
            Signature::Uniform(1) => format!("{name} {}", self.typed(a)),
            _ => format!("{name}{flags} {}, {}", self.typed(a), self.name(b)),
        }
    }

    /// Writes what `root` needs and does not exist yet. `fresh` names a node, or with `None` a helper value.
    pub fn write(&mut self, root: Id, mut fresh: impl FnMut(Option<Id>) -> String) {
        let dag = self.dag;
        let mut cone = dag.cone_until(&[root], |id| self.names.contains_key(&id));
        cone.retain(|id| !self.names.contains_key(id) && dag[*id].op.arity() > 0);
        let mut pairs: IdMap<String> = IdMap::default();
        for &id in &cone {
            let node = dag[id];
            let text = if let Some(bit) =
                if node.op.overflow_base().is_some() { Some(id) } else { dag.overflow_bit_of(id, &cone) }
            {
                let pair_type = format!("{{ {}, i1 }}", dag.operand_width(&node));
                let pair = pairs.entry(bit).or_insert_with(|| {
                    let (pair, call) = (fresh(None), self.call(&dag[bit], &pair_type));
                    self.lines.push(format!("{pair} = {call}"));
                    pair
                });
                format!("extractvalue {pair_type} {pair}, {}", usize::from(bit == id))
            } else if node.op == Op::Load {
                let (address, table, index) =
                    (fresh(None), global(&dag.table(&node).name), self.typed(node.operands[0]));
                self.lines.push(format!("{address} = getelementptr inbounds {}, ptr {table}, {index}", node.width));
                format!("load {}, ptr {address}, align 1", node.width)
            } else {
                self.instruction(node)
            };
            let name = fresh(Some(id));
            self.lines.push(format!("{name} = {text}"));
            self.names.insert(id, name);
        }
    }
}

/// A table that was read from LLVM text keeps its spelling.
fn global(name: &str) -> String {
    if name.starts_with('@') { name.to_owned() } else { format!("@{}", identifier(name)) }
}

/// Collects functions, and the tables and declarations that they need, into a module.
#[derive(Default)]
pub(crate) struct ModuleWriter {
    functions: Vec<String>,
    declarations: BTreeMap<String, String>,
}

impl ModuleWriter {
    /// Adds a program's root as a function that assumes `assumed`.
    pub fn function(&mut self, name: &str, program: &Program, assumed: &[Id]) {
        let (mut dag, mut assumed) = (program.dag.clone(), assumed.to_vec());
        let (mut names, mut taken, mut parameters) = (IdMap::default(), FxHashSet::default(), Vec::new());
        let mut unique = |wanted: &str| {
            let mut name = wanted.to_owned();
            while name.is_empty() || !taken.insert(name.clone()) {
                name.push('_');
            }
            format!("%{}", identifier(&name))
        };
        for (at, input) in program.inputs.iter().enumerate() {
            let (id, name, width, mut stated) =
                (dag.input(input.width, at), unique(&input.name), input.width, input.constraints.clone());
            let range = stated.ranges.pop().filter(|range| range.span(width) != width.mask()).map(|range| {
                format!(" range({width} {}, {})", width.signed(range.low), width.signed(range.high.wrapping_add(1)))
            });
            assumed.extend(stated.conditions(&mut dag, id));
            parameters.push(format!(
                "{width}{}{} {name}",
                if input.noundef { " noundef" } else { "" },
                range.unwrap_or_default()
            ));
            names.insert(id, name);
        }
        let (mut writer, mut count) = (Writer::new(&dag, names), 0);
        let mut fresh = |id: Option<Id>| {
            count += 1;
            unique(&if id == Some(program.root()) { "r".into() } else { format!("t{count}") })
        };
        for &condition in &assumed {
            writer.write(condition, &mut fresh);
            writer.lines.push(format!("call void @llvm.assume({})", writer.typed(condition)));
            writer.declarations.insert("llvm.assume".into(), "declare void @llvm.assume(i1)".into());
        }
        writer.write(program.root(), &mut fresh);
        writer.lines.push(format!("ret {}", writer.typed(program.root())));
        for id in dag.cone(&[&assumed[..], &[program.root()]].concat()).into_iter().filter(|&id| dag[id].op == Op::Load)
        {
            let table = dag.table(&dag[id]);
            let (name, width) = (global(&table.name), table.width);
            let values: Vec<String> =
                table.values.iter().map(|&value| format!("{width} {}", constant(width, value))).collect();
            let definition = format!("{name} = private constant [{} x {width}] [{}]", values.len(), values.join(", "));
            self.declarations.insert(name, definition);
        }
        let body: String = writer.lines.iter().map(|line| format!("  {line}\n")).collect();
        self.functions.push(format!(
            "define {} @{}({}) {{\n{body}}}\n",
            program.width(),
            identifier(name),
            parameters.join(", ")
        ));
        self.declarations.append(&mut writer.declarations);
    }

    /// Adds a line of comment. Line breaks in it become spaces.
    pub fn comment(&mut self, text: &str) {
        self.functions.push(format!("; {}", text.replace(['\n', '\r'], " ")));
    }

    pub fn finish(self) -> String {
        let declarations: String = self.declarations.values().map(|line| format!("{line}\n")).collect();
        self.functions
            .into_iter()
            .chain((!declarations.is_empty()).then_some(declarations))
            .collect::<Vec<_>>()
            .join("\n")
    }
}
