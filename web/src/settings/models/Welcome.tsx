import { KeyRound, LogIn, Server } from "lucide-preact";
import type { VNode } from "preact";
import { t } from "../../i18n";
import { Button, Notice } from "../../kit/controls";
import { go } from "../../wire/client";

export type Part = "providers" | "oauth" | "keys";

/** The ways to a first model. */
export function Welcome({ choose, add }: { choose: (part: Part) => void; add: () => void }): VNode {
  const ways = [
    {
      icon: KeyRound,
      name: t("Paste an API key"),
      about: t("Anthropic, OpenAI, Google and more"),
      take: () => choose("keys"),
    },
    { icon: LogIn, name: t("Use an account"), about: t("Sign in with your browser"), take: () => choose("oauth") },
    { icon: Server, name: t("Use your own server"), about: t("Ollama, vLLM or a gateway"), take: add },
  ];
  return (
    <div class="settings-welcome">
      <h3>{t("Welcome. Connect a model to start chatting.")}</h3>
      <div>
        {ways.map(({ icon: Icon, name, about, take }) => (
          <button key={name} type="button" onClick={take}>
            <Icon />
            <strong>{name}</strong>
            <span class="settings-help">{about}</span>
          </button>
        ))}
      </div>
    </div>
  );
}

export function Ready(): VNode {
  const start = (
    <Button kind="primary" onClick={() => go("/")}>
      {t("Start a chat")}
    </Button>
  );
  return (
    <Notice tone="success" actions={start}>
      {t("You are all set.")}
    </Notice>
  );
}
