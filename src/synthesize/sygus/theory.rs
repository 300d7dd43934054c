//! SMT-LIB's sorts and terms, for truth values and bit-vectors. Its operators mean what the IR's total ones do.

use crate::ir::{Dag, Id, Node, Op, Width};
use crate::lang::forms::Form;
use crate::lang::{Result, suggestion};
use rustc_hash::FxHashMap;

/// The search's words.
const MAX_BITS: u32 = 64;
/// Definitions may use one another, so a short text could otherwise stand for any term.
const MAX_DEPTH: usize = 2_000;
const MAX_STEPS: usize = 2_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sort {
    Bool,
    Bits(Width),
}

impl Sort {
    pub fn width(self) -> Width {
        if let Sort::Bits(width) = self { width } else { Width::BOOL }
    }

    pub fn literal(self, value: u64) -> String {
        match self {
            Sort::Bool => (value == 1).to_string(),
            Sort::Bits(width) if width.bits() % 4 == 0 => {
                format!("#x{value:0digits$x}", digits = width.bits() as usize / 4)
            }
            Sort::Bits(width) => format!("#b{value:0digits$b}", digits = width.bits() as usize),
        }
    }
}

fn width(form: &Form, bits: u32) -> Result<Width> {
    let width = Width::new(bits).filter(|_| bits <= MAX_BITS);
    width.ok_or_else(|| form.error(format!("this has {bits} bits, and a bit-vector may have 1 to {MAX_BITS}")))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Value {
    pub id: Id,
    pub sort: Sort,
}

pub(super) type Scope<'t> = Vec<(&'t str, Value)>;

pub(super) struct Signature<'t> {
    pub parameters: Vec<(&'t str, Sort)>,
    pub result: Sort,
}

/// What a task has declared so far.
#[derive(Default)]
pub(super) struct Definitions<'t> {
    pub sorts: FxHashMap<&'t str, Sort>,
    /// The function that is sought has no body.
    pub functions: FxHashMap<&'t str, (Signature<'t>, Option<&'t Form>)>,
}

impl<'t> Definitions<'t> {
    pub fn sort(&self, form: &Form) -> Result<Sort> {
        let bits = match form.call() {
            Some(("_", [name, bits])) if name.atom() == Some("BitVec") => bits,
            Some(("BitVec", [bits])) => bits,
            _ if form.atom() == Some("Bool") => return Ok(Sort::Bool),
            _ => {
                let known = form.atom().and_then(|name| self.sorts.get(name).copied());
                return known.ok_or_else(|| form.error("only `Bool` and `(_ BitVec N)` are supported"));
            }
        };
        Ok(Sort::Bits(width(form, bits.count()?)?))
    }

    pub fn signature(&self, parameters: &'t Form, result: &Form) -> Result<Signature<'t>> {
        let parameter = |form: &'t Form| match form.call() {
            Some((name, [sort])) => Ok((name, self.sort(sort)?)),
            _ => Err(form.error("expected a name and a sort")),
        };
        let all = parameters.list().ok_or_else(|| parameters.error("expected a list of parameters"))?;
        Ok(Signature { parameters: all.iter().map(parameter).collect::<Result<_>>()?, result: self.sort(result)? })
    }
}

const OPERATORS: [(&str, Op); 24] = [
    ("and", Op::And),
    ("or", Op::Or),
    ("xor", Op::Xor),
    ("bvand", Op::And),
    ("bvor", Op::Or),
    ("bvxor", Op::Xor),
    ("bvadd", Op::Add),
    ("bvsub", Op::Sub),
    ("bvmul", Op::Mul),
    ("bvudiv", Op::UDiv),
    ("bvurem", Op::URem),
    ("bvsdiv", Op::SDiv),
    ("bvsrem", Op::SRem),
    ("bvshl", Op::Shl),
    ("bvlshr", Op::LShr),
    ("bvashr", Op::AShr),
    ("bvult", Op::Ult),
    ("bvule", Op::Ule),
    ("bvslt", Op::Slt),
    ("bvsle", Op::Sle),
    ("bvcomp", Op::Eq),
    ("bvuaddo", Op::UAddO),
    ("bvsaddo", Op::SAddO),
    ("bvumulo", Op::UMulO),
];

