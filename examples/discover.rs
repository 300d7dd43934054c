//! Discovers the rule that some code needs, exports it as JSON, and then optimizes other code with it and no search.

use bitsat::{Effort, Error, Optimizer, Options, Rule, RuleFormat};

fn main() -> Result<(), Error> {
    let optimizer = Optimizer::new(&Options::default())?;
    let found = optimizer.discover(&[optimizer.parse("((n >> 3) + ((n & 7) != 0)) << 3")?])?;
    for proved in &found.rules {
        println!("{}, proved at widths {:?}", proved.rule(), proved.widths());
    }
    let json = optimizer.export(&found, RuleFormat::Json).text;

    let mut options = Options::default();
    options.effort = Effort::Rules;
    let mut by_rules = Optimizer::new(&options)?;
    let other = by_rules.parse("((size >> 12) + ((size & 4095) != 0)) << 12")?;
    let before = by_rules.optimize(&other).cost_after;
    by_rules.add_rules(Rule::read("found.json", &json)?)?;
    let item = by_rules.optimize(&other);
    println!("cost {before} without the rule, and {} with it: {:?}", item.cost_after, item.term());
    assert!(item.cost_after < before);
    Ok(())
}
