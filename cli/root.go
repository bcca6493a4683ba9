package cli

import (
	"fmt"

	"archimedes/internal/app"

	"github.com/spf13/cobra"
)

const examples = `  archimedes
  archimedes -p "Fix the failing test"
  git diff | archimedes -p "Review this change"
  archimedes -p @screenshot.png "Why does the layout break?"
  archimedes -c -p "Now add a test for it"
  archimedes --model sonnet:high --tools read,grep,find,ls -p "Explain the parser"`

func newRootCommand(p *process) *cobra.Command {
	f := new(flags)
	root := &cobra.Command{
		Use:              "archimedes [flags] [@file...] [message...]",
		Short:            "Archimedes is a coding agent. It shares its settings, sessions and protocols with Pi.",
		Example:          examples,
		Args:             cobra.ArbitraryArgs,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { p.adopt(f) },
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.check(cmd); err != nil {
				return err
			}
			switch {
			case f.version:
				_, err := fmt.Fprintln(p.stdout, app.Version)
				return err
			case f.export != "" && len(p.foreignFlags) > 0:
				return fmt.Errorf("unknown flag: --%s; see archimedes --help", p.foreignFlags[0].Name)
			case f.export != "":
				return p.export(f.export, args)
			}
			return p.with(f).runAgent(cmd.Context(), args)
		},
	}
	root.SetIn(p.stdin)
	root.SetOut(p.stdout)
	root.SetErr(p.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	f.declare(root)
	offerCompletions(root, p)
	groupHelp(root)
	root.AddCommand(
		newAuthCommand(p), newMCPCommand(p), newStudioCommand(p), newACPCommand(p),
		newCommitCommand(p), newReviewCommand(p), newDemoCommand(p),
		newModelsCommand(p), newDoctorCommand(p), newWorkerCommand(p), newInsidePiCommand(p),
	)
	root.AddCommand(newPackageCommands(p)...)
	return root
}

// adopt puts some flags in the environment, through which they reach the programs that we start too.
func (p *process) adopt(f *flags) {
	if f.agentDir != "" {
		p.Env = p.Env.With("PI_CODING_AGENT_DIR", p.Abs(f.agentDir))
	}
	p.debug = p.debug || f.debug
	if f.offline {
		p.Env = p.Env.With("PI_OFFLINE", "1")
	}
}
