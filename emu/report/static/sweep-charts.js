// A sweep's charts. Choosing a point in any of them finds it in the table.
"use strict";

const MOST_LINES = 20, MOST_BARS = 24;
const AXIS_NAME = { nameLocation: "middle", nameGap: 28 };

function findPoint(point) {
  pointTable.search.value = "";
  pointTable.list();
  byId("points").scrollIntoView();
  pointTable.focus(pointTable.mark(point));
}

function spotOf(point, x, y, metric = GOAL) {
  const title = labelsOf(point).map((label, a) => `${axes[a].key} ${label}`).join(", ");
  const rows = () => distinct([metric, ...headlines]).map((each) => [each.name, figure(each, point)]).filter(([, text]) => text);
  return { x, y, tip: () => tip(title, [...rows(), ["from best", fromBest(point)]]), choose: () => findPoint(point) };
}

/** A vertical bar with caps, for each `[x, low, high]`. */
function errorBars(color, bars) {
  const renderItem = ({ dataIndex }, api) => {
    const [x, low, high] = bars[dataIndex];
    const [[middle, bottom], [, top]] = [api.coord([x, low]), api.coord([x, high])];
    const cap = (y) => [[middle - 4, y], [middle + 4, y], [middle, y]];
    return { type: "polyline", shape: { points: [...cap(top), ...cap(bottom).reverse()] }, style: { stroke: color, fill: "none" } };
  };
  return { type: "custom", encode: { x: 0, y: [1, 2] }, data: bars, renderItem };
}

/** Whether one outlier would flatten all the rest. */
const suitsLog = (values) => smallest(values) > 0 && largest(values) > 20 * smallest(values);

/** An axis for a metric's values. A logarithmic one goes from the 1, 2 or 5 below them to the one above. */
function metricAxis(metric, values, nTicks = 5) {
  const [least, most] = [smallest(values), largest(values)], axisLabel = { formatter: inBrief(metric) };
  const marks = (n) => [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(n)));
  if (metric.unit === "bytes" && values.length) {
    return { axisLabel, ...(suitsLog(values) ? { type: "log", logBase: 2 } : byteTicks(most, 0.98 * least, nTicks)) };
  }
  if (!suitsLog(values)) return { axisLabel, scale: true, splitNumber: nTicks };
  return { axisLabel, type: "log", min: marks(least).findLast((n) => n <= least), max: marks(most).find((n) => n >= most) };
}

const ordered = (axis) => axis.labels.some((label) => /^-?\d/.test(label));

/** An axis of the sweep, along the bottom, and the height that it needs. Words that do not fit are turned. */
function acrossAxis(axis, width) {
  const widest = largest(axis.labels.slice(0, 100).map((label) => textWidth(label)));
  const xAxis = { type: "category", data: axis.labels, name: axis.key, ...AXIS_NAME };
  if (ordered(axis) || axis.labels.length > 20) return { xAxis, bottom: 48 };
  if (widest + 8 < width / axis.labels.length) return { xAxis: { ...xAxis, axisLabel: { interval: 0 } }, bottom: 48 };
  const height = Math.min(widest, 160), formatter = (label) => wrapped(label, height).join("\n");
  const axisLabel = { interval: 0, hideOverlap: false, rotate: 90, formatter };
  return { xAxis: { ...xAxis, axisLabel, nameGap: height + 18 }, bottom: height + 38 };
}

function curveChart({ metric, across, lines, pointOf }, width) {
  const curves = (lines?.labels ?? [metric.name]).slice(0, MOST_LINES).map((name, j) => {
    const along = across.labels.map((_, i) => pointOf(i, j)), means = along.map((point) => meanOf(metric, point));
    const bars = along.flatMap((point, i) => {
      const margin = marginOf(metric, point);
      return margin ? [[i, means[i] - margin, means[i] + margin]] : [];
    });
    return { name, fill: hue(j), along, means, bars };
  });
  const values = curves.flatMap(({ means, bars }) => [...means, ...bars.flatMap(([, ...ends]) => ends)]).filter((n) => n !== null);
  const { xAxis, bottom } = acrossAxis(across, width - 70), n = across.labels.length;
  const label = { show: !lines && n < (width - 70) / 56, position: "top", color: colour("ink"), formatter: ({ value }) => inBrief(metric)(value) };
  return {
    title: metric.name + (suitsLog(values) ? " (log)" : "") + (lines ? `, by ${lines.key}` : ""), height: 270 + bottom,
    legend: lines ? curves.map(({ name, fill }) => [name, fill]) : [],
    grid: { top: 10, bottom }, xAxis, yAxis: metricAxis(metric, values),
    series: curves.flatMap(({ fill, means, bars }) => [{
      type: "line", color: fill, data: means, label, lineStyle: { width: ordered(across) ? 2 : 0 },
      symbol: n > 100 ? "none" : "circle", showAllSymbol: true, symbolSize: ordered(across) ? 7 : 12,
    }, errorBars(fill, bars)]),
    spots: curves.flatMap(({ along, means }) => along.flatMap((point, i) => (means[i] === null ? [] : [spotOf(point, i, means[i], metric)]))),
  };
}

