// Sorting and filtering tables, and picking algorithms. The page is complete without this.
document.documentElement.classList.add("has-script");

// Children that are strings become text nodes, so nothing a user wrote is ever parsed as HTML.
const element = (tag, ...content) => filled(document.createElement(tag), ...content);
const shape = (tag, ...content) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...content);
function filled(made, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== null && value !== undefined && value !== false) made.setAttribute(name, value);
  }
  made.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return made;
}

function replaceAfter(kept, nodes) {
  while (kept.nextSibling) kept.nextSibling.remove();
  kept.after(...nodes);
}

// For searching whatever the case, accents and normal form. A stroke is no accent to Unicode.
const STROKED = { Ø: "O", Ł: "L", Đ: "D", Æ: "AE", Œ: "OE", ẞ: "SS" };
const folded = (words) => words.normalize("NFKD").replace(/\p{M}/gu, "").toUpperCase().replace(/[ØŁĐÆŒẞ]/g, (letter) => STROKED[letter]);
const grouped = (count) => count.toLocaleString("en");
const changed = () => document.dispatchEvent(new Event("viewchange"));

function download(name, blob) {
  element("a", { href: URL.createObjectURL(blob), download: name }).click();
}

function filterRows(input) {
  const wanted = folded(input.value);
  for (const row of input.closest(".table").querySelector("tbody").rows) row.hidden = !folded(row.textContent).includes(wanted);
}

function sortBy(table, heading, order) {
  const isNumber = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const descending = order ? order === "descending" : before ? before === "ascending" : isNumber;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const keyOf = (row) => {
    const cell = row.cells[heading.cellIndex];
    return isNumber ? Number(cell.dataset.value) : (cell.querySelector(".pick")?.lastChild ?? cell).textContent;
  };
  const rows = [...table.tBodies[0].rows].map((row) => [keyOf(row), row]);
  rows.sort(([a], [b]) => {
    if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b); // undefined goes last
    const order = isNumber ? a - b : a.localeCompare(b, undefined, { numeric: true });
    return descending ? -order : order;
  });
  table.tBodies[0].append(...rows.map(([, row]) => row));
}

for (const table of document.querySelectorAll("table.sortable")) {
  for (const heading of table.tHead.rows[0].cells) {
    if (!heading.textContent.trim()) continue;
    const click = () => (sortBy(table, heading), changed());
    const name = heading.querySelector(".pick");
    if (name) { // The name itself picks the algorithm, so sorting needs a button of its own.
      heading.append(element("button", { type: "button", class: "sort beside", "aria-label": `Sort by ${name.lastChild.textContent}`, click }));
      continue;
    }
    const link = heading.querySelector("small:has(a)"); // which a button may not hold
    heading.append(element("button", { type: "button", class: "sort", click }, [...heading.childNodes].filter((node) => node !== link)), link ?? "");
  }
  if (table.tBodies[0].rows.length > 12) {
    const input = (event) => (filterRows(event.target), changed());
    const head = table.closest(".table").querySelector(".table-head");
    const label = `Filter the rows of: ${head.querySelector("h3").textContent}`;
    head.append(element("input", { type: "search", class: "filter", placeholder: "Filter rows", "aria-label": label, input }));
  }
}

// A phone shows no scroll bar, so a table that is too wide names the columns that lie beyond its right edge.
function nameHiddenColumns(box) {
  const edge = box.getBoundingClientRect().right + 4;
  const isHidden = (heading) => heading.textContent.trim() && heading.getBoundingClientRect().right > edge;
  const hidden = [...box.querySelectorAll("thead th")].filter(isHidden).map((heading) => heading.textContent.trim());
  const sign = box.previousElementSibling;
  sign.hidden = box.scrollWidth <= box.clientWidth + 4;
  sign.textContent = hidden.length ? `More columns → ${hidden.join(", ")}` : "← More columns";
}

// The sign changes the page's layout, which an observer of sizes must leave to the next frame.
const widths = new ResizeObserver((entries) => requestAnimationFrame(() => {
  for (const { target } of entries) target.isConnected ? nameHiddenColumns(target) : widths.unobserve(target);
}));

function signWhenTooWide(box) {
  box.before(element("p", { class: "more-columns", "aria-hidden": true, hidden: true }));
  box.addEventListener("scroll", () => nameHiddenColumns(box));
  widths.observe(box);
}
document.querySelectorAll(".table > .scroll").forEach(signWhenTooWide);

function plainTable(headings, rows, style = "") {
  const cellOf = (heading) => (heading.matches?.("th") ? heading : element("th", { scope: "col" }, heading));
  const table = element("table", { class: style }, element("thead", {}, element("tr", {}, headings.map(cellOf))), element("tbody", {}, rows));
  const box = element("div", { class: "scroll", tabindex: 0 }, table);
  const whole = element("div", { class: "table" }, box);
  signWhenTooWide(box);
  return whole;
}

// Each table's filter and order, for the browser's history.
const tableViews = () => [...document.querySelectorAll(".table[id]")].map((box) => {
  const sorted = box.querySelector("[aria-sort]");
  return [box.id, box.querySelector(".filter")?.value ?? "", sorted?.cellIndex, sorted?.getAttribute("aria-sort")];
}).filter(([, filter, , order]) => filter || order);

function restoreTables(views) {
  for (const input of document.querySelectorAll(".filter")) {
    const wanted = views.find(([id]) => id === input.closest(".table").id)?.[1] ?? "";
    if (input.value !== wanted || wanted) filterRows(Object.assign(input, { value: wanted }));
  }
  for (const [id, , column, order] of views) {
    const table = document.getElementById(id)?.querySelector("table");
    const heading = order && table?.tHead.rows[0].cells[column];
    if (heading) sortBy(table, heading, order);
  }
}

const marksOf = (series) => document.querySelectorAll(`[data-series="${series}"]`);
const pickedSeries = () =>
  [...new Set([...document.querySelectorAll(".pick.picked")].map((button) => Number(button.dataset.series)))].sort((a, b) => a - b);

function pick(series, picked) {
  for (const mark of marksOf(series)) {
    mark.classList.toggle("picked", picked);
    if (mark.matches("button")) mark.setAttribute("aria-pressed", picked);
    else if (picked) mark.parentNode.append(mark); // in SVG, last is on top
  }
}

document.addEventListener("click", (event) => {
  const mark = event.target.closest("[data-series]");
  if (mark) pick(mark.dataset.series, !mark.classList.contains("picked"));
  else if (event.target.matches(".clear-picks")) for (const series of pickedSeries()) pick(series, false);
  else return;
  document.dispatchEvent(new Event("picked"));
});

// Only a mouse points. A finger never leaves what it tapped, which would then stay coloured.
document.addEventListener("pointerover", (event) => {
  for (const mark of document.querySelectorAll(".pointed")) mark.classList.remove("pointed");
  const series = event.pointerType === "mouse" && event.target.closest("[data-series]")?.dataset.series;
  if (series) for (const mark of marksOf(series)) mark.classList.add("pointed");
});
