// The player's pictures of an access: its address, its way, the TLBs, page table, frames and caches.
// A picture takes a step and the one shown before it, and gives boxes. Their sizes do not vary from
// step to step, so that nothing jumps about on a projector.
"use strict";

const MOST_LINES = 8;
const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");
const pane = (name, title, remark, ...content) =>
  el("div", { className: `pane ${name}` }, el("h3", {}, title, " ", el("small", {}, remark)), ...content);

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** The block of `n` items that has the one at `index`. */
function blockOf(items, index, n) {
  const start = clamp(Math.floor(Math.max(index, 0) / n) * n, 0, Math.max(items.length - n, 0));
  return items.slice(start, start + n);
}

const more = (n, noun) => el("p", { className: "more" }, n > 0 ? `and ${counted(n, `more ${noun}`)}` : "");

/**
 * A table of exactly `height` rows. `cells(row)` gives a row's text by column; `was(row)` gives the
 * row as it was, or null if it is new.
 */
function ledger(titles, rows, height, { cells, was, concerns, faint = () => false }) {
  const line = (row) => {
    const now = cells(row), old = was(row) && cells(was(row));
    return el("tr", { className: classes({ concerned: concerns(row), faint: faint(row) }) },
      ...now.map((text, i) => el("td", { className: classes({ changed: !old || old[i] !== text }) }, text ?? "")));
  };
  const blank = () => el("tr", {}, ...titles.map(() => el("td", {}, "\xa0")));
  return el("table", {}, el("tr", {}, ...titles.map((title) => el("th", {}, title))),
    ...rows.map(line), ...Array.from({ length: height - rows.length }, blank));
}

const isOfPage = (step, row) => row.process === step.view.process && row.page !== null
  && spans(BigInt(row.page) * BigInt(data.page_size), row.size ?? data.page_size, step.address);
const isLower = ({ level }) => /^l[23]/.test(level);
const ownLevels = (step, key) => step[key].filter(({ core }) => core === null || core === step.view.core);

/** The levels that an access would try, in order. */
function levelsFor(step, key, fetchOnly, dataOnly) {
  const levels = ownLevels(step, key), fetches = step.access?.access === "fetch" && levels.some(({ level }) => level === fetchOnly);
  return levels.filter(({ level }) => level !== (fetches ? dataOnly : fetchOnly));
}

/** Each place on an access's way, with what happened there. Those not yet reached have nothing. */
function stations(step) {
  const { access, event } = step, walk = access?.walks?.[0];
  const fault = access?.way.find((each) => each.event.endsWith("fault")), waited = (access?.parts.fault ?? 0) + (access?.parts.io_wait ?? 0);
  const tlbs = levelsFor(step, "tlb_levels", "itlb", "tlb"), caches = levelsFor(step, "cache_levels", "l1i", "l1d");
  const served = caches.findIndex(({ level }) => level === access?.served_by), cost = (n) => counted(n ?? 0, "cycle");
  const HIT = ["good", "hit"], MISS = ["warn", "miss"], reaches = access?.physical !== undefined;
  const latency = cost(access?.latency ?? access?.parts.memory);
  const all = [
    ...tlbs.map(({ level }, i) => [level, levelName(level), i ? access?.miss && (walk ? MISS : HIT) : access?.miss ? MISS : HIT]),
    ["walk", "Page table", walk && [walk.valid ? "good" : "warn", walk.valid ? "valid" : "invalid", `${counted(walk.reads.length, "read")}, ${cost(access.parts.walk)}`]],
    ["page", "Kernel", access?.failed ? ["bad", "panic"] : (fault || waited > 0) && ["bad", fault?.event === "page.soft_fault" ? "soft fault" : "page fault", cost(waited)]],
    ...caches.map(({ level }, i) => [level, levelName(level), reaches && (served < 0 || i < served ? MISS : i === served && [...HIT, latency])]),
    ["memory", "Memory", reaches && served < 0 && ["good", access.physical, latency]],
  ];
  // A walk may miss in a cache, before the access itself has come that far.
  const inWalk = event.event.endsWith(".miss") && event.page === undefined && walk?.reads.some((at) => spans(event.physical, caches[0].line, at));
  const now = event.event === "access" ? "memory" : inWalk ? "walk" : event.event.endsWith(".miss") ? event.event.split(".")[0] : "page";
  const reached = access ? all.findIndex(([name]) => name === now) : -1;
  return all.map(([name, title, outcome], i) => ({ name, title, outcome: i <= reached && outcome, reached: i <= reached }));
}

