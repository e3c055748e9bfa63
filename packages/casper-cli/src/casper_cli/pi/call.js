// One call: `casper run`, and again with the answer each time that it stops for the person.

import { ask } from "./question.js";
import { showSurface } from "./surface-view.js";

const MAX_RUNS = 3;
const LIVE_CHARACTERS = 20_000; // of a running command's output, the latest
const PAUSES = { ask, surface: showSurface };

let lastPause = Promise.resolve();

/** `pending` is `{programs, tool, args, signal, onUpdate, ctx}`. Gives casper's result, or throws why there is none. */
export async function call(pending) {
  const { programs, tool, args, signal, onUpdate, ctx } = pending;
  let answered;
  let live = "";
  const onOutput = (text) => {
    live = (live + text).slice(-LIVE_CHARACTERS).toWellFormed();
    onUpdate?.({ content: [{ type: "text", text: live }], details: {} });
  };
  for (let run = 1; ; run++) {
    signal?.throwIfAborted();
    const request = { tool, args, cwd: ctx.cwd, answered, follow: true };
    const { rows } = await programs.reply(["run"], { request, ctx, signal, onOutput });
    const [result] = rows;
    const pause = PAUSES[result.shown?.shown];
    if (!pause) return result;
    if (run === MAX_RUNS)
      throw new Error(`\`${tool}\` still had no result after ${MAX_RUNS - 1} answers from the user.`);
    answered = await inTurn(() => {
      signal?.throwIfAborted();
      return pause(result.shown, pending, result.said);
    });
  }
}

/** Calls run side by side, but there is one person. */
function inTurn(pause) {
  const answer = lastPause.then(pause);
  lastPause = answer.catch(() => {});
  return answer;
}
