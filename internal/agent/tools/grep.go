package tools

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"strings"

	"archimedes/internal/sys/walk"
	"archimedes/llm"
	"archimedes/tool"
)

const (
	defaultGrepLimit = 100
	maxGrepContext   = 1000
	// filesAhead is how many files may be searched before their turn to be reported.
	filesAhead = 64
)

type grepArgs struct {
	Pattern    string `json:"pattern" alias:"query,regex"`
	Path       string `json:"path,omitzero" alias:"directory,dir,file,file_path"`
	Glob       string `json:"glob,omitzero" alias:"include"`
	IgnoreCase bool   `json:"ignoreCase,omitzero" alias:"case_insensitive,-i"`
	Literal    bool   `json:"literal,omitzero" alias:"fixed_strings" declared:"false"`
	Context    int    `json:"context,omitzero" alias:"context_lines,-C"`
	Limit      int    `json:"limit,omitzero" alias:"max_results,head_limit"`
}

func (ws *Workspace) grepTool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool:   llm.Tool{Name: "grep", Description: "Search files by regex, but not what Git ignores."},
		Effect: tool.Reads,
		Reads:  namedFile(ws.resolve),
	}, ws.grep)
}

func (ws *Workspace) grep(ctx context.Context, _ tool.Call, args grepArgs) (tool.Result, error) {
	pattern, err := compilePattern(args.Pattern, args.Literal, args.IgnoreCase)
	if err != nil {
		return tool.Result{}, err
	}
	s := &search{
		pattern: pattern, secrets: ws.Secrets(), unsaved: ws.Unsaved(ctx),
		context: min(max(args.Context, 0), maxGrepContext), limit: positiveOr(args.Limit, defaultGrepLimit),
	}
	out := grepReport{search: s}
	root := ws.resolve(args.Path)
	if requireDir(root) != nil {
		hits := s.file(ctx, root, filepath.Base(root))
		if hits.err != nil {
			return tool.Result{}, ws.cannotOpen(ctx, "search", root, hits.err)
		}
		if hits.binary {
			out.note("The file is binary, and was not searched.")
		}
		out.addFile(hits)
		return out.finish(), nil
	}
	glob, exclude := strings.CutPrefix(args.Glob, "!")
	matches, err := compileGlob(glob, root, false)
	if err != nil {
		return tool.Result{}, err
	}
	for hits := range ws.searchTree(ctx, s, root, func(path string) bool { return matches(path) != exclude }) {
		if !out.addFile(hits) {
			break
		}
	}
	return out.finish(), ctx.Err()
}

// searchTree searches files side by side and yields them in the order of the walk, so that a limit always cuts
// at the same place.
func (ws *Workspace) searchTree(
	ctx context.Context, s *search, root string, wanted func(path string) bool,
) iter.Seq[fileHits] {
	return func(yield func(fileHits) bool) {
		pool := walk.NewPool()
		defer pool.Close()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		var pending []func() fileHits
		for entry := range walk.Tree(ctx, pool, ws.Env(), root) {
			if entry.Err != nil {
				pending = append(pending, func() fileHits { return fileHits{err: entry.Err} })
			} else if entry.Regular && wanted(entry.Path) {
				pending = append(pending, walk.Ahead(pool, func() fileHits {
					return s.file(ctx, filepath.Join(root, entry.Path), entry.Path)
				}))
			}
			if len(pending) > filesAhead {
				if !yield(pending[0]()) {
					return
				}
				pending = pending[1:]
			}
		}
		for _, hits := range pending {
			if !yield(hits()) {
				return
			}
		}
	}
}

type grepReport struct {
	page
	search              *search
	matches, unreadable int
}

// addFile reports whether there is room for more. It takes a match past the limit to know that there are more.
func (r *grepReport) addFile(hits fileHits) bool {
	if hits.err != nil {
		r.unreadable++
	}
	limit, contextEnd := r.search.limit, 0
	for _, line := range hits.lines {
		separator := '-'
		switch {
		case line.matched && r.matches < limit:
			separator, contextEnd = ':', line.number+r.search.context
			r.matches++
		case line.matched:
			r.details.MatchLimitReached = limit
		}
		if r.matches == limit && line.number > contextEnd {
			continue
		}
		r.details.LinesTruncated = cmp.Or(r.details.LinesTruncated, line.cut)
		if !r.add(fmt.Sprintf("%s%c%d%c %s", listedName(hits.name), separator, line.number, separator, line.text)) {
			return false
		}
	}
	return r.details.MatchLimitReached == 0
}

func (r *grepReport) finish() tool.Result {
	if r.details.MatchLimitReached > 0 {
		r.noteLimit(r.search.limit, "matches")
	}
	if r.details.LinesTruncated {
		r.note("Long lines are cut at …; read shows them whole.")
	}
	r.noteUnreadable(r.unreadable)
	return r.result("(no matches)")
}
