// The buttons that copy a command.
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
}
