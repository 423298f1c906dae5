// Unpacks what evalgraph/report/sections/explorer.py packed, and answers the explorer's questions about it.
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
  return Object.assign(data, {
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
      const isGold = filters.get("outcome") === "gold"; // the hits and the misses
      const lists = { algorithm: data.algorithms, outcome: data.outcomes, kind: data.kinds, concept: data.concepts };
      const tests = Object.entries(lists)
        .filter(([name]) => filters.get(name) && !(name === "outcome" && isGold))
        .map(([name, list]) => [data[name], list.indexOf(filters.get(name))]);
      const missed = filters.has("missed") ? data.concepts.indexOf(filters.get("missed")) : null;
      const breakdown = Object.hasOwn(data.breakdowns, filters.get("by")) && data.breakdowns[filters.get("by")];
      const bit = breakdown ? breakdown.groups.indexOf(filters.get("group")) : -1;
      const isInGroup = (text, row) => bit >= 0 && (data[breakdown.column][{ text, row, concept: data.concept[row] }[breakdown.of]] >> bit) & 1;
      // A pair of errors is listed by its false alarm, and a miss only where nothing was chosen in its place.
      const [missedIn, chosenIn] = ["missedIn", "chosenIn"].map((name) => data.branches.indexOf(filters.get(name)));
      const [side, own, other] = chosenIn === data.branches.length - 1 ? [2, missedIn, chosenIn] : [1, chosenIn, missedIn];
      const isOfBranches = (row) => data.outcome[row] === side && data.home?.[data.concept[row]] === own && data.partner[row] === other;
      const [byGroup, byBranches] = [filters.has("group"), filters.has("missedIn")];
      const found = [];
      data.texts.forEach((id, text) => {
        if (filters.has("on") && id !== filters.get("on")) return;
        for (let row = data.rowStart[text]; row < data.rowStart[text + 1]; row++) {
          if (!tests.every(([column, wanted]) => column[row] === wanted)) continue;
          if ((isGold && data.outcome[row] === 1) || (byGroup && !isInGroup(text, row)) || (byBranches && !isOfBranches(row))) continue;
          if (filters.get("kind") && data.outcome[row] === 0) continue;
          const isTheMiss = (other) =>
            data.concept[other] === missed && data.outcome[other] === 2 && data.algorithm[other] === data.algorithm[row] &&
            data.mention?.[other] === data.mention?.[row];
          if (missed === null || data.rowsOf(text).some(isTheMiss)) found.push([text, row]);
        }
      });
      return found;
    },
  });
}
