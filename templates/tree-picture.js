const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "12px sans-serif" });
const widthOf = (words) => ruler.measureText(words).width;

// Breaks words into at most so many lines of a picture, and cuts the middle out of what is too long, since the
// names of siblings often begin alike.
function fitted(words, width, most) {
  const lines = [""];
  for (const word of words.split(/(?<=[ _/-])/)) {
    if (lines.at(-1) && lines.length < most && widthOf(lines.at(-1) + word.trimEnd()) > width) lines.push("");
    lines[lines.length - 1] += word;
  }
  return lines.map((line) => {
    const letters = Array.from(line.trimEnd());
    const cut = (kept) => (kept === letters.length ? letters : [...letters.slice(0, Math.ceil(0.45 * kept)), "…", ...letters.slice(letters.length - Math.floor(0.55 * kept))]).join("");
    let kept = Math.min(letters.length, 120);
    while (kept && widthOf(cut(kept)) > width) kept--;
    return cut(kept);
  });
}

// Draws the map as an icicle that lies on its side, so that names can be read. It needs no style sheet, and downloads as it is.
function mapPicture(look, width, { start, skipped, partsOf, leadTo, legend }) {
  const [WORSE, BETTER, PLAIN, LINE, FOOT] = ["#e8833a", "#4a9fd8", "#f1f2f4", 14, 40];
  // The third level has only its colours.
  const edges = [0, 0.48, 0.92, 1].map((share) => share * width);
  const frameOf = (column, top, height) => ({ x: edges[column], y: top, width: edges[column + 1] - edges[column] - 2, height: Math.max(height - 1, 0.5) });
  const sum = (some) => some.reduce((total, part) => total + part.cases, 0);
  const fill = (gap, frame) => [
    shape("rect", { ...frame, fill: PLAIN }),
    shape("rect", { ...frame, fill: gap < 0 ? WORSE : BETTER, "fill-opacity": Math.min(Math.abs(gap) / look.fullColour, 1).toFixed(2) }),
  ];

  const groundOf = ({ gap, isUnsure }, frame) => (isUnsure ? [shape("rect", { ...frame, fill: "url(#map-few)" })] : fill(gap, frame));

  // Parts that are too thin for a name still show their colours, so that a weak one is not hidden.
  function slivers(parts, { x, y, width: own }, scale) {
    return parts.filter((part) => part.cases * scale >= 1).flatMap((part) => {
      const frame = { x, y, width: own, height: Math.max(part.cases * scale - 0.6, 0.8) };
      y += part.cases * scale;
      return shape("g", {}, shape("title", {}, part.hint), groundOf(part, frame));
    });
  }

  function box(column, top, height, part, link) {
    const { figure = "", name, hint, isUnsure, thin } = part;
    const frame = frameOf(column, top, height);
    const lines = height < look.leastHeight - 1 ? [] : fitted(`${figure} ${name}`.trim(), frame.width - 8, Math.min(4, Math.floor((height - 3) / LINE)));
    const words = lines.map((line, n) => shape("text", { x: frame.x + 4, y: top + 13 + n * LINE, fill: isUnsure ? "#5b626c" : "#1d2127" },
      ...(n || !figure ? [line] : [shape("tspan", { "font-weight": 650 }, figure), line.slice(figure.length)])));
    const ground = !thin ? groundOf(part, frame)
      : [shape("rect", { ...frame, fill: "#fff", stroke: "#dde0e4" }), ...slivers(thin, { ...frame, x: frame.x + 66, width: frame.width - 66 }, height / sum(thin))];
    return shape("a", { ...link, tabindex: -1 }, shape("title", {}, hint ?? name), ...ground, ...words);
  }

  // Thin parts share one box, which takes the room for its name from the others.
  function boxesBelow(way, top, height, first) {
    const [parent, column] = [way.at(-1), way.length - 1];
    const parts = partsOf(parent.node).slice(first);
    const whole = Math.max(sum(parts), column ? parent.cases : 0);
    if (column === 2) return [shape("a", { ...leadTo(way), tabindex: -1 }, slivers(parts, frameOf(column, top, height), height / whole))];
    const isThick = (part) => (part.cases * height) / whole >= look.leastHeight;
    // Among very many equal parts none is thick, and the first column must still lead on.
    const thick = column || parts.some(isThick) ? parts.filter(isThick) : parts.slice(0, Math.floor(height / look.leastHeight / 1.3));
    const thin = parts.slice(thick.length);
    const natural = (sum(thin) * height) / whole;
    const rest = !thin.length ? 0 : column ? natural : parts.some(isThick) ? Math.max(natural, look.leastHeight) : 2 * look.leastHeight;
    const scale = column ? height / whole : (height - rest) / sum(thick);
    const boxes = thick.flatMap((part) => {
      const [from, own] = [top, part.cases * scale];
      top += own;
      return [box(column, from, own, part, leadTo([...way, part])), ...boxesBelow([...way, part], from, own, 0)];
    });
    if (thin.length === 1) return [...boxes, box(column, top, rest, thin[0], leadTo([...way, thin[0]]))];
    const more = { name: `${grouped(thin.length)} more`, thin };
    return thin.length ? [...boxes, box(column, top, rest, more, leadTo(way, first + thick.length))] : boxes;
  }

  function key(top) {
    const steps = [-1, -0.5, 0, 0.5, 1].map((step) => step * look.fullColour).filter((gap) => legend.label(gap) !== null);
    const swatch = (n) => ({ x: 44 * n, y: top + 20, width: 42, height: 16 });
    const label = (n, words, x = 21) => shape("text", { x: 44 * n + x, y: top + 32, "text-anchor": "middle", "font-size": 11 }, words);
    return [
      shape("text", { y: top + 15, "font-size": 11, fill: "#5b626c" }, fitted(legend.words, width, 1)[0]),
      ...steps.flatMap((gap, n) => [...fill(gap, swatch(n)), label(n, legend.label(gap))]),
      shape("rect", { ...swatch(steps.length), width: 100, fill: "url(#map-few)" }),
      label(steps.length, `under ${look.fewestCases} cases`, 50),
    ];
  }

  const hatching = shape("pattern", { id: "map-few", width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
    shape("rect", { width: 6, height: 6, fill: "#fff" }), shape("rect", { width: 2, height: 6, fill: "#dde0e4" }));
  const hasParts = partsOf(start.node).length > skipped;
  const height = hasParts ? look.height : 3 * look.leastHeight;
  const boxes = hasParts ? boxesBelow([start], 0, height, skipped) : [box(0, 0, height, start, leadTo([start]))];
  const frame = { viewBox: `0 0 ${width} ${height + FOOT}`, width, height: height + FOOT };
  return shape("svg", { class: "map", ...frame, "font-size": 12, "font-family": "sans-serif", role: "img", "aria-label": "A map of the branches in the table" },
    shape("defs", {}, hatching), shape("rect", { width, height: height + FOOT, fill: "#fff" }), ...boxes, ...key(height));
}
