// What a script finds besides the language itself, and the function that runs it.
(() => {
  const { parse, rawJSON, stringify } = JSON;
  const lines = [];
  const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

  const codes = (text) => Array.from(text, (letter) => letter.charCodeAt(0) & 255);
  const letters = (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");

  function toBase64(bytes) {
    const groups = [];
    for (let at = 0; at < bytes.length; at += 3) {
      const bits = (bytes[at] << 16) | (bytes[at + 1] << 8) | bytes[at + 2];
      const digits = [18, 12, 6, 0].map((shift) => DIGITS[(bits >> shift) & 63]).join("");
      groups.push(digits.slice(0, bytes.length - at + 1).padEnd(4, "="));
    }
    return groups.join("");
  }

  function fromBase64(text) {
    const bytes = [];
    let bits = 0, count = 0;
    for (const digit of text.replace(/-/g, "+").replace(/_/g, "/").replace(/[^A-Za-z0-9+/]/g, "")) {
      bits = (bits << 6) | DIGITS.indexOf(digit);
      if ((count += 6) >= 8) bytes.push((bits >> (count -= 8)) & 255);
    }
    return bytes;
  }

  function fromUtf8(bytes) {
    return letters(bytes).replace(/[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g, (one) => {
      try { return decodeURIComponent(escape(one)); } catch { return "\ufffd"; }
    });
  }

  const latin1 = [codes, letters];
  const ENCODINGS = {
    utf8: [(text) => codes(unescape(encodeURIComponent(text.toWellFormed()))), fromUtf8],
    base64: [fromBase64, toBase64],
    base64url: [fromBase64, (bytes) => toBase64(bytes).replace(/\+/g, "-").replace(/\//g, "_").replace(/=/g, "")],
    hex: [
      (text) => (text.match(/../g) ?? []).map((pair) => parseInt(pair, 16)),
      (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""),
    ],
    latin1, binary: latin1, ascii: latin1,
  };

  function encoding(name = "utf8") {
    const found = ENCODINGS[name.toLowerCase().replace("-", "")];
    if (!found) throw new TypeError(`Unknown encoding: ${name}`);
    return found;
  }

  globalThis.Buffer = class Buffer extends Uint8Array {
    static from(value, name) { return new Buffer(typeof value === "string" ? encoding(name)[0](value) : value.data ?? value); }
    static alloc(size, fill = 0) { return new Buffer(size).fill(fill); }
    static concat(parts) { return new Buffer(parts.flatMap((part) => [...part])); }
    static byteLength(value, name) { return Buffer.from(value, name).length; }
    static isBuffer(value) { return value instanceof Buffer; }
    equals(other) { return this.length === other.length && this.every((byte, at) => byte === other[at]); }
    toString(name, start, end) { return encoding(name)[1](this.subarray(start, end)); }
    toJSON() { return { type: "Buffer", data: [...this] }; }
  };

  const withBigInts = (_, value) => (typeof value === "bigint" ? rawJSON(String(value)) : value);

  globalThis.log = (...parts) => {
    if (lines.length < 1000) lines.push(parts.map((part) => (typeof part === "object" ? stringify(part, withBigInts) : String(part))).join(" "));
  };
  globalThis.console = { log, info: log, warn: log, error: log };

  let outcome = { error: "It waits for something that never happens." };
  const AsyncFunction = (async () => {}).constructor;

  // The lists and objects that lead to the value being written, each with its key.
  const trail = [];

  function refuse(key, what) {
    const keys = [...trail.map(([, each]) => each), key].slice(1);
    const names = keys.map((each, at) => (Array.isArray(trail[at][0]) ? `item ${Number(each) + 1}` : `“${each}”`));
    throw new RangeError(`The result${names.length ? `, in ${names.join(", ")},` : ""} holds ${what}`);
  }

  function exact(key, value) {
    while (trail.length && trail[trail.length - 1][0] !== this) trail.pop();
    if (this[key] instanceof Date) {
      if (!/^\d{4}/.test(value)) refuse(key, "a date that is not valid.");
      return { __date: this[key].__inUtc ? value.slice(0, 10) : value };
    }
    if (value instanceof Map) value = Object.fromEntries(value);
    if (value instanceof Set) value = [...value];
    if (typeof value === "object" && value) trail.push([value, key]);
    if (typeof value !== "number") return withBigInts(key, value);
    if (!Number.isFinite(value)) refuse(key, `${value}, which is not a number.`);
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      refuse(key, `${value}, which has more digits than JavaScript keeps. Use text or a BigInt.`);
    }
    return value;
  }

  // A whole number that a Number would round becomes a BigInt.
  function parseExactly(text) {
    const long = (value, source) => typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source);
    return /\d{16}/.test(text) ? parse(text, (_, value, { source }) => (long(value, source) ? BigInt(source) : value)) : parse(text);
  }

  // What a locale or a zone is like. The script stops at a question without an answer, and is run again with it.
  let known, wanted;
  globalThis.__ask = (...question) => {
    const key = stringify(question);
    if (!(key in known)) throw new Error((wanted ??= key));
    if (known[key].error) throw new RangeError(known[key].error);
    return known[key];
  };

  globalThis.__start = async (code, context, answers) => {
    let finished = false;
    try {
      known = parse(answers);
      __expectDays(context + code);
      const values = parseExactly(context);
      const result = await new AsyncFunction(...Object.keys(values), code)(...Object.values(values));
      finished = true;
      outcome = { result: stringify(result, exact) ?? "null" };
    } catch (error) {
      outcome = { error: String(error ?? "out of memory"), stack: finished ? "" : String(error?.stack ?? "") };
    }
  };
  globalThis.__outcome = () => stringify({ ...outcome, lines, wanted });
})();
