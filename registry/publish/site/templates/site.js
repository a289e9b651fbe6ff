"use strict";
const byId = (id) => document.getElementById(id);
const graph = byId("graph");
const families = [...graph.children].map((svg) => ({ svg, ...sizeOf(svg) }));
const boxes = new Map([...graph.querySelectorAll("a[href]")].map((box) => [box.getAttribute("href"), box]));
const rows = [...document.querySelectorAll("#versions tbody tr")].map((row) => ({
  row,
  words: row.dataset.words.toLowerCase(),
  box: boxes.get(row.querySelector("a").getAttribute("href")),
}));
const SMALLEST = 0.05, READABLE = 0.72, LARGEST = 2, PADDING = 40;
let scale = 1;

function sizeOf(svg) {
  return { width: svg.width.baseVal.value, height: svg.height.baseVal.value };
}

function zoom(wanted) {
  const before = scale, middle = graph.clientWidth / 2;
  const [left, top] = [graph.scrollLeft + middle, graph.scrollTop];
  scale = Math.min(LARGEST, Math.max(SMALLEST, wanted));
  for (const { svg, width, height } of families) {
    svg.setAttribute("width", width * scale);
    svg.setAttribute("height", height * scale);
  }
  graph.scrollTo((left * scale) / before - middle, (top * scale) / before);
}

function fitting(side, room) {
  return Math.min(1, (room - PADDING) / Math.max(...families.map((family) => family[side])));
}

function centre(box) {
  const [inner, outer] = [box.getBoundingClientRect(), graph.getBoundingClientRect()];
  graph.scrollBy(
    inner.left - outer.left - (outer.width - inner.width) / 2,
    inner.top - outer.top - (outer.height - inner.height) / 2,
  );
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const chosen = ["status", "kind"].filter((key) => byId(key).value);
  for (const one of rows) {
    const fits = words.every((word) => one.words.includes(word));
    one.row.hidden = !fits || chosen.some((key) => one.row.dataset[key] !== byId(key).value);
    one.box.classList.toggle("dim", one.row.hidden);
  }
  const shown = rows.filter((one) => !one.row.hidden);
  byId("shown").textContent = `${shown.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  byId("nothing").hidden = shown.length > 0;
  if (shown.length && shown.length < rows.length) centre(shown[0].box);
}

for (const control of document.querySelectorAll(".scripted")) control.hidden = false;
for (const button of document.querySelectorAll("[data-zoom]")) {
  button.addEventListener("click", () => zoom(scale * button.dataset.zoom));
}
byId("fit").addEventListener("click", () => {
  zoom(Math.min(fitting("width", graph.clientWidth), fitting("height", parseFloat(getComputedStyle(graph).maxHeight))));
});
document.querySelector(".filters").addEventListener("input", filter);
// Going back restores what was typed only after this script has run.
addEventListener("pageshow", filter);
zoom(Math.max(READABLE, fitting("width", graph.clientWidth)));
centre(rows[0].box);
graph.scrollTop = 0;
