// The turn limit of a sub-agent. It runs inside Pi, which waits for it between turns: a message sent over RPC would
// race with the next request, and could land a turn late or follow an answer that was already final.

const WRAP_UP = "You have reached your turn limit. Wrap up now: use no more tools, and give your final answer.";

export default function (pi) {
  pi.registerFlag("casper-wrap-up", { type: "string", description: "Turns after which to ask for the answer" });
  pi.registerFlag("casper-stop", { type: "string", description: "Turns after which to stop" });
  let turns = 0;

  pi.on("turn_start", (_, ctx) => {
    if (turns >= Number(pi.getFlag("casper-stop"))) ctx.abort();
  });

  pi.on("turn_end", ({ message, toolResults, entries }) => {
    if (message.stopReason === "error" || message.stopReason === "aborted") return;
    turns += 1;
    if (turns !== Number(pi.getFlag("casper-wrap-up")) || toolResults.length === 0) return;
    return { entries: [...entries, { type: "custom_message", customType: "casper", content: WRAP_UP, display: true }] };
  });
}
