// `/agents`: a list of this Pi's agents, and the conversation of one. Each takes the place of the editor.

import { Input, matchesKey, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { clip, paint, rule, within } from "./paint.js";
import { parsed } from "./programs.js";

const ROWS_AROUND = 9; // the rules, the agent's row, Pi's footer, and a glimpse of the transcript
const LIST_MS = 200;

/** Resolves when the person leaves. `look()` gives the agents as they are now. */
export async function browse(agents, look, programs, ctx) {
  const list = { agents, look, index: agents.length - 1 };
  const choose = () => ctx.ui.custom((tui, theme, _keys, done) => new List(list, tui, theme, done));
  for (let id = await choose(); id; id = await choose()) {
    const run = (words, onLine) => programs.start("casper-agent", words, ctx, onLine);
    await ctx.ui.custom((tui, theme, _keys, done) => new Conversation(id, run, tui, theme, done));
  }
}

function room(tui) {
  return Math.max(tui.terminal.rows - ROWS_AROUND, 1);
}

function isLeaving(data) {
  return ["escape", "q", "ctrl+c"].some((key) => matchesKey(data, key));
}

/** How many rows a key moves by. */
function stepOf(data, page) {
  const steps = { up: -1, down: 1, k: -1, j: 1, pageUp: -page, pageDown: page, home: -Infinity, end: Infinity };
  return Object.entries(steps).find(([key]) => matchesKey(data, key))?.[1] ?? 0;
}

class List {
  capturesViewportInput = true;

  #list;
  #tui;
  #theme;
  #done;
  #timer;

  constructor(list, tui, theme, done) {
    this.#list = list;
    this.#tui = tui;
    this.#theme = theme;
    this.#done = done;
    this.#timer = setInterval(async () => {
      const agents = await list.look();
      if (agents.length >= list.agents.length) list.agents = agents;
      tui.requestRender();
    }, LIST_MS);
  }

  render(width) {
    const { agents, index } = this.#list;
    const rows = agents.map(({ line }, at) => {
      return clip((at === index ? this.#theme.fg("accent", "→ ") : "  ") + paint(line, this.#theme), width);
    });
    const top = Math.max(index + 1 - room(this.#tui), 0);
    return [
      rule(`Agents, ${index + 1} of ${agents.length}`, width, this.#theme),
      ...rows.slice(top, top + room(this.#tui)),
      rule("↑↓ choose · enter read, steer or stop · esc close", width, this.#theme),
    ];
  }

  handleInput(data) {
    const list = this.#list;
    if (isLeaving(data)) this.#done();
    else if (matchesKey(data, "enter")) this.#done(list.agents[list.index].id);
    else list.index = within(list.index + stepOf(data, room(this.#tui)), list.agents.length);
    this.#tui.requestRender();
  }

  invalidate() {}

  dispose() {
    clearInterval(this.#timer);
  }
}

class Conversation {
  focused = false;
  capturesViewportInput = true;

  #id;
  #run;
  #tui;
  #theme;
  #done;
  #program;
  #row = [];
  #active = false;
  #messages = []; // each has its `lines`, and once drawn its `rows`
  #width;
  #top = Infinity; // which keeps to the end as the conversation grows
  #last = 0; // the greatest `top` that fills the screen
  #input; // while a message is being typed
  #confirming = false;
  #said = "";

  constructor(id, run, tui, theme, done) {
    this.#id = id;
    this.#run = run;
    this.#tui = tui;
    this.#theme = theme;
    this.#done = done;
    this.#program = run(["show", id, "--json"], (line) => this.#receive(parsed(line)));
    this.#program.ended.then(() => this.#say(this.#program.complaints));
  }

  render(width) {
    if (width !== this.#width) {
      this.#width = width;
      this.#program.send({ cols: width });
      this.invalidate();
    }
    const rows = this.#messages.flatMap((message) => (message.rows ??= this.#wrapped(message.lines))).slice(1);
    const height = room(this.#tui);
    this.#last = Math.max(rows.length - height, 0);
    const top = Math.min(this.#top, this.#last);
    const place = this.#last ? `, rows ${top + 1}-${top + height} of ${rows.length}` : "";
    if (this.#input) this.#input.focused = this.focused;
    return [
      rule(`Agent ${this.#id}${place}`, width, this.#theme),
      ...rows.slice(top, top + height),
      "",
      clip(paint(this.#row, this.#theme), width),
      ...(this.#input?.render(width) ?? []),
      rule(this.#hint(), width, this.#theme),
    ];
  }

  handleInput(data) {
    const confirming = this.#confirming;
    this.#confirming = false;
    this.#said = "";
    if (this.#input) this.#input.handleInput(data);
    else if (confirming && matchesKey(data, "y")) this.#act(["stop", this.#id]);
    else if (confirming) this.#said = "It goes on.";
    else if (isLeaving(data)) this.#done();
    else if (this.#active && matchesKey(data, "s")) this.#compose();
    else if (this.#active && matchesKey(data, "x")) this.#confirming = true;
    else this.#scroll(stepOf(data, room(this.#tui)));
    this.#tui.requestRender();
  }

  handleMouse({ type, wheelDelta }) {
    if (type !== "wheel") return undefined;
    this.#scroll(wheelDelta);
    this.#tui.requestRender();
    return { handled: true };
  }

  invalidate() {
    for (const message of this.#messages) message.rows = undefined;
  }

  dispose() {
    this.#program.stop();
  }

  #receive(event) {
    if (event?.event === "conversation") {
      this.#messages = [...this.#messages.slice(0, event.from), ...event.messages.map((lines) => ({ lines }))];
    } else if (event?.event === "draw") {
      [this.#row] = event.lines;
      this.#active = event.active > 0;
    }
    this.#tui.requestRender();
  }

  #wrapped(lines) {
    const rows = lines.flatMap((line) => wrapTextWithAnsi(paint(line, this.#theme), Math.max(this.#width, 1)));
    return ["", ...rows.map((row) => clip(row, this.#width))];
  }

  #hint() {
    if (this.#input) return "enter send · esc cancel";
    if (this.#confirming) return "Stop it, and all that it started? y/n";
    return this.#said || `${this.#active ? "s steer · x stop · " : ""}↑↓ home end scroll · esc back`;
  }

  #scroll(rows) {
    const top = Math.max(Math.min(this.#top, this.#last) + rows, 0);
    this.#top = top >= this.#last ? Infinity : top;
  }

  #compose() {
    this.#input = new Input({ prompt: "steer> " });
    this.#input.onEscape = () => (this.#input = undefined);
    this.#input.onSubmit = (message) => {
      this.#input = undefined;
      if (message.trim()) this.#act(["steer", this.#id, "--", message]);
    };
  }

  /** Success shows in the conversation itself. */
  #act(words) {
    this.#top = Infinity;
    const program = this.#run(words, () => {});
    program.finish();
    program.ended.then(() => this.#say(program.complaints));
  }

  #say(text) {
    this.#said = text;
    this.#tui.requestRender();
  }
}
