// Charts over a run's time. They zoom together, and zooming filters the events.
"use strict";

const WHOLE_RUN = [0, Math.max(data.total, 1)];
const timeCharts = [];
let zoom = WHOLE_RUN;

const binCycles = (index) => [index * data.bin, Math.min((index + 1) * data.bin, WHOLE_RUN[1])];
const binTitle = (index) => `Cycles ${stretch(binCycles(index))}`;
const gutter = (width) => (isNarrow(width) ? 72 : 128);

function setZoom(from, to) {
  const length = clamp(Math.round(to - from), Math.min(10, WHOLE_RUN[1]), WHOLE_RUN[1]);
  const start = clamp(Math.round(from), 0, WHOLE_RUN[1] - length), whole = length === WHOLE_RUN[1];
  zoom = [start, start + length];
  events.refine({ cycles: whole ? undefined : zoom });
  byId("zoom").hidden = whole;
  byId("zoom-range").textContent = `Cycles ${stretch(zoom)}`;
  for (const chart of timeCharts) chart.draw();
}

/** Scale the zoom's length about a cycle, which stays where it is. */
const scaleZoom = (factor, cycle) => setZoom(...zoom.map((end) => cycle + (end - cycle) * factor));
const panZoom = (share) => setZoom(...zoom.map((end) => end + share * (zoom[1] - zoom[0])));

function timeAxis(width) {
  const label = zoom[1] - zoom[0] < zoom[1] / 100 ? exact : compact;
  return {
    min: zoom[0], max: zoom[1], minInterval: 1, splitNumber: isNarrow(width) ? 3 : 8, containShape: false,
    splitLine: { show: false },
    axisLabel: { formatter: (n) => (n ? label(n) : "cycle 0"), showMinLabel: !zoom[0], showMaxLabel: false },
  };
}

/** A Chart whose x axis is time, which it supplies. Dragging, Ctrl with the wheel, and + and - zoom. */
class TimeChart extends Chart {
  constructor(box, describe) {
    super(box, (width) => {
      const view = describe(width);
      return { ...view, xAxis: timeAxis(width), grid: { left: gutter(width), ...view.grid } };
    });
    timeCharts.push(this);
    this.brush = this.surface.appendChild(el("div", { className: "brush", hidden: true }));
    this.surface.classList.add("zoomable");
    this.surface.onpointerdown = (event) => (this.dragStart = event.button ? undefined : this.position(event)[0]);
    this.surface.addEventListener("pointermove", (event) => this.drag(event));
    this.surface.onpointerup = (event) => this.drop(event);
    this.surface.onpointercancel = () => (this.brush.hidden = true);
    this.surface.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  cycleAt(x) {
    return clamp(this.axes.pointToData([x, 0])[0], ...zoom);
  }

  drag(event) {
    if (!event.buttons) this.dragStart = undefined;
    const [x] = this.position(event);
    if (this.dragStart === undefined || (this.brush.hidden && Math.abs(x - this.dragStart) < 8)) return;
    const area = this.axes.getArea();
    const [left, right] = [x, this.dragStart].map((end) => clamp(end, area.x, area.x + area.width)).sort((a, b) => a - b);
    this.surface.setPointerCapture(event.pointerId);
    this.brush.style = `left: ${left}px; width: ${right - left}px; top: ${area.y}px; height: ${area.height}px`;
    this.brush.hidden = false;
    this.point();
  }

  drop(event) {
    this.dragged = !this.brush.hidden;
    this.brush.hidden = true;
    if (this.dragged) setZoom(...[this.dragStart, this.position(event)[0]].map((x) => this.cycleAt(x)).sort((a, b) => a - b));
  }

  click(event) {
    if (!this.dragged) super.click(event);
  }

  wheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    scaleZoom(2 ** clamp(event.deltaY / 200, -1, 1), this.cycleAt(this.position(event)[0]));
  }

  key(event) {
    const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key], way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const { left, right } = this.pointed ?? {};
    if (event.ctrlKey || event.metaKey) return false;
    if (factor) scaleZoom(factor, this.pointed ? this.cycleAt((left + right) / 2) : sum(zoom) / 2);
    else if (way && event.shiftKey) panZoom(way / 2);
    else if (event.key === "0") setZoom(...WHOLE_RUN);
    else return super.key(event);
    return true;
  }
}

/**
 * For a TimeChart: lines that keep one value through each bin.
 * A curve is `{ name, values, fill, kind }`. A click on a bin lists the events in it of the first
 * `kind` that has any. `text(i)` may give a curve's words for bin i.
 */
function binnedChart(title, curves, format, { stack, axis } = {}) {
  // Series are stacked by the order of their points, so each bin has two of its own.
  const steps = (values) => values.flatMap((value, i) => binCycles(i).map((cycle) => [cycle, value]));
  const peak = largest(curves[0].values.map((_, i) => sum(curves.map(({ values }) => values[i]))));
  return {
    title, height: 150,
    legend: curves.map(({ name, fill }) => [name, fill]),
    yAxis: { splitNumber: 3, minInterval: 1, axisLabel: { formatter: format }, ...axis, ...(format === size && byteTicks(peak, 0, 4)) },
    series: curves.map(({ values, fill }, i) => ({
      color: fill, stack, type: "line", symbol: "none", data: steps(values),
      lineStyle: { width: stack ? 0 : 1.5 }, areaStyle: { opacity: stack ? 0.85 : i ? 0 : 0.15 },
    })),
    spots: curves[0].values.map((_, i) => ({
      x: binCycles(i),
      tip: () => tip(binTitle(i), curves.map(({ name, values, fill, text }) => [name, text?.(i) ?? format(values[i]), fill])),
      choose: () => events.show({ cycles: binCycles(i), kind: curves.find(({ values }) => values[i])?.kind }),
    })),
  };
}

byId("zoom-earlier").onclick = () => panZoom(-0.5);
byId("zoom-later").onclick = () => panZoom(0.5);
byId("zoom-events").onclick = () => events.show({ cycles: zoom });
byId("zoom-reset").onclick = () => setZoom(...WHOLE_RUN);
