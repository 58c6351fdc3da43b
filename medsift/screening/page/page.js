"use strict";
// Text from records only ever enters the page as text nodes.

const $ = (id) => document.getElementById(id);
const SAID = { relevant: "Relevant", irrelevant: "Irrelevant", unsure: "Not sure" };
const ownAnswers = []; // Undo takes back this tab's answers first, not another tab's.
let view = null;
let busy = false;

function element(tag, children, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[children].flat());
  return made;
}

async function call(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, post).catch(() => {
    throw new Error("medsift is not running, so that was not saved. Start it again and reload.");
  });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.error || `The server answered ${response.status}.`);
  return reply;
}

async function guarded(work) {
  try {
    await work();
    $("error").hidden = true;
  } catch (error) {
    Object.assign($("error"), { hidden: false, textContent: error.message });
  }
}

// While one change is under way a second is dropped, so that a key cannot answer a record not yet seen.
async function change(path, body) {
  if (busy) return;
  busy = true;
  await guarded(async () => {
    view = await call(path, body);
    if (view.saved) ownAnswers.push(view.saved);
    if (view.terms !== undefined) $("terms").value = view.terms;
    $("note").value = view.record?.note ?? "";
    showRecord();
    showProgress(view.progress);
    window.scrollTo(0, 0);
  });
  busy = false;
  if ($("error").hidden) guarded(showList);
}

function highlighted(text, words) {
  const own = $("terms").value.split(",").map((term) => term.trim()).filter((term) => /[\p{L}\p{N}]/u.test(term))
    .map((term) => term.replace(/[.+?^${}()|[\]\\/]/g, "\\$&").replaceAll("*", "[\\p{L}\\p{N}]*"));
  const pattern = `(?<![\\p{L}\\p{N}])(?:(${own.join("|") || "(?!)"})(?![\\p{L}\\p{N}])|[\\p{L}\\p{N}]+(?:-\\d+)?)`;
  const pieces = [];
  let end = 0;
  for (const found of text.matchAll(new RegExp(pattern, "giu"))) {
    const word = found[0].toLowerCase();
    const kind = found[1] ? "own" : Object.hasOwn(words, word) ? (words[word] > 0 ? "for" : "against") : null;
    if (!kind) continue;
    pieces.push(text.slice(end, found.index), element("mark", found[0], kind));
    end = found.index + found[0].length;
  }
  return [...pieces, text.slice(end)];
}

function showRecord() {
  const record = view.record;
  for (const id of Object.keys(SAID)) $(id).disabled = !record;
  $("undo").disabled = !view.last;
  if (!record) return $("record").replaceChildren(element("h1", "Every record has been screened."));
  const authors = record.authors.slice(0, 3).join("; ") + (record.authors.length > 3 ? " and others" : "");
  const source = [authors, record.journal, record.year, record.pmid && `PMID ${record.pmid}`].filter(Boolean);
  const parts = record.sections.map(([heading, text]) =>
    element("p", [element("b", heading && `${heading} `), ...highlighted(text || "No abstract.", record.words)]));
  $("record").replaceChildren(
    element("h1", highlighted(record.title || "No title", record.words)),
    element("p", source.join(" · "), "quiet"),
    ...(record.retracted ? [element("p", "This paper has been retracted.", "warning")] : []),
    ...(record.answer ? [element("p", `Your answer so far: ${SAID[record.answer]}.`, "warning")] : []),
    ...parts,
    element("p", highlighted(record.mesh.join("; "), {}), "quiet"),
  );
}

function showProgress({ relevant, irrelevant, unsure, unread, presented, finds, stop, rule }) {
  Object.assign($("rule"), { textContent: rule, className: stop ? "stop" : "" });
  $("counts").textContent = `${relevant} relevant, ${irrelevant} irrelevant, ${unsure} not sure; ${unread} to go.`;
  const point = (read, found) => `${30 + (265 * read) / (presented || 1)},${110 - (100 * found) / (finds.length || 1)}`;
  const steps = finds.flatMap((read, before) => [point(read - 1, before), point(read, before + 1)]);
  $("curve").setAttribute("points", [point(0, 0), ...steps, point(presented, finds.length)].join(" "));
  $("most").textContent = finds.length || "";
  $("read").textContent = `relevant found in ${presented} presented`;
}

async function showList(skip = 0) {
  const query = $("query").value.trim();
  const { count, items } = await call(`list?${new URLSearchParams({ query, skip })}`);
  $("heading").replaceChildren(query ? `${count} hits ` : "History ", element("kbd", "H"));
  if (!skip) $("list").replaceChildren();
  for (const item of items) {
    const button = element("button", [element("b", item.answer ? `${SAID[item.answer]}: ` : ""), item.title || "No title"]);
    button.onclick = () => change(`view?key=${item.key}`);
    $("list").append(element("li", button));
  }
  $("more").hidden = $("list").children.length >= count;
}

for (const answer of Object.keys(SAID)) {
  $(answer).onclick = () => change("answer", { key: view.record.key, answer, note: $("note").value });
}
$("undo").onclick = () => busy || change("undo", { id: ownAnswers.pop() ?? view.last });
$("more").onclick = () => guarded(() => showList($("list").children.length));
$("terms").oninput = showRecord;
$("terms").onchange = () => guarded(() => call("terms", { terms: $("terms").value }));
$("search").onsubmit = (event) => {
  event.preventDefault();
  guarded(showList);
};

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, textarea");
  if (event.key === "Escape") return typing ? event.target.blur() : change("view");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const button = { r: "relevant", i: "irrelevant", s: "unsure", u: "undo" }[key];
  const field = { n: "#note", t: "#terms", "/": "#query", h: "#list button" }[key];
  if (button) $(button).click();
  if (field) document.querySelector(field)?.focus();
  if (button || field) event.preventDefault();
});

change("view");
