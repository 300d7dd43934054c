//! The choices of constants that a sketch is tried on, mostly at small widths, where chance hits rare relations.

use super::runner::{Choice, Runner};
use super::sketch::{Scale, Sketch};
use crate::ir::{Id, Op, Width, lane, random};
use fastrand::Rng;

/// How many choices are tried at the smallest scale, and at each other.
const FIRST_CHOICES: usize = 4096;
const LATER_CHOICES: usize = 512;

/// The chances, in eighths, that a symbol keeps its name or a link. Choices take them in turn.
const BIASES: [u32; 4] = [2, 5, 7, 7];

/// Choices of constants at one scale.
pub(super) struct Trials {
    pub scale: Scale,
    pub choices: Vec<Choice>,
}

/// A way in which one constant may follow from one or two others, at a width. The result is yet to be masked.
type Relation = fn(Width, u128, u128) -> u128;

const UNARY_RELATIONS: [Relation; 12] = [
    |_, a, _| a,
    |_, a, _| !a,
    |_, a, _| a.wrapping_neg(),
    |_, a, _| a.wrapping_add(1),
    |_, a, _| a.wrapping_sub(1),
    |_, a, _| a << 1,
    |width, a, _| width.value().wrapping_sub(a),
    |width, a, _| lane::binary(Op::Shl, width, 1, a),
    |width, a, _| lane::binary(Op::Shl, width, width.mask(), a),
    |width, a, _| !lane::binary(Op::Shl, width, width.mask(), a),
    |width, a, _| lane::binary(Op::LShr, width, width.mask(), a),
    |width, a, _| !lane::binary(Op::LShr, width, width.mask(), a),
];

const BINARY_RELATIONS: [Relation; 6] = [
    |_, a, b| a.wrapping_add(b),
    |_, a, b| a.wrapping_sub(b),
    |_, a, b| a.wrapping_mul(b),
    |width, a, b| lane::binary(Op::Shl, width, a, b),
    |width, a, b| lane::binary(Op::LShr, width, a, b),
    |width, a, b| lane::binary(Op::Shl, width, a, width.value().saturating_sub(b)),
];

/// A relation that held in the core, and the numbers of the symbols that it starts from.
struct Link {
    relation: Relation,
    from: [usize; 2],
}

impl Link {
    fn apply(&self, width: Width, values: &[u128]) -> u128 {
        let [a, b] = self.from.map(|number| values[number] & width.mask());
        (self.relation)(width, a, b) & width.mask()
    }
}

/// How one symbol is drawn. Draws often keep what was special about its constant, since the rule is likely to need it.
struct Distribution {
    number: usize,
    /// At the scale of the trials.
    width: Width,
    own_width: Width,
    original: u128,
    is_count: bool,
    /// What its name, if it has one, means at this scale.
    named: Option<u128>,
    links: Vec<Link>,
}

impl Distribution {
    /// A value of the original's shape: one bit, low ones or high ones, or the complement of one bit.
    fn draw_shape(&self, rng: &mut Rng) -> u128 {
        let bit = 1u128 << rng.u32(..self.width.bits());
        let complement = !self.original & self.own_width.mask();
        if self.is_count {
            rng.u128(..self.width.value())
        } else if self.original.is_power_of_two() {
            bit
        } else if self.original.wrapping_add(1).is_power_of_two() {
            bit - 1
        } else if complement.wrapping_add(1).is_power_of_two() {
            bit.wrapping_neg()
        } else if complement.is_power_of_two() {
            !bit
        } else {
            self.original
        }
    }

    /// `values` has those of the earlier symbols. `bias` is one of [`BIASES`].
    fn draw(&self, rng: &mut Rng, values: &[u128], bias: u32) -> u128 {
        if rng.u32(..8) < bias {
            let link = self.links.get(rng.usize(..self.links.len().max(1)));
            // A name wins three times out of four.
            if let Some(named) = self.named
                && (link.is_none() || rng.u32(..4) > 0)
            {
                return named;
            }
            if let Some(link) = link {
                return link.apply(self.width, values);
            }
        }
        let shape_chance = if self.is_count { 7 } else { 3 };
        let value = if rng.u32(..8) < shape_chance { self.draw_shape(rng) } else { random::value(rng, self.width) };
        value & self.width.mask()
    }
}

