// Only one page of rows is ever in the document, so a long table is as quick as a short one.
const PAGE = 15;
const byName = new Intl.Collator("en", { numeric: true }).compare;

function shown(value, kind) {
  if (value === null) return "–";
  if (kind === "text") return value;
  const size = Math.abs(value);
  let text = value.toFixed(size < 10 ? 3 : 1);
  if (kind === "count" || size >= 1000 || size === 0) text = Math.round(value).toLocaleString("en");
  else if (size < 0.001) text = value.toExponential(0);
  return text.replaceAll("-", "−");
}

class Table {
  constructor(root) {
    this.root = root;
    this.columns = JSON.parse(root.querySelector("script").textContent);
    this.texts = this.columns.filter((column) => column.kind === "text");
    this.order = this.columns[0].values.map((_, row) => row);
    this.search = root.querySelector("input");
    this.search.oninput = () => this.filter();
    root.querySelector(".previous").onclick = () => this.show(this.first - PAGE);
    root.querySelector(".next").onclick = () => this.show(this.first + PAGE);
    for (const column of this.columns) {
      const cell = element("th", root.querySelector("thead tr"), { className: column.kind, scope: "col" });
      element("button", cell, { textContent: column.heading, onclick: () => this.sort(column, cell) });
    }
    this.filter();
  }

  sort({ values, kind }, cell) {
    const sign = cell.ariaSort === "ascending" ? -1 : 1;
    for (const other of cell.parentNode.children) other.ariaSort = null;
    cell.ariaSort = sign > 0 ? "ascending" : "descending";
    const compare = kind === "text" ? byName : (a, b) => a - b;
    const missing = (row) => values[row] === null;
    this.order.sort((a, b) => missing(a) - missing(b) || sign * compare(values[a], values[b]));
    this.filter();
  }

  find(query) {
    this.search.value = query;
    this.filter();
  }

  // Every word must be in some text of the row. A search in quotes must be a whole text.
  filter() {
    const query = this.search.value.trim();
    const whole = query.match(/^"(.*)"$/s)?.[1];
    const words = query.toLowerCase().split(/\s+/);
    const has = (row, test) => this.texts.some(({ values }) => test(values[row]));
    const matches = (row) =>
      whole === undefined
        ? words.every((word) => has(row, (text) => text.toLowerCase().includes(word)))
        : has(row, (text) => text.replace(/[\r\n]/g, "") === whole);
    this.rows = query ? this.order.filter(matches) : this.order;
    this.show(0);
  }

  show(first) {
    this.first = first;
    const page = this.rows.slice(first, first + PAGE);
    const body = this.root.querySelector("tbody");
    body.replaceChildren();
    for (const row of page) {
      const line = element("tr", body);
      for (const { values, kind } of this.columns) {
        element("td", line, { className: kind, textContent: shown(values[row], kind) });
      }
    }
    const [from, to, all] = [first + 1, first + page.length, this.rows.length].map((n) => shown(n, "count"));
    const { noun } = this.root.dataset;
    this.root.querySelector("output").value = page.length ? `${from}–${to} of ${all}` : `No ${noun}`;
    this.root.querySelector(".previous").disabled = first === 0;
    this.root.querySelector(".next").disabled = first + PAGE >= this.rows.length;
  }
}

const tables = Object.fromEntries([...document.querySelectorAll(".table")].map((root) => [root.id, new Table(root)]));
