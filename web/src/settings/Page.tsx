import { ArrowLeft } from "lucide-preact";
import { createContext, type ComponentChildren, type VNode } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { FileName } from "../editor/FileName";
import { t } from "../i18n";
import { sentence } from "../i18n/format";
import { Button, CopyButton, IconButton, Notice } from "../kit/controls";
import { confirm } from "../kit/Dialog";
import { attempt, messageOf } from "../kit/toasts";
import { call, line } from "../wire/client";

interface PageProps {
  title: string;
  intro?: string;
  back?: () => void;
  action?: ComponentChildren;
  /** Stays in view below the page. */
  bar?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, intro, back, action, bar, children }: PageProps): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  // The button that led here has gone with its page.
  useEffect(() => {
    if (document.activeElement === document.body) heading.current?.focus();
  }, []);
  return (
    <div class="settings-page">
      <div class="settings-scroll">
        <div class="settings-content">
          <div>
            <div class="settings-heading">
              {back && <IconButton icon={ArrowLeft} label={t("Back to the list")} onClick={back} />}
              <h2 ref={heading} class="ellipsis" tabIndex={-1}>
                {title}
              </h2>
              {action}
            </div>
            {intro && <p class="muted">{intro}</p>}
          </div>
          {children}
        </div>
      </div>
      {bar}
    </div>
  );
}

export type Refresh<T> = () => Promise<T>;

const Refreshing = createContext<Refresh<unknown> | undefined>(undefined);

interface LoadedProps<T> {
  load: () => Promise<T>;
  children: (data: T, refresh: Refresh<T>) => VNode;
}

/** Draws its data once that is read, and reads it again when the person comes back from another window. */
export function Loaded<T>({ load, children }: LoadedProps<T>): VNode {
  const [{ data, error }, setOutcome] = useState<{ data?: T; error?: unknown }>({});
  const refresh = async (): Promise<T> => {
    const data = await load();
    setOutcome({ data });
    return data;
  };
  const read = (): void => void refresh().catch((error: unknown) => setOutcome((last) => ({ ...last, error })));
  useEffect(() => {
    read();
    addEventListener("focus", read);
    return () => removeEventListener("focus", read);
  }, [line.value === "lost"]);
  if (data !== undefined) return <Refreshing value={refresh}>{children(data, refresh)}</Refreshing>;
  if (error === undefined) return <div aria-busy="true" />;
  return (
    <div class="settings-content">
      <Notice tone="danger" actions={<Button onClick={read}>{t("Try again")}</Button>}>
        {messageOf(error)}
      </Notice>
    </div>
  );
}

export function Problems({ of = [] }: { of?: string[] }): VNode | null {
  return of.length > 0 ? <Notice tone="warning">{of.map(sentence).join("\n")}</Notice> : null;
}

export function Untrusted(): VNode {
  const refresh = useContext(Refreshing);
  const trust = async (): Promise<void> => {
    const text = t("Its settings, skills, prompts, agents and MCP servers will load. They can run commands as you.");
    if (await confirm({ title: t("Trust this project?"), text, action: t("Trust") }))
      await call("settings.trust", {}).then(refresh);
  };
  return (
    <Notice tone="warning" actions={<Button onClick={() => attempt(trust())}>{t("Trust…")}</Button>}>
      {t("This project is not trusted, so its own files do not load.")}
    </Notice>
  );
}

export function Path({ of }: { of: string }): VNode | null {
  if (!of) return null;
  return (
    <div class="settings-path">
      <code>
        <FileName of={of}>{of}</FileName>
      </code>
      <CopyButton text={of} label={t("Copy the path")} />
    </div>
  );
}

export function FileText({ text }: { text: string }): VNode {
  return <textarea class="input code" readOnly rows={4} aria-label={t("Content of the file")} value={text} />;
}
