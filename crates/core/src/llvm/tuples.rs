//! The metadata nodes that are tuples, such as `!3 = !{!4, i64 0}`, and what they mean apart from their numbers.

use super::lexer::Token;
use rustc_hash::FxHashMap;

struct Tuple<'a> {
    /// The tokens between its braces, without the commas.
    members: Vec<&'a str>,
    /// For a node that differs even from one with the same members, how many such come before it.
    identity: Option<usize>,
}

#[derive(Default)]
pub struct Tuples<'a> {
    by_name: FxHashMap<&'a str, Tuple<'a>>,
    distinct: usize,
}

fn is_reference(token: &str) -> bool {
    token.len() > 1 && token.starts_with('!') && !token.starts_with("!\"")
}

impl<'a> Tuples<'a> {
    /// Takes in a statement that defines a node, if that is a tuple.
    pub(super) fn record(&mut self, tokens: &[Token<'a>]) {
        let name = tokens[0].text;
        let is_marked_distinct = tokens.get(2).is_some_and(|token| token.text == "distinct");
        let node = if is_marked_distinct { &tokens[3..] } else { &tokens[2..] };
        let [mark, _, inside @ .., _] = node else { return };
        if mark.text != "!" {
            return;
        }
        let members: Vec<&str> = inside.iter().map(|token| token.text).filter(|&text| text != ",").collect();
        let mut identity = None;
        if is_marked_distinct || members.contains(&name) {
            identity = Some(self.distinct);
            self.distinct += 1;
        }
        self.by_name.insert(name, Tuple { members, identity });
    }

    /// Empty for a name that is not a tuple's.
    pub(super) fn members(&self, name: &str) -> &[&'a str] {
        self.by_name.get(name).map_or(&[], |tuple| &tuple.members)
    }

    /// The meanings of what a `!llvm.loop` lists after itself, without its source locations.
    pub fn loop_properties(&self, name: &str) -> Vec<String> {
        self.members(name).iter().skip(1).filter_map(|member| self.meaning(member)).collect()
    }

    /// Whether two lists, such as of scopes, have a member in common.
    pub fn intersect(&self, first: &str, second: &str) -> bool {
        let (Some(first), Some(second)) = (self.by_name.get(first), self.by_name.get(second)) else { return true };
        first.members.iter().any(|member| second.members.contains(member))
    }

    /// A node and all that it leads to, as text that another module has for the same node under other numbers. `None`
    /// if one of them is not a named tuple.
    pub fn meaning(&self, name: &str) -> Option<String> {
        let mut nodes = vec![self.by_name.get(name)?];
        let mut positions = FxHashMap::from_iter([(name, 0)]);
        let mut lines = Vec::new();
        while let Some(&node) = nodes.get(lines.len()) {
            let mut words: Vec<String> = node.identity.iter().map(|identity| format!("distinct {identity}")).collect();
            for &member in &node.members {
                if !is_reference(member) {
                    words.push(member.to_owned());
                    continue;
                }
                if !positions.contains_key(member) {
                    positions.insert(member, nodes.len());
                    nodes.push(self.by_name.get(member)?);
                }
                words.push(format!("#{}", positions[member]));
            }
            lines.push(words.join(" "));
        }
        Some(lines.join("; "))
    }
}
