// The lineage graph: its zoom, its keys, and the place to which it opens. A version is known by its row's number.
const byId = (id) => document.getElementById(id);
const numbers = (text) => text.split(" ").filter(Boolean).map(Number);
const graph = byId("graph");
const rows = [...document.querySelectorAll("#versions tbody tr")];
const parents = rows.map((row) => numbers(row.dataset.parents));
const sizes = new Map(
  [...graph.querySelectorAll("svg")].map((svg) => [svg, { width: svg.width.baseVal.value, height: svg.height.baseVal.value }]),
);
const SMALLEST = 0.02, READABLE = 0.8, LARGEST = 2, PADDING = 42;
let scale = 1;

const visible = (selector) => [...graph.querySelectorAll(`.view:not([hidden]) ${selector}`)];
const rowOf = (part) => Number(part.dataset.row);
const boxOf = (row) => visible(`.node[data-row="${row}"]`)[0];

function zoom(wanted) {
  const before = scale, [x, y] = [graph.clientWidth / 2, graph.clientHeight / 2];
  const [left, top] = [graph.scrollLeft + x, graph.scrollTop + y];
  scale = Math.min(LARGEST, Math.max(SMALLEST, wanted));
  for (const [svg, { width, height }] of sizes) {
    svg.setAttribute("width", width * scale);
    svg.setAttribute("height", height * scale);
  }
  graph.scrollTo((left * scale) / before - x, (top * scale) / before - y);
}

function fitting(side) {
  const room = side === "width" ? graph.clientWidth : parseFloat(getComputedStyle(graph).maxHeight);
  return Math.min(1, (room - PADDING) / Math.max(...visible("svg").map((svg) => sizes.get(svg)[side])));
}

const whole = () => Math.min(fitting("width"), fitting("height"));

// The graph is one stop for the Tab key, and this box takes it.
function makeCurrent(box) {
  for (const other of graph.querySelectorAll(".node:not([tabindex='-1'])")) other.tabIndex = -1;
  box.tabIndex = 0;
}

// Ancestors lie above, so the box is set low.
function goTo(box) {
  makeCurrent(box);
  const [inner, outer] = [box.getBoundingClientRect(), graph.getBoundingClientRect()];
  graph.scrollBy(
    inner.left - outer.left - (outer.width - inner.width) / 2,
    inner.top - outer.top - (outer.height - inner.height) * 0.8,
  );
}

// Marks the chosen rows and their ancestors. With `fade`, all the others are dimmed.
function highlight(chosen, fade) {
  const lit = new Set(chosen);
  for (const row of lit) parents[row].forEach((parent) => lit.add(parent));
  for (const part of graph.querySelectorAll("[data-row]")) {
    const row = rowOf(part);
    part.classList.toggle("match", chosen.has(row));
    part.classList.toggle("lit", lit.has(row));
    part.classList.toggle("dim", fade && !lit.has(row));
  }
}

function showView() {
  if (byId("with-runs")) [...graph.children].forEach((view, index) => (view.hidden = byId("with-runs").checked === (index === 0)));
  zoom(Math.max(READABLE, whole()));
}

graph.addEventListener("keydown", (event) => {
  const from = event.target.closest(".node");
  if (!from || event.altKey || event.ctrlKey || event.metaKey) return;
  const boxes = visible(".node"), at = boxes.indexOf(from);
  const moves = {
    ArrowUp: parents[rowOf(from)].map(boxOf).find(Boolean),
    ArrowDown: boxes.find((box) => parents[rowOf(box)].includes(rowOf(from))),
    ArrowLeft: boxes[at - 1],
    ArrowRight: boxes[at + 1],
    Home: boxes[0],
    End: boxes.at(-1),
  };
  if (!(event.key in moves)) return;
  event.preventDefault();
  const to = moves[event.key] ?? from;
  goTo(to);
  to.focus();
});
for (const button of document.querySelectorAll("[data-zoom]")) {
  button.addEventListener("click", () => zoom(scale * button.dataset.zoom));
}
byId("fit").addEventListener("click", () => zoom(whole()));
