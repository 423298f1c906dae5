// The explorer's list of the hits, false alarms and misses behind a count.
function rowsView(study, page, parts) {
  const { JUDGED, ROW_HEADINGS, byMention, algorithmOptions, chooser, isListing, lacking, paged, downloadButton } = parts;
  const { badge, named, labelOf, wordsOf, offsetsOf, scoreOf, judgementOf, rowCells, textCell } = parts;
  const NOUNS = { below: "concept", missed: "concept", on: "text", judged: "judgement", words: "mention", missedIn: "branch", chosenIn: "branch", repeats: "choice of repeats" };
  const ALL = ["", "all"];
  const counted = (count, one, several = `${one}s`) => `${grouped(count)} ${count === 1 ? one : several}`;

  function heading(state) {
    const about = (name) => study.meanings.concept(state.get(name)).map(labelOf).join(" or ") || state.get(name);
    return [
      state.has("concept") ? about("concept") : state.has("words") ? `Errors on “${state.get("words")}”` : "Hits, false alarms and misses",
      isListing(state.get("algorithm")) && `of ${state.get("algorithm")}`,
      state.has("below") && (state.get("below") === "(unknown)" ? "outside the thesaurus" : `at and below ${about("below")}`),
      state.has("missed") && `where ${about("missed")} was missed`,
      state.has("on") && `on ${state.get("on")}`,
      state.has("group") && `in ${state.get("by")?.replace("texts:", "")} ${state.get("group")}`,
      state.has("missedIn") && `missed in ${state.get("missedIn")} and chosen in ${state.get("chosenIn")}`,
      state.has("repeats") && "in most of an algorithm's repeats",
    ].filter(Boolean).join(", ");
  }

  // Says how the rows add up to the figure that led here.
  function summary(state, found) {
    const [totals, texts, algorithms] = [[0, 0, 0], new Set(), new Set()];
    for (const [text, row] of found) {
      totals[study.outcome[row]]++;
      texts.add(text);
      algorithms.add(study.seriesOf(study.algorithm[row]));
    }
    const nouns = [["hit"], ["false alarm"], ["miss", "misses"]];
    const outcomes = totals.flatMap((total, outcome) => (total ? [counted(total, ...nouns[outcome])] : []));
    const repeats = study.meanings.algorithm(state.get("algorithm")).length;
    const mean = (found.length / repeats).toLocaleString("en", { maximumFractionDigits: 2 });
    return element("p", { class: "note", id: "rows-summary" }, [
      `${outcomes.join(", ")}, on ${counted(texts.size, "text")}, by ${counted(algorithms.size, "algorithm")}.`,
      repeats > 1 && `These are the rows of all ${repeats} repeats of ${state.get("algorithm")}. Its figures in the tables are means, and this is ${mean} rows a repeat.`,
      !repeats && study.repeats.length && "Each repeat has rows of its own.",
      isListing(state.get("algorithm")) && "These rows are not among those that the ranking counts for its algorithms.",
      state.has("words") && "A span is listed once for each algorithm, even if it has several errors.",
    ].filter(Boolean).join(" "));
  }

  function rowsAsCsv(found) {
    const columns = {
      algorithm: (row) => study.runs[study.algorithm[row]],
      text: (row, text) => study.texts[text],
      concept: (row) => study.concepts[study.concept[row]],
      label: (row) => study.labels[study.concept[row]],
      outcome: (row) => study.outcomes[study.outcome[row]],
      kind: (row) => (study.outcome[row] ? study.kinds[study.kind[row]] : ""),
      score: scoreOf,
      ...(byMention && { words: wordsOf, offsets: offsetsOf }),
      ...(study.judgement && { judged: judgementOf }),
    };
    return downloadButton("rows", Object.keys(columns), () => found.map(([text, row]) => Object.values(columns).map((value) => value(row, text))));
  }

  // For each unit that rows can be counted in: which one a row belongs to, the filter for its rows, and its cell.
  const UNITS = {
    text: { of: ([text]) => text, filter: ([text]) => ({ on: study.texts[text] }), cell: ([text, row]) => textCell(text, { a: runOf(row) }) },
    algorithm: {
      of: ([, row]) => algorithmOf(row),
      filter: ([, row]) => ({ algorithm: page.state.get("algorithm") ?? algorithmOf(row) }),
      cell: ([, row]) => element("th", { scope: "row" }, badge(study.algorithm[row]), algorithmOf(row)),
    },
  };
  const runOf = (row) => study.runs[study.algorithm[row]];
  const algorithmOf = (row) => study.seriesNames[study.seriesOf(study.algorithm[row])] ?? runOf(row);

  function rowsTable(shown) {
    const isOneRun = study.runs.includes(page.state.get("algorithm"));
    return plainTable(["Text", ...(isOneRun ? [] : ["Algorithm"]), ...ROW_HEADINGS], shown.map(([text, row]) =>
      element("tr", {}, textCell(text, { a: runOf(row) }), !isOneRun && element("td", {}, named(study.algorithm[row])), rowCells(row))), "rows");
  }

  function unitsTable(shown, per) {
    const { filter, cell } = UNITS[per];
    const toRows = (rows) => page.link({ ...Object.fromEntries(page.state), per: null, page: null, pick: null, ...filter(rows[0]) }, grouped(rows.length));
    return plainTable([per === "text" ? "Text" : "Algorithm", element("th", { scope: "col", class: "number" }, "Rows")],
      shown.map((rows) => element("tr", {}, cell(rows[0]), element("td", { class: "number" }, toRows(rows)))), "rows");
  }

  return () => {
    const { state } = page;
    const found = study.find(state);
    const per = Object.hasOwn(UNITS, state.get("per")) ? state.get("per") : null;
    const listed = per ? [...Map.groupBy(found, UNITS[per].of).values()].sort((a, b) => b.length - a.length) : found;
    const [shown, pager] = paged(listed, `${per ?? "row"}s${study.held.includes(0) ? ", in the texts that this file holds" : ""}`);
    const withRepeats = study.repeats.filter(([name]) => !isListing(name)).map(([name, runs]) => [name, `${name}, all ${runs.length} repeats`]);
    return [
      element("h3", {}, heading(state)),
      element("div", { class: "controls" },
        page.link(page.lastOverview, "← All texts"),
        chooser("algorithm", "Algorithm", [ALL, ...withRepeats, ...algorithmOptions]),
        chooser("outcome", "Outcome", [ALL, ["tp", "hits"], ["fp", "false alarms"], ["fn", "misses"], ["gold", "hits and misses"]]),
        chooser("kind", "Kind", [ALL, ...study.shownKinds.map((kind) => [kind, kind])]),
        study.judgement && chooser("judged", "Judgement", [ALL, ["any", "judged"], ...Object.entries(JUDGED), ["none", "not judged"]]),
        chooser("per", "List", [["", "rows"], ["text", "texts"], ["algorithm", "algorithms"]]),
        rowsAsCsv(found)),
      ...study.unknownFilters(state).map((name) => lacking(NOUNS[name] ?? name, state.get(name))),
      found.length && summary(state, found),
      // Rows that were left out must not read as “0 rows”.
      ...(study.leftOut.includes(state.get("algorithm")) ? [] : [per ? unitsTable(shown, per) : rowsTable(shown), pager]),
    ];
  };
}
