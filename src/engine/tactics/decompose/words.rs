//! Bytes that are read as a word. The claim is restated on that word, where the methods for arithmetic can follow it.

use super::rewriter::Rewriter;
use crate::engine::tactics::goal::Goal;
use crate::ir::{Dag, Id, IdMap, Op};
use crate::prove::Statement;
use crate::prove::kernel::{Equation, Step};

const MAX_PARTS: usize = 16;

/// An input, and where it is in a word.
#[derive(Clone, Copy)]
struct Part {
    input: Id,
    shift: u128,
}

impl Goal {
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

    fn last_word(&self) -> Option<(Id, Vec<Part>)> {
        let mut words = self.cone().into_iter().rev().filter(|&id| self.dag[id].op == Op::Or);
        words.find_map(|id| Some((id, self.parts_that_fill(id)?)))
    }

    /// The goal restated on the last word that it puts together from narrower inputs. The goals before that one are that
    /// each of those is its part of the word.
    pub(in crate::engine::tactics) fn on_word(&self) -> Option<Step> {
        let (word, parts) = self.last_word()?;
        let part_of = |dag: &mut Dag, word: Id, Part { input, shift }: Part| {
            let shifted = if shift == 0 { word } else { dag.op_constant(Op::LShr, word, shift) };
            dag.resize(shifted, self.dag[input].width, Op::ZExt)
        };
        let mut rewriter = Rewriter::new(self);
        let mut new = IdMap::from_iter([(word, word)]);
        for part in parts {
            let term = part_of(&mut rewriter.dag, word, part);
            rewriter.state(Equation::Goal(Statement::equation(part.input, term)));
            new.insert(part.input, term);
        }
        let result = self.statement().renamed(&rewriter.replaced(&self.roots(), new));
        Some(rewriter.finish(result))
    }

    /// In the goal that [`Goal::on_word`] leaves, the step that makes the word an input.
    pub(in crate::engine::tactics) fn freeing_word(&self) -> Option<Step> {
        Some(Step::Generalize(vec![self.last_word()?.0]))
    }
}
