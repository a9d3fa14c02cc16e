// A table that filters, sorts, saves as CSV, prints whole and works by keyboard.
"use strict";

const collator = new Intl.Collator("en", { numeric: true });
const textOf = (column, item) => String(column.text?.(item) ?? column.value(item) ?? "");

/** A column of numbers. `value(item)` is null where there is none. */
function numberColumn(title, value, format = exact, more = {}) {
  return { title, value, number: true, text: (item) => (value(item) == null ? "" : format(value(item))), ...more };
}

/** A spreadsheet takes text that starts so for a formula, unless an apostrophe comes first. */
function spreadsheetCell(value, separator) {
  if (typeof value !== "string") return value ?? "";
  const text = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(value) ? `'${value}` : value;
  return /["\r\n]/.test(text) || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * A column has a `title`, and `value(item)`, which is sorted and saved. It may also have:
 *   text(item)   what is shown and searched, if not the value
 *   order(item)  what is sorted, if not the value
 *   cell(item)   a node to show, if not the text
 *   number, wrap, descending, hidden (but saved), about (the heading's tooltip)
 *
 * Options:
 *   name         of the saved file
 *   sortBy       the title of the column that is sorted at first
 *   nKeys        how many leading columns name a row; they repeat where paper splits the table
 *   choose(item) what a click or Enter on a row does
 *   atOnce       how many rows are drawn at once; the others are drawn as they scroll into view
 *   stacks       whether it avoids scrolling sideways on a wide screen too
 *   mostPrinted  by default, all
 */
class Table {
  chosen;

  constructor(box, columns, items, options) {
    Object.assign(this, { box, columns, items, nKeys: 1, atOnce: 3000, mostPrinted: Infinity }, options);
    this.sorted = columns.find((column) => column.title === this.sortBy);
    this.sign = this.sorted?.descending ? -1 : 1;
    this.search = el("input", {
      type: "search", placeholder: "Filter", ariaLabel: `Filter the ${this.name}`, hidden: items.length < 8,
      title: "Words, or a heading and a value, such as misses>100", oninput: () => this.list(),
    });
    this.count = el("span", { className: "count", ariaLive: "polite" });
    const copy = el("button", { ariaLabel: `Copy the ${this.name}`, onclick: () => this.copy(copy) }, "Copy");
    const save = () => download(this.name, "csv", new Blob([this.delimited(",")], { type: "text/csv" }));
    const csv = el("button", { ariaLabel: `Save the ${this.name} as CSV`, onclick: save }, "CSV");
    this.controls = el("div", { className: "controls" }, this.search, el("span", { className: "save" }, this.count, copy, csv));
    this.scroller = el("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel: this.name });
    this.scroller.onscroll = () => this.grow();
    this.scroller.onkeydown = (event) => this.key(event);
    this.scroller.oncopy = (event) => this.copySelection(event);
    this.paper = el("div", { className: "paper" });
    box.classList.add("table");
    box.append(this.controls, this.scroller, this.paper);
    let width;
    new ResizeObserver(() => width !== (width = box.clientWidth) && this.fit()).observe(box);
    onPrint(() => this.paper.replaceChildren(...(printing ? this.forPaper() : [])));
    this.list();
  }

  get shownColumns() {
    return this.columns.filter((column) => !column.hidden);
  }

  /** Filter and sort `items` into `listed`, and draw them from the top. */
  list() {
    const tests = this.search.value.toLowerCase().split(/\s+/).filter(Boolean).map((word) => this.test(word));
    this.listed = this.items.filter((item) => tests.every((test) => test(item)));
    const order = this.sorted?.order ?? this.sorted?.value;
    if (order) this.listed.sort((a, b) => this.compare(order(a), order(b)));
    const some = this.listed.length < this.items.length ? `${exact(this.listed.length)} of ` : "";
    this.count.textContent = this.search.hidden ? "" : some + counted(this.items.length, "row");
    this.draw(0);
    this.onlist?.();
  }

  /** A word is looked for in every column, unless it is a heading's end, `=`, `<` or `>`, and a value. */
  test(word) {
    const [, name, relation, wanted] = word.match(/^([^=<>]+)([=<>])(.+)$/) ?? [];
    const column = name && this.columns.find(({ title }) => `.${title.toLowerCase()}`.endsWith(`.${name}`));
    const shown = this.shownColumns;
    if (!column) return (item) => shown.some((each) => `${textOf(each, item)} ${each.value(item) ?? ""}`.toLowerCase().includes(word));
    const n = Number(wanted.replaceAll(",", ""));
    if (relation === "=") return (item) => column.value(item) === n || textOf(column, item).toLowerCase() === wanted;
    return (item) => column.value(item) != null && (relation === "<" ? column.value(item) < n : column.value(item) > n);
  }

  /** Blanks come last, and numbers before words, whichever way the sort goes. */
  compare(a, b) {
    const group = (value) => (value == null ? 2 : typeof value === "number" ? 0 : 1);
    return group(a) - group(b) || this.sign * (group(a) ? collator.compare(a, b) : a - b);
  }

  heading(column) {
    const sort = () => {
      this.sign = column === this.sorted ? -this.sign : column.descending ? -1 : 1;
      this.sorted = column;
      this.list();
      this.scroller.querySelector("[aria-sort] button").focus();
    };
    const ariaSort = column !== this.sorted ? null : this.sign > 0 ? "ascending" : "descending";
    const words = el("span", {}, ...column.title.split(/(?<=[.=,])(?=\D)/).flatMap((word) => [word, el("wbr")]).slice(0, -1));
    return el("th", { className: column.number ? "number" : "", title: column.about ?? "", ariaSort }, link(words, sort));
  }

  row(item, columns = this.shownColumns) {
    const cells = columns.map((column, i) => {
      const className = column.number ? "number" : column.wrap ? "wrap" : "";
      const cell = el("td", { className }, column.cell?.(item) ?? textOf(column, item));
      cell.dataset.title = column.title;
      cell.classList.toggle("key", i < this.nKeys);
      return cell;
    });
    const row = el("tr", { className: item === this.chosen ? "chosen" : "", item }, ...cells);
    if (this.choose) row.onclick = ({ target }) => target.closest("button") || this.choose(item);
    for (const button of row.querySelectorAll("button")) button.tabIndex = -1;
    return row;
  }

  /** Draw the rows around this index of `listed`. */
  draw(index) {
    this.first = this.listed.length <= this.atOnce ? 0 : Math.max(0, index - 50);
    this.end = Math.min(this.listed.length, this.first + Math.max(this.atOnce, 100));
    this.body = el("tbody", { className: this.choose ? "choosable" : "" }, ...this.rows(this.first, this.end));
    const head = el("thead", {}, el("tr", {}, ...this.shownColumns.map((column) => this.heading(column))));
    this.scroller.replaceChildren(el("table", {}, head, this.body));
    this.scroller.scrollTop = 0;
    this.fit();
  }

  rows(first, end) {
    const columns = this.shownColumns;
    return this.listed.slice(first, end).map((item) => this.row(item, columns));
  }

  /** Draw more rows, above or below, when the view nears either end of those drawn. */
  grow() {
    const { scroller } = this, { scrollTop, clientHeight, scrollHeight } = scroller;
    if (scrollTop + 2 * clientHeight > scrollHeight) {
      this.body.append(...this.rows(this.end, (this.end = Math.min(this.end + 100, this.listed.length))));
    }
    if (scrollTop < clientHeight && this.first > 0) {
      const [end, height] = [this.first, scroller.scrollHeight];
      this.first = Math.max(0, end - 100);
      this.body.prepend(...this.rows(this.first, end));
      scroller.scrollTop = scrollTop + scroller.scrollHeight - height;
    }
  }

  /** A table that is too wide stacks its cells, each with its heading: on a phone, or if it `stacks`. */
  fit() {
    this.box.classList.remove("stacked");
    this.box.classList.toggle("stacked", (this.stacks || innerWidth <= 700) && this.scroller.scrollWidth > this.scroller.clientWidth);
  }

  /** Scroll an item's row into the table's view, and give it; or undefined, if it is not listed. */
  reveal(item) {
    const index = this.listed.indexOf(item);
    if (index < 0) return undefined;
    if (index < this.first || index >= this.end) this.draw(index);
    const row = this.body.children[index - this.first], { scrollTop, clientHeight } = this.scroller;
    const inView = row.offsetTop > scrollTop + 30 && row.offsetTop + row.offsetHeight < scrollTop + clientHeight;
    if (!inView) this.scroller.scrollTop = row.offsetTop - clientHeight / 3;
    return row;
  }

  /** Highlight an item's row and reveal it. With no item, none is highlighted. */
  mark(item) {
    this.chosen = item;
    for (const row of this.body.children) row.classList.toggle("chosen", row.item === item);
    return this.reveal(item);
  }

  /** The item whose row is a third of the way down the view, where `reveal` would put it. */
  inView() {
    const y = this.scroller.scrollTop + this.scroller.clientHeight / 3;
    return [...this.body.children].find((row) => row.offsetTop + row.offsetHeight > y)?.item;
  }

  /** Give a row the keyboard. Only its links are reached by Tab, so that Tab can leave the table. */
  focus(row) {
    for (const button of this.body.querySelectorAll("[tabindex='0']")) button.tabIndex = -1;
    for (const button of row?.querySelectorAll("button") ?? []) button.tabIndex = 0;
    if (row) Object.assign(row, { tabIndex: -1 }).focus({ preventScroll: true });
  }

  key(event) {
    const row = event.target.closest("tbody tr");
    if (event.key === "Enter" && event.target === row) row.click();
    if (event.key === "a" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      getSelection().selectAllChildren(this.scroller.firstChild);
    }
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    const start = this.scroller.scrollTop ? this.listed.indexOf(this.inView()) : -1;
    const index = (row ? this.listed.indexOf(row.item) : start) + step;
    this.focus(this.reveal(this.listed[clamp(index, 0, this.listed.length - 1)]));
  }

  /** Every listed row and every column, with values in full. */
  delimited(separator) {
    const line = (values) => `${values.map((value) => spreadsheetCell(value, separator)).join(separator)}\n`;
    const lines = this.listed.map((item) => line(this.columns.map((column) => column.value(item))));
    return line(this.columns.map((column) => column.title)) + lines.join("");
  }

  async copy(button) {
    await navigator.clipboard.writeText(this.delimited("\t"));
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }

  /** A selection of all the rows that are drawn stands for the whole table. */
  copySelection(event) {
    const whole = [this.body.firstChild, this.body.lastChild].every((row) => row && getSelection().containsNode(row, true));
    if (!whole || this.body.children.length === this.listed.length) return;
    event.clipboardData.setData("text/plain", this.delimited("\t"));
    event.preventDefault();
  }

  /** As many tables as it takes for every column to fit on the paper. */
  forPaper() {
    const items = this.listed.slice(0, this.mostPrinted);
    const widthOf = (column) => {
      const longest = largest([...column.title.split(/[ .=,]/), ...items.map((item) => textOf(column, item))].map((text) => text.length));
      return 20 + 6.5 * Math.min(longest, column.wrap ? 24 : 60);
    };
    const keys = this.shownColumns.slice(0, this.nKeys), bands = [[]];
    const whole = PAPER_WIDTH - sum(keys.map(widthOf));
    let room = whole;
    for (const column of this.shownColumns.slice(this.nKeys)) {
      const width = widthOf(column);
      if (width > room && bands.at(-1).length) {
        bands.push([]);
        room = whole;
      }
      bands.at(-1).push(column);
      room -= width;
    }
    const tables = bands.map((band) => {
      const columns = [...keys, ...band], body = el("tbody");
      for (const item of items) body.append(this.row(item, columns));
      return el("table", {}, el("thead", {}, el("tr", {}, ...columns.map((column) => this.heading(column)))), body);
    });
    const rest = this.listed.length - items.length;
    return rest ? [...tables, el("p", { className: "hint" }, `… and ${exact(rest)} more rows, in the CSV.`)] : tables;
  }
}
