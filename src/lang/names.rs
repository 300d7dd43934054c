//! Distinct identifiers, for the languages of the C family.

use rustc_hash::FxHashSet;

pub(crate) struct Names {
    is_reserved: fn(&str) -> bool,
    taken: FxHashSet<String>,
    temporaries: usize,
}

impl Names {
    pub fn new(is_reserved: fn(&str) -> bool) -> Names {
        Names { is_reserved, taken: FxHashSet::default(), temporaries: 0 }
    }

    /// `wanted`, changed as little as possible to be an identifier that is still free.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = wanted.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
            name.insert(0, 'v');
        }
        let mut choice = name.clone();
        let mut attempts = 0;
        while (self.is_reserved)(&choice) || self.taken.contains(&choice) {
            attempts += 1;
            choice = if attempts == 1 { format!("{name}_") } else { format!("{name}_{attempts}") };
        }
        self.taken.insert(choice.clone());
        choice
    }

    pub fn temporary(&mut self) -> String {
        self.temporaries += 1;
        self.fresh(&format!("t{}", self.temporaries))
    }
}
