import { randomUUID, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { chmod, lstat, mkdir, rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { connect, type AddressInfo } from "node:net";
import { dirname, isAbsolute } from "node:path";
import { commands } from "vscode";
import { z } from "zod";
import { warn } from "../notices";
import { expand } from "../program";
import { setting } from "../settings";
import { messageOf, t } from "../texts";

const maxRequestBytes = 4 << 20;
const loopback = "127.0.0.1";

/** `gone` says that the caller has hung up. */
export type Methods = Record<string, (params: unknown, gone: AbortSignal) => unknown>;

/** One of the two is set. */
export interface Address {
  url?: string;
  socket?: string;
}

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const envelope = z.object({ method: z.string(), params: z.unknown().optional() });

/** Serves the editor's state to the programs that this window starts. */
export class BridgeServer {
  readonly token = randomUUID();
  readonly #makeMethods: () => Methods;
  #methods?: Methods;
  readonly #server = createServer((request, response) => void this.#answer(request, response));
  #address?: Promise<Address>;

  constructor(methods: () => Methods) {
    this.#makeMethods = methods;
  }

  /** Starts it, if need be. */
  address(): Promise<Address> {
    const wanted = expand(String(setting("bridgeSocket"))).replaceAll("{windowId}", randomUUID().slice(0, 8));
    return (this.#address ??= listen(this.#server, wanted).catch((error: unknown) => {
      warn(t("The bridge cannot listen on {wanted}, and takes a free port. {why}", { wanted, why: messageOf(error) }), {
        [t("Show the Setting")]: () =>
          commands.executeCommand("workbench.action.openSettings", "archimedes.bridgeSocket"),
      });
      return listen(this.#server, "");
    }));
  }

  async close(): Promise<void> {
    if (!(await this.#address)) return;
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const line = new AbortController();
    response.on("close", () => line.abort());
    let status = 200;
    let body: string;
    try {
      body = JSON.stringify({ result: (await this.#run(request, line.signal)) ?? null });
    } catch (error) {
      const bad = error instanceof z.ZodError;
      status = error instanceof Refusal ? error.status : bad ? 400 : 500;
      body = JSON.stringify({ error: bad ? z.prettifyError(error) : messageOf(error) });
    }
    response.writeHead(status, { "content-type": "application/json" }).end(body);
  }

  async #run(request: IncomingMessage, gone: AbortSignal): Promise<unknown> {
    const [offered, token] = [
      Buffer.from(String(request.headers["x-pi-vscode-authorization"])),
      Buffer.from(this.token),
    ];
    if (offered.length !== token.length || !timingSafeEqual(offered, token))
      throw new Refusal(401, "the token is missing or wrong");
    if (request.method !== "POST" || request.url !== "/rpc") throw new Refusal(404, "there is only POST /rpc");
    const { method, params } = envelope.parse(await readJSON(request));
    const methods = (this.#methods ??= this.#makeMethods());
    if (!Object.hasOwn(methods, method)) throw new Refusal(400, `there is no method ${JSON.stringify(method)}`);
    return methods[method]?.(params ?? {}, gone);
  }
}

async function readJSON(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > maxRequestBytes) break;
    chunks.push(chunk);
  }
  if (size > maxRequestBytes) {
    request.resume(); // a client reads the refusal only once it has sent all
    throw new Refusal(413, `the request is larger than the limit of ${maxRequestBytes >> 20} MiB`);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new Refusal(400, "the request is not JSON");
  }
}

/** Takes nothing for a free port, a number for that port, and anything else for a socket or a named pipe. */
async function listen(server: Server, wanted: string): Promise<Address> {
  if (/^\d*$/.test(wanted)) {
    await once(server.listen(Number(wanted), loopback), "listening");
    return { url: `http://${loopback}:${(server.address() as AddressInfo).port}` };
  }
  if (process.platform === "win32") {
    const socket = wanted.startsWith("\\\\") ? wanted : `\\\\.\\pipe\\${wanted}`;
    await once(server.listen(socket), "listening");
    return { socket };
  }
  if (!isAbsolute(wanted)) throw new Error(t("A socket needs an absolute path."));
  await mkdir(dirname(wanted), { recursive: true, mode: 0o700 });
  if (await isAbandoned(wanted)) await rm(wanted);
  await once(server.listen(wanted), "listening");
  await chmod(wanted, 0o600);
  return { socket: wanted };
}

/** A window that was killed leaves its socket. Any other file is somebody's. */
async function isAbandoned(path: string): Promise<boolean> {
  if (!(await lstat(path).catch(() => undefined))?.isSocket()) return false;
  const probe = connect(path);
  return once(probe, "connect")
    .then(
      () => false,
      () => true,
    )
    .finally(() => probe.destroy());
}
