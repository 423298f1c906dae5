// The controls and cells that the explorer's views share. `page` holds the view's state; see explorer.js.
function explorerParts(study, page) {
  const PAGE = 20;
  const OUTCOMES = ["✓ hit", "✗ false alarm", "○ miss"];
  const JUDGED = { wrong: "judged wrong", partly: "judged partly right", right: "judged right" };
  const [byMention, hasConcepts] = ["spans", "concepts"].map((feature) => !study.lacks.includes(feature));
  const { link, change } = page;

  // `kept` are further values to hold on to, which the view had only by default.
  function chooser(name, label, options, chosen = page.state.get(name) ?? "", kept = {}, section = "explorer") {
    const listed = options.some(([value]) => value === chosen) ? options : [...options, [chosen, isListing(chosen) ? chosen : `${chosen} (not in this report)`]];
    const choices = listed.map(([value, words]) => element("option", { value, selected: value === chosen }, words));
    const select = element("select", { id: `choose-${name}`, change: (event) => change({ ...kept, [name]: event.target.value }, section) }, choices);
    return element("label", {}, `${label} `, select);
  }
  const algorithmOptions = study.algorithms.map((name) => [name, name]);
  const isListing = (name) => study.meanings.algorithm(name).some((run) => run >= study.algorithms.length);
  const lacking = (noun, name) => element("p", { class: "gap" }, study.leftOut.includes(name)
    ? `To keep this file small, it does not hold the rows of “${name}”. Its counts are of all its rows.`
    : `This report has no ${noun} “${name}”.`);
  // Where a view has room for one run, an algorithm with repeats stands for its first.
  const runNamed = (name) => study.meanings.algorithm(name)[0];

  function paged(items, noun) {
    const last = Math.max(0, Math.ceil(items.length / PAGE) - 1);
    const at = Math.max(0, Math.min(Math.trunc(Number(page.state.get("page"))) || 0, last));
    const turn = (words, to) =>
      element("button", { type: "button", id: `page-${words}`, disabled: to < 0 || to > last, click: () => change({ page: to }) }, words);
    const shown = items.slice(at * PAGE, (at + 1) * PAGE);
    const place = items.length ? `${grouped(at * PAGE + 1)} to ${grouped(at * PAGE + shown.length)} of ` : "";
    const status = element("span", { role: "status" }, `${place}${grouped(items.length)} ${noun}`);
    return [shown, element("div", { class: "controls pager" }, turn("Previous", at - 1), turn("Next", at + 1), status)];
  }

  function downloadButton(name, header, rows) {
    // An apostrophe keeps a spreadsheet from running a cell as a formula.
    const cell = (value) =>
      typeof value === "number" ? value : `"${(value ?? "").replace(/^'*[=+@\t\r-]/, "'$&").replaceAll('"', '""')}"`;
    const click = () => {
      const content = [header, ...rows()].map((row) => row.map(cell).join(",")).join("\n");
      download(`${name}.csv`, new Blob(["\ufeff", content, "\n"], { type: "text/csv" }));
    };
    return element("button", { type: "button", click }, "CSV");
  }

  const badge = (run) => study.origins[run] >= 0 && // A baseline has no number.
    element("span", { class: "picked", style: `--colour:${study.colours[study.origins[run]]}`, title: study.runs[run] },
      element("span", { class: "badge" }, String(study.seriesOf(run) + 1)));
  const named = (run) => [badge(run), study.runs[run]];
  const isRepeat = (n) => study.series.indexOf(study.series[n]) !== study.series.lastIndexOf(study.series[n]);
  const shortly = (n) => element("span", {}, badge(n), isRepeat(n) && element("small", {}, study.algorithms[n].replace(/.*#/, "#")));
  const codeOf = (concept) => study.codes[concept] ?? study.concepts[concept];
  const labelOf = (concept) => study.labels[concept] ?? codeOf(concept);
  const conceptOf = (concept) => [
    link({ concept: study.concepts[concept] }, labelOf(concept)),
    study.labels[concept] !== null && element("small", {}, ` ${codeOf(concept)}`),
  ];
  const wordsOf = (row) => study.words[study.mention[row]] ?? "";
  const offsetsOf = (row) => study.fragmentsOf(row).map((fragment) => fragment.join("-")).join(";");
  const scoreOf = (row) => study.scores[study.score[row]];
  const judgementOf = (row) => study.judgements[study.judgement?.[row]];

  function kindOf(row) {
    const [outcome, kind, nearest] = [study.outcome[row], study.kinds[study.kind[row]], study.nearest[row]];
    if (byMention && outcome !== 0) {
      const other = nearest >= 0 && kind !== "boundary" && `${outcome === 1 ? "the gold has" : "chose"} ${labelOf(nearest)}`;
      const relation = study.kinds[study.relation[row]];
      return [kind.replace("-", " "), other && `: ${other}`, relation && ` (${relation})`].filter(Boolean).join("");
    }
    if (outcome === 0 || kind === "missed" || (kind === "unrelated" && !study.hasHierarchy)) return "";
    if (nearest < 0 || ["unknown", "retired"].includes(kind)) return kind;
    if (outcome === 2) return `chose the ${kind} ${labelOf(nearest)}`;
    return `${kind} ${kind === "sibling" ? "of" : "than"} ${labelOf(nearest)}`;
  }

  const rowCells = (row) => [
    element("td", { class: study.outcomes[study.outcome[row]] }, OUTCOMES[study.outcome[row]],
      judgementOf(row) ? element("small", { class: "judged" }, JUDGED[judgementOf(row)]) : null),
    byMention && element("td", { class: "words" }, wordsOf(row), element("small", {}, ` ${offsetsOf(row)}`)),
    hasConcepts && element("td", { class: "words" }, conceptOf(study.concept[row])),
    element("td", { class: "number" }, String(scoreOf(row) ?? "")),
    element("td", { class: "words quiet" }, kindOf(row)),
  ].filter(Boolean);
  const ROW_HEADINGS = ["Outcome", byMention && "Words", hasConcepts && "Concept", "Score", "Kind"].filter(Boolean);

  function textCell(text, algorithms, ...further) {
    const [id, body] = [study.texts[text], study.bodies[text]];
    const words = study.titles[text] ?? body?.replace(/^(.{160}\S{0,30})\s.*/su, "$1 …").slice(0, 200);
    const name = study.held[text] ? link({ text: id, ...algorithms }, study.shortId(id)) : study.shortId(id);
    return element("th", { scope: "row", class: "text", title: id }, name, words ? element("small", {}, ` ${words}`) : null, further);
  }

  return {
    OUTCOMES, JUDGED, ROW_HEADINGS, byMention, hasConcepts, algorithmOptions, chooser, isListing, lacking, runNamed, paged, downloadButton,
    badge, named, shortly, labelOf, conceptOf, wordsOf, offsetsOf, scoreOf, kindOf, judgementOf, rowCells, textCell,
  };
}
