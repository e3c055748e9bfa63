// In the jail, the model gets no way around casper. Pi's own tools run in Pi's process, outside the jail, and a model
// can still call one that is only hidden from it.

const STANDARD = '{"reach":"allowed"}';
export const OWN_TOOLS = ["read", "bash", "powershell", "edit", "write", "grep", "find", "ls"];

/** The value of CASPER_JAIL for casper. */
export function profile() {
  return process.env.CASPER_JAIL?.trim() || STANDARD;
}

export function blockOwnTools(pi) {
  if (profile() === "0") return;
  pi.on("tool_call", ({ toolName }) => {
    const tool = OWN_TOOLS.includes(toolName) && pi.getAllTools().find(({ name }) => name === toolName);
    if (tool?.sourceInfo?.source !== "builtin") return undefined;
    return { block: true, reason: `Pi's own \`${toolName}\` would act outside the jail. Use \`cat\` or \`shell\`.` };
  });
}
