//! Words that stand for other terms.

use crate::lang::forms::{self, Form};
use std::sync::LazyLock;

/// Each word and its term, with `a` and `b` for its operands.
const DEFINITIONS: &str = "
    (not (xor a -1)) (neg (sub 0 a)) (log2 (sub (sub width 1) (ctlz a))) (rotl (fshl a a b)) (rotr (fshr a a b))
    (low-mask (xor (shl -1 a) -1))
    (nonzero (ne a 0)) (nonneg (slt -1 a)) (negative (slt a 0)) (odd (ne (and a 1) 0))
    (pow2 (eq (ctpop a) 1)) (mask (eq (and a (add a 1)) 0))
    (disjoint (eq (and a b) 0)) (subset (eq (and a (not b)) 0))
    (add-nuw (not (uadd.overflow a b))) (add-nsw (not (sadd.overflow a b)))
    (sub-nuw (not (ult a b))) (sub-nsw (not (ssub.overflow a b)))
    (mul-nuw (not (umul.overflow a b))) (mul-nsw (not (smul.overflow a b)))
    (shl-nuw (eq (lshr (shl a b) b) a)) (shl-nsw (eq (ashr (shl a b) b) a))
    (lshr-exact (eq (shl (lshr a b) b) a)) (ashr-exact (eq (shl (ashr a b) b) a))";

pub(super) struct Shorthand {
    pub name: String,
    pub arity: usize,
    pub body: Form,
}

pub(super) static ALL: LazyLock<Vec<Shorthand>> = LazyLock::new(|| {
    let definitions = forms::read(DEFINITIONS).expect("the shorthands parse");
    definitions.iter().map(Shorthand::defined_by).collect()
});

impl Shorthand {
    fn defined_by(definition: &Form) -> Shorthand {
        let Some((name, [body])) = definition.call() else { unreachable!("a shorthand is a word and a term") };
        let arity = if mentions(body, "b") { 2 } else { 1 };
        Shorthand { name: name.to_owned(), arity, body: body.clone() }
    }

    pub fn named(name: &str) -> Option<&'static Shorthand> {
        ALL.iter().find(|shorthand| shorthand.name == name)
    }
}

fn mentions(form: &Form, atom: &str) -> bool {
    match form.list() {
        Some(items) => items.iter().any(|item| mentions(item, atom)),
        None => form.atom() == Some(atom),
    }
}
