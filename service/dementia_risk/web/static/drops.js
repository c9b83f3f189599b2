// Files that are dropped on the page. Each is opened by the view in sight, or refused in words.

import { byId, fill, problem } from "./dom.js";

/** From now on no dropped file replaces the page, and none is ignored in silence. */
export function watchDrops() {
  const say = (text) => fill(byId("drop-problem"), text && problem("The file was not opened", text));
  const fileInput = () =>
    [...document.querySelectorAll("[data-takes-files]")].find((input) => input.parentElement.offsetParent);
  const highlight = (isOn) => document.querySelector("main").classList.toggle("dropping", isOn);

  addEventListener("dragover", (event) => {
    event.preventDefault();
    highlight(event.dataTransfer.types.includes("Files") && Boolean(fileInput()));
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", (event) => {
    event.preventDefault();
    highlight(false);
    const [{ files }, input] = [event.dataTransfer, fileInput()];
    if (files.length === 0) return;
    if (input && files.length === 1) {
      input.files = files;
      input.dispatchEvent(new Event("change", { bubbles: true }));
      return;
    }
    say(input ? "Drop one file at a time." : whereFilesGo());
    scrollTo(0, 0);
  });
  for (const type of ["hashchange", "change"]) addEventListener(type, () => say(null));
}

function whereFilesGo() {
  if (!document.querySelector("[data-takes-files]")) return "This page takes no files at present.";
  return "Drop a chart on the Patient view, or a list on the Screening view.";
}
