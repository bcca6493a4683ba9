package rewind

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/plugins/rewind/track"
)

// sourceLists turns one command's inputs into the lists of sources for the files that it wrote.
type sourceLists struct {
	// inherited has the lists of the files that it named or removed, whose content may have gone on into others.
	inherited []string
	// existing asks that the named files still exist, and unchanged that they are as they were.
	existing, unchanged func() string
	// traces reports whether it is known where all that a file holds has come from.
	traces func(track.Change) bool
	// hashes has the content of the named files.
	hashes map[string]bool
	// quotes reports whether a state has the whole of a named file in it, as after cat.
	quotes func(snapshot.State) bool
}

// untraced stands among the ids of lists for sources that are not known, and so may be gone.
const untraced = "untraced"

// maxQuoted bounds the named files that are sought in each changed one.
const maxQuoted = 20

// sourceListsOf returns lists that must be used before the report is entered. It needs mu.
func (log *changeLog) sourceListsOf(report track.Report) sourceLists {
	ledger := log.ledger()
	lists := sourceLists{hashes: map[string]bool{}}
	rewritten := map[string]bool{}
	for _, change := range report.Changes {
		if change.Removed {
			lists.inherited = append(lists.inherited, ledger.SourcesOf(log.name(change.Path))...)
		}
		rewritten[change.Path] = change.Before.Kind != snapshot.Absent && change.After.Kind != snapshot.Absent
	}
	named := slices.Concat(report.Inputs.Named, report.Inputs.Within)
	var existing []snapshot.Source
	for _, source := range named {
		lists.hashes[source.Hash] = source.Hash != ""
		if !rewritten[source.Path] || len(report.Changes) > 1 {
			lists.inherited = append(lists.inherited, ledger.SourcesOf(log.name(source.Path))...)
		}
		if !rewritten[source.Path] {
			existing = append(existing, snapshot.Source{Path: source.Path, Commit: source.Commit})
		}
	}
	lazily := func(sources []snapshot.Source) func() string {
		return sync.OnceValue(func() string {
			sources = slices.DeleteFunc(slices.Clone(sources), func(source snapshot.Source) bool {
				return log.madeByAgent(source.Path, report)
			})
			if len(sources) == 0 {
				return ""
			}
			return log.store.PutSources(sources)
		})
	}
	contents := sync.OnceValue(func() (contents [][]byte) {
		for _, source := range existing[:min(len(existing), maxQuoted)] {
			if _, content := snapshot.Read(source.Path); len(content) > 0 {
				contents = append(contents, content)
			}
		}
		return contents
	})
	lists.quotes = func(state snapshot.State) bool {
		whole := log.stored(state).Content
		return slices.ContainsFunc(contents(), func(part []byte) bool { return bytes.Contains(whole, part) })
	}
	lists.existing = lazily(existing)
	lists.unchanged = lazily(named)
	complete := sync.OnceValue(report.Inputs.Complete)
	namedWords := sync.OnceValue(func() map[string]bool { return wordsOf(contents()...) })
	lists.traces = func(change track.Change) bool {
		return complete() || log.addsOnly(change, func(word string) bool {
			return namedWords()[word] || strings.Contains(report.Inputs.Script, word)
		})
	}
	return lists
}

// addsOnly reports whether each word that is new to a file is a known one. A formatter adds none.
func (log *changeLog) addsOnly(change track.Change, known func(word string) bool) bool {
	after := log.stored(change.After)
	if len(after.Content) == 0 {
		return false // it is too large to read
	}
	old := wordsOf(log.stored(change.Before).Content)
	for word := range track.Words(after.Content) {
		if !old[word] && !known(word) {
			return false
		}
	}
	return true
}

func wordsOf(texts ...[]byte) map[string]bool {
	words := map[string]bool{}
	for _, text := range texts {
		for word := range track.Words(text) {
			words[word] = true
		}
	}
	return words
}

