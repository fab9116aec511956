// Runs before the page is drawn, so that it never flashes in the wrong colours.
"use strict";

// Reads a value, after storing one if it is given. A browser may refuse storage.
function stored(area, key, value) {
  try {
    if (value !== undefined) window[area].setItem(key, value);
    return window[area].getItem(key) ?? "";
  } catch {
    return "";
  }
}

{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);

  root.classList.add("js");
  root.dataset.theme = stored("localStorage", "stackgen-theme");

  addEventListener("DOMContentLoaded", () => {
    const button = document.querySelector(".theme");
    const show = () => button.setAttribute("aria-pressed", isDark());
    show();
    system.addEventListener("change", show);
    button.addEventListener("click", () => {
      const dark = !isDark();
      root.dataset.theme = dark === system.matches ? "" : dark ? "dark" : "light";
      stored("localStorage", "stackgen-theme", root.dataset.theme);
      show();
    });
  });

  addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("input")) {
      event.preventDefault();
      const search = document.querySelector(".search input");
      search.focus();
      search.select();
    }
  });
}
