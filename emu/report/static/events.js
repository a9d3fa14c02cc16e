// The event table, and the scenario beside it. A row is [seq, cycle, kind, thread, line, cause, fields].
"use strict";

const browser = (() => {
  const { rows, totals } = JSON.parse(byId("event-data").textContent);
  const bySeq = new Map(rows.map((row) => [row[0], row]));
  const kinds = Object.keys(totals);
  const threads = [...new Set(rows.map((row) => row[3]).filter(Boolean))].sort();
  const controls = document.querySelector("#events .controls"), search = byId("search"), source = byId("source");
  const kindMenu = menu(controls, "Kind", ["all", ...kinds.map((kind) => `${kind} (${exact(totals[kind])})`)], () => list());
  const threadMenu = menu(controls, "Thread", ["all", ...threads], () => list());
  const lineFilter = el("button", { id: "line-filter", hidden: true, onclick: () => chooseLine(0) });
  let line = 0;

  function cells([seq, cycle, kind, thread, number, cause, fields]) {
    const because = bySeq.has(cause) ? link(cause, () => showEvent(cause)) : cause ?? "";
    return [seq, exact(cycle), kind, thread ?? "", number ? link(number, () => markLine(number)) : "", because, fields];
  }

  function list(chosen) {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const kind = kinds[kindMenu.value - 1], thread = threads[threadMenu.value - 1];
    const found = rows.filter((row) =>
      (!kind || row[2] === kind) && (!thread || row[3] === thread) && (!line || row[4] === line)
      && words.every((word) => `${row[0]} ${row[2]} ${row[3]} ${row[6]}`.toLowerCase().includes(word)));
    lazyTable(byId("event-table"), ["seq", "cycle", "event", "thread", "line", "cause", "fields"],
      (i) => [0, 1, 4, 5].includes(i), found, cells, { first: Math.max(0, found.indexOf(chosen) - 5), chosen });
    const total = sum(Object.values(totals));
    const sampled = rows.length < total ? `, a sample of the run's ${exact(total)}; emu log has them all` : "";
    byId("event-count").textContent = `${found.length < rows.length ? `${exact(found.length)} of ` : ""}${exact(rows.length)} events${sampled}.`;
  }

  function markLine(number) {
    source.querySelector(".chosen")?.classList.remove("chosen");
    const node = source.children[number - 1];
    if (!node) return;
    node.classList.add("chosen");
    const offset = node.offsetTop - source.scrollTop;
    if (offset < 0 || offset > source.clientHeight - 30) source.scrollTop = node.offsetTop - source.clientHeight / 2;
  }

  function chooseLine(number, chosen) {
    line = number;
    Object.assign(lineFilter, { hidden: !line, textContent: `line ${line} ×` });
    markLine(line || chosen?.[4]);
    list(chosen);
  }

  function reveal(number, chosen) {
    search.value = "";
    kindMenu.value = threadMenu.value = 0;
    chooseLine(number, chosen);
    byId("events").scrollIntoView();
  }

  const showLine = (number) => reveal(number);
  const showEvent = (seq) => reveal(0, bySeq.get(seq));

  const allCycles = sum(data.source.map(([, , cycles]) => cycles)) || 1;
  data.source.forEach(([text, nEvents, cycles], i) => {
    const gutter = el("i", {}, i + 1);
    gutter.style.setProperty("--share", `${cycles && Math.max(4, 100 * cycles / allCycles)}%`);
    const title = nEvents ? `${exact(nEvents)} events; ${exact(cycles)} cycles of accesses` : "";
    const onclick = () => chooseLine(line === i + 1 ? 0 : i + 1);
    source.append(el("div", { className: nEvents ? "" : "quiet", title, onclick }, gutter, text));
  });
  for (const button of document.querySelectorAll("[data-line], [data-seq]")) {
    const { line: number, seq } = button.dataset;
    button.onclick = () => (seq ? showEvent(+seq) : showLine(+number));
  }
  controls.append(lineFilter);
  search.oninput = () => list();
  list();
  return { showLine };
})();
