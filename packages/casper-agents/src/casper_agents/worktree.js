// Keeps the file tools of a sub-agent in a worktree off its parent's files. Prompts often name those by their full
// paths, and a model tends to use a path as it was given.

import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";

const CHANGING = ["edit", "write", "apply"];
// `*** Update File: src/a.py`, `*** Move to: b.py`, `+++ b/src/a.py`
const PATCHED = /^ ?(?:\*\*\* (?:\w+ File|Move to): |\+\+\+ |--- )([^\t\r\n]+)/gm;

export default function (pi) {
  pi.registerFlag("casper-repository", { type: "string", description: "The parent's files" });
  pi.registerFlag("casper-worktree", { type: "string", description: "This agent's copy of them" });

  pi.on("tool_call", ({ toolName, input }, ctx) => {
    if (!CHANGING.includes(toolName)) return undefined;
    const paths = [input.path ?? ".", ...Array.from((input.patch ?? "").matchAll(PATCHED), (found) => found[1])];
    const within = paths
      .map((path) => real(resolve(ctx.cwd, path.replace(/^@/, "").replace(/^~(?=\/)/, homedir))))
      .map((path) => relative(pi.getFlag("casper-repository"), path))
      .find((path) => path.split("/")[0] !== "..");
    if (within === undefined) return undefined;
    const own = join(pi.getFlag("casper-worktree"), within);
    return { block: true, reason: `That file is your parent's, and was not changed. Change your own: ${own}` };
  });
}

/** `path` with its links followed, as far as it exists. */
function real(path) {
  return existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path));
}
