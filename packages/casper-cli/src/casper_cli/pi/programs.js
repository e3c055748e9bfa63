// Starting casper's executables, reading them and stopping them.

import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { environment } from "./environment.js";
import { visibleLines } from "./paint.js";

// casper gives a command one second between TERM and KILL, then answers with what it had printed.
const GRACE_MS = 3000;
const BLOCKING_MS = 10_000;
const MAX_COMPLAINT = 4096;

export class Programs {
  #scripts;
  #python;
  #variables;
  #running = new Set();

  /**
   * `scripts` is the directory of the executables, and `python` runs them where their own first line might not.
   * `variables` win over their environment.
   */
  constructor({ scripts = guessScripts(), python, variables } = {}) {
    this.#scripts = scripts;
    this.#python = python ? [python] : [];
    // Python would import from the project before casper could stop it, and a jailed command writes there.
    if (importsFromProject() && (python ??= interpreterOf(join(scripts, "casper")))) this.#python = [python, "-E"];
    this.#variables = variables;
  }

  /** `onLine` gets each line of the program's stdout. */
  start(name, words, ctx, onLine) {
    const env = { ...environment(ctx), ...this.#variables };
    const child = spawn(...this.#command(name, words), { cwd: existing(ctx?.cwd), env });
    const program = new Program(name, child, onLine);
    this.#running.add(program);
    program.ended.then(() => this.#running.delete(program));
    return program;
  }

  /** The rows of one verb's reply, and what it said on stderr. A refusal is thrown. */
  async reply(words, { request, ctx, signal, onOutput } = {}) {
    let reply;
    const program = this.start("casper", words, ctx, (line) => {
      const value = parsed(line);
      if (value?.event === "output") onOutput?.(value.text);
      else reply = value;
    });
    const stop = () => program.stop();
    signal?.addEventListener("abort", stop);
    program.finish(request);
    const ending = await program.ended;
    signal?.removeEventListener("abort", stop);
    return { rows: rowsOf(reply, signal?.aborted ? "Aborted." : ending), complaints: program.complaints };
  }

  /** The rows of a reply, for the one place where Pi cannot await them. */
  rowsNow(words, request) {
    const options = { input: JSON.stringify(request), encoding: "utf8", timeout: BLOCKING_MS, maxBuffer: Infinity };
    const done = spawnSync(...this.#command("casper", words), options);
    return rowsOf(parsed(done.stdout), `casper did not answer: ${done.error?.message ?? done.stderr}`);
  }

  stopAll() {
    for (const program of this.#running) program.stop();
  }

  #command(name, words) {
    const [program, ...rest] = [...this.#python, join(this.#scripts, name), ...words];
    return [program, rest];
  }
}

class Program {
  #child;
  #stderr = "";

  constructor(name, child, onLine) {
    this.#child = child;
    let partial = "";
    // Not readline, which also splits at U+2028.
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      const lines = chunk.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop();
      for (const line of lines) onLine(line);
    });
    child.stderr
      .setEncoding("utf8")
      .on("data", (chunk) => (this.#stderr = (this.#stderr + chunk).slice(-MAX_COMPLAINT)));
    child.stdin.on("error", () => {}); // it has gone, and `ended` says how

    /** How it ended, as a sentence for when that was too early. */
    this.ended = new Promise((resolve) => {
      child.on("error", (error) => resolve(`${name} could not be started (${error.message}); is it still installed?`));
      child.on("close", (status, signal) => {
        const how = signal ? `was killed by ${signal}` : `ended with status ${status}`;
        resolve(`${name} ${how} before it had answered. ${this.complaints}`.trim());
      });
    });
  }

  get complaints() {
    return this.#stderr.trim();
  }

  send(value) {
    this.#child.stdin.write(`${JSON.stringify(value)}\n`);
  }

  /** Close its stdin, after one last value if there is one. */
  finish(value) {
    if (value) this.send(value);
    this.#child.stdin.end();
  }

  stop() {
    this.#child.kill("SIGTERM");
    setTimeout(() => this.#child.kill("SIGKILL"), GRACE_MS).unref();
  }
}

export function parsed(line) {
  try {
    return JSON.parse(line) ?? undefined;
  } catch {
    return undefined;
  }
}

function rowsOf(reply, otherwise) {
  if (!reply?.ok) throw new Error(visibleLines(reply?.error ?? otherwise)); // while loading, Pi prints it as it is
  return reply.result;
}

/** From PREFIX/lib/pythonX.Y/site-packages/casper_cli/pi to PREFIX/bin. Failing that, PATH is searched, just once. */
function guessScripts() {
  const usual = fileURLToPath(new URL("../../../../../bin", import.meta.url));
  const places = [usual, ...(process.env.PATH ?? "").split(":").map((entry) => resolve(entry))];
  return places.find((place) => existsSync(join(place, "casper"))) ?? usual;
}

/** Whether PYTHONPATH names a part of the project, and is not how casper itself is found. */
function importsFromProject() {
  if (!process.env.PYTHONPATH) return false;
  const entries = process.env.PYTHONPATH.split(":").map((entry) => join(resolve(entry), "/"));
  const holdsCasper = (entry) => fileURLToPath(import.meta.url).startsWith(`${entry}casper_cli/`);
  return entries.some((entry) => entry.startsWith(join(process.cwd(), "/"))) && !entries.some(holdsCasper);
}

function interpreterOf(script) {
  return existsSync(script) ? readFileSync(script, "utf8").match(/^#!(\S*python\S*)\n/)?.[1] : undefined;
}

/** Node blames the program for a missing directory; casper, given it in the call, names the real cause. */
function existing(directory) {
  return directory && existsSync(directory) ? directory : undefined;
}
