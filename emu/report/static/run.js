// A run's charts. Those over time share one axis, and zoom together.
"use strict";

const TIME_GRID = { left: 128, right: 24, top: 30, bottom: 26, outerBoundsMode: "none" };
const timeCharts = new Set();
let zoom = { start: 0, end: 100 };

function time(cycle) {
  const seconds = cycle / data.hz;
  const [unit, worth] = [["s", 1], ["ms", 1e-3], ["µs", 1e-6]].find(([, w]) => seconds >= w) ?? ["ns", 1e-9];
  return cycle ? `${+(seconds / worth).toPrecision(6)} ${unit}` : "0";
}

const binStart = (index) => index * data.bin;
const binEnd = (index) => Math.min((index + 1) * data.bin, data.total);
const binTitle = (index) => `Cycles ${exact(binStart(index))} to ${exact(binEnd(index))}`;

function drawOverTime(box, height, option, sliders = []) {
  const inside = { type: "inside", zoomOnMouseWheel: "ctrl", moveOnMouseWheel: false };
  const chart = draw(box, height, {
    ...option,
    grid: { ...TIME_GRID, ...option.grid },
    xAxis: {
      min: 0, max: Math.max(data.total, 1), splitLine: { show: false }, splitNumber: 8, containShape: false,
      axisLabel: { formatter: (n) => (n ? compact(n) : "cycle 0"), showMaxLabel: false },
    },
    dataZoom: [inside, ...sliders].map((each) => ({ ...each, ...zoom, filterMode: "none" })),
  });
  if (!timeCharts.has(chart)) {
    timeCharts.add(chart);
    // The chart would swallow a plain scroll, which belongs to the page.
    box.addEventListener("wheel", (event) => event.ctrlKey || event.stopPropagation(), true);
    chart.on("datazoom", (event) => {
      const { start, end } = event.batch?.[0] ?? event;
      zoom = { start, end };
      for (const other of timeCharts) {
        if (other !== chart) other.dispatchAction({ type: "dataZoom", ...zoom }, { silent: true });
      }
    });
  }
  return chart;
}

/** Rectangles from `[start, end, row, ...]`, each `fill` of its row high and at least `least` wide. */
function spans(items, fill, least, styleOf) {
  const renderItem = ({ dataIndex }, api) => {
    const [start, end, row] = items[dataIndex];
    const [left, middle] = api.coord([start, row]);
    const width = Math.max(api.coord([end, row])[0] - left, least);
    const height = api.size([0, 1])[1] * fill;
    const top = Math.round(middle - height / 2);
    const x = Math.round(left);
    const shape = { x, y: top, width: Math.round(left + width) - x, height: Math.round(middle + height / 2) - top };
    return { type: "rect", shape, style: styleOf(items[dataIndex], api), emphasisDisabled: true };
  };
  return { type: "custom", clip: true, progressive: 0, encode: { x: [0, 1], y: 2 }, data: items, renderItem };
}

/** Lines that keep one value through each bin. `curves` is a list of `[name, values, colour]`. */
function drawBinned(box, title, curves, format, { stack, brief = format, axis } = {}) {
  const describe = ([{ dataIndex }]) => {
    const index = dataIndex >> 1;
    return tip(binTitle(index), curves.map(([name, values, fill]) =>
      [name, values[index] === null ? "no accesses" : format(values[index]), fill]));
  };
  // Series are stacked by the order of their points, so each bin has two of its own.
  const steps = (values) => values.flatMap((value, i) => [[binStart(i), value], [binEnd(i), value]]);
  const peak = largest(curves[0][1].map((_, i) => sum(curves.map(([, values]) => values[i]))));
  drawOverTime(box, 190, {
    title: { text: title },
    legend: LEGEND,
    tooltip: { trigger: "axis", formatter: describe },
    yAxis: { splitNumber: 3, axisLabel: { formatter: brief }, ...axis, ...(format === size && byteTicks(peak)) },
    series: curves.map(([name, values, color], i) => ({
      name, color, stack, type: "line", symbol: "none", data: steps(values),
      lineStyle: { width: stack ? 0 : 1.5 }, areaStyle: { opacity: stack ? 0.85 : i ? 0 : 0.15 },
    })),
  });
}

function drawCycles() {
  const parts = Object.entries(data.parts).filter(([, n]) => n).sort((a, b) => b[1] - a[1]);
  const total = sum(parts.map(([, n]) => n));
  const names = parts.map(([part]) => part);
  drawBars(byId("parts-chart"), "By part", names, parts.map(([, n]) => n),
    names.map((part) => PART_COLOURS[part]), (n) => `${exact(n)}  ·  ${(100 * n / total).toFixed(1)}%`);
  drawParts(byId("threads-chart"), Object.keys(data.threads), Object.values(data.threads), "By thread");
}

