// A run's cycles, threads, misses and faults, chunks, pauses and details.
"use strict";

function showCycles() {
  const total = sum(Object.values(data.parts));
  const bars = Object.entries(data.parts).filter(([, n]) => n).sort((a, b) => b[1] - a[1]).map(([name, value]) =>
    ({ name, value, fill: partColour(name), label: `${exact(value)} (${percent(value / total)})` }));
  new Chart(byId("parts-chart"), (width) => barChart("Cycles by part", bars, width));
  const threads = Object.entries(data.threads).map(([name, parts]) =>
    ({ name, parts, choose: () => events.show({ thread: threadNamed(name) }) }));
  new Chart(byId("threads-chart"), (width) => partsChart("Cycles by thread", threads, width));
}

/** The lane that sums up the other threads names none. */
const threadNamed = (lane) => (lane.includes("/") ? lane : undefined);

function showTimeline() {
  const { lanes } = data.timeline, processOf = (name) => name.split("/")[0];
  const names = lanes.map((lane) => lane.name), processes = distinct(names.map(processOf));
  const turns = lanes.flatMap(({ name, slices }, y) => slices.map(([start, end, ran, why]) => ({
    x: [start, end], y, opacity: Math.min(1, Math.round(2 + 8 * ran / (end - start)) / 10),
    fill: name.startsWith("kernel/null") ? colour("quiet") : hue(processes.indexOf(processOf(name))),
    tip: () => tip(name, [
      ["from cycle", exact(start) + timeOf(start)],
      ["ran for", `${counted(ran, "cycle")}${ran === end - start ? "" : ` of ${exact(end - start)}`}`],
      ...(why ? [["then", why]] : []),
    ]),
    choose: () => events.show({ thread: threadNamed(name), cycles: [Math.max(start - 1, 0), end] }),
  })));
  const pauses = data.pauses.map((pause) => ({ ...pauseSpot(pause), y: lanes.length, fill: PART_COLOURS.gc }));
  if (pauses.length) names.push("collector pauses");
  const spots = [...turns, ...pauses];
  new TimeChart(byId("timeline-chart"), (width) => {
    const rows = nameAxis(names, gutter(width));
    const yAxis = { ...rows.axis, splitLine: { show: true } };
    return { title: "Who ran when", height: rows.height + 24, yAxis, series: rectangles(spots, 17 * names.length / rows.height), spots };
  });
}

function pauseSpot([start, cycles, kind, heap]) {
  return {
    x: [start, start + cycles],
    tip: () => tip(heap, [["kind", kind], ["from cycle", exact(start)], ["paused for", counted(cycles, "cycle") + timeOf(cycles)]]),
    choose: () => events.show({ cycles: [Math.max(start - 1, 0), start + cycles] }),
  };
}

function showRates() {
  const curves = (kinds) => kinds.filter(([kind]) => kind in data.counts)
    .map(([kind, name, fill]) => ({ kind, name, fill, values: data.counts[kind] }));
  const { access = [] } = data.counts;
  // An access that spans pages or lines may miss more than once.
  const asRate = ({ values, ...curve }) => ({
    ...curve,
    values: values.map((n, i) => (access[i] ? 100 * n / Math.max(access[i], n) : null)),
    text: (i) => (access[i] ? `${exact(values[i])} of ${exact(access[i])} missed` : "no accesses"),
  });
  const showMisses = (id, title, kinds) => {
    const misses = curves(kinds).map(asRate);
    const peak = largest(misses.flatMap((curve) => curve.values));
    const axis = peak > 75 ? { max: 100, interval: 25 } : { minInterval: 0 };
    if (misses.length) new TimeChart(byId(id), () => binnedChart(title, misses, exact, { axis }));
  };
  showMisses("misses-chart", "Misses per 100 accesses", [["tlb.miss", "TLB", hue(1)], ["itlb.miss", "ITLB", hue(2)], ["l2_tlb.miss", "L2 TLB", hue(4)]]);
  showMisses("caches-chart", "Cache misses per 100 accesses", [["l1d.miss", "L1D", hue(5)], ["l1i.miss", "L1I", hue(2)], ["l2.miss", "L2", hue(0)], ["l3.miss", "L3", hue(3)]]);
  const faults = curves([["page.fault", "faults", hue(3)], ["page.evict", "evictions", hue(0)], ["page.writeback", "write-backs", hue(6)]]);
  if (byId("faults-chart")) new TimeChart(byId("faults-chart"), () => binnedChart(`Faults per ${counted(data.bin, "cycle")}`, faults, exact));
}

function showCommitted() {
  const curves = data.committed.map(({ name, bytes }, i) => ({ name, values: bytes, fill: hue(i) }));
  new TimeChart(byId("committed-chart"), () => binnedChart("Committed, by chunk", curves, size, { stack: "all" }));
}

function showPauses() {
  const kinds = distinct(data.pauses.map(([, , kind]) => kind));
  const fill = (i) => [PART_COLOURS.gc, hue(4), hue(5), hue(6), hue(2)][i % 5];
  new TimeChart(byId("pauses-chart"), () => ({
    title: "Cycles paused", height: 180,
    legend: kinds.map((kind, i) => [kind, fill(i)]),
    yAxis: { splitNumber: 3, axisLabel: { formatter: compact } },
    series: kinds.map((name, i) => ({
      type: "bar", barWidth: data.pauses.length > 300 ? 1.5 : 4, barGap: "-100%", barMinHeight: 2, clip: true, color: fill(i),
      progressive: 0, data: data.pauses.filter(([, , kind]) => kind === name).map(([start, cycles]) => [start, cycles]),
    })),
    spots: data.pauses.map((pause) => ({ ...pauseSpot(pause), x: pause[0], y: [0, pause[1]] })),
  }));
}

function showSlowest() {
  const parts = (access) => Object.entries(access.parts).map(([part, n]) => `${part} ${exact(n)}`).join(" + ");
  new Table(byId("slowest-table"), [
    numberColumn("seq", (access) => access.seq, String),
    numberColumn("cycles", (access) => access.cycles, exact, { descending: true }),
    { title: "access", value: (access) => `${access.access} at ${access.address}` },
    { title: "thread", value: (access) => access.thread },
    numberColumn("line", (access) => access.line, String),
    { title: "parts", wrap: true, value: parts },
  ], data.slowest, { name: "slowest accesses", sortBy: "cycles", choose: ({ seq }) => events.show({ seq }) });
}

function showDetails() {
  new Table(byId("metric-table"), [
    { title: "metric", value: (metric) => metric.name },
    { title: "value", number: true, value: (metric) => metric.value, text: (metric) => inFull(metric)(metric.value) },
    { title: "meaning", wrap: true, value: (metric) => metric.about },
  ], data.metrics, { name: "metrics" });
  new Table(byId("config-table"), [
    { title: "key", value: ([key]) => key },
    { title: "value", wrap: true, value: ([, value]) => value, text: ([, value]) => (Number.isInteger(value) ? exact(value) : value) },
  ], data.config, { name: "config" });
}

showCycles();
showTimeline();
if (byId("rates")) showRates();
if (byId("committed-chart")) showCommitted();
if (byId("pauses")) showPauses();
if (byId("slowest-table")) showSlowest();
showDetails();
