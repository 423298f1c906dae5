// The page's address and history. The URL fragment holds the explorer's state, so every view can be linked:
//   #explorer?a=NAME&b=NAME&find=WORDS&order=…   the overview, perhaps of two algorithms
//   #explorer?algorithm=NAME&outcome=fp&kind=…&concept=ID   the rows behind a count
//   #explorer?text=ID&a=NAME&b=NAME   one text
//   #tree?branch=ID&of=NAME&versus=NAME   a part of the map
// The same may follow any other section's name, and `pick=1,3` names the algorithms to emphasise.
// Each entry of the browser's history holds the rest of the page's view too, for Back and reload.
loadStudy().then((study) => {
  const view = document.getElementById("explorer-view");
  const usualPicks = pickedSeries().join();
  const sectionOf = (hash) => hash.slice(1).split("?")[0];
  const queryOf = (hash) => new URLSearchParams(hash.replace(/^[^?]*\??/, ""));
  const current = () => ({ ...Object.fromEntries(page.state), pick: null });
  const page = {
    state: new URLSearchParams(),
    lastOverview: {},
    link: (values, ...children) => element("a", { href: address(values) }, ...children),
    address,
    addressWith: (values, section) => address({ ...current(), ...values }, section),
    change,
  };
  const parts = explorerParts(study, page);
  const [overview, rows, oneText] = [overviewView, rowsView, textView].map((made) => made(study, page, parts));
  const drawMap = study.tree && document.getElementById("tree-view") ? mapView(study, page, parts) : () => {};

  function address(values, section = "explorer") {
    const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
    const picks = pickedSeries();
    if (picks.join() !== usualPicks) given.push(["pick", picks.map((index) => index + 1).join()]);
    return `#${section}?${new URLSearchParams(given)}`;
  }

  // The address and the top bar's links both carry the view, so that either can be copied.
  function remember(section = sectionOf(location.hash)) {
    const withView = (name) => address(current(), name).replace(/\?$/, "");
    for (const link of document.querySelectorAll('nav a[href^="#"]')) link.setAttribute("href", withView(sectionOf(link.hash)));
    const saved = { explorer: String(page.state), lastOverview: page.lastOverview, picks: pickedSeries(), tables: tableViews() };
    history.replaceState(saved, "", withView(section).replace(/^#$/, "") || undefined);
  }

  // Changes the view in place: no scrolling, and the focus stays on the control that was used.
  function change(values, section = "explorer") {
    const { id } = document.activeElement;
    page.state = queryOf(address({ ...current(), page: null, ...values }));
    render();
    remember(section);
    if (document.activeElement.id !== id) document.getElementById(id)?.focus({ preventScroll: true });
  }

  function render() {
    const listsRows = [...Object.keys(study.meanings), "rows", "per"].some((name) => page.state.has(name));
    if (listsRows) page.state.set("rows", 1); // so that clearing the last filter stays in this view
    const shown = page.state.has("text") ? oneText : listsRows ? rows : overview;
    if (shown === overview) page.lastOverview = current();
    const [first, ...rest] = shown().filter(Boolean);
    if (view.firstChild !== first) view.replaceChildren(first);
    replaceAfter(first, rest);
    drawMap();
  }

  // A new entry of the history carries the view on, except where its address says otherwise.
  function follow(event) {
    const [saved, query, hasQuery] = [history.state, queryOf(location.hash), location.hash.includes("?")];
    const picks = saved?.picks ?? query.get("pick")?.split(",").map((number) => number - 1);
    for (const series of picks ? new Set(study.series) : []) pick(series, picks.includes(series));
    if (saved) {
      page.state = new URLSearchParams(saved.explorer);
      page.lastOverview = saved.lastOverview;
      restoreTables(saved.tables);
    } else if (hasQuery) page.state = query;
    render();
    // Going back, the browser itself returns to where the reader was.
    if (!saved || (!event && hasQuery)) goTo(location.hash);
    remember();
  }

  addEventListener("popstate", follow); // also on following a link within the page
  document.addEventListener("viewchange", () => remember());
  document.addEventListener("picked", () => {
    render();
    remember(sectionOf(location.hash) || "curves");
  });
  follow();
});
