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
    words: "",
    modules: [],
    facets: new Set(element.dataset.facets.split(" ")),
  }));
  let matches = [];
  let limit = STEP;

  // The words to search are fetched only for those who search.
  let index = null;
  let isIndexed = false;
  function loadIndex() {
    index ??= new Promise((resolve) => {
      const onload = () => {
        window.searchIndex.forEach(([words, modules], place) => {
          packages[place].words = fold(words);
          packages[place].modules = Object.entries(modules).map(([module, files]) => ({
            module,
            files: ` ${files} `,
            folded: ` ${files} `.toLowerCase(),
          }));
        });
        resolve();
      };
      const script = { src: form.dataset.index, onload, onerror: resolve };
      document.head.append(Object.assign(document.createElement("script"), script));
    }).then(() => (isIndexed = true));
    return index;
  }
  const whenSearchable = (work) => (q.value && !isIndexed ? loadIndex().then(work) : work());

  const IN_A_WORD = /[\p{L}\p{N}]/u;
  const IN_A_NAME = /[^ /]/;
  // Where `word` starts one of the words of `text`, or -1.
  function startIn(text, word, inside = IN_A_WORD) {
    let place = text.indexOf(word);
    while (place > 0 && inside.test(text[place - 1])) place = text.indexOf(word, place + 1);
    return place;
  }

  // "compressor" is to find "compression", and "reduce" is to find "reductions".
  const stem = (word) => word.replace(/^([a-z]{4,}?)(?:(?:tion|ion|ing|[eo]r|e)s?|ed|s)$/, "$1");

  function fileOf({ modules }, word) {
    for (const { module, files, folded } of word.length > 2 ? modules : []) {
      const whole = folded.indexOf(` ${word} `) + 1;
      const place = whole || startIn(folded, word, IN_A_NAME);
      if (place > 0) {
        const name = files.slice(files.lastIndexOf(" ", place) + 1, files.indexOf(" ", place));
        return { whole, note: `${name} is in ${module}` };
      }
    }
    return null;
  }

  // As in a spec, 1.1 stands for 1.1.3 and not for 1.14.
  const hasVersion = ({ words }, version) =>
    [" ", ".", "-"].some((next) => `${words} `.includes(` ${version}${next}`));

  // The words of a spec, a loader's error, a linker's flag or an #include line, as the index has them.
  const wordsOf = (text) =>
    text
      .replace(/#\s*include\b/g, " ")
      .replace(/(^|\s)-l(\S+)/g, "$1lib$2")
      .replace(/\.so(?:\.\d+)+/g, ".so")
      .replace(/@=?[\w.]*:[\w.]*/g, " ")
      .replace(/@=?/g, " @")
      .replace(/(?<=[\w.])(?=[+~][a-z])/g, " ")
      .split(/[\s,;"“”<>%^]+/)
      .map((word) => word.replace(/^['(‘]+|['’).:?!]+$/g, ""))
      .filter((word) => word && word !== "@");

  // How well a package fits a word; 0 if it does not. A name may hold it anywhere, as OpenBLAS does.
  function fit(each, word, root) {
    if (word[0] === "@") return hasVersion(each, word.slice(1)) ? 3 : 0;
    if (each.name.includes(word)) return each.name === word ? 7 : each.name.startsWith(word) ? 6 : 4;
    const file = fileOf(each, word);
    const isSaid = startIn(each.words, word) >= 0;
    if (file && (file.whole || !isSaid)) each.note = file.note;
    if (file?.whole) return 5;
    return isSaid ? 3 : root !== word && startIn(each.words, root) >= 0 ? 2 : file ? 1 : 0;
  }

  function find() {
    const typed = fold(q.value).trim();
    const modules = typed.replace(/^(?:\$\s*)?(?:module\s+(?:load|add)|ml(?:\s+load)?)\s+/, "");
    const words = wordsOf(modules);
    const roots = words.map(stem);
    const state = status.value && tool.value ? `${tool.value}:${status.value}` : status.value;
    const facets = [gpu.value, tool.value, state, partition?.value && `on:${partition.value}`]
      .filter(Boolean);
    const scored = packages
      .filter((each) => facets.every((facet) => each.facets.has(facet)))
      .map((each) => {
        each.note = "";
        return [words.map((word, place) => fit(each, word, roots[place])), each];
      });
    let fitting = scored.filter(([fits]) => fits.every(Boolean));
    // One `module load` line may name several packages.
    if (!fitting.length && modules !== typed) fitting = scored.filter(([fits]) => fits.some(Boolean));
    return fitting
      .map(([fits, each]) => [Math.max(0, ...fits), each])
      .sort((one, other) => other[0] - one[0])
      .map(([, each]) => each.element);
  }

  const byElement = new Map(packages.map((each) => [each.element, each]));
  function annotate(element) {
    const { note } = byElement.get(element);
    const shown = element.querySelector(".found");
    if (shown?.textContent !== note) {
      shown?.remove();
      const line = Object.assign(document.createElement("p"), { className: "found", textContent: note });
      if (note) element.querySelector("th").append(line);
    }
    linkOf(element).search = partition?.value ? new URLSearchParams({ partition: partition.value }) : "";
  }

  // Rows that stay are left where they are, so that the browser need not draw them again.
  function place(wanted) {
    const staying = new Set(wanted);
    for (const element of [...table.tBodies]) if (!staying.has(element)) element.remove();
    let previous = table.tHead;
    for (const element of wanted) {
      if (previous.nextElementSibling !== element) previous.after(element);
      annotate(element);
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

  function refresh() {
    matches = find();
    show();
  }

  // The address and the history entry hold the state, for links and for the back button.
  function remember(isNewStep) {
    const chosen = fields.filter((field) => field.value);
    const address = new URL(location);
    address.search = new URLSearchParams(chosen.map((field) => [field.name, field.value]));
    history[isNewStep ? "pushState" : "replaceState"]({ limit }, "", address);
    stored("sessionStorage", "stackgen-filters", address.search);
  }

  // Each choice is a step for the back button, and so is each run of typing.
  let lastChanged = null;
  function update(field) {
    limit = STEP;
    whenSearchable(refresh);
    remember(field !== q || lastChanged !== q);
    lastChanged = field;
  }

  function followAddress() {
    const asked = new URLSearchParams(location.search);
    for (const field of fields) {
      field.value = asked.get(field.name) ?? "";
      if (field.selectedIndex < 0) field.value = "";
    }
    limit = history.state?.limit ?? STEP;
    lastChanged = null;
    whenSearchable(refresh);
    remember(false);
  }

  const linkOf = (element) => element?.querySelector("a");

  form.addEventListener("input", (event) => update(event.target));
  addEventListener("popstate", followAddress);
  addEventListener("pageshow", (event) => event.persisted && followAddress());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (q.value.trim()) whenSearchable(() => linkOf(matches[0])?.click());
  });
  form.addEventListener("reset", () => {
    for (const field of fields) field.value = "";
    update(null);
    q.focus();
  });
  q.addEventListener("focus", loadIndex);
  function showMore() {
    limit *= 4;
    show();
    remember(false);
  }
  more.addEventListener("click", () => {
    const next = matches[limit];
    showMore();
    linkOf(next).focus();
  });
  addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && (event.target === q || matches.includes(event.target.closest("tbody")))) {
      event.preventDefault();
      whenSearchable(() => {
        const next = matches.indexOf(document.activeElement.closest("tbody")) + step;
        if (next === limit && limit < matches.length) showMore();
        (next < 0 ? q : linkOf(matches[next]))?.focus();
      });
    }
  });

  table.replaceChildren(...table.querySelectorAll("caption, colgroup, thead"));
  followAddress();
  table.classList.add("ready");
}
