import {
  ClipboardList,
  Hourglass,
  KeyRound,
  ListTodo,
  MessageCircleQuestion,
  Network,
  SquareTerminal,
  Stethoscope,
} from "lucide-preact";
import { member, Output, type Card } from "../chat/rows/CardView";
import { commandCard, toolCard } from "../chat/rows/toolCards";
import { t } from "../i18n";
import { duration } from "../i18n/format";
import { Markdown } from "../markdown/Markdown";
import type { permission, transcript } from "../wire/types.gen";
import { fetchCard, lateErrorsCard, lookupCard, reviewCard, withProblems } from "./cards/code";
import { mcpCard } from "./cards/mcp";
import { answersOf, todosOf } from "./cards/stored";
import { subagentCard } from "./cards/subagent";
import { progress, TodoList } from "./Todos";
import { ToBackground } from "./Waits";
import "./cards/cards.css";

type Row = transcript.Row;

/** The card of a call of one of the suite's tools, or of a plugin's message. */
export function suiteCard(row: Row): Card | undefined {
  if (row.kind === "custom") return messageCard(row);
  if (row.kind !== "call") return undefined;
  const own = callCard(row);
  if (!own) return row.name === "edit" || row.name === "write" ? withProblems(row, toolCard(row)) : undefined;
  // As for any tool, what went wrong shows at once, and the rest on opening.
  return { ...toolCard(row), ...(row.text && { body: () => <Output text={row.text} /> }), ...own };
}

function callCard(row: Row): Partial<Card> | undefined {
  const args = Object(row.args) as Record<string, unknown>;
  const words = (...values: unknown[]): string =>
    values.filter((value) => typeof value === "string" || typeof value === "number").join(" ");
  switch (row.name) {
    case "manage_todo_list":
    case "todo":
      return todoCard(row);
    case "ask":
    case "questionnaire":
      return askCard(row);
    case "offer_plan":
      return planCard(row);
    case "subagent":
      return subagentCard(row);
    case "subagent_fleet":
      return {
        icon: Network,
        title: t("Fleet"),
        subject: words(args.action, args.target),
        note: member(args, "message"),
      };
    case "request_depth_grant":
    case "request_depth_exception":
      return { icon: Network, title: t("Ask to start more subagents"), note: member(args, "reason") };
    case "sudo_exec":
      return {
        ...commandCard("sudo", member(args, "command"), row),
        icon: KeyRound,
        note: member(args, "reason"),
      };
    case "lsp":
      return lookupCard(row);
    case "vscode_get_diagnostics":
      return { icon: Stethoscope, title: t("Look up problems"), subject: member(args, "filePath", "path") };
    case "web_fetch":
      return fetchCard(row);
    case "bash":
      return args.background === true ? { title: t("Start a job") } : runningCard(row);
    case "job":
      return { icon: SquareTerminal, title: t("Job"), subject: words(args.action, args.id) };
    case "wait": {
      const span = typeof args.seconds === "number" && duration(args.seconds * 1000);
      return {
        icon: Hourglass,
        title: t("Wait"),
        note: [member(args, "description", "reason"), span].filter(Boolean).join(" · "),
      };
    }
    default:
      return mcpCard(row);
  }
}

function runningCard(row: Row): Partial<Card> | undefined {
  return row.live ? { ...toolCard(row), actions: <ToBackground callId={row.id ?? ""} /> } : undefined;
}

function messageCard(row: Row): Card | undefined {
  const { name, text } = row;
  if (name === "review") return reviewCard(row);
  if (name === "new-errors") return lateErrorsCard(row);
  if (name === "subagent-result") {
    return { icon: Network, title: t("Subagents have reported"), body: () => <Markdown text={text} /> };
  }
  if (name !== "job-ended") return undefined;
  return {
    icon: SquareTerminal,
    title: t("A job has ended"),
    note: text.split("\n", 1)[0],
    body: () => <Output text={text} />,
  };
}

function todoCard(row: Row): Partial<Card> {
  const todos = todosOf(row.details);
  const body = todos.length > 0 && { note: progress(todos), body: () => <TodoList todos={todos} described /> };
  return { icon: ListTodo, title: t("Todos"), ...body };
}

function askCard(row: Row): Partial<Card> {
  const asked = answersOf(row.details);
  const head = { icon: MessageCircleQuestion, title: t("Ask you") };
  if (asked.length === 0) return head;
  return {
    ...head,
    open: true,
    body: () => (
      <dl class="answers">
        {asked.map(({ question, answers }) => (
          <>
            <dt class="muted">{question}</dt>
            {answers.map((answer) => (
              <dd>{answer}</dd>
            ))}
            {answers.length === 0 && <dd class="muted">{t("No answer")}</dd>}
          </>
        ))}
      </dl>
    ),
  };
}

function planCard(row: Row): Partial<Card> {
  const head = { icon: ClipboardList, title: t("Plan") };
  if (row.failed) return head;
  const { approved, feedback, edited } = Object(row.details) as Partial<permission.PlanDetails>;
  return {
    ...head,
    framed: true,
    open: approved,
    note: !row.live && (approved ? t("Approved") : [t("Not approved"), feedback].filter(Boolean).join(" · ")),
    body: () => (
      <div class="plan">
        <Markdown text={edited ?? member(row.args, "plan")} />
      </div>
    ),
  };
}
