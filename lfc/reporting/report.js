// Text from a run reaches the page only as text nodes.
const { pool, cases, prompts } = JSON.parse(document.getElementById("data").textContent);
const [filters, list, more, found] = ["filters", "list", "more", "found"].map((id) =>
  document.getElementById(id),
);
const PAGE = 25;
const NEIGHBOURS = 4;
const NAMESPACE = document.querySelector("svg").namespaceURI;

const values = (places) => places.map((place) => pool[place]);
const truth = (label) => (label === null ? "unknown" : `${label}`);
const short = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const wrapped = (name) => short(name, 40).match(/\S.{0,21}(?=\s|$)|\S{22}/g) ?? [];

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS(NAMESPACE, tag), attributes, children);

// The list

const failures = cases.flatMap(([number, context, placedAtoms, questions, faults]) => {
  const atoms = placedAtoms.map(values).map(([name, text, label, ...parts]) => {
    const ids = parts.slice(3);
    const words = [text, ...ids].join("\n").toLowerCase();
    return { name, text, label, names: parts.slice(0, 3), ids, words };
  });
  return values(faults).map((fault) => {
    const asked = atoms.filter((atom) => fault.atoms.includes(atom.name));
    return { number, context, questions, fault, atoms: asked };
  });
});
let matching = [];
let chosenId = null; // From a click on a name, which must not match longer ids.

function filter() {
  const { text, family, outcome, elsewhere } = Object.fromEntries(new FormData(filters));
  const sought = text.trim().toLowerCase();
  const isAbout = (atom) =>
    chosenId === null ? atom.words.includes(sought) : atom.ids.includes(chosenId);
  const there = (fault) => fault.elsewhere && (fault.elsewhere === "passed" ? "passed" : "failed");
  matching = failures.filter(
    ({ fault, atoms }) =>
      (!family || fault.family === family) &&
      (!outcome || fault.outcome === outcome) &&
      (!elsewhere || there(fault) === elsewhere) &&
      atoms.some(isAbout),
  );
  found.value = `${matching.length.toLocaleString("en")} of ${failures.length.toLocaleString("en")}`;
  list.replaceChildren();
  showMore();
}

function showMore() {
  list.append(...matching.slice(list.children.length, list.children.length + PAGE).map(row));
  more.hidden = list.children.length === matching.length;
}

function row(failure) {
  const { fault, atoms } = failure;
  const verdict = { inconsistent: "broken", wrong: "holds, but wrongly", unreadable: "unreadable" };
  const details = html(
    "details",
    {},
    html(
      "summary",
      {},
      html("b", { class: fault.outcome }, `${fault.law} ${verdict[fault.outcome]}`),
      fault.explanation,
      fault.elsewhere === "passed" ? html("i", {}, ` (${list.dataset.passed})`) : "",
      ...atoms.map((atom) => html("small", {}, `${atom.name}: ${atom.text}`)),
    ),
  );
  details.addEventListener("toggle", () => details.append(opened(failure)), { once: true });
  return details;
}

// One failure

function opened({ number, context, questions, fault, atoms }) {
  const lines = values(context);
  const prompt = html("pre", {});
  const group = `prompt ${number} ${fault.check}`;
  const rows = fault.questions.map((place) => {
    const [formula, text, label, said, probability, reply] = values(questions[place]);
    const choice = html("input", { type: "radio", name: group });
    const show = () => {
      choice.checked = true;
      prompt.replaceChildren(...promptOf(lines, text, atoms));
      prompt.scrollTop = prompt.scrollHeight;
    };
    choice.addEventListener("change", show);
    if (place === fault.questions.at(-1)) queueMicrotask(show);
    const isWrong = label !== null && said !== (label ? "Yes" : "No");
    return html(
      "tr",
      {},
      html("td", {}, html("label", {}, choice, ` ${formula}`)),
      html("td", { class: "text" }, text),
      html("td", { class: "number" }, html("b", { class: isWrong ? "wrong" : "true" }, said)),
      html("td", { class: "text" }, reply ?? probability.toFixed(3)),
      html("td", { class: "number" }, truth(label)),
    );
  });
  const titles = ["Question", "Statement", "Said", "P(Yes) or reply", "Truth"];
  const hasGraph = atoms.every((atom) => atom.ids[1]);
  return html(
    "div",
    { class: "opened" },
    html("p", {}, html("b", {}, `${fault.law}. `), fault.demand, " ",
      html("small", {}, `Family ${fault.family}, case ${number}, check ${fault.check}.`)),
    html("table", {}, html("tr", {}, ...titles.map((title) => html("th", {}, title))), ...rows),
    ...(hasGraph ? [html("h3", {}, "Subgraph"), subgraph(atoms, lines)] : []),
    html("h3", {}, "The chosen question's prompt"),
    prompt,
  );
}

function promptOf(lines, statement, atoms) {
  const isEvidence = (line) => atoms.some((atom) => atom.text === line);
  const context = lines.flatMap((line) => ["\n", isEvidence(line) ? html("mark", {}, line) : line]);
  const parts = new Map([["{context}", context.slice(1)], ["{statement}", [statement]]]);
  const template = lines.length ? prompts.withContext : prompts.withoutContext;
  return template.split(/(\{context\}|\{statement\})/).flatMap((part) => parts.get(part) ?? part);
}

