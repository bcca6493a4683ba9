package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"archimedes/internal/provider/models"
)

func newAuthCommand(p *process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "auth",
		Short: "Sign in to model providers, and check or print their credentials",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newLoginCommand(p), newLogoutCommand(p), newCheckCommand(p))
	cmd.AddCommand(newPrintKeyCommand(p), newPrintTokenCommand(p))
	return cmd
}

func newLoginCommand(p *process) *cobra.Command {
	var apiKey, noBrowser bool
	cmd := &cobra.Command{
		Use:   "login PROVIDER",
		Short: "Sign in with an account, or save an API key",
		Long: "Sign in with an account where the provider has that, or else save an API key.\n" +
			"A key is read unseen from the terminal, or from a pipe.",
		Example:           "  archimedes auth login openrouter\n  pass show anthropic | archimedes auth login anthropic",
		Args:              oneProvider,
		ValidArgsFunction: completeProviders(p),
	}
	cmd.Flags().BoolVar(&apiKey, "api-key", false, "save an API key instead of signing in with an account")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "use a device code, or only print the address, as over SSH")
	cmd.MarkFlagsMutuallyExclusive("api-key", "no-browser")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		registry := p.Models()
		for _, problem := range faults(registry) {
			p.warn(problem.Error())
		}
		provider, err := registry.Provider(args[0])
		if err != nil {
			return err
		}
		person := &console{in: p.stdin, out: p.stderr}
		if !noBrowser {
			person.browse = func(address string) { go func() { _ = browser.OpenURL(address) }() }
		}
		method := chooseMethod(provider.Methods, apiKey || !isTerminal(p.stdin) && !noBrowser, noBrowser)
		if err := registry.Login(cmd.Context(), provider.ID, method, person); err != nil {
			return err
		}
		done := "Logged in to"
		if saved, _ := registry.Provider(provider.ID); saved.Keyless {
			done = "Saved the set-up for"
		} else if method == models.ByAPIKey {
			done = "Saved API key for"
		}
		path := registry.CredentialsPath()
		fmt.Fprintf(cmd.OutOrStdout(), "%s %s. Credentials saved to %s\n", done, provider.Name, path)
		return nil
	}
	return cmd
}

func chooseMethod(offered []models.Method, key, noBrowser bool) models.Method {
	switch {
	case key || len(offered) == 0:
		return models.ByAPIKey
	case noBrowser && slices.Contains(offered, models.ByDeviceCode):
		return models.ByDeviceCode
	}
	return offered[0]
}

func newLogoutCommand(p *process) *cobra.Command {
	const unchanged = "Environment variables and models.json config are unchanged."
	return &cobra.Command{
		Use:   "logout PROVIDER",
		Short: "Remove a provider's stored credential",
		Args:  oneProvider,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return p.Models().Stored(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			registry := p.Models()
			// The file may hold an entry for a provider that only Pi knows.
			provider, unknown := registry.Provider(args[0])
			if unknown != nil {
				provider = models.Provider{ID: args[0], Name: args[0]}
			}
			switch found, err := registry.Logout(cmd.Context(), provider.ID); {
			case err != nil:
				return err
			case !found && errors.Is(unknown, models.ErrUnknownProvider):
				return fmt.Errorf("unknown provider %q; credentials are stored for %q", args[0], registry.Stored())
			case !found:
				fmt.Fprintf(cmd.OutOrStdout(), "No stored credentials for %s. %s\n", provider.Name, unchanged)
			case provider.Source != "" && !provider.SignedIn && !provider.Keyless:
				fmt.Fprintf(cmd.OutOrStdout(), "Removed stored API key for %s. %s\n", provider.Name, unchanged)
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "Logged out of %s.\n", provider.Name)
			}
			return nil
		},
	}
}

// oneProvider never repeats the arguments, because a second one is likely to be a key.
func oneProvider(cmd *cobra.Command, args []string) error {
	switch len(args) {
	case 0:
		return fmt.Errorf("name a provider, as in %q", cmd.CommandPath()+" anthropic")
	case 1:
		return nil
	}
	return errors.New("name one provider and nothing else: a key is typed when asked for, or piped in")
}

func completeProviders(p *process) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) (choices []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			for _, provider := range p.Models().Providers() {
				choices = append(choices, cobra.CompletionWithDesc(provider.ID, provider.Name))
			}
		}
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
}

// faults are the problems that are mistakes in a file.
func faults(registry *models.Registry) []error {
	return slices.DeleteFunc(registry.Problems(), func(problem error) bool {
		return errors.As(problem, new(models.OnlyInPiError))
	})
}
