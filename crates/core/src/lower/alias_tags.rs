//! Metadata about aliasing: `!tbaa`, `!alias.scope`, `!noalias` and the like.
//!
//! Such a promise is broken by two accesses to one byte, of which one writes, and one may be outside the function. So if
//! the source makes each tagged access of the target too, on the same run and with the same tags, the target breaks no
//! promise that the source keeps. The accesses to a local that never escapes are all in sight, and are checked directly.

use super::heap::{ObjectId, Origin, Pointer, Touch};
use super::observed::TaggedAccess;
use super::run::Shape;
use super::{Behaviour, Builder, Lowerer};
use crate::ir::{Id, Op};
use crate::llvm::{Access, AliasTag};
use std::collections::{BTreeMap, BTreeSet};

/// How the meaning of clang's tag for `char` starts. It may alias anything, and so promises nothing.
const CHAR: &str = "#1 #1 i64 0; !\"omnipotent char\" #2 i64 0;";

/// The most pairs of accesses to one local that are compared.
const MAX_PAIRS: usize = 250_000;

const INVARIANT: &str = "!invariant.load";

impl Builder {
    /// Whether one of `others` happens, and reaches all bytes of `access` with all of its tags.
    fn is_covered(&mut self, access: &TaggedAccess, others: &[TaggedAccess]) -> Id {
        let (always, never) = (self.dag.truth(true), self.dag.truth(false));
        let mut is_covered = never;
        for other in others {
            let has_tags = access.tags.iter().all(|tag| other.tags.contains(tag));
            if !has_tags || other.touch.size < access.touch.size || (access.touch.writes && !other.touch.writes) {
                continue;
            }
            let distance = self.gathered(Op::Sub, access.address, other.address);
            let is_inside = self.op_constant(Op::Ule, distance, (other.touch.size - access.touch.size).into());
            if is_inside == always && other.touch.happens == access.touch.happens {
                return always;
            }
            let covers = self.choose(other.touch.happens, is_inside, never);
            is_covered = self.choose(covers, always, is_covered);
        }
        is_covered
    }

    /// The conditions under which `new` keeps the promises of its tags, given that `old` keeps its own.
    pub fn keeps_alias_tags(&mut self, old: &Behaviour, new: &Behaviour) -> Vec<Id> {
        let mut conditions = new.tagged_locals_apart.clone();
        for access in &new.tagged_accesses {
            let is_covered = self.is_covered(access, &old.tagged_accesses);
            conditions.push(self.implies(&[access.touch.happens], is_covered));
        }
        conditions
    }
}

