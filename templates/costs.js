// Prices a ratio that the reader types, as `costs_at` in evalgraph/analysis/costs.py does for `costs --ratio`.
if (document.getElementById("cost-ratio")) {
  const [input, answer, place] = ["ratio", "answer", "rows"].map((name) => document.getElementById(`cost-${name}`));
  const { series, points } = JSON.parse(document.getElementById("cost-points").textContent);
  const seriesOf = new Map(series);
  const exact = (number) => number.toLocaleString("en", { maximumSignificantDigits: 15 });

  function costsAt(ratio) {
    const priced = points.map(([name, cut, tp, fp, fn]) => ({ name, cut, tp, fp, fn, cost: Number((ratio * fn + fp).toPrecision(15)) }));
    const cheapest = new Map();
    for (const point of priced.sort((a, b) => a.cost - b.cost)) if (!cheapest.has(point.name)) cheapest.set(point.name, point);
    return [...cheapest.values()];
  }

  function rowOf({ name, cut, tp, fp, fn, cost }, least) {
    const button = document.querySelector(`.pick[data-series="${seriesOf.get(name)}"]`).cloneNode(true);
    button.lastChild.textContent = name;
    return element("tr", { class: cost === least && "strong" }, element("th", { scope: "row" }, button),
      [exact(cost), cut, ...[tp, fp, fn].map(grouped)].map((figure) => element("td", { class: "number" }, figure)));
  }

  function show() {
    const typed = input.value.trim();
    // A comma is refused, since 1,000 is one to some readers and a thousand to others.
    const ratio = /^[\d.e+-]+$/i.test(typed) ? Number(typed) : NaN;
    place.replaceChildren();
    answer.textContent = typed && "Give a number above 0, such as 5 or 0.25.";
    if (!(ratio > 0 && Number.isFinite(ratio))) return;
    const priced = costsAt(ratio);
    const least = priced[0].cost;
    const who = ({ name, cut }) => (cut.startsWith("predicts") ? cut.replace("predicts", "predicting") : name);
    const winners = [...new Set(priced.filter(({ cost }) => cost === least).map(who))];
    const verdict = `${new Intl.ListFormat("en-GB").format(winners)} ${winners.length > 1 ? "tie as" : "is"} the cheapest`;
    answer.textContent = `At a ratio of ${exact(ratio)}, ${verdict}, at a cost of ${exact(least)}.`;
    const headings = ["Cost", "At threshold", "Hits", "False alarms", "Misses"].map((words) => element("th", { scope: "col", class: "number" }, words));
    place.append(plainTable(["Algorithm", ...headings], priced.map((point) => rowOf(point, least))),
      element("p", { class: "note" }, "This file does not hold the rows at every threshold; ", element("code", {}, "evalgraph errors --threshold"), " lists them."));
  }

  input.addEventListener("input", show);
}
