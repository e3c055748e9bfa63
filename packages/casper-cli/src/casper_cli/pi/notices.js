// Waking the parent when a background agent has finished.

import { noticeView } from "./transcript.js";

const MESSAGE_TYPE = "casper-agent";

/** A notice is held while the parent works: one in Pi's queue could not be taken back if the result is then read. */
export class Notices {
  #pi;
  #held = [];

  constructor(pi) {
    this.#pi = pi;
    pi.registerMessageRenderer(MESSAGE_TYPE, noticeView);
    pi.on("tool_call", ({ toolName, input }) => {
      if (toolName === "agent_result") this.#held = this.#held.filter(({ id }) => id !== input.agent_id);
    });
    pi.on("agent_before_settle", () => this.#deliver(true));
    // A person who has just stopped the parent does not want it started again.
    pi.on("agent_settled", ({ aborted }) => this.#deliver(!aborted));
  }

  add(notice, ctx) {
    this.#held.push(notice);
    if (ctx.isIdle()) this.#deliver(true);
  }

  #deliver(triggerTurn) {
    if (!this.#held.length) return;
    const content = this.#held.map(({ text }) => text).join("\n\n");
    this.#held = [];
    this.#pi.sendMessage({ customType: MESSAGE_TYPE, content, display: true }, { triggerTurn, deliverAs: "followUp" });
  }
}
