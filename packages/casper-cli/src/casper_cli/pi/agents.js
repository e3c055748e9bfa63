// Sub-agents: their tree above the editor, and their notices to the parent. `casper-agent watch` supplies both.

import { Notices } from "./notices.js";
import { clip, paint, plainText } from "./paint.js";
import { parsed } from "./programs.js";

export const AGENT_TOOLS = ["agent", "agent_result", "agent_steer"];

const WIDGET = "casper-agents";
const WIDGET_ROWS = 10;
const SETTLE_MS = 200;
// Agents belong to Pi's process, and so outlive this module when /reload or /new loads it again.
const USED = Symbol.for("casper.agents.used");

export function followAgents(pi, programs) {
  const notices = new Notices(pi);
  const tree = new Tree(programs, notices);
  pi.on("session_start", (_event, ctx) => {
    if (globalThis[USED]) tree.watch(ctx);
  });
  pi.on("tool_call", ({ toolName }, ctx) => {
    if (!AGENT_TOOLS.includes(toolName)) return;
    globalThis[USED] = true;
    tree.watch(ctx);
  });
  pi.on("session_shutdown", () => tree.close());
}

class Tree {
  #programs;
  #notices;
  #ctx; // none once the session is over: Pi crashes on a late use of it
  #watcher;
  #resizing;

  constructor(programs, notices) {
    this.#programs = programs;
    this.#notices = notices;
  }

  watch(ctx) {
    if (!this.#ctx && ctx.mode === "tui") process.stdout.on("resize", this.#resize);
    this.#ctx = ctx;
    if (!this.#watcher) this.#start();
  }

  close() {
    process.stdout.off("resize", this.#resize);
    clearTimeout(this.#resizing);
    this.#ctx = this.#watcher = undefined;
  }

  #start() {
    const cols = this.#ctx.mode === "tui" ? ["--cols", String(Math.max(process.stdout.columns - 1, 1))] : [];
    const words = ["watch", "--json", "--rows", String(WIDGET_ROWS), ...cols];
    const watcher = this.#programs.start("casper-agent", words, this.#ctx, (line) => this.#receive(parsed(line)));
    this.#watcher = watcher;
    watcher.ended.then((why) => {
      if (this.#watcher !== watcher) return;
      this.#watcher = undefined;
      this.#show([]);
      this.#ctx.ui.notify(`Agents are not being watched until one is used again: ${why}`, "warning");
    });
  }

  /** The watcher lays the tree out for one width, so a new width takes a new watcher. */
  #resize = () => {
    clearTimeout(this.#resizing);
    this.#resizing = setTimeout(async () => {
      const old = this.#watcher;
      if (!old) return;
      this.#watcher = undefined;
      old.finish();
      await old.ended;
      if (this.#ctx) this.watch(this.#ctx);
    }, SETTLE_MS);
  };

  #receive(frame) {
    if (!this.#ctx) return;
    if (frame?.event === "notice") this.#notices.add(frame, this.#ctx);
    if (frame?.event === "draw") this.#show(frame.lines);
  }

  #show(lines) {
    const ctx = this.#ctx;
    if (!ctx?.hasUI) return;
    const widget = (_tui, theme) => ({
      render: (width) => lines.map((line) => clip(` ${paint(line, theme)}`, width)),
      invalidate() {},
    });
    ctx.ui.setWidget(WIDGET, !lines.length ? undefined : ctx.mode === "tui" ? widget : plainText(lines).split("\n"));
  }
}
