package acp

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/internal/front/slash"
	"archimedes/internal/term"
	"archimedes/plugin"
	"archimedes/protocol"
)

// followPlugin needs mu, as do followDisplay, followPlan and followMode.
func (c *chat) followPlugin(published *protocol.PluginState) {
	has := c.engine.Plugins.Find(published.Plugin).Capabilities
	if has.Modes != nil && c.position(published.Plugin) >= c.position(c.modesOf) {
		c.modesOf = published.Plugin
		c.followMode(has.Modes.Read(published.State).Current)
	}
	if has.Plan != nil {
		c.followPlan(published.Plugin, has.Plan(published.State))
	}
}

// followDisplay leaves out the plugins' own statuses and widgets, which repeat their plans, modes and calls.
func (c *chat) followDisplay(request *protocol.UIRequest) {
	if key := cmp.Or(request.StatusKey, request.WidgetKey); key == "" || c.position(key) >= 0 {
		return
	}
	if update, changed := c.cards.update(request); changed {
		c.feed.send(update)
	}
}

func (c *chat) position(id string) int {
	return slices.IndexFunc(c.engine.Plugins, func(p plugin.Plugin) bool { return p.ID == id })
}

func (c *chat) followPlan(id string, plan []plugin.PlanEntry) {
	if slices.Equal(plan, c.plans[id]) {
		return
	}
	c.plans[id] = plan
	entries := []sdk.PlanEntry{}
	for _, p := range c.engine.Plugins {
		for _, entry := range c.plans[p.ID] {
			entries = append(entries, sdk.PlanEntry{
				Content: entry.Content, Status: sdk.PlanEntryStatus(entry.Status),
				Priority: sdk.PlanEntryPriorityMedium,
			})
		}
	}
	c.feed.send(sdk.UpdatePlan(entries...))
}

// withOwnCommands adds those that are served here to the engine's, and puts the most used first.
func withOwnCommands(listed []protocol.SlashCommand) []protocol.SlashCommand {
	all := slices.DeleteFunc(slices.Clone(listed), func(other protocol.SlashCommand) bool {
		return other.Name == compactCommand
	})
	all = append(all, protocol.SlashCommand{
		Name: compactCommand, Description: "[instructions] · Summarise older messages",
	})
	if _, taken := slash.Find(helpCommand, listed); !taken {
		all = append(all, protocol.SlashCommand{Name: helpCommand, Description: "List the commands"})
	}
	slash.Sort(all)
	return all
}

func helpText(listed []protocol.SlashCommand) string {
	var lines []string
	for _, command := range withOwnCommands(listed) {
		lines = append(lines, "/"+command.Name+" "+term.OneLine(command.Description))
	}
	return strings.Join(lines, "\n")
}

func commandsUpdate(listed []protocol.SlashCommand) sdk.SessionUpdate {
	var commands []sdk.AvailableCommand
	for _, command := range withOwnCommands(listed) {
		offered := sdk.AvailableCommand{Name: command.Name, Description: cmp.Or(command.Description, command.Name)}
		// A plugin describes a command that takes arguments as "[hint] · What it does".
		if hint, description, ok := strings.Cut(command.Description, " · "); ok {
			offered.Description, offered.Input = description, hinted(hint)
		} else if command.Source == "prompt" || command.Source == "skill" {
			offered.Input = hinted("[arguments]")
		}
		commands = append(commands, offered)
	}
	return sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: commands}}
}

func hinted(hint string) *sdk.AvailableCommandInput {
	return &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: hint}}
}
