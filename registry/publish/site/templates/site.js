"use strict";
const byId = (id) => document.getElementById(id);
const graph = byId("graph");
const views = [...graph.children];
const sizes = new Map(
  [...graph.querySelectorAll("svg")].map((svg) => [svg, { width: svg.width.baseVal.value, height: svg.height.baseVal.value }]),
);
const rows = [...document.querySelectorAll("#versions tbody tr")].map((row) => ({
  row,
  words: row.dataset.words.toLowerCase(),
  page: row.querySelector("a").getAttribute("href"),
}));
const SMALLEST = 0.02, READABLE = 0.8, LARGEST = 2, PADDING = 42;
let scale = 1;

const visible = (selector) => [...graph.querySelectorAll(`.view:not([hidden]) ${selector}`)];

function zoom(wanted) {
  const before = scale, middle = graph.clientWidth / 2;
  const [left, top] = [graph.scrollLeft + middle, graph.scrollTop];
  scale = Math.min(LARGEST, Math.max(SMALLEST, wanted));
  for (const [svg, { width, height }] of sizes) {
    svg.setAttribute("width", width * scale);
    svg.setAttribute("height", height * scale);
  }
  graph.scrollTo((left * scale) / before - middle, (top * scale) / before);
}

function fitting(side) {
  const room = side === "width" ? graph.clientWidth : parseFloat(getComputedStyle(graph).maxHeight);
  return Math.min(1, (room - PADDING) / Math.max(...visible("svg").map((svg) => sizes.get(svg)[side])));
}

const whole = () => Math.min(fitting("width"), fitting("height"));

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
  }
  const shown = new Set(rows.filter((one) => !one.row.hidden).map((one) => one.page));
  for (const box of graph.querySelectorAll(".node")) box.classList.toggle("dim", !shown.has(box.getAttribute("href")));
  byId("shown").textContent = `${shown.size.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  byId("nothing").hidden = shown.size > 0;
  const [first] = visible(".node:not(.dim)");
  if (first) centre(first);
}

function show() {
  if (byId("with-runs")) views.forEach((view, index) => (view.hidden = byId("with-runs").checked === (index === 0)));
  zoom(Math.max(READABLE, whole()));
  filter();
}

for (const control of document.querySelectorAll(".scripted")) control.hidden = false;
for (const button of document.querySelectorAll("[data-zoom]")) {
  button.addEventListener("click", () => zoom(scale * button.dataset.zoom));
}
byId("fit").addEventListener("click", () => zoom(whole()));
document.querySelector(".filters").addEventListener("input", filter);
byId("with-runs")?.addEventListener("change", show);
// Going back restores the controls only after this script has run.
addEventListener("pageshow", show);
