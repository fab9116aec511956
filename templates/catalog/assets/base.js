// Runs before the page is drawn, so that it never flashes in the wrong colours.
"use strict";
{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);

  // A browser may refuse storage; the choice then lasts for this page alone.
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };

  root.classList.add("js");
  root.dataset.theme = withStorage((storage) => storage.getItem("stackgen-theme")) ?? "";

  addEventListener("DOMContentLoaded", () => {
    const button = document.querySelector(".theme");
    const show = () => button.setAttribute("aria-pressed", isDark());
    show();
    system.addEventListener("change", show);
    button.addEventListener("click", () => {
      const dark = !isDark();
      root.dataset.theme = dark === system.matches ? "" : dark ? "dark" : "light";
      withStorage((storage) => storage.setItem("stackgen-theme", root.dataset.theme));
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
