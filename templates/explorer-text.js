// The explorer's view of one text, with two algorithms side by side.
function textView(study, page, parts) {
  const { OUTCOMES, ROW_HEADINGS, byMention, algorithmOptions, chooser, lacking, runNamed, badge, labelOf, conceptOf, kindOf, rowCells } = parts;

  // The spans of one algorithm's rows, each with its styles. A span whose concept was cut or outvoted has no row, and so no mark.
  function marksOn(text, algorithm, own) {
    const outcomes = new Map(own.map((row) => [study.concept[row], study.outcomes[study.outcome[row]]]));
    const stylesOf = (span) => {
      const [source, outcome] = [study.spanSource[span], outcomes.get(study.spanConcept[span])];
      if (source >= study.algorithms.length) return { tp: ["gold"], fn: ["gold", "fn"] }[outcome];
      return source === study.origins[algorithm] && { tp: ["tp"], fp: ["fp"] }[outcome];
    };
    return study.spansOf(text).map((span) => ({ span, styles: stylesOf(span) })).filter(({ styles }) => styles);
  }

  function passage(text, marks = []) {
    const characters = Array.from(study.bodies[text]); // offsets count characters, not UTF-16 units
    const cuts = [...new Set([0, characters.length, ...marks.flatMap(({ span }) => [study.spanFrom[span], study.spanTo[span]])])].sort((a, b) => a - b);
    const pieces = cuts.slice(1).map((end, i) => {
      const words = characters.slice(cuts[i], end).join("");
      const over = marks.filter(({ span }) => study.spanFrom[span] <= cuts[i] && end <= study.spanTo[span]);
      const title = [...new Set(over.map(({ span }) => labelOf(study.spanConcept[span])))].join("; ");
      return over.length ? element("mark", { class: over.flatMap(({ styles }) => styles).join(" "), title }, words) : words;
    });
    return element("div", { class: "passage", tabindex: 0 }, pieces);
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

  function expertsTable(text) {
    const experts = study.experts.map((name, expert) => {
      const picks = study.picksOf(text).filter((pick) => study.pickExpert[pick] === expert);
      const none = study.covers[text * study.experts.length + expert] ? "no concept" : "does not cover this text";
      const concepts = picks.flatMap((pick, i) => [i > 0 && " · ", ...conceptOf(study.pickConcept[pick])]);
      return element("tr", {}, element("th", { scope: "row" }, name), element("td", { class: "words" }, picks.length ? concepts : none));
    });
    return plainTable(["Expert", "Concepts"], experts);
  }

  // A side that the address leaves open gets the best algorithm that the other side does not show.
  function namesOnSides() {
    const [a, b] = ["a", "b"].map((side) => page.state.get(side));
    const otherThan = (name) => study.algorithms.find((_, algorithm) => algorithm !== runNamed(name));
    const left = a || otherThan(b) || b;
    return Object.entries({ a: left, b: b || otherThan(left) }).filter(([, name]) => name);
  }

  return () => {
    const [text, ...namesakes] = study.meanings.on(page.state.get("text"));
    const back = element("div", { class: "controls" }, page.link(page.lastOverview, "← All texts"));
    if (!study.held[text] || namesakes.length) return [back, element("p", { class: "gap" }, `This file does not hold the text ${page.state.get("text")}.`)];
    const [body, names] = [study.bodies[text], namesOnSides()];
    const hasMarks = Boolean(body) && (byMention || study.spansOf(text).length > 0);
    const side = ([key, name]) => {
      const algorithm = runNamed(name);
      const choice = chooser(key, "Algorithm", algorithmOptions, study.runs[algorithm] ?? name, Object.fromEntries(names));
      if (algorithm === undefined) return element("div", {}, element("div", { class: "controls" }, choice), lacking("algorithm", name));
      const own = study.rowsOf(text).filter((row) => study.algorithm[row] === algorithm);
      const [tp, fp, fn] = [...study.outcomes.keys()].map((outcome) => own.filter((row) => study.outcome[row] === outcome).length);
      return element("div", {},
        element("div", { class: "controls side" }, badge(algorithm), choice, `Hits ${tp}, false alarms ${fp}, misses ${fn}`),
        hasMarks && (byMention ? markedMentions(text, own) : passage(text, marksOn(text, algorithm, own))),
        plainTable(byMention ? ["No.", ...ROW_HEADINGS] : ROW_HEADINGS,
          own.map((row, place) => element("tr", {}, byMention ? element("td", { class: "number" }, String(place + 1)) : null, rowCells(row)))));
    };
    const sample = (style, words) => element("mark", { class: style }, words);
    const key = byMention
      ? [`Brackets carry the number of their row: ${OUTCOMES.join(", ")}. “…” joins the pieces of one mention.`]
      : ["Marked are ", sample("gold", "the gold"), ", and each algorithm's ", sample("tp", "hits"), ", ", sample("fp", "false alarms"), " and ", sample("gold fn", "misses"), "."];
    return [
      back,
      element("h3", {}, study.titles[text] ?? "", " ", element("small", {}, study.texts[text])),
      element("p", { class: "note" }, study.fieldsOf(text).map(([name, value]) => element("span", { class: "field" }, `${name}: ${value}`))),
      body && !hasMarks && passage(text),
      !byMention && expertsTable(text),
      hasMarks && element("p", { class: "note" }, key),
      element("div", { class: "columns sides" }, names.map(side)),
      study.tree && ancestorChart(study, page, parts, text, names.map(([, name]) => runNamed(name)).filter((run) => run !== undefined)),
    ];
  };
}
