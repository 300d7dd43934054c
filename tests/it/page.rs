//! The report page, in a browser.

use crate::Sandbox;
use crate::testing::has_tools;

/// Uses the page as a reader would, and leaves what it saw in the title.
const READER: &str = r##"<script>
const names = () => [...document.querySelectorAll(".row")].map(row => row.firstChild.textContent);
const seen = { first: names()[0], rows: names().length, sides: document.querySelectorAll(".sides pre").length,
  steps: document.querySelectorAll("ol li").length > 0, bars: document.querySelectorAll(".bar").length };
document.querySelector("th button").click();
document.querySelector("th button").click();
seen.last = names()[0];
const filter = document.querySelector("#filter");
filter.value = "plain299";
filter.dispatchEvent(new Event("input"));
Object.assign(seen, { filtered: names().length, images: document.images.length, attacked: "attacked" in window });
document.title = JSON.stringify(seen).replaceAll("<", "\\u003c").replaceAll(">", "\\u003e");
</script>"##;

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
    sandbox.write("used.html", sandbox.read("page.html").replace("</body>", READER));
    let dom = sandbox
        .ok("chromium --headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking \
        --user-data-dir=profile --dump-dom used.html");
    let title = dom.split_once("<title>").unwrap().1.split_once("</title>").unwrap().0;
    let expected = serde_json::json!({"first": name, "rows": 200, "sides": 2, "steps": true, "bars": 1, "last": "plain999",
        "filtered": 11, "images": 0, "attacked": false});
    assert_eq!(serde_json::from_str::<serde_json::Value>(title).unwrap(), expected);
}
