//! The report page, in a browser.

use crate::Sandbox;
use crate::testing::has_tools;

/// Uses the page as a reader would, and leaves what it saw in the title.
const READER: &str = r##"<script>
const names = () => [...document.querySelectorAll("#results .row")].map(row => row.firstChild.textContent);
const seen = { first: names()[0], rows: names().length, sides: document.querySelectorAll(".sides pre").length,
  steps: document.querySelectorAll("ol li").length > 0, bars: document.querySelectorAll(".bar").length };
document.querySelector("#results th button").click();
document.querySelector("#results th button").click();
seen.last = names()[0];
const filter = document.querySelector("#filter");
filter.value = "plain299";
filter.dispatchEvent(new Event("input"));
Object.assign(seen, { filtered: names().length, images: document.images.length, attacked: "attacked" in window });
document.title = JSON.stringify(seen).replaceAll("<", "\\u003c").replaceAll(">", "\\u003e");
</script>"##;

const TRIAGE: &str = r##"<script>
const listed = () => [...document.querySelectorAll("#findings .row")].map(row => row.children[1].textContent);
const seen = { ranked: listed(), assembly: document.querySelectorAll("#findings .assembly pre").length };
document.querySelectorAll("#findings th button")[2].click();
seen.bySaving = listed()[0];
const filter = document.querySelector("#findings input");
filter.value = "a ^ b";
filter.dispatchEvent(new Event("input"));
seen.filtered = listed().length;
document.title = JSON.stringify(seen).replaceAll("&", "\\u0026");
</script>"##;

/// Opens `page.html` with a script added, and returns the JSON that the script leaves in the title.
fn seen_by(script: &str, sandbox: &Sandbox) -> serde_json::Value {
    sandbox.write("used.html", sandbox.read("page.html").replace("</body>", script));
    let dom = sandbox
        .ok("chromium --headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking \
        --user-data-dir=profile --dump-dom used.html");
    let (_, title) = dom.split_once("<title>").unwrap();
    serde_json::from_str(title.split_once("</title>").unwrap().0).unwrap()
}

#[test]
fn the_page_ranks_findings_and_shows_their_assembly() {
    if !has_tools(&["chromium", "llc-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.sexp",
        "(sub (add (xor c 5) d) d)\n(sub (add (xor e 5) f) f)\n(xor (or a b) (and (or a b) (and a b)))",
    );
    sandbox.ok("bitsat optimize in.sexp -o out.sexp --confirm --report page.html");
    let seen = seen_by(TRIAGE, &sandbox);
    let ranked = seen["ranked"].as_array().unwrap();
    assert!(ranked.len() == 2 && ranked[0].as_str().unwrap().ends_with("c ^ 5"), "{seen}");
    assert_eq!(seen["bySaving"], ranked[1]);
    assert_eq!((&seen["assembly"], &seen["filtered"]), (&2.into(), &1.into()));
}

#[test]
fn the_page_sorts_filters_and_shows_names_as_text() {
    if !has_tools(&["chromium"]) {
        return;
    }
    let (sandbox, name) = (Sandbox::new(), "</script><img src=x onerror=attacked=1><!--");
    let mut module = format!("define i8 @\"{name}\"(i8 %x) {{\n  %y = add i8 %x, 0\n  ret i8 %y\n}}\n");
    module.extend((0..3000).map(|at| format!("define i8 @plain{at}(i8 %x) {{\n  ret i8 %x\n}}\n")));
    sandbox.write("in.ll", module);
    sandbox.ok("bitsat optimize in.ll -o out.ll --report page.html");
    let expected = serde_json::json!({"first": name, "rows": 200, "sides": 4, "steps": true, "bars": 1, "last": "plain999",
        "filtered": 11, "images": 0, "attacked": false});
    assert_eq!(seen_by(READER, &sandbox), expected);
}
