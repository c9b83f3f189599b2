// Asks for the access key in place of the views, which keep their state meanwhile.

import { byId } from "./dom.js";

let asking = null;

export function askForKey(wasRefused) {
  return (asking ??= new Promise((resolve) => {
    const [form, input] = [byId("key-form"), byId("key")];
    const before = document.activeElement;
    byId("key-error").textContent = wasRefused ? "That key is wrong or has expired." : "";
    form.hidden = false;
    input.focus();
    form.onsubmit = (event) => {
      event.preventDefault();
      resolve(input.value.trim());
      form.reset();
      form.hidden = true;
      asking = null;
      before?.focus();
    };
  }));
}
