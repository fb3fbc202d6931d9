// The readable texts of one frame, as lines of pieces, and a way to show chosen pieces as dots for a while.
() => {
  const DOTS = "-webkit-text-security";
  const lines = new Map();
  const visit = (node, element, line) => {
    const add = text => {
      if (!text || getComputedStyle(element).getPropertyValue(DOTS) !== "none") return;
      if (!lines.has(line)) lines.set(line, []);
      lines.get(line).push({element, text});
    };
    if (node.nodeType === Node.TEXT_NODE) return add(node.data);
    if (node.nodeType === Node.ELEMENT_NODE) {
      const {display} = getComputedStyle(element = node);
      if (display === "none") return;
      if (display !== "inline" && display !== "contents") line = node;
      if (node.matches("input, textarea")) return add(node.value);
      if (node.matches("select") && node.size < 2 && !node.multiple) return add(node.selectedOptions[0]?.label);
      if (node.shadowRoot) visit(node.shadowRoot, element, line);
    }
    node.childNodes.forEach(child => visit(child, element, line));
  };
  visit(document, null, document);
  const pieces = [...lines.values()];
  const before = new Map();
  const set = (element, value) => {
    if (!before.has(element)) before.set(element, element.getAttribute("style") === null ? null : element.style.cssText);
    element.style?.setProperty(DOTS, value, "important");
  };
  return {
    lines: pieces.map(line => line.map(piece => piece.text)),
    cover(places) {
      const elements = new Set(places.map(([line, index]) => pieces[line][index].element));
      // The style is inherited, and one secret in the body should not turn the whole page into dots.
      for (const child of [...elements].flatMap(element => element.matches("select") ? [] : [...element.children])) {
        if (!child.matches("input") && getComputedStyle(child).getPropertyValue(DOTS) === "none") set(child, "none");
      }
      elements.forEach(element => set(element, "disc"));
    },
    uncover() {
      before.forEach((style, element) => {
        element.style.cssText = style ?? "";
        if (style === null && element.getAttribute("style") === "") element.removeAttribute("style");
      });
    },
  };
}
