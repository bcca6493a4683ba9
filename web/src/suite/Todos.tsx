import { Circle, CircleCheck, CircleDot, ListTodo, X } from "lucide-preact";
import type { VNode } from "preact";
import { useChat } from "../chat/store";
import { t } from "../i18n";
import { IconButton } from "../kit/controls";
import { attempt } from "../kit/toasts";
import type { todo } from "../wire/types.gen";
import { Widget } from "./Widget";

export function Todos(): VNode | null {
  const chat = useChat();
  const { columns = [], hidden } = chat.plugin("todo").value ?? {};
  if (columns.length === 0) return null;
  const all = columns.flatMap(({ todos }) => todos);
  return (
    <Widget
      icon={ListTodo}
      title={t("Todos")}
      summary={hidden ? progress(all) : count(all)}
      folding={{ open: !hidden, toggle: () => attempt(chat.act("todo.toggle", null)) }}
      actions={
        !columns[0]?.agent && (
          <IconButton icon={X} label={t("Clear the todos")} onClick={() => attempt(chat.act("todo.clear", null))} />
        )
      }
    >
      <div class="todo-columns">
        {columns.map(({ agent, todos }) => (
          <div key={agent}>
            {(columns.length > 1 || agent) && (
              <h3>
                <span class="ellipsis">{agent ?? t("Main agent")}</span>
                <span class="muted">{count(todos)}</span>
              </h3>
            )}
            <TodoList todos={todos} />
          </div>
        ))}
      </div>
    </Widget>
  );
}

function count(todos: todo.Item[]): string {
  return `${todos.filter(({ status }) => status === "completed").length}/${todos.length}`;
}

/** The count, and the step in progress. */
export function progress(todos: todo.Item[]): string {
  return [count(todos), todos.find(({ status }) => status === "in_progress")?.content].filter(Boolean).join(" · ");
}

export function TodoList({ todos, described }: { todos: todo.Item[]; described?: boolean }): VNode {
  const signs = {
    pending: <Circle role="img" aria-label={t("Pending")} />,
    in_progress: <CircleDot role="img" aria-label={t("In progress")} />,
    completed: <CircleCheck role="img" aria-label={t("Completed")} />,
  };
  return (
    <ul class="todos">
      {todos.map(({ content, status, description }) => (
        <li data-status={status} title={described ? undefined : description}>
          {signs[status]}
          <span>
            <span class="todo-text">{content}</span>
            {described && description && <span class="muted"> · {description}</span>}
          </span>
        </li>
      ))}
    </ul>
  );
}
