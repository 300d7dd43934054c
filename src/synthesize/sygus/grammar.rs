//! A task's grammar as a [`Space`]. A pattern with patterns inside it gets a class for each, so that a production is one operator.

use super::theory::{Builder, Definitions, Signature, Sort, Value};
use crate::engine::enumerate::{Class, Operator, Production, Space};
use crate::lang::Result;
use crate::lang::forms::Form;
use rustc_hash::FxHashMap;

/// A space, with what it takes to write its terms as the task does.
pub(super) struct Grammar {
    pub space: Space,
    /// For each operator, the sorts of its operands.
    pub operand_sorts: Vec<Vec<Sort>>,
    /// The constants that the grammar has only by a name.
    pub names: FxHashMap<(Sort, u64), String>,
}

/// The text of a grammar for a function that has none: the usual operators at each of its sorts, and any constants.
pub(super) fn default_text(signature: &Signature) -> String {
    let mut sorts = vec![signature.result, Sort::Bool];
    sorts.extend(signature.parameters.iter().map(|&(_, sort)| sort));
    let mut seen = Vec::new();
    sorts.retain(|sort| {
        !seen.contains(sort) && {
            seen.push(*sort);
            true
        }
    });
    let widths: Vec<u32> = sorts.iter().filter(|&&sort| sort != Sort::Bool).map(|sort| sort.width().bits()).collect();
    let rule = |sort: &Sort| {
        let bits = sort.width().bits();
        if *sort == Sort::Bool {
            let tests =
                widths.iter().flat_map(|bits| ["=", "bvult", "bvslt"].map(|test| format!("({test} @{bits} @{bits})")));
            let tests: String = tests.collect();
            return format!(
                "(@B Bool ((Variable Bool) true false (not @B) (and @B @B) (or @B @B) (xor @B @B) {tests}))"
            );
        }
        let binary = ["and", "or", "xor", "add", "sub", "shl", "lshr", "ashr", "mul", "udiv", "urem"];
        let binary: String = binary.map(|op| format!("(bv{op} @{bits} @{bits})")).concat();
        let cast = |&from: &u32| match from.cmp(&bits) {
            std::cmp::Ordering::Less => {
                format!("((_ zero_extend {0}) @{from}) ((_ sign_extend {0}) @{from})", bits - from)
            }
            std::cmp::Ordering::Equal => String::new(),
            std::cmp::Ordering::Greater => format!("((_ extract {} 0) @{from})", bits - 1),
        };
        let (casts, sort): (String, _) = (widths.iter().map(cast).collect(), format!("(_ BitVec {bits})"));
        format!(
            "(@{bits} {sort} ((Variable {sort}) (Constant {sort}) (bvnot @{bits}) (bvneg @{bits}) {binary} {casts} (ite @B @{bits} @{bits})))"
        )
    };
    format!("({})", sorts.iter().map(rule).collect::<String>())
}

struct Reader<'r, 't> {
    definitions: &'r Definitions<'t>,
    signature: &'r Signature<'t>,
    nonterminals: Vec<&'t str>,
    /// Of each class.
    sorts: Vec<Sort>,
    /// A class, and one whose terms it has too.
    chains: Vec<(usize, usize)>,
    grammar: Grammar,
}

