// Runs in every page of the browser that “Pick on page” opens, and leaves the choice in window.picked.
addEventListener("DOMContentLoaded", () => {
  if (window !== top) return;
  const bar = document.createElement("button");
  bar.style.cssText = "all:initial;position:fixed;z-index:2147483647;bottom:16px;right:16px;padding:10px 16px;" +
    "border-radius:8px;background:#3b5bdb;color:#fff;font:600 14px sans-serif;cursor:pointer";
  const mark = document.createElement("div");
  mark.style.cssText = "position:fixed;z-index:2147483646;pointer-events:none;outline:2px solid #3b5bdb";
  document.documentElement.append(bar, mark);
  const picking = () => !sessionStorage.usingThePage;
  const show = () => {
    bar.textContent = picking() ? "Click the element, or here to use the page first" : "Click here to pick";
    mark.hidden = !picking();
  };
  show();
  const meant = target => target.closest("a, button, input, select, textarea") ?? target.closest("label")?.control ?? target;
  const path = element => {
    if (!element.parentElement) return "html";
    const twins = [...element.parentElement.children].filter(other => other.localName === element.localName);
    return `${path(element.parentElement)} > ${element.localName}:nth-of-type(${twins.indexOf(element) + 1})`;
  };
  addEventListener("mouseover", event => {
    const box = meant(event.target).getBoundingClientRect();
    Object.assign(mark.style, {left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px`});
  }, true);
  for (const kind of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) addEventListener(kind, event => {
    if (event.target !== bar && !picking()) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (kind !== "click") return;
    if (event.target === bar) {
      sessionStorage.usingThePage = picking() ? "yes" : "";
      return show();
    }
    const element = window.pickedElement = meant(event.target);
    const before = element.previousElementSibling;
    const labels = [
      element.labels?.[0]?.innerText, before?.matches("label") && before.innerText, element.ariaLabel, element.placeholder,
      element.matches("a, button") && element.innerText, element.matches("[type=submit], [type=button]") && element.value,
    ];
    const name = element.getAttribute("name");
    const selectors = [
      element.id && `#${CSS.escape(element.id)}`, name && `${element.localName}[name="${CSS.escape(name)}"]`, path(element),
    ];
    window.picked = [labels.filter(Boolean).map(text => text.trim().replace(/[\s:*]+$/, "")), selectors.filter(Boolean)];
  }, true);
});
