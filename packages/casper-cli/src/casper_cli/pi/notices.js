// Telling the parent that a background agent has finished.

import { noticeView } from "./transcript.js";

const MESSAGE_TYPE = "casper-agent";
const GATHER_MS = 300; // agents that finish together wake an idle parent once

/** A notice is held to the end of the turn: one in Pi's queue could not be taken back if the result is then read. */
export class Notices {
  #pi;
  #held;
  #look;
  #over = false;

  /** `held` outlives this session. `look()` resolves once every notice that is due has been added. */
  constructor(pi, held, look) {
    this.#pi = pi;
    this.#held = held;
    this.#look = look;
    pi.registerMessageRenderer(MESSAGE_TYPE, noticeView);
    pi.on("tool_call", ({ toolName, input }) => {
      const index = held.findIndex(({ id }) => toolName === "agent_result" && id === input.agent_id);
      if (index >= 0) held.splice(index, 1);
    });
    pi.on("turn_end", async ({ outcome, entries }) => {
      await look();
      if (outcome !== "completed" || !held.length) return undefined;
      return { entries: [...entries, { type: "custom_message", ...this.#take() }], continue: true };
    });
    // A person who has just stopped the parent does not want it started again.
    pi.on("agent_settled", ({ aborted }) => this.#send(!aborted));
    pi.on("session_start", (_event, ctx) => this.#wakeSoon(ctx));
    pi.on("session_shutdown", () => {
      this.#over = true;
    });
  }

  add(notice, ctx) {
    this.#held.push(notice);
    this.#wakeSoon(ctx);
  }

  #wakeSoon(ctx) {
    if (!this.#held.length) return;
    const wake = async () => {
      await this.#look();
      if (!this.#over && ctx.isIdle()) this.#send(true);
    };
    setTimeout(wake, GATHER_MS).unref();
  }

  #send(triggerTurn) {
    if (this.#held.length) this.#pi.sendMessage(this.#take(), { triggerTurn, deliverAs: "followUp" });
  }

  #take() {
    const texts = this.#held.splice(0).map(({ text }) => text);
    return { customType: MESSAGE_TYPE, content: texts.join("\n\n"), display: true };
  }
}
