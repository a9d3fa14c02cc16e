// A chart that can be pointed at, stepped through by keyboard, saved and printed.
// ECharts only draws. It gets no input, so it never keeps the page from scrolling.
"use strict";

const FONT = "system-ui, Helvetica, Arial, sans-serif";
const MONO = "ui-monospace, Menlo, Consolas, monospace";
const N_SHADES = 8;
const shade = (share) => colour(`heat-${clamp(Math.floor(share * N_SHADES), 0, N_SHADES - 1)}`);
const isNarrow = (width) => width < 520;

const axisTheme = {
  axisLine: { lineStyle: { color: colour("quiet") } },
  axisTick: { show: false },
  axisLabel: { color: colour("soft"), hideOverlap: true },
  nameTextStyle: { color: colour("soft") },
  splitLine: { lineStyle: { color: colour("rule") } },
};
echarts.registerTheme("emu", {
  textStyle: { fontFamily: FONT }, valueAxis: axisTheme, logAxis: axisTheme, categoryAxis: axisTheme,
});

const ruler = el("canvas").getContext("2d");

function textWidth(text, font = "12px") {
  ruler.font = `${font} ${FONT}`;
  return Math.ceil(ruler.measureText(text).width);
}

/** Break a text into lines that fit: at spaces, failing that after marks, and failing that anywhere. */
function wrapped(text, width, font) {
  const fits = (line) => textWidth(line.trimEnd(), font) <= width;
  const pieces = (whole, [at, ...finer]) => (!at || fits(whole) ? [whole] : whole.split(at).flatMap((piece) => pieces(piece, finer)));
  const lines = [""];
  for (const piece of pieces(text, [/(?<= )/, /(?<=[,=/._])/, /(?:)/u])) {
    if (lines.at(-1) && !fits(lines.at(-1) + piece)) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines.map((line) => line.trimEnd());
}

/** A chart's title and legend, which wrap where they must: their shapes, and their height. */
function chartHeading(title, legend, width) {
  const LINE = 18, BUTTONS = 96, TITLE_FONT = "600 13px";
  const text = (lines, x, y, fill, font) =>
    ({ type: "text", x, y, style: { text: lines.join("\n"), fill: colour(fill), font: `${font} ${FONT}`, lineHeight: LINE } });
  const lines = wrapped(title, width - BUTTONS, TITLE_FONT), shapes = [text(lines, 0, 2, "ink", TITLE_FONT)];
  const widths = legend.map(([name]) => 28 + textWidth(name));
  let x = width - BUTTONS - sum(widths), y = 2, bottom = 2 + LINE * lines.length;
  if (x < textWidth(title, TITLE_FONT) + 20) [x, y] = [0, bottom + 4];
  legend.forEach(([name, fill], i) => {
    if (x > 0 && x + widths[i] - 14 > width) [x, y] = [0, bottom];
    const label = wrapped(name, width - 14);
    shapes.push({ type: "rect", shape: { x, y: y + 4, width: 10, height: 10, r: 2 }, style: { fill } });
    shapes.push(text(label, x + 14, y, "soft", "12px"));
    [x, bottom] = [x + widths[i], Math.max(bottom, y + LINE * label.length)];
  });
  return { shapes, height: bottom + 14 };
}

/** A tooltip: a title, then a row for each `[name, value, colour]`. */
function tip(title, rows = []) {
  const swatch = (fill) => (fill ? el("span", { className: "swatch", style: `background: ${fill}` }) : "");
  const lines = rows.map(([name, value, fill]) => el("div", {}, swatch(fill), `${name}: `, el("b", {}, value)));
  return [el("div", {}, title), ...lines];
}

/**
 * `describe(width)` gives what to draw: ECharts' `grid`, `xAxis`, `yAxis` and `series`, and also
 *   title, height   the height is without the heading
 *   legend          a list of `[name, colour]`
 *   spots           what can be pointed at, in the order of the arrow keys
 *
 * A spot has `x` and `y`, each a value on its axis, or `[from, to]`, or absent for the whole axis.
 * `tip()` gives its tooltip. `choose()`, if it has one, is what a click or Enter does.
 */
class Chart {
  constructor(box, describe) {
    Object.assign(this, { box, describe });
    this.picture = el("div", { className: "picture" });
    this.cursor = el("div", { className: "cursor", hidden: true });
    this.tooltip = el("div", { className: "tip", role: "status", hidden: true });
    this.surface = el("div", { className: "surface", tabIndex: 0, role: "group" }, this.picture, this.cursor, this.tooltip);
    this.buttons = ["svg", "png"].map((format) => el("button", { onclick: () => this.save(format) }, format.toUpperCase()));
    box.append(this.surface, el("span", { className: "save" }, ...this.buttons));
    this.surface.onpointermove = (event) => event.pointerType === "touch" || this.point(this.spotAt(event));
    this.surface.onpointerleave = (event) => event.pointerType === "touch" || this.point();
    this.surface.onclick = (event) => this.click(event);
    this.surface.onkeydown = (event) => this.key(event) && event.preventDefault();
    this.surface.onblur = () => this.point();
    this.echart = echarts.init(this.picture, "emu", { renderer: "svg", width: 1, height: 1 });
    // Drawing changes the box's height, which must not happen while the observer runs.
    const refit = () => printing || box.clientWidth === this.width || this.draw();
    new ResizeObserver(() => requestAnimationFrame(refit)).observe(box);
    onPrint(() => this.draw());
    this.draw();
  }

  /** Call this again whenever `describe` would give something else. */
  draw() {
    const width = printing ? PAPER_WIDTH : this.box.clientWidth;
    if (!width) return;
    const { title, legend = [], spots = [], height, grid, ...option } = this.describe(width);
    const heading = chartHeading(title, legend, width);
    Object.assign(this, { width, height: heading.height + height, title, spots, boxes: undefined });
    this.echart.clear();
    this.echart.resize({ width, height: this.height });
    this.echart.setOption({
      animation: false, graphic: heading.shapes, ...option,
      grid: { left: 0, right: 16, bottom: 24, ...grid, top: heading.height + (grid?.top ?? 0) },
    });
    this.picture.querySelector("svg").setAttribute("viewBox", `0 0 ${width} ${this.height}`);
    this.surface.ariaLabel = `${title}. The arrow keys read its values.`;
    for (const button of this.buttons) button.ariaLabel = `Save “${title}” as ${button.textContent}`;
    this.point();
  }

  get axes() {
    return this.echart.getModel().getComponent("grid").coordinateSystem.getCartesians()[0];
  }

  /** The spots that are in view, each with its edges in pixels. */
  get placed() {
    const span = (axis, at) => {
      const [low, high] = axis.getGlobalExtent().sort((a, b) => a - b);
      if (at === undefined) return [low, high];
      const half = axis.type === "category" ? axis.getBandWidth() / 2 : 0;
      const ends = [at].flat().map((value) => axis.toGlobalCoord(axis.dataToCoord(value)));
      return [Math.max(low, Math.min(...ends) - half), Math.min(high, Math.max(...ends) + half)];
    };
    const [xAxis, yAxis] = ["x", "y"].map((name) => this.axes.getAxis(name));
    this.boxes ??= this.spots.flatMap((spot) => {
      const [[left, right], [top, bottom]] = [span(xAxis, spot.x), span(yAxis, spot.y)];
      return left <= right + 0.01 && top <= bottom + 0.01 ? [{ spot, left, right, top, bottom }] : [];
    });
    return this.boxes;
  }

  position({ clientX, clientY }) {
    const { left, top } = this.surface.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** The placed spot with the lowest score, if any scores below `limit`. */
  best(score, limit = Infinity) {
    let found;
    for (const box of this.placed) {
      const scored = score(box);
      if (scored < limit) [found, limit] = [box, scored];
    }
    return found;
  }

  spotAt(event) {
    const [x, y] = this.position(event);
    return this.best((box) => Math.hypot(x - clamp(x, box.left, box.right), y - clamp(y, box.top, box.bottom)), 12);
  }

  /** Outline a placed spot and show its tooltip; or with none, hide both. */
  point(box) {
    if (box && box === this.pointed) return;
    this.pointed = box;
    this.cursor.hidden = this.tooltip.hidden = !box;
    this.surface.classList.toggle("choosable", Boolean(box?.spot.choose));
    if (!box) return;
    const [x, y] = [(box.left + box.right) / 2, (box.top + box.bottom) / 2];
    const [width, height] = [Math.max(box.right - box.left, 4), Math.max(box.bottom - box.top, 4)];
    this.cursor.style = `left: ${x - width / 2}px; top: ${y - height / 2}px; width: ${width}px; height: ${height}px`;
    this.tooltip.replaceChildren(...box.spot.tip());
    const { offsetWidth, offsetHeight } = this.tooltip;
    const beside = [box.right + 10, box.left - 10 - offsetWidth].find((left) => left >= 0 && left + offsetWidth <= this.width);
    const left = beside ?? clamp(x - offsetWidth / 2, 0, this.width - offsetWidth);
    const top = beside === undefined ? box.bottom + 6 : Math.max(0, y - offsetHeight / 2);
    this.tooltip.style = `left: ${left}px; top: ${top}px`;
  }

  /** A finger cannot hover, so its first tap only points. */
  click(event) {
    const box = this.spotAt(event);
    if (event.pointerType === "touch" && box !== this.pointed) this.point(box);
    else box?.spot.choose?.();
  }

  /** Whether the key was one of the chart's. */
  key({ key, altKey, ctrlKey, metaKey }) {
    const { placed, pointed } = this;
    const along = { ArrowRight: 1, ArrowLeft: -1, Home: -Infinity, End: Infinity }[key];
    const down = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (altKey || ctrlKey || metaKey) return false;
    if (along) this.point(placed[clamp(placed.indexOf(pointed) + along, 0, placed.length - 1)]);
    else if (down && pointed) {
      const score = ({ top, left }) => {
        const ahead = down * (top - pointed.top);
        return ahead > 0.5 ? 100 * ahead + Math.abs(left - pointed.left) : Infinity;
      };
      this.point(this.best(score) ?? pointed);
    } else if (key === "Enter") pointed?.spot.choose?.();
    else if (key === "Escape") this.point();
    else return false;
    return true;
  }

  /** The chart as a file of its own, in the colours of the present theme. */
  svg() {
    const style = getComputedStyle(document.documentElement), MARGIN = 12;
    const copy = this.picture.querySelector("svg").cloneNode(true);
    const [width, height] = [this.width + 2 * MARGIN, this.height + 2 * MARGIN];
    const area = { x: -MARGIN, y: -MARGIN, width, height };
    const set = (node, attributes) => Object.entries(attributes).forEach((pair) => node.setAttribute(...pair));
    set(copy, { width, height, viewBox: Object.values(area).join(" "), style: "" });
    copy.prepend(document.createElementNS(copy.namespaceURI, "rect"));
    set(copy.firstChild, { ...area, fill: colour("card") });
    for (const attribute of [...copy.querySelectorAll("*")].flatMap((node) => [...node.attributes])) {
      attribute.value = attribute.value.replace(/var\((--[\w-]+)\)/g, (_, name) => style.getPropertyValue(name).trim());
    }
    return new XMLSerializer().serializeToString(copy);
  }

  async save(format) {
    const svg = this.svg();
    if (format === "svg") return download(this.title, format, new Blob([svg], { type: "image/svg+xml" }));
    const image = el("img", { src: `data:image/svg+xml,${encodeURIComponent(svg.toWellFormed())}` });
    await image.decode();
    const canvas = el("canvas", { width: 2 * image.width, height: 2 * image.height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.toBlob((blob) => download(this.title, format, blob));
  }
}

/** A series that draws its own shapes. `paint(api)` gives them, and `api.coord` turns values into pixels. */
function painted(paint, z = 2) {
  const renderItem = (_, api) => ({ type: "group", children: paint(api) });
  return { type: "custom", z, clip: true, data: [0], encode: { x: -1, y: -1 }, renderItem };
}

/**
 * A series of rectangles, each `{ x: [from, to], y: row, fill, opacity, least }`.
 * Each is `share` of its row high, and at least `least` pixels wide, or by default one.
 * Speed: all of one colour are one path.
 */
function rectangles(items, share = 1) {
  return painted((api) => {
    const paths = new Map(), half = api.size([0, 1])[1] * share / 2, edge = api.getWidth();
    for (const { x, y, fill, opacity = 1, least = 1 } of items) {
      const [[from, middle], [to]] = x.map((value) => api.coord([value, y]));
      if (to < 0 || from > edge) continue;
      const left = Math.round(Math.max(from, 0)), top = Math.round(middle - half);
      const width = Math.max(Math.round(Math.min(to, edge)) - left, least), key = fill + opacity;
      if (!paths.has(key)) paths.set(key, { type: "path", shape: { pathData: "" }, style: { fill, opacity } });
      if (width) paths.get(key).shape.pathData += `M${left} ${top}h${width}V${Math.round(middle + half)}H${left}z`;
    }
    return [...paths.values()];
  });
}

/** The legend of `shade`. `valueAt(share)` gives the text for a share of the scale. */
function shadeLegend(valueAt) {
  return [...new Map([0, 0.3, 0.6, 1].map((share) => [valueAt(share), shade(share)]))];
}

/** Ticks at multiples of a power of two, which are round sizes. */
function byteTicks(most, least = 0, n = 5) {
  const interval = 2 ** Math.ceil(Math.log2(Math.max(most - least, most / 16, 4) / n));
  return { interval, min: Math.floor(least / interval) * interval, max: (Math.floor(most / interval) + 1) * interval };
}

/** An axis with a row for each name. Names wrap to fit in `room`, and the rows grow to hold them. */
function nameAxis(names, room) {
  const labels = names.map((name) => wrapped(name, room - 8));
  const rowHeight = Math.max(26, 6 + 14 * largest(labels.map((lines) => lines.length)));
  const axisLabel = { interval: 0, hideOverlap: false, lineHeight: 14, formatter: (i) => labels[i].join("\n") };
  return {
    axis: { type: "category", inverse: true, data: names.map((_, i) => String(i)), axisLabel },
    width: 10 + Math.max(0, largest(labels.flat().map((line) => textWidth(line)))),
    height: rowHeight * Math.max(names.length, 1),
  };
}

/** Plain bars. Each is `{ name, value, fill, label }`, and has its label at its end. */
function barChart(title, bars, width) {
  const rows = nameAxis(bars.map((bar) => bar.name), 0.36 * width);
  return {
    title, height: rows.height,
    grid: { left: rows.width, right: 10 + Math.max(0, largest(bars.map((bar) => textWidth(bar.label)))), bottom: 0 },
    xAxis: { show: false, max: "dataMax" },
    yAxis: rows.axis,
    series: {
      type: "bar", barMaxWidth: 18,
      label: { show: true, position: "right", color: colour("ink"), formatter: ({ dataIndex }) => bars[dataIndex].label },
      data: bars.map(({ value, fill }) => ({ value: value ?? 0, itemStyle: { color: fill, borderRadius: 2 } })),
    },
    spots: bars.map(({ name, label, choose }, y) => ({ y, choose, tip: () => tip(title, [[name, label]]) })),
  };
}

/** A bar for each `{ name, parts, choose }`, split by part. `metric` gives the parts' unit. */
function partsChart(title, bars, width, metric = {}) {
  const parts = distinct(bars.flatMap((bar) => Object.keys(bar.parts).filter((part) => bar.parts[part])));
  const rows = nameAxis(bars.map((bar) => bar.name), Math.min(0.36 * width, 300));
  const describe = (bar) => {
    const total = sum(Object.values(bar.parts));
    const row = (part) => [part, `${inFull(metric)(bar.parts[part])} (${percent(bar.parts[part] / total)})`, partColour(part)];
    return tip(bar.name, parts.filter((part) => bar.parts[part]).map(row));
  };
  return {
    title, height: rows.height + 24,
    legend: parts.map((part) => [part, partColour(part)]),
    grid: { left: rows.width, right: 24 },
    xAxis: { splitNumber: isNarrow(width) ? 3 : 5, axisLabel: { formatter: inBrief(metric) } },
    yAxis: rows.axis,
    series: parts.map((part) =>
      ({ type: "bar", stack: "all", color: partColour(part), barMaxWidth: 18, data: bars.map((bar) => bar.parts[part] ?? 0) })),
    spots: bars.map((bar, y) => ({ y, choose: bar.choose, tip: () => describe(bar) })),
  };
}
