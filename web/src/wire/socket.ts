import { show } from "../route";
import { receive, setLine, type Home } from "./client";
import type { calls } from "./types.gen";

const retryMs = 1000;

/** Moves the token from the link into this origin's storage, where a reload and other tabs find it. */
function takeToken(link: string): void {
  const [, route = "", token] = /^#(?:(.*)&)?token=(\w+)$/.exec(new URL(link).hash) ?? [];
  if (!token) return;
  localStorage.setItem("token", token);
  if (location.href === link) history.replaceState(null, "", `#${route}`); // the app may have moved on
}

/** A browser does not say why a WebSocket failed. If the page is still served, it was the token. */
async function isServed(): Promise<boolean> {
  return fetch("/", { method: "HEAD" }).then(
    (response) => response.ok,
    () => false,
  );
}

export function browserHome(): Home {
  let socket: WebSocket;
  const connect = (): void => {
    let opened = false;
    socket = new WebSocket(`ws://${location.host}/socket`, ["archimedes", localStorage.getItem("token") ?? "none"]);
    socket.onopen = () => {
      opened = true;
      setLine("open");
    };
    socket.onmessage = ({ data }: MessageEvent<string>) => receive(JSON.parse(data) as calls.Reply);
    socket.onclose = async () => {
      setLine(!opened && (await isServed()) ? "refused" : "lost");
      setTimeout(connect, retryMs);
    };
  };
  const follow = (): void => show(location.hash.replace(/^#|&?token=.*/g, ""));
  takeToken(location.href);
  follow();
  addEventListener("hashchange", ({ newURL }) => {
    follow();
    takeToken(newURL);
  });
  connect();
  return {
    post: (request) => socket.send(JSON.stringify(request)),
    openExternal: (url) => window.open(url, "_blank", "noopener,noreferrer"),
    go: (path, replace) => {
      history[replace ? "replaceState" : "pushState"](null, "", `#${path}`);
      follow();
    },
    entitle: (title) => (document.title = [title, "Archimedes"].filter(Boolean).join(" · ")),
  };
}
