//! A finite automaton, given as a circuit with registers, and a search of all the states that it can reach.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};

/// A state is the registers' values, a bit each.
type State = u128;

/// A state has a successor for each value of the inputs, and there is a first state for each value of the guesses.
const MAX_INPUTS: usize = 12;
const MAX_GUESSES: usize = 14;
/// The search gives up after this many gates have been run, each on 64 values of the inputs.
const MAX_WORK: usize = 20_000_000;

/// Over the 64 lanes of a word, six inputs take all their values.
const LANE_PATTERNS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// A gate's output: one bit at each step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Wire(u32);
entity_impl!(Wire);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Constant(bool),
    Input(usize),
    Register(usize),
    And(Wire, Wire),
    Xor(Wire, Wire),
}

struct Register {
    /// `None` for a guess, which may start as either.
    start: Option<bool>,
    next: Wire,
}

/// What a carry chain gives at one step.
#[derive(Clone, Copy)]
pub(super) struct Carry {
    pub incoming: Wire,
    pub outgoing: Wire,
}

#[derive(Default)]
pub(super) struct Automaton {
    gates: PrimaryMap<Wire, Gate>,
    known_gates: FxHashMap<Gate, Wire>,
    known_carries: FxHashMap<(Wire, Wire, bool), Carry>,
    registers: Vec<Register>,
    inputs: usize,
    /// A run in which one of these is ever true is no run.
    forbidden: Vec<Wire>,
}

impl Automaton {
    fn gate(&mut self, gate: Gate) -> Wire {
        *self.known_gates.entry(gate).or_insert_with(|| self.gates.push(gate))
    }

    pub fn constant(&mut self, value: bool) -> Wire {
        self.gate(Gate::Constant(value))
    }

    /// Any bit, chosen anew at each step.
    pub fn input(&mut self) -> Wire {
        self.inputs += 1;
        self.gate(Gate::Input(self.inputs - 1))
    }

    /// Any bit, chosen once.
    pub fn guess(&mut self) -> Wire {
        let wire = self.gate(Gate::Register(self.registers.len()));
        self.registers.push(Register { start: None, next: wire });
        wire
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        self.gate(Gate::And(a.min(b), a.max(b)))
    }

    pub fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        self.gate(Gate::Xor(a.min(b), a.max(b)))
    }

    pub fn not(&mut self, a: Wire) -> Wire {
        let one = self.constant(true);
        self.xor(a, one)
    }

    pub fn and_not(&mut self, a: Wire, b: Wire) -> Wire {
        let not_b = self.not(b);
        self.and(a, not_b)
    }

    pub fn or(&mut self, a: Wire, b: Wire) -> Wire {
        let only_a = self.and_not(a, b);
        self.xor(only_a, b)
    }

    pub fn select(&mut self, condition: Wire, yes: Wire, no: Wire) -> Wire {
        let differ = self.xor(yes, no);
        let flips = self.and(condition, differ);
        self.xor(no, flips)
    }

    /// The carries of `a + b + start`: a register that takes the inputs' value where they agree, and otherwise stays.
    pub fn carry(&mut self, a: Wire, b: Wire, start: bool) -> Carry {
        let key = (a.min(b), a.max(b), start);
        if let Some(&carry) = self.known_carries.get(&key) {
            return carry;
        }
        let incoming = self.gate(Gate::Register(self.registers.len()));
        let differ = self.xor(a, b);
        let outgoing = self.select(differ, incoming, a);
        self.registers.push(Register { start: Some(start), next: outgoing });
        self.known_carries.insert(key, Carry { incoming, outgoing });
        Carry { incoming, outgoing }
    }

    /// What `a` was a step ago; 0 at the first step.
    pub fn delay(&mut self, a: Wire) -> Wire {
        self.carry(a, a, false).incoming
    }

    /// Whether `a` has been true: `incoming` before this step, and `outgoing` up to it.
    pub fn ever(&mut self, a: Wire) -> Carry {
        let one = self.constant(true);
        self.carry(a, one, false)
    }

    /// Rules out the runs in which `a` and `b` are ever true together.
    pub fn forbid(&mut self, a: Wire, b: Wire) {
        let both = self.and(a, b);
        self.forbidden.push(both);
    }

    fn first_states(&self) -> Vec<State> {
        let mut states = vec![0];
        for (number, register) in self.registers.iter().enumerate() {
            let with_bit: Vec<State> = states.iter().map(|state| state | 1 << number).collect();
            match register.start {
                Some(false) => {}
                Some(true) => states = with_bit,
                None => states.extend(with_bit),
            }
        }
        states
    }

    /// Runs one step on 64 values of the inputs. The bits of `batch` are the inputs past the first six.
    fn step(&self, state: State, batch: usize, values: &mut PrimaryMap<Wire, u64>) {
        let in_all_lanes = |bit: bool| if bit { u64::MAX } else { 0 };
        values.clear();
        for &gate in self.gates.values() {
            values.push(match gate {
                Gate::Constant(value) => in_all_lanes(value),
                Gate::Input(number) if number < LANE_PATTERNS.len() => LANE_PATTERNS[number],
                Gate::Input(number) => in_all_lanes(batch >> (number - LANE_PATTERNS.len()) & 1 == 1),
                Gate::Register(number) => in_all_lanes(state >> number & 1 == 1),
                Gate::And(a, b) => values[a] & values[b],
                Gate::Xor(a, b) => values[a] ^ values[b],
            });
        }
    }

    /// Whether it is proved that no run has `bad` true at its end, which is the first step at which `ends` is true.
    pub fn never_ends_with(&self, ends: Wire, bad: Wire) -> bool {
        let guesses = self.registers.iter().filter(|register| register.start.is_none()).count();
        if self.registers.len() > State::BITS as usize || self.inputs > MAX_INPUTS || guesses > MAX_GUESSES {
            return false;
        }
        let mut pending = self.first_states();
        let mut reached: FxHashSet<State> = pending.iter().copied().collect();
        let mut values = PrimaryMap::with_capacity(self.gates.len());
        let mut work = 0;
        while let Some(state) = pending.pop() {
            for batch in 0..1 << self.inputs.saturating_sub(LANE_PATTERNS.len()) {
                work += self.gates.len();
                self.step(state, batch, &mut values);
                let allowed = self.forbidden.iter().fold(u64::MAX, |lanes, &wire| lanes & !values[wire]);
                if allowed & values[ends] & values[bad] != 0 || work > MAX_WORK {
                    return false;
                }
                let mut lanes = allowed & !values[ends];
                while lanes != 0 {
                    let (next, alike) = self.successor(&values, lanes.trailing_zeros());
                    lanes &= !alike;
                    work += self.registers.len();
                    if reached.insert(next) {
                        pending.push(next);
                    }
                }
            }
        }
        true
    }

    /// The next state in one lane, and all the lanes that have it.
    fn successor(&self, values: &PrimaryMap<Wire, u64>, lane: u32) -> (State, u64) {
        let mut state = 0;
        let mut alike = u64::MAX;
        for (number, register) in self.registers.iter().enumerate() {
            let lanes = values[register.next];
            if lanes >> lane & 1 == 1 {
                state |= 1 << number;
                alike &= lanes;
            } else {
                alike &= !lanes;
            }
        }
        (state, alike)
    }
}
