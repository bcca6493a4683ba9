// Package brief tells the model what a colleague at the same desk would know: the date, the shell, the state of the
// repository, and that it was interrupted.
package brief

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"archimedes/llm"
	"archimedes/plugin"
)

const (
	// opening starts the paragraph of facts, by which the last one is found again.
	opening     = "Date: "
	interrupted = "Your last turn was interrupted by the user, so what you were saying or doing is unfinished. " +
		"Go by what they say now, and take it up again only if that calls for it."
)

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          "brief",
		Description: "Tells the model the date, the branch and your uncommitted files, and when you interrupted it",
		Setup: func(_ context.Context, host plugin.Host) error {
			plugin.Append(plugin.Brief, host, (&briefer{host: host}).brief)
			return nil
		},
	}
}

type briefer struct {
	host plugin.Host
	// current says that the files have been looked at since the session was opened. The model knows what it has done
	// to them since, but not what happened while the session was closed.
	current atomic.Bool
}

func (b *briefer) brief(ctx context.Context, occasion plugin.Briefing) (paragraphs []string) {
	if facts := b.news(ctx, lastFacts(occasion.Earlier)); facts != "" {
		paragraphs = append(paragraphs, facts)
	}
	// A child is stopped by its parent too, whose next message says why.
	if b.host.Info().Depth == 0 && wasInterrupted(b.host.Branch()) {
		paragraphs = append(paragraphs, interrupted)
	}
	return paragraphs
}

// news returns the facts, or "" if those that the model was told still hold.
func (b *briefer) news(ctx context.Context, told string) string {
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	shell := b.host.Shell("")
	facts := opening + time.Now().Format("Monday 2006-01-02") + "."
	if b.host.Info().Remote != nil { // the rest would be about this machine
		return strings.TrimPrefix(facts, told)
	}
	if name := shell.ShellName(); name != "" && shell.Env.Program("rg") == "" {
		facts += " Shell: " + name + ", without rg."
	} else if name != "" {
		facts += " Shell: " + name + "."
	}
	repo := findRepo(shell.Dir, shell.Env)
	branch := repo.branch(ctx)
	if branch != "" {
		facts += " Git branch: " + branch + "."
	}
	wasCurrent := b.current.Swap(true)
	if headline, _, _ := strings.Cut(told, "\n"); wasCurrent && headline == facts {
		return ""
	}
	if branch != "" {
		facts += "\n" + plugin.Shared[surveys](b.host.Bus()).uncommitted(ctx, repo)
	}
	if facts == told {
		return ""
	}
	return facts
}

func lastFacts(paragraphs []string) string {
	for _, paragraph := range paragraphs {
		if strings.HasPrefix(paragraph, opening) {
			return paragraph
		}
	}
	return ""
}

// wasInterrupted reports whether the last thing said on a branch is a reply that was stopped.
func wasInterrupted(branch []*plugin.Entry) bool {
	for _, entry := range slices.Backward(branch) {
		if entry.Is(llm.RoleAssistant) || entry.Is(llm.RoleUser) {
			return entry.Message.StopReason == llm.StopAborted
		}
	}
	return false
}
