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
	"archimedes/internal/sys/jsonx"
)

// deed is something that the person does to one server. It says what came of it.
type deed func(ctx context.Context, server string) (string, error)

func (r *roster) deeds() map[string]deed {
	return map[string]deed{
		status.Reconnect: r.reconnect,
		status.Enable:    func(ctx context.Context, server string) (string, error) { return r.setDisabled(ctx, server, false) },
		status.Disable:   func(ctx context.Context, server string) (string, error) { return r.setDisabled(ctx, server, true) },
		status.SignIn:    r.auth,
		status.SignOut:   r.logout,
	}
}

func (r *roster) offerActions() {
	for name, do := range r.deeds() {
		offer(r, name, func(ctx context.Context, server string) (news status.News, err error) {
			news.Message, err = do(ctx, server)
			return news, err
		})
	}
	offer(r, status.CancelSignIn, func(_ context.Context, server string) (status.News, error) {
		m, err := r.member(server)
		if err == nil {
			r.cancelSignIn(m)
		}
		return status.News{}, err
	})
	offer(r, status.Command, func(ctx context.Context, arguments string) (status.News, error) {
		return status.News{}, r.run(ctx, arguments)
	})
	offer(r, status.ListTools, func(context.Context, any) (status.News, error) { return status.News{Tools: r.listTools()}, nil })
	offer(r, status.SetDirect, r.setDirect)
}

func offer[Data any](r *roster, action string, do func(context.Context, Data) (status.News, error)) {
	r.root.AddAction(action, func(ctx context.Context, raw jsonx.Value) (any, error) {
		var data Data
		if len(raw) > 0 {
			if err := jsonx.Unmarshal(raw, &data); err != nil {
				return nil, fmt.Errorf("the data of the action %s is not valid: %w", action, err)
			}
		}
		news, err := do(ctx, data)
		if news.Action = action; err != nil {
			news.Message, news.Failed = err.Error(), true
		}
		r.root.Emit(jsonx.MustMarshal(news))
		return news, nil
	})
}

func (r *roster) listTools() map[string][]status.Tool {
	listed := map[string][]status.Tool{}
	for server, tools := range r.currentDirectory().byServer {
		for _, t := range tools {
			listed[server] = append(listed[server], status.Tool{Name: t.Name, Description: brief(t.Description, 500), Direct: t.wanted, ReadOnly: t.ReadOnly})
		}
	}
	return listed
}

func (r *roster) reconnect(ctx context.Context, server string) (string, error) {
	m, err := r.enabledMember(server)
	if err != nil {
		return "", err
	}
	if err := m.live.Reconnect(ctx); err != nil {
		return "", errors.New(r.statusOf(m))
	}
	return r.statusOf(m), nil
}

func (r *roster) statusOf(m member) string {
	all := r.currentState().Servers
	return statusLine(all[slices.IndexFunc(all, func(s status.Server) bool { return s.Name == m.Name })], time.Now())
}

func (r *roster) auth(ctx context.Context, server string) (string, error) {
	m, err := r.enabledMember(server)
	if err != nil {
		return "", err
	}
	switch err := r.signIn(ctx, r.root, m); {
	case errors.Is(err, errSignInCancelled):
		return "The sign-in to " + m.Name + " was cancelled.", nil
	case err != nil:
		return "", fmt.Errorf("%s: %w", m.Name, err)
	}
	return "Signed in. " + r.statusOf(m), nil
}

func (r *roster) logout(ctx context.Context, server string) (string, error) {
	m, err := r.member(server)
	if err != nil {
		return "", err
	}
	existed, err := r.pool.SignOut(ctx, r.spec(m.Server))
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", m.Name, err)
	case existed:
		return "Signed out of " + m.Name + ".", nil
	}
	return "There was no sign-in to " + m.Name + ".", nil
}

func (r *roster) setDisabled(ctx context.Context, server string, disabled bool) (string, error) {
	m, err := r.member(server)
	if err != nil {
		return "", err
	}
	word := "enabled"
	if disabled {
		word = "disabled"
	}
	if m.Disabled == disabled {
		return fmt.Sprintf("%s is %s already.", m.Name, word), nil
	}
	if m.Given {
		return "", givenError(m)
	}
	changed, err := servers.SaveDisabled(ctx, r.place, *m.Server, disabled)
	if err != nil {
		return "", err
	}
	r.cancelSignIn(m)
	r.replace(changed)
	return fmt.Sprintf("%s is %s. %s", m.Name, word, r.saved()), nil
}

func (r *roster) setDirect(ctx context.Context, chosen map[string][]string) (status.News, error) {
	for _, server := range slices.Sorted(maps.Keys(chosen)) {
		m, err := r.enabledMember(server)
		if err != nil {
			return status.News{}, err
		}
		if m.Given {
			return status.News{}, givenError(m)
		}
		var visible []string
		for _, t := range r.currentDirectory().byServer[m.Name] {
			visible = append(visible, t.Name)
		}
		changed, err := servers.SaveDirect(ctx, r.place, *m.Server, visible, chosen[server])
		if err != nil {
			return status.News{}, err
		}
		r.replace(changed)
	}
	return status.News{Message: r.saved(), Tools: r.listTools()}, nil
}

func givenError(m member) error {
	return fmt.Errorf("the MCP server %s comes from the editor: change it there", m.Name)
}

func (r *roster) saved() string {
	if r.place.Trusted {
		return "Saved in .pi/mcp.json."
	}
	return "Saved in .pi/mcp.json, which later sessions read only if you trust this project."
}
