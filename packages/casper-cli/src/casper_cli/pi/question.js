// An `ask`, as Pi's own picker.

import { plainText, visible, visibleLines } from "./paint.js";

/** The id of the option chosen, or what was typed when there are none. `unanswered` is for the model otherwise. */
export async function ask({ question, options, detail }, { tool, signal, onUpdate, ctx }, unanswered) {
  const instead = unanswered || `The question was: ${question}`;
  if (!ctx.hasUI) {
    const why = `has a question for the user, but Pi is not interactive (${ctx.mode} mode)`;
    throw new Error(`\`${tool}\` ${why}. ${instead}`);
  }
  // The detail goes in the transcript just above the picker, where any length of it can be scrolled.
  if (detail) onUpdate?.({ content: [{ type: "text", text: plainText(detail) }], details: { lines: detail } });

  const title = visibleLines(question);
  // Pi answers with the label, so the numbers keep two that read alike apart.
  const labels = options.map(({ label, about }, index) =>
    visible(`${index + 1}. ${label}${about ? ` · ${about}` : ""}`),
  );
  const answer = options.length
    ? options[labels.indexOf(await ctx.ui.select(title, labels, { signal }))]?.id
    : await ctx.ui.input(title, "", { signal });
  if (answer === undefined) throw new Error(`The user dismissed the question without answering. ${instead}`);
  return answer;
}
