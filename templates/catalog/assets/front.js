// Search and filters. Only the first matches are in the document, which keeps typing instant.
"use strict";
{
  const STEP = 30; // front.css shows as many until this has run
  const [form, table, count, clear, nothing, more] = [
    "filters", "matrix", "count", "clear", "nothing", "more",
  ].map((id) => document.getElementById(id));
  const { q, gpu, tool, status, partition } = form.elements;
  const fields = [q, gpu, tool, status, partition].filter(Boolean);

  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const packages = [...table.tBodies].map((element) => ({
    element,
    name: fold(element.dataset.name),
    words: fold(element.dataset.words),
    facets: new Set(element.dataset.facets.split(" ")),
  }));
  let matches = [];
  let limit = STEP;

  const closeness = (name, word) =>
    name === word ? 3 : name.startsWith(word) ? 2 : name.includes(word) ? 1 : 0;

  function find() {
    const words = fold(q.value)
      .split(/[\s,;"“”]+/)
      .map((word) => word.replace(/^['(‘]+|['’).:?!]+$/g, ""))
      .filter(Boolean);
    const state = status.value && tool.value ? `${tool.value}:${status.value}` : status.value;
    const facets = [gpu.value, tool.value, state, partition?.value && `on:${partition.value}`]
      .filter(Boolean);
    return packages
      .filter((each) => facets.every((facet) => each.facets.has(facet)))
      .filter((each) => words.every((word) => each.words.includes(word)))
      .map((each) => [Math.max(0, ...words.map((word) => closeness(each.name, word))), each])
      .sort((one, other) => other[0] - one[0])
      .map(([, each]) => each.element);
  }

  // Rows that stay are left where they are, so that the browser need not draw them again.
  function place(wanted) {
    const staying = new Set(wanted);
    for (const element of [...table.tBodies]) if (!staying.has(element)) element.remove();
    let previous = table.tHead;
    for (const element of wanted) {
      if (previous.nextElementSibling !== element) previous.after(element);
      previous = element;
    }
  }

  function show() {
    const number = (value) => value.toLocaleString("en");
    const all = `${number(packages.length)} package${packages.length === 1 ? "" : "s"}`;
    const narrowed = fields.some((field) => field.value);
    place(matches.slice(0, limit));
    table.hidden = !matches.length;
    nothing.hidden = Boolean(matches.length);
    more.hidden = matches.length <= limit;
    more.textContent = `Show more (${number(matches.length - limit)} left)`;
    count.textContent = narrowed ? `${number(matches.length)} of ${all}` : all;
    clear.hidden = !narrowed;
  }

  // The address and the history entry hold the state, for links and for the back button.
  function remember(isNewStep) {
    const chosen = fields.filter((field) => field.value);
    const address = new URL(location);
    address.search = new URLSearchParams(chosen.map((field) => [field.name, field.value]));
    history[isNewStep ? "pushState" : "replaceState"]({ limit }, "", address);
    stored("sessionStorage", "stackgen-filters", address.search);
    if (partition?.value) stored("sessionStorage", "stackgen-partition", partition.value);
  }

  // Each choice is a step for the back button, and so is each run of typing.
  let lastChanged = null;
  function update(field) {
    matches = find();
    limit = STEP;
    show();
    remember(field !== q || lastChanged !== q);
    lastChanged = field;
  }

  function followAddress() {
    const asked = new URLSearchParams(location.search);
    for (const field of fields) {
      field.value = asked.get(field.name) ?? "";
      if (field.selectedIndex < 0) field.value = "";
    }
    matches = find();
    limit = history.state?.limit ?? STEP;
    lastChanged = null;
    show();
    remember(false);
  }

  const linkOf = (element) => element?.querySelector("a");

  form.addEventListener("input", (event) => update(event.target));
  addEventListener("popstate", followAddress);
  addEventListener("pageshow", (event) => event.persisted && followAddress());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (q.value.trim()) linkOf(matches[0])?.click();
  });
  form.addEventListener("reset", () => {
    for (const field of fields) field.value = "";
    update(null);
    q.focus();
  });
  more.addEventListener("click", () => {
    const next = matches[limit];
    limit *= 4;
    show();
    remember(false);
    linkOf(next).focus();
  });
  addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const row = matches.indexOf(event.target.closest("tbody"));
    if (step && (row >= 0 || event.target === q)) {
      event.preventDefault();
      (row + step < 0 ? q : linkOf(matches[row + step]))?.focus();
    }
  });

  table.replaceChildren(...table.querySelectorAll("caption, colgroup, thead"));
  followAddress();
  table.classList.add("ready");
}
