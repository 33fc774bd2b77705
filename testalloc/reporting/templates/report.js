"use strict";
// Names reach the page only through textContent, so that they stay text.
// A "step" is a day, or a few days in a large run; explorer.py packs a value for each place in it.

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);
const [agent, place, whole, date, step, search] = "agent place whole date step search"
  .split(" ")
  .map(byId);
const STEPS = [...run.days.keys()];
const LEVELS = 2 ** 16 - 1;
const FEW_ROWS = 12; // of the list of places, until all are asked for
let listAll = false;

const amount = (value) =>
  value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 1 : 0 });
// Where assumptions are uncertain, positives keep two digits, as in the tables.
const found = (value) => amount(run.rough ? Number(value.toPrecision(2)) : value);
const count = (text, noun) => `${text} ${noun}${text === "1" ? "" : "s"}`;
const percent = (share) => (Number.isNaN(share) ? "no reports" : `${(100 * share).toFixed(1)}%`);
const formats = { kits: amount, positives: found, rates: percent };
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function unpacked(table, when, where) {
  table.bytes ??= atob(table.levels);
  const at = 2 * (when * run.places.length + where);
  const level = table.bytes.charCodeAt(at) + 256 * table.bytes.charCodeAt(at + 1);
  return table.most * (level / LEVELS) ** 2;
}

// The chosen policy's kits and positives in a place over some steps, and the mean positivity.
function totals(where, steps) {
  let [kits, positives, rates, days, daysReported] = [0, 0, 0, 0, 0];
  for (const when of steps) {
    const length = run.days[when];
    days += length;
    kits += length * unpacked(run.kits[agent.selectedIndex], when, where);
    positives += length * unpacked(run.positives[agent.selectedIndex], when, where);
    if (when < run.reportedSteps[where]) {
      daysReported += length;
      rates += length * unpacked(run.rates, when, where);
    }
  }
  return { where, kits, positives, rates: rates / daysReported, days };
}

function showMap(name, values) {
  const [figure, scale] = [byId(`${name}-map`), run.scales[name]];
  if (!figure) return;
  const { ceiling, exceeded } = whole.checked ? scale.whole : scale.step;
  for (const path of figure.querySelectorAll(".place")) {
    const value = values[path.dataset.place];
    const shade = Math.min(value / ceiling, 1) ** scale.gamma * (scale.colours.length - 1);
    path.setAttribute("fill", scale.colours[Math.round(shade)] ?? run.noValue);
    path.firstChild.textContent = `${run.places[path.dataset.place]}: ${formats[name](value)}`;
  }
  const outline = figure.querySelector(`[data-place="${place.value}"]`)?.getAttribute("d");
  figure.querySelector(".chosen").setAttribute("d", outline ?? "");
  figure.querySelectorAll(".ticks span").forEach((tick, n) => {
    const value = ceiling * (n / 2) ** (1 / scale.gamma);
    tick.textContent = formats[name](value) + (exceeded && n === 2 ? "+" : "");
  });
}

function showChart(name, values) {
  const figure = byId(`${name}-chart`);
  const most = values.reduce((top, value) => (value > top ? value : top), 0) || 1;
  const power = 10 ** Math.floor(Math.log10(most));
  const reach = 0.999 * most; // packing can lift a round number just past itself
  const top = power * [1, 2, 4, 6, 8, 10].find((times) => times * power >= reach);
  const across = (when) => (100 * when) / (values.length - 1 || 1);
  const point = (value, when) => `${across(when)} ${Math.round(1000 * (1 - value / top)) / 10}`;
  // Reports that stop never resume, so what is left has no gaps.
  const points = values.filter((value) => !Number.isNaN(value)).map(point);
  figure.querySelector(".line").setAttribute("d", points.length ? `M${points.join("L")}h0` : "");
  const cursor = whole.checked ? "" : `M${across(step.valueAsNumber)} 0v100`;
  figure.querySelector(".chosen").setAttribute("d", cursor);
  figure.querySelectorAll(".y-ticks span").forEach((tick, n, ticks) => {
    const level = top * (1 - n / (ticks.length - 1));
    tick.textContent = level.toLocaleString("en-US", {
      style: name === "rates" ? "percent" : "decimal",
      maximumSignificantDigits: 2,
    });
  });
}

function fillTable(id, caption, rows) {
  const table = byId(id).querySelector("table");
  table.caption.textContent = caption;
  table.classList.remove("short");
  table.tBodies[0].replaceChildren();
  for (const [name, sums] of rows) {
    const row = table.tBodies[0].appendChild(document.createElement("tr"));
    row.appendChild(Object.assign(document.createElement("th"), { scope: "row" })).append(name);
    for (const [key, format] of Object.entries(formats)) {
      Object.assign(row.insertCell(), { className: "number", textContent: format(sums[key]) });
    }
  }
}

