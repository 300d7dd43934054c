"use strict";
const PAGE = 200; // Rows shown at first, and a fifth of those that "Show more" adds.
const BARS = 12;
const $ = selector => document.querySelector(selector);
const { command, results, findings = [] } = JSON.parse($("#report").textContent);
const hasCosts = command === "optimize" || command === "fix";

// Strings only ever become text nodes. Children that are null, undefined, false or empty are left out.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(child => child || child === 0));
  return element;
}

const nameOf = result => result.demangled ?? result.name;
const saved = thing => (thing.cost_before ?? 0) - (thing.cost_after ?? 0);
const place = source => source ? `${source.file}:${source.line}` : "";
const lastParts = path => path.split("/").slice(-2).join("/");
const sum = numbers => numbers.reduce((all, number) => all + number, 0);
const sides = (before, after) => make("div", "sides", make("pre", "", before), make("pre", "", after));
const folded = (title, ...children) => make("details", "", make("summary", "", title), ...children);

// A table that sorts, filters, and opens a row's details under it. A column has a `label`, the `key` that it sorts by,
// and perhaps a `kind` and its own `cell`. Returns the function that draws it.
function table(section, { rows, columns, order, searched, isWanted = () => true, details }) {
  const part = selector => section.querySelector(selector);
  let shown = PAGE;

  function row(item) {
    const cell = column => make("td", column.kind, column.cell ? column.cell(item) : String(column.key(item)));
    const element = make("tr", "row", ...columns.map(cell));
    element.tabIndex = 0;
    element.onkeydown = event => { if (event.key === "Enter") element.click(); };
    element.onclick = () => {
      if (element.nextSibling?.className === "details") return element.nextSibling.remove();
      const wide = make("td", "", ...details(item));
      wide.colSpan = columns.length;
      element.after(make("tr", "details", wide));
    };
    return element;
  }

  function draw() {
    const text = part("input").value.toLowerCase();
    const wanted = rows.filter(item => isWanted(item) && searched(item).toLowerCase().includes(text));
    if (order) {
      const key = columns[order.column].key;
      wanted.sort((a, b) => order.sign * ((key(a) > key(b)) - (key(a) < key(b))));
    }
    section.querySelectorAll("th").forEach((heading, column) => {
      const direction = order?.sign > 0 ? "ascending" : "descending";
      heading.setAttribute("aria-sort", order?.column === column ? direction : "none");
    });
    part("tbody").replaceChildren(...wanted.slice(0, shown).map(row));
    part(".count").textContent = `${Math.min(shown, wanted.length)} of ${wanted.length} shown; select a row for details`;
    part(".more").hidden = wanted.length <= shown;
  }

  columns.forEach(({ label, kind }, column) => {
    const button = make("button", "", label);
    button.onclick = () => {
      const firstSign = kind === "number" ? -1 : 1;
      order = { column, sign: order?.column === column ? -order.sign : firstSign };
      draw();
    };
    part("thead tr").append(make("th", kind, button));
  });
  for (const control of section.querySelectorAll("input, select")) {
    control.oninput = () => { shown = PAGE; draw(); };
  }
  part(".more").onclick = () => { shown += 5 * PAGE; draw(); };
  draw();
}

function excerpt(source) {
  if (!source?.text) return null;
  const margin = `${source.line} | `;
  const caret = source.column ? `\n${"^".padStart(margin.length + source.column)}` : "";
  return make("pre", "excerpt", margin + source.text.replaceAll("\t", " ") + caret);
}

function winDetails(win) {
  const proof = `cost ${win.cost_before} → ${win.cost_after}, proved by ${win.method}`;
  const { before, after, inputs = [], given = [] } = win.formula ?? {};
  const context = [inputs.join(", "), given.length && `given ${given.join(", ")}`].filter(Boolean).join("; ");
  const statements = code => code.replaceAll("; ", ";\n");
  const step = ({ name, from, to, because }) =>
    make("li", "", make("b", "", name), " ", make("code", "", `${from} ⇒ ${to}`), because && ` (${because})`);
  return [
    make("p", "", [place(win.source), win.value, proof].filter(Boolean).join(" · ")),
    excerpt(win.source),
    win.formula && sides(statements(before), statements(after)),
    context && make("p", "soft", `With ${context}`),
    folded("The code as it was read, and the steps", sides(win.before, win.after), make("ol", "", ...(win.steps ?? []).map(step))),
  ];
}

function assembly(result) {
  if (result.assembly_before === undefined) return null;
  const title = `Assembly of ${nameOf(result)}: ${result.instructions_before} → ${result.instructions_after} instructions`;
  // A line is marked if the other side has fewer like it.
  const marked = (text, other, kind) => {
    const counts = new Map();
    for (const line of other.split("\n")) counts.set(line, (counts.get(line) ?? 0) + 1);
    const line = code => {
      counts.set(code, (counts.get(code) ?? 0) - 1);
      return make("div", counts.get(code) < 0 ? kind : "", code);
    };
    return make("div", "", ...text.split("\n").map(line));
  };
  const { assembly_before: before, assembly_after: after } = result;
  const element = folded(title, sides(marked(before, after, "gone"), marked(after, before, "new")));
  element.className = "assembly";
  element.open = result.instructions_before <= 40;
  return element;
}

