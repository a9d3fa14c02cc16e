"""Read a page as its reader does: by the text and shapes that it shows."""

import csv
import io
import re
from pathlib import Path

# Text that reaches outside its chart, and boxes whose content reaches outside them.
_CUT_OFF = """() => {
  const outside = (inner, outer) => inner.left < outer.left - 1 || inner.right > outer.right + 1
    || inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
  const labels = [...document.querySelectorAll("svg text")].filter((text) =>
    outside(text.getBoundingClientRect(), text.ownerSVGElement.getBoundingClientRect())
    || text.textContent.endsWith("..."));
  const boxes = [...document.querySelectorAll("html, nav, section, .tile, .scroll")]
    .filter((box) => box.scrollWidth > box.clientWidth);
  return [...labels, ...boxes].map((node) => node.textContent.slice(0, 60));
}"""


def cut_off(page):
    return page.evaluate(_CUT_OFF)


def number(text):
    return int(text.replace(",", ""))


def numbers(text):
    return [number(found) for found in re.findall(r"\d[\d,]*", text)]


def labels(page, chart):
    return page.locator(f"#{chart} svg text").all_text_contents()


def rows(page, table):
    """The rows that are drawn, each by heading."""
    script = """box => {
      const [titles, ...rows] = [...box.querySelectorAll(".scroll tr")]
        .map((row) => [...row.cells].map((cell) => cell.textContent));
      return rows.map((row) => Object.fromEntries(row.map((text, i) => [titles[i], text])));
    }"""
    return page.locator(f"#{table}").evaluate(script)


def column(page, table, title):
    return [row[title] for row in rows(page, table)]


def sort(page, table, title):
    page.locator(f"#{table} .scroll th").get_by_text(title, exact=True).click()


def chosen(page, table):
    """The cells of the highlighted row, which must be within its table's view."""
    row = page.locator(f"#{table} .scroll .chosen")
    inner, outer = row.bounding_box(), page.locator(f"#{table} .scroll").bounding_box()
    assert outer["y"] <= inner["y"] <= outer["y"] + outer["height"] - inner["height"] + 1
    return row.locator("td").all_text_contents()


def shape(page, selector):
    """Scroll a shape into view. Gives the point at some shares of its width and height."""
    found = page.locator(selector).first
    found.evaluate("node => node.scrollIntoView({block: 'center'})")
    script = "node => node.getBoundingClientRect().toJSON()"
    box = found.evaluate(script)
    return lambda x, y=0.5: (box["x"] + x * box["width"], box["y"] + y * box["height"])


def plot(page, chart):
    """`shape`, for a chart's plot, which is as wide as its grid lines."""
    at = shape(page, f"#{chart} svg path[stroke='var(--rule)']")
    middle = page.locator(f"#{chart}").bounding_box()
    return lambda x: (at(x)[0], middle["y"] + middle["height"] / 2)


def tooltip(page, point=None):
    if point:
        page.mouse.move(*point)
    return page.locator(".tip:visible").inner_text()


def saved(page, box, button):
    with page.expect_download() as download:
        page.locator(f"#{box} .save").get_by_text(button).first.click()
    return Path(download.value.path()).read_bytes()


def saved_table(page, table):
    return list(csv.DictReader(io.StringIO(saved(page, table, "CSV").decode())))