function gridChart({ metric, across, lines, pointOf }, width) {
  const cells = lines.labels.flatMap((_, y) => across.labels.map((_, x) =>
    ({ ...spotOf(pointOf(x, y), x, y, metric), value: meanOf(metric, pointOf(x, y)) })));
  const values = cells.flatMap(({ value }) => value ?? []);
  const [scale, unscale] = suitsLog(values) ? [Math.log, Math.exp] : [Number, Number];
  const [least, most] = [scale(smallest(values)), scale(largest(values))];
  const shareOf = (value) => (scale(value) - least) / (most - least || 1);
  const rows = nameAxis(lines.labels.slice(0, 100), 0.3 * width), few = lines.labels.length <= 16;
  const { xAxis, bottom } = acrossAxis(across, width - rows.width);
  const textOfCell = ({ value }) => (value === null ? "failed" : inBrief(metric)(value));
  const roomy = few && cells.every((cell) => textWidth(textOfCell(cell), "11px") + 4 < (width - rows.width) / across.labels.length);
  const paint = (api) => {
    const [w, h] = api.size([1, 1]), gap = +(w > 8 && h > 8), paths = new Map(), texts = [];
    for (const cell of cells) {
      const [x, y] = api.coord([cell.x, cell.y]), failed = cell.value === null;
      const fill = failed ? colour("bad-tint") : shade(shareOf(cell.value));
      const ink = colour(failed ? "bad" : shareOf(cell.value) < 0.5 ? "on-cool" : "on-hot");
      paths.set(fill, `${paths.get(fill) ?? ""}M${x - w / 2 + gap} ${y - h / 2 + gap}h${w - 2 * gap}v${h - 2 * gap}h${2 * gap - w}z`);
      if (roomy) texts.push({ type: "text", x, y, style: { text: textOfCell(cell), fill: ink, font: `11px ${FONT}`, align: "center", verticalAlign: "middle" } });
    }
    return [...[...paths].map(([fill, pathData]) => ({ type: "path", shape: { pathData }, style: { fill } })), ...texts];
  };
  const legend = values.length ? shadeLegend((share) => inBrief(metric)(unscale(least + share * (most - least)))) : [];
  return {
    title: `Heat map of ${metric.name}, by ${lines.key}`, height: Math.max(few ? rows.height : 0, 270) + bottom,
    legend: values.length < cells.length ? [...legend, ["failed", colour("bad-tint")]] : legend,
    grid: { left: rows.width, right: 0, bottom }, xAxis,
    yAxis: few ? rows.axis : { type: "category", inverse: true, data: lines.labels },
    series: painted(paint), spots: cells,
  };
}

