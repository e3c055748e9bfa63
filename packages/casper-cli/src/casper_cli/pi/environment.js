// What every casper is told about the Pi that starts it. The rest of Pi's environment goes too.

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { getAgentDir, hasTrustRequiringProjectResources } from "@earendil-works/pi-coding-agent";
import { profile } from "./jail.js";

const IMAGE_BYTES = 3 << 20; // as base64, within the 5 MB that providers take

let wasAskedToTrust = false;
let shell = {};

/** What holds from the start of a session to its end. */
export function noteSession(pi, ctx) {
  // Pi calls a project trusted if it had nothing to ask about. That must not vouch for extensions that appear later.
  wasAskedToTrust = hasTrustRequiringProjectResources(ctx.cwd);
  const { shellCommandPrefix, shellPath } = pi.getSettings();
  shell = { shell_prefix: shellCommandPrefix, shell_path: shellPath ? located(shellPath, ctx.cwd) : undefined };
}

/** A path in Pi's settings, as Pi reads it. */
function located(path, cwd) {
  return path.startsWith("file://") ? fileURLToPath(path) : resolve(cwd, path.replace(/^~(?=\/|$)/, homedir));
}

/** There is no `ctx` while the extension loads. Node leaves out a variable that is undefined. */
export function environment(ctx) {
  const session = sessionVariables(ctx);
  const defaults = { compact: true, image_bytes: IMAGE_BYTES, paint: ctx?.mode === "tui", ...shell };
  return {
    ...process.env,
    ...session,
    PATH: withPisPrograms(process.env.PATH),
    // With Pi's process as the caller, casper ends its commands, terminals and agents however Pi goes.
    CASPER_SESSION: `process:${process.pid}`,
    CASPER_JAIL: profile(),
    CASPER_AGENT_NOTICES: "harness",
    CASPER_PARENT_MODEL: ctx?.model && modelName(ctx.model),
    CASPER_PARENT_CONVERSATION: session.PI_SESSION_FILE,
    CASPER_PARENT_THINKING: session.PI_REASONING_LEVEL,
    CASPER_PARENT_TRUST: ctx && trust(ctx),
    ...settings(defaults, Object.keys(session)),
  };
}

export function modelName(model) {
  return `${model.provider}/${model.id}`;
}

/** Those that Pi's own `bash` gives a command. */
function sessionVariables(ctx) {
  return {
    AI_AGENT: process.env.AI_AGENT,
    PI_CODING_AGENT: process.env.PI_CODING_AGENT,
    PI_SESSION_ID: ctx?.sessionManager.getSessionId(),
    PI_SESSION_FILE: ctx?.sessionManager.getSessionFile(),
    PI_PROVIDER: ctx?.model?.provider,
    PI_MODEL: ctx?.model?.id,
    PI_REASONING_LEVEL: ctx?.thinkingLevel,
  };
}

/** Pi keeps the `rg` and `fd` that it has downloaded in a directory of its own. */
function withPisPrograms(path) {
  const programs = join(getAgentDir(), "bin");
  return !path || path.split(":").includes(programs) ? path : `${programs}:${path}`;
}

function trust(ctx) {
  if (!ctx.isProjectTrusted()) return "0";
  return wasAskedToTrust ? "1" : undefined;
}

/**
 * The user's settings over `defaults`, with the shell and the variables in `names` let into the jail. Settings of the
 * wrong shape stay as they are, for casper to refuse.
 */
function settings(defaults, names) {
  const name = ["CASPER_CONFIGURE", "MAGI_TOOLS_CONFIGURE"].find((each) => process.env[each]?.trim());
  try {
    const given = name ? JSON.parse(process.env[name].trim()) : {};
    if (given.constructor !== Object) return {};
    const jail = given.jail ?? {};
    if (jail.constructor === Object) {
      const read = [given.shell_path ?? defaults.shell_path ?? []].flat().concat(jail.read ?? []);
      given.jail = { ...jail, env: names.concat(jail.env ?? []), read };
    }
    return { [name ?? "CASPER_CONFIGURE"]: JSON.stringify({ ...defaults, ...given }) };
  } catch {
    return {};
  }
}
