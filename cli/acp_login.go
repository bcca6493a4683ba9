package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/provider/models"
)

// signInForEditor is "auth login" for an editor's terminal, where nobody has named a provider.
func (p *process) signInForEditor(ctx context.Context) error {
	person := &console{in: p.stdin, out: p.stderr}
	provider, err := p.pickProvider(ctx, person)
	if err != nil {
		return err
	}
	args := []string{provider.ID}
	if len(provider.Methods) > 1 && slices.Contains(provider.Methods, models.ByAPIKey) {
		answer, err := person.AskText(ctx, `Press Enter to sign in with an account, or type "key" for an API key`)
		if err != nil {
			return err
		}
		if strings.TrimSpace(answer) != "" {
			args = append(args, "--api-key")
		}
	}
	login := newLoginCommand(p)
	login.SilenceErrors, login.SilenceUsage = true, true
	login.SetArgs(args)
	return login.ExecuteContext(ctx)
}

func (p *process) pickProvider(ctx context.Context, person *console) (models.Provider, error) {
	registry := p.Models()
	hasNoLogin := func(provider models.Provider) bool { return len(provider.Methods) == 0 }
	providers := slices.DeleteFunc(registry.Providers(), hasNoLogin)
	// Two columns, numbered downwards, fit an editor's small terminal better.
	rows := (len(providers) + 1) / 2
	for row := range rows {
		var line strings.Builder
		for i := row; i < len(providers); i += rows {
			fmt.Fprintf(&line, "%3d  %-34.33s", i+1, providers[i].Name)
		}
		fmt.Fprintln(p.stderr, strings.TrimRight(line.String(), " "))
	}
	for {
		answer, err := person.AskText(ctx, "\nSign in to which provider (a number or a name)")
		if err != nil {
			return models.Provider{}, err
		}
		if n, err := strconv.Atoi(strings.TrimSpace(answer)); err == nil && 1 <= n && n <= len(providers) {
			return providers[n-1], nil
		}
		if provider, err := registry.Provider(answer); err == nil {
			return provider, nil
		}
		fmt.Fprintln(p.stderr, "That is none of them.") // the answer may be a key
	}
}
