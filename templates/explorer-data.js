// Unpacks what evalgraph/report/sections/explorer.py packed, and answers the explorer's questions about it.
// A row's `algorithm` is a place in `runs`. These start with `algorithms`, the ranking's runs. The rest are what other counts are
// made of, such as a baseline or a run at another threshold, and are listed only when they are named.
async function loadStudy() {
  const binary = atob(document.getElementById("explorer-data").textContent);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());

  let offset = 4 + new DataView(bytes.buffer).getUint32(0, true);
  const data = JSON.parse(new TextDecoder().decode(bytes.subarray(4, offset)));
  for (const [name, size, width] of data.columns) {
    const column = new Uint8Array(4 * size);
    for (let plane = 0; plane < width; plane++) {
      for (let i = 0; i < size; i++) column[4 * i + plane] = bytes[offset++];
    }
    data[name] = new Int32Array(column.buffer).map((number) => number - 1);
  }

  const range = (starts, text) => Array.from({ length: starts[text + 1] - starts[text] }, (_, i) => starts[text] + i);
  const placesOf = (list, ...wanted) => [...list.keys()].filter((place) => wanted.includes(list[place]));
  const repeats = new Map(data.repeats);

  // For each filter of a fragment, the values that its name stands for. None means that the file has no such thing.
  const meanings = {
    algorithm: (name) => placesOf(data.runs, ...(repeats.get(name) ?? [name])),
    outcome: (name) => placesOf(data.outcomes, ...(name === "gold" ? ["tp", "fn"] : [name])),
    kind: (name) => placesOf(data.kinds, name),
    concept: (name) => placesOf(data.concepts.includes(name) ? data.concepts : data.codes, name),
    below: (name) => (!data.tree ? [] : name === "(unknown)" ? data.tree.outside : data.tree.atOrBelow(meanings.concept(name))),
    missed: (name) => meanings.concept(name),
    judged: (name) => (!data.judgement ? [] : name === "none" ? [-1] : placesOf(data.judgements, ...(name === "any" ? data.judgements : [name]))),
    on: (name) => placesOf(data.texts.includes(name) ? data.texts : data.texts.map(data.shortId), name),
    words: (words) => placesOf((data.words ?? []).map((own) => own?.toLowerCase()), words.toLowerCase()),
    group: (name, filters) => placesOf(breakdownOf(filters)?.groups ?? [], name),
    missedIn: (name) => placesOf(data.branches, name),
    chosenIn: (name) => placesOf(data.branches, name),
    repeats: (name) => placesOf(["most"], name),
  };
  const breakdownOf = (filters) => (Object.hasOwn(data.breakdowns, filters.get("by")) ? data.breakdowns[filters.get("by")] : null);
  const resolved = (filters) =>
    Object.entries(meanings).filter(([name]) => filters.get(name)).map(([name, meaning]) => [name, new Set(meaning(filters.get(name), filters))]);

  const seriesOf = (run) => data.series[data.origins[run]];
  const isOfRanking = (row) => data.algorithm[row] < data.algorithms.length;
  function isInMostRepeats(row, text) {
    const series = seriesOf(data.algorithm[row]);
    const isAlike = (other) => ["concept", "outcome", "mention"].every((column) => data[column]?.[other] === data[column]?.[row]);
    const alike = data.rowsOf(text).filter((other) => isOfRanking(other) && seriesOf(data.algorithm[other]) === series && isAlike(other));
    return 2 * alike.length > placesOf(data.series, series).length;
  }

  // For each filter, whether a row fits the values that it stands for.
  function rowTests(filters, wanted) {
    const breakdown = breakdownOf(filters);
    const [[bit], [missedIn], [chosenIn]] = ["group", "missedIn", "chosenIn"].map((name) => wanted[name] ?? []);
    // A pair of errors is listed by its false alarm, and a miss only where nothing was chosen in its place.
    const [side, own, other] = chosenIn === data.branches.length - 1 ? [2, missedIn, chosenIn] : [1, chosenIn, missedIn];
    const isOfBranches = (row) => data.outcome[row] === side && data.home?.[data.concept[row]] === own && data.partner[row] === other;
    return {
      algorithm: (row) => wanted.algorithm.has(data.algorithm[row]),
      outcome: (row) => wanted.outcome.has(data.outcome[row]),
      kind: (row) => data.outcome[row] !== 0 && wanted.kind.has(data.kind[row]),
      concept: (row) => wanted.concept.has(data.concept[row]),
      below: (row) => wanted.below.has(data.concept[row]),
      missed: (row, text) => data.rowsOf(text).some((miss) =>
        wanted.missed.has(data.concept[miss]) && data.outcome[miss] === 2 && data.algorithm[miss] === data.algorithm[row] &&
        data.mention?.[miss] === data.mention?.[row]),
      judged: (row) => wanted.judged.has(data.judgement[row]),
      on: (row, text) => wanted.on.has(text),
      words: (row) => data.isFirstError[row] && wanted.words.has(data.mention[row]),
      group: (row, text) => (data[breakdown.column][{ text, row, concept: data.concept[row] }[breakdown.of]] >> bit) & 1,
      missedIn: isOfBranches,
      chosenIn: isOfBranches,
      repeats: isInMostRepeats,
    };
  }

  return Object.assign(data, {
    tree: data.hasHierarchy ? treeOf(data) : null,
    meanings,
    seriesOf,
    textsOf: (set) => (data.textSets.includes(set) ? range(data.setStart, data.textSets.indexOf(set)).map((n) => data.setText[n]) : []),
    shortId: (id) => id.replace(/^<?https?:.*[/#](?=.)/, ""),
    fieldsOf: (text) => data.fields.map(({ name, column, values }) => [name, values[data[column][text]]]).filter(([, value]) => value),
    unknownFilters: (filters) => resolved(filters).filter(([, values]) => !values.size).map(([name]) => name),
    rowsOf: (text) => range(data.rowStart, text),
    picksOf: (text) => range(data.pickStart, text),
    spansOf: (text) => range(data.spanStart, text),
    fragmentsOf: (row) => range(data.fragmentStart, data.mention[row]).map((n) => [data.fragmentFrom[n], data.fragmentTo[n]]),
    countsOf(text, algorithm) {
      const start = 3 * (text * data.algorithms.length + algorithm);
      return data.counts.subarray(start, start + 3);
    },
    f1(text, algorithm) {
      const [tp, fp, fn] = data.countsOf(text, algorithm);
      return (2 * tp) / (2 * tp + fp + fn);
    },
    // The [text, row] pairs that fit the filters of a URL fragment. A name that matches nothing gives no rows.
    find(filters) {
      if (data.unknownFilters(filters).length) return [];
      const wanted = Object.fromEntries(resolved(filters));
      const tests = Object.entries(rowTests(filters, wanted)).filter(([name]) => wanted[name]).map(([, test]) => test);
      if (!wanted.algorithm) tests.unshift(isOfRanking);
      const found = [];
      for (const text of data.texts.keys()) {
        for (let row = data.rowStart[text]; row < data.rowStart[text + 1]; row++) {
          if (tests.every((test) => test(row, text))) found.push([text, row]);
        }
      }
      return found;
    },
  });
}
