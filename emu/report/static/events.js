// The event table, and the scenario beside it. Every other part of a run's page leads here.
"use strict";

const timeOf = (cycle) => (data.nominal ? "" : ` (${duration(cycle / data.hz)})`);
const stretch = ([from, to]) => `${exact(from)} to ${exact(to)}`;

/**
 * `events.show(view)` lists some events, scrolls to them, and lets Back return. A view may have:
 *   kind, thread, line   what the events must have
 *   cycles               `[from, to]`, with `to` and without `from`, as in a chart's bin
 *   addresses            `{ process, from, to }`, in hex, with both ends
 *   seq                  the event to highlight
 */
const events = (() => {
  const all = data.events.rows.map(([seq, cycle, kind, thread, line, cause, fields]) => {
    const field = (name) => fields.match(new RegExp(`(?:^| )${name}=(0x[0-9a-f]+|\\d+)`))?.[1];
    // The charts count an access in its first cycle, and the log has it in its last.
    const began = kind === "access" ? cycle - field("cycles") + 1 : cycle;
    return { seq, cycle, kind, thread, line, cause, fields, began, address: field("address") };
  });
  const bySeq = new Map(all.map((event) => [event.seq, event]));
  const { totals } = data.events, nInRun = sum(Object.values(totals));
  const kinds = Object.keys(totals), threads = distinct(all.map((event) => event.thread).filter(Boolean)).sort();
  const lines = data.source.map(([text, nEvents, cycles], i) => ({ number: i + 1, text, nEvents, cycles }));
  let view = {};

  function causeCell({ cause }) {
    if (bySeq.has(cause)) return link(cause, () => show({ seq: cause }));
    return cause ? el("span", { title: `Not in this page. Try: emu explain --seq ${cause}` }, cause) : "";
  }

  function lineNumber({ number, cycles }) {
    const share = cycles && Math.max(4, 100 * cycles / accessCycles);
    return el("i", { style: `--share: ${share}%`, title: cycles ? `${exact(cycles)} cycles of accesses` : "" }, number);
  }

  /** A line that wraps goes on below its own indentation. */
  const hanging = ({ text }) => el("span", { style: `--hang: ${Math.min(text.match(/^[ -]*/)[0].length + 2, 20)}ch` }, text);

  const accessCycles = sum(lines.map((line) => line.cycles));
  const source = new Table(byId("source"), [
    numberColumn("line", (line) => line.number, String, { cell: lineNumber }),
    { title: "text", wrap: true, value: (line) => line.text, cell: hanging },
    numberColumn("events", (line) => line.nEvents || null, compact, { descending: true }),
    numberColumn("access cycles", (line) => line.cycles, exact, { hidden: true }),
  ], lines, {
    name: "scenario", atOnce: 300,
    choose: ({ number }) => refine({ line: view.line === number ? undefined : number }),
  });
  const table = new Table(byId("event-table"), [
    numberColumn("seq", (event) => event.seq, String),
    numberColumn("cycle", (event) => event.cycle),
    { title: "event", value: (event) => event.kind },
    { title: "thread", value: (event) => event.thread },
    numberColumn("line", (event) => event.line, String, { cell: ({ line }) => (line ? link(line, () => markLine(line)) : "") }),
    numberColumn("cause", (event) => event.cause, String, { cell: causeCell }),
    { title: "fields", wrap: true, value: (event) => event.fields },
  ], all, { name: "events", atOnce: 100, mostPrinted: 300, choose: highlight });

  const controls = document.querySelector("#events > .controls"), filters = el("span", { id: "event-filters" });
  const back = byId("back"), goTo = byId("go-to");
  const kindMenu = menu(controls, "Kind", ["all", ...kinds.map((kind) => `${kind} (${exact(totals[kind])})`)],
    () => refine({ kind: kinds[kindMenu.value - 1] }));
  const threadMenu = menu(controls, "Thread", ["all", ...threads], () => refine({ thread: threads[threadMenu.value - 1] }));
  controls.append(filters);

  function passes(event) {
    const { kind, thread, line, cycles, addresses } = view;
    const inside = ({ process, from, to }) => event.address && (event.thread ?? "").split("/")[0] === process
      && BigInt(from) <= BigInt(event.address) && BigInt(event.address) <= BigInt(to);
    return (!kind || event.kind === kind) && (!thread || event.thread === thread) && (!line || event.line === line)
      && (!cycles || ((event.began > cycles[0] || !cycles[0]) && event.began <= cycles[1]))
      && (!addresses || inside(addresses));
  }

  function list() {
    const { kind, thread, line, cycles, addresses, seq } = view;
    [kindMenu.value, threadMenu.value] = [kinds.indexOf(kind) + 1, threads.indexOf(thread) + 1];
    const chips = {
      line: line && `line ${line}`,
      cycles: cycles && `cycles ${stretch(cycles)}`,
      addresses: addresses && `${addresses.process} ${addresses.from} to ${addresses.to}`,
    };
    filters.replaceChildren(...Object.keys(chips).filter((key) => chips[key]).map((key) =>
      el("button", { className: "filter", title: "Remove this filter", onclick: () => remove(key) }, `${chips[key]} ×`)));
    back.disabled = !history.state?.depth;
    table.items = all.filter(passes);
    table.list();
    table.mark(bySeq.get(seq));
    markLine(line ?? bySeq.get(seq)?.line);
  }

  function remove(key) {
    refine({ [key]: undefined });
    table.scroller.focus({ preventScroll: true });
  }

  /** The command that gives every event of the view. */
  function logCommand() {
    const { kind, thread, line, cycles, addresses } = view;
    const quoted = (text) => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
    const options = {
      event: kind, thread: thread ?? addresses?.process, line, from: cycles?.[0], to: cycles?.[1],
      address: addresses && `${addresses.from}..${addresses.to}`,
    };
    const given = Object.entries(options).filter(([, value]) => value);
    return ["emu log", quoted(data.folder), ...given.map(([name, value]) => `--${name} ${quoted(String(value))}`)].join(" ");
  }

  table.onlist = () => {
    const sampled = all.length < nInRun;
    byId("event-count").replaceChildren(
      `${counted(table.listed.length, "event")} listed, of the run's ${exact(nInRun)}.`,
      ...(sampled ? [` The page has a random sample of ${exact(all.length)}, causes included. For all: `, el("code", {}, logCommand())] : []));
  };

  const markLine = (number) => source.mark(lines[number - 1]);

  function highlight(event) {
    view.seq = event.seq;
    markLine(event.line);
    return table.mark(event);
  }

  /** Change some of the view, where the reader is. */
  function refine(changes) {
    view = { ...view, ...changes };
    list();
  }

  function show(next) {
    const depth = history.state?.depth ?? 0, from = document.activeElement.closest("#event-table tr")?.item;
    const left = { ...view, seq: from?.seq ?? view.seq };
    history.replaceState({ view: left, depth, search: table.search.value, inView: table.inView()?.seq }, "");
    history.pushState({ view: next, depth: depth + 1, search: "" }, "");
    restore();
    byId("event-table").scrollIntoView({ block: "nearest" });
    if (byId("event-table").offsetTop === byId("source").offsetTop) byId("events").scrollIntoView();
    focus();
  }

  function focus() {
    table.scroller.focus({ preventScroll: true });
    table.focus(table.scroller.querySelector(".chosen"));
  }

  function restore() {
    ({ view, search: table.search.value } = history.state);
    list();
    if (!table.scroller.querySelector(".chosen")) table.reveal(bySeq.get(history.state.inView));
  }

  /** Highlight the first listed event at or after a time: so many cycles, or such as `1.5ms`. */
  function find(text) {
    const [, amount, unit] = text.replace(/[,_\s]/g, "").match(/^(\d*\.?\d+)(k|M|G|B|s|ms|us|µs|ns)?$/i) ?? [];
    goTo.setCustomValidity(amount ? "" : "Give a cycle, such as 25000 or 2.5M, or a time, such as 1.5ms.");
    if (!goTo.reportValidity()) return;
    const worth = { k: 1e3, m: 1e6, g: 1e9, b: 1e9, us: 1e-6 * data.hz }[unit?.toLowerCase()];
    const cycle = Math.round(amount * (worth ?? (unit ? SECONDS[unit.toLowerCase()] * data.hz : 1)));
    const listed = new Set(table.listed), inOrder = all.filter((event) => listed.has(event));
    const found = inOrder.find((event) => event.cycle >= cycle) ?? inOrder.at(-1);
    if (found) highlight(found);
  }

  goTo.oninput = () => goTo.setCustomValidity("");
  goTo.onkeydown = ({ key }) => key === "Enter" && find(goTo.value);
  back.onclick = () => history.back();
  addEventListener("popstate", () => {
    if (!history.state) return;
    const inTable = byId("events").contains(document.activeElement);
    restore();
    if (inTable) focus();
  });
  document.addEventListener("click", ({ target }) => {
    const { line, seq } = target.closest("[data-line], [data-seq]")?.dataset ?? {};
    if (line || seq) show({ line: +line || undefined, seq: +seq || undefined });
  });
  history.replaceState(null, "");
  list();
  return { show, refine };
})();
