// Making elements and wording. Text from a journal only ever becomes text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const seconds = (time) => `${time.toFixed(1)} s`;

/** Show control characters, such as a terminal's escapes, as their Unicode pictures. */
function legible(text) {
  return String(text).replace(/[\x00-\x08\x0b-\x1f]/g, (each) => String.fromCharCode(0x2400 + each.charCodeAt(0)));
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.map((child) => (child instanceof Node ? child : legible(child))));
  return made;
}

function setText(target, text) {
  const shown = legible(text);
  if (target.textContent !== shown) target.textContent = shown;
}

function withStatus(target, status) {
  target.dataset.status = status ?? "";
  return target;
}

function callText(call) {
  const values = Object.values(call.args ?? {}).map((each) => (typeof each === "object" ? JSON.stringify(each) : each));
  return values.length ? `${call.skill}(${values.join(", ")})` : call.skill;
}

/** The first of 1, 2 and 5 times a power of ten that is at least `least`. */
function roundNumber(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

/** Call `move` as the pointer moves with its button held down on `target`. */
function onDrag(target, move) {
  target.addEventListener("pointerdown", () => {
    const released = new AbortController();
    addEventListener("pointermove", move, { signal: released.signal });
    for (const end of ["pointerup", "pointercancel"]) {
      addEventListener(end, () => released.abort(), { signal: released.signal });
    }
  });
}
