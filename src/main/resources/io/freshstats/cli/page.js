"use strict";
// What the pages of all commands share.
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const LONG_MAX = 2 ** 63, ROWS_PER_PAGE = 200;
const count = number => number.toLocaleString("en-US");
const words = name => name?.replace("_", " ") ?? "–";

// Names, paths and queries reach the page through textContent alone.
function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function size(bytes) {
  if (bytes === null) return "–";
  if (bytes >= LONG_MAX) return "Long.MAX_VALUE";
  const unit = bytes < 1 ? 0 : Math.floor(Math.log2(bytes) / 10);
  return +(bytes / 1024 ** unit).toFixed(1) + " " + ["B", "KB", "MB", "GB", "TB", "PB", "EB"][unit];
}

// Each card is a tone, a figure and its label.
function drawCards(id, cards) {
  for (const [tone, figure, label] of cards) {
    const card = add(byId(id), "div", {class: tone});
    add(card, "b", {}, count(figure));
    card.append(label);
  }
}

// Draws a table that can be filtered, sorted and paged. A column has a title, and a value to sort by.
// It may have a format that makes it a number, be toned by its value, or draw its own cell.
function drawTable(id, allRows, columns, filterLabel, searchText, rowsPerPage = ROWS_PER_PAGE) {
  const parent = byId(id), rows = allRows.map(row => ({row, text: searchText(row).toLowerCase()}));
  const filter = add(parent, "input", {type: "search", placeholder: filterLabel, "aria-label": filterLabel});
  const table = add(add(parent, "div", {class: "scroll"}), "table");
  const head = add(add(table, "thead"), "tr"), body = add(table, "tbody");
  const pages = add(parent, "p", {class: "pages"});
  const previous = add(pages, "button", {}, "Previous");
  pages.append(" ");
  const next = add(pages, "button", {}, "Next");
  pages.append(" ");
  const position = add(pages, "span", {class: "quiet"});

  function drawCell(line, column, row) {
    const value = column.value(row);
    if (column.draw) column.draw(add(line, "td"), row);
    else if (column.number) add(line, "td", {class: "number"}, column.number(value));
    else if (column.toned) add(line, "td", value ? {class: value} : {}, words(value));
    else add(line, "td", {}, value ?? "–");
  }

  function drawPage(page) {
    const wanted = filter.value.toLowerCase();
    const found = rows.filter(entry => entry.text.includes(wanted));
    const start = page * rowsPerPage, shown = found.slice(start, start + rowsPerPage);
    body.replaceChildren();
    for (const {row} of shown) {
      const line = add(body, "tr");
      for (const column of columns) drawCell(line, column, row);
    }
    previous.disabled = page === 0;
    next.disabled = start + shown.length >= found.length;
    previous.onclick = () => drawPage(page - 1);
    next.onclick = () => drawPage(page + 1);
    position.textContent = shown.length
      ? `${count(start + 1)} to ${count(start + shown.length)} of ${count(found.length)}` : "Nothing matches.";
  }

  // The first click puts the greatest number, or the first text, at the top.
  function sortBy(column, header) {
    const last = header.getAttribute("aria-sort");
    const direction = (last ? last === "ascending" : column.number) ? -1 : 1;
    const key = entry => column.value(entry.row) ?? (column.number ? -1 : "");
    for (const other of head.children) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    rows.sort((a, b) => direction * ((key(a) > key(b)) - (key(a) < key(b))));
    drawPage(0);
  }

  for (const column of columns) {
    const header = add(head, "th", column.number ? {class: "number"} : {});
    add(header, "button", {}, column.title).onclick = () => sortBy(column, header);
  }
  filter.oninput = () => drawPage(0);
  drawPage(0);
}
