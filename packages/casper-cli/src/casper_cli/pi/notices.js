// Waking the parent when a background agent has finished.

import { noticeView } from "./transcript.js";

const MESSAGE_TYPE = "casper-agent";

/** A notice is held while the parent works: one in Pi's queue could not be taken back if the result is then read. */
export class Notices {
  #pi;
  #held = new Map();

  constructor(pi) {
    this.#pi = pi;
    pi.registerMessageRenderer(MESSAGE_TYPE, noticeView);
    pi.on("tool_call", ({ toolName, input }) => {
      if (toolName === "agent_result") this.#held.delete(input.agent_id);
    });
    pi.on("agent_before_settle", () => this.#deliver(true));
    // A person who has just stopped the parent does not want it started again.
    pi.on("agent_settled", ({ aborted }) => this.#deliver(!aborted));
  }

  add({ id, text }, ctx) {
    this.#held.set(id, text);
    if (ctx.isIdle()) this.#deliver(true);
  }

  #deliver(triggerTurn) {
    if (!this.#held.size) return;
    const content = [...this.#held.values()].join("\n\n");
    this.#held.clear();
    this.#pi.sendMessage({ customType: MESSAGE_TYPE, content, display: true }, { triggerTurn, deliverAs: "followUp" });
  }
}
