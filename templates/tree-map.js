// The map of the thesaurus, and the same as a table that unfolds. Its part of the address is
//   #tree?branch=CONCEPT&of=ALGORITHM&versus=ALGORITHM&after=N   where `after` skips the N largest parts
function mapView(study, page, { chooser, labelOf, lacking }) {
  const [view, tree] = [document.getElementById("tree-view"), study.tree];
  const look = JSON.parse(view.dataset.look);
  const ROWS_AT_ONCE = 12;
  const cameFrom = new Map(); // Of several parents, the path shows the one that the reader came by.
  const signed = (value, digits) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;
  const fixed = (value, digits) => (Number.isNaN(value) ? "–" : value.toFixed(digits));
  const nameOf = (node) => (node === tree.top ? "All concepts" : labelOf(node));

  // What is shown of one algorithm, or of its lead over another.
  function shownFor(names) {
    const runs = names.map((name) => study.meanings.algorithm(name));
    const overall = tree.figures(runs[0], tree.top).f1;
    const casesOf = (node) => Math.max(...runs.map((own) => tree.figures(own, node).cases));
    const usedChildren = (node) => tree.childrenOf(node).filter(casesOf);

    function part(node, above = []) {
      const [own, other] = runs.map((some) => tree.figures(some, node));
      const [cases, gap] = [casesOf(node), other ? (own.f1 || 0) - (other.f1 || 0) : own.f1 - overall];
      const isUnsure = cases < look.fewestCases;
      const counts = `${own.counts.map(grouped).join(" / ")} hits / false alarms / misses`;
      const hint = `${[...above, node].map(nameOf).join(" › ")}: F1 ${[own, other].filter(Boolean).map((one) => fixed(one.f1, 3)).join(" against ")}, ${counts}`;
      const figure = isUnsure ? "" : other ? signed(gap, 2) : fixed(own.f1, 2);
      return { node, above, own, other, cases, gap, isUnsure, hint, figure, name: `${above.length ? "… › " : ""}${nameOf(node)}` };
    }

    // A chain of only children with the same counts is one part, named after its last.
    function collapsed(node) {
      const above = [];
      for (let only; (only = usedChildren(node)).length === 1 && casesOf(only[0]) === casesOf(node); node = only[0]) {
        if (above.includes(only[0])) break;
        above.push(node);
      }
      return part(node, above);
    }

    const partsOf = (node) => [...new Map(usedChildren(node).map(collapsed).map((one) => [one.node, one])).values()].sort((a, b) => b.cases - a.cases);
    return { names, runs, overall, part, partsOf };
  }

  const linkTo = (node, after) => page.addressWith({ branch: node === tree.top ? "*" : study.concepts[node], after: after || null }, "tree");

  // The attributes of a link to the last of these parts, each of which lies in the one before.
  function leadTo(parts, after) {
    const nodes = parts.flatMap((part, n) => [...(n ? part.above : []), part.node]);
    return { href: linkTo(nodes.at(-1), after), click: () => nodes.slice(1).forEach((node, n) => cameFrom.set(node, nodes[n])) };
  }

  function pathTo(node) {
    const path = [node];
    while (path[0] !== tree.top) {
      const taken = cameFrom.get(path[0]);
      path.unshift(taken === undefined || path.includes(taken) ? tree.nearestParent(path[0]) : taken);
    }
    return path;
  }

  // A link to rows keeps the map as it is, with all that was unfolded.
  const ownView = () => Object.fromEntries(["branch", "of", "versus", "after"].map((name) => [name, page.state.get(name)]));

  function figureCells({ names }, { own, other, isUnsure }, filter) {
    const cell = (words, values) => element("td", { class: "number" }, values ? page.link({ ...ownView(), ...values }, words) : words);
    const f1 = (one, algorithm) => cell(fixed(one.f1, 3), filter && one.cases && { algorithm, ...filter });
    const cells = [
      ...own.counts.map((total, n) => cell(total.toLocaleString("en", { maximumFractionDigits: 1 }), filter && total && { algorithm: names[0], outcome: study.outcomes[n], ...filter })),
      f1(own, names[0]),
      other && f1(other, names[1]),
    ].filter(Boolean);
    for (const one of isUnsure ? cells.slice(3) : []) Object.assign(one, { title: "Too few cases to judge" }).classList.add("few");
    return cells;
  }

  const rowOf = (level, heading, cells = []) =>
    element("tr", { "data-level": level }, element("th", { scope: "row", class: "words", style: `--level:${level}` }, heading), cells);

  function partRow(shown, way) {
    const [part, level] = [way.at(-1), way.length - 2];
    const name = element("a", { ...leadTo(way), title: part.hint }, part.name);
    const toggle = () => {
      const isOpen = button.ariaExpanded === "true";
      button.ariaExpanded = String(!isOpen);
      if (!isOpen) row.after(...rowsBelow(shown, way, 0));
      else while (Number(row.nextSibling?.dataset.level) > level) row.nextSibling.remove();
    };
    const button = shown.partsOf(part.node).length > 0 &&
      element("button", { type: "button", class: "unfold", "aria-expanded": "false", "aria-label": `The parts of ${part.name}`, click: toggle });
    const row = rowOf(level, [button, name], figureCells(shown, part, { below: study.concepts[part.node] }));
    return row;
  }

  // The rows below the last part of a way down. The last row has what lies in none of the others.
  function rowsBelow(shown, way, first) {
    const [{ node }, level] = [way.at(-1), way.length - 1];
    const parts = shown.partsOf(node);
    const rows = parts.slice(first, first + ROWS_AT_ONCE).map((part) => partRow(shown, [...way, part]));
    if (parts.length > first + ROWS_AT_ONCE) {
      const click = () => {
        const further = rowsBelow(shown, way, first + ROWS_AT_ONCE);
        more.replaceWith(...further);
        further[0].querySelector("button, a").focus();
      };
      const more = rowOf(level, element("button", { type: "button", class: "download", click }, `${grouped(parts.length - first - ROWS_AT_ONCE)} more`));
      return [...rows, more];
    }
    const [own, other] = shown.runs.map((runs) => tree.figures(runs, node, "own"));
    const [name, filter] = node === tree.top ? ["(unknown)", { below: "(unknown)" }] : ["(this concept itself)", { concept: study.concepts[node] }];
    const isUsed = parts.length && (own.cases || other?.cases);
    return isUsed ? [...rows, rowOf(level, name, figureCells(shown, { own, other, isUnsure: own.cases < look.fewestCases }, filter))] : rows;
  }

  function moveByKey(event) {
    const row = event.target.closest("tbody tr");
    const button = row?.querySelector(".unfold");
    const next = { ArrowDown: row?.nextSibling, ArrowUp: row?.previousSibling }[event.key];
    if (next) next.querySelector("button, a")?.focus();
    else if (button && event.key === (button.ariaExpanded === "true" ? "ArrowLeft" : "ArrowRight")) button.click();
    else return;
    event.preventDefault();
  }

  function tableOf(shown, start, skipped) {
    const whole = rowOf(0, element("b", {}, start.name), figureCells(shown, start, start.node === tree.top ? {} : { below: study.concepts[start.node] }));
    const headings = ["Hits", "False alarms", "Misses", "F1", ...shown.names.slice(1).map((name) => `F1 of ${name}`)];
    const table = plainTable(["Branch", ...headings.map((words) => element("th", { scope: "col", class: "number" }, words))],
      [whole, ...rowsBelow(shown, [start], skipped)], "unfolding");
    table.addEventListener("keydown", moveByKey);
    return table;
  }

  function legendOf({ names, overall }, start) {
    if (names[1]) return { words: `F1 of ${names[0]} less that of ${names[1]}, in ${start.name}`, label: (gap) => (gap ? signed(gap, 2) : "0") };
    const label = (gap) => (overall + gap >= 0 && overall + gap <= 1 ? (overall + gap).toFixed(2) : null);
    return { words: `F1 of ${names[0]} (${fixed(overall, 2)} overall) in ${start.name}`, label };
  }

  // The branches that do worst may be too thin for the picture, so they are named too.
  function lowest(shown, start) {
    const ways = shown.partsOf(start.node).flatMap((part) => [[start, part], ...shown.partsOf(part.node).map((inner) => [start, part, inner])]);
    const judged = [...new Map(ways.filter((way) => !way.at(-1).isUnsure && way.at(-1).gap < 0).map((way) => [way.at(-1).node, way])).values()];
    const links = judged.sort((a, b) => a.at(-1).gap - b.at(-1).gap).slice(0, 3).flatMap((way, n) =>
      [n > 0 && ", ", element("a", leadTo(way), nameOf(way.at(-1).node)), ` (${way.at(-1).figure}, ${grouped(Math.round(way.at(-1).cases))} cases)`]);
    return element("p", { class: "note", id: "tree-lowest" }, links.length ? ["Lowest in the next two levels, perhaps by chance: ", ...links, "."] : null);
  }

  function controls(names, picture) {
    const options = study.seriesNames.map((name) => [name, name]);
    const click = () => download("map.svg", standaloneMap(picture.firstChild));
    return element("div", { class: "controls" },
      chooser("of", "Algorithm", options, names[0], {}, "tree"),
      options.length > 1 && chooser("versus", "against", [["", "its overall F1"], ...options], names[1] ?? "", {}, "tree"),
      element("button", { type: "button", class: "download", "aria-label": "Download the map as SVG", click }, "SVG"));
  }

  function standaloneMap(svg) {
    const copy = svg.cloneNode(true);
    for (const link of copy.querySelectorAll("a")) link.replaceWith(shape("g", {}, ...link.childNodes));
    return new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  }

  let [drawnFor, redraw] = [null, () => {}];
  addEventListener("resize", () => redraw());
  return () => {
    const { of, versus, after } = ownView();
    const branch = page.state.get("branch") || look.start;
    const names = [of ?? study.seriesNames[0], versus].filter(Boolean);
    if (drawnFor === (drawnFor = JSON.stringify([branch, names, after]))) return;
    const picture = element("div", {});
    const stray = names.find((name) => !study.meanings.algorithm(name).length);
    const [chosen] = branch === "*" ? [tree.top] : study.meanings.concept(branch).filter((node) => study.depth[node]);
    if (stray || chosen === undefined) {
      const back = element("p", {}, element("a", { href: "#tree?" }, "← The whole map"));
      return view.replaceChildren(stray ? lacking("algorithm", stray) : lacking("branch", branch), back);
    }
    const shown = shownFor(names);
    const start = shown.part(chosen);
    const skipped = Math.max(0, Math.min(Math.trunc(Number(after)) || 0, shown.partsOf(start.node).length - 1));
    const steps = pathTo(start.node).map((node) => (node === start.node && !skipped ? element("b", {}, nameOf(node)) : element("a", { href: linkTo(node) }, nameOf(node))));
    const path = element("p", { class: "path", "aria-label": "The path to this branch" },
      [...steps, ...(skipped ? [element("b", {}, `after the ${grouped(skipped)} largest`)] : [])].flatMap((step, n) => [n > 0 && " › ", step]));
    view.replaceChildren(controls(names, picture), path, element("div", { class: "columns" }, picture, tableOf(shown, start, skipped)));
    path.after(lowest(shown, start));
    redraw = () => picture.replaceChildren(
      mapPicture(look, picture.clientWidth || 560, { start, skipped, partsOf: shown.partsOf, leadTo, legend: legendOf(shown, start) }));
    redraw();
  };
}
