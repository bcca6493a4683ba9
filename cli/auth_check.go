package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"archimedes/internal/provider/models"
	"archimedes/internal/sys/jsonx"
)

// subject is the provider that --provider and --model name between them.
type subject struct{ provider, model string }

func (s *subject) command(p *process, use, short string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions}
	cmd.Flags().StringVar(&s.provider, "provider", "", "the provider's `id`")
	cmd.Flags().StringVar(&s.model, "model", "", "a `pattern` for one of the provider's models")
	_ = cmd.RegisterFlagCompletionFunc("provider", completeProviders(p))
	return cmd
}

var errNoSubject = errors.New("name a provider with --provider, or one of its models with --model")

func (s *subject) find(registry *models.Registry) (models.Provider, error) {
	if *s == (subject{}) {
		return models.Provider{}, errNoSubject
	}
	if s.model == "" {
		return registry.Provider(s.provider)
	}
	choice, err := registry.Resolve(s.provider, s.model)
	if err != nil {
		return models.Provider{}, err
	}
	return registry.Provider(choice.Model.Provider)
}

// readiness is the result of a check, in Pi's words.
type readiness struct {
	Status      string `json:"status"`
	Provider    string `json:"provider"`
	Reason      string `json:"reason,omitzero"`
	AuthType    string `json:"authType,omitzero"`
	Credentials string `json:"credentials,omitzero"`
}

type authCheck struct {
	subject
	json, credentials, noRefresh bool
}

func newCheckCommand(p *process) *cobra.Command {
	var check authCheck
	cmd := check.command(p, "check", "Print ready, not_ready or invalid, and exit with 0, 1 or 2")
	cmd.Flags().BoolVar(&check.json, "json", false, "print the result as JSON")
	cmd.Flags().BoolVar(&check.credentials, "credentials", false, "print the key or token when ready")
	cmd.Flags().BoolVar(&check.noRefresh, "no-refresh", false, "do not renew an expired sign-in")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if check.subject == (subject{}) {
			p.warn(errNoSubject.Error())
			return exitCode(2)
		}
		result, why := check.run(cmd.Context(), p.Models())
		output := cmp.Or(result.Credentials, result.Status)
		if check.json {
			output = string(jsonx.MustMarshal(result))
		}
		fmt.Fprintln(cmd.OutOrStdout(), output)
		if result.Status == "ready" {
			return nil
		}
		p.warn(why.Error())
		if result.Status == "not_ready" {
			return exitCode(1)
		}
		return exitCode(2)
	}
	return cmd
}

// run also returns why a provider is not ready.
func (c *authCheck) run(ctx context.Context, registry *models.Registry) (readiness, error) {
	provider, err := c.find(registry)
	id := cmp.Or(provider.ID, strings.TrimSpace(c.provider), c.model)
	notReady := func(reason string) readiness { return readiness{Status: "not_ready", Provider: id, Reason: reason} }
	invalid := readiness{Status: "invalid", Provider: id, Reason: "invalid_state"}
	switch faults := faults(registry); {
	case len(faults) > 0 || err != nil && c.model != "":
		return invalid, cmp.Or(errors.Join(faults...), err)
	case err != nil:
		return notReady("provider_not_found"), err
	}
	result := readiness{Status: "ready", Provider: id, AuthType: "api_key"}
	if provider.SignedIn {
		result.AuthType = "oauth"
	}
	if c.noRefresh && !c.credentials && provider.Source != "" {
		return result, nil
	}
	var secret string
	if c.noRefresh {
		secret, err = registry.Secret(ctx, id, models.AsStored)
	} else {
		secret, err = registry.Check(ctx, id)
	}
	switch {
	case provider.Source == "":
		return notReady("credentials_not_configured"), err
	case err != nil:
		return invalid, err
	case c.credentials && secret == "":
		return notReady("credential_not_available"), fmt.Errorf("%s works without a key", id)
	case c.credentials:
		result.Credentials = secret
	}
	return result, nil
}

func newPrintKeyCommand(p *process) *cobra.Command {
	var s subject
	cmd := s.command(p, "print-api-key", "Print a provider's API key")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return s.printSecret(cmd, p.Models(), false, 0) }
	return cmd
}

func newPrintTokenCommand(p *process) *cobra.Command {
	var s subject
	cmd := s.command(p, "print-bearer-token", "Print the access token of a sign-in, renewed if need be")
	minExpiry := cmd.Flags().Duration("min-expiry", 30*time.Minute, "how long the token must last")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return s.printSecret(cmd, p.Models(), true, max(0, *minExpiry))
	}
	return cmd
}

func (s *subject) printSecret(cmd *cobra.Command, registry *models.Registry, token bool, span time.Duration) error {
	provider, err := s.find(registry)
	switch {
	case err != nil:
		return errors.Join(append([]error{err}, faults(registry)...)...)
	case provider.SignedIn && !token:
		return fmt.Errorf("%s has a sign-in, not an API key: use print-bearer-token", provider.ID)
	case provider.Source != "" && !provider.SignedIn && token:
		return fmt.Errorf("%s has an API key, not a sign-in: use print-api-key", provider.ID)
	}
	secret, err := registry.Secret(cmd.Context(), provider.ID, span)
	if err != nil {
		return err
	}
	if secret == "" {
		return fmt.Errorf("%s works without a key", provider.ID)
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
	return err
}
