// casper's painted lines in Pi's theme. A line is a list of spans, `{role?, text, rgb?, bg?}`.

import { rgbColor, truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";

const COLOURS = {
  text: "text",
  muted: "muted",
  dim: "dim",
  title: "toolTitle",
  path: "accent",
  ok: "success",
  warn: "warning",
  error: "error",
  added: "toolDiffAdded",
  removed: "toolDiffRemoved",
  marker: "mdHeading",
  context: "toolDiffContext",
  keyword: "syntaxKeyword",
  string: "syntaxString",
  number: "syntaxNumber",
  comment: "syntaxComment",
  type: "syntaxType",
  func: "syntaxFunction",
};

export function paint(line, theme) {
  return line.map((span) => paintSpan(span, theme)).join("");
}

function paintSpan({ role, text, rgb, bg }, theme) {
  const fg = rgb ? rgbColor(...rgb) : COLOURS[role];
  return theme.style(text, { fg, bg: bg && rgbColor(...bg), bold: role === "title" });
}

/** Pi crashes on a row wider than the screen, so each of ours passes through here. */
export function clip(row, width, mark = "…") {
  // Pi ends a clipped row with a full reset, which would punch a hole in the background of the box around it.
  return truncateToWidth(row, width, mark).replaceAll("\x1b[0m", "\x1b[22;39m");
}

/** A line across the screen, with a label. */
export function rule(label, width, theme) {
  const start = clip(`${theme.fg("border", "──")} ${theme.fg("muted", visible(label))} `, width);
  return start + theme.fg("border", "─".repeat(width - visibleWidth(start)));
}

/** The nearest of `size` positions. */
export function within(position, size) {
  return Math.max(Math.min(position, size - 1), 0);
}

/** Text that did not come painted, as lines of one role. */
export function linesOf(text, role) {
  return text
    ? text
        .replace(/\r?\n$/, "")
        .split(/\r?\n/)
        .map((line) => [{ role, text: visible(line) }])
    : [];
}

export function plainText(lines) {
  return lines.map((line) => line.map((span) => span.text).join("")).join("\n");
}

/** Text of several lines, made `visible`. */
export function visibleLines(text) {
  return text.split("\n").map(visible).join("\n");
}

/** Control characters as their pictures, so that nothing in a file or an argument can drive the terminal. */
export function visible(text) {
  return text.replaceAll("\t", "    ").replace(/\p{Cc}/gu, (control) => {
    return control < " " ? String.fromCharCode(0x2400 + control.charCodeAt(0)) : "\ufffd";
  });
}
