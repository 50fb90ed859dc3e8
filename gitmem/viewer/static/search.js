// Search in a static copy, which has no index to ask: a result holds every word of the query.
// RECORDS has a row for each: kind, title, place, file, text and id. A commit may have no file.
"use strict";

(() => {
  const PAGE = 20;
  const SHORTEST_ID = 6;
  const parameters = new URLSearchParams(location.search);
  const query = (parameters.get("q") || "").trim();
  const kind = parameters.get("kind") || "";
  const page = Math.max(parseInt(parameters.get("page"), 10) || 1, 1);
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) || [];

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  const address = (kind, page = 1) => `?${new URLSearchParams({ q: query, kind, page })}`;
  const link = (className, href, ...text) => Object.assign(element("a", className, ...text), { href });

  function score([recordKind, title, place, file, text, id]) {
    if (kind && kind !== recordKind) return 0;
    if (words.some((word) => word.length >= SHORTEST_ID && id.startsWith(word))) return 1000;
    const [name, where, body] = [title, place, text].map((each) => each.toLowerCase());
    const points = words.map((w) => 4 * name.includes(w) + where.includes(w) + body.includes(w));
    if (!points.length || points.includes(0)) return 0;
    const isNamed = `.${name}`.endsWith(`.${query.toLowerCase()}`);
    return points.reduce((sum, each) => sum + each) + 20 * isNamed + (file ? 0.5 : 0);
  }

  function marked(text) {
    const pieces = text.split(new RegExp(`(${words.join("|")})`, "iu"));
    return pieces.map((piece, number) => (number % 2 ? element("mark", "", piece) : piece));
  }

  function row([kind, title, place, file, text, id]) {
    const held = (line) => words.filter((word) => line.toLowerCase().includes(word)).length;
    const lines = text.split("\n").filter((line) => line.trim() && line.trim() !== title);
    const snippet = (lines.sort((a, b) => held(b) - held(a))[0] || "").trim().slice(0, 200);
    const face = kind === "code" ? " mono" : "";
    const heading = element("a", `title${face}`, ...marked(title));
    const meta = element("p", "meta", element("span", "kind", kind));
    if (id) meta.append(element("span", "oid", id.slice(0, 8)));
    meta.append(element("span", "path", place));
    if (file) {
      heading.href = file;
      heading.dataset.item = "";
    } else {
      heading.dataset.leftOut = "";
      meta.append(element("span", "way", "its page is not in this copy"));
    }
    return element("li", "", meta, heading, element("p", `snippet${face}`, ...marked(snippet)));
  }

  function pager(total) {
    const last = Math.ceil(total / PAGE);
    const step = (rel, to, text) => Object.assign(link("button", address(kind, to), text), { rel });
    const nav = element("nav", "pager", element("span", "", `Page ${page} of ${last}`));
    if (page > 1) nav.prepend(step("prev", page - 1, "← Previous"));
    if (page < last) nav.append(step("next", page + 1, "Next →"));
    return last > 1 ? nav : "";
  }

  for (const chip of document.querySelectorAll("[data-kind]")) {
    // The export made no page for each kind, but this one serves them all.
    delete chip.dataset.leftOut;
    chip.removeAttribute("title");
    chip.href = address(chip.dataset.kind);
    chip.ariaCurrent = chip.dataset.kind === kind ? "true" : null;
  }
  if (!query) return;
  document.getElementById("q").value = query;
  document.querySelector("h1").textContent = query;
  document.title = document.title.replace("Search", () => query);

  const scored = RECORDS.map((record) => [score(record), record]).filter(([points]) => points);
  const found = scored.sort((a, b) => b[0] - a[0]).map(([, record]) => record);
  const place = document.getElementById("found");
  if (found.length) {
    const list = element("ol", "results", ...found.slice((page - 1) * PAGE, page * PAGE).map(row));
    list.dataset.results = "";
    const count = `${found.length.toLocaleString("en")} result${found.length === 1 ? "" : "s"}`;
    place.replaceChildren(element("p", "meta confidence", count), list, pager(found.length));
  } else {
    const hint = element("p", "", "In this copy a result must hold every word. Try fewer.");
    place.replaceChildren(element("div", "empty", element("strong", "", "Nothing matches"), hint));
  }
})();
