// The hierarchy above the concepts that the file holds, and each algorithm's counts on it.
function treeOf(study) {
  const size = study.concepts.length;
  const [parents, children] = [[], Array.from({ length: size }, () => [])];
  for (let node = 0, next = 0; node < size; node++) {
    parents.push(Array.from(study.parent.subarray(next, (next += study.parentCount[node]))));
    for (const parent of parents[node]) children[parent].push(node);
  }

  // The nodes themselves, and all that these links lead to.
  function reached(links, nodes) {
    const found = new Set(nodes);
    for (const node of found) for (const other of links[node]) found.add(other);
    return found;
  }

  // Hits, false alarms and misses, three numbers for each node. The top, which is above the roots, comes last.
  // Its own counts are those of the concepts that the thesaurus lacks.
  const known = new Map();
  function countsOf(run) {
    if (known.has(run)) return known.get(run);
    const [own, below] = [new Int32Array(3 * size + 3), new Int32Array(3 * size + 3)];
    study.algorithm.forEach((whose, row) => whose === run && own[3 * study.concept[row] + study.outcome[row]]++);
    study.restCell.forEach((cell, n) => Math.floor(cell / 3) === run && (own[3 * study.restConcept[n] + (cell % 3)] += study.restCount[n]));
    for (let node = 0; node < size; node++) {
      if (!(own[3 * node] || own[3 * node + 1] || own[3 * node + 2])) continue;
      for (const above of [...reached(parents, [node]), size]) for (const n of [0, 1, 2]) below[3 * above + n] += own[3 * node + n];
      if (study.depth[node] === 0) for (const n of [0, 1, 2]) own[3 * size + n] += own[3 * node + n];
    }
    return known.set(run, { own, below }).get(run);
  }

  // An algorithm's figures at and below a node, or with `own` on the node alone. With repeats, each is their mean.
  function figures(runs, node, part = "below") {
    const each = runs.map((run) => countsOf(run)[part].subarray(3 * node, 3 * node + 3));
    const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
    const counts = [0, 1, 2].map((n) => mean(each.map((own) => own[n])));
    const f1 = mean(each.map(([tp, fp, fn]) => (2 * tp) / (2 * tp + fp + fn)).filter((value) => !Number.isNaN(value)));
    return { counts, f1, cases: counts[0] + counts[1] + counts[2] };
  }

  const roots = [...children.keys()].filter((node) => study.depth[node] === 1);
  return {
    top: size,
    parents,
    figures,
    outside: [...children.keys()].filter((node) => study.depth[node] === 0),
    childrenOf: (node) => (node === size ? roots : children[node].filter((child) => study.depth[child] > 1)),
    nearestParent: (node) => (study.depth[node] > 1 ? parents[node].find((parent) => study.depth[parent] === study.depth[node] - 1) : size),
    atOrAbove: (nodes) => reached(parents, nodes),
    atOrBelow: (nodes) => reached(children, nodes),
  };
}
