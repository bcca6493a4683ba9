package cli

import (
	"context"
	"errors"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/store/session"

	"github.com/spf13/cobra"

	"archimedes/cli/internal/tour"
	"archimedes/internal/app"
	"archimedes/internal/front/tui"
	"archimedes/internal/front/tui/ui"
)

func (l launcher) interactive() bool {
	return l.flags.mode == "text" && !l.flags.print && l.flags.outputSchema == "" &&
		isTerminal(l.stdin) && isTerminal(l.stdout)
}

// runTerminal runs the terminal UI. After a tour it comes back to the session that it left.
func (l launcher) runTerminal(ctx context.Context, args []string) error {
	prompts, err := l.prompts(ctx, args)
	if err != nil {
		return err
	}
	opts := tui.Options{Prompts: prompts, Resume: l.flags.resume, OwnDrafts: l.flags.session+l.flags.sessionID != ""}
	for {
		exit, err := l.showAgent(ctx, l.plugins(), opts)
		if err != nil || !exit.Tour {
			return err
		}
		if err := l.runTour(ctx); err != nil || ctx.Err() != nil {
			return err
		}
		l.flags.session, l.flags.sessionID, l.flags.fork = exit.SessionFile, "", ""
		l.flags.continues = false
		opts = tui.Options{}
	}
}

func (l launcher) showAgent(ctx context.Context, plugins manifest.List, opts tui.Options) (tui.Exit, error) {
	opts.In = l.stdin
	opts.Out = l.stdout
	opts.Version = app.Version
	opts.Theme, opts.Mode, opts.Verbose = l.flags.useTheme, l.flags.tuiMode, l.flags.verbose
	opts.HandedOver = l.handedOver
	opts.Home = ui.Home{Env: l.Env, AgentDir: l.AgentDir(), Models: l.Models(), HTTP: l.HTTP(), Plugins: plugins}
	var glimpse *tui.Glimpse
	agent, err := l.startAgent(ctx, plugins, func(path string) {
		if ending := session.Ending(path); len(ending) > 0 {
			glimpse = tui.ShowGlimpse(opts, ending)
		}
	})
	if err != nil {
		glimpse.Close()
		return tui.Exit{}, err
	}
	opts.Conn, opts.Warnings, opts.Home.Sessions, opts.Glimpse = agent.conn, l.warnings, agent.store, glimpse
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
			Env:     p.Env.With("PI_CODING_AGENT_DIR", stage.AgentDir).Without("PI_CODING_AGENT_SESSION_DIR"),
			WorkDir: stage.WorkDir,
		},
		stdin: p.stdin, stdout: p.stdout, stderr: p.stderr, handedOver: p.handedOver,
	}
	defer guest.Close()
	f := &flags{mode: "text", noSkills: true, noContextFiles: true, noMCP: true}
	if !guest.with(f).interactive() {
		return errors.New("the tour needs a terminal")
	}
	_, err = guest.with(f).showAgent(ctx, append(guest.with(f).plugins(), tour.Guide()), tui.Options{Transient: true})
	return err
}
