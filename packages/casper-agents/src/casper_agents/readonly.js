// The `bash` of a read-only sub-agent: each command runs in a second shell, which the flag's program has confined.

import { createBashToolDefinition, getShellConfig } from "@earendil-works/pi-coding-agent";

export default function (pi) {
  pi.registerFlag("casper-read-only", { type: "string", description: "The words that confine a program, as JSON" });

  function confined(command) {
    const { shell } = getShellConfig(pi.getSettings().shellPath);
    const words = [...JSON.parse(pi.getFlag("casper-read-only")), shell, "-c", command];
    return `exec ${words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ")}`;
  }

  // Pi's own tool is wrapped from within, so that the user's guards see each command as the model wrote it.
  let wrapped;
  pi.on("session_start", (_event, ctx) => {
    if (pi.getAllTools().find(({ name }) => name === "bash")?.sourceInfo.source !== "builtin") return;
    const { shellCommandPrefix: commandPrefix, shellPath } = pi.getSettings();
    const spawnHook = (spawn) => ({ ...spawn, command: confined(spawn.command) });
    pi.registerTool(createBashToolDefinition(ctx.cwd, { commandPrefix, shellPath, spawnHook }));
    wrapped = true;
  });

  // Another extension's `bash` may itself be a guard, so it stays, and is handed the confined command.
  pi.on("tool_call", ({ toolName, input }) => {
    if (toolName === "bash" && !wrapped) input.command = confined(input.command);
  });
}
