// What every casper is told about the Pi that starts it.

// Close to what Pi's own tools send a model, with room for a whole window of `cat`. casper's default is four times it.
const OUTPUT_BYTES = 65_536;

/** There is no `ctx` while the extension loads. Node leaves out a variable that is undefined. */
export function environment(ctx) {
  return {
    ...process.env,
    // With Pi's process as the caller, casper ends its commands, terminals and agents however Pi goes.
    CASPER_SESSION: `process:${process.pid}`,
    CASPER_AGENT_NOTICES: "harness",
    CASPER_PARENT_MODEL: ctx?.model && modelName(ctx.model),
    CASPER_PARENT_CONVERSATION: ctx?.sessionManager.getSessionFile(),
    ...settings({ output_bytes: OUTPUT_BYTES, paint: ctx?.mode === "tui" }),
  };
}

export function modelName(model) {
  return `${model.provider}/${model.id}`;
}

/** The user's settings over `defaults`. Ones that are not a JSON object stay as they are, for casper to refuse. */
function settings(defaults) {
  const name = ["CASPER_CONFIGURE", "MAGI_TOOLS_CONFIGURE"].find((name) => process.env[name]?.trim());
  try {
    const given = name ? JSON.parse(process.env[name]) : {};
    return given.constructor === Object
      ? { [name ?? "CASPER_CONFIGURE"]: JSON.stringify({ ...defaults, ...given }) }
      : {};
  } catch {
    return {};
  }
}