function showPlace(where, policy) {
  byId("place-name").textContent = `${run.places[where]} over time`;
  const daily = STEPS.map((when) => totals(where, [when]));
  for (const name of Object.keys(formats)) {
    showChart(name, daily.map((sums) => sums[name] / (name === "rates" ? 1 : sums.days)));
  }
  const months = Object.entries(Object.groupBy(STEPS, (when) => run.firsts[when].slice(0, 7)));
  const wording = { month: "long", year: "numeric", timeZone: "UTC" };
  const rows = months.map(([month, steps]) => [
    new Date(month).toLocaleDateString("en-US", wording),
    totals(where, steps),
  ]);
  fillTable("months", `${run.places[where]} by month: ${policy}`, rows);
}

function showList(everywhere, showing) {
  const wanted = plain(search.value.trim());
  const matches = everywhere.filter(({ where }) => plain(run.places[where]).includes(wanted));
  const shown = matches.sort((a, b) => b.kits - a.kits).slice(0, listAll ? Infinity : FEW_ROWS);
  const button = (where) =>
    Object.assign(document.createElement("button"), {
      value: where,
      textContent: run.places[where],
    });
  const rows = shown.map((sums) => [button(sums.where), sums]);
  fillTable("places", `Most kits first: ${showing}`, rows);
  byId("listed").textContent = `Showing ${amount(shown.length)} of ${amount(everywhere.length)}.`;
  byId("all").hidden = matches.length <= FEW_ROWS;
  byId("all").textContent = listAll ? "Show fewer" : "Show all";
}

function period(steps) {
  const [first, last] = [run.firsts[steps[0]], run.lasts[steps.at(-1)]];
  return first === last ? first : `${first} to ${last}`;
}

function show() {
  const steps = whole.checked ? STEPS : [step.valueAsNumber];
  const policy = agent.selectedOptions[0].text + (run.setting && ` (${run.setting})`);
  const showing = `${policy}, ${period(steps)}`;
  const everywhere = run.places.map((_, where) => totals(where, steps));
  const { where, kits, positives, rates } = everywhere[place.value];
  step.setAttribute("aria-valuetext", period([step.valueAsNumber]));
  byId("showing").textContent = showing;
  byId("readout").textContent =
    `${run.places[where]}: ${count(amount(kits), "kit")}, ` +
    `${count(found(positives), "positive result")}; ` +
    `${Number.isNaN(rates) ? "" : "positivity "}${percent(rates)}.`;
  showMap("kits", everywhere.map((sums) => sums.kits / sums.days / run.units[sums.where]));
  showMap("rates", everywhere.map((sums) => sums.rates));
  showPlace(where, policy);
  showList(everywhere, showing);
}

// The browser's own memory of the controls is off, as it restores them after we have drawn.
// They are kept in the tab's history instead, so that Back brings controls and maps back together.
function remember() {
  const values = [agent, place, date, step].map((control) => control.value);
  history.replaceState({ values, whole: whole.checked }, "");
}

function recall() {
  if (!history.state?.values) return;
  const before = [agent, place, date, step].map((control) => control.value);
  [agent, place, date, step].forEach((control, n) => {
    control.value = history.state.values[n];
    // The report may have been written again since, with other policies or places.
    if (!control.value) control.value = before[n];
  });
  whole.checked = history.state.whole;
}

function changed({ target }) {
  if (target === date) {
    if (!date.validity.valid) return; // still being typed, or outside the run
    step.value = run.firsts.findLastIndex((first) => first <= date.value);
  }
  if (target === step) date.value = run.firsts[step.valueAsNumber];
  if (target === step || target === date) whole.checked = false;
  show();
}

function choose(where) {
  place.value = where;
  show();
}

function unfoldWhilePrinting() {
  const folded = document.querySelectorAll("details:not([open])");
  const fold = (open) => folded.forEach((details) => (details.open = open));
  fold(true);
  addEventListener("afterprint", () => fold(false), { once: true });
}

for (const svg of document.querySelectorAll("#where .map svg, #where .axes svg")) {
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).classList.add("chosen");
  svg.addEventListener("click", ({ target }) => target.dataset.place && choose(target.dataset.place));
}
byId("places").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  choose(target.value);
  place.focus();
});
byId("all").addEventListener("click", () => {
  listAll = !listAll;
  show();
});
byId("controls").addEventListener("input", changed);
byId("controls").addEventListener("submit", (event) => event.preventDefault());
date.addEventListener("blur", () => {
  if (!date.validity.valid) date.value = run.firsts[step.valueAsNumber];
});
search.addEventListener("input", show);
// Not on every move of the slider: browsers limit how often the history may be written.
for (const event of ["change", "click"]) byId("where").addEventListener(event, remember);
addEventListener("hashchange", remember); // following a link within the page starts a new entry
addEventListener("beforeprint", unfoldWhilePrinting);

date.value = run.firsts[0];
recall();
byId("controls").hidden = byId("detail").hidden = false;
show();
