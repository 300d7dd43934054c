//! Bytes that are read as a word. The claim is restated on that word, where the methods for arithmetic can follow it.

use crate::ir::{Dag, Id, IdMap, Op};
use crate::prove::Claim;
use crate::prove::claim::Statement;

const MAX_PARTS: usize = 16;

/// A claim about a word, and the lemmas that each part is that part of it. Together they imply the claim on the parts.
pub(in crate::prove) struct OnWord {
    pub lemmas: Vec<Claim>,
    pub claim: Claim,
}

/// An input, and where it is in a word.
#[derive(Clone, Copy)]
struct Part {
    input: Id,
    shift: u128,
}

impl Claim {
    /// The inputs that a term is put together from, once it is shifted left. `None` if it is anything else.
    fn parts(&self, term: Id, shift: u128, depth: usize) -> Option<Vec<Part>> {
        let node = &self.dag[term];
        let [a, b, _] = node.operands;
        match node.op {
            Op::Input => Some(vec![Part { input: term, shift }]),
            Op::ZExt => self.parts(a, shift, depth),
            Op::Shl if shift == 0 => self.parts(a, self.dag[b].constant().filter(|&amount| amount > 0)?, depth),
            Op::Or if depth < MAX_PARTS => {
                let parts = [self.parts(a, shift, depth + 1)?, self.parts(b, shift, depth + 1)?].concat();
                if parts.len() <= MAX_PARTS { Some(parts) } else { None }
            }
            _ => None,
        }
    }

    /// The parts of a word, if they have as many bits as it does.
    fn parts_that_fill(&self, word: Id) -> Option<Vec<Part>> {
        let parts = self.parts(word, 0, 0)?;
        let bits: u32 = parts.iter().map(|part| self.dag[part.input].width.bits()).sum();
        let fills = bits == self.dag[word].width.bits() && parts.iter().all(|part| part.shift < bits.into());
        if fills { Some(parts) } else { None }
    }

    /// The claim on the last word that it puts together from narrower inputs.
    pub(in crate::prove) fn on_word(&self) -> Option<OnWord> {
        let mut words = self.cone().into_iter().rev().filter(|&id| self.dag[id].op == Op::Or);
        let (word, parts) = words.find_map(|id| Some((id, self.parts_that_fill(id)?)))?;

        let part_of = |dag: &mut Dag, word: Id, Part { input, shift }: Part| {
            let shifted = if shift == 0 { word } else { dag.op_constant(Op::LShr, word, shift) };
            dag.resize(shifted, self.dag[input].width, Op::ZExt)
        };
        let mut dag = self.dag.clone();
        let mut lemmas = Vec::new();
        for &part in &parts {
            let statement = Statement { assumed: Vec::new(), left: part.input, right: part_of(&mut dag, word, part) };
            lemmas.push(self.related(&dag, &statement));
        }
        let by_input: IdMap<Part> = parts.into_iter().map(|part| (part.input, part)).collect();
        let (width, number) = (self.dag[word].width, self.widths.len());
        let claim = self.substituted([&self.widths[..], &[width]].concat(), |dag, id| {
            let new_word = dag.input(width, number);
            if id == word { Some(new_word) } else { Some(part_of(dag, new_word, *by_input.get(&id)?)) }
        });
        Some(OnWord { lemmas, claim })
    }
}
