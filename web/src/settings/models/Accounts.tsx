import { KeyRound } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../../i18n";
import { Badge, Button } from "../../kit/controls";
import { confirm } from "../../kit/Dialog";
import { attempt } from "../../kit/toasts";
import { call } from "../../wire/client";
import type { models, settingsProviders as wire } from "../../wire/types.gen";
import { Entry, List } from "../List";
import { SignIn } from "./SignIn";

interface Props {
  list: wire.List;
  refresh: () => Promise<unknown>;
}

interface Actions {
  dialog?: VNode;
  begin: (account: wire.Account, method: models.Method) => void;
  forget: (account: wire.Account, action: string) => void;
}

function useActions({ list, refresh }: Props): Actions {
  const [login, setLogin] = useState<{ account: wire.Account; method: models.Method }>();
  const forget = async ({ id, name }: wire.Account, action: string): Promise<void> => {
    const text = t("The credential is removed from {path}. It is not revoked at the provider.", {
      path: list.credentialsPath,
    });
    if (await confirm({ title: name, text, action, danger: true }))
      await call("models.logout", { provider: id }).then(refresh);
  };
  return {
    dialog: login && <SignIn {...login} refresh={refresh} close={() => setLogin(undefined)} />,
    begin: (account, method) => setLogin({ account, method }),
    forget: (account, action) => attempt(forget(account, action)),
  };
}

export function SignIns(props: Props): VNode {
  const { dialog, begin, forget } = useActions(props);
  const accounts = props.list.accounts.filter(({ methods, source, signedIn, stored }) =>
    methods.length === 0
      ? source !== undefined || !stored
      : (signedIn ?? methods.some((method) => method !== "api_key")),
  );
  return (
    <>
      <List icon={KeyRound} none={t("Nothing matches")}>
        {accounts.map((account) => (
          <Entry
            key={account.id}
            name={account.name}
            about={account.methods.length === 0 ? t("Sign in with Pi, and Archimedes uses that sign-in.") : account.id}
            badges={account.signedIn && <Badge tone="success">{t("Signed in")}</Badge>}
          >
            {account.signedIn ? (
              <Button onClick={() => forget(account, t("Sign out"))}>{t("Sign out")}</Button>
            ) : (
              account.methods
                .filter((method) => method !== "api_key")
                .map((method) => (
                  <Button key={method} onClick={() => begin(account, method)}>
                    {method === "browser" ? t("Sign in") : t("Use a device code")}
                  </Button>
                ))
            )}
          </Entry>
        ))}
      </List>
      <p class="settings-help">{t("For another provider, give its entry under Providers an OAuth client.")}</p>
      {dialog}
    </>
  );
}

export function Keys(props: Props): VNode {
  const { dialog, begin, forget } = useActions(props);
  const [query, setQuery] = useState("");
  const inUse = ({ source, stored }: wire.Account): number => Number(stored || source !== undefined);
  const accounts = props.list.accounts
    .filter(({ methods, stored, signedIn }) => methods.includes("api_key") || (stored && !signedIn))
    .filter(({ id, name }) => `${id} ${name}`.toLowerCase().includes(query.trim().toLowerCase()))
    .sort((a, b) => inUse(b) - inUse(a));
  return (
    <>
      <input
        class="input"
        type="search"
        aria-label={t("Search providers")}
        placeholder={t("Search providers")}
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      <List icon={KeyRound} none={t("Nothing matches")}>
        {accounts.map((account) => {
          const { id, name, source, signedIn, keyless, methods } = account;
          const stored = account.stored && !signedIn;
          const standing = signedIn
            ? t("Signed in")
            : stored && !keyless
              ? t("Key stored")
              : source && t("From {source}", { source });
          return (
            <Entry key={id} name={name} badges={standing && <Badge tone="success">{standing}</Badge>}>
              {stored && <Button onClick={() => forget(account, t("Remove"))}>{t("Remove")}</Button>}
              {methods.includes("api_key") && (
                <Button onClick={() => begin(account, "api_key")}>{stored ? t("Replace") : t("Set key")}</Button>
              )}
            </Entry>
          );
        })}
      </List>
      {dialog}
    </>
  );
}
