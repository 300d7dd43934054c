//! Adjacent accesses as words.

use crate::ir::{Dag, Id, Llvm, Op, Width};
use crate::lower::{Base, ListedAccess};

/// A load or a store of the new code.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub base: Base,
    pub offset: i64,
    pub width: Width,
    pub alignment: u64,
    /// The source's accesses that it stands for.
    pub(super) parts: Vec<ListedAccess>,
}

/// Which words the machine can access.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub is_big_endian: bool,
    /// In bytes. At 1, nothing is merged.
    pub widest: i64,
    pub needs_alignment: bool,
}

impl Word {
    fn of(parts: &[ListedAccess], bytes: i64) -> Word {
        let first = &parts[0];
        // A later part may say more, as an aligned load of bytes 4 to 7 does of bytes 0 to 3.
        let implied = |part: &ListedAccess| match part.offset - first.offset {
            0 => part.alignment,
            distance => part.alignment.min(1 << distance.trailing_zeros()),
        };
        Word {
            base: first.base.clone(),
            offset: first.offset,
            width: Width::of(8 * bytes as u32),
            alignment: parts.iter().map(implied).max().unwrap_or(1),
            parts: parts.to_vec(),
        }
    }

    pub(super) fn is_merged(&self) -> bool {
        self.parts.iter().any(|part| part.width != self.width)
    }

    /// The position of a part's lowest bit in the word.
    fn shift(&self, part: &ListedAccess, memory: Memory) -> u128 {
        let end = self.offset + i64::from(self.width.bits() / 8);
        let bytes = if memory.is_big_endian { end - part.end() } else { part.offset - self.offset };
        8 * bytes as u128
    }

    /// What a load gave, from the word that `loaded` is.
    pub(super) fn part_of(&self, dag: &mut Dag<Llvm>, loaded: Id, part: &ListedAccess, memory: Memory) -> Id {
        let shifted = dag.simplify_constant(Op::LShr, loaded, self.shift(part, memory));
        dag.resize(shifted, part.width, Op::ZExt)
    }

    /// The word that its stores make together.
    pub(super) fn assembled(&self, dag: &mut Dag<Llvm>, memory: Memory) -> Id {
        let mut word = dag.constant(self.width, 0);
        for part in &self.parts {
            let wide = dag.simplify_resize(part.term, self.width, Op::ZExt);
            let placed = dag.simplify_constant(Op::Shl, wide, self.shift(part, memory));
            word = dag.simplify_op(Op::Or, &[word, placed]);
        }
        word
    }
}

/// The word of so many bytes that starts with the first of `accesses`, if they cover it and none sticks out of it.
fn word_at(accesses: &[ListedAccess], bytes: i64, is_certain: &dyn Fn(&ListedAccess) -> bool) -> Option<Word> {
    let first = &accesses[0];
    let end = first.offset + bytes;
    let count = accesses.iter().take_while(|access| access.base == first.base && access.offset < end).count();
    let parts = &accesses[..count];
    let is_covered = |byte: i64| parts.iter().any(|part| is_certain(part) && (part.offset..part.end()).contains(&byte));
    if parts.iter().any(|part| part.end() > end) || !(first.offset..end).all(is_covered) {
        return None;
    }
    Some(Word::of(parts, bytes))
}

/// The accesses as the widest words that they cover, in the order of their addresses. Only a byte that is certain to be
/// accessed goes into a word, so this is `None` if some other byte may be.
pub(super) fn words(
    accesses: &[ListedAccess],
    memory: Memory,
    is_certain: &dyn Fn(&ListedAccess) -> bool,
) -> Option<Vec<Word>> {
    let mut sorted = accesses.to_vec();
    sorted.sort_by_key(|access| (access.base.clone(), access.offset, std::cmp::Reverse(access.width)));
    let mut words = Vec::new();
    let mut rest = &sorted[..];
    while let Some(first) = rest.first() {
        let own_size = first.end() - first.offset;
        let is_allowed = |word: &Word| {
            let bytes = i64::from(word.width.bits() / 8);
            bytes == own_size || (bytes <= memory.widest && !(memory.needs_alignment && word.alignment < bytes as u64))
        };
        let word = [8, 4, 2, 1].into_iter().filter_map(|bytes| word_at(rest, bytes, is_certain)).find(is_allowed)?;
        rest = &rest[word.parts.len()..];
        words.push(word);
    }
    Some(words)
}
