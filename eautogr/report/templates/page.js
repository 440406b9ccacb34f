// A click on a heading sorts its table. Cells without a number go last, whichever the order.
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement, body = heading.closest("table").tBodies[0];
    const sign = heading.ariaSort === "descending" ? 1 : -1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[heading.cellIndex].textContent;
    body.append(...[...body.rows].sort((one, other) => {
      const [a, b] = [one, other].map((row) => parseFloat(text(row)));
      return isNaN(a) - isNaN(b) || sign * (isNaN(a) ? text(one).localeCompare(text(other)) : a - b);
    }));
  });
}
// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details:not([open])")) {
    folded.open = true;
    addEventListener("afterprint", () => (folded.open = false), { once: true });
  }
});