// madeByAgent reports whether a file held only the agent's work when a step began. It needs mu.
func (log *changeLog) madeByAgent(path string, report track.Report) bool {
	return log.ledger().MadeByAgent(log.name(path), func() snapshot.State {
		if before, held := report.Held(path); held {
			return before
		}
		state, _ := snapshot.Read(path)
		return state
	})
}

// of returns the ids of the lists for one file. A file that was only edited is held to less than a new one or a copy.
func (l sourceLists) of(change track.Change) []string {
	ids := slices.Clone(l.inherited)
	switch {
	case change.Literal || !change.After.Filled() || change.After.Hash == change.Before.Hash:
		return nil
	case change.Before.Kind == snapshot.Absent || l.hashes[change.After.Hash] || l.quotes(change.After):
		ids = append(ids, l.unchanged())
	default:
		ids = append(ids, l.existing())
	}
	if !l.hashes[change.After.Hash] && !l.traces(change) {
		ids = append(ids, untraced)
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
}

// lastCopies returns the names of those files in a plan that may be the last copy of one of their sources.
func (p *project) lastCopies(ctx context.Context, plan []history.Change) map[string]bool {
	names := map[string]bool{}
	plan = slices.Clone(plan)
	// A file that is left alone brings nothing back, which may hold another.
	for held := -1; held < len(names); {
		held = len(names)
		check := newSourceCheck(ctx, p, plan)
		plan = slices.DeleteFunc(plan, func(change history.Change) bool {
			if check.losesContent(change) {
				names[change.Path] = true
			}
			return names[change.Path]
		})
	}
	return names
}

// sourceCheck holds lists of sources against the disk as a plan would leave it.
type sourceCheck struct {
	ctx     context.Context
	project *project
	// restored has the paths that are about to be written, and returning the hashes that they will have.
	restored, returning map[string]bool
	verdicts            map[string]verdict
	hashes              map[string]string
}

// verdict is what has become of a list of sources.
type verdict struct {
	lost bool
	// intact has the hashes of those that are as they were.
	intact map[string]bool
}

func newSourceCheck(ctx context.Context, p *project, plan []history.Change) *sourceCheck {
	c := &sourceCheck{
		ctx: ctx, project: p, restored: map[string]bool{}, returning: map[string]bool{},
		verdicts: map[string]verdict{untraced: {lost: true}}, hashes: map[string]string{},
	}
	for _, change := range plan {
		if change.After.Filled() {
			c.restored[p.path(change.Path)] = true
			c.returning[change.After.Hash] = true
		}
	}
	return c
}

// losesContent reports whether a change takes away what a command may have copied from a source that is gone.
func (c *sourceCheck) losesContent(change history.Change) bool {
	if !change.Before.Filled() || c.returning[change.Before.Hash] {
		return false
	}
	lost := false
	for _, id := range change.DroppedSources() {
		v := c.verdictOn(id)
		if v.intact[change.Before.Hash] {
			return false // it is an exact copy of a file that is still there
		}
		lost = lost || v.lost
	}
	return lost
}

func (c *sourceCheck) verdictOn(id string) verdict {
	if v, known := c.verdicts[id]; known {
		return v
	}
	sources, err := c.project.store.Sources(id)
	v := verdict{lost: err != nil, intact: map[string]bool{}}
	var commits []string
	for _, source := range sources {
		switch {
		case source.Commit != "":
			commits = append(commits, source.Commit)
		case c.restored[source.Path]:
		case source.Hash == "":
			_, err := os.Lstat(source.Path)
			v.lost = v.lost || err != nil
		case source.Hash == c.hashOf(source.Path):
			v.intact[source.Hash] = true
		default:
			v.lost = true
		}
	}
	v.lost = v.lost || len(commits) > 0 && !c.project.repo().Reaches(c.ctx, commits)
	c.verdicts[id] = v
	return v
}

func (c *sourceCheck) hashOf(path string) string {
	if _, known := c.hashes[path]; !known {
		state, _ := snapshot.Read(path)
		c.hashes[path] = state.Hash
	}
	return c.hashes[path]
}