/** An address cut into fields, each `[name, how many values it can take, colour]`, lowest last. */
function fieldRow(title, address, fields) {
  let rest = BigInt(address ?? 0);
  const cells = fields.filter(([name, count]) => count > 1 || name === "tag").toReversed().map(([name, count, kind], i, listed) => {
    const n = BigInt(Math.max(Math.ceil(count), 1)), bits = Math.log2(count), value = i === listed.length - 1 ? rest : rest % n;
    const binary = Number.isInteger(bits) && bits > 0 && bits <= 22 ? value.toString(2).padStart(bits, "0") : counted(Math.max(Math.ceil(bits), 0), "bit");
    rest /= n;
    const decimal = name === "set" || name === "frame";
    return el("span", { className: `field ${kind}`, style: `flex-grow: ${Math.max(bits, 1)}` },
      el("code", { className: classes({ unknown: !address }) }, address ? binary : binary.replace(/^0+$/, (zeros) => "·".repeat(zeros.length))),
      el("span", {}, name, " ", el("b", {}, address ? (decimal ? String(value) : inHex(value)) : "")));
  });
  return el("div", { className: "split" }, el("span", {}, title), el("div", {}, ...cells.toReversed()));
}

function drawAccess(step) {
  const { access } = step, way = stations(step), { index_bits: indexBits, physical_bits: physicalBits } = data.player;
  const nBytes = 2 ** sum(indexBits) * data.page_size, pageSize = access?.page_size ?? data.page_size;
  const levels = indexBits.map((bits, i) => [indexBits.length > 1 ? `level ${i + 1}` : "page", 2 ** bits, "upper"]);
  const [tlb] = levelsFor(step, "tlb_levels", "itlb", "tlb"), [cache] = levelsFor(step, "cache_levels", "l1i", "l1d");
  const physical = way[way.findIndex(({ name }) => name === "page") + 1].reached ? access.physical : undefined;
  const indexed = (total, sets, unit) => [["tag", total / sets / unit, "tag"], ["set", sets, "index"], ["offset", unit, "offset"]];
  const named = (title, address) => el("span", {}, title, " ", el("b", {}, address ?? ""));
  const virtualRows = [
    fieldRow(named("Virtual address", access?.address), access?.address, [...levels, ["offset", data.page_size, "offset"]]),
    fieldRow(`as the ${levelName(tlb.level)} splits it`, access?.address, indexed(nBytes, tlb.sets, pageSize)),
  ];
  const physicalRows = [
    fieldRow(named("Physical address", physical), physical, [["frame", 2 ** physicalBits / data.page_size, "upper"], ["offset", data.page_size, "offset"]]),
  ];
  if (cache) {
    const [rows, address, total] = cache.index === "virtual" ? [virtualRows, access?.address, nBytes] : [physicalRows, physical, 2 ** physicalBits];
    rows.push(fieldRow(`as ${levelName(cache.level)} splits it`, address, indexed(total, cache.sets, cache.line)));
  }
  const splits = el("div", { className: "splits" }, el("div", {}, ...virtualRows), el("div", {}, ...physicalRows));
  const stop = ({ title, outcome }) => el("li", { className: outcome ? outcome[0] : "passed" },
    el("span", {}, title), el("b", {}, outcome?.[1] ?? "\xa0"), el("small", {}, outcome?.[2] ?? "\xa0"));
  return [el("div", { className: "pane access", style: `flex-basis: ${Math.max(42, 7.2 * way.length)}em` }, splits, el("ol", { className: "way" }, ...way.map(stop)))];
}

