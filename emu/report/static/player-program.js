// The player's pictures of the program: its scenario, threads, heaps and plug-ins.
"use strict";

const SOURCE_LINES = 9, MOST_CELLS = 24;

function drawSource({ view, event }) {
  const lines = data.source.map(([text], i) => ({ text, number: i + 1 }));
  const start = clamp((view.line ?? 1) - 1 - (SOURCE_LINES >> 1), 0, Math.max(lines.length - SOURCE_LINES, 0));
  const shown = lines.slice(start, start + SOURCE_LINES);
  const indent = smallest(shown.filter(({ text }) => text.trim()).map(({ text }) => text.search(/\S/)));
  const line = ({ text, number }) => el("div", { className: number !== view.line ? "" : event.line ? "concerned" : "latest" },
    el("i", {}, number), el("span", { style: `--hang: ${Math.max(text.search(/[^ -]/) - indent, 0)}ch` }, text.slice(indent).replace(/ +#/, " #")));
  return [pane("source", "Scenario", "", el("div", { className: "listing" }, ...shown.map(line)))];
}

const threadsHeight = heightOf("threads");

function drawThreads(step, before) {
  const { threads, ready, event } = step, shown = blockOf(threads, threads.findIndex(({ name }) => name === event.thread), threadsHeight);
  const table = ledger(["thread", "state", "since"], shown, threadsHeight, {
    cells: (row) => [row.name, row.waits_for ? `waits for ${row.waits_for}` : row.state, row.since === null ? "" : exact(row.since)],
    was: (row) => before.threads.find(({ name }) => name === row.name),
    concerns: (row) => row.state === "running",
    faint: (row) => row.state === "blocked",
  });
  const own = threads.find(({ name }) => name === event.thread), old = before.threads.find(({ name }) => name === event.thread);
  const variables = Object.entries(own?.variables ?? {}).map(([name, value]) => [`${name} = ${value}`, old && old.variables[name] !== value]);
  const items = (own?.cleanup ?? []).map((item, i) => [item.name ?? item.value ?? item.item, old && i >= old.cleanup.length]);
  const ever = (test) => versions("threads").some((rows) => rows.some(test));
  return [pane("threads", "Threads", "", table, more(threads.length - shown.length + (step.omitted.threads ?? 0), "thread"),
    chain("Ready queue", ready.map((name) => [name, !before.ready.includes(name)])),
    ever((row) => row.calls.length) ? chain("Calls", (own?.calls ?? []).slice(-6).map((name) => [name])) : "",
    ever((row) => Object.keys(row.variables).length) ? chain("Variables", variables, "") : "",
    ever((row) => row.cleanup.length) ? chain("Cleanup stack", items.slice(-8), "") : "")];
}

/** A labelled row of `[text, whether it has changed]`. */
function chain(title, items, joint = "→", most = 12) {
  const links = items.slice(0, most).flatMap(([text, changed], i) => [i ? ` ${joint} ` : " ", el("code", { className: classes({ changed }) }, text)]);
  return el("p", { className: "chain" }, el("b", {}, title), ...(items.length ? links : [" –"]), items.length > most ? " …" : "");
}

/** Without the procedure or thread that each belongs to. */
const shortNames = (variables = []) => distinct(variables.map((name) => name.split(" ")[0]));

const heapsInUse = new Set(versions("heap").flatMap((heaps) => heaps.filter((heap) => heap.used || heap.damage).map(({ name }) => name)));

function drawHeaps(step, before) {
  const isOwn = (heap) => heap.name.startsWith(`${step.view.process}/`);
  const isNear = (heap) => isOwn(heap) && heap.cells.some((cell) => spans(cell.address, cell.length, step.view.address));
  const all = step.heap.filter(({ name }) => heapsInUse.has(name)), shown = blockOf(all, all.findIndex(isNear), 3);
  return shown.map((heap) => {
    const old = before.heap.find(({ name }) => name === heap.name);
    const cells = blockOf(heap.cells, heap.cells.findLastIndex((cell) => BigInt(cell.address) <= BigInt(step.view.address ?? 0)), MOST_CELLS);
    const isNew = (cell, olds = []) => !olds.some((each) => each.address === cell.address && each.length === cell.length && each.free === cell.free);
    const wasListed = (cell) => !before.omitted.cells || old?.cells.some((each) => spans(each.address, each.length, cell.address));
    const box = (cell) => el("span", {
      className: classes({ cell: true, free: cell.free, changed: isNew(cell, old?.cells) && wasListed(cell), concerned: isOwn(heap) && spans(cell.address, cell.length, step.address) }),
      style: `flex-grow: ${Math.sqrt(cell.length)}`,
    }, el("b", {}, cell.free ? "free" : shortNames(cell.variables).join(", ") || cell.class || "in use"), el("span", {}, size(cell.length)), el("code", {}, cell.address));
    const lists = Object.entries(heap.free_lists).slice(0, 6).map(([name, listed]) =>
      chain(name === "free" ? "Free list" : `List ${name}`, listed.map((cell) => [`${cell.address} (${exact(cell.length)})`, isNew(cell, old?.free_lists[name])]), "→", 8));
    const part = cells.length < heap.cells.length ? "; the cells near the event" : "";
    return pane("heap", `Heap ${heap.name}`, heap.damage ? `damaged: ${heap.damage}` : `${heap.allocator}; ${size(heap.used)} in use${part}`,
      el("div", { className: "cells" }, ...cells.map(box)), ...lists);
  });
}

function drawPlugins(step, before) {
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const entries = (own) => (own && typeof own === "object" ? Object.entries(own) : [["", own]]);
  return Object.entries(step.plugins).map(([name, own]) => {
    const old = new Map(entries(before.plugins[name]));
    return pane("plugin", name, "", ...entries(own).slice(0, 2 * MOST_LINES).map(([key, value]) => chain(key, [[text(value).slice(0, 400), old.get(key) !== value]])));
  });
}
