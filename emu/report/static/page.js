// What every page shares. Users' text reaches the page only as text nodes, or on a canvas.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(`--${name}`).trim();
const dark = matchMedia("(prefers-color-scheme: dark)").matches;

const PALETTE = [
  "#3b7ddd", "#f08a24", "#2aa876", "#d9485f", "#8b62d9",
  "#1fb1c9", "#c9a20e", "#e067b4", "#8a6a52", "#7a8799",
];
const QUIET = dark ? "#4a5568" : "#c3cad6";
const PART_COLOURS = {
  compute: PALETTE[0], memory: PALETTE[5], tlb: PALETTE[2], walk: PALETTE[1], fault: PALETTE[3],
  switch: PALETTE[6], kernel: PALETTE[4], heap: PALETTE[8], gc: PALETTE[7], io_wait: PALETTE[9],
  idle: QUIET,
};
const HEAT = dark
  ? ["#243b66", "#2f6fde", "#3fc1c9", "#fde68a"]
  : ["#dcebfa", "#74b3e8", "#3560c4", "#2a1a66"];
const hue = (index) => PALETTE[index % PALETTE.length];
const sum = (values) => values.reduce((a, b) => a + b, 0);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);

const numbers = {
  whole: new Intl.NumberFormat("en", { maximumFractionDigits: 0 }),
  small: new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }),
  compact: new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 }),
};
const exact = (n) => (Math.abs(n) < 100 ? numbers.small : numbers.whole).format(n);
const compact = (n) => numbers.compact.format(n);
const percent = (share) => `${numbers.small.format(100 * share)}%`;

function size(n) {
  const power = Math.min(Math.floor(Math.log2(Math.max(Math.abs(n), 1)) / 10), 6);
  return `${+(n / 1024 ** power).toFixed(1)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power]}`;
}

const BY_UNIT = { bytes: size, ratio: percent };
const inFull = (metric) => BY_UNIT[metric.unit] ?? exact;
const inBrief = (metric) => BY_UNIT[metric.unit] ?? compact;

/** An element. A child that is not a node becomes text. */
function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const link = (text, onclick) => el("button", { className: "link", onclick }, text);

function swatch(fill) {
  const node = el("span", { className: "swatch" });
  node.style.background = fill;
  return node;
}

/** A tooltip: a title, then a row for each `[name, value, colour]`. */
function tip(title, rows = []) {
  const lines = rows.map(([name, value, fill]) =>
    el("div", {}, fill ? swatch(fill) : "", `${name}: `, el("b", {}, value)));
  return el("div", {}, el("div", {}, title), ...lines);
}

/** A labelled menu. Its value is the index of a choice. */
function menu(parent, label, choices, onchange) {
  const select = el("select", { onchange, ariaLabel: label });
  setChoices(select, choices);
  parent.append(el("label", {}, `${label} `, select));
  return select;
}

function setChoices(select, choices) {
  select.replaceChildren();
  choices.forEach((text, value) => select.append(el("option", { value }, text)));
}

/** A table that makes its rows as they scroll into view. `cells(item)` gives one row's. */
function lazyTable(box, headings, numeric, items, cells, { first = 0, chosen } = {}) {
  const cell = (tag) => (content, i) => el(tag, { className: numeric(i) ? "number" : "" }, content);
  const body = el("tbody");
  let next = first;
  const grow = () => {
    for (const item of items.slice(next, (next += 150))) {
      body.append(el("tr", { className: item === chosen ? "chosen" : "" }, ...cells(item).map(cell("td"))));
    }
  };
  box.replaceChildren(el("table", {}, el("thead", {}, el("tr", {}, ...headings.map(cell("th")))), body));
  box.scrollTop = 0;
  box.onscroll = () => box.scrollTop + 2 * box.clientHeight > box.scrollHeight && grow();
  grow();
}

