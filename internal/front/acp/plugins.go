package acp

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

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
				entries = append(entries, sdk.PlanEntry{
					Content: item.Content, Status: item.Status, Priority: sdk.PlanEntryPriorityMedium,
				})
			}
		}
		if !slices.Equal(plan, c.plan) {
			c.plan = plan
			c.feed.send(sdk.UpdatePlan(entries...))
		}
	}
}

func commandsUpdate(listed []protocol.SlashCommand) sdk.SessionUpdate {
	compact := protocol.SlashCommand{Name: compactCommand, Description: "[instructions] · Summarise older messages"}
	var commands []sdk.AvailableCommand
	others := slices.DeleteFunc(slices.Clone(listed), func(other protocol.SlashCommand) bool {
		return other.Name == compactCommand
	})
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
	return sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: commands}}
}

func hinted(hint string) *sdk.AvailableCommandInput {
	return &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: hint}}
}
