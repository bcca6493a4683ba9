import { Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useChat } from "../chat/store";
import { fromGo, t } from "../i18n";
import { Badge, IconButton, Notice, Spinner } from "../kit/controls";
import { confirm, Dialog } from "../kit/Dialog";
import { attempt } from "../kit/toasts";
import type { permission, permissionRulefile } from "../wire/types.gen";
import { Spelled } from "./Spelled";

const tones = { deny: "danger", ask: "warning", allow: "success", unsandboxed: "neutral" } as const;

/** The rules that hold, and how the latest calls were judged. */
export function PermissionReview({ close }: { close: () => void }): VNode {
  const chat = useChat();
  const [review, setReview] = useState<permission.Review>();
  const load = async (): Promise<void> => setReview(await chat.act("permission.review", null));
  useEffect(() => attempt(load()), []);
  const heading = useRef<HTMLHeadingElement>(null);
  const remove = async (rule: permissionRulefile.Rule): Promise<void> => {
    const text = consequence(rule);
    if (!(await confirm({ title: t("Remove this rule?"), text, action: t("Remove"), danger: true }))) return;
    await chat.act("permission.remove", rule);
    if (rule === review?.rules.at(-1)?.rule) heading.current?.focus(); // no row moves up to take the focus
    await load();
  };
  return (
    <Dialog title={t("Rules and recent calls")} size="drawer" onClose={close}>
      {review ? (
        <div class="permission-review">
          {review.problem && <Notice tone="danger">{review.problem}</Notice>}
          <h3 ref={heading} tabIndex={-1}>
            {t("Rules")}
          </h3>
          <ul aria-label={t("Rules")}>
            {review.rules.map(({ rule, from }) => (
              <li>
                <Badge tone={tones[rule.list]}>{rule.list}</Badge>
                <Entry code={rule.text} note={fromGo(from)} />
                <IconButton
                  icon={Trash2}
                  label={t("Remove {rule}", { rule: rule.text })}
                  onClick={() => attempt(remove(rule))}
                />
              </li>
            ))}
          </ul>
          {review.rules.length === 0 && <p class="muted">{t("No rule has been saved yet.")}</p>}
          <p class="muted">{t("Your rules are saved in {file}", { file: review.file })}</p>
          <h3>{t("Recent calls")}</h3>
          <ul aria-label={t("Recent calls")}>
            {review.calls.toReversed().map(({ agent, call, allowed, why }) => (
              <li>
                <Badge tone={allowed ? "success" : "danger"}>{allowed ? t("Allowed") : t("Not run")}</Badge>
                <Entry code={agent ? `${agent}: ${call}` : call} note={fromGo(why)} />
              </li>
            ))}
          </ul>
          {review.calls.length === 0 && <p class="muted">{t("No tool call has been checked yet.")}</p>}
        </div>
      ) : (
        <Spinner />
      )}
    </Dialog>
  );
}

function consequence({ list, text: rule }: permissionRulefile.Rule): string {
  if (list === "deny") return t("Calls that match “{rule}” will no longer be refused by it.", { rule });
  if (list === "ask") return t("Calls that match “{rule}” may then run without a question.", { rule });
  return t("Calls that match “{rule}” may then need your approval again.", { rule });
}

function Entry({ code, note }: { code: string; note: string }): VNode {
  return (
    <div>
      <code>
        <Spelled text={code} />
      </code>
      <p class="muted">{note}</p>
    </div>
  );
}
