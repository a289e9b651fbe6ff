// The filter, and the place that the front page returns to. It follows graph.js in one script.
const SHORTEST_PREFIX = 4;
const CONTROLS = ["search", "status", "kind"];
const ROLES = {
  identity: "its sha256",
  file: "the sha256 of one of its files",
  code: "the sha256 of one of its scripts",
  artifact: "the sha256 of one of its artifacts",
  commit: "the commit of its stamp, or of one of its scripts",
  release: "the digest of its release",
};
const folded = (text) => text.normalize("NFKC").toLowerCase();
const words = rows.map((row) => folded(row.dataset.words));
const hashes = [...byId("hashes").children].map(({ dataset, textContent }) => (
  { role: dataset.role, rows: new Set(numbers(dataset.rows)), digits: ` ${textContent}` }
));
const sources = [...document.querySelectorAll("#sources tbody tr")].map((row) => ({
  row,
  link: row.querySelector("a"),
  names: [row.dataset.name, row.dataset.title].map(folded),
  words: folded(`${row.dataset.name} ${row.dataset.title} ${row.dataset.words}`),
  holders: new Set(numbers(row.dataset.holders)),
  unproven: new Set(numbers(row.dataset.unproven)),
}));

// What is pasted from a terminal or a page may bring `source=`, `sha256:`, quotes or the dots of a shortened hash.
const termsOf = (query) => folded(query).split(/\s+/)
  .map((term) => term.replace(/^["'`(]*(?:(?:source|corpus|run)=|sha256:)?|["'`),.]+$/g, "")).filter(Boolean);

function sourcesMeant(terms) {
  const named = sources.filter((one) => one.names.some((name) => termsOf(name).join(" ") === terms.join(" ")));
  return named.length ? named : sources.filter((one) => terms.every((term) => one.words.includes(term)));
}

// For each row, null if it does not match. Otherwise the hashes and the sources through which it does, if any.
function search(terms) {
  const hashed = terms.map((term) => hashes.filter((one) => term.length >= SHORTEST_PREFIX && one.digits.includes(` ${term}`)));
  const meant = new Map([["", []]]);
  return rows.map((_, row) => {
    const own = hashed.map((groups) => groups.filter((one) => one.rows.has(row)));
    const rest = terms.filter((term, at) => !words[row].includes(term) && !own[at].length);
    const asked = rest.length ? rest : terms, key = asked.join(" ");
    if (!meant.has(key)) meant.set(key, sourcesMeant(asked));
    const [holds, unproven] = ["holders", "unproven"].map((set) => meant.get(key).filter((one) => one[set].has(row)));
    if (rest.length && !holds.length && !unproven.length) return null;
    return { holds, unproven, roles: [...new Set(own.flat().map((one) => ROLES[one.role]))] };
  });
}

const element = (name, className, ...children) => {
  const made = Object.assign(document.createElement(name), { className });
  made.append(...children);
  return made;
};

function reasons({ holds, unproven, roles }) {
  const line = (tone, label, ...what) => element("span", "note", element("span", `badge ${tone}`, label), " ", ...what);
  const linked = (found) => [
    ...found.slice(0, 3).flatMap((one, at) => [at ? ", " : "", one.link.cloneNode(true)]),
    found.length > 3 ? ` and ${found.length - 3} more` : "",
  ];
  return [
    holds.length && line("stamped", "holds it", ...linked(holds)),
    unproven.length && line("unknown", "unproven", ...linked(unproven)),
    roles.length && line("stamped", "matches", roles.join(", ")),
  ].filter(Boolean);
}

function filter() {
  const terms = termsOf(byId("search").value), chosen = CONTROLS.slice(1).filter((key) => byId(key).value);
  const filtering = terms.length + chosen.length > 0, matches = new Set(), doubtful = new Set();
  let holding = 0;
  search(terms).forEach((found, row) => {
    rows[row].hidden = !found || chosen.some((key) => rows[row].dataset[key] !== byId(key).value);
    rows[row].querySelector(".why").replaceChildren(...(found ? reasons(found) : []));
    if (rows[row].hidden) return;
    matches.add(row);
    if (found.holds.length) holding += 1;
    else if (found.unproven.length) doubtful.add(row);
  });
  // What is only unproven comes last in the table, and has an outline of its own in the graph.
  const inOrder = [...rows.filter((_, row) => !doubtful.has(row)), ...[...doubtful].map((row) => rows[row])];
  if (inOrder.some((row, at) => row.sectionRowIndex !== at)) rows[0].parentNode.append(...inOrder);
  for (const box of graph.querySelectorAll(".node")) box.classList.toggle("doubtful", doubtful.has(rowOf(box)));
  const meant = sourcesMeant(terms), figure = (number) => number.toLocaleString("en");
  for (const one of sources) one.row.hidden = !meant.includes(one);
  if (sources.length) byId("sources").hidden = !meant.length;
  const split = holding || doubtful.size ? `: ${figure(holding)} hold${holding === 1 ? "s" : ""} it, ${figure(doubtful.size)} unproven` : "";
  byId("shown").textContent = `${figure(matches.size)} of ${figure(rows.length)}${split}`;
  byId("nothing").hidden = matches.size > 0;

  const boxes = visible(".node"), asked = new URLSearchParams(location.search).get("at");
  const start = boxes.find((box) => box.getAttribute("href") === asked) ?? boxOf(graph.dataset.start) ?? boxes[0];
  highlight(filtering ? matches : new Set([rowOf(start)]), filtering);
  const marked = visible(".node.match");
  const named = marked.find((box) => folded(box.querySelector("title").textContent) === terms.join(" "));
  // A run may match while runs are not drawn, and then its corpus stands in for it.
  goTo(named ?? marked.find((box) => !doubtful.has(rowOf(box))) ?? marked[0] ?? visible(".node.lit").at(-1) ?? start);
}

// Each way to another page is a click, Enter on a link included. What is kept here is read again after Back.
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  history.replaceState({
    values: CONTROLS.map((key) => byId(key).value),
    runs: byId("with-runs")?.checked,
    scale,
    scroll: [graph.scrollLeft, graph.scrollTop],
    box: link.dataset.row,
  }, "");
});

function begin(place) {
  CONTROLS.forEach((key, at) => place && (byId(key).value = place.values[at]));
  if (byId("with-runs")) byId("with-runs").checked = place?.runs ?? (byId("with-runs").defaultChecked || location.search.startsWith("?at=run-"));
  showView();
  filter();
  if (!place) return;
  zoom(place.scale);
  graph.scrollTo(...place.scroll);
  if (boxOf(place.box)) {
    makeCurrent(boxOf(place.box));
    boxOf(place.box).focus({ preventScroll: true });
  }
}

for (const control of document.querySelectorAll(".scripted")) control.hidden = false;
document.querySelector(".filters").addEventListener("input", filter);
byId("with-runs")?.addEventListener("change", () => {
  showView();
  filter();
});
begin(history.state);
