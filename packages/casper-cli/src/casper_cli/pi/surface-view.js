// A surface in the place of Pi's editor, between two rules.

import {
  CURSOR_MARKER,
  isKittyProtocolActive,
  renderFakeCursor,
  sliceByColumn,
  visibleWidth,
} from "@earendil-works/pi-tui";
import { keyFrames, mouseFrame } from "./input.js";
import { clip, paint, rule, within } from "./paint.js";
import { Surface } from "./surface.js";

// The two rules, Pi's status and footer, and a glimpse of the transcript.
const ROWS_AROUND = 8;
// Every key belongs to the surface, so this is the way out of one that never ends.
const WAY_OUT = { key: "ctrl+c", times: 3, withinMs: 1000 };

/** What the surface answered. */
export async function showSurface(wish, pending) {
  const { tool, ctx } = pending;
  if (ctx.mode !== "tui") {
    throw new Error(`\`${tool}\` draws on the user's screen, and Pi has none in ${ctx.mode} mode. Use another tool.`);
  }
  const { answered, error } = await ctx.ui.custom(
    (tui, theme, _keys, done) => new SurfaceView(wish, pending, tui, theme, done),
  );
  if (error) throw new Error(error);
  return answered;
}

class SurfaceView {
  focused = false;
  wantsKeyRelease = true;
  capturesViewportInput = true;

  #wish;
  #pending;
  #tui;
  #theme;
  #surface;
  #size;
  #frame = { lines: [] };
  #interrupts = [];
  #half = "";
  #abort = () => this.#surface.end({ error: "Aborted." });

  constructor(wish, pending, tui, theme, done) {
    this.#wish = wish;
    this.#pending = pending;
    this.#tui = tui;
    this.#theme = theme;
    const draw = (frame) => {
      this.#frame = frame;
      tui.requestRender();
    };
    this.#surface = new Surface(pending, wish.tick, draw, done);
    this.#size = this.#grant(tui.terminal.columns);
    this.#surface.send({ event: "open", ...this.#size, args: pending.args });
    pending.signal?.addEventListener("abort", this.#abort);
  }

  render(width) {
    const size = this.#grant(width);
    if (Object.keys(size).some((key) => size[key] !== this.#size[key])) {
      this.#size = size;
      this.#surface.send({ event: "resize", ...size });
    }
    const { lines, cursor } = this.#frame;
    const rows = Array.from({ length: size.rows }, (_, index) => {
      const row = clip(paint(lines[index] ?? [], this.#theme), width, "");
      return this.focused && cursor?.row === index && cursor.col < width ? withCursor(row, cursor.col, width) : row;
    });
    const title = rule(this.#wish.about || this.#pending.tool, width, this.#theme);
    return [title, ...rows, rule(`${WAY_OUT.key} ×${WAY_OUT.times} abandons`, width, this.#theme)];
  }

  handleInput(piece) {
    // Pi hands over a typed emoji as its two UTF-16 halves.
    const data = this.#half + piece;
    this.#half = /^[\ud800-\udbff]$/.test(data) ? data : "";
    if (this.#half) return;
    for (const frame of keyFrames(data, this.#size.holds)) {
      if (this.#wantsOut(frame)) return this.#surface.end({ error: `The user abandoned \`${this.#pending.tool}\`.` });
      this.#surface.send(frame);
    }
  }

  handleMouse(event) {
    const { rows, cols } = this.#size;
    const row = event.y - 1;
    const followsPress = event.type === "drag" || event.type === "release";
    if (!followsPress && (row < 0 || row >= rows)) return undefined;
    const frame = mouseFrame(event, within(row, rows), within(event.x, cols));
    if (frame) this.#surface.send(frame);
    return { handled: true, capture: event.type === "press" };
  }

  invalidate() {}

  dispose() {
    this.#pending.signal?.removeEventListener("abort", this.#abort);
    this.#abort();
  }

  #grant(cols) {
    const room = Math.max(this.#tui.terminal.rows - ROWS_AROUND, 1);
    return { rows: Math.min(this.#wish.rows, room), cols, holds: isKittyProtocolActive() };
  }

  #wantsOut({ key, state }) {
    if (state !== "down") return false;
    const now = performance.now();
    const recent = this.#interrupts.filter((time) => now - time < WAY_OUT.withinMs);
    this.#interrupts = key === WAY_OUT.key ? [...recent, now] : [];
    return this.#interrupts.length === WAY_OUT.times;
  }
}

function withCursor(row, col, width) {
  const padded = row + " ".repeat(width - visibleWidth(row));
  const cell = sliceByColumn(padded, col, 1);
  const next = col + visibleWidth(cell);
  const marked =
    sliceByColumn(padded, 0, col) + CURSOR_MARKER + renderFakeCursor(cell) + sliceByColumn(padded, next, width - next);
  return clip(marked, width, "");
}
