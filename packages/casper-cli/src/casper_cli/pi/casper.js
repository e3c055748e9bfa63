// casper's tools in Pi. Load it with: pi -e "$(casper pi-extension)"

import { AGENT_TOOLS, followAgents } from "./agents.js";
import { noteSession } from "./environment.js";
import { blockOwnTools } from "./jail.js";
import { visibleLines } from "./paint.js";
import { Programs } from "./programs.js";
import { definition } from "./tool.js";

export default async function (pi, installation) {
  const programs = new Programs(installation);
  const { rows: cards, complaints } = await programs.reply(["tools"]);
  const isChild = Boolean(process.env.CASPER_AGENT);

  for (const card of cards) {
    if (!(isChild && AGENT_TOOLS.includes(card.name))) pi.registerTool(definition(card, programs, isChild));
  }
  blockOwnTools(pi);
  if (!isChild && cards.some(({ name }) => AGENT_TOOLS.includes(name))) followAgents(pi, programs);

  pi.on("session_start", (_event, ctx) => {
    noteSession(pi, ctx);
    if (complaints && ctx.hasUI) ctx.ui.notify(visibleLines(complaints), "warning");
    else if (complaints) console.error(visibleLines(complaints));
  });
  pi.on("session_shutdown", () => programs.stopAll());
}
