//! The e-graph as a Graphviz drawing: a box for each class, labelled with its known bits.

use super::Graph;
use crate::ir::{Input, Op};
use std::fmt::Write;

/// A string of the DOT language, in which a backslash would otherwise start an escape.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace(['\n', '\r'], " "))
}

impl Graph {
    pub fn to_dot(&self, name: &str, inputs: &[Input]) -> String {
        let mut text = format!("digraph {} {{\n  compound=true\n  node [shape=box, style=rounded]\n", quoted(name));
        let mut edges = String::new();
        for class in self.egraph.classes() {
            let (id, label) = (class.id, quoted(&class.data.facts.pattern()));
            let _ = writeln!(text, "  subgraph cluster_{id} {{\n    style=dashed\n    label={label}");
            for (at, node) in class.nodes.iter().enumerate() {
                let label = match node.op {
                    Op::Const => node.width.show(node.imm),
                    Op::Input => inputs[node.imm as usize].name.clone(),
                    op => op.name().to_owned(),
                };
                let _ = writeln!(text, "    n{id}_{at} [label={}]", quoted(&label));
                for (position, arg) in node.args().iter().map(|&arg| self.egraph.find(arg)).enumerate() {
                    let head = if arg == id { String::new() } else { format!("lhead=cluster_{arg}, ") };
                    let _ = writeln!(edges, "  n{id}_{at} -> n{arg}_0 [{head}taillabel={position}]");
                }
            }
            text += "  }\n";
        }
        text + &edges + "}\n"
    }
}
