// The text explorer. The URL fragment holds its state, so every view can be linked:
//   #explorer?a=NAME&b=NAME&find=WORDS&order=…   the overview, perhaps of two algorithms
//   #explorer?algorithm=NAME&outcome=fp&kind=…&concept=ID   the rows behind a count
//   #explorer?text=ID&a=NAME&b=NAME   one text
// `pick=1,3` after any section names the algorithms to emphasise.
// Each entry of the browser's history holds the rest of the page's view too, for Back and reload.
loadStudy().then((study) => {
  const PAGE = 20;
  const OUTCOMES = ["✓ hit", "✗ false alarm", "○ miss"];
  const view = document.getElementById("explorer-view");
  const everyAlgorithm = study.algorithms.map((_, index) => index);
  const [byMention, hasConcepts] = [study.level !== "text", study.level !== "span"];
  const usualPicks = pickedSeries().join();
  const grouped = (count) => count.toLocaleString("en");
  const fragment = () => new URLSearchParams(location.hash.replace(/^[^?]*\??/, ""));
  let state = new URLSearchParams();
  let lastOverview = {};
  const remember = (url) => history.replaceState({ explorer: String(state), lastOverview, picks: pickedSeries(), tables: tableViews() }, "", url);

  function address(values, section = "explorer") {
    const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
    const picks = pickedSeries();
    if (picks.join() !== usualPicks) given.push(["pick", picks.map((index) => index + 1).join()]);
    return `#${section}?${new URLSearchParams(given)}`;
  }
  const link = (values, ...children) => element("a", { href: address(values) }, ...children);
  const current = () => ({ ...Object.fromEntries(state), pick: null });

  // Changes the view in place: no scrolling, and the focus stays on the control that was used.
  function change(values) {
    const { id } = document.activeElement;
    const url = address({ ...current(), page: null, ...values });
    state = new URLSearchParams(url.slice(url.indexOf("?")));
    render();
    remember(url);
    if (document.activeElement.id !== id) document.getElementById(id)?.focus({ preventScroll: true });
  }

  function chooser(name, label, options, chosen = state.get(name) ?? "") {
    const choices = options.map(([value, words]) => element("option", { value, selected: value === chosen }, words));
    const select = element("select", { id: `choose-${name}`, change: (event) => change({ [name]: event.target.value }) }, choices);
    return element("label", {}, `${label} `, select);
  }
  const algorithmOptions = study.algorithms.map((name) => [name, name]);

  function paged(items, noun) {
    const last = Math.max(0, Math.ceil(items.length / PAGE) - 1);
    const page = Math.max(0, Math.min(Math.trunc(Number(state.get("page"))) || 0, last));
    const turn = (words, to) =>
      element("button", { type: "button", id: `page-${words}`, disabled: to < 0 || to > last, click: () => change({ page: to }) }, words);
    const shown = items.slice(page * PAGE, (page + 1) * PAGE);
    const place = items.length ? `${grouped(page * PAGE + 1)} to ${grouped(page * PAGE + shown.length)} of ` : "";
    const status = element("span", { role: "status" }, `${place}${grouped(items.length)} ${noun}`);
    return [shown, element("div", { class: "controls pager" }, turn("Previous", page - 1), turn("Next", page + 1), status)];
  }

  function replaceAfter(kept, nodes) {
    while (kept.nextSibling) kept.nextSibling.remove();
    kept.after(...nodes);
  }

  function table(headings, rows, style = "") {
    const head = element("tr", {}, headings.map((heading) => element("th", { scope: "col" }, heading)));
    const body = element("table", { class: style }, element("thead", {}, head), element("tbody", {}, rows));
    return element("div", { class: "table" }, element("div", { class: "scroll", tabindex: 0 }, body));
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

  const badge = (algorithm) =>
    element("span", { class: "picked", style: `--colour:${study.colours[algorithm]}`, title: study.algorithms[algorithm] },
      element("span", { class: "badge" }, String(study.series[algorithm] + 1)));
  const named = (algorithm) => [badge(algorithm), study.algorithms[algorithm]];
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
    element("td", { class: study.outcomes[study.outcome[row]] }, OUTCOMES[study.outcome[row]]),
    byMention && element("td", { class: "words" }, wordsOf(row), element("small", {}, ` ${offsetsOf(row)}`)),
    hasConcepts && element("td", { class: "words" }, conceptOf(study.concept[row])),
    element("td", { class: "number" }, String(scoreOf(row) ?? "")),
    element("td", { class: "words quiet" }, kindOf(row)),
  ].filter(Boolean);
  const ROW_HEADINGS = ["Outcome", byMention && "Words", hasConcepts && "Concept", "Score", "Kind"].filter(Boolean);

  function textCell(text, algorithms) {
    const id = study.texts[text];
    const short = id.replace(/^<?https?:.*[/#](?=.)/, "");
    const words = study.titles[text] ?? study.bodies[text]?.slice(0, 80);
    const name = study.held[text] ? link({ text: id, ...algorithms }, short) : short;
    return element("th", { scope: "row", title: `${id} ${words ?? ""}` }, name, words ? element("small", {}, ` ${words}`) : null);
  }

  // This control is never taken out of the page while it is in use, which would break off an input method's typing.
  const search = element("input", { type: "search", id: "find", input: () => change({ find: search.value }) });
  const [searchLabel, overviewControls] = [element("label", {}, "Find ", search), element("div", { class: "controls" })];
  overviewControls.append(searchLabel);
  let searchable;

  function overview() {
    lastOverview = current();
    const pair = ["a", "b"].map((side) => study.algorithms.indexOf(state.get(side)));
    const isPair = !pair.includes(-1);
    const algorithms = isPair ? pair : everyAlgorithm;
    const orders = {
      ...(isPair && { difference: ["largest difference first", ([a, b]) => -Math.abs(a - b)] }),
      hardest: ["hardest first", (values) => values.reduce((sum, value) => sum + value, 0)],
      spread: ["most disputed first", (values) => Math.min(...values) - Math.max(...values)],
      id: ["by id", () => 0],
    };
    const order = Object.hasOwn(orders, state.get("order")) ? state.get("order") : Object.keys(orders)[0];
    const wanted = folded(state.get("find") ?? "");
    if (wanted) searchable ??= study.texts.map((id, text) => folded([id, study.titles[text], study.bodies[text]].join("\n")));
    const fits = (text) => !wanted || searchable[text].includes(wanted);
    const keyOf = (text) => orders[order][1](algorithms.map((algorithm) => study.f1(text, algorithm)).map((f1) => (Number.isNaN(f1) ? 1 : f1)));
    const texts = [...study.texts.keys()].filter(fits).map((text) => [keyOf(text), text]).sort(([a], [b]) => a - b).map(([, text]) => text);
    const [shown, pager] = paged(texts, "texts");
    const chosen = isPair ? { a: state.get("a"), b: state.get("b") } : {};

    const cell = (text, algorithm) => {
      const [tp, fp, fn] = study.countsOf(text, algorithm);
      const f1 = study.f1(text, algorithm);
      const words = algorithms.length <= 10 ? `${tp}/${fp}/${fn}` : Number.isNaN(f1) ? "–" : (100 * f1).toFixed(0);
      const title = `${study.algorithms[algorithm]}: ${tp} hits, ${fp} false alarms, ${fn} misses`;
      const target = { text: study.texts[text], a: study.algorithms[algorithm], ...chosen };
      return element("td", { style: `--shade:${(f1 || 0).toFixed(2)}`, title }, study.held[text] ? link(target, words) : element("span", {}, words));
    };
    const counts = () => texts.flatMap((text) => algorithms.map((n) => [study.algorithms[n], study.texts[text], ...study.countsOf(text, n)]));
    if (search.value !== (state.get("find") ?? "")) search.value = state.get("find") ?? "";
    replaceAfter(searchLabel, [
      chooser("order", "Order", Object.entries(orders).map(([value, [words]]) => [value, words]), order),
      chooser("a", "Compare", [["", "all"], ...algorithmOptions]),
      chooser("b", "with", [["", "all"], ...algorithmOptions]),
      downloadButton("counts-by-text", ["algorithm", "text", "tp", "fp", "fn"], counts)]);
    return [
      overviewControls,
      table(["Text", ...algorithms.map(algorithms.length <= 3 ? (n) => element("span", {}, named(n), "\u2003") : shortly)],
        shown.map((text) => element("tr", {}, textCell(text, chosen), algorithms.map((algorithm) => cell(text, algorithm)))), "overview"),
      pager,
      element("p", { class: "note" }, `${algorithms.length <= 10 ? "Hits / false alarms / misses" : "F1 × 100"} on each text; darker is a higher F1. A cell opens the text.`),
    ];
  }

  function rows() {
    const found = study.find(state);
    const [shown, pager] = paged(found, study.held.includes(0) ? "rows, in the texts that this file holds" : "rows");
    const about = (name) => (study.concepts.includes(state.get(name)) ? labelOf(study.concepts.indexOf(state.get(name))) : state.get(name));
    const heading = [state.has("concept") ? about("concept") : "Hits, false alarms and misses",
      state.has("missed") && `where ${about("missed")} was missed`, state.has("on") && `on ${state.get("on")}`,
      state.has("group") && `in ${state.get("by")?.replace("texts:", "")} ${state.get("group")}`,
      state.has("missedIn") && `missed in ${state.get("missedIn")} and chosen in ${state.get("chosenIn")}`];
    const records = () => found.map(([text, row]) => [
      study.algorithms[study.algorithm[row]], study.texts[text], study.concepts[study.concept[row]], study.labels[study.concept[row]],
      study.outcomes[study.outcome[row]], study.outcome[row] ? study.kinds[study.kind[row]] : "", scoreOf(row),
      ...(byMention ? [wordsOf(row), offsetsOf(row)] : [])]);
    return [
      element("h3", {}, heading.filter(Boolean).join(", ")),
      element("div", { class: "controls" },
        link(lastOverview, "← All texts"),
        chooser("algorithm", "Algorithm", [["", "all"], ...algorithmOptions]),
        chooser("outcome", "Outcome", [["", "all"], ["tp", "hits"], ["fp", "false alarms"], ["fn", "misses"], ["gold", "hits and misses"]]),
        chooser("kind", "Kind", [["", "all"], ...study.shownKinds.map((kind) => [kind, kind])]),
        downloadButton("rows", ["algorithm", "text", "concept", "label", "outcome", "kind", "score", ...(byMention ? ["words", "offsets"] : [])], records)),
      table(["Text", "Algorithm", ...ROW_HEADINGS], shown.map(([text, row]) =>
        element("tr", {}, textCell(text, { a: study.algorithms[study.algorithm[row]] }), element("td", {}, named(study.algorithm[row])), rowCells(row))), "rows"),
      pager,
    ];
  }

  // The words, with the experts' spans underlined and one algorithm's spans shaded by outcome.
  function passage(text, algorithm) {
    const characters = Array.from(study.bodies[text]); // offsets count characters, not UTF-16 units
    const outcomes = new Map(study.rowsOf(text).filter((row) => study.algorithm[row] === algorithm && study.outcome[row] < 2)
      .map((row) => [study.concept[row], study.outcomes[study.outcome[row]]]));
    const styleOf = (span) => study.spanSource[span] >= study.algorithms.length ? "gold"
      : study.spanSource[span] === algorithm && outcomes.get(study.spanConcept[span]);
    const spans = study.spansOf(text).filter(styleOf);
    const cuts = [...new Set([0, characters.length, ...spans.flatMap((span) => [study.spanFrom[span], study.spanTo[span]])])].sort((a, b) => a - b);
    const pieces = cuts.slice(1).map((end, i) => {
      const words = characters.slice(cuts[i], end).join("");
      const over = spans.filter((span) => study.spanFrom[span] <= cuts[i] && end <= study.spanTo[span]);
      const title = [...new Set(over.map((span) => labelOf(study.spanConcept[span])))].join("; ");
      return over.length ? element("mark", { class: over.map(styleOf).join(" "), title }, words) : words;
    });
    return [
      element("div", { class: "passage", tabindex: 0 }, pieces),
      spans.length > 0 && element("p", { class: "note" }, "Marked by ", element("mark", { class: "gold" }, "an expert"), `; by ${study.algorithms[algorithm]} as a `,
        element("mark", { class: "tp" }, "hit"), " or a ", element("mark", { class: "fp" }, "false alarm"), "."),
    ];
  }

  // The words with each row's mention in brackets that carry its number in the table below, so that mentions which
  // nest, cross or lie in several pieces can be followed without colour.
  function markedMentions(text, own) {
    const characters = Array.from(study.bodies[text]);
    const fragments = own.flatMap((row, place) =>
      study.fragmentsOf(row).map(([from, to], n, all) => ({ row, from, to, number: place + 1, isFirst: n === 0, isLast: n === all.length - 1 })));
    const [opening, closing] = ["from", "to"].map((edge) => Map.groupBy(fragments, (fragment) => fragment[edge]));
    const cuts = [...new Set([0, characters.length, ...opening.keys(), ...closing.keys()])].sort((a, b) => a - b);
    const outcomeOf = ({ row }) => study.outcomes[study.outcome[row]];
    const bracket = (fragment, ...children) => element("span", { class: `bracket ${outcomeOf(fragment)}`, title: kindOf(fragment.row) || "hit" }, ...children);
    const open = new Set();
    const pieces = cuts.flatMap((at, i) => {
      const [ending, starting] = [(closing.get(at) ?? []).sort((a, b) => b.from - a.from || b.number - a.number), (opening.get(at) ?? []).sort((a, b) => b.to - a.to)];
      for (const fragment of ending) open.delete(fragment);
      for (const fragment of starting) open.add(fragment);
      const words = characters.slice(at, cuts[i + 1] ?? at).join("");
      return [
        ...ending.map((one) => bracket(one, one.isLast ? "]" : "…]", element("sup", {}, OUTCOMES[study.outcome[one.row]][0] + one.number))),
        ...starting.map((one) => bracket(one, element("sub", {}, String(one.number)), one.isFirst ? "[" : "[…")),
        open.size ? element("mark", { class: [...new Set([...open].map(outcomeOf))].join(" ") }, words) : words,
      ];
    });
    return element("div", { class: "passage", tabindex: 0 }, pieces);
  }

  function oneText() {
    const text = study.texts.indexOf(state.get("text"));
    const back = element("div", { class: "controls" }, link(lastOverview, "← All texts"));
    if (text < 0 || !study.held[text]) return [back, element("p", { class: "gap" }, `This file does not hold the text ${state.get("text")}.`)];
    const first = Math.max(0, study.algorithms.indexOf(state.get("a")));
    const second = study.algorithms.includes(state.get("b")) ? study.algorithms.indexOf(state.get("b")) : Number(first === 0);
    const side = (algorithm, position) => {
      const [tp, fp, fn] = study.countsOf(text, algorithm);
      const own = study.rowsOf(text).filter((row) => study.algorithm[row] === algorithm);
      return element("div", {},
        element("div", { class: "controls" }, badge(algorithm), chooser("ab"[position], "Algorithm", algorithmOptions, study.algorithms[algorithm]),
          `Hits ${tp}, false alarms ${fp}, misses ${fn}`),
        byMention && study.bodies[text] ? markedMentions(text, own) : null,
        table(byMention ? ["No.", ...ROW_HEADINGS] : ROW_HEADINGS,
          own.map((row, place) => element("tr", {}, byMention ? element("td", { class: "number" }, String(place + 1)) : null, rowCells(row)))));
    };
    const experts = study.experts.map((name, expert) => {
      const picks = study.picksOf(text).filter((pick) => study.pickExpert[pick] === expert);
      const none = study.covers[text * study.experts.length + expert] ? "no concept" : "does not cover this text";
      const concepts = picks.flatMap((pick, i) => [i > 0 && " · ", ...conceptOf(study.pickConcept[pick])]);
      return element("tr", {}, element("th", { scope: "row" }, name), element("td", { class: "words" }, picks.length ? concepts : none));
    });
    return [
      back,
      element("h3", {}, study.titles[text] ?? "", " ", element("small", {}, study.texts[text])),
      ...(study.bodies[text] && !byMention ? passage(text, first) : []),
      byMention
        ? element("p", { class: "note" }, `Brackets carry the number of their row: ${OUTCOMES.join(", ")}. “…” joins the pieces of one mention.`)
        : table(["Expert", "Concepts"], experts),
      element("div", { class: "columns sides" }, [first, second].slice(0, study.algorithms.length).map(side)),
    ];
  }

  function render() {
    const listsRows = ["algorithm", "outcome", "kind", "concept", "group", "missedIn", "rows"].some((name) => state.has(name));
    if (listsRows) state.set("rows", 1); // so that clearing the last filter stays in this view
    const [first, ...rest] = (state.has("text") ? oneText() : listsRows ? rows() : overview()).filter(Boolean);
    if (view.firstChild !== first) view.replaceChildren(first);
    replaceAfter(first, rest);
  }

  // A new entry of the history carries the view on, except where its address says otherwise.
  function follow() {
    const [section, saved] = [location.hash.slice(1).split("?")[0], history.state];
    const hasQuery = location.hash.includes("?");
    const named = fragment().has("pick") ? fragment().get("pick").split(",").map((number) => number - 1) : null;
    const picks = saved?.picks ?? named;
    for (const series of picks ? new Set(study.series) : []) pick(series, picks.includes(series));
    if (saved) {
      state = new URLSearchParams(saved.explorer);
      lastOverview = saved.lastOverview;
      restoreTables(saved.tables);
    } else if (section === "explorer" && hasQuery) state = fragment();
    render();
    remember();
    if (!hasQuery) return;
    document.getElementById(section)?.scrollIntoView();
    if (section === "explorer") view.focus({ preventScroll: true });
  }

  addEventListener("popstate", follow); // also on following a link within the page
  document.addEventListener("viewchange", () => remember());
  document.addEventListener("picked", () => {
    render();
    remember(location.hash.startsWith("#explorer") ? address(current()) : address({}, "curves"));
  });
  follow();
});
