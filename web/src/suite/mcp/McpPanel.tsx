import { ChevronDown, ChevronRight, LogIn, LogOut, Plug, RefreshCw, Settings } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useChat } from "../../chat/store";
import { fromGo, plural, t } from "../../i18n";
import { Badge, Button, Empty, Notice, Spinner, Switch, type Tone } from "../../kit/controls";
import { useLoad } from "../../kit/hooks";
import { useKept } from "../../kit/kept";
import { attempt, messageOf } from "../../kit/toasts";
import { go } from "../../wire/client";
import type { mcpStatus } from "../../wire/types.gen";
import { Panel } from "../Panel";
import { usePanel } from "../openPanel";
import "./mcp.css";

export function McpPanel(): VNode {
  const panel = usePanel();
  const { servers = [], problems = [] } = useChat().plugin("mcp").value ?? {};
  return (
    <Panel
      title={t("MCP servers")}
      size="drawer"
      class="mcp-panel"
      footer={
        <Button
          icon={Settings}
          onClick={() => {
            panel.value = null;
            go("/settings/mcp");
          }}
        >
          {t("Add or edit servers")}
        </Button>
      }
    >
      {problems.map((problem) => (
        <Notice tone="danger">{problem}</Notice>
      ))}
      {servers.map((server) => (
        <Server key={server.name} server={server} />
      ))}
      {servers.length === 0 && <Empty icon={Plug} title={t("No MCP server is configured")} />}
    </Panel>
  );
}

function standing(phase: mcpStatus.Phase): [string, Tone] {
  const all: Record<mcpStatus.Phase, [string, Tone]> = {
    connected: [t("Connected"), "success"],
    connecting: [t("Connecting"), "accent"],
    "signing-in": [t("Signing in"), "accent"],
    "needs-auth": [t("Needs sign-in"), "warning"],
    error: [t("Failed"), "danger"],
    disabled: [t("Disabled"), "neutral"],
    idle: [t("Not connected"), "neutral"],
  };
  return all[phase];
}

type Deed = "reconnect" | "enable" | "disable" | "auth" | "cancel_auth" | "logout";

function Server({ server }: { server: mcpStatus.Server }): VNode {
  const chat = useChat();
  const { name, phase } = server;
  const [unfolded, setUnfolded] = useKept(`mcp:${name}`, false);
  const [news, setNews] = useState<mcpStatus.News>();
  const act = (deed: Deed): void => {
    setNews(undefined);
    attempt(chat.act(`mcp.${deed}`, name).then(setNews));
  };
  const [words, tone] = standing(phase);
  const enabled = phase !== "disabled";
  const hasTools = enabled && server.tools > 0;
  // What came of connecting shows in the status.
  const message = news?.action === "reconnect" || (news?.action === "auth" && !news.failed) ? undefined : news?.message;
  return (
    <section class="mcp-server" aria-label={name}>
      <header>
        <h3 class="ellipsis">{name}</h3>
        <span role="status">
          <Badge tone={tone}>{words}</Badge>
        </span>
        {tone === "accent" && <Spinner />}
        <Switch checked={enabled} aria-label={t("Enabled")} onChange={(on) => act(on ? "enable" : "disable")} />
      </header>
      {server.description && <p>{server.description}</p>}
      <p class="muted ellipsis" title={server.source}>
        <code>{server.address}</code> · {server.source}
      </p>
      {phase === "error" && server.error && <Notice tone="danger">{server.error}</Notice>}
      {message && <Notice tone={news?.failed ? "danger" : "neutral"}>{fromGo(message, [news?.parts])}</Notice>}
      {enabled && (
        <div class="mcp-actions">
          {hasTools && (
            <Button
              kind="quiet"
              icon={unfolded ? ChevronDown : ChevronRight}
              aria-expanded={unfolded}
              onClick={() => setUnfolded(!unfolded)}
            >
              {plural(server.tools, "{n} tool", "{n} tools")}
            </Button>
          )}
          <Button kind="quiet" icon={RefreshCw} onClick={() => act("reconnect")}>
            {t("Reconnect")}
          </Button>
          {phase === "signing-in" ? (
            <Button kind="quiet" onClick={() => act("cancel_auth")}>
              {t("Cancel the sign-in")}
            </Button>
          ) : (
            server.signsIn && (
              <>
                {phase !== "connected" && (
                  <Button kind={phase === "needs-auth" ? "primary" : "quiet"} icon={LogIn} onClick={() => act("auth")}>
                    {t("Sign in")}
                  </Button>
                )}
                {phase !== "needs-auth" && (
                  <Button kind="quiet" icon={LogOut} onClick={() => act("logout")}>
                    {t("Sign out")}
                  </Button>
                )}
              </>
            )
          )}
        </div>
      )}
      {hasTools && unfolded && <Tools server={server} tell={setNews} />}
    </section>
  );
}

function Tools({ server, tell }: { server: mcpStatus.Server; tell: (news: mcpStatus.News) => void }): VNode {
  const chat = useChat();
  const {
    value: tools,
    error,
    reload,
  } = useLoad(async () => {
    const { tools = {} } = await chat.act("mcp.tools", null);
    return tools[server.name] ?? [];
  }, [server.edition, server.tools]);
  const setDirect = async (changed: mcpStatus.Tool, on: boolean): Promise<void> => {
    const direct = (tools ?? []).filter((tool) => (tool === changed ? on : tool.direct)).map(({ name }) => name);
    tell(await chat.act("mcp.direct", { [server.name]: direct }));
    reload();
  };
  if (error) return <Notice tone="danger">{messageOf(error)}</Notice>;
  return (
    <div class="mcp-tools" aria-busy={!tools}>
      <p class="muted">{t("The model always sees a tool that is switched on. It finds the others by searching.")}</p>
      <ul>
        {tools?.map((tool) => (
          <li key={tool.name}>
            <div>
              <code>{tool.name}</code> {tool.readOnly && <Badge>{t("read-only")}</Badge>}
              <p class="muted" title={tool.description}>
                {tool.description}
              </p>
            </div>
            <Switch
              checked={Boolean(tool.direct)}
              aria-label={t("Always show {tool} to the model", { tool: tool.name })}
              onChange={(on) => attempt(setDirect(tool, on))}
            />
          </li>
        ))}
      </ul>
    </div>
  );
}
