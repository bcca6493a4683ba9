import { ClipboardList, Eraser, FileDiff, ListChecks, ShieldCheck, ShieldOff } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useChat } from "../chat/store";
import { t } from "../i18n";
import { Choices, type Choice } from "../kit/Choices";
import { Button } from "../kit/controls";
import { Popover } from "../kit/Popover";
import { attempt } from "../kit/toasts";
import { PermissionReview } from "./PermissionReview";

export function PermissionPicker(): VNode | null {
  const chat = useChat();
  const state = chat.plugin("permission").value;
  const [reviewing, setReviewing] = useState(false);
  if (!state) return null;
  const modes = [
    { mode: "AskForApproval", icon: ShieldCheck, label: t("Ask"), description: t("Ask before what is dangerous") },
    {
      mode: "AskForEdits",
      icon: FileDiff,
      label: t("Edits"),
      description: t("Also ask before each edit, with its diff"),
    },
    { mode: "FullAccess", icon: ShieldOff, label: t("Full access"), description: t("Allow everything") },
    { mode: "Plan", icon: ClipboardList, label: t("Plan"), description: t("Only read, until you approve a plan") },
  ] as const;
  const current = modes.find(({ mode }) => mode === (state.plan ? "Plan" : state.mode)) ?? modes[0];
  const choices: Choice[] = modes.map(({ mode, ...shown }) => ({
    ...shown,
    current: mode === current.mode,
    choose: () => attempt(chat.act("permission.mode", mode)),
  }));
  choices.push({
    icon: ListChecks,
    label: t("Rules and recent calls"),
    description: t("Remove a rule, or see why a call was allowed or refused"),
    choose: () => setReviewing(true),
  });
  if (state.grants.length > 0) {
    choices.push({
      icon: Eraser,
      label: t("Forget what is allowed for this session"),
      description: state.grants.join("; "),
      choose: () => attempt(chat.act("permission.forget", null)),
    });
  }
  return (
    <>
      <Popover
        label={t("Permissions")}
        opener={(opener) => (
          <Button
            {...opener}
            kind="quiet"
            icon={current.icon}
            class="permission-picker"
            data-mode={current.mode}
            aria-label={t("Permissions: {mode}", { mode: current.label })}
            title={current.description}
          >
            <span class="ellipsis">{current.label}</span>
          </Button>
        )}
      >
        {(close) => <Choices label={t("Permissions")} choices={choices} close={close} />}
      </Popover>
      {reviewing && <PermissionReview close={() => setReviewing(false)} />}
    </>
  );
}
