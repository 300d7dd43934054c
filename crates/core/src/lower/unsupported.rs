//! What is not modelled.

/// What a function has that is not modelled, as a noun phrase.
#[derive(Clone, Debug)]
pub struct Unsupported(pub String);

pub(super) type Result<T> = std::result::Result<T, Unsupported>;

pub(super) fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Unsupported(what.into()))
}
