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
      let response;
      do response = await fetch(address);
      while (response.status === 202 && wanted === query);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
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
  list.addEventListener("click", (event) => event.target.closest("a") && setTimeout(close));
})();