/// The relations by which a constant followed from the `earlier` symbols. Plainer ones hide the others.
fn links(width: Width, value: u128, earlier: &[usize], originals: &[u128]) -> Vec<Link> {
    let mut found = Vec::new();
    for &a in earlier {
        found.extend(UNARY_RELATIONS.map(|relation| Link { relation, from: [a, a] }));
    }
    found.retain(|link| link.apply(width, originals) == value);
    if !found.is_empty() {
        return found;
    }
    for &a in earlier {
        for &b in earlier.iter().filter(|&&b| b != a) {
            found.extend(BINARY_RELATIONS.map(|relation| Link { relation, from: [a, b] }));
        }
    }
    found.retain(|link| link.apply(width, originals) == value);
    found
}

/// Counts come first, since masks follow from them and not they from masks.
fn distributions(sketch: &mut Sketch, scale: &Scale) -> Vec<Distribution> {
    let originals = sketch.originals();
    let mut symbols: Vec<Id> = sketch.symbols();
    symbols.sort_by_key(|symbol| !sketch.counts.contains(symbol));
    let mut distributions: Vec<Distribution> = Vec::new();
    for symbol in symbols {
        let number = sketch.number(symbol);
        let own_width = sketch.dag[symbol].width;
        let original = originals[number];
        let is_count = sketch.counts.contains(&symbol);
        let name = if is_count { sketch.named(own_width, original) } else { sketch.extreme(own_width, original) };
        let scaled = sketch.scaled(name.as_slice(), scale).expect("a name exists at any width");
        let earlier: Vec<usize> = distributions.iter().map(|distribution| distribution.number).collect();
        distributions.push(Distribution {
            number,
            width: scaled.widths[number],
            own_width,
            original,
            is_count,
            named: name.map(|name| scaled.dag.evaluate(&[])[scaled.ids[&name].index()]),
            links: links(own_width, original, &earlier, &originals),
        });
    }
    distributions
}

impl Trials {
    /// Every choice if there are at most `count`, and otherwise up to that many.
    fn new(sketch: &mut Sketch, scale: Scale, count: usize) -> Trials {
        let distributions = distributions(sketch, &scale);
        let bits: u32 = distributions.iter().map(|distribution| distribution.width.bits()).sum();
        let is_exhaustive = bits <= count.ilog2();
        let count = if is_exhaustive { 1 << bits } else { count };
        let mut rng = Rng::with_seed(2);
        let mut choices: Vec<Choice> = Vec::new();
        for ordinal in 0..count {
            let mut values = vec![0; sketch.leaves.len()];
            let mut digits = ordinal as u128;
            let bias = BIASES[ordinal % BIASES.len()];
            for distribution in &distributions {
                values[distribution.number] = if is_exhaustive {
                    digits & distribution.width.mask()
                } else {
                    distribution.draw(&mut rng, &values, bias)
                };
                digits >>= distribution.width.bits();
            }
            choices.push(values.into_iter().map(|value| value as u32).collect());
        }
        choices.sort_unstable();
        choices.dedup();
        rng.shuffle(&mut choices);
        Trials { scale, choices }
    }

    /// Trials at each scale where the sketch exists, the smallest first.
    pub fn all(sketch: &mut Sketch) -> Vec<Trials> {
        let mut all = Vec::new();
        for scale in scales(sketch) {
            let count = if all.is_empty() { FIRST_CHOICES } else { LATER_CHOICES };
            all.push(Trials::new(sketch, scale, count));
        }
        all
    }
}

/// Small widths that may stand in for the sketch's, and its own, wherever all of its operators exist.
fn scales(sketch: &Sketch) -> Vec<Scale> {
    let listed: &[&[u32]] = match sketch.widths.len() {
        0 => &[&[]],
        1 => &[&[4], &[5], &[8], &[16]],
        2 => &[&[3, 6], &[4, 5], &[4, 8], &[3, 8], &[2, 8], &[8, 16], &[16, 32]],
        3 => &[&[2, 4, 8], &[3, 4, 5], &[4, 6, 8], &[8, 16, 32]],
        _ => &[&[2, 4, 8, 16], &[4, 8, 16, 32]],
    };
    let mut all: Vec<Scale> = listed.iter().map(|scale| scale.iter().map(|&bits| Width::of(bits)).collect()).collect();
    if !all.contains(&sketch.widths) {
        all.push(sketch.widths.clone());
    }
    all.retain(|scale| scale.len() == sketch.widths.len() && Runner::new(sketch, &sketch.roots(), scale).is_some());
    all
}
