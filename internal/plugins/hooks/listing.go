package hooks

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
)

const (
	maxCommandRunes = 300
	maxDetailRunes  = 300
)

// Listing is what /hooks shows.
type Listing struct {
	Hooks []Listed `json:"hooks"`
	// Problems tell of those that cannot run.
	Problems []string `json:"problems"`
	// Untrusted says that the project has settings, which are not read.
	Untrusted bool `json:"untrusted"`
}

// Listed is one hook.
type Listed struct {
	Event string `json:"event"`
	// Filter is its matcher and its condition.
	Filter  string `json:"filter,omitzero"`
	Command string `json:"command"`
	Project bool   `json:"project"`
	// Last is nil until it has run.
	Last *Result `json:"last,omitzero"`
}

// Result is how a hook's last run ended.
type Result struct {
	Outcome i18n.ID `json:"outcome"`
	// Blocked says that it objected, and Failed that it had no say.
	Blocked bool   `json:"blocked,omitzero"`
	Failed  bool   `json:"failed,omitzero"`
	Detail  string `json:"detail,omitzero"`
	// At is its start, in milliseconds since 1970.
	At     int64 `json:"at"`
	TookMs int64 `json:"tookMs"`
	// Runs counts since the program started.
	Runs int `json:"runs"`
}

func resultOf(said reply, began time.Time) Result {
	return Result{
		Outcome: said.outcome(), Blocked: said.Verdict == plugin.Deny || said.halt, Failed: said.failure != "",
		Detail: oneLine(cmp.Or(said.failure, said.Reason, said.notice, said.context), maxDetailRunes),
		At:     began.UnixMilli(), TookMs: time.Since(began).Milliseconds(),
	}
}

func (r reply) outcome() i18n.ID {
	switch {
	case r.failure != "":
		return "Failed"
	case r.halt:
		return "Stopped the agent"
	case r.Verdict == plugin.Deny:
		return "Objected"
	case r.Verdict == plugin.Confirm:
		return "Asked you"
	case r.input != nil || r.output != nil:
		return "Changed the call"
	case r.Verdict == plugin.Allow:
		return "Allowed"
	case r.context != "":
		return "Added context"
	}
	return "Passed"
}

// results has the last of each hook, by its key.
type results struct {
	mu   sync.Mutex
	last map[string]*Result
}

func (r *results) add(h *hook, result Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last == nil {
		r.last = map[string]*Result{}
	}
	result.Runs = cmp.Or(r.last[h.key()], new(Result)).Runs + 1
	r.last[h.key()] = &result
}

func (r *results) of(h *hook) *Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last[h.key()]
}

func newListing(root plugin.Host, all []*hook, problems []string, results *results) Listing {
	info := root.Info()
	_, absent := os.Stat(filepath.Join(config.ProjectDir(info.WorkDir), "settings.json"))
	listing := Listing{Problems: problems, Untrusted: !info.Trusted && absent == nil}
	for _, h := range all {
		filter := h.matcher.text
		if h.condition != nil {
			filter = strings.TrimSpace(filter + " if " + h.condition.text)
		}
		listing.Hooks = append(listing.Hooks, Listed{
			Event: string(h.event), Filter: filter, Command: oneLine(root.Secrets().Mask(h.script), maxCommandRunes),
			Project: h.project, Last: results.of(h),
		})
	}
	return listing
}

func (l Listing) text() string {
	parts := []string{"Your hooks, with their last results:"}
	for _, h := range l.Hooks {
		parts = append(parts, h.text())
	}
	for _, problem := range l.Problems {
		parts = append(parts, "! "+problem)
	}
	if len(parts) == 1 {
		parts[0] = `There are no hooks. Add them under "hooks" in settings.json, and then /reload.`
	}
	if l.Untrusted {
		parts = append(parts, "A project's own hooks run only once you trust it.")
	}
	return strings.Join(parts, "\n\n")
}

func (h Listed) text() string {
	mark, last := "○", "Has not run yet"
	if r := h.Last; r != nil {
		mark = "✓"
		if r.Failed {
			mark = "!"
		} else if r.Blocked {
			mark = "✗"
		}
		at := time.UnixMilli(r.At).Format(time.TimeOnly)
		last = fmt.Sprintf("%s at %s (run %d, %d ms)", r.Outcome, at, r.Runs, r.TookMs)
		last = strings.TrimSuffix(last+": "+r.Detail, ": ")
	}
	heading := strings.TrimSpace(h.Event + " " + h.Filter)
	if h.Project {
		heading += " · from the project"
	}
	return fmt.Sprintf("%s %s\n$ %s\n%s", mark, heading, h.Command, last)
}
