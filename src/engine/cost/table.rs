//! A price, and the prices of one thing by width.

use crate::ir::Width;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Price {
    pub size: u32,
    pub latency: u32,
    /// Whether the machine has no code of its own for this, and calls the runtime library.
    pub is_call: bool,
}

impl Price {
    /// Of this many plain instructions, one after the other.
    pub fn of_instructions(count: u32) -> Price {
        Price { size: count, latency: count, is_call: false }
    }

    /// Of this, and then `next`.
    pub(super) fn then(self, next: Price) -> Price {
        Price {
            size: self.size + next.size,
            latency: self.latency + next.latency,
            is_call: self.is_call || next.is_call,
        }
    }
}

/// Prices by rising width.
#[derive(Clone, Debug, Default)]
pub(super) struct Prices(pub Vec<(Width, Price)>);

/// The register, or pair of registers, that holds a value: the next power of two from a byte up.
pub(super) fn register(width: Width) -> Width {
    if width == Width::BOOL { width } else { Width::of(width.bits().next_power_of_two().max(8)) }
}

impl Prices {
    /// The price at the next listed width, or past them all at the last.
    pub fn nearest(&self, width: Width) -> Option<Price> {
        let (_, price) = self.0.iter().find(|(listed, _)| *listed >= width).or(self.0.last())?;
        Some(*price)
    }

    /// The price that is listed for the width's register.
    pub fn exactly(&self, width: Width) -> Option<Price> {
        let register = register(width);
        let (_, price) = self.0.iter().find(|(listed, _)| *listed == register)?;
        Some(*price)
    }
}
