// The explorer's list of texts, with each algorithm's counts on each.
function overviewView(study, page, parts) {
  const { algorithmOptions, chooser, isListing, lacking, runNamed, paged, downloadButton, named, shortly, textCell } = parts;
  const { link, change } = page;

  // Each word must occur, in any order and any field. Quotation marks keep words together.
  const spaced = (words) => folded(words).replace(/\s+/g, " ");
  const termsOf = (typed) => [...spaced(typed).matchAll(/["“”„]([^"“”„]*)["“”„]?|[^ "“”„]+/g)].map(([word, phrase]) => phrase ?? word);
  const mainWords = (text) => [study.texts[text], study.titles[text], study.bodies[text]].map((words) => spaced(words ?? "")).join("\n");
  const allWords = (text) => [mainWords(text), ...study.fieldsOf(text).map(([, value]) => spaced(value))].join("\n");

  // A text that was found by a further field shows that field, since its title does not say why it is listed.
  function foundFields(text, terms) {
    const elsewhere = terms.filter((term) => !mainWords(text).includes(term));
    const found = study.fieldsOf(text).filter(([, value]) => elsewhere.some((term) => spaced(value).includes(term)));
    return found.map(([name, value]) => element("small", { class: "field" }, `${name}: ${value.slice(0, 200)}`));
  }

  // This control is never taken out of the page while it is in use, which would break off an input method's typing.
  const search = element("input", { type: "search", id: "find", input: () => change({ find: search.value }) });
  const [searchLabel, overviewControls] = [element("label", {}, "Find ", search), element("div", { class: "controls" })];
  overviewControls.append(searchLabel);
  let searchable;

  return () => {
    const asked = ["a", "b"].map((side) => page.state.get(side));
    const pair = asked.map((name) => (isListing(name) ? undefined : runNamed(name)));
    const isPair = !pair.includes(undefined);
    const algorithms = isPair ? pair : [...study.algorithms.keys()];
    const orders = {
      ...(isPair && { difference: ["largest difference first", ([a, b]) => -Math.abs(a - b)] }),
      hardest: ["hardest first", (values) => values.reduce((sum, value) => sum + value, 0)],
      spread: ["most disputed first", (values) => Math.min(...values) - Math.max(...values)],
      id: ["by id", () => 0],
    };
    const order = Object.hasOwn(orders, page.state.get("order")) ? page.state.get("order") : Object.keys(orders)[0];
    const terms = termsOf(page.state.get("find") ?? "");
    if (terms.length) searchable ??= study.texts.map((_, text) => allWords(text));
    const fits = (text) => terms.every((term) => searchable[text].includes(term));
    const keyOf = (text) => orders[order][1](algorithms.map((algorithm) => study.f1(text, algorithm)).map((f1) => (Number.isNaN(f1) ? 1 : f1)));
    const set = page.state.get("texts");
    const texts = (set ? study.textsOf(set) : [...study.texts.keys()]).filter(fits).map((text) => [keyOf(text), text]).sort(([a], [b]) => a - b).map(([, text]) => text);
    const [shown, pager] = paged(texts, "texts");
    const chosen = isPair ? { a: page.state.get("a"), b: page.state.get("b") } : {};

    const cell = (text, algorithm) => {
      const [tp, fp, fn] = study.countsOf(text, algorithm);
      const f1 = study.f1(text, algorithm);
      const words = algorithms.length <= 10 ? `${tp}/${fp}/${fn}` : Number.isNaN(f1) ? "–" : (100 * f1).toFixed(0);
      const title = `${study.algorithms[algorithm]}: ${tp} hits, ${fp} false alarms, ${fn} misses`;
      const target = { text: study.texts[text], a: study.algorithms[algorithm], ...chosen };
      return element("td", { style: `--shade:${(f1 || 0).toFixed(2)}`, title }, study.held[text] ? link(target, words) : element("span", {}, words));
    };
    const counts = () => texts.flatMap((text) => algorithms.map((n) => [study.algorithms[n], study.texts[text], ...study.countsOf(text, n)]));
    if (search.value !== (page.state.get("find") ?? "")) search.value = page.state.get("find") ?? "";
    replaceAfter(searchLabel, [
      chooser("order", "Order", Object.entries(orders).map(([value, [words]]) => [value, words]), order),
      chooser("a", "Compare", [["", "all"], ...algorithmOptions], study.algorithms[pair[0]]),
      chooser("b", "with", [["", "all"], ...algorithmOptions], study.algorithms[pair[1]]),
      downloadButton("counts-by-text", ["algorithm", "text", "tp", "fp", "fn"], counts)]);
    return [
      overviewControls,
      set && (study.textSets.includes(set) ? element("p", {}, `These are the texts ${set}. `, link(chosen, "Show all texts")) : lacking("texts", set)),
      ...asked.filter((name, side) => name && pair[side] === undefined).map((name) => lacking("algorithm", name)),
      plainTable(["Text", ...algorithms.map(algorithms.length <= 3 ? (n) => element("span", {}, named(n), "\u2003") : shortly)],
        shown.map((text) => element("tr", {}, textCell(text, chosen, ...foundFields(text, terms)), algorithms.map((algorithm) => cell(text, algorithm)))), "overview"),
      pager,
      element("p", { class: "note" }, `${algorithms.length <= 10 ? "Hits / false alarms / misses" : "F1 × 100"} on each text; darker is a higher F1. A cell opens the text.`),
    ];
  };
}
