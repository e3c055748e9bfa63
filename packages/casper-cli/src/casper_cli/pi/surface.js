// One `casper surface`. A frame goes out only once the one before it has been drawn.

import { modelName } from "./environment.js";
import { parsed } from "./programs.js";

const WONDERS = new Map([
  ["session", (ctx) => ({ id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd })],
  ["model", ({ model }) => model && { name: modelName(model), context_window: model.contextWindow }],
]);

export class Surface {
  #program;
  #ctx;
  #onDraw;
  #onEnd;
  #ticker;
  #waiting = [];
  #unanswered = false;
  #lastDraw;
  #over = false;

  /** `onEnd` is called once, with `{answered}` or `{error}`. */
  constructor({ programs, tool, ctx }, tick, onDraw, onEnd) {
    this.#ctx = ctx;
    this.#onDraw = onDraw;
    this.#onEnd = onEnd;
    this.#program = programs.start("casper", ["surface", tool], ctx, (line) => this.#receive(line));
    this.#program.ended.then((error) => this.end({ error }));
    // A tick is dropped rather than queued, so a slow surface is never behind the keys.
    if (tick)
      this.#ticker = setInterval(() => this.#lastDraw && !this.#unanswered && this.send({ event: "tick" }), tick);
  }

  send(frame) {
    this.#waiting.push(frame);
    if (!this.#unanswered) this.#sendNext();
  }

  end(outcome) {
    if (this.#over) return;
    this.#over = true;
    clearInterval(this.#ticker);
    this.#program.finish({ event: "close" });
    this.#program.stop();
    this.#onEnd(outcome);
  }

  #sendNext() {
    this.#unanswered = this.#waiting.length > 0;
    if (this.#unanswered && !this.#over) this.#program.send(this.#waiting.shift());
  }

  #receive(line) {
    if (this.#over) return;
    if (line === this.#lastDraw) return this.#sendNext();
    const frame = parsed(line);
    if (frame?.event === "draw") {
      this.#lastDraw = line;
      this.#onDraw(frame);
      this.#sendNext();
    } else if (frame?.event === "ask") {
      this.#program.send({ event: "answer", wondered: frame.wondered, ...this.#answer(frame.wonder) });
    } else if (frame?.event === "done") {
      this.end({ answered: frame.answered ?? "" });
    }
  }

  #answer(wonder) {
    const said = WONDERS.get(wonder)?.(this.#ctx);
    return said ? { answer: "told", said } : { answer: "refused", because: `Pi has no ${wonder}` };
  }
}
