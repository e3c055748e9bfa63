// casper's tools in Pi. Load it with: pi -e "$(casper pi-extension)"

import { AGENT_TOOLS, followAgents } from "./agents.js";
import { noteSession } from "./environment.js";
import { blockOwnTools } from "./jail.js";
import { visibleLines } from "./paint.js";
import { Programs } from "./programs.js";
import { definition } from "./tool.js";

export default async function (pi, installation) {
  if (process.env.CASPER_AGENT_BRIEF) return; // a sub-agent, whose tools come from agents-child.js
  const programs = new Programs(installation);
  const { rows: cards, complaints } = await programs.reply(["tools"]);

  for (const card of cards) pi.registerTool(definition(card, programs));
  blockOwnTools(pi);
  if (cards.some(({ name }) => AGENT_TOOLS.includes(name))) followAgents(pi, programs);

  pi.on("session_start", (_event, ctx) => {
    noteSession(pi, ctx);
    if (complaints && ctx.hasUI) ctx.ui.notify(visibleLines(complaints), "warning");
    else if (complaints) console.error(visibleLines(complaints));
  });
  pi.on("session_shutdown", () => programs.stopAll());
}
