package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"archimedes/client"
	"archimedes/internal/front/print"
	"archimedes/internal/plugins/review"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/plugin"
	"archimedes/protocol"
)

func newReviewCommand(p *process) *cobra.Command {
	var request review.Request
	var asJSON, uncommitted bool
	f := &flags{print: true, mode: "text", noSession: true, noMCP: true}
	cmd := &cobra.Command{
		Use:   "review [commit|branch] [focus...]",
		Short: "Review the uncommitted work, a commit or a branch, and change nothing",
		Example: `  archimedes review
  archimedes review HEAD~1
  archimedes review --base main --json "Look hardest at the locking"`,
		RunE: func(cmd *cobra.Command, words []string) error {
			if uncommitted && request != (review.Request{}) {
				return errors.New("--uncommitted cannot be used with --commit, --branch or --base")
			}
			if uncommitted || cmd.ArgsLenAtDash() == 0 {
				request.Focus = strings.Join(words, " ")
			} else {
				request = request.With(words)
			}
			if err := f.check(cmd); err != nil {
				return err
			}
			report, err := p.with(f).review(cmd.Context(), request)
			if err != nil {
				return err
			}
			text := term.Plain(report.String())
			if asJSON {
				text = string(jsonx.MustMarshal(report))
			}
			_, err = fmt.Fprintln(p.stdout, text)
			return err
		},
	}
	s := cmd.Flags()
	s.BoolVar(&uncommitted, "uncommitted", false, "review what differs from HEAD, untracked files too (the default)")
	s.StringVar(&request.Commit, "commit", "", "review this `commit`")
	s.StringVar(&request.Branch, "branch", "", "review this `branch` instead of the current one")
	s.StringVar(&request.Base, "base", "", "review what a branch adds to this `branch`, instead of the default one")
	s.BoolVar(&asJSON, "json", false, "print the findings as JSON")
	s.StringVar(&f.model, "model", "", "use the model that matches [provider/]`pattern`[:thinking]")
	s.BoolVarP(&f.approve, "approve", "a", false, "trust this project's settings and resources, this once")
	return cmd
}

func (l launcher) review(ctx context.Context, request review.Request) (review.Report, error) {
	plugins := l.plugins()
	plugins[slices.IndexFunc(plugins, func(p plugin.Plugin) bool { return p.ID == review.ID })].Required = true
	agent, err := l.startAgent(ctx, plugins, func(string) {})
	if err != nil {
		return review.Report{}, err
	}
	reporter := print.Runner{Errors: l.stderr}
	c := client.New(agent.conn, client.Options{Dispatch: func(batch []protocol.Record, deliver func()) {
		for _, record := range batch {
			reporter.Report(record)
		}
		deliver()
	}})
	report, err := review.Run.Call(ctx, c, request)
	c.Close()
	<-c.Done()
	return report, errors.Join(err, agent.close())
}
