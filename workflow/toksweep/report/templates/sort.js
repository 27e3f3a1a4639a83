for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => {
    const ascending = heading.getAttribute("aria-sort") !== "ascending";
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

    const body = heading.closest("table").tBodies[0];
    const valueOf = (row) => row.cells[heading.cellIndex].dataset.value;
    const compare = heading.classList.contains("number")
      ? (a, b) => a - b
      : new Intl.Collator("en", { numeric: true }).compare;
    const rows = [...body.rows].sort((first, second) => {
      const [a, b] = [valueOf(first), valueOf(second)];
      // Empty cells go last in either direction.
      if (a === "" || b === "") return (a === "") - (b === "");
      return ascending ? compare(a, b) : compare(b, a);
    });
    body.append(...rows);
  });
}
