// The player's steps. Each is the machine's state just after an event, as `emu show --json` has it.
"use strict";

const film = (() => {
  const { values = [], steps = [] } = data.player, made = [];
  // Equal values are one object, so `===` tells whether a part has changed.
  for (const value of values) {
    const whole = (item) => (Array.isArray(item) ? made[item[0]] : item);
    made.push(Array.isArray(value) ? value.map(whole)
      : Object.fromEntries(Object.entries(value).map(([name, item]) => [name, whole(item)])));
  }
  const all = steps.map((index) => ({ ...made[index] }));

  // A miss or a fault is part of the access that its thread logs next.
  const ON_THE_WAY = /\.(miss|shootdown|invalidate)$|^page\.(?!unmap|protect)/, ahead = new Map();
  for (const step of all.toReversed()) {
    const { event, thread, cycle } = step.event, next = ahead.get(thread);
    if (event === "access") ahead.set(thread, (step.access = { ...step.event, way: [] }));
    else if (next && ON_THE_WAY.test(event) && cycle >= next.cycle - next.cycles) (step.access = next).way.unshift(step.event);
  }

  // An event that names no process, line or address leaves the picture where it was.
  let last = { process: null, line: null, core: 0 };
  for (const step of all) {
    const { event, access } = step, owner = event.process ?? event.thread?.split("/")[0];
    step.address = access?.address ?? event.address;
    step.view = last = {
      process: access?.thread.split("/")[0] ?? (owner && owner !== "kernel" ? owner : last.process),
      thread: event.line && event.thread && owner !== "kernel" ? event.thread : last.thread,
      line: event.line ?? step.threads.find(({ name }) => name === last.thread)?.line ?? last.line,
      core: event.core ?? 0,
      address: step.address ?? last.address,
      physical: event.physical ?? last.physical,
    };
  }
  return all;
})();

const inHex = (n) => `0x${n.toString(16)}`;
const pageOf = (address) => BigInt(address) / BigInt(data.page_size);
const spans = (start, length, address) =>
  address !== undefined && BigInt(address) >= BigInt(start) && BigInt(address) < BigInt(start) + BigInt(length);
const levelName = (level) => ({ tlb: "TLB", itlb: "Fetch TLB", l2_tlb: "L2 TLB" })[level] ?? level.replace("l", "L");

/** The distinct values that a key of the state takes. */
const versions = (key) => distinct(film.map((step) => step[key]));

/** A step's event in a sentence. */
function narrate(step, before) {
  const e = step.event, page = `page ${e.page}`, Page = e.page ? `Page ${e.page}` : "A page";
  const object = (address = e.address, state = step) =>
    state.objects.find((each) => each.address === address)?.name ?? `the ${e.class ?? "object"} at ${address}`;
  const verb = { read: "reads", write: "writes", fetch: "fetches" }[e.access];
  const FAULTS = {
    first_touch: "has never been used", swap: "was evicted", file: "is a file's, and is not in memory",
    copy_on_write: "is shared, and must be copied", write_enable: "was write-protected", huge: "gets a huge page",
  };
  const sentences = {
    "access": () => (e.failed ? `The ${e.access} of ${e.address} is not allowed.`
      : `${e.thread} ${verb} ${counted(e.size, "byte")} at ${e.address}, in ${counted(e.cycles, "cycle")}.`),
    "miss": () => `${levelName(e.event.split(".")[0])} miss: ${e.event.includes("tlb") ? `${page} is` : "the line is"} not in set ${e.set}.`,
    "page.fault": () => `Page fault: ${page} ${FAULTS[e.kind] ?? "is not mapped yet"}.`,
    "page.soft_fault": () => `Soft fault: ${page} was hidden, and is mapped again.`,
    "page.evict": () => `${Page} is evicted from frame ${e.frame}: ${e.reason}.`,
    "page.writeback": () => `${Page} is dirty, so it is written to disk.`,
    "page.in": () => `${Page} is read from disk into frame ${e.frame}.`,
    "page.hide": () => `${Page} is hidden, so that its next use will be noticed.`,
    "heap.alloc": () => `${e.class ? `A new ${e.class}` : `A cell of ${counted(e.request, "byte")}`} is allocated at ${e.address}.`,
    "heap.free": () => `The cell at ${e.address} is freed.`,
    "heap.realloc": () => `The cell at ${e.from} now has ${counted(e.request, "byte")}, at ${e.address}.`,
    "heap.fail": () => `A request for ${counted(e.request, "byte")} fails: ${e.reason}.`,
    "gc.start": () => `A ${e.kind} collection begins.`,
    "gc.shade": () => `The collector reaches ${object()}, which turns grey.`,
    "gc.scan": () => `The collector has scanned ${object()}, which turns black.`,
    "gc.barrier": () => `The barrier catches ${object()} (${e.because}).`,
    "gc.invariant": () => `The ${e.invariant} invariant breaks: ${e.holder ? `black ${object(e.holder)}` : "a root"} refers to white ${object()}`
      + (e.invariant === "weak" ? ", and nothing grey leads there." : "."),
    "gc.move": () => `The collector moves ${object()} from ${e.from} to ${e.address}.`,
    "gc.free": () => `The collector frees ${object(e.address, before)}.`,
    "gc.end": () => `The collection ends, having freed ${counted(e.freed, "object")}.`,
    "sched.switch": () => `${e.to} runs: ${e.from} ${e.waits_for ? `waits for ${e.waits_for}` : e.reason === "preempted" ? "is preempted" : `has left (${e.reason})`}.`,
    "thread.create": () => `Thread ${e.name} is created.`,
    "thread.exit": () => `${e.thread} ends${e.message ? `: ${e.message}` : ""}.`,
    "finding": () => `Finding: ${e.message}.`,
    "print": () => `${e.thread} prints “${e.text}”.`,
    "leave": () => `The step ${e.step} leaves with ${e.code}.`,
    "run.end": () => `The run ends: ${e.why}.`,
    "run.start": () => "The run begins.",
  };
  const sentence = sentences[e.event] ?? sentences[e.event.split(".")[1]];
  if (sentence) return sentence();
  // Otherwise it is the kind's meaning, in which fields are named in backquotes.
  const told = ["cause", "core"], tell = (_, name) => (told.push(name), `${name} ${e[name] ?? ""}`.trim());
  const meaning = (data.player.meanings[e.event] ?? e.event).replace(/`(.*?)`/g, tell);
  const facts = Object.entries(e).slice(5).filter(([name, value]) => typeof value !== "object" && !told.includes(name));
  return [meaning, el("small", {}, facts.map((fact) => ` ${fact.join("=")}`).join(""))];
}
