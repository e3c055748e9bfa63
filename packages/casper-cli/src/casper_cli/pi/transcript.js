// How calls, results and notices look in Pi's transcript.

import { Box, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { clip, linesOf, paint, visible } from "./paint.js";

const CALL_ROWS = 3;
const RESULT_ROWS = 12;
const MOST_NOTES = 20;
const LAST_ROWS = 4; // a command's verdict is at its end

/** The name, the first required argument or `path` bare, and the others as `name=value`. Bulky ones are cut. */
export function callView({ name, parameters }, args, theme, { expanded, keyHint }) {
  const lines = [[{ role: "title", text: visible(name) }]];
  const add = (text, role) => {
    const [first, ...rest] = linesOf(` ${text}`, role);
    lines.at(-1).push(...first);
    for (const line of rest) lines.push(line);
  };
  const { [parameters.required?.[0] ?? "path"]: subject, ...others } = args ?? {};
  if (subject !== undefined) add(textOf(subject), "path");
  for (const [key, value] of Object.entries(others)) {
    add(`${key}=${expanded ? textOf(value) : glimpse(textOf(value))}`, "muted");
  }
  return new Lines(lines, theme, expanded ? undefined : { rows: CALL_ROWS, last: 0, keyHint });
}

/** A partial result is a command's latest output, or the detail of a question. The person decides on all of that. */
export function resultView({ content, details }, { expanded, isPartial }, theme, { isError, keyHint }) {
  const said = content.flatMap((part) => part.text ?? []).join("\n");
  const painted = details?.lines?.length ? details.lines : undefined;
  const lines = painted ? [...painted, ...unpaintedNotes(said, painted)] : linesOf(said, isError ? "error" : "muted");
  if (expanded || (isPartial && painted)) return new Lines(lines, theme);
  const fold = { rows: RESULT_ROWS, last: LAST_ROWS, keyHint };
  return new Lines(isPartial ? lines.slice(-RESULT_ROWS) : lines, theme, fold);
}

export function noticeView({ content }, { expanded, outputPad, keyHint }, theme) {
  const box = new Box(outputPad, 1, (text) => theme.bg("customMessageBg", text));
  const fold = expanded ? undefined : { rows: RESULT_ROWS, last: 0, keyHint };
  box.addChild(new Lines(linesOf(content, "text"), theme, fold));
  return box;
}

/** casper ends `said` with notes in parentheses, such as what the jail refused. The person should see those too. */
function unpaintedNotes(said, painted) {
  const squeezed = (text) => text.replace(/\s/g, "");
  const drawn = squeezed(painted.flatMap((line) => line.map(({ text }) => text)).join(""));
  const closing = said.split("\n").slice(-MOST_NOTES);
  const notes = closing.slice(closing.findLastIndex((line) => !line.startsWith("(")) + 1);
  return notes.filter((note) => !drawn.includes(squeezed(note))).flatMap((note) => linesOf(note, "muted"));
}

function textOf(value) {
  return typeof value === "string" ? value : String(JSON.stringify(value));
}

function glimpse(text) {
  const [start] = text.match(/^.{0,40}/u);
  return start === text ? text : `${start}…`;
}

/** Painted lines, wrapped. With `fold`, at most `rows` of them, the `last` few taken from the end. */
class Lines {
  #lines;
  #theme;
  #fold;
  #drawn;

  constructor(lines, theme, fold) {
    this.#lines = lines;
    this.#theme = theme;
    this.#fold = fold;
  }

  render(width) {
    if (this.#drawn?.width !== width) this.#drawn = { width, rows: this.#rows(width).map((row) => clip(row, width)) };
    return this.#drawn.rows;
  }

  invalidate() {
    this.#drawn = undefined;
  }

  #rows(width) {
    const lines = this.#lines;
    const painted = (line) => paint(line, this.#theme);
    const wrapped = (line) => wrapTextWithAnsi(painted(line), Math.max(width, 1));
    if (!this.#fold) return lines.flatMap(wrapped);

    const { rows, last, keyHint } = this.#fold;
    if (lines.length <= rows) return lines.flatMap((line) => atMost(Math.floor(rows / lines.length), wrapped(line)));
    const first = rows - last - 1;
    const more =
      this.#theme.fg("muted", `… ${lines.length - first - last} more lines, `) +
      keyHint("app.tools.expand", "to expand");
    return [...lines.slice(0, first).map(painted), more, ...lines.slice(lines.length - last).map(painted)];
  }
}

function atMost(count, rows) {
  return rows.length <= count ? rows : [...rows.slice(0, count - 1), `${rows[count - 1]} …`];
}
