// What Pi hands a component, as the key and mouse frames of a surface.

import { decodePrintableKey, isKeyRelease, isKeyRepeat, parseKey } from "@earendil-works/pi-tui";

const PASTE = /^\x1b\[200~(.*)\x1b\[201~$/s;
const TYPED = /^\P{Cc}+$/u;
const ALT_TYPED = /^\x1b(\P{Cc})$/u; // Pi reads alt+b as alt+left, and so on, which suits only its own editor
const MODIFIED = /^((?:(?:shift|ctrl|alt|super)\+)*)(.+)$/;

const CHARACTERS = { " ": "space", "\t": "tab", "\n": "enter", "\r": "enter" };
const NAMES = { escape: "esc", pageUp: "pageup", pageDown: "pagedown" };
// Pi has no name for these, or one that a program in the surface would not expect.
const SEQUENCES = new Map([
  ["\n", ["ctrl+j"]],
  ["\x1e", ["ctrl+^"]],
  ["\x1f", ["ctrl+_"]],
  ["\x1b\x1b", ["esc", "esc"]],
  ["\x1b[1~", ["home"]],
  ["\x1b[4~", ["end"]],
]);
// In the keyboard mode that Pi asks for, terminals report the release of every key but these.
const NEVER_RELEASED = ["\r", "\t", "\x7f"];

const MOUSE_KINDS = { press: "press", drag: "drag", release: "release", move: "moved" };

/** `holds` says whether the surface was promised releases. */
export function keyFrames(data, holds) {
  const frame = (key, state) => ({ event: "key", key, state });
  const pasted = data.match(PASTE)?.[1];
  const keys = pasted === undefined ? keysOf(data) : characters(pasted.replaceAll("\r\n", "\n"));
  if (pasted !== undefined || NEVER_RELEASED.includes(data)) {
    return keys.flatMap((key) => (holds ? [frame(key, "down"), frame(key, "up")] : [frame(key, "down")]));
  }
  return keys.map((key) => frame(key, isKeyRelease(data) ? "up" : isKeyRepeat(data) ? "repeat" : "down"));
}

/** None for a click, which Pi has already reported as a press and a release. */
export function mouseFrame({ type, button, wheelDelta }, row, col) {
  const kind = type === "wheel" ? (wheelDelta < 0 ? "scroll_up" : "scroll_down") : MOUSE_KINDS[type];
  return kind && { event: "mouse", kind, button: button === "none" ? undefined : button, row, col };
}

function keysOf(data) {
  if (SEQUENCES.has(data)) return SEQUENCES.get(data);
  const text = TYPED.test(data) ? data : decodePrintableKey(data);
  if (text) return characters(text);
  if (ALT_TYPED.test(data)) return characters(data.slice(1)).map((key) => `alt+${key}`);

  const [, modifiers, name] = parseKey(data)?.match(MODIFIED) ?? [];
  if (!name || name === "clear" || modifiers.includes("super")) return [];
  const held = ["ctrl+", "alt+"].filter((modifier) => modifiers.includes(modifier)).join("");
  return [held + (modifiers.includes("shift") ? shifted(name) : (NAMES[name] ?? name))];
}

/** The wire has no `shift+`. */
function shifted(name) {
  return name === "tab" ? "backtab" : name.length === 1 ? name.toUpperCase() : (NAMES[name] ?? name);
}

function characters(text) {
  return [...text].map((character) => CHARACTERS[character] ?? character).filter((key) => TYPED.test(key));
}
