import { el } from "./dom.js";
export function fleetsView() {
  return { node: el("div"), refresh() {} };
}