/** One axis runs across, another makes the lines, and the rest are held, at first at the best. */
function showCurves() {
  const controls = document.querySelector("#curves > .controls"), keys = axes.map((axis) => axis.key);
  const metricMenu = menu(controls, "Metric", data.metrics.map((metric) => metric.name), choose);
  const acrossMenu = menu(controls, "Across", keys, choose);
  const linesMenu = menu(controls, "A line for each", keys, choose);
  const held = axes.map((axis) => menu(controls, axis.key, axis.labels, choose));
  const reach = (a) => axes[a].labels.length + (ordered(axes[a]) ? 0.5 : 0);
  const longest = [...keys.keys()].sort((a, b) => reach(b) - reach(a));
  let slice, charts = [];
  [acrossMenu.value, linesMenu.value] = [longest[0], longest[1] ?? 0];
  positionOf(data.best).forEach((i, a) => (held[a].value = i));
  acrossMenu.parentNode.hidden = linesMenu.parentNode.hidden = axes.length < 2;
  choose();
  charts = [new Chart(byId("curve-chart"), (width) => curveChart(slice, width))];
  if (slice.lines) charts.push(new Chart(byId("grid-chart"), (width) => gridChart(slice, width)));

  function choose(event) {
    if (acrossMenu.value === linesMenu.value) {
      const other = event?.target === linesMenu ? acrossMenu : linesMenu;
      other.value = longest.find((a) => a !== +other.value) ?? 0;
    }
    const metric = data.metrics[metricMenu.value], x = +acrossMenu.value, y = +linesMenu.value;
    held.forEach((select, a) => (select.parentNode.hidden = a === x || a === y));
    const pointOf = (i, j) => pointAt(held.map((select, a) => (a === x ? i : a === y ? j : +select.value)));
    slice = { metric, across: axes[x], lines: x === y ? null : axes[y], pointOf };
    const cut = slice.lines?.labels.length > MOST_LINES ? ` Only the first ${MOST_LINES} lines are drawn.` : "";
    byId("metric-about").textContent = `${metric.name}: ${metric.about}${cut}`;
    for (const chart of charts) chart.draw();
  }
}

function showPareto() {
  const place = (point) => [meanOf(MEMORY, point), meanOf(SPEED, point)];
  const front = [...data.pareto].sort((a, b) => meanOf(SPEED, a) - meanOf(SPEED, b)), onFront = new Set(front);
  const others = good.filter((point) => !onFront.has(point));
  const [memories, speeds] = [MEMORY, SPEED].map((metric) => good.map((point) => meanOf(metric, point)));
  const dots = painted((api) => {
    const pixels = distinct(others.map((point) => api.coord(place(point)).map(Math.round).join(" ")));
    const pathData = pixels.map((pixel) => `M${pixel}h0.1`).join("");
    return [{ type: "path", shape: { pathData }, style: { fill: "none", stroke: hue(9), lineWidth: 7, lineCap: "round", opacity: 0.5 } }];
  });
  const corners = { type: "scatter", symbol: "none", data: [smallest, largest].map((end) => [end(memories), end(speeds)]) };
  new Chart(byId("pareto-chart"), (width) => ({
    title: SPEED.name + (suitsLog(speeds) ? " (log)" : ""), height: 310,
    legend: [["Pareto front", hue(1)], ["others", hue(9)]],
    grid: { right: 30, bottom: 48 },
    xAxis: { ...metricAxis(MEMORY, memories, isNarrow(width) ? 3 : 5), name: MEMORY.name, ...AXIS_NAME },
    yAxis: metricAxis(SPEED, speeds),
    series: [corners, { ...dots, clip: false }, { type: "line", color: hue(1), symbol: "circle", symbolSize: 10, z: 3, data: front.map(place) }],
    spots: [...front, ...others].map((point) => spotOf(point, ...place(point))),
  }));
  new Table(byId("pareto-table"), [...axisColumns(), ...[SPEED, MEMORY].flatMap((metric) => metricColumns(metric))],
    front, { name: "Pareto front", nKeys: axes.length, atOnce: 200, choose: findPoint });
}

/** Of many points, a spread from the quickest to the slowest. */
function showParts() {
  const ranked = rankedBy(SPEED), all = good.length <= MOST_BARS;
  const shown = all ? good : Array.from({ length: 12 }, (_, i) => ranked[Math.round(i * (ranked.length - 1) / 11)]);
  const bars = shown.map((point) => {
    const perCycle = meanOf(SPEED, point) / (columns["cycles.total"].mean[point] || 1);
    const parts = data.parts.map((name) => [name.split(".")[1], columns[name].mean[point] * perCycle]);
    return { name: labelsOf(point).join(" · "), parts: Object.fromEntries(parts), choose: () => findPoint(point) };
  });
  const title = `${SPEED.name === "time" ? "Time" : "Cycles"} by ${axes.map((axis) => axis.key).join(" · ") || "part"}`;
  if (!all) byId("parts-chart").before(el("p", { className: "hint" }, `Twelve of the ${exact(good.length)} points, from the quickest to the slowest.`));
  new Chart(byId("parts-chart"), (width) => partsChart(title, bars, width, SPEED));
}

if (byId("curves")) showCurves();
if (byId("pareto")) showPareto();
if (byId("cycles")) showParts();
