package permission

import (
	"cmp"
	"context"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/markdown"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/plugin/view"
)

func startView(terminal view.Terminal) {
	binding := keys.Binding{
		Action: "archimedes.plan.toggle", Keys: []string{"ctrl+alt+p"}, Help: "Enter or leave plan mode",
	}
	terminal.AddShortcut(binding, func() { planAction.Send(terminal, plugin.None{}) })
	terminal.SetToolTitle(planTool, "Plan")
	terminal.RenderTool(planTool, drawOffer)
	showSandbox(terminal)
}

// showSandbox says in the footer what confines the agent's commands, unless it has full access.
func showSandbox(terminal view.Terminal) {
	var label string
	var state State
	show := func() {
		switch {
		case state.Mode == Full && !state.Plan || state.Mode == "":
			terminal.SetStatus("")
		case state.ForeignShell:
			terminal.SetStatus("no sandbox")
		default:
			terminal.SetStatus(label)
		}
	}
	published.Watch(terminal, func(latest State) {
		state = latest
		show()
	})
	terminal.Go(func(context.Context) func() {
		level := Sandbox(terminal)
		return func() {
			label = map[sandbox.Level]string{
				sandbox.None: "no sandbox", sandbox.Landlock: "sandbox: Landlock only",
				sandbox.Namespaces: "sandbox", sandbox.Seatbelt: "sandbox: Seatbelt",
			}[level]
			show()
		}
	})
}

// drawOffer folds a plan that was not approved, since another will follow.
func drawOffer(call view.ToolView, s term.Screen) (lines []string) {
	var args planArgs
	details, ok := offerDetails.Read(call.Result.Details)
	if !ok || call.Result.IsError || jsonx.Unmarshal(call.Args, &args) != nil {
		return nil
	}
	if details.Approved || call.Expanded || details.Feedback == "" {
		lines = append(markdown.Render(cmp.Or(details.Edited, args.Plan), s, markdown.Style{}), "")
	}
	switch {
	case details.Approved:
		return append(lines, s.Theme.Fg(theme.Success, "Approved"))
	case details.Feedback != "":
		return append(lines, term.Paragraph(s, theme.Muted, "Sent back: "+details.Feedback)...)
	}
	return append(lines, s.Theme.Fg(theme.Muted, "Not approved"))
}
