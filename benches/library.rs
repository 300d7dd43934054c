//! How long each function of the library takes, on a small term and on one ten times as long.

use bitsat::{Error, Optimizer, Options, Rule, RuleFormat};
use std::hint::black_box;
use std::time::Instant;

const SIZES: [usize; 2] = [1, 10];

/// A sum of so many parts that each have a cheaper form, and the same with those forms.
fn expressions(parts: usize) -> [String; 2] {
    let sum = |part: fn(usize) -> String| (0..parts).map(part).collect::<Vec<_>>().join(" + ");
    [sum(|n| format!("((x{n} >> 3) + ((x{n} & 7) != 0)) * 8")), sum(|n| format!("(x{n} + 7 & -8)"))]
}

/// Milliseconds. Each call has an optimizer of its own, so none finds another's results.
fn time<T>(work: impl Fn(&Optimizer) -> T) -> Result<f64, Error> {
    let mut least = f64::MAX;
    for _ in 0..3 {
        let optimizer = Optimizer::new(&Options::default())?;
        let start = Instant::now();
        black_box(work(&optimizer));
        least = least.min(start.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(least)
}

fn row(parts: usize) -> Result<Vec<(&'static str, f64)>, Error> {
    let (options, [before, after]) = (Options::default(), expressions(parts));
    let reader = Optimizer::new(&options)?;
    let (source, target) = (reader.parse(&before)?, reader.parse(&after)?);
    let found = reader.discover(std::slice::from_ref(&source))?;
    let rules = Rule::read("found.json", &found.to_json())?;
    Ok(vec![
        ("Optimizer::new", time(|_| Optimizer::new(&options))?),
        ("parse", time(|it| it.parse(&before))?),
        ("known_bits", time(|it| it.known_bits(&source))?),
        ("egraph", time(|it| it.egraph(&source))?),
        ("optimize", time(|it| it.optimize(&source))?),
        ("verify", time(|it| it.verify(&source, &target))?),
        ("generalize", time(|it| it.generalize(&source, &target))?),
        ("discover", time(|it| it.discover(std::slice::from_ref(&source)))?),
        ("prove", time(|it| it.prove(&rules))?),
        ("export", time(|it| it.export(&found, RuleFormat::Json))?),
        ("optimize_expression", time(|_| bitsat::optimize_expression(&before, &options))?),
        ("verify_expressions", time(|_| bitsat::verify_expressions(&before, &after, &options))?),
    ])
}

fn main() -> Result<(), Error> {
    println!("| Function | Milliseconds | On ten times the term |\n| --- | --- | --- |");
    let [small, large] = SIZES.map(row);
    for ((name, small), (_, large)) in small?.into_iter().zip(large?) {
        println!("| `{name}` | {small:.2} | {large:.2} |");
    }
    Ok(())
}