/**
 * A picture of TLBs or caches. Of a large one it has only the sets that the stretch uses.
 * It draws either the first levels or the `lower` ones.
 */
function setsPicture(key, levelsKey, { text, identity, setOf, concerns, order }) {
  const placed = (rows, { core, level }) => {
    const own = rows.filter((row) => row.core === core && row.level === level), counts = {};
    return new Map(own.map((row) => [`${row.set} ${row.way ?? (counts[row.set] = (counts[row.set] ?? -1) + 1)}`, row]));
  };
  const used = new Map((film[0]?.[levelsKey] ?? []).map((level) => {
    const places = distinct(versions(key).flatMap((rows) => [...placed(rows, level).keys()])).map((place) => place.split(" ").map(Number));
    if (places.length && level.sets * Math.ceil(level.ways / 4) <= MOST_LINES) {
      for (let slot = 0; slot < level.sets * level.ways; slot++) places.push([Math.floor(slot / level.ways), slot % level.ways]);
    }
    const lines = distinct(places.map(([set, way]) => set * level.ways + way - way % 4)).sort((a, b) => a - b);
    return [level, lines.map((slot) => [Math.floor(slot / level.ways), slot % level.ways])];
  }));

  // Two cores are drawn side by side. Of more, just the event's is drawn.
  const drawn = (step) => (step[levelsKey].some(({ core }) => core > 1) ? ownLevels(step, levelsKey) : step[levelsKey]);

  const longest = largest([5, ...versions(key).map((rows) => largest(rows.map((row) => text(row).length)))]);

  return (step, before, lower) => drawn(step).filter((level) => used.get(level).length && isLower(level) === lower).map((level) => {
    const now = placed(step[key], level), old = placed(before[key], level), lines = used.get(level);
    const same = (rows, row) => [...rows.values()].find((each) => identity(each) === identity(row));
    // Of a large table the step has only some sets, and the first and last of those in part.
    const isKnown = (state, rows, set) => !state.omitted[key] || rows.size < 64
      || (set > [...rows.values()][0].set && set < [...rows.values()].at(-1).set);
    const wanted = setOf(step, level), held = [...now].find(([, row]) => concerns(step, row, level))?.[0].split(" ")[1] ?? 0;
    const index = lines.findIndex(([set, way]) => set > wanted || (set === wanted && way + 4 > held));
    const looksHere = step.access && ownLevels(step, levelsKey).includes(level) && stations(step).find(({ name }) => name === level.level)?.outcome;
    const slot = (set, way) => {
      const row = now.get(`${set} ${way}`), gone = old.get(`${set} ${way}`);
      if (!row && !isKnown(step, now, set)) return el("td", { className: "faint" }, "…");
      if (!row) return gone && !same(now, gone) ? el("td", { className: "changed" }, el("s", {}, text(gone))) : el("td", { className: "faint" }, "–");
      const was = same(old, row), changed = was ? was.dirty !== row.dirty : isKnown(before, old, set);
      return el("td", { className: classes({ changed, found: looksHere && concerns(step, row, level) }) }, text(row));
    };
    const width = Math.min(level.ways, 4), range = (n) => [...Array(n).keys()], shown = blockOf(lines, index < 0 ? lines.length : index, MOST_LINES);
    const table = el("table", { className: "sets" },
      el("tr", {}, el("th", {}, "set"), el("th", { colSpan: width }, order(level))),
      ...shown.map(([set, first], i) => el("tr", { className: classes({ concerned: looksHere && set === wanted }) },
        el("th", {}, i && shown[i - 1][0] === set ? "" : set), ...range(width).map((n) => (first + n < level.ways ? slot(set, first + n) : el("td", {}))))));
    const whose = level.core !== null && step[levelsKey].some(({ core }) => core) ? ` of core ${level.core}` : "";
    const box = pane(key, levelName(level.level) + whose, `${counted(level.sets, "set")} of ${counted(level.ways, "way")}`, table,
      el("p", { className: "more" }, key === "caches" ? "* is dirty" : ""));
    box.style.flexBasis = `${Math.max(12, 4.4 + width * (0.55 * longest + 0.7))}em`;
    return box;
  });
}

