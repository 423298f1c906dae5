// Unpacks what evalgraph/report/explorer.py packed, and answers the explorer's questions about it.
async function loadStudy() {
  const binary = atob(document.getElementById("explorer-data").textContent);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());

  let offset = 4 + new DataView(bytes.buffer).getUint32(0, true);
  const data = JSON.parse(new TextDecoder().decode(bytes.subarray(4, offset)));
  for (const [name, size] of data.columns) {
    const column = new Uint8Array(4 * size);
    for (let plane = 0; plane < 4; plane++) {
      for (let i = 0; i < size; i++) column[4 * i + plane] = bytes[offset++];
    }
    data[name] = new Int32Array(column.buffer);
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
      const lists = { algorithm: data.algorithms, outcome: data.outcomes, kind: data.kinds, concept: data.concepts };
      const tests = Object.entries(lists)
        .filter(([name]) => filters.get(name))
        .map(([name, list]) => [data[name], list.indexOf(filters.get(name))]);
      const missed = filters.has("missed") ? data.concepts.indexOf(filters.get("missed")) : null;
      const found = [];
      data.texts.forEach((id, text) => {
        if (filters.has("on") && id !== filters.get("on")) return;
        for (let row = data.rowStart[text]; row < data.rowStart[text + 1]; row++) {
          if (!tests.every(([column, wanted]) => column[row] === wanted)) continue;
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
