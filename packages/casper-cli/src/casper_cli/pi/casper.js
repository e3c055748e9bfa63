// casper's tools in Pi. Load it with: pi -e "$(casper pi-extension)"

import { AGENT_TOOLS, followAgents } from "./agents.js";
import { Programs } from "./programs.js";
import { definition } from "./tool.js";

export default async function (pi, installation) {
  const programs = new Programs(installation);
  const { rows: cards, complaints } = await programs.reply(["tools"]);
  const isChild = Boolean(process.env.CASPER_AGENT);

  for (const card of cards) {
    if (!(isChild && AGENT_TOOLS.includes(card.name))) pi.registerTool(definition(card, programs, isChild));
  }
  if (!isChild) followAgents(pi, programs);

  pi.on("session_start", (_event, ctx) => {
    if (complaints && ctx.hasUI) ctx.ui.notify(complaints, "warning");
    else if (complaints) console.error(complaints);
  });
  pi.on("session_shutdown", () => programs.stopAll());
}
