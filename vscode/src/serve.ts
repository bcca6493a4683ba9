import { resolve } from "node:path";
import { commands, Disposable, env, Uri, version, workspace } from "vscode";
import type { EditorMethods, EditorStreams, Overview, Surroundings } from "../../web/src/editor/protocol";
import type { Methods, Streams } from "../../web/src/wire/types.gen";
import manifest from "../package.json";
import { sessionOf } from "./chats";
import { findFile, openFile } from "./files";
import type { Page, Serve } from "./page";
import * as preferences from "./preferences";
import { folderOf } from "./seats";
import { onChange, setting } from "./settings";
import type { Parts } from "./parts";
import { messageOf } from "./texts";
import { Views } from "./views";

type Served = EditorMethods &
  Pick<Methods, `preferences.${"about" | "save" | "background"}` | `sessions.${"close" | "delete" | "rename"}`>;
type Handlers = { [M in keyof Served]: (params: Served[M]["params"], page: Page, parts: Parts) => unknown };

type Followed = EditorStreams & Pick<Streams, "preferences.watch">;
type Watchers = {
  [S in keyof Followed]: {
    now: (page: Page, parts: Parts) => Followed[S]["item"];
    on: (hear: () => void, parts: Parts) => Disposable;
  };
};

const handlers: Handlers = {
  "preferences.about": preferences.about,
  "preferences.save": (change, { backend }) => preferences.change(change, backend),
  "preferences.background": (_, { backend }) =>
    backend.call("preferences.background", { path: setting("chatBackgroundImage") }),

  "sessions.close": (ref, { backend }, { seats }) =>
    seats.vacate(ref.chat).then(() => backend.call("sessions.close", ref)),
  "sessions.delete": (ref, { backend }, { seats }) =>
    seats.vacate(ref.chat).then(() => backend.call("sessions.delete", ref)),
  "sessions.rename": (naming, { backend }, { agents }) =>
    agents.inSession(naming.chat)?.send({ type: "set_session_name", name: naming.name }) ??
    backend.call("sessions.rename", naming),

  "editor.go": ({ route }, page, parts) => go(route, page, parts),
  "editor.entitle": ({ title }, { frame }) => frame.entitle?.(title),
  "editor.newSession": async (_, { place }, { seats }) => {
    await seats.create(place.folder);
  },
  "editor.openSession": async (session, { place }, { seats }) => {
    await seats.resume(place.folder, session);
  },
  "editor.chooseFolder": ({ path }, _, { views }) => views.chooseFolder(path),
  "editor.hasFile": async (file, { place }) => (await findFile(place.folder, file)) !== undefined,
  "editor.openFile": (file, { place }) => openFile(place.folder, file),
  "editor.openDiff": ({ name, before }, { place }, { diffs }) => diffs.open(resolve(place.folder, name), before),
  "editor.openExternal": ({ url }) => /^(https?|mailto):/i.test(url) && env.openExternal(url as unknown as Uri), // a Uri would decode the query
  "editor.readEdits": (_, { place }, { edits }) => edits.read(place.folder),
  "editor.keepEdits": ({ text }, { place }, { edits }) => edits.keep(place.folder, text),
  "editor.overview": (_, page, parts) => overview(page, parts),
  "editor.run": ({ shortcut }) =>
    shortcut === "editorSettings"
      ? commands.executeCommand("workbench.action.openSettings", `@ext:${manifest.publisher}.${manifest.name}`)
      : commands.executeCommand(`archimedes.${shortcut}`),
};

const watchers: Watchers = {
  "preferences.watch": { now: preferences.inForce, on: (hear) => onChange(preferences.preferenceKeys, hear) },
  "editor.watch": {
    now: surroundings,
    on: (hear, { seats, views }) =>
      Disposable.from(seats.onChange(hear), views.onChange(hear), workspace.onDidChangeWorkspaceFolders(hear)),
  },
};

/** A chat goes to another session itself. Any other route belongs to some view or panel. */
async function go(route: string, page: Page, { chats, seats, views }: Parts): Promise<void> {
  const place = { folder: page.place.folder, route };
  const [chat, id] = [chats.of(page), sessionOf(place)];
  if (route.startsWith("/settings/")) views.openSettings(place.folder, route.slice("/settings/".length));
  else if (!id) await seats.create(place.folder);
  else if (chat && !seats.holding(id)) chat.show(place);
  else await seats.resume(place.folder, { id });
}

function surroundings({ place: { folder } }: Page, { seats, terminals }: Parts): Surroundings {
  const open = terminals.all.flatMap(({ sessionId, status }) =>
    sessionId && status !== "starting" && status !== "closed" ? [[sessionId, status] as const] : [],
  );
  return {
    folder,
    folders: Views.folders([folder, ...seats.all.map(folderOf)]),
    terminals: Object.fromEntries(open),
    current: seats.currentSession,
  };
}

async function overview({ backend, place }: Page, { launcher, bridge }: Parts): Promise<Overview> {
  const { url, socket } = await bridge.address();
  const facts: Overview = {
    extension: manifest.version,
    editor: `${env.appName} ${version}`,
    bridge: url ?? socket ?? "",
  };
  try {
    const { path, pi } = launcher.program(place.folder);
    facts.program = pi ?? path;
    facts.about = await backend.call("studio.about", {});
    facts.models = (await backend.call("models.names", {})).length;
  } catch (error) {
    facts.problem = messageOf(error);
  }
  return facts;
}

/** Serves the calls that are about the editor. */
export function serveWith(parts: () => Parts): Serve {
  return (page, method, params, hear) => {
    if (Object.hasOwn(watchers, method)) {
      const { now, on } = watchers[method as keyof Watchers];
      const send = (): void => hear({ item: now(page, parts()) });
      const watching = on(send, parts());
      send();
      return () => void watching.dispose();
    }
    if (!Object.hasOwn(handlers, method)) return undefined;
    void Promise.resolve()
      .then(() => handlers[method as keyof Handlers](params as never, page, parts()))
      .then(
        (result) => hear({ result }),
        (error: unknown) =>
          hear({ error: { message: messageOf(error), code: (Object(error) as { code?: string }).code } }),
      );
    return () => undefined;
  };
}
