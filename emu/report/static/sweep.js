// A sweep's charts. Points are numbered in grid order, in which the last axis changes fastest.
"use strict";

const { axes, columns } = data;
const MOST_LINES = 20, MOST_BARS = 24;
const strides = axes.map((_, a) => axes.slice(a + 1).reduce((n, axis) => n * axis.labels.length, 1));
const positionOf = (point) => axes.map((axis, a) => Math.floor(point / strides[a]) % axis.labels.length);
const pointAt = (position) => sum(position.map((i, a) => i * strides[a]));
const labelsOf = (point) => positionOf(point).map((i, a) => axes[a].labels[i]);
const metricNamed = (name) => data.metrics.find((metric) => metric.name === name);
const [CYCLES, MEMORY] = data.metrics;
const meanOf = (metric, point) => columns[metric.name].mean[point];
const marginOf = (metric, point) => columns[metric.name].margin?.[point] ?? 0;
const points = columns[CYCLES.name].mean.map((_, point) => point);
const good = points.filter((point) => meanOf(CYCLES, point) !== null);
const AXIS_NAME = { nameLocation: "middle", nameGap: 28 };

function figure(metric, point) {
  const mean = meanOf(metric, point), margin = marginOf(metric, point), format = inFull(metric);
  return mean === null ? "failed" : format(mean) + (margin ? ` ± ${format(margin)}` : "");
}

function describe(point, metric = CYCLES) {
  const metrics = [...new Set([metric, ...data.headline.map(metricNamed)])];
  const title = labelsOf(point).map((label, a) => `${axes[a].key} ${label}`).join(", ");
  return tip(title, metrics.map((each) => [each.name, figure(each, point)]));
}

/** A vertical bar with caps, for each `[x, low, high]`. */
function errorBars(name, color, bars) {
  const renderItem = ({ dataIndex }, api) => {
    const [x, low, high] = bars[dataIndex];
    const [[middle, bottom], [, top]] = [api.coord([x, low]), api.coord([x, high])];
    const cap = (y) => [[middle - 4, y], [middle + 4, y], [middle, y]];
    return { type: "polyline", shape: { points: [...cap(top), ...cap(bottom).reverse()] }, style: { stroke: color, fill: null } };
  };
  return { type: "custom", name, color, silent: true, encode: { x: 0, y: [1, 2] }, data: bars, renderItem };
}

/** Whether one outlier would flatten all the rest. */
const suitsLog = (values) => smallest(values) > 0 && largest(values) > 20 * smallest(values);

/** A logarithmic axis from the 1, 2 or 5 below the values to the one above. */
function logAxis(values) {
  const marks = (n) => [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(n)));
  const [least, most] = [smallest(values), largest(values)];
  return { type: "log", min: marks(least).findLast((n) => n <= least), max: marks(most).find((n) => n >= most) };
}

function drawCurves(metric, across, lines, pointOf) {
  const names = (lines?.labels ?? [metric.name]).slice(0, MOST_LINES);
  const series = names.flatMap((name, j) => {
    const along = across.labels.map((_, i) => pointOf(i, j));
    const bars = along.flatMap((point, i) => {
      const mean = meanOf(metric, point), margin = marginOf(metric, point);
      return margin ? [[i, mean - margin, mean + margin]] : [];
    });
    const curve = {
      name, color: hue(j), type: ordered(across) ? "line" : "scatter", symbol: "circle", symbolSize: ordered(across) ? 7 : 12,
      label: { show: !lines && along.length <= 16, position: "top", color: colour("ink"), formatter: ({ value }) => inBrief(metric)(value) },
      data: along.map((point) => ({ value: meanOf(metric, point), point })),
    };
    return bars.length ? [curve, errorBars(name, hue(j), bars)] : [curve];
  });
  const drawn = series.flatMap((each) => each.data.flatMap((item) => (item.slice ? item.slice(1) : item.value ?? [])));
  const bytes = metric.unit === "bytes" && drawn.length, log = suitsLog(drawn);
  const linear = bytes ? byteTicks(largest(drawn), smallest(drawn)) : {};
  const ticks = !log ? linear : bytes ? { type: "log", logBase: 2 } : logAxis(drawn);
  draw(byId("curve-chart"), 360, {
    title: { text: metric.name + (log ? " (log)" : "") },
    legend: { ...LEGEND, show: Boolean(lines) },
    grid: { left: 0, right: 16, top: 40, bottom: 48 },
    tooltip: { formatter: ({ data: { point } }) => describe(point, metric) },
    xAxis: { type: "category", data: across.labels, name: across.key, ...AXIS_NAME, ...categoryLabels(across) },
    yAxis: { scale: true, ...ticks, axisLabel: { formatter: inBrief(metric) } },
    series,
  });
}

