// Package review has a child agent that can only read look for faults in uncommitted work, a commit or a branch.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/git"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// ID is the plugin's, its command's, and the type of its messages.
const ID = "review"

// Run is the action that reviews, and leaves the conversation as it is.
var Run = plugin.Action[Request, Report]{Plugin: ID, Name: "run"}

var errStopped = errors.New("the review was stopped")

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          ID,
		Description: "Reviews uncommitted work, a commit or a branch",
		Declares:    []plugin.Declaration{Run},
		Setup:       setup,
	}
}

// current holds the review that is under way in a tree of agents, if there is one.
type current struct{ atomic.Pointer[underWay] }

type underWay struct {
	*change
	stop context.CancelCauseFunc
}

// reviews is the plugin in the root agent.
type reviews struct {
	host    plugin.Host
	current *current
}

func setup(ctx context.Context, host plugin.Host) error {
	r := reviews{host, plugin.Shared[current](host.Bus())}
	if info := host.Info(); info.Depth > 0 {
		if now := r.current.Load(); now != nil && info.Agent == childName {
			host.AddTool(now.tool(host.Secrets().Mask))
		}
		return nil
	}
	Run.Serve(host, r.review)
	host.AddCommand(plugin.Command{
		Name: ID, Description: "[commit|branch] [focus] · Review uncommitted work, a commit or a branch",
		Fallback: true, Run: r.command,
	})
	plugin.Aborts.Listen(ctx, host.Bus(), func(agent string) {
		if agent == "" {
			r.stop()
		}
	})
	return nil
}

// stop reports whether there was a review to stop.
func (r reviews) stop() bool {
	now := r.current.Load()
	if now != nil {
		now.stop(errStopped)
	}
	return now != nil
}

func (r reviews) command(ctx context.Context, arguments string) error {
	if strings.TrimSpace(arguments) == "stop" {
		if !r.stop() {
			r.host.Notify(protocol.SeverityInfo, "No review is under way.")
		}
		return nil
	}
	request, err := ParseRequest(strings.Fields(arguments))
	if err != nil {
		return err
	}
	report, err := r.review(ctx, request)
	switch {
	case errors.Is(err, errStopped):
		r.host.Notify(protocol.SeverityInfo, "The review was stopped.")
		return nil
	case err != nil:
		return err
	case report.Files == 0:
		r.host.Notify(protocol.SeverityInfo, report.String())
		return nil
	}
	return r.host.Record(&llm.Message{
		Role: llm.RoleCustom, CustomType: ID, Display: true, Content: llm.Content{llm.Text(report.String())},
		Timestamp: llm.Now(), Details: jsonx.MustMarshal(struct {
			Report   `json:",inline"`
			Markdown bool `json:"markdown"`
		}{report, true}),
	})
}

func (r reviews) review(ctx context.Context, request Request) (Report, error) {
	c, focus, err := r.find(ctx, request)
	if err != nil {
		return Report{}, err
	}
	if len(c.files) == 0 {
		return Report{Target: c.title}, nil
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if !r.current.CompareAndSwap(nil, &underWay{c, stop}) {
		return Report{}, errors.New("a review is under way: /review stop ends it")
	}
	defer r.current.Store(nil)
	show := func(doing string) {
		heading := "Reviewing " + c.title + " · /review stop ends it"
		r.host.SetWidget(protocol.AboveEditor, []string{heading, "  " + strings.Join(strings.Fields(doing), " ")})
	}
	show("reading the diff")
	defer r.host.SetWidget(protocol.AboveEditor, nil)
	report, err := consult(ctx, r.host, c, focus, show)
	if err != nil {
		return report, cmp.Or(context.Cause(ctx), fmt.Errorf("the review failed: %w", err))
	}
	return report, nil
}

func (r reviews) find(ctx context.Context, request Request) (_ *change, focus string, err error) {
	workDir, env := safefile.RealPath(r.host.Info().WorkDir), r.host.Shell("").Env
	top, err := git.In(workDir, env).Output(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, "", fmt.Errorf("a review needs a git repository: %w", err)
	}
	c := &change{workDir: workDir, withheld: plugin.Withheld.Ask(ctx, r.host.Bus(), "")}
	if c.withheld == nil {
		c.withheld = func(string) bool { return false }
	}
	c.top = filepath.Clean(strings.TrimSuffix(top, "\n"))
	c.git, err = git.In(c.top, env).Offline().WithEnv("GIT_LITERAL_PATHSPECS", "1").WithoutFilters(ctx)
	if err != nil {
		return nil, "", err
	}
	request = c.interpret(ctx, request)
	c.target, err = c.resolve(ctx, request)
	if err != nil {
		return nil, "", err
	}
	return c, request.Focus, c.list(ctx)
}
