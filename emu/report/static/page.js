// What every page shares: its data, formats and small elements.
// Users' text reaches the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// A colour is a variable of page.css, so a change of theme redraws nothing.
const colour = (name) => `var(--${name})`;
const hue = (index) => colour(`hue-${index % 20}`);
const PART_COLOURS = {
  compute: hue(0), memory: hue(5), tlb: hue(2), walk: hue(1), fault: hue(3), switch: hue(6),
  kernel: hue(4), heap: hue(8), gc: hue(7), io_wait: hue(9), idle: colour("quiet"),
};
const partColour = (part) => PART_COLOURS[part] ?? hue(part.length);

const sum = (values) => values.reduce((a, b) => a + b, 0);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const clamp = (n, least, most) => Math.min(Math.max(n, least), most);
const distinct = (values) => [...new Set(values)];

const numbers = {
  whole: new Intl.NumberFormat("en", { maximumFractionDigits: 0 }),
  small: new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }),
  compact: new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 }),
  change: new Intl.NumberFormat("en", { style: "percent", signDisplay: "always", minimumFractionDigits: 1 }),
  tinyChange: new Intl.NumberFormat("en", { style: "percent", signDisplay: "always", maximumSignificantDigits: 1 }),
};
const exact = (n) => (Math.abs(n) < 100 ? numbers.small : numbers.whole).format(n);
const compact = (n) => numbers.compact.format(n);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const counted = (n, noun) => `${exact(n)} ${noun}${n === 1 ? "" : "s"}`;

function size(n) {
  const power = Math.min(Math.floor(Math.log2(Math.max(Math.abs(n), 1)) / 10), 6);
  return `${+(n / 1024 ** power).toFixed(1)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power]}`;
}

const SECONDS = { s: 1, ms: 1e-3, µs: 1e-6, ns: 1e-9 };

function duration(seconds) {
  const unit = Object.keys(SECONDS).find((name) => Math.abs(seconds) >= SECONDS[name]) ?? "ns";
  return seconds ? `${+(seconds / SECONDS[unit]).toPrecision(4)} ${unit}` : "0";
}

const BY_UNIT = { bytes: size, ratio: percent, seconds: duration };
const inFull = (metric) => BY_UNIT[metric.unit] ?? exact;
const inBrief = (metric) => BY_UNIT[metric.unit] ?? compact;

/** How far a value is from a base: in percent, or from a base of zero in the metric's own unit. */
function change(metric, value, base) {
  if (value === null || base === null || value === base) return "";
  if (!base) return (value > 0 ? "+" : "") + inFull(metric)(value);
  const share = value / base - 1;
  return (Math.abs(share) < 0.0005 ? numbers.tinyChange : numbers.change).format(share);
}

/** An element. A child that is not a node becomes text. */
function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const link = (text, onclick) => el("button", { className: "link", onclick }, text);
const badge = (level, text) => el("span", { className: `badge ${level}` }, text);
const chip = (key, value) => el("span", { className: "setting" }, `${key} `, el("b", {}, value));
const tile = (title, value, ...remark) =>
  el("div", { className: "tile" }, el("span", {}, title), el("strong", {}, value), el("small", {}, ...remark));

/** A labelled menu. Its value is the index of a choice. */
function menu(parent, label, choices, onchange) {
  const options = choices.map((text, value) => el("option", { value }, text));
  const select = el("select", { onchange, ariaLabel: label });
  for (const option of options) select.append(option);
  parent.append(el("label", {}, `${label} `, select));
  return select;
}

/** Save a file, named after the page and `name`. */
function download(name, extension, blob) {
  const stem = `${document.title.replace(/ – emu$/, "").slice(0, 60)} ${name}`.replace(/[^\p{L}\p{N}]+/gu, "-");
  const anchor = el("a", { href: URL.createObjectURL(blob), download: `${stem}.${extension}` });
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

const PAPER_WIDTH = 680; // pixels, which fit on A4 and on Letter
let printing = false;
const printListeners = [];

/** Call `listener` when `printing` changes. */
const onPrint = (listener) => printListeners.push(listener);

function setPrinting(now) {
  if (now === printing) return;
  printing = now;
  for (const listener of printListeners) listener();
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").onchange = ({ matches }) => setPrinting(matches);

for (const details of document.querySelectorAll("details")) {
  let wasOpen;
  onPrint(() => ([wasOpen, details.open] = [details.open, printing || wasOpen]));
}
for (const section of document.querySelectorAll("[data-nav]")) {
  document.querySelector("nav").append(el("a", { href: `#${section.id}` }, section.dataset.nav));
}
