// One `casper-agent watch --json` for this Pi's agents, started when the first of them is.

import { visibleLines } from "./paint.js";
import { parsed } from "./programs.js";

const ROWS = 10; // the most that Pi gives a widget
const ANSWER_MS = 5000;

export class Watcher {
  #programs;
  #onEvent;
  #ctx; // none once the session is over: Pi crashes on a late use of it
  #program;
  #asking = [];

  /** `onEvent(event, ctx)` gets all that the program prints. */
  constructor(programs, onEvent) {
    this.#programs = programs;
    this.#onEvent = onEvent;
  }

  start(ctx) {
    if (!this.#ctx && ctx.mode === "tui") process.stdout.on("resize", this.look);
    this.#ctx = ctx;
    if (this.#program) return;
    const words = ["watch", "--json", "--rows", String(ROWS), "--cols", String(this.#cols())];
    this.#program = this.#programs.start("casper-agent", words, ctx, (line) => this.#receive(parsed(line)));
    this.#program.ended.then((why) => {
      this.#program = undefined;
      for (const answer of this.#asking.splice(0)) answer([]);
      this.#receive({ event: "draw", lines: [] });
      this.#ctx?.ui.notify(`Agents are not being watched until one is used again: ${visibleLines(why)}`, "warning");
    });
  }

  /** This Pi's agents, as `{id, line}`. Every notice and cost that is due has come before they do. */
  look = () => {
    if (!this.#program) return Promise.resolve([]);
    this.#program.send({ cols: this.#cols() });
    return new Promise((answer) => {
      this.#asking.push(answer);
      setTimeout(answer, ANSWER_MS, []).unref();
    });
  };

  /** Hear what is still due, and stop. */
  async close() {
    process.stdout.off("resize", this.look);
    await this.look();
    this.#ctx = undefined;
    this.#program?.stop();
  }

  #cols() {
    return this.#ctx?.mode === "tui" ? Math.max(process.stdout.columns - 2, 1) : 100;
  }

  #receive(event) {
    if (event?.event === "agents") this.#asking.shift()?.(event.agents);
    else if (event && this.#ctx) this.#onEvent(event, this.#ctx);
  }
}