const ordered = (axis) => axis.labels.some((label) => /^-?\d/.test(label));

function categoryLabels(axis) {
  const few = axis.labels.length <= 12 && !ordered(axis);
  const width = (byId("curve-chart").clientWidth - 70) / axis.labels.length;
  if (!few) return {};
  if (7 * largest(axis.labels.map((label) => label.length)) < width) return { axisLabel: { interval: 0 } };
  return { nameGap: 64, axisLabel: { interval: 0, hideOverlap: false, rotate: 25, width: 120, overflow: "truncate" } };
}

function drawGrid(metric, across, lines, pointOf) {
  const all = lines.labels.flatMap((_, j) => across.labels.map((_, i) => [i, j, meanOf(metric, pointOf(i, j))]));
  const values = all.flatMap(([, , value]) => value ?? []);
  const shade = suitsLog(values) ? Math.log : (n) => n;
  const cells = all.filter(([, , value]) => value !== null).map((cell) => [...cell, shade(cell[2])]);
  const failed = all.filter(([, , value]) => value === null).map(([i, j]) => [i, j]);
  const roomy = across.labels.length <= 9 && lines.labels.length <= 16;
  const [least, most] = values.length ? [smallest(values), largest(values)] : [0, 0];
  draw(byId("grid-chart"), 360, {
    title: { text: `${metric.name}, by ${lines.key}` },
    grid: { left: 0, right: 0, top: 40, bottom: 48 },
    tooltip: { formatter: ({ data: [i, j] }) => describe(pointOf(i, j), metric) },
    xAxis: { type: "category", data: across.labels, name: across.key, ...AXIS_NAME, ...categoryLabels(across) },
    yAxis: { type: "category", data: lines.labels, inverse: true, axisLabel: { width: 130, overflow: "truncate" } },
    visualMap: {
      seriesIndex: 0, dimension: 3, min: shade(least), max: most > least ? shade(most) : least + 1,
      inRange: { color: HEAT }, hoverLink: false,
      orient: "horizontal", top: 4, right: 0, padding: 0, itemWidth: 10, itemHeight: 70,
      text: [most, least].map(inBrief(metric)), textStyle: { color: colour("soft") },
    },
    series: [{
      name: "cells", type: "heatmap", data: cells, progressive: 0,
      itemStyle: { borderColor: colour("card"), borderWidth: cells.length > 1000 ? 0 : 2 },
      label: { show: roomy, fontSize: 11, formatter: ({ data: [, , n] }) => inBrief(metric)(n) },
    }, {
      name: "failed", type: "scatter", data: failed, color: "transparent",
      label: { show: true, fontSize: 11, color: colour("bad"), formatter: roomy ? "failed" : "×" },
    }],
  });
}

/** One axis runs across, another makes the lines, and the rest are held, at first at the best. */
function explore() {
  const controls = document.querySelector("#curves .controls"), keys = axes.map((axis) => axis.key);
  const metricMenu = menu(controls, "Metric", data.metrics.map((metric) => metric.name), redraw);
  const acrossMenu = menu(controls, "Across", keys, redraw);
  const linesMenu = menu(controls, "A line for each", keys, redraw);
  const held = axes.map((axis) => menu(controls, axis.key, axis.labels, redraw));
  const reach = (a) => axes[a].labels.length + (ordered(axes[a]) ? 0.5 : 0);
  const longest = [...keys.keys()].sort((a, b) => reach(b) - reach(a));
  [acrossMenu.value, linesMenu.value] = [longest[0], longest[1] ?? 0];
  positionOf(data.best).forEach((i, a) => (held[a].value = i));
  acrossMenu.parentNode.hidden = linesMenu.parentNode.hidden = axes.length < 2;
  redraw();

  function redraw(event) {
    if (acrossMenu.value === linesMenu.value) {
      const other = event?.target === linesMenu ? acrossMenu : linesMenu;
      other.value = longest.find((a) => a !== +other.value) ?? 0;
    }
    const metric = data.metrics[metricMenu.value], x = +acrossMenu.value, y = +linesMenu.value;
    held.forEach((select, a) => (select.parentNode.hidden = a === x || a === y));
    const pointOf = (i, j) => pointAt(held.map((select, a) => (a === x ? i : a === y ? j : +select.value)));
    const lines = x === y ? null : axes[y];
    drawCurves(metric, axes[x], lines, pointOf);
    if (lines) drawGrid(metric, axes[x], lines, pointOf);
    const cut = lines?.labels.length > MOST_LINES ? ` Only the first ${MOST_LINES} lines are drawn.` : "";
    byId("metric-about").textContent = `${metric.name}: ${metric.about}${cut}`;
  }
}

