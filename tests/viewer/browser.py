"""Where Chromium is, and what the tests run in its pages."""

import os
import shutil

from playwright.sync_api import expect

# Read now: each test's environment is cleared of gitmem's variables.
CHROMIUM = os.environ.get("GITMEM_TEST_CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
# Each kind of visible text whose contrast with what lies behind it is under WCAG's 4.5 to 1.
FAINT_TEXT = """() => {
  const canvas = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
  const light = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => {
    const colour = getComputedStyle(e).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : colour;
  };
  const faint = [...document.querySelectorAll("body *:not(svg *)")].filter((e) => {
    if (![...e.childNodes].some((n) => n.data?.trim()) || !e.checkVisibility()) return false;
    const ratio = light(getComputedStyle(e).color) / light(behind(e));
    return Math.max(ratio, 1 / ratio) < 4.5;
  });
  return [...new Set(faint.map((e) => `${e.tagName}.${e.className}`))];
}"""

expect.set_options(timeout=60_000)
