package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"archimedes/cli/internal/tour"
	"archimedes/internal/app"
	"archimedes/internal/front/tui"
	"archimedes/internal/front/tui/ui"
	"archimedes/plugin"
)

func (p *process) interactive(f *flags) bool {
	return f.mode == "text" && !f.print && isTerminal(p.stdin) && isTerminal(p.stdout)
}

// runTerminal runs the terminal UI. After a tour it comes back to the session that it left.
func (p *process) runTerminal(ctx context.Context, f *flags, args []string) error {
	prompts, err := p.prompts(ctx, f, args)
	if err != nil {
		return err
	}
	opts := tui.Options{Prompts: prompts, Resume: f.resume}
	for {
		exit, err := p.showAgent(ctx, f, p.plugins(f), opts)
		if err != nil || !exit.Tour {
			return err
		}
		if err := p.runTour(ctx); err != nil || ctx.Err() != nil {
			return err
		}
		f.session, f.sessionID, f.fork, f.continues, opts = exit.SessionFile, "", "", false, tui.Options{}
	}
}

func (p *process) showAgent(ctx context.Context, f *flags, plugins plugin.Manifest, opts tui.Options) (tui.Exit, error) {
	agent, err := p.startAgent(ctx, f, plugins)
	if err != nil {
		return tui.Exit{}, err
	}
	opts.Conn, opts.In, opts.Out, opts.Version, opts.Warnings = agent.conn, p.stdin, p.stdout, app.Version, p.warnings
	opts.Theme, opts.Mode, opts.Verbose, opts.Lent = f.useTheme, f.tuiMode, f.verbose, p.lent
	opts.Home = ui.Home{Env: p.Env, AgentDir: p.AgentDir(), Models: p.Models(), HTTP: p.HTTP(), Sessions: agent.store, Plugins: plugins}
	exit, err := tui.Run(ctx, opts)
	return exit, errors.Join(err, agent.close())
}

func newDemoCommand(p *process) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Take a tour, with a scripted model in a temporary project",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return p.runTour(cmd.Context()) },
	}
}

// runTour runs the terminal UI as a process of its own would, with the tour's directories for the user's.
func (p *process) runTour(ctx context.Context) (err error) {
	stage, err := tour.Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stage.Close()) }()
	guest := &process{
		App: app.App{
			Env: p.Env.With("PI_CODING_AGENT_DIR", stage.AgentDir).Without("PI_CODING_AGENT_SESSION_DIR"), WorkDir: stage.WorkDir,
		},
		stdin: p.stdin, stdout: p.stdout, stderr: p.stderr, lent: p.lent,
	}
	defer guest.Close()
	f := &flags{mode: "text", noSkills: true, noContextFiles: true, noMCP: true}
	if !guest.interactive(f) {
		return errors.New("the tour needs a terminal")
	}
	_, err = guest.showAgent(ctx, f, append(guest.plugins(f), tour.Guide()), tui.Options{Transient: true})
	return err
}