function drawTimeline() {
  const { lanes } = data.timeline;
  const names = lanes.map((lane) => lane.name);
  const processes = [...new Set(names.map((name) => name.split("/")[0]))];
  const fills = names.map((name) =>
    name.startsWith("kernel/null") ? QUIET : hue(processes.indexOf(name.split("/")[0])));
  const items = lanes.flatMap(({ slices }, row) => slices.map(([start, end, ran, why]) => [start, end, row, ran, why]));
  if (data.pauses.length) {
    for (const [start, cycles, kind] of data.pauses) items.push([start, start + cycles, names.length, cycles, kind]);
    names.push("collector pauses");
    fills.push(PART_COLOURS.gc);
  }
  const describe = ({ data: [start, end, row, ran, why] }) => tip(names[row], [
    ["from cycle", `${exact(start)} (${time(start)})`],
    ["for", `${exact(ran)} cycles${ran === end - start ? "" : ` of ${exact(end - start)}`}`],
    ...(why ? [[row < lanes.length ? "then" : "kind", why]] : []),
  ]);
  const slider = { type: "slider", height: 14, bottom: 8, showDetail: false, showDataShadow: false, brushSelect: false };
  drawOverTime(byId("timeline-chart"), 62 + 26 * names.length, {
    grid: { top: 4, bottom: 54 },
    tooltip: { formatter: describe },
    yAxis: { ...nameAxis(names, 116), splitLine: { show: true } },
    series: spans(items, 0.66, 1, ([start, end, row, ran]) =>
      ({ fill: fills[row], opacity: Math.min(1, 0.2 + 0.8 * ran / (end - start)) })),
  }, [slider]);
}

function drawRates() {
  const present = (kinds) => kinds.filter(([kind]) => kind in data.counts);
  const { access = [] } = data.counts;
  const misses = present([["tlb.miss", "TLB", hue(1)], ["itlb.miss", "ITLB", hue(2)], ["l2_tlb.miss", "L2 TLB", hue(4)]]);
  // An access that spans pages may miss more than once.
  const rate = (kind) => data.counts[kind].map((n, i) => (access[i] ? n / Math.max(access[i], n) : null));
  if (misses.length) {
    drawBinned(byId("misses-chart"), "Misses per 100 accesses",
      misses.map(([kind, name, fill]) => [name, rate(kind), fill]), (share) => exact(100 * share),
      { axis: { max: ({ max }) => (max > 0.75 ? 1 : null), splitNumber: 4 } });
  }
  const faults = present([["page.fault", "faults", hue(3)], ["page.evict", "evictions", hue(0)], ["page.writeback", "write-backs", hue(6)]]);
  if (byId("faults-chart")) {
    drawBinned(byId("faults-chart"), `Faults per ${exact(data.bin)} cycles`,
      faults.map(([kind, name, fill]) => [name, data.counts[kind], fill]), exact, { brief: compact });
  }
}

function drawHeat() {
  const titles = { access: "accesses", "tlb.miss": "TLB misses", "page.fault": "page faults" };
  const kinds = Object.keys(titles).filter((kind) => data.heat.some((map) => kind in map.counts));
  const controls = document.querySelector("#pages .controls");
  const process = menu(controls, "Process", data.heat.map((map) => map.process), redraw);
  const measure = menu(controls, "Count", kinds.map((kind) => titles[kind]), redraw);
  redraw();

  function redraw() {
    const { rows, counts } = data.heat[process.value];
    const kind = kinds[measure.value];
    const items = (counts[kind] ?? []).flatMap((bins, row) =>
      bins.flatMap((n, i) => (n ? [[binStart(i), binEnd(i), row, Math.log(n), n, i]] : [])));
    const most = Math.max(2, largest(items.map((item) => item[4])));
    drawOverTime(byId("heat-chart"), 56 + Math.min(rows.length * 18, Math.max(320, rows.length * 4)), {
      tooltip: { formatter: ({ data: [, , row, , n, i] }) => tip(binTitle(i), [["addresses", rows[row].join(" to ")], [titles[kind], exact(n)]]) },
      visualMap: {
        dimension: 3, min: 0, max: Math.log(most), inRange: { color: HEAT }, hoverLink: false,
        orient: "horizontal", top: 4, right: 24, padding: 0, itemWidth: 10, itemHeight: 140,
        text: [`${exact(most)} ${titles[kind]}`, "1"], textStyle: { color: colour("soft") },
      },
      yAxis: { type: "category", data: rows.map(([first]) => first), axisLabel: { fontFamily: colour("mono"), fontSize: 11, interval: Math.floor(rows.length / 17) } },
      series: spans(items, 1, 1, (_, api) => ({ fill: api.visual("color") })),
    });
  }
}

function drawPauses() {
  const kinds = [...new Set(data.pauses.map((pause) => pause[2]))];
  const describe = ({ data: [start, cycles, kind, heap] }) =>
    tip(heap, [["kind", kind], ["from cycle", exact(start)], ["for", `${exact(cycles)} cycles (${time(cycles)})`]]);
  drawOverTime(byId("pauses-chart"), 220, {
    title: { text: "Cycles paused" },
    legend: LEGEND,
    tooltip: { formatter: describe },
    yAxis: { splitNumber: 3, axisLabel: { formatter: compact } },
    series: kinds.map((name, i) => ({
      name, type: "bar", barWidth: data.pauses.length > 300 ? 1.5 : 4, barGap: "-100%", barMinHeight: 2, clip: true,
      color: [PART_COLOURS.gc, hue(4), hue(5), hue(6), hue(2)][i % 5],
      data: data.pauses.filter((pause) => pause[2] === name),
    })),
  });
}

drawCycles();
drawTimeline();
if (byId("rates")) drawRates();
if (byId("pages")) drawHeat();
if (byId("pauses")) drawPauses();
if (byId("committed-chart")) {
  const curves = data.committed.map(({ name, bytes }, i) => [name, bytes, hue(i)]);
  drawBinned(byId("committed-chart"), "Committed, by chunk", curves, size, { stack: "all" });
}
