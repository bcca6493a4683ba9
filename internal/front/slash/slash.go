// Package slash tells a mistyped slash command from a message that merely starts with a slash.
package slash

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"archimedes/client"
	"archimedes/protocol"
)

// Meant reports whether a text starts as only a command does: not with a path, a comment or a regular expression.
func Meant(text string) bool {
	name, _ := protocol.SplitCommand(text)
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_:", r)
	}
	if name == "" || strings.ContainsFunc(name, foreign) {
		return false
	}
	_, err := os.Lstat("/" + name)
	return err != nil
}

// Find returns the command of the engine's that answers to a name. A skill does so with or without its prefix.
func Find(name string, engines []protocol.SlashCommand) (command protocol.SlashCommand, found bool) {
	for _, command := range engines {
		if command.Name == name || command.Source == "skill" && command.Name == "skill:"+name {
			return command, true
		}
	}
	return command, false
}

// The commands that only some front ends have. The yielding ones give way to a template.
const (
	onScreen = "archimedes changes clone compact context copy export fleet-inspect fork hotkeys import login logout " +
		"model name new plugins quit reload resume scoped-models session settings thinking tour tree trust"
	yielding = "clear exit help"
)

// Reserved reports whether a command of a front end or a built-in plugin has a name, and does not give way to a
// template.
func Reserved(name string) bool {
	const others = "agents autocompact btw changelog fleet hooks mcp permission plan rewind-accept " +
		"rewind-accept-file rewind-list rewind-redo rewind-revert rewind-revert-file rewind-undo sudo todo-clear " +
		"todos vscode-diagnostics vscode-selection waits"
	return slices.Contains(strings.Fields(onScreen+" "+others), name)
}

// Sort puts the commands that people use most first, and leaves the rest in their order.
func Sort(commands []protocol.SlashCommand) {
	first := strings.Fields("help model clear resume rewind diff undo review plan compact init context status cost")
	rank := func(command protocol.SlashCommand) int {
		if at := slices.Index(first, command.Name); at >= 0 {
			return at
		}
		if command.Source != "" && command.SourceInfo.Source != "builtin" { // the user's own
			return len(first)
		}
		return len(first) + 1
	}
	slices.SortStableFunc(commands, func(a, b protocol.SlashCommand) int { return rank(a) - rank(b) })
}

// Check fails for a text that is meant as a command, and is neither the engine's nor one of the front end's own.
func Check(text string, engines []protocol.SlashCommand, own ...string) error {
	typed, _ := protocol.SplitCommand(text)
	names := slices.Clone(own)
	for _, command := range engines {
		names = append(names, command.Name)
	}
	if _, found := Find(typed, engines); found || slices.Contains(own, typed) || !Meant(text) {
		return nil
	}
	message := "There is no command /" + typed + "."
	if slices.Contains(strings.Fields(onScreen+" "+yielding), typed) {
		message = "/" + typed + " is not available here."
	} else if near := nearest(strings.ToLower(typed), names); near != "" {
		message += " Did you mean /" + near + "?"
	}
	return errors.New(message + " To send it as a message, start it with a space.")
}

// Ask is Check with the engine's commands as they are now, for which it may wait until the plugins have loaded.
func Ask(ctx context.Context, agent *client.Client, text string, own ...string) error {
	if !Meant(text) {
		return nil
	}
	list, err := client.Call(ctx, agent, &protocol.GetCommands{})
	if err != nil {
		return err
	}
	return Check(text, list.Commands, own...)
}

func nearest(typed string, names []string) (best string) {
	elsewhere := map[string]string{"reset": "new", "config": "settings", "usage": "cost"}
	if slices.Contains(names, elsewhere[typed]) {
		return elsewhere[typed]
	}
	least := min(len(typed)/2, 2) + 1
	for _, name := range names {
		lower := strings.ToLower(name)
		distance := least
		if strings.HasPrefix(lower, typed) || strings.HasSuffix(lower, ":"+typed) {
			distance = 1
		}
		if len(typed) <= len(lower)+least {
			distance = min(distance, levenshtein.ComputeDistance(typed, lower))
		}
		if distance < least {
			best, least = name, distance
		}
	}
	return best
}
