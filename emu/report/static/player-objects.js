// The player's picture of the object graph.
"use strict";

const MOST_OBJECTS = 64, MOST_DEPTH = 6, MOST_ROOMY_ROWS = 6;
// A small graph grows to the right, with every label. A large one grows downwards, with few.
const ROOMY = { width: 104, height: 46, margins: [200, 44, 110, 44], at: (depth, row) => [176 * depth, 78 * row] };
const DENSE = { width: 34, height: 28, margins: [34, 62, 34, 24], at: (depth, row) => [50 * row, 56 * depth] };

/** The trees that the variables, or else garbage, lead into. Each object gets a depth and a row. */
function forest(objects) {
  const byAddress = new Map(objects.toSorted((a, b) => b.freed - a.freed).map((obj) => [obj.address, obj]));
  const targets = (obj) => Object.values(obj.edges).map((address) => byAddress.get(address)).filter(Boolean);
  const children = new Map(), roots = [], places = new Map(), pointedAt = new Set(objects.flatMap(targets));
  const grow = (reached) => {
    for (const root of reached) children.set(root, []);
    roots.push(...reached);
    for (const holder of reached) {
      for (const child of targets(holder)) {
        if (children.has(child)) continue;
        children.set(child, []).get(holder).push(child);
        reached.push(child);
      }
    }
  };
  grow(objects.filter((obj) => obj.variables.length));
  for (const obj of objects.toSorted((a, b) => pointedAt.has(a) - pointedAt.has(b))) if (!children.has(obj)) grow([obj]);
  let nRows = 0;
  const place = (obj, depth) => {
    const wraps = depth === MOST_DEPTH, own = wraps || !children.get(obj).length ? nRows++ : null;
    const rows = children.get(obj).map((child) => place(child, wraps ? 1 : depth + 1)), row = own ?? (rows[0] + rows.at(-1)) / 2;
    places.set(obj, [depth, row]);
    return row;
  };
  for (const root of roots.sort((a, b) => a.line - b.line)) place(root, 0);
  return { places, byAddress, children, nRows, depth: largest([0, ...[...places.values()].map(([depth]) => depth)]) };
}

// The picture keeps one scale for as long as the graph is small.
const usualGraph = (() => {
  const all = versions("objects").map((objects) => forest(objects.slice(0, MOST_OBJECTS)));
  return { depth: clamp(largest(all.map(({ depth }) => depth)), 1, 3), nRows: clamp(largest(all.map(({ nRows }) => nRows)), 2, 4) };
})();

/** Where a line from an object's middle towards a point leaves its box. */
function onBorder({ width, height }, [x, y], [towardsX, towardsY]) {
  const [dx, dy] = [towardsX - x, towardsY - y], share = Math.min((width / 2 + 3) / Math.abs(dx), (height / 2 + 3) / Math.abs(dy));
  return [x + dx * share, y + dy * share];
}

function drawEdge(style, field, from, to, bend, flags) {
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]], length = Math.hypot(dx, dy), { width, height } = style;
  const beside = (x, y) => [from[0] + width * x, from[1] + height * y], by = bend * width / length;
  const via = length ? [from[0] + dx / 2 + by * dy, from[1] + dy / 2 - by * dx] : beside(1.2, 0.5);
  const [start, end] = length ? [onBorder(style, from, via), onBorder(style, to, via)] : [beside(0.52, 0), beside(0.52, 0.45)];
  const [x, y] = [0, 1].map((axis) => (start[axis] + 2 * via[axis] + end[axis]) / 4), upright = !dx;
  const label = svg("g", { transform: `translate(${x + (upright ? (dy < 0 ? -34 : 34) : 0)},${y})` }, fitted(field, upright ? 4 : -7, 14, 62));
  return svg("g", { class: classes({ edge: true, ...flags }) }, ...arrow(start, via, end), style === ROOMY ? label : "");
}