impl<'t> Reader<'_, 't> {
    fn new_class(&mut self, sort: Sort) -> usize {
        self.sorts.push(sort);
        self.grammar.space.classes.push(Class::empty(sort.width()));
        self.sorts.len() - 1
    }

    /// The class of the terms that a pattern stands for.
    fn class_of(&mut self, pattern: &'t Form) -> Result<usize> {
        let parameters = &self.signature.parameters;
        if let Some(class) = self.nonterminals.iter().position(|&name| pattern.atom() == Some(name)) {
            return Ok(class);
        }
        let (sort, leaves) = match (pattern.call(), pattern.list()) {
            (Some(("!", [inner, ..])), _) => return self.class_of(inner),
            (Some(("let", _)), _) => return Err(pattern.error("`let` in a grammar is not supported")),
            (Some((kind @ ("Constant" | "Variable" | "InputVariable"), [sort])), _) => {
                let sort = self.definitions.sort(sort)?;
                let inputs =
                    (0..parameters.len()).filter(|&at| parameters[at].1 == sort && kind != "Constant").collect();
                (sort, Class { inputs, has_any_constant: kind == "Constant", ..Class::empty(sort.width()) })
            }
            (call, Some([head, operands @ ..])) if call.is_none_or(|(name, _)| name != "_") => {
                return self.application(head, operands);
            }
            _ => {
                let mut builder = Builder::new(self.definitions, parameters);
                let Value { id, sort } = builder.term(pattern, &Vec::new())?;
                let mut leaves = Class::empty(sort.width());
                if let Some(number) = parameters.iter().rposition(|&(name, _)| pattern.atom() == Some(name)) {
                    leaves.inputs.push(number);
                } else if builder.calls.is_empty() {
                    let value = builder.dag.evaluate(&vec![0; parameters.len()])[id.index()] as u64;
                    leaves.constants.push(value);
                    self.grammar.names.entry((sort, value)).or_insert(pattern.to_string());
                }
                (sort, leaves)
            }
        };
        let class = self.new_class(sort);
        self.grammar.space.classes[class] = leaves;
        Ok(class)
    }

    fn application(&mut self, head: &'t Form, operands: &'t [Form]) -> Result<usize> {
        if !(1..=3).contains(&operands.len()) {
            return Err(head.error("an operator of a grammar may have one to three operands"));
        }
        let operands = operands.iter().map(|operand| self.class_of(operand)).collect::<Result<Vec<_>>>()?;
        let sorts: Vec<Sort> = operands.iter().map(|&class| self.sorts[class]).collect();
        let mut builder = Builder::new(self.definitions, &sorts.iter().map(|&sort| ("", sort)).collect::<Vec<_>>());
        let values: Vec<Value> = builder.variables.iter().map(|&(_, value)| value).collect();
        let result = builder.apply(head, &values)?;
        if !builder.calls.is_empty() {
            return Err(head.error("a grammar cannot use the function that is sought"));
        }
        let (name, class) = (head.to_string(), self.new_class(result.sort));
        let Grammar { space, operand_sorts, .. } = &mut self.grammar;
        let known = (0..operand_sorts.len()).find(|&at| space.operators[at].name == name && operand_sorts[at] == sorts);
        let operator = known.unwrap_or_else(|| {
            space.operators.push(Operator::new(
                &name,
                sorts.iter().map(|sort| sort.width()).collect(),
                builder.dag,
                result.id,
            ));
            operand_sorts.push(sorts);
            operand_sorts.len() - 1
        });
        space.productions.push(Production { class, operator, operands });
        Ok(class)
    }

    /// Gives each class the leaves and the productions of those in its chains, and drops the classes that nothing then reads.
    fn close(&mut self) {
        let old = std::mem::take(&mut self.grammar.space);
        let mut space = Space { classes: Vec::new(), productions: Vec::new(), ..old };
        let mut kept = vec![0];
        while let Some(&class) = kept.get(space.classes.len()) {
            let mut included = vec![class];
            let mut leaves = Class::empty(old.classes[class].width);
            for at in 0.. {
                let Some(&inner) = included.get(at) else { break };
                leaves.include(&old.classes[inner]);
                let more = self.chains.iter().filter(|&&(outer, next)| outer == inner && !included.contains(&next));
                included.extend(more.map(|&(_, next)| next).collect::<Vec<_>>());
            }
            for production in old.productions.iter().filter(|production| included.contains(&production.class)) {
                let renumbered = |operand: &usize| {
                    kept.iter().position(|known| known == operand).unwrap_or_else(|| {
                        kept.push(*operand);
                        kept.len() - 1
                    })
                };
                let operands = production.operands.iter().map(renumbered).collect();
                let production = Production { class: space.classes.len(), operands, ..*production };
                space.productions.extend(Some(production).filter(|new| !space.productions.contains(new)));
            }
            space.classes.push(leaves);
        }
        self.grammar.space = space;
    }
}

/// `rules` has a name, a sort and some patterns for each nonterminal, the start first.
pub(super) fn read<'t>(definitions: &Definitions<'t>, signature: &Signature<'t>, rules: &'t Form) -> Result<Grammar> {
    let rule = |form: &'t Form| match form.call() {
        Some((name, [sort, patterns])) => Ok((name, definitions.sort(sort)?, patterns.list().unwrap_or_default())),
        _ => Err(form.error("expected a nonterminal, its sort and its patterns")),
    };
    let all = rules.list().unwrap_or_default().iter().map(rule).collect::<Result<Vec<_>>>()?;
    if all.first().is_none_or(|&(_, sort, _)| sort != signature.result) {
        return Err(rules.error("a grammar starts with a nonterminal of the function's sort"));
    }
    let space =
        Space { parameters: signature.parameters.iter().map(|(_, sort)| sort.width()).collect(), ..Space::default() };
    let mut reader = Reader {
        definitions,
        signature,
        nonterminals: all.iter().map(|&(name, ..)| name).collect(),
        sorts: Vec::new(),
        chains: Vec::new(),
        grammar: Grammar { space, operand_sorts: Vec::new(), names: FxHashMap::default() },
    };
    all.iter().for_each(|&(_, sort, _)| _ = reader.new_class(sort));
    for (class, &(name, sort, patterns)) in all.iter().enumerate() {
        for pattern in patterns {
            let inner = reader.class_of(pattern)?;
            if reader.sorts[inner] != sort {
                return Err(pattern.error(format!("this has not the sort of `{name}`")));
            }
            reader.chains.push((class, inner));
        }
    }
    reader.close();
    Ok(reader.grammar)
}
