import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { root } from "./paths";

/** A reply, with the members of Go's scripted.Step. */
export interface Step {
  thinking?: string;
  text?: string;
  calls?: { name: string; args?: unknown }[];
  usage?: { input?: number; output?: number; cacheRead?: number };
  chunk?: number;
  paceMs?: number;
  status?: number;
  body?: string;
  /** Keeps the reply open, after its content, until this settles. */
  until?: Promise<unknown>;
}

export interface Request {
  Model: string;
  System: string;
  Tools: string[] | null;
  Messages: { Role: string; Text: string; Images: number }[];
}

export const call = (name: string, args: unknown = {}): Step => ({ calls: [{ name, args }] });

/** Writes a todo list, given as contents and their statuses. */
export const todos = (items: Record<string, string>) =>
  call("manage_todo_list", {
    operation: "write",
    todoList: Object.entries(items).map(([content, status]) => ({ content, status })),
  });

/** A command that ends once the project has a file of that name. */
export const untilFile = (name: string) => `until [ -e ${name} ]; do sleep 0.01; done`;

/** A gate for Step.until. */
export const gate = () => Promise.withResolvers<void>();

/** The scripted model server, which refuses what providers refuse. */
export class Model {
  baseUrl = "";
  /** Those with tools: the agents' own. */
  requests: Request[] = [];
  /** Those without: titles, summaries and side questions. */
  sideRequests: Request[] = [];
  /** Answers when the queue is empty. */
  respond: (request: Request) => Step | Promise<Step> = () => ({ text: "done" });

  #main: Step[] = [];
  #side: Step[] = [];
  #rejections: string[] = [];
  #process = spawn(join(root, "bin/modelserver"), { stdio: ["pipe", "pipe", "inherit"] });

  async start() {
    const lines = createInterface(this.#process.stdout);
    this.baseUrl = JSON.parse((await once(lines, "line"))[0]).baseUrl;
    lines.on("line", (line) => this.#hear(JSON.parse(line)));
  }

  play(...steps: Step[]) {
    this.#main.push(...steps);
  }

  playSide(...steps: Step[]) {
    this.#side.push(...steps);
  }

  /** Gives each agent its replies, under its first prompt. Past its last, an agent says "done". */
  cast(parts: Record<string, Step[]>) {
    this.respond = ({ Messages }) =>
      parts[Messages[0].Text]?.[Messages.filter(({ Role }) => Role === "assistant").length] ?? { text: "done" };
  }

  /** The last message of the last request of the agent with that first prompt. */
  heardBy(prompt: string) {
    return this.requests.findLast(({ Messages }) => Messages[0].Text === prompt)?.Messages.at(-1)?.Text;
  }

  /** The last message of the agents' last request. */
  get heard() {
    return this.requests.at(-1)?.Messages.at(-1);
  }

  /** The texts of the messages in the agents' last request. */
  get said() {
    return this.requests.at(-1)!.Messages.map(({ Text }) => Text);
  }

  /** Returns why requests were refused. */
  async stop() {
    this.#process.stdin.end();
    await once(this.#process, "close");
    return this.#rejections;
  }

  async #hear({ id, request, rejections }) {
    if (rejections) {
      this.#rejections = rejections;
      return;
    }
    (request.Tools ? this.requests : this.sideRequests).push(request);
    const { until, paceMs, ...step } =
      (request.Tools ? this.#main : this.#side).shift() ?? (await this.respond(request));
    this.#say({ id, step, paceMs, held: Boolean(until) });
    until?.then(() => this.#say({ id }));
  }

  #say(answer) {
    if (this.#process.stdin.writable) this.#process.stdin.write(JSON.stringify(answer) + "\n");
  }
}