/// Builds terms in one DAG.
pub(super) struct Builder<'d, 't> {
    definitions: &'d Definitions<'t>,
    pub dag: Dag,
    /// What every term may name.
    pub variables: Scope<'t>,
    /// The arguments of each call of the function that is sought. Its result is the input after the variables and the calls before it.
    pub calls: Vec<Vec<Id>>,
    applied: FxHashMap<(&'t str, Vec<Value>), Value>,
    depth: usize,
    steps: usize,
}

impl<'d, 't> Builder<'d, 't> {
    pub fn new(definitions: &'d Definitions<'t>, variables: &[(&'t str, Sort)]) -> Self {
        let mut dag = Dag::default();
        let input =
            |(at, &(name, sort)): (usize, &(&'t str, Sort))| (name, Value { id: dag.input(sort.width(), at), sort });
        let variables = variables.iter().enumerate().map(input).collect();
        Builder { definitions, dag, variables, calls: Vec::new(), applied: FxHashMap::default(), depth: 0, steps: 0 }
    }

    fn literal(&mut self, form: &Form) -> Result<Option<Value>> {
        let (digits, radix, bits) = match (form.atom(), form.call()) {
            (Some(truth @ ("true" | "false")), _) => {
                return Ok(Some(Value { id: self.dag.truth(truth == "true"), sort: Sort::Bool }));
            }
            (Some(text), _) if text.starts_with("#x") => (&text[2..], 16, 4 * (text.len() as u32 - 2)),
            (Some(text), _) if text.starts_with("#b") => (&text[2..], 2, text.len() as u32 - 2),
            (_, Some(("_", [name, bits]))) => (name.name()?.strip_prefix("bv").unwrap_or_default(), 10, bits.count()?),
            _ => return Ok(None),
        };
        let width = width(form, bits)?;
        let value = u128::from_str_radix(digits, radix).map_err(|_| form.error("expected a bit-vector literal"))?;
        Ok(Some(Value { id: self.dag.constant(width, value), sort: Sort::Bits(width) }))
    }

    pub fn term(&mut self, form: &'t Form, scope: &Scope<'t>) -> Result<Value> {
        self.steps += 1;
        if self.depth == MAX_DEPTH || self.steps > MAX_STEPS {
            return Err(form.error("this term is too large once its definitions are written out"));
        }
        self.depth += 1;
        let value = self.literal(form)?.map_or_else(|| self.compound(form, scope), Ok);
        self.depth -= 1;
        value
    }

    pub fn term_of(&mut self, sort: Sort, form: &'t Form, scope: &Scope<'t>) -> Result<Value> {
        Some(self.term(form, scope)?)
            .filter(|value| value.sort == sort)
            .ok_or_else(|| form.error("this has the wrong sort"))
    }

    fn compound(&mut self, form: &'t Form, scope: &Scope<'t>) -> Result<Value> {
        let named =
            |name: &str| self.variables.iter().chain(scope).rfind(|(known, _)| *known == name).map(|&(_, value)| value);
        match (form.call(), form.list()) {
            (_, None) => named(form.name()?).map_or_else(|| self.apply(form, &[]), Ok),
            (Some(("!", [term, ..])), _) => self.term(term, scope),
            (Some(("let", [bindings, body])), _) => {
                let mut inner = scope.clone();
                for binding in bindings.list().unwrap_or_default() {
                    let Some((name, [.., term])) = binding.call() else {
                        return Err(binding.error("expected a name and a term"));
                    };
                    inner.push((name, self.term(term, scope)?));
                }
                self.term(body, &inner)
            }
            (_, Some([head, operands @ ..])) => {
                let operands = operands.iter().map(|operand| self.term(operand, scope)).collect::<Result<Vec<_>>>()?;
                self.apply(head, &operands)
            }
            _ => Err(form.error("expected a term")),
        }
    }

    pub fn apply(&mut self, head: &'t Form, operands: &[Value]) -> Result<Value> {
        let misapplied = || head.error(format!("`{head}` does not take these operands"));
        if let Some(("_", [name, indices @ ..])) = head.call() {
            let indices = indices.iter().map(Form::count).collect::<Result<Vec<_>>>()?;
            let id = self.indexed(name.name()?, &indices, operands).ok_or_else(misapplied)?;
            return Ok(Value { id, sort: Sort::Bits(width(head, self.dag[id].width.bits())?) });
        }
        let (name, definitions) = (head.name()?, self.definitions);
        let Some((signature, body)) = definitions.functions.get(name) else {
            let hint = || {
                suggestion(name, OPERATORS.iter().map(|(name, _)| *name).chain(definitions.functions.keys().copied()))
            };
            let value = self.built_in(name, operands).ok_or_else(|| match operands {
                [] => head.error(format!("`{name}` is not defined{}", hint())),
                _ => head.error(format!("there is no `{name}` for these operands{}", hint())),
            })?;
            return width(head, value.sort.width().bits()).map(|_| value);
        };
        if !signature.parameters.iter().map(|(_, sort)| *sort).eq(operands.iter().map(|operand| operand.sort)) {
            return Err(misapplied());
        }
        if let Some(&known) = self.applied.get(&(name, operands.to_vec())) {
            return Ok(known);
        }
        let value = match body {
            Some(body) => {
                let names = signature.parameters.iter().map(|&(name, _)| name);
                self.term_of(signature.result, body, &names.zip(operands.iter().copied()).collect())?
            }
            None => self.call(head, signature.result, operands)?,
        };
        self.applied.insert((name, operands.to_vec()), value);
        Ok(value)
    }

    fn call(&mut self, head: &Form, sort: Sort, operands: &[Value]) -> Result<Value> {
        let arguments: Vec<Id> = operands.iter().map(|operand| operand.id).collect();
        let is_call = |node: Node| node.op == Op::Input && node.imm as usize >= self.variables.len();
        if self.dag.cone(&arguments).into_iter().any(|id| is_call(self.dag[id])) {
            return Err(head.error(format!("a call of `{head}` inside another is not supported")));
        }
        self.calls.push(arguments);
        Ok(Value { id: self.dag.input(sort.width(), self.variables.len() + self.calls.len() - 1), sort })
    }

    fn concatenate(&mut self, high: Id, low: Id) -> Option<Id> {
        let bits = self.dag[low].width.bits();
        let width = Width::new(self.dag[high].width.bits() + bits)?;
        let [high, low] = [high, low].map(|half| self.dag.resize(half, width, Op::ZExt));
        let raised = self.dag.op_constant(Op::Shl, high, bits.into());
        Some(self.dag.op(Op::Or, &[raised, low]))
    }

    fn indexed(&mut self, name: &str, indices: &[u32], operands: &[Value]) -> Option<Id> {
        let &[Value { id, sort: Sort::Bits(width) }] = operands else { return None };
        let dag = &mut self.dag;
        Some(match (name, indices) {
            ("extract", &[high, low]) if low <= high && high < width.bits() => {
                let lowered = if low == 0 { id } else { dag.op_constant(Op::LShr, id, low.into()) };
                dag.resize(lowered, Width::of(high - low + 1), Op::ZExt)
            }
            ("zero_extend", &[more]) => dag.resize(id, Width::new(width.bits().checked_add(more)?)?, Op::ZExt),
            ("sign_extend", &[more]) => dag.resize(id, Width::new(width.bits().checked_add(more)?)?, Op::SExt),
            ("rotate_left" | "rotate_right", &[amount]) => {
                let amount = dag.constant(width, (amount % width.bits()).into());
                dag.op(if name == "rotate_left" { Op::Fshl } else { Op::Fshr }, &[id, id, amount])
            }
            ("repeat", &[count @ 1..=MAX_BITS]) => (1..count).try_fold(id, |all, _| self.concatenate(all, id))?,
            _ => return None,
        })
    }

    fn built_in(&mut self, name: &str, operands: &[Value]) -> Option<Value> {
        let sort = operands.last()?.sort;
        let ids: Vec<Id> = operands.iter().map(|operand| operand.id).collect();
        let of_sort = |id: Id| Some(Value { id, sort });
        let truth = |id: Id| Some(Value { id, sort: Sort::Bool });
        if name == "concat" && operands.iter().all(|operand| operand.sort != Sort::Bool) {
            let id = ids[1..].iter().try_fold(ids[0], |high, &low| self.concatenate(high, low))?;
            return Some(Value { id, sort: Sort::Bits(self.dag[id].width) });
        }
        let alike = if name == "ite" && operands[0].sort == Sort::Bool { &operands[1..] } else { operands };
        let is_generic = matches!(name, "ite" | "=" | "distinct");
        if alike.iter().any(|operand| operand.sort != sort)
            || (!is_generic && name.starts_with("bv") == (sort == Sort::Bool))
        {
            return None;
        }
        let dag = &mut self.dag;
        match (name, &ids[..]) {
            ("ite", [_, _, _]) if alike.len() == 2 => of_sort(dag.op(Op::Select, &ids)),
            ("not" | "bvnot", &[a]) => of_sort(dag.not(a)),
            ("bvneg", &[a]) => of_sort(dag.negate(a)),
            ("bvredor", &[a]) => truth(dag.op_constant(Op::Ne, a, 0)),
            ("bvredand", &[a]) => truth(dag.op_constant(Op::Eq, a, u128::MAX)),
            ("=" | "distinct", [_, _, ..]) if ids.len() <= 64 => {
                let pairs = (1..ids.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
                let tests: Vec<Id> =
                    pairs.map(|(a, b)| dag.op(if name == "=" { Op::Eq } else { Op::Ne }, &[ids[a], ids[b]])).collect();
                truth(tests.into_iter().reduce(|a, b| dag.op(Op::And, &[a, b]))?)
            }
            ("=>", [premises @ .., conclusion]) => truth(premises.iter().rfold(*conclusion, |rest, &premise| {
                let fails = dag.not(premise);
                dag.op(Op::Or, &[fails, rest])
            })),
            ("bvnand" | "bvnor" | "bvxnor", [_, _]) => {
                let plain = self.built_in(&name.replacen('n', "", 1), operands)?;
                of_sort(self.dag.not(plain.id))
            }
            ("bvugt" | "bvuge" | "bvsgt" | "bvsge", &[a, b]) => truth(dag.op(Op::named_swapped(&name[2..])?, &[b, a])),
            // The remainder takes the sign of the divisor.
            ("bvsmod", &[a, b]) => {
                let remainder = dag.op(Op::SRem, &[a, b]);
                let (signs, moved) = (dag.op(Op::Xor, &[remainder, b]), dag.op(Op::Add, &[remainder, b]));
                let tests = [dag.op_constant(Op::Slt, signs, 0), dag.op_constant(Op::Ne, remainder, 0)];
                let must_move = dag.op(Op::And, &tests);
                of_sort(dag.op(Op::Select, &[must_move, moved, remainder]))
            }
            _ => {
                let &(_, op) = OPERATORS.iter().find(|(known, _)| *known == name)?;
                (ids.len() == 2 || op.is_associative()).then_some(())?;
                let id = ids.into_iter().reduce(|a, b| dag.op(op, &[a, b]))?;
                match op.signature() {
                    crate::ir::Signature::Predicate if name == "bvcomp" => {
                        Some(Value { id, sort: Sort::Bits(Width::BOOL) })
                    }
                    crate::ir::Signature::Predicate => truth(id),
                    _ => of_sort(id),
                }
            }
        }
    }
}
