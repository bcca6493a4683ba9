import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useChat } from "../chat/store";
import { fromGo, t } from "../i18n";
import { Badge, Notice, Spinner } from "../kit/controls";
import { attempt } from "../kit/toasts";
import type { hooks } from "../wire/types.gen";
import { Panel } from "./Panel";
import { Spelled } from "./Spelled";

/** Hooks run many times a turn, so the open panel asks for their results instead of being sent each. */
const refreshMs = 2000;

/** The user's hooks, with their last results. */
export function HooksPanel(): VNode {
  const chat = useChat();
  const [listing, setListing] = useState<hooks.Listing>();
  useEffect(() => {
    const load = async (): Promise<void> => setListing(await chat.act("hooks.list", null));
    attempt(load());
    const timer = setInterval(() => void load().catch(() => undefined), refreshMs);
    return () => clearInterval(timer);
  }, []);
  return (
    <Panel title={t("Hooks")} size="drawer" class="hook-list">
      {listing ? (
        <>
          {listing.problems.map((problem) => (
            <Notice tone="warning">{problem}</Notice>
          ))}
          <ul aria-label={t("Hooks")}>
            {listing.hooks.map((hook) => (
              <Hook {...hook} />
            ))}
          </ul>
          {listing.hooks.length + listing.problems.length === 0 && (
            <p class="muted">{t("There are no hooks. Add them under “hooks” in settings.json, and then /reload.")}</p>
          )}
          {listing.untrusted && <p class="muted">{t("A project's own hooks run only once you trust it.")}</p>}
        </>
      ) : (
        <Spinner />
      )}
    </Panel>
  );
}

function Hook({ event, filter, command, project, last }: hooks.Listed): VNode {
  const tone = last?.failed ? "warning" : last?.blocked ? "danger" : "success";
  return (
    <li>
      <header>
        <h3>{event}</h3>
        {filter && <code class="muted">{filter}</code>}
        {project && <Badge tone="neutral">{t("Project")}</Badge>}
        <span class="outcome">
          <Badge tone={last ? tone : "neutral"}>{last ? fromGo(last.outcome) : t("Has not run yet")}</Badge>
        </span>
      </header>
      <code>
        <Spelled text={command} />
      </code>
      {last?.detail && <p>{last.detail}</p>}
      {last && (
        <p class="muted">
          {t("Run {count} at {time}, {ms} ms", {
            count: last.runs,
            time: new Date(last.at).toLocaleTimeString(),
            ms: last.tookMs,
          })}
        </p>
      )}
    </li>
  );
}