impl Lowerer<'_> {
    /// The number that both functions have for a tag's meaning. `None` if it promises nothing.
    pub(super) fn tag_number(&mut self, tag: &AliasTag) -> Option<usize> {
        if let Some(&known) = self.tags.numbers.get(tag) {
            return known;
        }
        let meaning = if tag.kind == INVARIANT { Some(String::new()) } else { self.module.tuples.meaning(&tag.node) };
        let number = match meaning {
            None => {
                self.behaviour.note_unmodelled(&format!("`{} {}`", tag.kind, tag.node));
                None
            }
            Some(meaning) if tag.kind == "!tbaa" && meaning.starts_with(CHAR) => None,
            Some(meaning) => {
                let next = self.build.tag_numbers.len();
                Some(*self.build.tag_numbers.entry(format!("{} {meaning}", tag.kind)).or_insert(next))
            }
        };
        self.tags.numbers.insert(tag.clone(), number);
        number
    }

    /// The tags that make a promise of an instruction: its own, and those of the calls that it is inlined for.
    pub(super) fn tags_in_force(&mut self, own: &[AliasTag]) -> Vec<AliasTag> {
        // A scope lasts for one run of its function, which matching does not tell apart.
        if !self.callees.is_empty() && own.iter().any(|tag| tag.kind == "!alias.scope") {
            self.behaviour.note_unmodelled("`!alias.scope` in a function that it calls");
        }
        let mut tags = own.to_vec();
        tags.extend(self.callees.iter().flat_map(|callee| callee.alias_tags.clone()));
        tags.retain(|tag| self.tag_number(tag).is_some());
        tags
    }

    pub(super) fn note_tags(&mut self, own: &[AliasTag], pointer: Pointer, size: u64, access: Access) {
        if !self.build.marks_reads {
            return;
        }
        let tags = self.tags_in_force(own);
        if tags.is_empty() {
            return;
        }
        for object in self.build.objects_of(pointer) {
            if matches!(self.build.objects[object].origin, Origin::Constant(_)) {
                continue;
            }
            let touch = self.touch(pointer, object, size, access);
            let shape = Shape { tags: tags.clone(), at: touch.at, size, writes: access.writes };
            let Some(&position) = self.tags.positions.get(&shape) else {
                self.tags.positions.insert(shape, self.tags.accesses.len());
                self.tags.accesses.push((tags.clone(), touch));
                continue;
            };
            let always = self.build.dag.truth(true);
            let (_, earlier) = &mut self.tags.accesses[position];
            if earlier.happens != touch.happens {
                earlier.happens = self.build.choose(earlier.happens, always, touch.happens);
            }
        }
    }

    /// Whether two tags may say that their accesses are to different bytes.
    fn may_exclude(&self, first: &AliasTag, second: &AliasTag) -> bool {
        match (first.kind.as_str(), second.kind.as_str()) {
            ("!tbaa", "!tbaa") => self.tags.numbers[first] != self.tags.numbers[second],
            ("!alias.scope", "!noalias") | ("!noalias", "!alias.scope") => {
                self.module.tuples.intersect(&first.node, &second.node)
            }
            _ => false,
        }
    }

    /// Notes what must hold of all the tagged accesses to one local that never escapes.
    fn check_local_tags(&mut self, accesses: &[(Vec<AliasTag>, Touch)]) {
        if accesses.iter().flat_map(|(tags, _)| tags).any(|tag| tag.kind == INVARIANT) {
            self.behaviour.note_unmodelled("`!invariant.load` on a local");
        }
        let first_tags = &accesses[0].0;
        if first_tags.len() == 1 && accesses.iter().all(|(tags, _)| tags == first_tags) {
            return;
        }
        if accesses.len().pow(2) > 2 * MAX_PAIRS {
            self.behaviour.note_unmodelled("metadata about aliasing on very many accesses");
            return;
        }
        for (at, (tags, touch)) in accesses.iter().enumerate() {
            for (other_tags, other) in &accesses[..=at] {
                let excludes = tags.iter().any(|tag| other_tags.iter().any(|other| self.may_exclude(tag, other)));
                if excludes && let Some(is_apart) = self.build.is_apart(*touch, *other) {
                    let condition = self.build.implies(&[touch.happens, other.happens], is_apart);
                    self.behaviour.tagged_locals_apart.push(condition);
                }
            }
        }
    }

    /// Sorts the tagged accesses once the walk is over, when it is known which locals escape.
    pub(super) fn finish_tags(&mut self) {
        let mut of_locals: BTreeMap<ObjectId, Vec<(Vec<AliasTag>, Touch)>> = BTreeMap::new();
        let mut has_invariant = false;
        for (tags, touch) in std::mem::take(&mut self.tags.accesses) {
            let Some(place) = self.build.objects[touch.at.object].place else {
                of_locals.entry(touch.at.object).or_default().push((tags, touch));
                continue;
            };
            has_invariant |= tags.iter().any(|tag| tag.kind == INVARIANT);
            let tags = tags.iter().filter_map(|tag| self.tags.numbers[tag]).collect();
            let address = self.build.gathered(Op::Add, place.address, touch.at.offset);
            self.behaviour.tagged_accesses.push(TaggedAccess { tags, address, touch });
        }
        for accesses in of_locals.values() {
            self.check_local_tags(accesses);
        }
        let behaviour = &mut self.behaviour;
        let used: BTreeSet<&usize> = behaviour.tagged_accesses.iter().flat_map(|access| &access.tags).collect();
        let may_change = behaviour.writes_memory || !behaviour.calls.is_empty();
        if (used.len() > 1 && behaviour.writes_memory) || (has_invariant && may_change) {
            behaviour.note_inexact("metadata about aliasing");
        }
    }
}