function drawPareto() {
  const place = (point) => [meanOf(MEMORY, point), meanOf(CYCLES, point), point];
  const front = [...data.pareto].sort((a, b) => meanOf(CYCLES, a) - meanOf(CYCLES, b));
  const onFront = new Set(front);
  const memories = good.map((point) => meanOf(MEMORY, point));
  const [least, most] = [smallest(memories), largest(memories)];
  const cycles = good.map((point) => meanOf(CYCLES, point)), log = suitsLog(cycles);
  draw(byId("pareto-chart"), 340, {
    title: { text: CYCLES.name + (log ? " (log)" : "") },
    legend: LEGEND,
    grid: { left: 0, right: 30, top: 40, bottom: 48 },
    tooltip: { formatter: ({ data: [, , point] }) => describe(point) },
    xAxis: {
      ...(least && most > 16 * least ? { type: "log", logBase: 2 } : byteTicks(most, 0.98 * least)),
      name: MEMORY.name, ...AXIS_NAME, axisLabel: { formatter: size },
    },
    yAxis: { ...(log ? logAxis(cycles) : { scale: true, boundaryGap: ["0%", "5%"] }), axisLabel: { formatter: compact } },
    series: [
      { name: "others", type: "scatter", color: hue(9), symbolSize: 7, large: true, progressive: 0, itemStyle: { opacity: 0.45 }, data: good.filter((point) => !onFront.has(point)).map(place) },
      { name: "Pareto front", type: "line", color: hue(1), symbol: "circle", symbolSize: 10, z: 3, data: front.map(place) },
    ],
  });
  tabulate(byId("pareto-table"), front, [CYCLES, MEMORY], (text, i) =>
    ["cycles", "memory"][i - axes.length] ?? text);
}

function tabulate(box, listed, metrics, heading) {
  const headings = [...axes.map((axis) => axis.key), ...metrics.map((metric) => metric.name)].map(heading);
  const cells = (point) => [...labelsOf(point), ...metrics.map((metric, i) =>
    (i && meanOf(CYCLES, point) === null ? "" : figure(metric, point)))];
  lazyTable(box, headings, () => true, listed, cells, { chosen: data.best });
}

function listPoints(column = -1, sign = 1) {
  const metric = data.metrics[column - axes.length];
  const rank = (point) => (metric ? meanOf(metric, point) ?? sign * Infinity : positionOf(point)[column] ?? 0);
  const sorted = points.map((point) => [rank(point), point]).sort(([a], [b]) => sign * (a - b) || 0);
  tabulate(byId("point-table"), sorted.map(([, point]) => point), data.metrics, (text, i) =>
    link(text + (i !== column ? "" : sign > 0 ? " ↑" : " ↓"), () => listPoints(i, i === column ? -sign : 1)));
}

/** Of many points, a spread from the fewest cycles to the most. */
function drawPartsOfPoints() {
  let shown = good;
  if (good.length > MOST_BARS) {
    const ranked = [...good].sort((a, b) => meanOf(CYCLES, a) - meanOf(CYCLES, b));
    shown = Array.from({ length: 12 }, (_, i) => ranked[Math.round(i * (ranked.length - 1) / 11)]);
  }
  const which = shown === good ? "" : `Twelve of the ${exact(good.length)} points, from the fewest cycles to the most. `;
  byId("parts-about").textContent = which + axes.map((axis) => axis.key).join(" · ");
  const partsOf = (point) => Object.fromEntries(data.parts.map((name) => [name.split(".")[1], columns[name].mean[point]]));
  drawParts(byId("parts-chart"), shown.map((point) => labelsOf(point).join(" · ")), shown.map(partsOf));
}

if (byId("curves")) explore();
if (byId("pareto")) drawPareto();
if (byId("cycles")) drawPartsOfPoints();
if (byId("points")) listPoints();
