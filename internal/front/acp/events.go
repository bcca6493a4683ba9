package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/llm"
	"archimedes/protocol"
)

// follow tells the editor of an event. The caller holds mu.
func (c *chat) follow(event protocol.Record) {
	switch e := event.(type) {
	case *protocol.MessageUpdate:
		c.stream(e.Delta)
	case *protocol.MessageEnd:
		if e.Message.Role == llm.RoleAssistant {
			c.lastReply = e.Message
		} else if e.Message.Role == llm.RoleCustom && e.Message.Display {
			c.aside(e.Message.Content.Text())
		}
	case *protocol.ToolStart:
		c.midText = false
		c.update(c.calls.start(e.ToolCallID, e.ToolName, e.Args))
	case *protocol.ToolUpdate:
		if update, ok := c.calls.progress(e.ToolCallID, e.PartialResult.Content); ok {
			c.update(update)
		}
	case *protocol.ToolEnd:
		if update, ok := c.calls.end(e.ToolCallID, e.Result.Content, e.Result.Details, e.IsError); ok {
			c.update(update)
		}
	case *protocol.AgentSettled:
		select {
		case c.settled <- struct{}{}:
		default:
		}
	case *protocol.FormOpened:
		c.openForm(e)
	case *protocol.FormClosed:
		if withdraw := c.forms[e.ID]; withdraw != nil {
			withdraw()
			delete(c.forms, e.ID)
		}
	case *protocol.PluginState:
		c.followPlugin(e)
	case *protocol.CommandsChanged:
		go c.listCommands()
	case *protocol.SessionInfoChanged:
		c.update(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(e.Name)}})
	default:
		c.aside(noticeOf(event))
	}
}

func (c *chat) stream(delta llm.Delta) {
	switch {
	case delta.Kind == llm.TextStart && c.midText:
		c.update(sdk.UpdateAgentMessageText("\n\n"))
	case delta.Kind == llm.TextDelta:
		c.midText = true
		c.update(sdk.UpdateAgentMessageText(delta.Text))
	case delta.Kind == llm.ThinkingDelta:
		c.midText = false
		c.update(sdk.UpdateAgentThoughtText(delta.Text))
	}
}

// noticeOf returns what the person should read of an event, or "".
func noticeOf(event protocol.Record) string {
	switch e := event.(type) {
	case *protocol.Warning:
		return e.Message
	case *protocol.PluginError:
		return e.Error
	case *protocol.UIRequest:
		if e.Method == "notify" && e.Message != nil {
			return *e.Message
		}
	case *protocol.RetryStart:
		return fmt.Sprintf("Trying again (%d of %d): %s", e.Attempt, e.MaxAttempts, e.ErrorMessage)
	case *protocol.CompactionEnd:
		if e.Result != nil {
			return compacted
		} else if e.Reason != protocol.CompactManual { // that one fails its prompt
			return e.ErrorMessage
		}
	}
	return ""
}

const compacted = "Earlier messages were summarised."

// aside puts a notice among the agent's text, where every editor shows it. The caller holds mu.
func (c *chat) aside(text string) {
	if text == "" {
		return
	}
	if text = quoted(text); c.midText {
		text = "\n\n" + text
	}
	c.midText = false
	c.update(sdk.UpdateAgentMessageText(text))
}

// note is aside for a caller that does not hold mu.
func (c *chat) note(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.aside(text)
}

func quoted(text string) string {
	return "> " + strings.ReplaceAll(literal(strings.TrimSpace(text)), "\n", "  \n> ") + "\n\n"
}

// literal keeps an editor from reading text as Markdown.
func literal(text string) string {
	var out strings.Builder
	for _, r := range term.Clean(text) {
		if strings.ContainsRune("\\`*_[]<>#~|&", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// fenced is a code block that nothing in the text can close.
func fenced(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

// todo is an item in the todo plugin's state. Its statuses are those of a plan.
type todo struct {
	Content string              `json:"content"`
	Status  sdk.PlanEntryStatus `json:"status"`
}

func (c *chat) followPlugin(published *protocol.PluginState) {
	switch published.Plugin {
	case gatePlugin:
		c.followMode(published.State)
	case "todo":
		var state struct {
			Columns []struct {
				Agent string `json:"agent"`
				Todos []todo `json:"todos"`
			} `json:"columns"`
		}
		_ = jsonx.Unmarshal(published.State, &state) // the plugin is ours
		var plan []todo
		entries := []sdk.PlanEntry{}
		for _, column := range state.Columns {
			for _, item := range column.Todos {
				if column.Agent != "" {
					item.Content = column.Agent + ": " + item.Content
				}
				plan = append(plan, item)
				entries = append(entries, sdk.PlanEntry{Content: item.Content, Status: item.Status, Priority: sdk.PlanEntryPriorityMedium})
			}
		}
		if !slices.Equal(plan, c.plan) {
			c.plan = plan
			c.update(sdk.UpdatePlan(entries...))
		}
	}
}

func (c *chat) listCommands() {
	c.listing.Lock()
	defer c.listing.Unlock()
	list, err := fetch[protocol.SlashCommands](context.Background(), c, new(protocol.GetCommands))
	if err != nil {
		return // the session has closed
	}
	compact := protocol.SlashCommand{Name: compactCommand, Description: "[instructions] · Summarise older messages"}
	var commands []sdk.AvailableCommand
	others := slices.DeleteFunc(list.Commands, func(other protocol.SlashCommand) bool { return other.Name == compactCommand })
	for _, command := range append(others, compact) {
		offered := sdk.AvailableCommand{Name: command.Name, Description: cmp.Or(command.Description, command.Name)}
		// A plugin describes a command that takes arguments as "[hint] · What it does".
		if hint, description, ok := strings.Cut(command.Description, " · "); ok {
			offered.Description, offered.Input = description, hinted(hint)
		} else if command.Source != "extension" {
			offered.Input = hinted("[arguments]")
		}
		commands = append(commands, offered)
	}
	c.tell(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: commands}})
}

func hinted(hint string) *sdk.AvailableCommandInput {
	return &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: hint}}
}
