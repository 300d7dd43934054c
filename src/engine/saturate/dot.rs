//! The e-graph as a Graphviz drawing: a box for each class, labelled with its known bits.

use super::Graph;
use super::language::Class;
use crate::ir::{Input, Node, Op};

/// A string of the DOT language, in which a backslash would otherwise start an escape.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace(['\n', '\r'], " "))
}

fn label(enode: &Node<Class>, inputs: &[Input]) -> String {
    match enode.op {
        Op::Const => enode.width.show(enode.imm),
        Op::Input => inputs[enode.imm as usize].name.clone(),
        op => op.name().to_owned(),
    }
}

impl Graph {
    pub fn to_dot(&self, name: &str, inputs: &[Input]) -> String {
        let mut clusters = String::new();
        let mut edges = String::new();
        for class in self.egraph.classes() {
            let id = class.id;
            let known_bits = quoted(&class.data.facts.pattern());
            clusters += &format!("  subgraph cluster_{id} {{\n    style=dashed\n    label={known_bits}\n");
            for (index, enode) in class.nodes.iter().enumerate() {
                clusters += &format!("    n{id}_{index} [label={}]\n", quoted(&label(enode, inputs)));
                for (position, &arg) in enode.args().iter().enumerate() {
                    // An edge can only end at a node. `lhead` stops it at the box, unless it starts inside that.
                    let arg = self.egraph.find(arg);
                    let head = if arg == id { String::new() } else { format!("lhead=cluster_{arg}, ") };
                    edges += &format!("  n{id}_{index} -> n{arg}_0 [{head}taillabel={position}]\n");
                }
            }
            clusters += "  }\n";
        }
        let name = quoted(name);
        format!("digraph {name} {{\n  compound=true\n  node [shape=box, style=rounded]\n{clusters}{edges}}}\n")
    }
}
