// The heap map: bytes run left to right, and wrap into rows as in a hex dump.
"use strict";

function showHeaps() {
  const GUTTER = 128, RIGHT = 24, ROW = 17;
  const FILLS = {
    payload: dark ? hue(0) : "#6fa3ec", header: dark ? "#b9d3ff" : "#1d3b78", padding: hue(1),
    free: colour("rule"), newest: hue(2),
  };
  const canvas = byId("heap-canvas"), slider = byId("heap-time"), play = byId("heap-play");
  const choice = menu(document.querySelector("#heap .controls"), "Heap", data.heaps.map((each) => each.name), open);
  let heap, rowBytes, failedAt, chart, timer;

  const frame = () => heap.frames[slider.value];
  const address = (offset) => `0x${(BigInt(heap.rows[Math.floor(offset / rowBytes)]) + BigInt(offset % rowBytes)).toString(16)}`;
  const liveCells = ([call]) => heap.cells.filter(([, , , , born, died]) => born <= call && call < died);
  const scale = () => (canvas.clientWidth - GUTTER - RIGHT) / rowBytes;

  function open() {
    heap = data.heaps[choice.value];
    rowBytes = heap.row_bytes;
    const payloads = heap.frames.map(([, , payload]) => payload);
    slider.max = heap.frames.length - 1;
    failedAt = heap.failure ? heap.frames.findLastIndex(([call]) => call <= heap.failure.call) : -1;
    slider.value = failedAt >= 0 ? failedAt : payloads.lastIndexOf(largest(payloads));
    const key = heap.cells ? ["payload", "header", "padding", "newest", "free"] : ["payload", "free"];
    const titles = { newest: "just placed", payload: heap.cells ? "payload" : `in use, in blocks of ${size(heap.bucket)}` };
    byId("heap-key").replaceChildren(...key.flatMap((name) => [swatch(FILLS[name]), titles[name] ?? name]));
    chart = draw(byId("payload-chart"), 110, {
      title: { text: "Live bytes", top: "middle" },
      grid: { ...TIME_GRID, top: 10, bottom: 8 },
      xAxis: { show: false, min: 0, max: Math.max(1, heap.frames.length - 1) },
      yAxis: { axisLabel: { formatter: size }, ...byteTicks(largest(payloads)) },
      series: {
        type: "line", step: "end", symbol: "none", silent: true, lineStyle: { width: 1.5 }, areaStyle: { opacity: 0.15 },
        data: payloads.map((payload, i) => [i, payload]),
      },
    });
    paint();
  }

  function paint() {
    const [call, cycle, payload, nCells] = frame();
    byId("heap-state").textContent = `After change ${exact(call)} of ${exact(heap.calls)}, at cycle ${exact(cycle)}: `
      + `${size(payload)} live in ${exact(nCells)} ${nCells === 1 ? "cell" : "cells"}`;
    if (+slider.value === failedAt) {
      const { request, cycle: when, free, largest: most } = heap.failure;
      const room = free === undefined ? "" : `, with ${exact(free)} free and at most ${exact(most)} together`;
      byId("heap-state").append(el("span", { className: "bad" }, `. At cycle ${exact(when)} a request for ${exact(request)} bytes failed${room}.`));
    }
    const marker = { symbol: "none", label: { show: false }, lineStyle: { color: colour("ink"), type: "solid" } };
    chart.setOption({ series: { markLine: { ...marker, data: [{ xAxis: +slider.value }] } } });
    const nRows = heap.rows.length;
    canvas.style.height = `${nRows * ROW}px`;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = nRows * ROW * devicePixelRatio;
    const pen = canvas.getContext("2d"), perByte = scale();
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `11px ${colour("mono")}`, textAlign: "right", fillStyle: colour("soft") });
    for (let row = 0; row < nRows; row++) pen.fillText(address(row * rowBytes), GUTTER - 8, row * ROW + 12);
    const band = (start, length, fill, least = 0) => {
      pen.fillStyle = fill;
      for (const end = Math.min(start + length, heap.end); start < end;) {
        const row = Math.floor(start / rowBytes), stop = Math.min(end, (row + 1) * rowBytes);
        pen.fillRect(GUTTER + (start % rowBytes) * perByte, row * ROW, Math.max((stop - start) * perByte, least), ROW - 2);
        start = stop;
      }
    };
    band(heap.start, heap.end, FILLS.free);
    if (heap.cells) {
      for (const [start, header, request, padding, born] of liveCells(frame())) {
        band(start + header, request, born === call ? FILLS.newest : FILLS.payload);
        band(start + header + request, padding, FILLS.padding);
        band(start, header, FILLS.header, request * perByte > 6 ? 1 : 0);
      }
    } else {
      for (const { 0: run, index } of heap.raster[slider.value].matchAll(/([1-9])\1*/g)) {
        pen.globalAlpha = run[0] / 9;
        band(index * heap.bucket, run.length * heap.bucket, FILLS.payload);
      }
    }
  }

  function cellAt({ offsetX, offsetY }) {
    const column = (offsetX - GUTTER) / scale(), offset = Math.floor(offsetY / ROW) * rowBytes + column;
    if (!heap.cells || column < 0 || column >= rowBytes) return undefined;
    return liveCells(frame()).find(([start, ...parts]) => start <= offset && offset < start + sum(parts.slice(0, 3)));
  }

  function setPlaying(playing) {
    clearInterval(timer);
    timer = playing && setInterval(() => {
      slider.stepUp(Math.ceil(heap.frames.length / 300));
      paint();
      if (slider.value === slider.max) setPlaying(false);
    }, Math.max(40, Math.min(500, 6000 / heap.frames.length)));
    play.textContent = playing ? "Pause" : "Play";
  }

  canvas.onmousemove = (event) => {
    const cell = cellAt(event);
    const [start, header, request, , , , line] = cell ?? [];
    canvas.style.cursor = line ? "pointer" : "";
    byId("heap-cell").textContent = cell ? `${address(start + header)}: ${exact(request)} bytes${line ? `, from line ${line}` : ""}` : "";
  };
  canvas.onclick = (event) => cellAt(event)?.[6] && browser.showLine(cellAt(event)[6]);
  play.onclick = () => {
    if (!timer && slider.value === slider.max) slider.value = 0;
    setPlaying(!timer);
  };
  slider.oninput = paint;
  addEventListener("resize", paint);
  open();
}

if (byId("heap")) showHeaps();
