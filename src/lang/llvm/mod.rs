//! Terms as LLVM instructions.

mod module;

use crate::ir::{Dag, Flags, Id, IdMap, Llvm, Node, Op, Signature, Table, Width};
use crate::llvm::{Function, Module, canonical_name, escape, quoted, x86};
use std::collections::BTreeMap;

pub(crate) use module::ModuleWriter;

/// Any text as a name after its sigil.
pub(crate) fn identifier(name: &str) -> String {
    if name.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("\"{name}\"")
    } else {
        quoted(&escape(name.as_bytes()))
    }
}

pub(super) fn constant(width: Width, value: u128) -> String {
    if width == Width::BOOL { (value == 1).to_string() } else { width.signed(value).to_string() }
}

/// One new instruction.
pub(crate) struct Line {
    pub text: String,
    /// The node that each of its operands stands for, in the order that the reader gives them.
    pub operands: Vec<Option<Id>>,
}

/// Turns nodes into lines of text.
pub(crate) struct Writer<'a> {
    dag: &'a Dag<Llvm>,
    /// Where the lines are to stand, which says how they may be written. `None` for a module of their own.
    pub host: Option<(&'a Module<'a>, &'a Function)>,
    /// If the terms are of one lane, the length of the vectors.
    pub lanes: Option<u32>,
    /// The name of each value that exists.
    pub names: IdMap<String>,
    /// The name of each table, by its number.
    pub tables: Vec<String>,
    pub lines: Vec<Line>,
    /// The declaration of each intrinsic that is called, by name.
    pub declarations: BTreeMap<String, String>,
}

impl<'a> Writer<'a> {
    pub fn new(dag: &'a Dag<Llvm>, names: IdMap<String>) -> Self {
        let tables = dag.tables.iter().map(|table| table.name.clone()).collect();
        Writer { dag, host: None, lanes: None, names, tables, lines: Vec::new(), declarations: BTreeMap::new() }
    }

    fn is_before(&self, version: u32) -> bool {
        self.host.is_some_and(|(module, _)| module.version.is_some_and(|own| own < version))
    }

    fn ty(&self, width: Width) -> String {
        self.lanes.map_or_else(|| width.to_string(), |lanes| format!("<{lanes} x {width}>"))
    }

    /// A type as the name of an intrinsic has it.
    fn suffix(&self, width: Width) -> String {
        self.lanes.map_or_else(|| width.to_string(), |lanes| format!("v{lanes}{width}"))
    }

    fn constant(&self, width: Width, value: u128) -> String {
        let Some(lanes) = self.lanes else { return constant(width, value) };
        let lane = format!("{width} {}", constant(width, value));
        match value {
            0 => "zeroinitializer".into(),
            _ if self.is_before(19) => format!("<{}>", vec![lane; lanes as usize].join(", ")),
            _ => format!("splat ({lane})"),
        }
    }

    pub fn name(&self, id: Id) -> String {
        let node = &self.dag[id];
        match node.op {
            Op::Const => self.constant(node.width, node.imm),
            Op::Poison => "poison".into(),
            _ => self.names[&id].clone(),
        }
    }

    pub fn typed(&self, id: Id) -> String {
        format!("{} {}", self.ty(self.dag[id].width), self.name(id))
    }

    fn callee(&self, node: &Node) -> String {
        if let Some(x86) = x86::intrinsic(node.op, node.width) {
            return format!("llvm.{}", x86.name);
        }
        let (from, name) = (self.suffix(self.dag.operand_width(node)), node.op.name());
        match node.op {
            Op::UCmp | Op::SCmp => format!("llvm.{name}.{}.{from}", self.suffix(node.width)),
            Op::MulU24 | Op::MulI24 if !self.is_before(18) => format!("llvm.amdgcn.{name}.{from}"),
            op if op.is_mul24() => format!("llvm.amdgcn.{name}"),
            _ => format!("llvm.{}.{from}", name.replace("overflow", "with.overflow")),
        }
    }

    fn call(&mut self, node: &Node, result: &str) -> Line {
        let mut types: Vec<String> = node.args().iter().map(|&arg| self.ty(self.dag[arg].width)).collect();
        let mut args: Vec<String> = node.args().iter().map(|&arg| self.typed(arg)).collect();
        if node.op.allowed_flags() != Flags::NONE {
            types.push("i1".into());
            args.push(format!("i1 {}", node.flags != Flags::NONE));
        }
        let text = self.call_text(node, result, &types, &args);
        Line { text, operands: node.args().iter().copied().map(Some).collect() }
    }

    /// A step of CRC-32C takes its data at the data's own width, so that is first truncated under the name `narrowed`.
    fn crc_step(&mut self, node: &Node, data_width: Width, narrowed: &str) -> Line {
        let [state, data, _] = node.operands;
        let text = format!("{narrowed} = trunc {} to {data_width}", self.typed(data));
        self.lines.push(Line { text, operands: vec![Some(data)] });
        let types = [node.width.to_string(), data_width.to_string()];
        let args = [self.typed(state), format!("{data_width} {narrowed}")];
        Line { text: self.call_text(node, &types[0], &types, &args), operands: vec![Some(state), None] }
    }

