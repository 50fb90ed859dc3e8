// Keys, the theme and diffs on demand. Every page can be read without it.
"use strict";

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const isNarrow = matchMedia("(max-width: 56rem)");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Before the first paint, so that a page never flashes in the other theme.
try {
  if (localStorage.gitmemTheme) root.dataset.theme = localStorage.gitmemTheme;
} catch {
  // Storage is off, so a choice lasts for one page.
}

function setUpTheme() {
  const button = document.getElementById("theme");
  const system = () => (prefersDark.matches ? "dark" : "light");
  const isDark = () => (root.dataset.theme || system()) === "dark";
  const label = () => button.setAttribute("aria-pressed", isDark());
  button.hidden = false;
  button.addEventListener("click", () => {
    const chosen = isDark() ? "light" : "dark";
    // Going back to the system's theme follows the system again.
    root.dataset.theme = chosen === system() ? "" : chosen;
    label();
    try {
      localStorage.gitmemTheme = root.dataset.theme;
    } catch {
      // As above.
    }
  });
  prefersDark.addEventListener("change", label);
  label();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const box = document.getElementById("q");
  const here = document.activeElement;
  if (event.key === "/" && here !== box) {
    event.preventDefault();
    box.focus();
    box.select();
  } else if (event.key === "Escape" && here === box) {
    event.preventDefault();
    box.blur();
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    const next = neighbour(here, box, event.key === "ArrowDown" ? 1 : -1);
    if (next) {
      event.preventDefault();
      next.focus();
    }
  }
}

// Outside a list the arrows scroll, as they always do.
function neighbour(here, box, step) {
  const results =
    document.querySelector("#glance:not([hidden])") || document.querySelector("[data-results]");
  const list = here.closest("[data-results]") || here.closest("ul, ol");
  if (list && here.matches("[data-item]")) {
    const items = all("[data-item][href]", list);
    return items[items.indexOf(here) + step] || (step < 0 && list === results ? box : null);
  }
  const isAtTop = here === box || (here.matches("body, main") && scrollY === 0);
  return step > 0 && isAtTop && results?.querySelector("[data-item][href]");
}

// Fetches a page, and asks again for as long as it is being made and still wanted.
async function fetchPage(address, isWanted = () => true) {
  let response;
  do response = await fetch(address);
  while (response.status === 202 && isWanted());
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// Puts the rows that a link leads to in place of the note that holds the link.
async function loadDiff(link) {
  const note = link.closest(".diff-note");
  const hadFocus = link === document.activeElement;
  note.replaceChildren("Comparing…");
  try {
    const [rows, ...rest] = (await fetchPage(link.href)).getElementById("diff").children;
    note.replaceWith(rows, ...rest);
    if (hadFocus) Object.assign(rows, { tabIndex: -1 }).focus({ preventScroll: true });
  } catch {
    note.replaceChildren("The diff did not load. Is gitmem view still running? ", link);
  }
}

function setUpDiffs() {
  for (const details of all("[data-diff]")) {
    details.addEventListener("toggle", () => {
      const link = details.querySelector(":scope > summary + .diff-note a");
      if (details.open && link) loadDiff(link);
    });
  }
  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-read-on]");
    const isPlainClick = !(event.ctrlKey || event.metaKey || event.shiftKey);
    // A static copy may fetch nothing, so there the link is followed.
    if (!link || !isPlainClick || "static" in root.dataset) return;
    event.preventDefault();
    loadDiff(link);
  });
}

// The server never sees the line at the end of an address.
function checkLine() {
  const notice = document.getElementById("no-line");
  const line = location.hash.match(/^#L(\d+)$/)?.[1];
  if (!notice || !line) return;
  notice.hidden = Boolean(document.getElementById(`L${line}`));
  if (notice.hidden) return;
  notice.querySelector("span").textContent = line;
  for (const link of all("a[href]", notice)) link.hash = location.hash;
  notice.scrollIntoView({ block: "center" });
}

// Pointing at a run lights up all that its change wrote, and opens its note.
function setUpMargin(source) {
  let commit, opened;
  const point = (target) => {
    const run = target?.closest("[data-commit]");
    if (run?.dataset.commit !== commit) {
      commit = run?.dataset.commit;
      for (const each of all(".lit", source)) each.classList.remove("lit");
      for (const each of all(`[data-commit="${commit}"]`, source)) each.classList.add("lit");
    }
    const note = run && (isNarrow.matches ? run.querySelector(".note") : target.closest(".note"));
    if (note === opened) return;
    opened?.classList.remove("opened");
    opened?.style.removeProperty("min-height");
    opened = note;
    note?.style.setProperty("min-height", `${note.offsetHeight}px`);
    note?.classList.add("opened");
  };
  // On a narrow screen a note pushes the code down, so it opens by a tap, or by focus in CSS.
  const follow = (event) => {
    const isEntering = event.type === "mouseover" || event.type === "focusin";
    if (!isNarrow.matches) point(isEntering ? event.target : null);
  };
  for (const name of ["mouseover", "focusin", "mouseleave", "focusout"]) {
    source.addEventListener(name, follow);
  }
  source.addEventListener("click", (event) => isNarrow.matches && point(event.target));
}

// A refresh by header would not do: with a fragment in the address, it only scrolls.
function askAgain() {
  if (document.activeElement.id === "q") return setTimeout(askAgain, 500);
  history.replaceState({ ...history.state, waited: true }, "");
  // The browser would put back this page's scroll position, even after the jump below.
  history.scrollRestoration = "manual";
  location.reload();
}

addEventListener("load", () => {
  if (document.getElementById("waiting")) {
    setTimeout(askAgain, 200);
  } else if (history.state?.waited) {
    history.replaceState({ ...history.state, waited: false }, "");
    addEventListener("pagehide", () => (history.scrollRestoration = "auto"));
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  }
});
document.addEventListener("DOMContentLoaded", () => {
  setUpTheme();
  document.addEventListener("keydown", onKey);
  all(".annotated").forEach(setUpMargin);
  setUpDiffs();
  checkLine();
});
addEventListener("hashchange", checkLine);
addEventListener("beforeunload", () => root.classList.add("leaving"));
addEventListener("pageshow", () => root.classList.remove("leaving"));
