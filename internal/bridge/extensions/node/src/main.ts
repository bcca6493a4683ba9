// The host of Pi's extensions: the methods that Go calls.
import type { extensions as wire, relay, remote } from "../../../../../web/src/wire/types.gen";
import { emit } from "./events.ts";
import { contain } from "./faults.ts";
import { serve } from "./link.ts";
import { load, type Loaded } from "./load.ts";
import { Session } from "./session.ts";
import { rememberLook } from "./terminal/look.ts";

let loaded: Loaded;
let session: Session | undefined;

function current(): Session {
  if (!session) throw new Error("no session is open");
  return session;
}

contain((text) => session?.screen?.printed(text));
serve(
  {
    async load(params: wire.Load): Promise<wire.Loaded> {
      loaded = await load(params);
      return loaded.summary;
    },
    async open(params: wire.Open): Promise<void> {
      session = new Session(loaded, params, session?.handover);
      await session.providers.announce();
    },
    update: (update: wire.Update) => session?.mirror.apply(update),
    runStopped: () => session?.runStopped(),
    close: () => session?.close(),
    emit: (event: { type: string }, progress) => emit(current(), event, progress),
    checkCall: (call: wire.Call) => current().tools.check(call),
    runTool: (call: wire.Call, progress) => current().tools.run(call, progress),
    runCommand: ({ name, args }: wire.Invocation) => current().runCommand(name, args),
    stream: (request: relay.ModelRequest, progress) => current().providers.stream(request, progress),
    listModels: () => loaded.listModels(),
    ping: () => undefined,

    look(look: remote.Look): void {
      rememberLook(look);
      session?.screen?.restyle();
    },
    paint: () => session?.screen?.paint(),
    draft: (text: string) => session?.screen?.editor.follow(text),
    input: (input: remote.Input) => session?.screen?.input(input) ?? { pass: true },
    shortcut: (key: string) => session?.screen?.shortcut(key),
    render: (subject: remote.Subject) => session?.screen?.renderers.render(subject),
    complete: (query: remote.Query) => session?.screen?.completions.offer(query),
  },
  () => session?.flush(),
);
