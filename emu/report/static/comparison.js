// Several runs side by side. A run has one colour throughout.
"use strict";

const runColours = data.runs.map((_, i) => hue(i));

function addCharts(parent, items) {
  return items.map((item) => [parent.appendChild(el("div", { className: "chart" })), item]);
}

drawParts(byId("parts-chart"), data.runs, data.parts);

for (const [box, metric] of addCharts(byId("metric-charts"), data.metrics)) {
  const [first] = metric.values;
  const change = (n) => (first && n !== first ? `  ·  ${n > first ? "+" : ""}${(100 * n / first - 100).toFixed(1)}%` : "");
  drawBars(box, metric.name, data.runs, metric.values, runColours, (n) => (n < 1e6 ? inFull : inBrief)(metric)(n) + change(n));
}

const curveNames = [...new Set(data.curves.flatMap(Object.keys))];
for (const [box, name] of addCharts(byId("curve-charts"), curveNames)) {
  draw(box, 300, {
    title: { text: `${name} so far` },
    legend: LEGEND,
    grid: { left: 0, right: 24, top: 36, bottom: 44 },
    tooltip: {
      trigger: "axis",
      formatter: (found) => tip(`By cycle ${exact(found[0].data[0])}`,
        found.map((each) => [each.seriesName, exact(each.data[1]), each.color])),
    },
    xAxis: { name: "cycle", nameLocation: "middle", nameGap: 26, axisLabel: { formatter: compact }, splitLine: { show: false } },
    yAxis: { axisLabel: { formatter: compact } },
    series: data.runs.map((run, i) =>
      ({ name: run, type: "line", showSymbol: false, color: runColours[i], data: data.curves[i][name] ?? [] })),
  });
}