function drawVariables(style, variables, changed) {
  const all = shortNames(variables), most = style === ROOMY ? 3 : 1, names = all.slice(0, most);
  const label = (name, i) => fitted(name + (i === most - 1 && all.length > most ? "…" : ""), 6 + 19 * (i - (names.length - 1) / 2), 19, style === ROOMY ? 88 : 48, "held");
  const [at, from, to] = style === ROOMY ? [[-108, 0], [-102, 0], [-56, 0]] : [[0, -48], [0, -38], [0, -17]];
  return svg("g", { class: classes({ variable: true, changed }) },
    svg("g", { transform: `translate(${at})` }, ...names.map(label)), ...arrow(from, from, to));
}

/** `old` is the object as it was, or null if it is new. */
function drawObject(style, obj, old, concerned) {
  const { width, height } = style, status = obj.freed ? "freed" : obj.reachable ? "" : "garbage";
  const changed = !old || ["colour", "references", "freed", "reachable", "address"].some((key) => old[key] !== obj[key]);
  const label = `${obj.name ?? obj.class}: ${[obj.colour, status, counted(obj.references, "reference")].filter(Boolean).join(", ")}`;
  const count = String(obj.references), inside = style === DENSE ? [fitted(count, 5, 15, 28)] : [
    fitted(obj.class, -3, 16, 78, "name"), fitted(status || obj.address, 15, 13, 94),
    svg("g", { class: "refs", transform: `translate(${width / 2 - 4},${3 - height / 2})` }, svg("circle", { r: 10 }), fitted(count, 4.5, 13, 17)),
  ];
  return svg("g", { class: `object ${obj.colour ?? ""} ${status} ${classes({ changed, concerned })}`, role: "img", "aria-label": label },
    svg("title", {}, [`${obj.class} at ${obj.address}, from line ${obj.line}`, ...obj.variables].join("\n")),
    svg("rect", { class: "halo", x: -width / 2 - 5, y: -height / 2 - 5, width: width + 10, height: height + 10, rx: 13 }),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 9 }), ...inside,
    obj.variables.length ? drawVariables(style, obj.variables, String(old?.variables) !== String(obj.variables)) : "");
}

function drawObjects(step, before) {
  const { event, view } = step, own = step.objects.filter((obj) => obj.process === view.process);
  const { places, byAddress, children, nRows, depth } = forest(own), style = nRows > MOST_ROOMY_ROWS ? DENSE : ROOMY;
  const at = (obj) => style.at(...places.get(obj)), oldAddress = (address) => (event.event === "gc.move" && address === event.address ? event.from : address);
  const was = (obj) => before.objects.findLast((old) => old.process === obj.process && old.address === oldAddress(obj.address) && old.line === obj.line)
    ?? (before.omitted.objects ? obj : null);
  const edges = own.flatMap((obj) => Object.entries(obj.edges).flatMap(([field, to], i) => {
    const target = byAddress.get(to), first = Object.values(obj.edges).indexOf(to) === i;
    if (!target) return [];
    const bend = first && children.get(obj).includes(target) ? 0 : (places.get(obj)[0] === places.get(target)[0] ? 0.75 : 0.5) + 0.3 * !first;
    const broken = target.freed || (obj.colour === "black" && target.colour === "white" && Object.keys(target.broken).length);
    return drawEdge(style, field, at(obj), at(target), bend, { changed: ![to, oldAddress(to)].includes(was(obj)?.edges[field]), broken });
  }));
  const nodes = own.map((obj) =>
    svg("g", { transform: `translate(${at(obj)})` }, drawObject(style, obj, was(obj), !step.access && obj.address === event.address)));
  const [left, top, right, bottom] = style.margins;
  const [x, y] = style === ROOMY ? style.at(Math.max(depth, usualGraph.depth), Math.max(nRows, usualGraph.nRows) - 1) : style.at(depth, nRows - 1);
  const picture = svg("svg", {
    viewBox: `${-left} ${-top} ${left + x + right} ${top + y + bottom}`, class: classes({ graph: true, dense: style === DENSE }),
    style: `max-height: ${5 + 3.6 * usualGraph.nRows}em`,
  }, ...edges, ...nodes);
  const collecting = step.collectors.some((each) => each.collecting) ? "; a collection is under way" : "";
  return [pane("objects", "Objects", `each with its reference count${collecting}`, picture, more(step.omitted.objects ?? 0, "object"))];
}
