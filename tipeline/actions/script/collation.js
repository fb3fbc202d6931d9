// Alphabetical order: letters decide first, then accents, then letter case.
(() => {
  // For each language, the letters of its own: "nñ" puts ñ after n.
  const OWN_LETTERS = {
    en: "", de: "", fr: "", it: "", nl: "", pt: "", ca: "", ga: "", id: "", ms: "", sw: "", el: "",
    es: "nñ", sv: "zåäö", fi: "zåäö", da: "zæøå", nb: "zæøå", nn: "zæøå", no: "zæøå", ru: "", bg: "",
    pl: "aą cć eę lł nń oó sś zźż", ro: "aăâ iî sș tț", sl: "cčć dđ sš zž",
    cs: "cč h\ue000 rř sš zž", sk: "aä cč h\ue000 oô rř sš zž", tr: "cç gğ hı oö sş uü",
  };
  // What a language orders as another letter.
  const swedish = { ü: "y\u0308", æ: "ä\u0338", ø: "ö\u0338" }, danish = { ü: "y\u0308", ä: "æ\u0308", ö: "ø\u0308", aa: "å\u0338" };
  const SPELT = { sv: swedish, fi: swedish, da: danish, nb: danish, nn: danish, no: danish, cs: { ch: "\ue000" }, sk: { ch: "\ue000" } };
  const PLAIN = { ß: "ss\u0338", æ: "ae\u0338", œ: "oe\u0338", ø: "o\u0338", ł: "l\u0335", đ: "d\u0335", ð: "d\u0338", ς: "σ" };
  const SIGNS = "\t\n\r _-–—,;:!?.'‘’\"“”()[]{}§@*/\\&#%`^+<=>|~$£¥€";
  const ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304";

  function keyMaker(language, numeric) {
    const own = new Map([["ı", "i\uffff"], ["й", "и\uffff"]]), spelt = Object.entries(SPELT[language] ?? {});
    for (const [first, ...others] of OWN_LETTERS[language].split(" ")) {
      others.forEach((letter, at) => own.set(letter, `${first}\uffff${at}`));
    }
    return (text) => {
      let small = (language === "tr" ? text.toLocaleLowerCase("tr") : text.toLowerCase()).normalize();
      for (const [letters, instead] of spelt) small = small.replaceAll(letters, instead);
      if (numeric) small = small.replace(/\d+/g, (digits) => digits.padStart(40, "0"));
      let letters = "", accents = "";
      for (const whole of small) {
        for (const part of own.has(whole) ? whole : (PLAIN[whole] ?? whole).normalize("NFKD")) {
          const isAccent = part >= "\u0300" && part <= "\u036f", sign = SIGNS.indexOf(part);
          accents += isAccent ? String.fromCharCode(66 + (ACCENTS + part).indexOf(part)) : "A";
          if (!isAccent) letters += own.get(part) ?? (sign < 0 ? `${part}\0` : `\x01${String.fromCharCode(sign)}`);
        }
      }
      const cases = Array.from(text.replace(/\d/g, ""), (letter) => Number((letter !== letter.toLowerCase()) !== (language === "da")));
      return [letters, accents, cases.join("")];
    };
  }

  globalThis.__collation = (language, { numeric, sensitivity = "variant" }) => {
    if (!(language in OWN_LETTERS)) throw new RangeError(`A script does not know the alphabetical order of “${language}”.`);
    const levels = { base: [0], accent: [0, 1], case: [0, 2], variant: [0, 1, 2] }[sensitivity];
    const makeKey = keyMaker(language, numeric), keys = new Map();
    const keyOf = (text) => keys.get(text) ?? keys.set(text, makeKey(text)).get(text);
    return (one, other) => {
      const left = keyOf(String(one)), right = keyOf(String(other));
      for (const level of levels) if (left[level] !== right[level]) return left[level] < right[level] ? -1 : 1;
      return 0;
    };
  };
})();
