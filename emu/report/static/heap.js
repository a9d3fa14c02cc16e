// The heap map: bytes run left to right, and wrap into rows as in a hex dump.
"use strict";

function showHeaps() {
  const FILLS = {
    payload: colour("payload"), header: colour("header"), padding: hue(1), "just placed": hue(2), free: colour("rule"),
  };
  const slider = byId("heap-time"), play = byId("heap-play");
  const heapMenu = menu(document.querySelector("#heap > .controls"), "Heap", data.heaps.map((each) => each.name), () => open());
  let heap, timer, charts = [];

  const moment = () => heap.moments[slider.value];
  const marksNow = () => heap.marks.filter((mark) => mark.change === moment()[0]);
  const findingOf = (mark) => byId(`finding-${mark.seq}`);
  const address = (offset) =>
    `0x${(BigInt(heap.rows[Math.floor(offset / heap.row_bytes)]) + BigInt(offset % heap.row_bytes)).toString(16)}`;

  /** Bytes as a piece for each row that they lie in. */
  function pieces(start, length, rest) {
    const found = [];
    for (const end = start + length; start < end;) {
      const y = Math.floor(start / heap.row_bytes), base = y * heap.row_bytes, stop = Math.min(end, base + heap.row_bytes);
      found.push({ x: [start - base, stop - base], y, ...rest });
      start = stop;
    }
    return found;
  }

  function cellShapes() {
    const [now] = moment(), bands = { payload: [], padding: [], header: [] };
    const live = heap.cells.filter(([, , , , born, died]) => born <= now && now < died).sort(([a], [b]) => a - b);
    const spots = live.flatMap(([start, header, request, padding, born, , line]) => {
      bands.payload.push(...pieces(start + header, request, { fill: FILLS[born === now ? "just placed" : "payload"] }));
      bands.padding.push(...pieces(start + header + request, padding, { fill: FILLS.padding, least: 0 }));
      bands.header.push(...pieces(start, header, { fill: FILLS.header, least: +(request > heap.row_bytes / 100) }));
      const sizes = Object.entries({ header, payload: request, padding }).filter(([, n]) => n);
      return pieces(start, header + request + padding, {
        tip: () => tip(`The cell at ${address(start + header)}${line ? `, from line ${line}` : ""}`,
          sizes.map(([name, n]) => [name, counted(n, "byte"), FILLS[name]])),
        choose: line ? () => events.show({ line }) : undefined,
      });
    });
    return { bands: Object.values(bands).flat(), spots, legend: Object.entries(FILLS) };
  }

  function rasterShapes() {
    const bands = [...heap.rasters[slider.value].matchAll(/([1-9])\1*/g)].flatMap(({ 0: run, index }) => {
      const start = index * heap.block, length = run.length * heap.block;
      const about = () => tip(`${size(length)} from ${address(start)}`, [["in use", `up to ${Math.round(100 * run[0] / 9)}%`]]);
      return pieces(start, length, { fill: FILLS.payload, opacity: run[0] / 9, tip: about });
    });
    return { bands, spots: bands, legend: [[`in use, in blocks of ${size(heap.block)}`, FILLS.payload], ["free", FILLS.free]] };
  }

  /** An outline around each cell that a finding is about, and the numbers of those findings. */
  function outlines(api) {
    const half = api.size([0, 1])[1] * 0.45, [edge] = api.coord([heap.row_bytes, 0]);
    const boxOf = ({ x, y }) => {
      const [[left, middle], [right]] = x.map((value) => api.coord([value, y]));
      return { x: left + 1, y: middle - half + 1, width: Math.max(right - left - 2, 3), height: 2 * half - 2 };
    };
    const style = { fill: "none", stroke: colour("bad"), lineWidth: 2.5 };
    const boxes = marksNow().flatMap((mark) => mark.extents.flatMap((extent) => pieces(...extent)).map(boxOf));
    const labels = [...Map.groupBy(marksNow(), (mark) => mark.extents[0][0])].map(([start, marks]) => {
      const box = boxOf(pieces(start, 1)[0]), text = marks.map((mark) => findingOf(mark).dataset.number).join(", ");
      const width = textWidth(text, "600 11px") + 8, x = Math.min(box.x, edge - width);
      const style = { text, fill: colour("card"), font: `600 11px ${FONT}`, verticalAlign: "middle" };
      return [
        { type: "rect", shape: { ...box, x, width }, style: { fill: colour("bad") } },
        { type: "text", x: x + 4, y: box.y + box.height / 2, z2: 1, style },
      ];
    });
    return [...boxes.map((shape) => ({ type: "rect", shape, style })), ...labels.flat()];
  }

  function mapChart(width) {
    const { bands, spots, legend } = heap.cells ? cellShapes() : rasterShapes();
    const marked = marksNow().flatMap((mark) => mark.extents.flatMap(([start, length]) => pieces(start, length, {
      tip: () => tip(findingOf(mark).querySelector("p").textContent, [["here", `${counted(length, "byte")} from ${address(start)}`]]),
      choose: () => events.show({ seq: mark.seq }),
    })));
    return {
      title: `Cells of ${heap.name}`, height: 4 + heap.rows.length * (heap.rows.length > 12 ? 19 : 26),
      legend: marked.length ? [...legend, ["finding", colour("bad")]] : legend,
      grid: { left: gutter(width), bottom: 4 },
      xAxis: { show: false, min: 0, max: heap.row_bytes },
      yAxis: { type: "category", inverse: true, data: heap.rows, axisLine: { show: false }, axisLabel: { fontFamily: MONO, fontSize: 11, interval: 0 } },
      series: [rectangles([...pieces(heap.start, heap.end - heap.start, { fill: FILLS.free }), ...bands], 0.9), painted(outlines, 3)],
      spots: [...marked, ...spots],
    };
  }

  /** Choosing a bin also moves the map to the last moment by its end. */
  function payloadChart() {
    const chart = binnedChart("Live bytes", [{ name: "at the peak", values: heap.payload, fill: hue(0) }], size);
    const marker = painted((api) => {
      const [x] = api.coord([moment()[1], 0]);
      return [{ type: "line", shape: { x1: x, x2: x, y1: 0, y2: api.getHeight() }, style: { stroke: colour("ink"), lineWidth: 1.5 } }];
    }, 3);
    const choose = (cycles) => () => {
      events.refine({ cycles });
      moveTo(heap.moments.findLastIndex(([, cycle]) => cycle <= cycles[1]));
    };
    return {
      ...chart, height: 110, series: [...chart.series, marker], legend: [["the moment of the map", colour("ink")]],
      spots: chart.spots.map((spot) => ({ ...spot, choose: choose(spot.x) })),
    };
  }

  /** Open the chosen heap at one of its changes: by default its first trouble, or else its peak. */
  function open(wanted) {
    heap = data.heaps[heapMenu.value];
    const payloads = heap.moments.map(([, , payload]) => payload), trouble = wanted ?? (heap.marks[0] ?? heap.failure)?.change;
    slider.max = heap.moments.length - 1;
    moveTo(trouble === undefined ? payloads.lastIndexOf(largest(payloads)) : heap.moments.findIndex(([now]) => now === trouble));
  }

  function moveTo(index) {
    slider.value = index;
    const [now, cycle, payload, nCells] = moment();
    slider.ariaValueText = `After change ${exact(now)} of ${exact(heap.changes)}, at cycle ${exact(cycle)}: `
      + `${size(payload)} live in ${counted(nCells, "cell")}.`;
    byId("heap-state").replaceChildren(slider.ariaValueText, now === heap.failure?.change ? failure(heap.failure) : "");
    byId("heap-findings").replaceChildren(...marksNow().map((mark) => {
      const copy = findingOf(mark).cloneNode(true);
      copy.removeAttribute("id");
      copy.querySelector("[data-mark]").remove();
      return copy;
    }));
    for (const chart of charts) chart.draw();
  }

  function failure({ request, cycle, free, largest: most }) {
    const room = free === undefined ? "" : `, with ${exact(free)} free and at most ${exact(most)} together`;
    return el("span", { className: "bad" }, ` At cycle ${exact(cycle)} a request for ${exact(request)} bytes failed${room}.`);
  }

  function setPlaying(playing) {
    clearInterval(timer);
    timer = playing && setInterval(() => {
      moveTo(+slider.value + Math.ceil(heap.moments.length / 150));
      if (slider.value === slider.max) setPlaying(false);
    }, clamp(6000 / heap.moments.length, 80, 500));
    play.textContent = playing ? "Pause" : "Play";
  }

  play.onclick = () => {
    if (!timer && slider.value === slider.max) moveTo(0);
    setPlaying(!timer);
  };
  slider.oninput = () => moveTo(slider.value);
  for (const button of document.querySelectorAll("[data-mark]")) {
    const markIn = ({ marks }) => marks.find((mark) => mark.seq === +button.dataset.mark);
    button.onclick = () => {
      heapMenu.value = data.heaps.findIndex(markIn);
      open(markIn(data.heaps[heapMenu.value]).change);
      byId("heap").scrollIntoView();
      slider.focus({ preventScroll: true });
    };
  }
  open();
  charts = [new TimeChart(byId("payload-chart"), payloadChart), new Chart(byId("heap-chart"), mapChart)];
}

if (byId("heap")) showHeaps();
