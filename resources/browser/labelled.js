// A Playwright selector engine: the fields whose <label> fits a pattern, which is given as a JSON text.
// Playwright's own takes a list's options for part of the label around it, and misses labels that are tied to no field.
{
  queryAll(root, pattern) {
    const FIELD = "input:not([type=hidden]), select, textarea";
    const wanted = new RegExp(JSON.parse(pattern), "i");
    const everything = scope => [...scope.querySelectorAll("*")].flatMap(
      element => element.shadowRoot ? [element, ...everything(element.shadowRoot)] : element);
    // A field inside the label parts its words from a unit or a hint: “Amount [    ] EUR”.
    const text = node => node.nodeType === Node.TEXT_NODE ? node.data
      : node.matches?.(`${FIELD}, script, style`) ? "\0" : [...node.childNodes].map(text).join("");
    const fits = label => [text(label).replaceAll("\0", " "), text(label).split("\0").find(part => part.trim()) ?? ""]
      .some(words => wanted.test(words));
    const all = everything(root);
    const fields = all.flatMap((label, index) => {
      if (!label.matches("label") || !fits(label)) return [];
      return label.control ?? (label.checkVisibility() && all.slice(index).find(next => next.matches(FIELD)) || []);
    });
    return [...new Set(fields)];
  },
  query(root, pattern) {
    return this.queryAll(root, pattern)[0];
  },
}
