package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"archimedes/internal/plugins/mcp/status"
	"archimedes/plugin"
	"archimedes/protocol"
)

const commandUsage = `/mcp [status] · how each server stands
/mcp tools [server] · /mcp prompts [server] · what they offer
/mcp reconnect [server]
/mcp enable SERVER · /mcp disable SERVER
/mcp auth SERVER · /mcp logout SERVER
/mcp panel · /mcp setup`

const noServers = "No MCP server is configured. /mcp setup adds some, and so does: archimedes mcp add"

func (c *controls) command() plugin.Command {
	return plugin.Command{
		Name: status.ID, Description: "[status|tools|prompts|reconnect|enable|disable|auth|logout] · MCP servers",
		Run: c.run,
	}
}

// run shows what comes of a command, a failure too.
func (c *controls) run(ctx context.Context, arguments string) error {
	verb, server, _ := strings.Cut(strings.TrimSpace(arguments), " ")
	text, err := c.dispatch(ctx, strings.ToLower(verb), strings.TrimSpace(server))
	if err != nil {
		c.root.Notify(protocol.SeverityError, err.Error())
	} else {
		c.root.Notify(protocol.SeverityInfo, text)
	}
	return nil
}

func (c *controls) dispatch(ctx context.Context, verb, server string) (string, error) {
	if verb == "login" { // Pi's word
		verb = status.SignIn.Name
	}
	switch do := c.operations()[status.ServerAction{Plugin: status.ID, Name: verb}]; {
	case verb == "" || verb == "status" || verb == "panel":
		return c.statusList(), nil
	case verb == "tools":
		return c.inventory(server, c.toolsOf)
	case verb == "prompts":
		return c.inventory(server, promptsOf)
	case verb == "setup":
		return "", errors.New("/mcp setup needs the terminal UI. In a shell, try: archimedes mcp add --help")
	case verb == status.Reconnect.Name && server == "":
		var connecting sync.WaitGroup
		for _, s := range c.servers.currentDirectory().sources {
			connecting.Go(func() { _ = s.live.Reconnect(ctx) }) // its status tells
		}
		connecting.Wait()
		return c.statusList(), nil
	case do != nil && server != "":
		outcome, err := do(ctx, server)
		return outcome.Text, err
	}
	return "", fmt.Errorf("usage:\n%s", commandUsage)
}

func (c *controls) statusList() string {
	state := c.servers.currentState()
	var lines []string
	for _, s := range state.Servers {
		lines = append(lines, statusLine(s, time.Now()))
	}
	return cmp.Or(strings.Join(append(lines, state.Problems...), "\n"), noServers)
}

// inventory lists what one server offers, or all of them, from the cache.
func (c *controls) inventory(server string, items func(source) (noun string, lines []string)) (string, error) {
	if server != "" {
		m, err := c.servers.enabledMember(server)
		if err != nil {
			return "", err
		}
		server = m.Name
	}
	var all []string
	for _, s := range c.servers.currentDirectory().sources {
		switch noun, lines := items(s); {
		case server != "" && s.Name != server:
		case s.catalog == nil:
			all = append(all, fmt.Sprintf("%s: not known until it has connected; try /mcp reconnect %[1]s", s.Name))
		default:
			all = append(append(all, s.Name+": "+counted(len(lines), noun)), lines...)
		}
	}
	return cmp.Or(strings.Join(all, "\n"), c.statusList()), nil
}

func (c *controls) toolsOf(s source) (noun string, lines []string) {
	for _, t := range c.servers.currentDirectory().byServer[s.Name] {
		lines = append(lines, item(t.Name, t.Description))
	}
	return "tool", lines
}

func promptsOf(s source) (noun string, lines []string) {
	for _, prompt := range s.offered().Prompts {
		lines = append(lines,
			item(strings.Join(append([]string{"/" + commandName(s.Name, prompt.Name)}, usage(prompt)...), " "),
				prompt.Description))
	}
	return "prompt", lines
}

func item(name, description string) string {
	return strings.TrimSuffix("  "+name+" · "+brief(description, 100), " · ")
}
