// The tools of a sub-agent: casper's, in place of Pi's own. casper-agents loads this, and writes the brief that it obeys.

import { readFileSync } from "node:fs";
import { AGENT_TOOLS } from "./agents.js";
import { noteSession } from "./environment.js";
import { OWN_TOOLS } from "./jail.js";
import { Programs } from "./programs.js";
import { definition, STANDS_IN_FOR } from "./tool.js";

const REACHING_MCP = ["builtin:codemode", "builtin:tool-search"];

export default function (pi) {
  // Without a brief this throws, and Pi does not start.
  const brief = JSON.parse(readFileSync(process.env.CASPER_AGENT_BRIEF, "utf8"));
  const programs = new ChildPrograms(brief);
  const ours = new Set();
  // Asked now and awaited later, so that casper answers while Pi goes on starting.
  const listing = programs.reply(["tools"]).catch((error) => {
    console.error(error.message);
    process.exit(1);
  });

  function isOffered(name) {
    const path = pi.getAllTools().find((tool) => tool.name === name)?.sourceInfo?.path ?? "";
    if (ours.has(name)) return path.endsWith("/agents-child.js");
    if (OWN_TOOLS.includes(name) || AGENT_TOOLS.includes(name)) return false;
    const { others } = brief;
    if (typeof others === "boolean") return others;
    return (
      others.paths.some((top) => path === top || path.startsWith(`${top}/`)) ||
      others.servers.some((prefix) => name.startsWith(prefix) || REACHING_MCP.includes(path))
    );
  }

  pi.registerFlag("casper-agent", { type: "boolean", description: "This Pi is one of casper's sub-agents" });
  // Not while loading, when Pi would refuse to start if another extension has a tool of the same name.
  pi.on("session_start", async (_event, ctx) => {
    noteSession(pi, ctx);
    const cards = (await listing).rows.filter(({ name }) => brief.tools?.includes(name) ?? true);
    for (const tool of cards.flatMap((card) => define(card, programs))) {
      ours.add(tool.name);
      pi.registerTool(tool);
    }
  });
  pi.on("before_agent_start", ({ systemPromptOptions: options }) => {
    pi.setActiveTools([...new Set([...ours, ...pi.getActiveTools()])].filter(isOffered));
    options.cwd = brief.directory;
    if (brief.context) options.contextFiles = brief.context;
  });
  // Another extension can turn a tool on again, and a script can call one that the model was never shown.
  pi.on("tool_call", ({ toolName }) =>
    isOffered(toolName) ? undefined : { block: true, reason: `This agent does not have \`${toolName}\`.` },
  );
  pi.on("session_shutdown", () => programs.stopAll());
}

/** casper, started where Pi is and told the agent's directory, in the agent's jail. */
class ChildPrograms extends Programs {
  #directory;

  constructor({ installation, variables, directory }) {
    const given = Object.entries(variables).map(([name, value]) => [name, value ?? undefined]); // null removes one
    super({ ...installation, variables: Object.fromEntries(given) });
    this.#directory = directory;
  }

  reply(words, { request, ctx, ...rest } = {}) {
    const here = ctx && Object.create(ctx, { cwd: { value: undefined } });
    return super.reply(words, { ...rest, ctx: here, request: request && { ...request, cwd: this.#directory } });
  }
}

/**
 * A card's tools. `cat` and `shell` act through a hidden twin with Pi's name, so that the user's guards of `read` and
 * `bash` hold the agent, and a conversation that began with those names can go on.
 */
function define(card, programs) {
  const shown = definition(card, programs);
  const execute = (id, args, signal, onUpdate, ctx) =>
    shown.execute(id, args, signal, onUpdate, Object.create(ctx, { hasUI: { value: false } }));
  const twin = STANDS_IN_FOR.get(card.name);
  if (!twin) return [{ ...shown, execute }];
  async function throughTwin(_id, args, signal, onUpdate, ctx) {
    const { result, isError } = await ctx.executeTool(twin, args, { signal, onUpdate });
    return { ...result, isError };
  }
  return [
    { ...shown, execute: throughTwin },
    { ...shown, name: twin, execute },
  ];
}
