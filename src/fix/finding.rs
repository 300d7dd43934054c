//! What `fix` finds in a file.

use super::machine::Size;
use super::source::{SourceFile, overlap};
use crate::lang::Edit;
use crate::prove::Methods;
use std::ops::Range;
use std::sync::Arc;

/// Something about some code of a source file.
#[derive(Clone)]
pub struct Finding {
    pub(crate) file: Arc<SourceFile>,
    /// The function that it is in.
    pub function: String,
    /// The bytes of the code that it is about.
    pub span: Range<usize>,
    /// What was found.
    pub kind: Kind,
}

/// What a [`Finding`] is.
#[derive(Clone)]
#[non_exhaustive]
pub enum Kind {
    /// Better code, which is proved.
    Patch {
        /// What is better about it.
        gain: Gain,
        /// What puts it in place.
        edits: Vec<Edit>,
        /// The builds in which it is proved.
        builds: Vec<String>,
        /// The tables and the helpers that nothing uses once it is in place.
        unused: Vec<String>,
    },
    /// Better code that is not put in place.
    Unpatched {
        /// What would be better about it.
        gain: Gain,
        /// Why it is not.
        reason: String,
    },
    /// A likely bug, as a sentence.
    NearMiss(String),
    /// Code that may hold something to find, and why it was not searched.
    Unread(String),
}

/// Better code.
#[derive(Clone)]
#[non_exhaustive]
pub struct Gain {
    /// What replaces the finding's span.
    pub code: String,
    /// The function's machine code as it is.
    pub before: Size,
    /// The same with the new code.
    pub after: Size,
    /// How it was proved.
    pub methods: Methods,
    /// The loop that the old code has and the new has not.
    pub removed_loop: Option<Loop>,
}

/// The work of a loop and of what replaces it, in machine instructions.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Loop {
    /// How often it goes round at most.
    pub rounds: u32,
    /// Those of one round.
    pub per_round: u32,
    /// Those before it and after it.
    pub once: u32,
    /// Those of the new code.
    pub replacement: u32,
}

impl Finding {
    pub(super) fn overlaps(&self, file: &Arc<SourceFile>, span: &Range<usize>) -> bool {
        Arc::ptr_eq(&self.file, file) && overlap(&self.span, span)
    }
}