const axisTheme = {
  axisLine: { lineStyle: { color: QUIET } },
  axisTick: { show: false },
  axisLabel: { color: colour("soft"), hideOverlap: true },
  nameTextStyle: { color: colour("soft") },
  splitLine: { lineStyle: { color: colour("rule") } },
};
echarts.registerTheme("emu", {
  color: PALETTE,
  textStyle: { fontFamily: getComputedStyle(document.body).fontFamily },
  title: { left: 0, top: 0, padding: [4, 0], textStyle: { color: colour("ink"), fontSize: 13, fontWeight: 500 } },
  legend: {
    icon: "roundRect", itemWidth: 10, itemHeight: 10, itemGap: 14,
    textStyle: { color: colour("soft"), lineHeight: 16 }, pageTextStyle: { color: colour("soft") },
  },
  tooltip: {
    confine: true, backgroundColor: colour("card"), borderColor: colour("rule"),
    textStyle: { color: colour("ink"), fontSize: 12.5 },
  },
  valueAxis: axisTheme,
  logAxis: axisTheme,
  categoryAxis: axisTheme,
});

/** Ticks at multiples of a power of two, which are round sizes. */
function byteTicks(most, least = 0) {
  const interval = 2 ** Math.ceil(Math.log2(Math.max(most - least, most / 16, 4) / 5));
  return { interval, min: Math.floor(least / interval) * interval, max: (Math.floor(most / interval) + 1) * interval };
}

const LEGEND = { type: "scroll", top: 0, right: 0, width: "100%" };

/** Draw, or draw again, the chart in an element. */
function draw(box, height, option) {
  box.style.height = `${height}px`;
  let chart = echarts.getInstanceByDom(box);
  if (!chart) {
    chart = echarts.init(box, "emu");
    new ResizeObserver(() => box.clientWidth !== chart.getWidth() && chart.resize()).observe(box);
  }
  chart.resize();
  if (option.title?.text && option.legend) option.legend = { ...option.legend, width: box.clientWidth - 190 };
  chart.setOption({ animation: false, ...option }, true);
  return chart;
}

function nameAxis(names, width = 150) {
  return { type: "category", inverse: true, data: names, axisLabel: { width, overflow: "truncate", interval: 0 } };
}

/** A bar for each name, split by part. `tables` has each one's cycles by part. A title replaces the legend. */
function drawParts(box, names, tables, title = "") {
  const parts = Object.keys(PART_COLOURS).filter((part) => tables.some((table) => table[part]));
  const describe = ([{ dataIndex }]) => {
    const table = tables[dataIndex];
    const total = sum(Object.values(table));
    const row = (part) => [part, `${exact(table[part])} (${percent(table[part] / total)})`, PART_COLOURS[part]];
    return tip(names[dataIndex], parts.filter((part) => table[part]).map(row));
  };
  return draw(box, 62 + 26 * Math.max(names.length, 2), {
    title: { text: title },
    legend: { ...LEGEND, show: !title },
    grid: { left: 0, right: 24, top: 32, bottom: 24 },
    tooltip: { trigger: "axis", axisPointer: { type: "shadow" }, formatter: describe },
    xAxis: { axisLabel: { formatter: compact } },
    yAxis: nameAxis(names, 240),
    series: parts.map((part) => ({
      name: part, type: "bar", stack: "all", color: PART_COLOURS[part], barMaxWidth: 18,
      data: tables.map((table) => table[part] || 0),
    })),
  });
}

/** Plain bars, each with its figure at its end. */
function drawBars(box, title, names, values, colours, label) {
  return draw(box, 36 + 26 * Math.max(names.length, 2), {
    title: { text: title },
    grid: { left: 0, right: 12 + 7 * largest(values.map((value) => label(value).length)), top: 32, bottom: 0 },
    xAxis: { show: false, max: "dataMax" },
    yAxis: nameAxis(names),
    series: {
      type: "bar", barMaxWidth: 18, silent: true,
      label: { show: true, position: "right", color: colour("ink"), formatter: ({ value }) => label(value) },
      data: values.map((value, i) => ({ value, itemStyle: { color: colours[i], borderRadius: 2 } })),
    },
  });
}

for (const section of document.querySelectorAll("[data-nav]")) {
  document.querySelector("nav").append(el("a", { href: `#${section.id}` }, section.dataset.nav));
}
