"use strict";
// An address is #VIEW or #VIEW/ITEM. Only what is shown is drawn, and the first view needs no Plotly,
// so the page opens at once.

const ROWS_PER_PAGE = 100;
const SETTINGS = {responsive: true, displayModeBar: false, scrollZoom: false};

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const dataOf = (element) => JSON.parse(element.nextElementSibling.textContent);

async function draw(plot) {
  if (!plot.offsetParent || plot.dataset.state) return;
  plot.dataset.state = "drawing";
  if (!window.Plotly) (0, eval)(document.getElementById("plotting").textContent);
  const figure = dataOf(plot);
  await Plotly.newPlot(plot, figure.data, figure.layout, SETTINGS);
  if (plot.dataset.state) plot.dataset.state = "drawn";
}

function erase(plot) {  // A browser allows only a few 3-D scenes at a time.
  Plotly.purge(plot);
  delete plot.dataset.state;
}

function choose(elements, key, wanted) {
  const chosen = elements.find((each) => each.dataset[key] === wanted) ?? elements[0];
  for (const each of elements) each.hidden = each !== chosen;
  return chosen;
}

function show() {
  const [name, item] = location.hash.slice(1).split("/");
  const view = choose(all("[data-view]"), "view", name);
  const items = all("[data-item]", view);
  const wanted = items.map((each) => each.dataset.item).find((id) => encodeURI(id) === item);
  const here = `#${view.dataset.view}`;
  const within = `${here}/${choose(items, "item", wanted)?.dataset.item}`;
  for (const link of all("nav a, aside a")) {
    link.ariaCurrent = [here, within].includes(link.getAttribute("href")) ? "page" : null;
  }
  all(".plot[data-state]").filter((plot) => !plot.offsetParent).forEach(erase);
  all(".rows:not([data-state])", view).forEach(list);
  scrollTo(0, 0);
  for (const plot of all(".plot", view)) setTimeout(draw, 0, plot);  // The text comes first.
}

// A long table, with a filter and pages. A cell is text, or [text, class, link].
function list(panel) {
  panel.dataset.state = "drawn";
  const rows = dataOf(panel);
  const [filter, count, body] = ["input", "output", "tbody"].map((tag) => panel.querySelector(tag));
  const [back, on] = all("button", panel);
  let found = rows, first = 0, texts;

  function turn(to) {
    first = to;
    const last = Math.min(first + ROWS_PER_PAGE, found.length);
    body.replaceChildren();
    for (const row of found.slice(first, last)) body.insertRow().append(...row.map(cell));
    count.value = `${last ? first + 1 : 0}–${last} of ${found.length.toLocaleString("en")}`;
    back.disabled = first === 0;
    on.disabled = last === found.length;
  }

  filter.oninput = () => {
    texts ??= rows.map((row) => row.flat().join(" ").toLowerCase());
    const words = filter.value.toLowerCase().split(/\s+/);
    found = rows.filter((_, index) => words.every((word) => texts[index].includes(word)));
    turn(0);
  };
  back.onclick = () => turn(first - ROWS_PER_PAGE);
  on.onclick = () => turn(first + ROWS_PER_PAGE);
  turn(0);
}

function cell(value) {
  const [text, style, link] = Array.isArray(value) ? value : [value];
  const outer = document.createElement("td");
  const inner = link ? outer.appendChild(document.createElement("a")) : outer;
  if (link) inner.href = `#${link}`;
  if (style) outer.className = style;
  inner.textContent = text;
  return outer;
}

addEventListener("hashchange", show);
show();
