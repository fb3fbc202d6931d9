// Runs in every page and frame of the browser that “Pick on page” opens. It reports through window.tipelinePicker.
(() => {
  const bar = document.createElement("button");
  bar.id = "tipeline-picker";
  bar.style.cssText = "all:initial;position:fixed;z-index:2147483647;bottom:16px;right:16px;padding:10px 16px;" +
    "border-radius:8px;background:#3b5bdb;color:#fff;font:600 14px sans-serif;cursor:pointer";
  const mark = document.createElement("div");
  mark.style.cssText = "position:fixed;z-index:2147483646;pointer-events:none;outline:2px solid #3b5bdb";
  // No listener runs in a frame that allows no scripts, so the pointer must not reach it.
  const shield = new CSSStyleSheet();
  shield.replaceSync("iframe[sandbox]:not([sandbox~=allow-scripts]) {pointer-events: none !important}");
  let picking;
  window.tipelineSetPicking = on => {
    picking = on;
    bar.textContent = on ? "Click the element, or here to use the page first" : "Click here to pick";
    shield.disabled = !on;
    mark.hidden = true;
  };
  tipelineSetPicking(true);

  const meant = target => target.closest("a, button, input, select, textarea") ?? target.closest("label")?.control ?? target;
  const path = element => {
    const parent = element.parentElement ?? element.parentNode.host;
    if (!parent) return "html";
    const twins = [...element.parentNode.children].filter(other => other.localName === element.localName);
    return `${path(parent)} > ${CSS.escape(element.localName)}:nth-of-type(${twins.indexOf(element) + 1})`;
  };
  const words = label => {
    const text = node => node.nodeType === Node.TEXT_NODE ? node.data
      : node.matches?.("input, select, textarea") ? "\0" : [...node.childNodes].map(text).join("");
    return label?.matches("label") && text(label).split("\0").find(part => part.trim());
  };
  const pick = element => {
    const labels = [
      words(element.labels?.[0]), words(element.previousElementSibling), element.ariaLabel, element.placeholder,
      element.matches("a, button") && element.innerText, element.matches("[type=submit], [type=button]") && element.value,
    ];
    const name = element.getAttribute("name");
    const selectors = [
      element.id && `#${CSS.escape(element.id)}`, name && `${element.localName}[name="${CSS.escape(name)}"]`, path(element),
    ];
    window.tipelinePicked = element;
    tipelinePicker("pick", {
      labels: labels.filter(Boolean).map(text => text.replace(/\s+/g, " ").trim().replace(/[\s:*]+$/, "")),
      selectors: selectors.filter(Boolean),
      password: element.matches("input[type=password]"),
    });
  };
  const outline = event => {
    const box = meant(event.composedPath()[0]).getBoundingClientRect();
    Object.assign(mark.style, {left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px`});
    mark.hidden = !picking || event.type === "mouseout";
  };
  const intercept = event => {
    const [target] = event.composedPath();
    const presses = !event.type.startsWith("key") || event.key === "Enter" || event.key === " ";
    if (!event.isTrusted || !presses || (target !== bar && !picking)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (target === bar && event.type === "click") tipelinePicker("switch");
    // A greyed-out button gets no click.
    if (target !== bar && event.type === "pointerup") pick(meant(target));
  };
  const prepare = () => {
    for (const kind of ["mouseover", "mouseout"]) addEventListener(kind, outline, true);
    for (const kind of [
      "pointerdown", "pointerup", "mousedown", "mouseup", "click", "dblclick", "auxclick", "contextmenu",
      "touchstart", "touchend", "keydown", "keyup",
    ]) addEventListener(kind, intercept, {capture: true, passive: false});
    if (document.readyState === "loading" || mark.isConnected) return;
    document.documentElement?.append(mark, ...(window === top ? [bar] : []));
    document.adoptedStyleSheets.push(shield);
  };
  prepare();
  document.addEventListener("DOMContentLoaded", prepare);
  // A page that writes a frame's content with document.write also removes the frame's listeners.
  new MutationObserver(prepare).observe(document, {childList: true});
  tipelinePicker("ask").then(tipelineSetPicking);
})();
