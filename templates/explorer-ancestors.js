// One text's gold and two algorithms' picks in their hierarchy, up to their common ancestors. Each concept has one line.
function ancestorChart(study, page, { labelOf, OUTCOMES }, text, runs) {
  const [ROW, STEP, COLUMN, MOST_IN_FULL] = [21, 14, 22, 45];
  const { tree } = study;
  const rows = study.rowsOf(text).filter((row) => runs.includes(study.algorithm[row]) && study.depth[study.concept[row]]);
  const marked = new Set(rows.map((row) => study.concept[row]));
  if (marked.size < 2) return null;

  // An ancestor joins concepts if it has more of them below it than any one of its children has.
  const below = new Map();
  for (const concept of marked) for (const node of tree.atOrAbove([concept])) below.set(node, (below.get(node) ?? 0) + 1);
  const passesOn = new Set([...below.keys()].flatMap((node) => tree.parents[node].filter((parent) => isAbove(parent, node) && below.get(parent) === below.get(node))));
  const needed = [...below.keys()].filter((node) => marked.has(node) || (below.get(node) > 1 && !passesOn.has(node)));
  const between = [...tree.atOrBelow(needed)].filter((node) => below.has(node));
  const shown = new Set(between.length <= MOST_IN_FULL ? between : needed);
  function isAbove(one, other) {
    return !tree.atOrAbove([one]).has(other); // which only a cycle makes untrue of a parent
  }

  // The first concepts shown on each way up, each with the number of those left out on the shortest way to it.
  function linksOf(node) {
    const skipped = new Map(tree.parents[node].map((parent) => [parent, 0]));
    for (const [above, count] of skipped) {
      if (!shown.has(above)) for (const parent of tree.parents[above]) if (!skipped.has(parent)) skipped.set(parent, count + 1);
    }
    const found = [...skipped].filter(([above]) => shown.has(above) && above !== node);
    return found.filter(([above, count]) => !count || !found.some(([other]) => other !== above && tree.atOrAbove([other]).has(above)));
  }
  const links = new Map([...shown].map((node) => [node, linksOf(node)]));

  // A concept follows the last of its parents, so that every link leads upwards.
  const places = new Map();
  function place(node) {
    const levels = links.get(node).map(([parent]) => places.get(parent)?.level ?? -1);
    places.set(node, { level: Math.max(-1, ...levels) + 1, line: places.size });
    const isReady = (child) => !places.has(child) && links.get(child).some(([parent]) => parent === node) &&
      links.get(child).every(([parent]) => places.has(parent) || !isAbove(parent, child));
    for (const child of byName) if (isReady(child)) place(child);
  }
  const byName = [...shown].sort((a, b) => below.get(a) - below.get(b) || labelOf(a).localeCompare(labelOf(b)));
  for (const node of byName) if (!places.has(node) && links.get(node).every(([parent]) => !isAbove(parent, node))) place(node);
  for (const node of byName) if (!places.has(node)) place(node);

  const left = COLUMN * (runs.length + 1) + 18;
  const at = (node) => [left + STEP * places.get(node).level, ROW * (places.get(node).line + 1.5)];
  const mainLink = (node) => links.get(node).toSorted(([a], [b]) => places.get(b).line - places.get(a).line)[0];
  const lines = [...links].flatMap(([node, own]) => {
    return own.map(([parent, skipped]) => {
      const [[x, y], [px, py], isMain] = [at(node), at(parent), parent === mainLink(node)[0]];
      const d = isMain ? `M${px} ${py}V${y}H${x}` : `M${px} ${py}C${Math.min(px, x) - 24} ${py + 10} ${Math.min(px, x) - 24} ${y - 10} ${x} ${y}`;
      const hint = `${labelOf(node)} is below ${labelOf(parent)}${skipped ? `, with ${skipped} more between them` : ""}`;
      return shape("path", { d, fill: "none", stroke: isMain ? "#8a9099" : "#7b52ab", "stroke-dasharray": skipped ? "3 2" : null, "data-link": `${node} ${parent}` }, shape("title", {}, hint));
    });
  });
  const sign = (column, y, words, more = {}) => shape("text", { x: COLUMN * column + 14, y: y + 4, "text-anchor": "middle", ...more }, words);
  const concepts = [...places.keys()].map((node) => {
    const [[x, y], own] = [at(node), rows.filter((row) => study.concept[row] === node)];
    const [, skipped] = mainLink(node) ?? [];
    const isGold = own.some((row) => study.outcome[row] !== 1);
    const outcomes = runs.map((run) => own.filter((row) => study.algorithm[row] === run).map((row) => study.outcome[row]).sort()[0]);
    const name = shape("text", { x: x + 8, y: y + 4, fill: own.length ? "#1d2127" : "#5b626c", "font-weight": isGold ? 650 : null, class: "name" }, labelOf(node),
      skipped > 0 && shape("tspan", { fill: "#5b626c", "font-size": 10, "font-weight": 400 }, ` ${skipped + 1} steps down`));
    return shape("g", { "data-concept": study.concepts[node] },
      isGold && sign(0, y, "●"),
      ...outcomes.map((outcome, n) => outcome !== undefined && sign(n + 1, y, OUTCOMES[outcome][0], { fill: ["#0b5cad", "#b34700", "#5b626c"][outcome] })),
      shape("circle", { cx: x, cy: y, r: own.length ? 4.5 : 2.5, fill: isGold ? "#1d2127" : own.length ? "#e8833a" : "#8a9099" }),
      shape("a", { href: page.address({ below: study.concepts[node] }) }, name));
  });
  const headings = ["gold", ...runs.map((run) => String(study.seriesOf(run) + 1 || "–"))].map((words, n) => sign(n, ROW / 2, words, { "font-size": 10, fill: "#5b626c" }));
  const width = Math.ceil(Math.max(...[...places.keys()].map((node) => at(node)[0] + 90 + 1.1 * widthOf(labelOf(node)))));
  const svg = shape("svg", { class: "ancestors", width, height: ROW * (places.size + 1), "font-size": 12, role: "group", "aria-label": "The concepts in their hierarchy" }, ...headings, ...lines, ...concepts);
  const note = "The gold is bold and the false alarms are orange. Grey concepts only join others. A violet line leads to a further parent, and a dashed one passes over concepts.";
  return element("div", {}, element("h3", {}, "In the hierarchy"), element("p", { class: "note" }, note), element("div", { class: "scroll", tabindex: 0 }, svg));
}
