// The player: which step and which parts it shows, and its keys.
"use strict";

film.length && (() => {
  const section = byId("player"), stage = byId("stage"), position = byId("player-position"), seqBox = byId("player-seq");
  const has = (key) => versions(key).some((rows) => Object.keys(rows).length);
  const hasLevel = (key, lower) => versions(key).some((rows) => rows.some((row) => isLower(row) === lower));
  const drawLower = (...steps) => [...drawTlbs(...steps, true), ...drawCaches(...steps, true)];
  const hasAccesses = film.some((step) => step.access), hasObjects = has("objects"), hasCells = heapsInUse.size > 0;
  const count = (kinds) => film.filter(({ event }) => kinds.test(event.event)).length;
  // An allocator makes a dozen or so accesses of its own for each call.
  const aboutMemory = !hasObjects && count(/^access$/) > 30 * count(/^heap\.(alloc|free)$/) + count(/^(semaphore|mutex|message)\./);
  // `state` gives what must differ for a step to be a change in that part.
  const parts = [
    { title: "Scenario", draw: drawSource, exists: true, on: true, state: () => 0 },
    { title: "Address", draw: drawAccess, exists: hasAccesses, on: aboutMemory, state: (step) => step.access && step },
    { title: "TLB", draw: (...steps) => drawTlbs(...steps, false), exists: has("tlb"), on: aboutMemory, state: (step) => step.tlb },
    { title: "Page table", draw: drawPages, exists: has("pages"), on: aboutMemory, state: (step) => step.pages },
    { title: "Frames", draw: drawFrames, exists: has("frames"), on: aboutMemory && film[0].policy, state: (step) => step.frames },
    { title: "Caches", draw: (...steps) => drawCaches(...steps, false), exists: hasLevel("caches", false), on: aboutMemory, state: (step) => step.caches },
    { title: "Lower levels", draw: drawLower, exists: hasLevel("tlb", true) || hasLevel("caches", true), on: aboutMemory && has("caches") && !hasLevel("caches", false), state: (step) => step.caches },
    { title: "Objects", draw: drawObjects, exists: hasObjects, on: true, state: (step) => step.objects },
    { title: "Heap", draw: drawHeaps, exists: hasCells, on: !aboutMemory, state: (step) => step.heap },
    { title: "Threads", draw: drawThreads, exists: true, on: !aboutMemory && !film.some(({ collectors }) => collectors.length), state: ({ threads }) => threads.map((row) => [row.state, row.cleanup.length]).join() },
    { title: "Plug-ins", draw: drawPlugins, exists: has("plugins"), on: true, state: (step) => step.plugins },
  ].filter((part) => part.exists);
  const shown = () => parts.filter((part) => part.on), isPresenting = () => section.classList.contains("presenting");
  let index = Math.max(film.findIndex((step) => step.event.line), 0) * (data.player.first === 1), timer = null;

  /** What is marked as changed is what differs from step `since`. */
  function draw(at, since = at - 1) {
    const step = film[at], before = film[Math.max(since, 0)], { event } = step;
    const said = byId("said");
    said.replaceChildren(...[narrate(step, before)].flat());
    said.classList.toggle("long", said.textContent.length > 76);
    byId("moment").replaceChildren(link(`Event ${event.seq}`, () => (present(false), events.show({ seq: event.seq }))),
      ...[event.event, `cycle ${exact(event.cycle)}`, event.thread, event.line && `line ${event.line}`].filter(Boolean).map((text) => ` · ${text}`));
    byId("panes").replaceChildren(...shown().flatMap((part) => part.draw(step, before)));
  }

  function go(to, since) {
    if (stage.contains(document.activeElement)) section.focus({ preventScroll: true });
    index = clamp(to, 0, film.length - 1);
    draw(index, since);
    [position.value, seqBox.value] = [index, film[index].seq];
    position.ariaValueText = `Event ${film[index].seq}`;
    if (isPresenting()) shrinkToFit();
    if (index === film.length - 1) play(false);
  }

  /** Go to the nearest step, forwards or back, that `stops`. Changes count from the stop before it. */
  function skip(direction, stops) {
    const next = (from, by) => {
      let at = from + by;
      while (at > 0 && at < film.length - 1 && !stops(at)) at += by;
      return clamp(at, 0, film.length - 1);
    };
    const to = next(index, direction);
    go(to, next(to, -1));
  }

  const TELLING = /^(finding|print|leave|gc\.(start|end|invariant|barrier))$/;
  const isChange = (at) => TELLING.test(film[at].event.event) || shown().some(({ state }) => {
    const now = state(film[at]);
    return now !== undefined && now !== state(film[at - 1]);
  });
  const endsLine = (at) => film[at].view.line !== film[at + 1].view.line;
  const moves = {
    first: () => go(0), last: () => go(film.length - 1), back: () => go(index - 1), on: () => go(index + 1),
    change: () => skip(1, isChange), changeBack: () => skip(-1, isChange), line: () => skip(1, endsLine), lineBack: () => skip(-1, endsLine),
  };

  function play(on) {
    clearInterval(timer);
    timer = on ? setInterval(moves.change, 1200) : null;
    byId("player-play").textContent = on ? "Pause" : "Play";
  }

  function shrinkToFit() {
    let px = parseFloat(stage.style.fontSize);
    while (px > 9 && (stage.scrollHeight > stage.clientHeight || stage.scrollWidth > stage.clientWidth)) stage.style.fontSize = `${(px *= 0.96)}px`;
  }

  /** On a projector, take the largest type in which steps from all over the stretch fit. */
  function fit() {
    stage.style.fontSize = isPresenting() ? `${innerHeight / 26}px` : "";
    for (let i = 0; isPresenting() && i < 12; i++) {
      draw(Math.floor(i * film.length / 12));
      shrinkToFit();
    }
    go(index);
  }

  function present(on) {
    if (on === isPresenting()) return;
    section.classList.toggle("presenting", on);
    byId("player-present").textContent = on ? "Leave" : "Present";
    // Where the browser refuses its full screen, the player still fills the window.
    if (on) section.requestFullscreen?.().catch(() => {});
    else if (document.fullscreenElement) document.exitFullscreen();
    section.focus({ preventScroll: on });
    fit();
  }

  function toggle(part) {
    part.button.ariaPressed = part.on = !part.on;
    fit();
  }

  const KEYS = {
    "ArrowRight": moves.on, " ": moves.on, "ArrowLeft": moves.back, "Home": moves.first, "End": moves.last,
    "ArrowDown": moves.change, "PageDown": moves.change, "ArrowUp": moves.changeBack, "PageUp": moves.changeBack,
    "f": () => present(!isPresenting()), "Escape": () => present(false), "p": () => play(!timer),
    ...Object.fromEntries(parts.slice(0, 10).map((part, i) => [(i + 1) % 10, () => toggle(part)])),
  };
  section.onkeydown = (event) => {
    const { key, target } = event, byLine = event.shiftKey && { ArrowRight: moves.line, ArrowLeft: moves.lineBack }[key];
    const action = byLine || KEYS[key.length === 1 ? key.toLowerCase() : key];
    if (!action || target === seqBox || (key === " " && target.matches("button")) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  seqBox.oninput = () => seqBox.setCustomValidity("");
  seqBox.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    const at = seqBox.value.replace(/[,\s]/g, "") - data.player.first;
    seqBox.setCustomValidity(film[at] ? "" : `The player has events ${film[0].seq} to ${film.at(-1).seq}.`);
    if (!seqBox.reportValidity()) return;
    go(at);
    section.focus({ preventScroll: true });
  };
  parts.forEach((part, i) => {
    part.button = el("button", { ariaPressed: !!part.on, onclick: () => toggle(part) }, i < 10 ? el("kbd", {}, (i + 1) % 10) : "", ` ${part.title}`);
    byId("player-parts").append(part.button);
  });
  for (const button of section.querySelectorAll("[data-move]")) button.onclick = moves[button.dataset.move];
  position.oninput = () => go(+position.value);
  byId("player-play").onclick = () => play(!timer);
  byId("player-present").onclick = () => present(!isPresenting());
  section.onfullscreenchange = () => document.fullscreenElement || present(false);
  addEventListener("resize", () => isPresenting() && fit());
  go(index);
})();
