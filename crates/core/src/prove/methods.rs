//! The record of how a proof was made.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    InnerValues,
    Abstraction,
    Cases,
    EveryInput,
    Signature,
    Polynomial,
    Lanes,
    Diagram,
    Integers,
    BitBlasting,
    Automaton,
    BitIndex,
    Induction,
}

impl Method {
    const NAMES: [(Method, &str); 13] = [
        (Method::Induction, "induction over rounds"),
        (Method::InnerValues, "equal inner values"),
        (Method::Abstraction, "abstraction"),
        (Method::Cases, "case split"),
        (Method::EveryInput, "every input tried"),
        (Method::Signature, "mixed boolean-arithmetic normal form"),
        (Method::Polynomial, "polynomial normal form"),
        (Method::Lanes, "polynomial normal form over lanes"),
        (Method::Diagram, "decision diagram"),
        (Method::Integers, "z3 over the integers"),
        (Method::BitBlasting, "z3 bit-blasting"),
        (Method::Automaton, "automaton over bit streams"),
        (Method::BitIndex, "z3 on a symbolic bit index"),
    ];

    fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// The methods that a proof used, and who had the last word on it. With no method, the two sides were one term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Methods(u16);

impl Methods {
    /// Z3 discharged every step of some claim.
    const CONFIRMED: u16 = 1 << 14;
    /// Some claim rests on bitsat's own methods.
    const UNCONFIRMED: u16 = 1 << 15;

    pub fn with(self, method: Method) -> Methods {
        Methods(self.0 | method.bit())
    }

    /// The record of a proof that is made of these two.
    pub fn and(self, other: Methods) -> Methods {
        Methods(self.0 | other.0)
    }

    pub fn has(self, method: Method) -> bool {
        self.0 & method.bit() != 0
    }

    pub(super) fn confirmed(self) -> Methods {
        Methods(self.0 | Methods::CONFIRMED)
    }

    pub(super) fn unconfirmed(self) -> Methods {
        Methods(self.0 | Methods::UNCONFIRMED)
    }

    /// Whether Z3 discharged every step of every claim in the proof. A proof of no claims is not confirmed.
    pub fn confirmed_by_z3(self) -> bool {
        self.0 & Methods::CONFIRMED != 0 && self.0 & Methods::UNCONFIRMED == 0
    }
}

impl fmt::Display for Methods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let used = Method::NAMES.iter().filter(|(method, _)| self.has(*method));
        let names: Vec<&str> = used.map(|(_, name)| *name).collect();
        if names.is_empty() { f.write_str("identical terms") } else { f.write_str(&names.join(", ")) }
    }
}
