// A sweep's verdict and tables. Points are numbered in grid order, in which the last axis changes
// fastest. Cells are numbered likewise, with the seed changing faster still.
"use strict";

const { axes, columns, seeds } = data;
const strides = axes.map((_, a) => axes.slice(a + 1).reduce((n, axis) => n * axis.labels.length, 1));
const positionOf = (point) => axes.map((axis, a) => Math.floor(point / strides[a]) % axis.labels.length);
const pointAt = (position) => sum(position.map((i, a) => i * strides[a]));
const labelsOf = (point) => positionOf(point).map((i, a) => axes[a].labels[i]);
const pointOfCell = (cell) => Math.floor(cell / seeds.length);
const metricNamed = (name) => data.metrics.find((metric) => metric.name === name);
const [GOAL, SPEED, MEMORY] = [data.goal.metric, data.speed, data.memory].map(metricNamed);
const headlines = data.headlines.map(metricNamed);
const meanOf = (metric, point) => columns[metric.name].mean[point];
const marginOf = (metric, point) => columns[metric.name].margin?.[point] ?? 0;
const points = [...Array(axes.reduce((n, axis) => n * axis.labels.length, 1)).keys()];
const good = GOAL ? points.filter((point) => meanOf(GOAL, point) !== null) : [];

/** The good points, the best first. Ties go to the quickest, and then to the smallest. */
function rankedBy(metric, maximise = false) {
  const gap = (each, a, b) => meanOf(each, a) - meanOf(each, b);
  return [...good].sort((a, b) => (maximise ? -1 : 1) * gap(metric, a, b) || gap(SPEED, a, b) || gap(MEMORY, a, b));
}

function figure(metric, point) {
  const mean = meanOf(metric, point), margin = marginOf(metric, point), format = inFull(metric);
  return mean === null ? "" : format(mean) + (margin ? ` ± ${format(margin)}` : "");
}

function fromBest(point) {
  return meanOf(GOAL, point) === null ? "failed" : change(GOAL, meanOf(GOAL, point), meanOf(GOAL, data.best)) || "best";
}

function showVerdict() {
  const extreme = (metric, maximise) => {
    const [point, ...rest] = rankedBy(metric, maximise), gap = (other) => Math.abs(meanOf(metric, other) - meanOf(metric, point));
    const nTied = rest.filter((other) => !gap(other)).length;
    const nClose = rest.filter((other) => gap(other) && gap(other) < marginOf(metric, point) + marginOf(metric, other)).length;
    const remarks = [
      nTied && (nTied === rest.length ? "Every point has the same." : `Tied with ${counted(nTied, "other")}.`),
      nClose && `Its interval overlaps that of ${counted(nClose, "other")}; more seeds may part them.`,
    ];
    return tile(`${maximise ? "Most" : "Least"} ${metric.name}`, figure(metric, point),
      ...labelsOf(point).map((label, a) => chip(axes[a].key, label)),
      point in data.leaked ? badge("warn", `leaked ${size(data.leaked[point])}`) : "",
      el("div", {}, remarks.filter(Boolean).join(" ")));
  };
  const others = [SPEED, MEMORY].filter((metric) => metric !== GOAL || data.goal.maximise).map((metric) => extreme(metric, false));
  const tiles = [extreme(GOAL, data.goal.maximise), ...others, extreme(GOAL, !data.goal.maximise)];
  tiles[0].classList.add("best");
  byId("verdict").append(...tiles.slice(0, axes.length ? 3 : 2));
}

/** A column for each axis. Where its values are numbers, they sort and save as numbers. */
function axisColumns(pointOf = (point) => point) {
  return axes.map(({ key, labels, values }, a) => {
    const at = (item) => positionOf(pointOf(item))[a];
    return { title: key, text: (item) => labels[at(item)], value: (item) => values[at(item)] ?? labels[at(item)] };
  });
}

function metricColumns(metric, hidden = false) {
  const mean = {
    title: metric.name, about: metric.about, number: true, hidden, optional: hidden,
    value: (point) => meanOf(metric, point), text: (point) => figure(metric, point),
  };
  return seeds.length > 1 ? [mean, { title: `${metric.name}.ci95`, hidden: true, value: (point) => marginOf(metric, point) }] : [mean];
}

function showPoints() {
  const best = meanOf(GOAL, data.best), ranked = rankedBy(GOAL, data.goal.maximise), front = new Set(data.pareto);
  const distance = (point) => (meanOf(GOAL, point) === null ? null : Math.abs(meanOf(GOAL, point) - best) / (best || 1));
  const held = {
    title: "expectations held", number: true, hidden: !data.expectations.length,
    value: (point) => data.expectations[point]?.[0], text: (point) => data.expectations[point].join(" of "),
  };
  const table = new Table(byId("point-table"), [
    ...axisColumns(),
    ...metricColumns(GOAL),
    { title: "from best", number: true, value: distance, text: fromBest },
    ...data.metrics.filter((metric) => metric !== GOAL).flatMap((metric) => metricColumns(metric, !headlines.includes(metric))),
    numberColumn("leaked", (point) => data.leaked[point], size, { hidden: !Object.keys(data.leaked).length }),
    held,
    { title: "front", about: "On the Pareto front", value: (point) => (front.has(point) ? "yes" : null) },
  ], [...ranked, ...points.filter((point) => meanOf(GOAL, point) === null)], { name: "points", nKeys: axes.length, sortBy: "from best" });
  table.mark(data.best);
  const optional = table.columns.filter((column) => column.optional);
  const onchange = ({ target }) => {
    for (const column of optional) column.hidden = !target.checked;
    table.atOnce = target.checked ? 200 : 3000;
    table.list();
  };
  if (optional.length) table.search.after(el("label", {}, el("input", { type: "checkbox", onchange }), " Every metric that varies"));
  return table;
}

const seedColumn = { ...numberColumn("seed", (cell) => seeds[cell % seeds.length], String), hidden: seeds.length < 2 };

function showCells() {
  const column = (metric) => numberColumn(metric.name, (cell) => columns[metric.name].cells[cell], inFull(metric));
  new Table(byId("cell-table"), [...axisColumns(pointOfCell), seedColumn, ...headlines.map(column)],
    [...Array(points.length * seeds.length).keys()], { name: "cells", nKeys: axes.length + 1, atOnce: 200 });
}

function showFailures() {
  const errors = new Map(Object.entries(data.failures).flatMap(([error, cells]) => cells.map((cell) => [cell, error])));
  const error = { title: "error", wrap: true, value: (cell) => errors.get(cell) };
  new Table(byId("failure-table"), [...axisColumns(pointOfCell), seedColumn, error],
    [...errors.keys()].sort((a, b) => a - b), { name: "failures", nKeys: axes.length, atOnce: 200 });
}

if (good.length) showVerdict();
const pointTable = good.length ? showPoints() : undefined;
if (byId("cell-table")) showCells();
if (byId("failures")) showFailures();
