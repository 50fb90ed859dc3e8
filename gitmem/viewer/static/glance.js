// The first results, under the search box, while the user types.
"use strict";

(() => {
  const PAUSE_MS = 250;
  const SHOWN = 6;
  const box = document.getElementById("q");
  const list = document.getElementById("glance");
  let timer;
  let isAsking = false;
  // What the list should answer; empty while it should be closed.
  let wanted = "";

  function close() {
    wanted = "";
    list.hidden = true;
  }

  // One request at a time: the server would finish every search that was given up.
  async function ask() {
    if (isAsking || !wanted) return;
    const query = wanted;
    isAsking = true;
    let rows = [];
    try {
      const address = `${box.form.action}?${new URLSearchParams(new FormData(box.form))}`;
      const page = await fetchPage(address, () => wanted === query);
      rows = [...page.querySelectorAll("main .results > li")].slice(0, SHOWN);
    } catch {
      // Enter still searches, and its page says what is wrong.
    }
    isAsking = false;
    if (wanted !== query) return ask();
    if (list.contains(document.activeElement)) box.focus();
    list.replaceChildren(...rows);
    list.hidden = !rows.length;
  }

  // The search is kept in the browser's history, so that going back finds it as it was left.
  function keep(search) {
    history.replaceState({ ...history.state, search }, "");
  }

  async function restore() {
    const { query, opened } = history.state?.search ?? {};
    if (!query) return;
    // From here on it is open as if just typed, and once closed it stays closed.
    keep(null);
    box.value = wanted = query;
    box.focus({ preventScroll: true });
    await ask();
    if (wanted !== query || document.activeElement !== box) return;
    all("a", list).find((link) => link.href === opened)?.focus({ preventScroll: true });
  }

  addEventListener("pageshow", restore);
  // The result that was opened may have been another place on this very page.
  addEventListener("popstate", restore);
  box.addEventListener("input", () => {
    clearTimeout(timer);
    wanted = box.value.trim();
    if (wanted.length < 2) close();
    timer = setTimeout(ask, PAUSE_MS);
  });
  box.form.addEventListener("submit", close);
  box.form.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || list.hidden) return;
    event.preventDefault();
    event.stopPropagation();
    box.focus();
    close();
  });
  box.form.addEventListener("focusout", (event) => {
    if (!box.form.contains(event.relatedTarget)) close();
  });
  // Safari gives a clicked link no focus, so the list would close under the pointer.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    // A result that opens in another tab leaves the list open for the next.
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    keep({ query: box.value.trim(), opened: link.href });
    setTimeout(close);
  });
})();
