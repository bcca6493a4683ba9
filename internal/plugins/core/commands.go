package core

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/term"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

const (
	draftInstructions = "Write an AGENTS.md for this project, in the working directory. " +
		"If there are notes for other agents, such as CLAUDE.md or .cursor/rules, take over what is useful in them."
	improveInstructions = "Improve %s. Read it first, and change it with edits: keep what its authors wrote " +
		"unless the project contradicts it, add what is missing, and tell me what you changed."
	goodInstructions = "The file briefs a coding agent that is new here. Read the README, the build files, the CI " +
		"and some code. Give the exact commands to build, lint and run all tests or one; the layout and design that " +
		"take several files to see; and the conventions and traps of this project. Write only what you have " +
		"checked, leave out general advice, and stay under about 60 lines."
)

// commands are those that people know from other coding agents, and that need no terminal.
type commands struct {
	host    plugin.Host
	version string
}

func (c commands) register() {
	add := func(name string, description i18n.ID, run func(context.Context, string) error) {
		c.host.AddCommand(plugin.Command{Name: name, Description: description, Run: run, Fallback: true})
	}
	add("init", "[wishes] · Draft an AGENTS.md for this project, or improve it", c.draft)
	add("cost", "Show what this session has cost", c.cost)
	add("status", "Show the model, the mode, the project and the context", c.status)
}

func (c commands) draft(ctx context.Context, wishes string) error {
	task := draftInstructions
	entries, _ := os.ReadDir(c.host.Info().WorkDir) // the model finds out what is wrong with it
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), "AGENTS.md") {
			task = fmt.Sprintf(improveInstructions, entry.Name())
		}
	}
	text := resources.CommandPrompt("init", task+"\n\n"+goodInstructions, wishes)
	return plugin.Prompt(ctx, c.host, llm.UserMessage(llm.Text(text)))
}

func (c commands) cost(ctx context.Context, _ string) error {
	stats, err := plugin.Call(ctx, c.host, &protocol.GetSessionStats{})
	if err != nil {
		return err
	}
	tokens := stats.Tokens
	c.tell([][2]string{
		{"Cost", fmt.Sprintf("$%.4f", stats.Cost)},
		{"Tokens", term.Count(tokens.Input) + " in · " + term.Count(tokens.Output) + " out"},
		{"Cache", term.Count(tokens.CacheRead) + " read · " + term.Count(tokens.CacheWrite) + " written"},
	})
	return nil
}

func (c commands) status(ctx context.Context, _ string) error {
	stats, err := plugin.Call(ctx, c.host, &protocol.GetSessionStats{})
	if err != nil {
		return err
	}
	workspace, err := plugin.Call(ctx, c.host, &protocol.GetWorkspace{})
	if err != nil {
		return err
	}
	info := c.host.Info()
	model, project, session := "none", c.shorten(info.WorkDir), cmp.Or(info.SessionName, info.SessionID)
	if info.Model != nil {
		model = info.Model.String() + " · thinking " + string(cmp.Or(info.Thinking, "off"))
	}
	if info.Distrusted {
		project += " · not trusted"
	}
	if info.SessionFile == "" {
		session += " · not saved"
	}
	var instructions []string
	for _, path := range workspace.Loaded.Instructions {
		instructions = append(instructions, c.shorten(path))
	}
	c.tell([][2]string{
		{"Version", c.version},
		{"Model", model},
		{"Permission", cmp.Or(plugin.GateMode.Ask(ctx, c.host.Bus(), plugin.None{}), "the gate is off")},
		{"Project", project},
		{"Instructions", cmp.Or(strings.Join(instructions, ", "), "none; /init drafts them")},
		{"Session", session},
		{"Context", describeContext(stats.ContextUsage)},
		{"Cost", fmt.Sprintf("$%.4f", stats.Cost)},
	})
	return nil
}

func describeContext(usage *protocol.ContextUsage) string {
	if usage == nil || usage.Tokens == nil {
		return "known after the next reply"
	}
	return term.Count(*usage.Tokens) + " of " + term.Count(usage.ContextWindow) + " tokens"
}

func (c commands) shorten(path string) string {
	if inside, err := filepath.Rel(c.host.Env().Home(), path); err == nil && filepath.IsLocal(inside) {
		return filepath.Join("~", inside)
	}
	return path
}

func (c commands) tell(facts [][2]string) {
	lines := make([]string, len(facts))
	for i, fact := range facts {
		lines[i] = fact[0] + ": " + term.OneLine(fact[1])
	}
	c.host.Notify(protocol.SeverityInfo, strings.Join(lines, "\n"))
}
