// Which function, line, allocation or region pays for each metric.
"use strict";

function showProfile() {
  const { metrics, n_usual: nUsual, totals, views } = data.profile, kinds = Object.keys(views);
  const controls = document.querySelector("#profile > .controls");
  const kindMenu = menu(controls, "Each row is a", kinds, draw);
  const metricMenu = menu(controls, "Rank by", metrics.map(({ name }) => name), draw);

  function draw() {
    const kind = kinds[kindMenu.value], chosen = Number(metricMenu.value), rows = views[kind];
    const name = { title: kind, wrap: true, value: (row) => row.name };
    name.cell = (row) => (row.line ? link(row.name, () => events.show({ line: row.line })) : row.name);
    const figures = distinct([chosen, ...metrics.keys()]).map((i) => {
      const more = { descending: true, about: metrics[i].about, hidden: i >= nUsual && i !== chosen };
      return numberColumn(metrics[i].name, (row) => row.counts[i], exact, more);
    });
    const columns = [
      name,
      ...(rows.some((row) => row.function) ? [{ title: "function", wrap: true, value: (row) => row.function }] : []),
      numberColumn("share", (row) => row.counts[chosen] / (totals[chosen] || 1), percent, { descending: true }),
      ...figures,
    ];
    const box = el("div", { id: "profile-table", className: "short" });
    byId("profile-table").replaceWith(box);
    new Table(box, columns, rows, { name: `profile by ${kind}`, sortBy: metrics[chosen].name, atOnce: 100, mostPrinted: 20 });
  }
  draw();
}

if (byId("profile")) showProfile();
