import { ExternalLink } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { FileName } from "../editor/FileName";
import { t } from "../i18n";
import { Button, CopyButton } from "../kit/controls";
import { clickOnEnter } from "../kit/keys";
import { Popover } from "../kit/Popover";
import { openExternal } from "../wire/client";

/** Leads nowhere by itself: it shows where it would, and asks. */
export function Link({ target, children }: { target: string; children: ComponentChildren }): VNode {
  const url = URL.parse(target);
  if (!url || !/^(https?|mailto):$/.test(url.protocol))
    return (
      <span title={target}>
        <FileName of={target}>{children}</FileName>
      </span>
    );
  return (
    <Popover
      label={t("Link")}
      placement="bottom-start"
      opener={(opener) => (
        // A <button> would not break across lines.
        <span class="markdown-link" role="button" tabIndex={0} onKeyDown={clickOnEnter} {...opener}>
          {children}
        </span>
      )}
    >
      {(close) => (
        <div class="destination">
          <strong>{url.host || url.pathname}</strong>
          <span class="muted">{url.href}</span>
          <div>
            <Button
              kind="primary"
              icon={ExternalLink}
              onClick={() => {
                openExternal(url.href);
                close();
              }}
            >
              {t("Open")}
            </Button>
            <CopyButton text={url.href} />
          </div>
        </div>
      )}
    </Popover>
  );
}
