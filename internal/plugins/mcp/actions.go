package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
)

// controls is what the person can do to the servers, by /mcp or by a front end's action.
type controls struct {
	root    plugin.Host
	servers *serverSet
}

// operation is something that the person does to one server. It says what came of it.
type operation func(ctx context.Context, server string) (i18n.Message, error)

func (c *controls) operations() map[status.ServerAction]operation {
	return map[status.ServerAction]operation{
		status.Reconnect: c.reconnect,
		status.Enable: func(ctx context.Context, server string) (i18n.Message, error) {
			return c.setDisabled(ctx, server, false)
		},
		status.Disable: func(ctx context.Context, server string) (i18n.Message, error) {
			return c.setDisabled(ctx, server, true)
		},
		status.SignIn:  c.auth,
		status.SignOut: c.logout,
	}
}

func (c *controls) offerActions() {
	for action, do := range c.operations() {
		offer(c.root, action, func(ctx context.Context, server string) (status.News, error) {
			outcome, err := do(ctx, server)
			return status.News{Message: outcome.Text, Parts: outcome}, err
		})
	}
	offer(c.root, status.CancelSignIn, func(_ context.Context, server string) (status.News, error) {
		m, err := c.servers.member(server)
		if err == nil {
			c.servers.signIns.cancel(m.Name)
		}
		return status.News{}, err
	})
	offer(c.root, status.Command, func(ctx context.Context, arguments string) (status.News, error) {
		return status.News{}, c.run(ctx, arguments)
	})
	offer(c.root, status.ListTools, func(context.Context, plugin.None) (status.News, error) {
		return status.News{Tools: c.listTools()}, nil
	})
	offer(c.root, status.SetDirect, c.setDirect)
}

func offer[Params any](
	root plugin.Host, action plugin.Action[Params, status.News], do func(context.Context, Params) (status.News, error),
) {
	action.Serve(root, func(ctx context.Context, params Params) (status.News, error) {
		news, err := do(ctx, params)
		news.Action = action.Name
		if err != nil {
			news.Message, news.Failed = err.Error(), true
		}
		status.Outcomes.Emit(root, news)
		return news, nil
	})
}

func (c *controls) listTools() map[string][]status.Tool {
	listed := map[string][]status.Tool{}
	for server, tools := range c.servers.currentDirectory().byServer {
		for _, t := range tools {
			listed[server] = append(listed[server], status.Tool{
				Name: t.Name, Description: brief(t.Description, 500), Direct: t.wanted, ReadOnly: t.ReadOnly,
			})
		}
	}
	return listed
}

func (c *controls) reconnect(ctx context.Context, server string) (i18n.Message, error) {
	m, err := c.servers.enabledMember(server)
	if err != nil {
		return i18n.Message{}, err
	}
	if err := m.live.Reconnect(ctx); err != nil {
		return i18n.Message{}, errors.New(c.statusOf(m))
	}
	return i18n.Verbatim(c.statusOf(m)), nil
}

func (c *controls) statusOf(m member) string {
	all := c.servers.currentState().Servers
	return statusLine(all[slices.IndexFunc(all, func(s status.Server) bool { return s.Name == m.Name })], time.Now())
}

func (c *controls) auth(ctx context.Context, server string) (i18n.Message, error) {
	m, err := c.servers.enabledMember(server)
	if err != nil {
		return i18n.Message{}, err
	}
	switch err := c.servers.signIn(ctx, c.root, m); {
	case errors.Is(err, errSignInCancelled):
		return i18n.New("The sign-in to {server} was cancelled.", m.Name), nil
	case err != nil:
		return i18n.Message{}, fmt.Errorf("%s: %w", m.Name, err)
	}
	return i18n.New("Signed in. {status}", c.statusOf(m)), nil
}

func (c *controls) logout(ctx context.Context, server string) (i18n.Message, error) {
	m, err := c.servers.member(server)
	if err != nil {
		return i18n.Message{}, err
	}
	existed, err := c.servers.pool.SignOut(ctx, c.servers.spec(m.Server))
	switch {
	case err != nil:
		return i18n.Message{}, fmt.Errorf("%s: %w", m.Name, err)
	case existed:
		return i18n.New("Signed out of {server}.", m.Name), nil
	}
	return i18n.New("There was no sign-in to {server}.", m.Name), nil
}

func (c *controls) setDisabled(ctx context.Context, server string, disabled bool) (i18n.Message, error) {
	m, err := c.servers.member(server)
	if err != nil {
		return i18n.Message{}, err
	}
	word := i18n.New("enabled")
	if disabled {
		word = i18n.New("disabled")
	}
	if m.Disabled == disabled {
		return i18n.New("{server} is {state} already.", m.Name, word), nil
	}
	if m.Given {
		return i18n.Message{}, givenError(m)
	}
	changed, inProject, err := servers.SaveDisabled(ctx, c.servers.place, *m.Server, disabled)
	if err != nil {
		return i18n.Message{}, err
	}
	c.servers.signIns.cancel(m.Name)
	c.servers.replace(changed)
	return i18n.New("{server} is {state}. {saved}", m.Name, word, i18n.New(saved(inProject))), nil
}

func (c *controls) setDirect(ctx context.Context, chosen map[string][]string) (status.News, error) {
	allInProject := true
	for _, server := range slices.Sorted(maps.Keys(chosen)) {
		m, err := c.servers.enabledMember(server)
		if err != nil {
			return status.News{}, err
		}
		if m.Given {
			return status.News{}, givenError(m)
		}
		var visible []string
		for _, t := range c.servers.currentDirectory().byServer[m.Name] {
			visible = append(visible, t.Name)
		}
		changed, inProject, err := servers.SaveDirect(ctx, c.servers.place, *m.Server, visible, chosen[server])
		if err != nil {
			return status.News{}, err
		}
		c.servers.replace(changed)
		allInProject = allInProject && inProject
	}
	return status.News{Message: saved(allInProject), Tools: c.listTools()}, nil
}

func givenError(m member) error {
	return fmt.Errorf("the MCP server %s comes from the editor: change it there", m.Name)
}

func saved(inProject bool) i18n.ID {
	if inProject {
		return "Saved for this project."
	}
	return "Saved for all projects."
}
