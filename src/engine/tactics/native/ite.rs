//! What circuits and decision diagrams share: edges that may be negated, and one spelling for each if-then-else.

use cranelift_entity::EntityRef;
use std::marker::PhantomData;

/// A reference to a node with an id of type `N`, or to its negation. Node 0 is the constant false.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Edge<N> {
    /// The node's number times two, plus one if it is negated.
    bits: u32,
    node: PhantomData<N>,
}

impl<N: EntityRef> Edge<N> {
    pub const FALSE: Self = Edge { bits: 0, node: PhantomData };
    pub const TRUE: Self = Edge { bits: 1, node: PhantomData };

    #[inline(always)]
    pub fn to(node: N) -> Self {
        Edge { bits: (node.index() as u32) << 1, node: PhantomData }
    }

    #[inline(always)]
    pub fn constant(value: bool) -> Self {
        Self::FALSE.negated_if(value)
    }

    #[inline(always)]
    pub fn node(self) -> N {
        N::new(self.bits as usize >> 1)
    }

    /// A number that no other edge has.
    #[inline(always)]
    pub fn key(self) -> u32 {
        self.bits
    }

    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.bits <= 1
    }

    #[inline(always)]
    pub fn is_negated(self) -> bool {
        self.bits & 1 == 1
    }

    #[inline(always)]
    pub fn negated_if(self, negate: bool) -> Self {
        Edge { bits: self.bits ^ u32::from(negate), ..self }
    }
}

impl<N: EntityRef> std::ops::Not for Edge<N> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// `if condition { yes } else { no }`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Ite<N> {
    pub condition: Edge<N>,
    pub yes: Edge<N>,
    pub no: Edge<N>,
}

pub(super) enum Canonical<N> {
    /// The value is one of the operands, a negation of one, or a constant.
    Plain(Edge<N>),
    /// Neither `condition` nor `no` is negated.
    Gate { ite: Ite<N>, is_negated: bool },
}

impl<N: EntityRef> Ite<N> {
    #[inline(always)]
    pub fn new(condition: Edge<N>, yes: Edge<N>, no: Edge<N>) -> Self {
        Ite { condition, yes, no }
    }

    pub fn operands(self) -> [Edge<N>; 3] {
        [self.condition, self.yes, self.no]
    }

    /// The one spelling among the equivalent ones, so that a table finds them all.
    #[inline(always)]
    pub fn canonical(self) -> Canonical<N> {
        let Ite { condition, mut yes, mut no } = self;
        if condition.is_constant() {
            return Canonical::Plain(if condition == Edge::TRUE { yes } else { no });
        }
        // Inside an arm, the condition's value is known.
        if yes.node() == condition.node() {
            yes = Edge::constant(yes == condition);
        }
        if no.node() == condition.node() {
            no = Edge::constant(no != condition);
        }
        if yes == no {
            return Canonical::Plain(yes);
        }
        if yes.is_constant() && no.is_constant() {
            return Canonical::Plain(condition.negated_if(no == Edge::TRUE));
        }
        let mut ite = Ite::new(condition, yes, no).with_oldest_condition();
        if ite.condition.is_negated() {
            ite = Ite::new(!ite.condition, ite.no, ite.yes);
        }
        let is_negated = ite.no.is_negated();
        let ite = Ite::new(ite.condition, ite.yes.negated_if(is_negated), ite.no.negated_if(is_negated));
        Canonical::Gate { ite, is_negated }
    }

    /// An and, an or and an exclusive or can test either operand. This makes them test the older one.
    #[inline(always)]
    fn with_oldest_condition(self) -> Self {
        let Ite { condition, yes, no } = self;
        if no.is_constant() && yes.bits < condition.bits {
            let is_or = no == Edge::TRUE;
            Ite::new(yes.negated_if(is_or), condition.negated_if(is_or), no)
        } else if yes.is_constant() && no.bits < condition.bits {
            let is_and = yes == Edge::FALSE;
            Ite::new(no.negated_if(is_and), yes, condition.negated_if(is_and))
        } else if yes == !no && yes.bits < condition.bits {
            Ite::new(yes, condition, !condition)
        } else {
            self
        }
    }
}
