// Downloading a chart as it now looks, with a legend that names each number.
{
  const [FONT, SIZE, LINE, MARGIN] = ["DejaVu Sans, Verdana, Arial, sans-serif", 8, 11, 10];
  const LOOK = ["fill", "stroke", "stroke-width", "opacity", "font-weight", "paint-order"];
  const pen = Object.assign(document.createElement("canvas").getContext("2d"), { font: `${SIZE}px ${FONT}` });

  function wrapped(words, width) {
    const lines = [""];
    for (const letter of words) {
      if (pen.measureText(lines.at(-1) + letter).width > width) lines.push("");
      lines[lines.length - 1] += letter;
    }
    return lines;
  }

  // Returns where it ends.
  function addLegend(copy, original, width, top) {
    const marks = new Map([...original.querySelectorAll(".series")].reverse().map((mark) => [Number(mark.dataset.series), mark]));
    const entries = [...marks].sort(([a], [b]) => a - b).map(([, mark]) => mark);
    const rowCount = Math.ceil(entries.length / 2);
    const bottoms = [top + MARGIN, top + MARGIN];
    entries.forEach((mark, place) => {
      const column = Math.floor(place / rowCount);
      const [x, y] = [MARGIN + column * (width / 2), bottoms[column]];
      const curve = original.querySelector(`.series[data-series="${mark.dataset.series}"] > path`);
      const stroke = mark.matches(".picked") ? mark.style.getPropertyValue("--colour") : "#a3a9b2";
      const dashes = curve ? getComputedStyle(curve).strokeDasharray : "none";
      copy.append(shape("path", { d: `M${x} ${y - 3}h18`, stroke, "stroke-width": 1.8, "stroke-dasharray": dashes }));
      for (const line of wrapped(mark.querySelector("title").textContent, width / 2 - 2 * MARGIN - 24)) {
        copy.append(shape("text", { x: x + 24, y: bottoms[column], "font-size": SIZE, fill: "#1d2127" }, line));
        bottoms[column] += LINE;
      }
    });
    return Math.max(...bottoms);
  }

  function standalone(original) {
    const copy = original.cloneNode(true);
    const parts = ".series :not(defs *)"; // a dot's outline takes its colours from where it is used
    const copies = copy.querySelectorAll(parts);
    original.querySelectorAll(parts).forEach((part, place) => {
      const style = getComputedStyle(part);
      for (const name of LOOK) copies[place].style.setProperty(name, style.getPropertyValue(name));
    });
    for (const text of copy.querySelectorAll("text")) text.style.fontFamily = FONT;
    const { width, height: top } = original.viewBox.baseVal;
    const height = addLegend(copy, original, width, top);
    copy.prepend(shape("rect", { width, height, fill: "#fff" }));
    const frame = { viewBox: `0 0 ${width} ${height}`, width: `${width}pt`, height: `${height}pt`, "font-family": FONT };
    for (const [name, value] of Object.entries(frame)) copy.setAttribute(name, value);
    return new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  }

  async function asPng(svg) {
    const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
    await image.decode();
    const canvas = element("canvas", { width: 3 * image.width, height: 3 * image.height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return new Promise((resolve) => canvas.toBlob(resolve));
  }

  for (const figure of document.querySelectorAll("figure:has(svg)")) {
    const button = (format, convert) => {
      const click = async () => {
        const shown = [...figure.querySelectorAll("svg")].find((svg) => svg.getClientRects().length);
        download(`${shown.dataset.chart}.${format.toLowerCase()}`, await convert(standalone(shown)));
      };
      const label = `Download ${figure.querySelector("h3").textContent} as ${format}`;
      return element("button", { type: "button", class: "download", "aria-label": label, click }, format);
    };
    figure.querySelector("h3").after(button("SVG", (svg) => svg), button("PNG", asPng));
  }
}