// Its picture: the facts that were asked, among the context's lines about their entities.

function subgraph(atoms, lines) {
  const edges = atoms.map(({ name, label, names: [from, relation, to] }) => ({
    from, to, kind: truth(label), text: `${name}: ${short(relation, 32)} (${truth(label)})`,
  }));
  const asked = new Set(edges.flatMap(({ from, to }) => [from, to]));
  const subjects = new Set(edges.map(({ from }) => from));
  const closeness = ([from, , to]) => (asked.has(from) && asked.has(to) ? 2 : +subjects.has(from));
  const near = lines
    .filter((line) => !atoms.some((atom) => atom.text === line))
    .map((line) => line.split(" | "))
    .filter((parts) => parts.length === 3 && closeness(parts))
    .toSorted((a, b) => closeness(b) - closeness(a));
  for (const [from, relation, to] of near.slice(0, NEIGHBOURS)) {
    edges.push({ from, to, kind: "context", text: short(relation, 28) });
  }
  const places = layout(edges, asked);
  const height = Math.max(...[...places.values()].map(([, y]) => y)) + 45;
  const pairOf = ({ from, to }) => JSON.stringify([from, to].toSorted());
  const arrows = [...Map.groupBy(edges, pairOf).values()].flatMap((parallel) =>
    parallel.map((edge, n) => arrow(edge, places, n - (parallel.length - 1) / 2)),
  );
  const nodes = [...places].map(([name, [x, y]]) =>
    svg("g", { class: asked.has(name) ? "asked" : "context" }, svg("title", {}, name),
      svg("circle", { cx: x, cy: y, r: 6 }),
      ...wrapped(name).map((line, n, all) => svg("text", { x, y: y - 15 * (all.length - n) }, line))),
  );
  return svg("svg", { class: "subgraph", viewBox: `0 0 1000 ${height}`, role: "img" },
    ...arrows.map(([line]) => line), ...arrows.map(([, caption]) => caption), ...nodes);
}

// In columns by the distance from the entity with the most edges, with the asked ones to its right.
function layout(edges, asked) {
  const others = (name) =>
    edges.flatMap(({ from, to }) => (from === name ? [to] : to === name ? [from] : []));
  const columns = new Map();
  for (const start of [...asked].toSorted((a, b) => others(b).length - others(a).length)) {
    const reached = new Map(columns.has(start) ? [] : [[start, 0]]);
    for (const [name, column] of reached) {
      columns.set(name, column);
      for (const other of others(name).filter((one) => !reached.has(one))) {
        reached.set(other, column === 0 && !asked.has(other) ? -1 : Math.abs(column) + 1);
      }
    }
  }
  const stacks = [...Map.groupBy(columns.keys(), (name) => columns.get(name))]
    .toSorted(([a], [b]) => a - b)
    .map(([, names]) => names);
  const spacing = (names) => (names.some((name) => asked.has(name)) ? 125 : 62);
  const height = Math.max(170, ...stacks.map((names) => spacing(names) * names.length));
  const across = (n) => (stacks.length > 1 ? 130 + (740 * n) / (stacks.length - 1) : 500);
  return new Map(
    stacks.flatMap((names, n) =>
      names.map((name, row) => [name, [across(n), 25 + (height * (row + 0.5)) / names.length]]),
    ),
  );
}

function arrow({ from, to, kind, text }, places, lane) {
  const [[x0, y0], [x1, y1]] = [places.get(from), places.get(to)];
  const upright = x0 === x1; // It bows out, clear of the nodes between its ends.
  const bend = upright ? [70 + 50 * lane, 0] : [0, 56 * lane];
  const [cx, cy] = [(x0 + x1) / 2 + 2 * bend[0], (y0 + y1) / 2 + bend[1]];
  const along = (t) => [
    (1 - t) ** 2 * x0 + 2 * t * (1 - t) * cx + t * t * x1,
    (1 - t) ** 2 * y0 + 2 * t * (1 - t) * cy + t * t * y1,
  ];
  const [[tipX, tipY], [backX, backY], [x, y]] = [0.95, 0.94, 0.55].map(along);
  const angle = (Math.atan2(tipY - backY, tipX - backX) * 180) / Math.PI;
  const head = { d: "M-9 -5L0 0L-9 5", transform: `translate(${tipX} ${tipY}) rotate(${angle})` };
  return [
    svg("g", { class: kind }, svg("path", head),
      svg("path", { class: "edge", d: `M${x0} ${y0}Q${cx} ${cy} ${x1} ${y1}` })),
    svg("g", { class: kind }, svg("text", { x, y: y + 4 + (upright ? 18 * lane : 0) }, text)),
  ];
}

// The controls

filters.addEventListener("input", (event) => {
  if (event.target.name === "text") chosenId = null;
  filter();
});
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("reset", () => {
  chosenId = null;
  setTimeout(filter);
});
more.addEventListener("click", showMore);
for (const button of document.querySelectorAll("td button")) {
  button.addEventListener("click", () => {
    filters.reset();
    chosenId = button.dataset.id ?? null;
    filters.elements.family.value = button.dataset.family ?? "";
    filters.elements.text.value = chosenId === null ? "" : button.textContent;
    filters.scrollIntoView();
  });
}
filter();