    fn call_text(&mut self, node: &Node, result: &str, types: &[String], args: &[String]) -> String {
        let callee = self.callee(node);
        self.declarations.insert(callee.clone(), format!("declare {result} @{callee}({})", types.join(", ")));
        // Every call in a `strictfp` function must be marked so.
        let is_strict = self.host.is_some_and(|(_, function)| function.attributes.has("strictfp"));
        format!("call {result} @{callee}({}){}", args.join(", "), if is_strict { " strictfp" } else { "" })
    }

    fn instruction(&mut self, node: Node) -> Line {
        let (mut written, mut name) = (node, node.op.name());
        // A constant goes on the right, as LLVM puts it.
        if (node.op.is_commutative() || node.op.is_comparison()) && self.dag[node.operands[0]].op == Op::Const {
            (written, name) = (node.commuted(), node.op.swapped_name());
        }
        let ([a, b, c], flags) = (written.operands, node.flags.to_text());
        let text = match node.op.signature() {
            _ if node.op.is_intrinsic() => return self.call(&written, &self.ty(node.width)),
            Signature::Predicate => format!("icmp{flags} {name} {}, {}", self.typed(a), self.name(b)),
            Signature::Select => format!("select {}, {}, {}", self.typed(a), self.typed(b), self.typed(c)),
            Signature::Cast => format!("{name}{flags} {} to {}", self.typed(a), self.ty(node.width)),
            Signature::Uniform(1) => format!("{name} {}", self.typed(a)),
            _ => format!("{name}{flags} {}, {}", self.typed(a), self.name(b)),
        };
        // The reader turns a "greater" comparison back.
        let as_read = if name == node.op.name() { written } else { node };
        Line { text, operands: as_read.args().iter().copied().map(Some).collect() }
    }

    /// Writes the address of a table's element under the name `address`, and returns the load from it.
    fn load(&mut self, node: &Node, table: &Table, address: &str) -> Line {
        let (width, index) = (node.width, node.operands[0]);
        let mut base = self.tables[node.imm as usize].clone();
        let mut pointer = "ptr".to_owned();
        if let Some((module, _)) = self.host.filter(|(module, _)| module.has_typed_pointers) {
            let array = module.global_type_text(&canonical_name(&table.name[1..])).unwrap_or("i8");
            pointer = format!("{width}*");
            base = format!("bitcast ({array}* {base} to {pointer})");
        }
        let text = format!("{address} = getelementptr inbounds {width}, {pointer} {base}, {}", self.typed(index));
        self.lines.push(Line { text, operands: vec![None, Some(index)] });
        Line { text: format!("load {width}, {pointer} {address}, align 1"), operands: vec![None] }
    }

    /// Writes what `root` needs and does not exist yet. `fresh` names a node, or with `None` a helper value.
    pub fn write(&mut self, root: Id, fresh: impl FnMut(Option<Id>) -> String) {
        self.write_all(&[root], fresh);
    }

    pub fn write_all(&mut self, roots: &[Id], mut fresh: impl FnMut(Option<Id>) -> String) {
        let dag = self.dag;
        let mut cone = dag.cone_until(roots, |id| self.names.contains_key(&id));
        cone.retain(|id| !self.names.contains_key(id) && dag[*id].op.arity() > 0);
        // An overflow bit and the operation that it is of come from one call.
        let mut pairs: IdMap<String> = IdMap::default();
        for &id in &cone {
            let node = dag[id];
            let overflow_bit =
                if node.op.overflow_base().is_some() { Some(id) } else { dag.overflow_bit_of(id, &cone) };
            let line = if let Some(bit) = overflow_bit {
                let pair_type = format!("{{ {}, i1 }}", dag.operand_width(&node));
                let pair = pairs.entry(bit).or_insert_with(|| {
                    let (pair, call) = (fresh(None), self.call(&dag[bit], &pair_type));
                    self.lines.push(Line { text: format!("{pair} = {}", call.text), ..call });
                    pair
                });
                Line {
                    text: format!("extractvalue {pair_type} {pair}, {}", usize::from(bit == id)),
                    operands: vec![None],
                }
            } else if let Some(bits @ (8 | 16)) = node.op.crc_bits() {
                self.crc_step(&node, Width::of(bits), &fresh(None))
            } else if node.op == Op::Load {
                self.load(&node, dag.table(&node), &fresh(None))
            } else {
                self.instruction(node)
            };
            let name = fresh(Some(id));
            self.lines.push(Line { text: format!("{name} = {}", line.text), ..line });
            self.names.insert(id, name);
        }
    }
}
