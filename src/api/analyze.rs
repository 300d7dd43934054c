//! What the analyses say of each value.

use super::term::{Id, Term};
use super::{Error, Format, Optimizer, Source};
use crate::rewrite::survey::{self, ValueFacts};

/// The known bits, ranges and demanded bits of one term or function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// With its `@`, if it is a function. That of a lone term is empty.
    pub name: String,
    /// Operands first, and without constants. Of a term, the last is its result.
    pub values: Vec<ValueFacts>,
}

impl Analysis {
    /// What is known of one node of a term.
    pub fn of(&self, id: Id) -> Option<&ValueFacts> {
        self.values.iter().find(|value| value.id == Some(id))
    }
}

impl Optimizer {
    /// What is known of each value of a term, given what is stated of its inputs and what it assumes.
    pub fn known_bits(&self, Term(term): &Term) -> Analysis {
        Analysis { name: String::new(), values: survey::snippet(term) }
    }

    /// The same for each function, snippet or expression of a source. Only a line of a batch fails on its own.
    pub fn analyze(&self, source: &Source) -> Result<Vec<Result<Analysis, Error>>, Error> {
        self.install(|| {
            if source.format == Format::Llvm {
                let module = source.module()?;
                let own = module.functions.iter().filter(|function| source.is_own(&function.name));
                let analysis = |it: &crate::llvm::Function| Analysis {
                    name: format!("@{}", it.name),
                    values: survey::function(&module, it),
                };
                return Ok(own.map(analysis).map(Ok).collect());
            }
            let analysis = |part: super::parts::Part| {
                let name = if source.assumptions.is_some() { String::new() } else { part.name };
                Ok(Analysis { name, values: survey::snippet(&part.code?.into_snippet()) })
            };
            Ok(self.parts(source)?.into_iter().map(analysis).collect())
        })
    }
}
