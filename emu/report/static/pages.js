// Which pages were used when, and which were used most.
"use strict";

const PAGE_COUNTS = { access: "accesses", "tlb.miss": "TLB misses", "page.fault": "page faults" };

function showHeatMap() {
  const kinds = Object.keys(PAGE_COUNTS).filter((kind) => data.heat.some((map) => kind in map.counts));
  const controls = document.querySelector("#pages > .controls");
  const processMenu = menu(controls, "Process", data.heat.map((map) => map.process), () => chart.draw());
  const countMenu = menu(controls, "Count", kinds.map((kind) => PAGE_COUNTS[kind]), () => chart.draw());
  const chart = new TimeChart(byId("heat-chart"), () => {
    const { process, rows, counts } = data.heat[processMenu.value], kind = kinds[countMenu.value];
    const most = Math.max(2, largest((counts[kind] ?? []).flat()));
    const spot = (n, i, y) => ({
      x: binCycles(i), y, fill: shade(Math.log(n) / Math.log(most)),
      tip: () => tip(binTitle(i), [["addresses", rows[y].join(" to ")], [PAGE_COUNTS[kind], exact(n)]]),
      choose: () => events.show({ kind, cycles: binCycles(i), addresses: { process, from: rows[y][0], to: rows[y][1] } }),
    });
    const spots = (counts[kind] ?? []).flatMap((bins, y) => bins.flatMap((n, i) => (n ? [spot(n, i, y)] : [])));
    return {
      title: `${process}: ${PAGE_COUNTS[kind]} by address`, height: 24 + Math.min(rows.length * 18, 320),
      legend: shadeLegend((share) => exact(Math.round(most ** share))),
      yAxis: {
        type: "category", data: rows.map(([first]) => first),
        axisLabel: { fontFamily: MONO, fontSize: 11, interval: Math.floor(rows.length / 18) },
      },
      series: rectangles(spots), spots,
    };
  });
}

function showRanking() {
  const hex = (n) => `0x${n.toString(16)}`;
  const pages = data.pages.rows.map(([process, page, ...counts]) => {
    const start = BigInt(page) * BigInt(data.page_size);
    return { process, page, counts, from: hex(start), to: hex(start + BigInt(data.page_size - 1)) };
  });
  new Table(byId("page-table"), [
    { title: "process", value: (page) => page.process },
    { title: "page", number: true, value: (page) => page.page, order: (page) => Number(page.page) },
    { title: "address", number: true, value: (page) => page.from, order: (page) => Number(page.page) },
    ...["accesses", "misses", "faults"].map((title, i) => numberColumn(title, (page) => page.counts[i], exact, { descending: true })),
  ], pages, {
    name: "pages", sortBy: "accesses", nKeys: 2, atOnce: 100,
    choose: ({ process, from, to }) => events.show({ addresses: { process, from, to } }),
  });
}

if (byId("pages")) {
  showHeatMap();
  showRanking();
}