const severalProcesses = distinct(versions("pages").flatMap((rows) => rows.map((row) => row.process))).length > 1;
const pageName = (row) => (row.page === null ? "no page" : (severalProcesses ? `${row.process} ` : "") + row.page);

const drawTlbs = setsPicture("tlb", "tlb_levels", {
  text: (row) => `${pageName(row)} → ${row.frame}`,
  identity: (row) => `${row.process} ${row.page} ${row.frame}`,
  setOf: ({ view, access }, { sets }) => Number(BigInt(view.address ?? 0) / BigInt(access?.page_size ?? data.page_size) % BigInt(sets)),
  concerns: isOfPage,
  order: () => "page → frame",
});

const cacheAddress = (view, level) => (level.index === "virtual" ? view.address : view.physical);
const drawCaches = setsPicture("caches", "cache_levels", {
  text: (row) => row.tag + (row.dirty ? "*" : ""),
  identity: (row) => row.address,
  setOf: ({ view }, level) => Number(BigInt(cacheAddress(view, level) ?? 0) / BigInt(level.line) % BigInt(level.sets)),
  concerns: ({ view }, row, level) => spans(row.address, level.line, cacheAddress(view, level)),
  order: (level) => (level.ways > 1 && level.oldest_first ? "tags, oldest first" : "tag"),
});

const heightOf = (key) => clamp(largest(versions(key).map((rows) => rows.length)), 1, MOST_LINES);
const tableHeight = heightOf("pages"), framesHeight = heightOf("frames");

function drawPages(step, before) {
  const { process, address } = step.view, rows = step.pages.filter((row) => row.process === process);
  const shown = blockOf(rows, rows.findLastIndex((row) => BigInt(row.page) <= pageOf(address ?? 0)), tableHeight);
  const table = ledger(["page", "valid", "frame", "R", "D", "rights", ""], shown, tableHeight, {
    cells: (row) => [row.page, +row.valid, row.frame ?? "–", +row.referenced, +row.dirty, row.protection,
      row.where !== "in memory" ? row.where : row.copy_on_write ? "copy on write" : row.size > data.page_size ? size(row.size) : ""],
    was: (row) => before.pages.find((old) => old.process === process && old.page === row.page) ?? (before.omitted.pages ? row : null),
    concerns: (row) => isOfPage(step, row),
    faint: (row) => !row.valid,
  });
  return [pane("pages", `Page table${severalProcesses && process ? ` of ${process}` : ""}`, "R referenced, D dirty", table,
    more(rows.length - shown.length + (step.omitted.pages ?? 0), "page"))];
}

const counterNames = distinct(versions("frames").flatMap((rows) => rows.flatMap((row) => Object.keys(row.counters))));
const fitsClockFace = film.some(({ policy }) => policy?.hands.hand !== undefined)
  && versions("frames").every((rows) => rows.length <= 8 && rows.every((row) => row.pageable));

