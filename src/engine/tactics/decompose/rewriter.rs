//! Builds terms together with the reasons why they are equal to others, for the kernel to check.

use crate::ir::{Dag, Id, IdMap, Node, Width};
use crate::prove::kernel::{Equation, Rewrite, Step, instantiate};
use crate::prove::{Claim, Statement};

/// By its position.
#[derive(Clone, Copy)]
pub(super) struct Lemma(usize);

pub(super) struct Rewriter {
    pub dag: Dag,
    lemmas: Vec<Claim>,
    equations: Vec<Equation>,
}

impl Rewriter {
    pub fn new(goal: &Claim) -> Rewriter {
        Rewriter { dag: goal.dag.clone(), lemmas: Vec::new(), equations: Vec::new() }
    }

    pub fn lemma(&mut self, claim: Claim) -> Lemma {
        self.lemmas.push(claim);
        Lemma(self.lemmas.len() - 1)
    }

    /// A lemma on any words of one width. `sides` makes its sides of those.
    pub fn law<const N: usize>(&mut self, width: Width, sides: impl FnOnce(&mut Dag, [Id; N]) -> [Id; 2]) -> Lemma {
        let mut dag = Dag::default();
        let words = std::array::from_fn(|number| dag.input(width, number));
        let [left, right] = sides(&mut dag, words);
        self.lemma(Claim { dag, widths: vec![width; N], assumed: Vec::new(), left, right })
    }

    /// The sides of a lemma with these terms for its inputs with these numbers.
    pub fn instance(&mut self, Lemma(lemma): Lemma, inputs: impl IntoIterator<Item = (usize, Id)>) -> [Id; 2] {
        let inputs: Vec<(usize, Id)> = inputs.into_iter().collect();
        let sides = instantiate(&self.lemmas[lemma], &inputs, &mut self.dag).expect("the widths are the lemma's");
        self.equations.push(Equation::Instance { lemma, inputs });
        sides
    }

    /// The same, with a term for each input in order.
    pub fn apply(&mut self, law: Lemma, terms: &[Id]) -> [Id; 2] {
        self.instance(law, terms.iter().copied().enumerate())
    }

    pub fn state(&mut self, equation: Equation) {
        self.equations.push(equation);
    }

    /// States an equation that rests on no other, so that those stated so far may rest on it.
    pub fn state_first(&mut self, equation: Equation) {
        self.equations.insert(0, equation);
    }

    /// A node over operands that are known to equal its own.
    pub fn with_operands(&mut self, id: Id, operands: &[Id]) -> Id {
        let node = self.dag[id];
        let new = self.dag.add(Node { imm: node.imm, ..Node::new(node.op, node.width, operands) });
        if new != id {
            self.equations.push(Equation::Congruent(id, new));
        }
        new
    }

    /// `roots` with some terms replaced by others that are known to equal them.
    pub fn replaced(&mut self, roots: &[Id], mut new: IdMap<Id>) -> IdMap<Id> {
        let oldest = new.keys().min().copied().unwrap_or_default();
        for id in self.dag.cone_until(roots, |id| id < oldest || new.contains_key(&id)) {
            if !new.contains_key(&id) {
                let node = self.dag[id].map(|arg| new.get(&arg).copied().unwrap_or(arg));
                let copy = self.with_operands(id, node.args());
                new.insert(id, copy);
            }
        }
        new
    }

    /// One term with `old` replaced by `new`, which is known to equal it.
    pub fn replacing(&mut self, root: Id, old: Id, new: Id) -> Id {
        self.replaced(&[root], IdMap::from_iter([(old, new)]))[&root]
    }

    pub fn finish(self, result: Statement) -> Step {
        Step::Rewrite(Rewrite { dag: self.dag, lemmas: self.lemmas, equations: self.equations, result })
    }
}
