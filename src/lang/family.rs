//! `for`, which makes a family of forms from one.
//!
//! `(for OP (add sub) FORM...)` gives each form once for each choice. `(for (LESS MIN) ((ult umin) (slt smin)) FORM...)`
//! makes several choices together. A choice is any term, and one that stands for an operator may bring its flags, as
//! `(add nuw)` does. In a name such as `OP-into-select`, a part that is a placeholder takes the choice's words.

use super::Result;
use super::forms::{self, Form, Shape};

/// Each `for` multiplies the forms, so a short text could otherwise ask for any number.
const MAX_FORMS: usize = 20_000;

/// A placeholder, and what it stands for.
type Binding<'a> = (&'a str, &'a Form);

/// The operator and flags that a choice starts with, as in `add-nuw`.
fn words(choice: &Form) -> String {
    let is_word = |atom: &&str| atom.len() > 1 && atom.starts_with(char::is_lowercase);
    let atoms: Vec<&str> = match choice.list() {
        Some(items) => items.iter().map_while(Form::atom).take_while(is_word).collect(),
        None => Vec::from_iter(choice.atom()),
    };
    atoms.join("-").replace('.', "-")
}

fn substitute(form: &Form, bindings: &[Binding]) -> Form {
    let choice = |atom: &str| bindings.iter().find(|(name, _)| *name == atom).map(|&(_, choice)| choice);
    let shape = match &form.shape {
        Shape::Atom(atom) => match choice(atom) {
            Some(choice) => return choice.clone(),
            None => {
                let parts = atom.split('-').map(|part| choice(part).map_or_else(|| part.to_owned(), words));
                Shape::Atom(parts.collect::<Vec<_>>().join("-"))
            }
        },
        Shape::List(items) => {
            let mut items: Vec<Form> = items.iter().map(|item| substitute(item, bindings)).collect();
            if let Some(with_flags) = form.call().and_then(|(head, _)| choice(head)?.list()) {
                items.splice(..1, with_flags.iter().cloned());
            }
            Shape::List(items)
        }
    };
    Form { span: form.span.clone(), shape }
}

fn bind<'a>(placeholders: &'a Form, choice: &'a Form) -> Result<Vec<Binding<'a>>> {
    let Some(names) = placeholders.list() else { return Ok(vec![(placeholders.name()?, choice)]) };
    match choice.list() {
        Some(parts) if parts.len() == names.len() => {
            names.iter().zip(parts).map(|(name, part)| Ok((name.name()?, part))).collect()
        }
        _ => Err(choice.error(format!("expected a list of {} choices, for {placeholders}", names.len()))),
    }
}

/// `budget` is how many more forms may be met, a `for` included.
fn expand(form: Form, budget: &mut usize, expanded: &mut Vec<Form>) -> Result<()> {
    *budget = budget.checked_sub(1).ok_or_else(|| form.error(format!("`for` may make at most {MAX_FORMS} forms")))?;
    let Some(("for", parts)) = form.call() else {
        expanded.push(form);
        return Ok(());
    };
    let [placeholders, Form { shape: Shape::List(choices), .. }, body @ ..] = parts else {
        return Err(form.error("expected `(for NAME (CHOICE...) FORM...)`"));
    };
    for choice in choices {
        let bindings = bind(placeholders, choice)?;
        for member in body {
            let member = substitute(member, &bindings);
            member.check_size()?;
            expand(member, budget, expanded)?;
        }
    }
    Ok(())
}

/// Every top-level form of a text, with the members of each family in place of its `for`.
pub(crate) fn read(text: &str) -> Result<Vec<Form>> {
    let written = forms::read(text)?;
    let (mut budget, mut expanded) = (written.len() + MAX_FORMS, Vec::new());
    for form in written {
        expand(form, &mut budget, &mut expanded)?;
    }
    Ok(expanded)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Vec<String> {
        read(text).unwrap().iter().map(Form::to_string).collect()
    }

    #[test]
    fn choices_multiply_and_name_their_members() {
        let family =
            "(for OP (mul (add nuw)) (for (LESS ZERO) ((ult 0) (slt int-min)) (f LESS-of-OP (LESS (OP x -1) ZERO))))";
        let members = [
            "(f ult-of-mul (ult (mul x -1) 0))",
            "(f slt-of-mul (slt (mul x -1) int-min))",
            "(f ult-of-add-nuw (ult (add nuw x -1) 0))",
            "(f slt-of-add-nuw (slt (add nuw x -1) int-min))",
        ];
        assert_eq!(expanded(family), members);
    }

    #[test]
    fn a_family_that_grows_without_bound_is_refused() {
        let nest = |each: &str| {
            (0..40).map(|at| each.replace('#', &at.to_string()).replace('$', &(at + 1).to_string())).collect::<String>()
        };
        let many = format!("{} x {}", nest("(for A# (a b) "), ")".repeat(40));
        assert!(read(&many).unwrap_err().message.contains("at most"));
        let large = format!("{} (g A0) {}", nest("(for A# ((f A$ A$)) "), ")".repeat(40));
        assert!(read(&large).unwrap_err().message.contains("too large"));
    }
}