function drawFrames(step, before) {
  const { frames, policy } = step, was = (row) => before.frames.find((old) => old.frame === row.frame);
  const remark = policy ? `${policy.name}; ${fitsClockFace ? "frame: page" : policy.order}` : "none is ever evicted";
  if (fitsClockFace) return [pane("frames", "Frames", remark, clockFace(step, before, was))];
  const hands = (state, row) => Object.keys(state.policy?.hands ?? {}).filter((name) => state.policy.hands[name] === row.frame).map((name) => `← ${name}`).join(" ");
  const shown = frames.slice(0, framesHeight);
  const table = ledger(["frame", "page", "R", "D", ...counterNames, ""], shown.map((row) => ({ ...row, hands: hands(step, row) })), framesHeight, {
    cells: (row) => [row.frame, pageName(row), +row.referenced, +row.dirty, ...counterNames.map((name) => row.counters[name]), row.hands],
    was: (row) => (was(row) ? { ...was(row), hands: row.hands && hands(before, row) } : before.omitted.frames ? row : null),
    concerns: (row) => isOfPage(step, row),
  });
  return [pane("frames", "Frames", remark, table, more(frames.length - shown.length + (step.omitted.frames ?? 0), "frame"))];
}

/** The frames in a ring, which the hands go round clockwise. */
function clockFace(step, before, was) {
  const first = step.frames.findIndex((row) => row.frame === smallest(step.frames.map(({ frame }) => frame)));
  const ring = [...step.frames.slice(first), ...step.frames.slice(0, first)], nPlaces = Math.max(framesHeight, ring.length);
  const [rx, ry] = nPlaces <= 4 ? [98, 68] : nPlaces <= 6 ? [120, 90] : [150, 102];
  const at = (i, share = 1) => [Math.sin(2 * Math.PI * i / nPlaces) * rx * share, -Math.cos(2 * Math.PI * i / nPlaces) * ry * share];
  const frame = (row, i) => {
    const bits = (each) => [`R=${+each.referenced}`, `D=${+each.dirty}`, ...Object.values(each.counters)].join(" ");
    const old = row && was(row), changed = row && (!old || old.page !== row.page || bits(old) !== bits(row));
    return svg("g", { transform: `translate(${at(i)})`, class: classes({ frame: true, changed, concerned: row && isOfPage(step, row), empty: !row }) },
      svg("rect", { x: -52, y: -22, width: 104, height: 44, rx: 8 }),
      ...(row ? [fitted(`${row.frame}: ${pageName(row)}`, -3, 16, 98, "name"), fitted(bits(row), 16, 16, 98)] : []));
  };
  const hand = ([name, to]) => {
    const [x, y] = at(ring.findIndex((row) => row.frame === to), nPlaces <= 4 ? 0.45 : 0.55), moved = before.policy.hands[name] !== to;
    return svg("g", { class: classes({ hand: true, fast: name !== "hand", moved }), role: "img", "aria-label": `${name} at frame ${to}` }, ...arrow([0, 0], [x / 2, y / 2], [x, y], 11));
  };
  return svg("svg", { viewBox: `${-rx - 55} ${-ry - 25} ${2 * rx + 110} ${2 * ry + 50}`, class: "clock" }, svg("ellipse", { rx, ry }),
    ...Array.from({ length: nPlaces }, (_, i) => frame(ring[i], i)), ...Object.entries(step.policy.hands).map(hand), svg("circle", { r: 5 }));
}

/** Centred text, made smaller if it would be wider than `width`. */
const fitted = (text, y, fontSize, width, name = "") =>
  svg("text", { y, class: name, "font-size": Math.min(fontSize, width / 0.62 / Math.max(text.length, 1)) }, text);

/** A curve that bends towards `via`, and its head. */
function arrow(from, via, to, length = 9) {
  const angle = Math.atan2(to[1] - via[1], to[0] - via[0]);
  const back = (turn, share = 1) => [to[0] - share * length * Math.cos(angle + turn), to[1] - share * length * Math.sin(angle + turn)];
  return [svg("path", { d: `M${from} Q${via} ${back(0, 0.8)}` }), svg("polygon", { points: `${to} ${back(0.45)} ${back(-0.45)}` })];
}
