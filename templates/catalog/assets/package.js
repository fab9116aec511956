// The buttons that copy a command, the choice of a partition, the way back to the list, and downloads.
"use strict";
{
  async function copy(code) {
    try {
      await navigator.clipboard.writeText(code.textContent);
      return true;
    } catch {
      // A page that is served over plain HTTP has no clipboard object.
      getSelection().selectAllChildren(code);
      return document.execCommand("copy");
    }
  }

  const spoken = document.getElementById("copied");
  for (const button of document.querySelectorAll(".command button")) {
    button.addEventListener("click", async () => {
      const copied = await copy(button.previousElementSibling);
      spoken.textContent = button.textContent = copied ? "Copied" : "Selected";
      setTimeout(() => {
        button.textContent = "Copy";
        spoken.textContent = "";
      }, 2000);
    });
  }

  const chooser = document.getElementById("partition");
  function showPartition() {
    for (const each of document.querySelectorAll("[data-partition]")) {
      each.hidden = !each.dataset.partition.split(" ").includes(chooser.value);
    }
  }
  if (chooser) {
    const asked = new URLSearchParams(location.search).get("partition");
    if ([...chooser.options].some((option) => option.value === asked)) chooser.value = asked;
    chooser.addEventListener("input", () => {
      const address = new URL(location);
      address.searchParams.set("partition", chooser.value);
      history.replaceState(null, "", address);
      showPartition();
    });
    showPartition();
  }

  const back = document.querySelector(".back");
  back.href = back.getAttribute("href") + stored("sessionStorage", "stackgen-filters");

  // From disk, a browser opens a linked file instead of saving it, and a page may not read it.
  async function contentOf(link, path) {
    if ("shown" in link.dataset) return link.parentElement.querySelector("pre").textContent;
    await new Promise((onload) =>
      document.head.append(
        Object.assign(document.createElement("script"), { src: "downloads.js", onload }),
      ),
    );
    return Uint8Array.from(atob(window.downloads[path]), (letter) => letter.charCodeAt(0));
  }

  for (const link of location.protocol === "file:" ? document.querySelectorAll("[download]") : []) {
    link.addEventListener("click", async (event) => {
      event.preventDefault();
      const path = decodeURIComponent(link.getAttribute("href"));
      const file = new Blob([await contentOf(link, path)], { type: "application/octet-stream" });
      const saving = { href: URL.createObjectURL(file), download: path.split("/").pop() };
      Object.assign(document.createElement("a"), saving).click();
    });
  }
}
