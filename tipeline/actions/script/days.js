// A date without a time is that day on the local calendar. JavaScript's own is midnight in Greenwich.
(() => {
  const Plain = Date;
  const { getTime, setHours } = Plain.prototype;
  const BARE = /^(\d{4})-(\d\d)(?:-(\d\d))?$/;
  const MINUTE = 60000, DAY = 86400000;
  let inUse; // Only where a script has such dates are its timestamps changed.

  const winterOffset = (year) => Math.max(...[0, 6].map((month) => new Plain(year, month, 1).getTimezoneOffset())) * MINUTE;

  // Once it is given a time, it acts as any other date.
  class Day extends Plain {
    get __inUtc() {
      if (this.getHours() || this.getMinutes() || this.getSeconds() || this.getMilliseconds()) return undefined;
      return new Plain(getTime.call(this) - this.getTimezoneOffset() * MINUTE);
    }
    // Without summer time, so that two days are always a whole number of days apart.
    getTime() { return inUse && this.__inUtc ? +this.__inUtc + winterOffset(this.getFullYear()) : super.getTime(); }
    valueOf() { return this.getTime(); }
    toISOString() { return this.__inUtc?.toISOString() ?? super.toISOString(); }
    toUTCString() { return this.__inUtc?.toUTCString() ?? super.toUTCString(); }
  }
  for (const part of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes"]) {
    for (const verb of part === "Day" ? ["get"] : ["get", "set"]) {
      Day.prototype[`${verb}UTC${part}`] = function (...values) {
        return Plain.prototype[`${verb}${this.__inUtc ? "" : "UTC"}${part}`].apply(this, values);
      };
    }
  }

  const dayOf = (utc) => new Day(utc.getUTCFullYear(), utc.getUTCMonth(), utc.getUTCDate());

  function made(...values) {
    const [first] = values, date = new Plain(...values);
    if (values.length > 1) return values.length <= 3 ? new Day(...values) : date;
    if (typeof first === "string" && BARE.test(first)) return dayOf(date);
    if (first instanceof Day) return new Day(getTime.call(first));
    if (typeof first === "number" && inUse) {
      const utc = new Plain(first - winterOffset(date.getFullYear()));
      if (utc % DAY === 0) return dayOf(utc);
    }
    return date;
  }

  Plain.prototype.setHours = function (...values) {
    setHours.apply(this, values);
    if (values.length === 4 && !values.some(Boolean)) Object.setPrototypeOf(this, Day.prototype);
    return this.getTime();
  };
  globalThis.__expectDays = (text) => { inUse = /["'`]\d{4}-\d\d-\d\d["'`]/.test(text); };
  Plain.parse = (text) => made(String(text)).getTime();
  globalThis.Date = new Proxy(Plain, {
    construct: (_, values, kind) => (kind === Date ? made(...values) : Reflect.construct(Plain, values, kind)),
  });
})();
