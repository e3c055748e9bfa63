// Sub-agents: their tree above the editor, their cost in the footer, their notices to the parent, and `/agents`.

import { browse } from "./agents-view.js";
import { Notices } from "./notices.js";
import { clip, paint, plainText } from "./paint.js";
import { Watcher } from "./watcher.js";

export const AGENT_TOOLS = ["agent", "agent_result", "agent_steer"];

const WIDGET = "casper-agents";
// Agents belong to Pi's process, and so outlive this module when /reload or /new loads it again.
const kept = (globalThis[Symbol.for("casper.agents")] ??= { used: false, counted: 0, notices: [] });

export function followAgents(pi, programs) {
  let tree = [];
  let browsing = false;
  const watcher = new Watcher(programs, (event, ctx) => {
    if (event.event === "notice") notices.add(event, ctx);
    if (event.event === "usage") count(pi, event);
    if (event.event === "draw") tree = event.lines;
    if (event.event === "draw" && !browsing) showTree(tree, ctx);
  });
  const notices = new Notices(pi, kept.notices, watcher.look);

  pi.on("session_start", (_event, ctx) => {
    if (kept.used) watcher.start(ctx);
  });
  pi.on("tool_call", ({ toolName }, ctx) => {
    if (!AGENT_TOOLS.includes(toolName)) return;
    kept.used = true;
    watcher.start(ctx);
  });
  pi.on("session_shutdown", () => watcher.close());

  pi.registerCommand("agents", {
    description: "Read, steer or stop a sub-agent",
    async handler(_args, ctx) {
      if (ctx.mode !== "tui") return ctx.ui.notify("/agents needs Pi's screen; use `casper-agent` instead.", "warning");
      if (kept.used) watcher.start(ctx);
      const agents = await watcher.look();
      if (!agents.length) return ctx.ui.notify("This Pi has started no agents.", "info");
      browsing = true;
      showTree([], ctx);
      await browse(agents, watcher.look, programs, ctx);
      browsing = false;
      return showTree(tree, ctx);
    },
  });
}

/** Each watcher tells of every request from the first, so those that an earlier one told of are passed over. */
function count(pi, { n, id, model, usage }) {
  if (n <= kept.counted) return;
  kept.counted = n;
  const [provider, ...name] = model.split("/");
  pi.appendUsage({ kind: "subagent", provider, model: name.join("/"), usage, note: id });
}

function showTree(lines, ctx) {
  if (!ctx.hasUI) return;
  const widget = (_tui, theme) => ({
    render: (width) => lines.map((line) => clip(` ${paint(line, theme)}`, width)),
    invalidate() {},
  });
  ctx.ui.setWidget(WIDGET, !lines.length ? undefined : ctx.mode === "tui" ? widget : plainText(lines).split("\n"));
}
