//! Metadata within a function: as an operand, in a debug record, and attached to an instruction.

use super::attributes::intervals;
use super::catalog::{self, Treatment};
use super::function::AliasTag;
use super::lexer::{Token, tokens};
use super::reader::Reader;
use super::{Constant, Kind};
use crate::ir::Interval;
use crate::text::Result;

/// Whether an attachment promises nothing of what an instruction does.
pub(super) fn is_hint(attachment: &str) -> bool {
    catalog::of_attachment(attachment) == Treatment::Harmless
}

/// An instruction's text without such attachments.
pub fn without_hints(instruction: &str) -> String {
    let words: Vec<Token> = tokens(instruction).collect();
    let mut text = instruction.to_owned();
    for three in words.windows(3).rev() {
        if three[0].depth == 0 && is_hint(three[1].text) && three[2].text != "!" {
            text.replace_range(three[0].start..three[2].span().end, "");
        }
    }
    text
}

const ALIAS_TAGS: [&str; 5] = ["!tbaa", "!tbaa.struct", "!alias.scope", "!noalias", "!invariant.load"];

impl Reader<'_, '_, '_> {
    /// Reads metadata such as `!4` or `!DIArgList(i32 %a)`. The values that it names become operands.
    pub(super) fn metadata(&mut self) -> Result<()> {
        if !self.cursor.peek().starts_with('!') {
            return self.typed_operand().map(drop);
        }
        let is_list = self.cursor.peek() == "!DIArgList";
        self.cursor.skip();
        if is_list {
            return self.list("(", Self::metadata);
        }
        if matches!(self.cursor.peek(), "(" | "{") {
            self.cursor.skip();
        }
        Ok(())
    }

    pub(super) fn debug_record(&mut self) -> Result<()> {
        self.into.kind = Kind::Debug;
        self.list("(", Self::metadata)
    }

    /// The intervals of a `!range` whose node has these integers. `None` if it is not understood.
    fn range_of_result(&self, integers: &[Constant]) -> Option<Vec<Interval>> {
        let ty = self.into.ty.scalar();
        if integers.iter().any(|bound| bound.ty != *ty) {
            return None;
        }
        let bounds: Vec<u128> = integers.iter().filter_map(Constant::int).collect();
        let list = intervals(ty.width()?, &bounds);
        if list.is_empty() || 2 * list.len() != bounds.len() {
            return None;
        }
        Some(list)
    }

    pub(super) fn attachment(&mut self) -> Result<()> {
        let key = self.cursor.next("an attachment")?.text;
        let start = *self.cursor;
        self.metadata()?;
        let node = self.cursor.text_since(&start);
        // The integers of a node such as `!{i8 0, i8 2}`.
        let integers = self.context.integer_lists.get(&*node).map_or(&[][..], Vec::as_slice);
        let bytes = integers.iter().find_map(Constant::int).and_then(|bytes| u64::try_from(bytes).ok());
        match (key, bytes) {
            ("!dbg", _) => self.into.location = Some(node),
            ("!noundef", _) => self.into.attributes.noundef = true,
            ("!nonnull", _) => self.into.attributes.nonnull = true,
            ("!align", Some(bytes)) if bytes.is_power_of_two() => self.into.attributes.alignment = Some(bytes),
            ("!dereferenceable", Some(bytes)) => self.into.attributes.dereferenceable = bytes,
            ("!range", _) => match self.range_of_result(integers) {
                Some(list) => self.into.attributes.ranges.push(list),
                None => self.give_up("`!range`"),
            },
            ("!llvm.loop", _) => self.into.loop_id = Some(node),
            _ if is_hint(key) => {}
            _ if ALIAS_TAGS.contains(&key) => self.into.alias_tags.push(AliasTag { kind: key.to_owned(), node }),
            _ => self.give_up(format!("`{key}`")),
        }
        Ok(())
    }
}
