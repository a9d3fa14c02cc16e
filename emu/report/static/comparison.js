// Several runs side by side. A run has one colour throughout.
"use strict";

const runs = data.runs.map((run, index) => ({ ...run, index, fill: hue(index) }));
const metricNamed = (name) => data.metrics.find((metric) => metric.name === name);
const valueOf = (metric, run) => metric.values[run.index];
const headlines = data.headlines.map(metricNamed);
const [SPEED] = headlines; // time where clocks differ, and otherwise cycles
const byTime = SPEED.name === "time";
// A run that failed is never the best.
const ranked = [...runs].sort((a, b) => b.sound - a.sound || valueOf(SPEED, a) - valueOf(SPEED, b));
const bestValue = ranked[0].sound ? valueOf(SPEED, ranked[0]) : null;
const fromBest = (run) => (!run.sound ? "failed" : change(SPEED, valueOf(SPEED, run), bestValue) || "best");
const addChart = (id, describe) => new Chart(byId(id).appendChild(el("div", { className: "chart" })), describe);

function showRuns() {
  const varies = (key) => distinct(runs.map((run) => run[key])).length > 1;
  const verdict = (run) => (run.ok ? "ok" : run.sound ? "not as expected" : "failed");
  const level = (run) => (run.ok ? "good" : run.sound ? "warn" : "bad");
  const [speed, ...others] = headlines.map((metric) =>
    numberColumn(metric.name, (run) => valueOf(metric, run), inFull(metric), { about: metric.about }));
  const table = new Table(byId("run-table"), [
    { title: "run", wrap: true, value: (run) => run.name },
    ...["config", "case"].map((title) => ({ title, value: (run) => run[title], hidden: !varies(title) || runs.every((run) => run.name.includes(run[title])) })),
    { title: "result", value: verdict, cell: (run) => badge(level(run), verdict(run)) },
    speed,
    { title: "from best", number: true, text: fromBest, value: (run) => (run.sound && bestValue ? valueOf(SPEED, run) / bestValue - 1 : null) },
    ...others,
    numberColumn("leaked", (run) => run.leaked, size, { hidden: runs.every((run) => run.leaked === null) }),
    { title: "end", value: (run) => run.end, hidden: runs.every((run) => run.end === "completed") },
    {
      title: "expectations held", number: true, hidden: !runs.some(({ expectations: [, total] }) => total),
      value: ({ expectations: [held] }) => held, text: ({ expectations }) => expectations.join(" of "),
    },
    { title: "folder", value: (run) => run.folder, hidden: true },
  ], ranked, { name: "runs" });
  if (ranked[0].sound) table.mark(ranked[0]);
}

function showParts() {
  const scaled = (run) => Object.fromEntries(Object.entries(run.parts).map(([part, n]) => [part, byTime ? n / run.hz : n]));
  const bars = runs.map((run) => ({ name: run.name, parts: scaled(run) }));
  new Chart(byId("parts-chart"), (width) => partsChart(`${byTime ? "Time" : "Cycles"} by part`, bars, width, SPEED));
}

function showMetric(metric) {
  const figure = (n) => (n === null ? "–" : (n < 1e6 ? inFull : inBrief)(metric)(n));
  const bars = runs.map(({ name, fill, index }) => {
    const value = metric.values[index], moved = change(metric, value, metric.values[0]);
    return { name, fill, value, label: figure(value) + (moved && ` (${moved})`) };
  });
  addChart("metric-charts", (width) => barChart(metric.name, bars, width));
}

function showCurve(name) {
  const when = (run, cycle) => (byTime ? cycle / run.hz : cycle);
  const curves = runs.map((run) => (run.curves[name] ?? []).map(([cycle, n]) => [when(run, cycle), n]));
  const spots = runs.flatMap((run) => curves[run.index].map(([x, y]) =>
    ({ x, y, tip: () => tip(byTime ? `By ${duration(x)}` : `By cycle ${exact(x)}`, [[run.name, exact(y), run.fill]]) })));
  addChart("curve-charts", (width) => ({
    title: `${name} so far`, height: 260,
    legend: runs.map((run) => [run.name, run.fill]),
    grid: { right: 24, bottom: 44 },
    xAxis: {
      name: byTime ? "time" : "cycle", nameLocation: "middle", nameGap: 26, splitNumber: isNarrow(width) ? 3 : 5,
      axisLabel: { formatter: inBrief(SPEED) }, splitLine: { show: false },
    },
    yAxis: { axisLabel: { formatter: compact } },
    series: runs.map((run) => ({ type: "line", symbol: "none", color: run.fill, data: curves[run.index] })),
    spots,
  }));
}

function showSettings() {
  const columns = runs.map(({ name, index }) => ({ title: name, number: true, value: ([, row]) => row[index] }));
  new Table(byId("setting-table"), [{ title: "key", value: ([key]) => key }, ...columns], data.settings, { name: "settings", stacks: true });
}

function showMetrics() {
  const column = (run) => {
    const figure = (metric) => (valueOf(metric, run) === null ? "–" : inFull(metric)(valueOf(metric, run)));
    const moved = (metric) => {
      const [value, [first]] = [valueOf(metric, run), metric.values], share = change(metric, value, first);
      return share && first ? `${value > first ? "+" : ""}${inFull(metric)(value - first)} (${share})` : share;
    };
    return {
      title: run.name, number: true, value: (metric) => valueOf(metric, run),
      text: (metric) => `${figure(metric)} ${moved(metric)}`,
      cell: (metric) => el("span", { className: "moved" }, figure(metric), " ", el("small", {}, moved(metric))),
    };
  };
  const name = { title: "metric", value: (metric) => metric.name, cell: (metric) => el("span", { title: metric.about }, metric.name) };
  new Table(byId("metric-table"), [name, ...runs.map(column)], data.metrics, { name: "metrics", stacks: true });
}

showRuns();
showParts();
headlines.forEach(showMetric);
distinct(runs.flatMap((run) => Object.keys(run.curves))).forEach(showCurve);
if (data.settings.length) showSettings();
showMetrics();
