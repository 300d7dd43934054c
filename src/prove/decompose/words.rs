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

impl Claim {
    /// The inputs that a term is put together from, each with its shift. `None` if it is anything else.
    fn parts(&self, term: Id, shift: u128, depth: usize) -> Option<Vec<(Id, u128)>> {
        let node = &self.dag[term];
        match node.op {
            Op::Input => Some(vec![(term, shift)]),
            Op::ZExt => self.parts(node.operands[0], shift, depth),
            Op::Shl if shift == 0 => {
                self.parts(node.operands[0], self.dag[node.operands[1]].constant().filter(|&amount| amount > 0)?, depth)
            }
            Op::Or if depth < MAX_PARTS => {
                let [a, b, _] = node.operands;
                let parts = [self.parts(a, shift, depth + 1)?, self.parts(b, shift, depth + 1)?].concat();
                if parts.len() <= MAX_PARTS { Some(parts) } else { None }
            }
            _ => None,
        }
    }

    /// The claim on the last word that it puts together from narrower inputs.
    pub(in crate::prove) fn on_word(&self) -> Option<OnWord> {
        let fills = |word: Id, parts: &Vec<(Id, u128)>| {
            let bits: u32 = parts.iter().map(|&(part, _)| self.dag[part].width.bits()).sum();
            bits == self.dag[word].width.bits() && parts.iter().all(|&(_, shift)| shift < bits.into())
        };
        let mut words = self.cone().into_iter().rev().filter(|&id| self.dag[id].op == Op::Or);
        let (word, parts) = words.find_map(|id| Some((id, self.parts(id, 0, 0).filter(|parts| fills(id, parts))?)))?;

        let part_of = |dag: &mut Dag, word: Id, (part, shift): (Id, u128)| {
            let shifted = if shift == 0 { word } else { dag.op_constant(Op::LShr, word, shift) };
            dag.resize(shifted, self.dag[part].width, Op::ZExt)
        };
        let mut dag = self.dag.clone();
        let mut lemmas = Vec::new();
        for &part in &parts {
            let statement = Statement { assumed: Vec::new(), left: part.0, right: part_of(&mut dag, word, part) };
            lemmas.push(Claim::copied(&dag, self.widths.clone(), &statement, self.form, |_, _| None));
        }
        let shifts: IdMap<u128> = parts.into_iter().collect();
        let (width, number) = (self.dag[word].width, self.widths.len());
        let claim = self.substituted([&self.widths[..], &[width]].concat(), |dag, id| {
            let new_word = dag.input(width, number);
            if id == word { Some(new_word) } else { Some(part_of(dag, new_word, (id, *shifts.get(&id)?))) }
        });
        Some(OnWord { lemmas, claim })
    }
}