function resultDetails(result) {
  const parts = [];
  const say = (text, kind = "") => parts.push(make("p", kind, text));
  if (result.reason) say(result.reason);
  if (result.all_widths) say("Proved at all widths.");
  else if (result.widths_proved?.length) say(`Proved at widths ${result.widths_proved.join(", ")}.`);
  if (result.counterexample) {
    const { inputs, source, target } = result.counterexample;
    const lines = inputs.map(input => `i${input.width} ${input.name} = ${input.value}`);
    if (source) lines.push(`source: ${source}`, `target: ${target}`);
    parts.push(make("pre", "", lines.join("\n")));
  }
  for (const miss of result.near_misses ?? []) say(`Near miss: ${miss.message}`, "miss");
  if (result.left_unproved) say("Something cheaper was found but not proved.");
  parts.push(...(result.wins ?? []).flatMap(winDetails), assembly(result));
  return parts.some(Boolean) ? parts : [result.method ?? "Nothing cheaper was found."];
}

function showTotals() {
  const total = (label, value) => $("#totals").append(make("div", "", make("b", "", String(value)), label));
  const change = (things, field) =>
    ["before", "after"].map(side => sum(things.map(thing => thing[`${field}_${side}`]))).join(" → ");
  for (const status of new Set(results.map(result => result.status).sort())) {
    total(status, results.filter(result => result.status === status).length);
    $("#status").append(make("option", "", status));
  }
  if (hasCosts) total("cost", change(results, "cost"));
  const confirmed = results.filter(result => result.status === "improved" && "instructions_before" in result);
  if (confirmed.length) total("instructions of the improved", change(confirmed, "instructions"));
}

function showFindings() {
  const rows = findings.map(({ score, occurrences }) => {
    const all = occurrences.map(({ result, win }) => ({ result: results[result], win: results[result].wins[win] }));
    return { score, all, ...all[0] };
  });
  const where = ({ result, win }) => place(win.source) || result.file;
  const depth = finding => Math.max(...finding.all.map(({ win }) => win.loop_depth ?? 0));
  const code = ({ win }) => `${win.formula?.before ?? win.before} ${win.formula?.after ?? win.after}`;
  const change = ({ win }) => make("div", "",
    make("code", "line gone", win.formula?.before ?? win.before), make("code", "line new", win.formula?.after ?? win.after));
  const subject = finding => make("div", "", make("b", "line", nameOf(finding.result)), lastParts(where(finding)));
  const others = finding => {
    const counts = new Map();
    for (const each of finding.all) {
      const text = `${where(each)} in ${nameOf(each.result)}`;
      counts.set(text, (counts.get(text) ?? 0) + 1);
    }
    const item = ([text, count]) => make("li", "", text, count > 1 && `, ${count} times`);
    return folded(`All ${finding.all.length} occurrences`, make("ul", "", ...[...counts].map(item)));
  };
  $("#findings").hidden = !rows.length;
  table($("#findings"), {
    rows,
    columns: [
      { label: "Where", kind: "where", key: where, cell: subject },
      { label: "Before and after", key: code, cell: change },
      { label: "Saving", kind: "number", key: finding => saved(finding.win) },
      { label: "Count", kind: "number", key: finding => finding.all.length },
      { label: "Loops", kind: "number", key: depth },
      { label: "Score", kind: "number", key: finding => finding.score },
    ],
    order: { column: 5, sign: -1 },
    searched: finding => [code(finding), ...finding.all.map(each => `${nameOf(each.result)} ${where(each)}`)].join(" "),
    isWanted: finding => depth(finding) >= Number($("#depth").value),
    details: finding => [...winDetails(finding.win), finding.all.length > 1 && others(finding), assembly(finding.result)],
  });
}

function showLargestSavings() {
  const best = results.filter(saved).sort((a, b) => saved(b) - saved(a)).slice(0, BARS);
  const longest = Math.max(...best.map(result => result.cost_before));
  $("#savings").hidden = !best.length;
  for (const result of best) {
    const after = make("div");
    const before = make("div", "bar", after);
    before.style.width = `${100 * result.cost_before / longest}%`;
    after.style.width = `${100 * result.cost_after / result.cost_before}%`;
    $("#chart").append(make("span", "", nameOf(result)), before, make("span", "", `${result.cost_before} → ${result.cost_after}`));
  }
}

function showNearMisses() {
  const item = (result, miss) =>
    make("li", "", make("b", "", nameOf(result)), ` (${place(miss.source) || result.file}): ${miss.message}`);
  const misses = results.flatMap(result => (result.near_misses ?? []).map(miss => item(result, miss)));
  $("#misses").hidden = !misses.length;
  $("#misses ul").append(...misses.slice(0, PAGE));
}

function showResults() {
  const file = result => place(result.wins?.[0].source) || result.file;
  const costs = [
    { label: "Before", kind: "number", key: result => result.cost_before },
    { label: "After", kind: "number", key: result => result.cost_after },
    { label: "Saved", kind: "number", key: saved },
  ];
  const method = { label: "Method", key: result => result.method ?? result.reason ?? "" };
  table($("#results"), {
    rows: results,
    columns: [
      { label: "Name", key: nameOf },
      { label: "File", key: file },
      { label: "Status", key: result => result.status, cell: result => make("span", result.status, result.status) },
      ...hasCosts ? costs : [method],
    ],
    order: hasCosts ? { column: 5, sign: -1 } : null,
    searched: result => `${nameOf(result)} ${result.name} ${result.file} ${file(result)}`,
    isWanted: result => ["", result.status].includes($("#status").value),
    details: resultDetails,
  });
}

$("#title").textContent = document.title = `bitsat ${command}`;
showTotals();
showNearMisses();
showFindings();
showLargestSavings();
showResults();
$(".row")?.click();
