package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"archimedes/internal/provider/catalog"
	"archimedes/internal/term"
)

const fetchTimeout = 5 * time.Minute

func newModelsCommand(p *process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "models",
		Short: "Refresh the catalogue of models",
		Long:  `Refresh the catalogue of models. "archimedes --list-models" lists those that have credentials.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			return fmt.Errorf(`unknown command %q for "archimedes models": use "archimedes models update" or `+
				`"archimedes --list-models", or put a prompt in quotes`, args[0])
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "update [FILE|URL]",
		Short: "Fetch the latest models and prices",
		Long: "Fetch the latest release of " + catalog.PackageName +
			" with npm, and take the models and prices from it.\n" +
			"Without npm, name that package's .tgz archive. None of its code is run.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			changes, err := p.updateModels(cmd.Context(), strings.Join(args, ""))
			if err != nil {
				return fmt.Errorf("the catalogue is unchanged: %w", err)
			}
			_, err = fmt.Fprint(p.stdout, describeChanges(changes))
			return err
		},
	})
	return cmd
}

func (p *process) updateModels(ctx context.Context, source string) (catalog.Changes, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	release, err := p.fetchModels(ctx, source)
	if err != nil {
		return catalog.Changes{}, errors.Join(err, ctx.Err())
	}
	return catalog.Update(p.AgentDir(), release)
}

func (p *process) fetchModels(ctx context.Context, source string) (*catalog.Package, error) {
	switch {
	case source != "" && !strings.Contains(source, "://"):
		return catalog.FromFile(p.Abs(source))
	case p.Env.Offline():
		return nil, errors.New("--offline or PI_OFFLINE forbids a download; " +
			"an archive on this machine can be named instead")
	case source != "":
		p.Models() // for its HTTP client
		return catalog.FromURL(ctx, p.HTTP(), source)
	}
	if isTerminal(p.stderr) {
		fmt.Fprintf(p.stderr, "Fetching %s with npm…\n", catalog.PackageName)
	}
	release, err := catalog.FromNPM(ctx, p.Env, "latest")
	if errors.Is(err, catalog.ErrNoNPM) {
		err = fmt.Errorf(`%w. Install it, or name the .tgz archive of the npm package %s: `+
			`"archimedes models update FILE|URL"`,
			err, catalog.PackageName)
	}
	return release, err
}

func describeChanges(changes catalog.Changes) string {
	const shown = 3
	lines := []string{fmt.Sprintf("Updated the catalogue to %s, from %s.", changes.To, changes.From.Version)}
	if changes.To.String() == changes.From.String() {
		lines[0] = fmt.Sprintf("The catalogue is up to date: %s.", changes.To)
	}
	count := func(verb string, models []string) {
		if len(models) > shown {
			lines = append(lines, fmt.Sprintf("  %d %s: %s, …", len(models), verb, strings.Join(models[:shown], ", ")))
		} else if len(models) > 0 {
			lines = append(lines, fmt.Sprintf("  %d %s: %s", len(models), verb, strings.Join(models, ", ")))
		}
	}
	count("added", changes.Added)
	count("changed", changes.Altered)
	count("removed", changes.Removed)
	for _, note := range changes.LeftOut {
		lines = append(lines, "  Left out: "+note)
	}
	return term.Plain(strings.Join(lines, "\n")) + "\n"
}
