// One of casper's cards as a Pi tool.

import { AGENT_TOOLS } from "./agents.js";
import { call } from "./call.js";
import { spelt } from "./spelling.js";
import { callView, resultView } from "./transcript.js";

// Pi's tools that do the same job under another name. Two shells would each keep a directory of their own.
export const STANDS_IN_FOR = new Map([
  ["cat", "read"],
  ["shell", "bash"],
]);

export function definition(card, programs) {
  const { name, description, parameters, needs } = card;
  const changes = needs === "write" || needs === "run";
  const twin = STANDS_IN_FOR.get(name);
  return {
    name,
    label: name,
    description,
    parameters,
    promptSnippet: description.split(/(?<=\.)\s|\n/)[0],
    annotations: needs && { readOnlyHint: needs === "read", destructiveHint: changes },
    // An edit and the test after it must run in the order given. Agents are meant to run side by side.
    executionMode: changes && !AGENT_TOOLS.includes(name) ? "sequential" : undefined,
    // Hidden rather than turned off: Pi drops the user's skills from its prompt when it has neither.
    prepareLoadout: twin ? () => ({ hiddenDeclarations: [twin] }) : undefined,
    prepareArguments: (args) => spelt(parameters, args, programs),

    async execute(_id, args, signal, onUpdate, ctx) {
      const result = await call({ programs, tool: name, args, signal, onUpdate, ctx });
      const { said, failed = false, shown, images = [] } = result;
      const pictures = images.map(({ data, media_type: mimeType }) => ({ type: "image", mimeType, data }));
      const content = [{ type: "text", text: said }, ...pictures];
      return { content, details: { lines: shown?.lines }, isError: failed };
    },

    renderCall: (args, theme, context) => callView(card, args, theme, context),
    renderResult: resultView,
  };
}
