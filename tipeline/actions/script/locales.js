// Intl and the toLocale… methods, which QuickJS lacks. What cannot be honoured throws. See locale_data.py.
(() => {
  const { Date } = globalThis; // As it is before days.js.
  const tagOf = (locales) => String([locales ?? []].flat()[0] ?? "");

  // `allowed` gives each option its possible values, or true for any.
  function checked(options, allowed) {
    for (const [name, value] of Object.entries(options ?? {})) {
      if (value !== undefined && allowed[name] !== true && !allowed[name]?.includes(value)) {
        throw new RangeError(`The option ${name}: ${value} cannot be used in a script.`);
      }
    }
    return options ?? {};
  }

  // Intl's classes work with and without `new`.
  const maker = (make) => function (locales, options) { return make(tagOf(locales), options); };

  const NUMBER_OPTIONS = {
    style: ["decimal", "percent", "currency"], currency: true, currencyDisplay: ["symbol", "code"],
    currencySign: ["standard", "accounting"], useGrouping: [true, false, "auto", "always"], notation: ["standard"],
    minimumIntegerDigits: true, minimumFractionDigits: true, maximumFractionDigits: true,
  };

  // In decimal, so that 1.005 rounds up.
  function digitsOf(number, decimals) {
    const [mantissa, power] = typeof number === "bigint" ? [String(number), null] : number.toExponential().split("e");
    const digits = mantissa.replace(/[-.]/g, "");
    const shift = decimals + (power === null ? 0 : Number(power) + 1 - digits.length);
    const scale = 10n ** BigInt(Math.abs(shift));
    return String(shift >= 0 ? BigInt(digits) * scale : (BigInt(digits) + scale / 2n) / scale);
  }

  function grouped(whole, { grouping: [last, others], group }) {
    if (whole.length <= last) return whole;
    return whole.slice(0, -last).replace(new RegExp(`\\B(?=(\\d{${others}})+$)`, "g"), group) + group + whole.slice(-last);
  }

  const NumberFormat = maker((tag, given) => {
    const options = checked(given, NUMBER_OPTIONS), { style = "decimal", currency = "", useGrouping = "auto" } = options;
    if (style === "currency" && !/^[a-z]{3}$/i.test(currency)) throw new TypeError("The style currency needs a currency code.");
    const data = __ask("number", tag, style, currency.toUpperCase(), options.currencyDisplay === "code", options.currencySign === "accounting");
    const most = Number(options.maximumFractionDigits ?? Math.max(options.minimumFractionDigits ?? 0, style === "decimal" ? 3 : data.digits));
    const fewest = Number(options.minimumFractionDigits ?? Math.min(data.digits, most));
    if (!(fewest >= 0 && fewest <= most && most <= 100)) throw new RangeError("The number of decimals is out of range.");
    return {
      format(value) {
        const number = typeof value === "bigint" ? value : Number(value);
        if (typeof number === "number" && !Number.isFinite(number)) throw new RangeError(`${value} is not a number.`);
        const digits = digitsOf(number, most + (style === "percent" ? 2 : 0)).padStart(most + (options.minimumIntegerDigits ?? 1), "0");
        const whole = digits.slice(0, digits.length - most), decimals = digits.slice(whole.length).replace(/0+$/, "").padEnd(fewest, "0");
        const isGrouped = useGrouping === "auto" ? whole.length >= data.fewestToGroup : useGrouping, sign = Number(number < 0);
        return data.prefix[sign] + (isGrouped ? grouped(whole, data) : whole) + (decimals && data.decimal + decimals) + data.suffix[sign];
      },
    };
  });

  const figures = (letter) => ({ numeric: letter, "2-digit": letter + letter });
  const DAY = {
    year: figures("y"), month: { ...figures("M"), short: "MMM", long: "MMMM", narrow: "MMMMM" },
    weekday: { short: "E", long: "EEEE", narrow: "EEEEE" }, day: figures("d"),
  };
  const TIME = { hour: figures("j"), minute: { numeric: "m", "2-digit": "m" }, second: { numeric: "s", "2-digit": "s" } };
  const DATE_OPTIONS = {
    ...Object.fromEntries(Object.entries({ ...DAY, ...TIME }).map(([name, widths]) => [name, Object.keys(widths)])),
    dateStyle: ["full", "long", "medium", "short"], timeStyle: ["medium", "short"],
    hour12: [true, false], hourCycle: ["h12", "h23"], timeZone: true,
  };

  function wallClock(date, zone) {
    if (zone === undefined) return new Date(+date - date.getTimezoneOffset() * 60000);
    const [, offset] = __ask("zone", String(zone), date.getUTCFullYear()).offsets.findLast(([since]) => since <= date);
    return new Date(+date + offset);
  }

  // `usual` is what is written when the options name no parts: "day", "time" or "both".
  function dateFormat(tag, given, usual, always) {
    const options = checked(given, DATE_OPTIONS);
    const skeleton = (fields) => Object.entries(fields).map(([name, widths]) => widths[options[name]] ?? "").join("");
    let day = options.dateStyle ?? skeleton(DAY), time = options.timeStyle ?? skeleton(TIME);
    if (always || !(day || time)) {
      if (usual !== "time") day ||= "yMd";
      if (usual !== "day") time ||= "jms";
    }
    const { parts } = __ask("date", tag, day, time, options.hour12 ?? (options.hourCycle ? options.hourCycle === "h12" : null));
    return {
      format(value = Date.now()) {
        const date = new Date(Number(value));
        if (Number.isNaN(+date)) throw new RangeError("The date is not valid.");
        const wall = value.__inUtc ?? wallClock(date, options.timeZone);
        return parts.map((field) => {
          if (typeof field === "string") return field;
          const number = wall[`getUTC${field.part}`]();
          return field.texts?.[number] ?? String(number).slice(field.short ? -2 : 0);
        }).join("");
      },
    };
  }

  const COLLATOR_OPTIONS = { numeric: [true, false], sensitivity: ["base", "accent", "case", "variant"], usage: ["sort"] };
  const collators = new Map();
  const Collator = maker((tag, given) => {
    const key = given ? tag + JSON.stringify(given) : tag;
    if (!collators.has(key)) collators.set(key, { compare: __collation(__ask("language", tag).language, checked(given, COLLATOR_OPTIONS)) });
    return collators.get(key);
  });

  const isTurkic = (locales) => /^(tr|az)\b/i.test(tagOf(locales));
  const METHODS = [
    [Number, "toLocaleString", function (locales, options) { return NumberFormat(locales, options).format(this.valueOf()); }],
    [BigInt, "toLocaleString", function (locales, options) { return NumberFormat(locales, options).format(this.valueOf()); }],
    [Array, "toLocaleString", function (locales, options) { return this.map((item) => item?.toLocaleString(locales, options)).join(); }],
    [Date, "toLocaleString", function (locales, options) { return dateFormat(tagOf(locales), options, "both").format(this); }],
    [Date, "toLocaleDateString", function (locales, options) { return dateFormat(tagOf(locales), options, "day", true).format(this); }],
    [Date, "toLocaleTimeString", function (locales, options) { return dateFormat(tagOf(locales), options, "time", true).format(this); }],
    [String, "localeCompare", function (other, locales, options) { return Collator(locales, options).compare(this, other); }],
    [String, "toLocaleUpperCase", function (locales) { return (isTurkic(locales) ? this.replaceAll("i", "İ") : this).toUpperCase(); }],
    [String, "toLocaleLowerCase", function (locales) { return (isTurkic(locales) ? this.replaceAll("I", "ı").replaceAll("İ", "i") : this).toLowerCase(); }],
    // Amounts and dates often arrive as text, which JavaScript would give back as it is.
    [String, "toLocaleString", function (locales, options) {
      if (locales || options) throw new TypeError(`“${this}” is text. Make a Number or a Date of it first.`);
      return String(this);
    }],
  ];
  for (const [kind, name, value] of METHODS) Object.defineProperty(kind.prototype, name, { value, writable: true, configurable: true });
  globalThis.Intl = { NumberFormat, Collator, DateTimeFormat: maker((tag, options) => dateFormat(tag, options, "day")) };
})();
