// Sorting a table by a column: the first by its text, and the others by their numbers.

const byText = new Intl.Collator(undefined, { numeric: true }).compare;

function numberIn(text) {
  const digits = text.replaceAll(",", "").match(/-?\d+(\.\d+)?(e-?\d+)?/);
  return digits ? Number(digits[0]) : null;
}

on("click", ".sorter", (button) => {
  const header = button.closest("th");
  const column = header.cellIndex;
  const rises = header.ariaSort ? header.ariaSort === "descending" : column === 0;
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = rises ? "ascending" : "descending";

  const [body] = header.closest("table").tBodies;
  const rows = [...body.rows].map((row) => {
    const text = row.cells[column].innerText;
    return { row, key: column ? numberIn(text) : text };
  });
  const compare = column ? (a, b) => a - b : byText;
  const blankLast = (a, b) => (a.key === null) - (b.key === null);
  rows.sort((a, b) => blankLast(a, b) || (rises ? 1 : -1) * compare(a.key, b.key));
  body.append(...rows.map(({ row }) => row));
});
