import type { VNode } from "preact";
import { t } from "../../i18n";
import { Badge, Switch } from "../../kit/controls";
import { call } from "../../wire/client";
import { Card, Row, Section } from "../form/fields";
import { Loaded } from "../Page";
import { attempt } from "../../kit/toasts";

/** Pi's extensions. A switch is saved as it is flipped, since each may be in another file. */
export function Extensions(): VNode {
  return (
    <Loaded load={() => call("extensions.list", {})}>
      {(extensions, refresh) =>
        extensions.length === 0 ? (
          <></>
        ) : (
          <Section title={t("Extensions")}>
            {extensions.map(({ name, sourceInfo: { path }, enabled, error }) => (
              <div key={path} role="group" aria-label={name}>
                <Card>
                  <Row
                    label={name}
                    help={(enabled && error) || path}
                    notes={enabled && error && <Badge tone="danger">{t("Failed")}</Badge>}
                  >
                    <Switch
                      aria-label={name}
                      checked={enabled}
                      onChange={(enabled) => attempt(call("extensions.switch", { path, enabled }).then(refresh))}
                    />
                  </Row>
                </Card>
              </div>
            ))}
          </Section>
        )
      }
    </Loaded>
  );
}
