package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/internal/sys/walk"
	"archimedes/llm"
	"archimedes/tool"
)

const defaultFindLimit = 1000

type findArgs struct {
	Pattern string `json:"pattern" alias:"glob,name" jsonschema:"Glob for names at any depth (*.go), or with a slash for paths (src/**/*.go)"`
	Path    string `json:"path,omitzero" alias:"directory,dir" jsonschema:"Default: the working directory"`
	Limit   int    `json:"limit,omitzero" alias:"max_results" jsonschema:"Default 1000"`
}

func (ws *Workspace) findTool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool:   llm.Tool{Name: "find", Description: "Find files and directories by glob, skipping what Git ignores."},
		Effect: tool.Reads,
	}, ws.find)
}

func (ws *Workspace) find(ctx context.Context, _ tool.Call, args findArgs) (tool.Result, error) {
	root := ws.resolve(args.Path)
	if err := requireDir(root); err != nil {
		return tool.Result{}, cannot(ctx, "search", root, err)
	}
	pattern, dirsOnly := strings.CutSuffix(args.Pattern, "/")
	matches, err := compileGlob(pattern, root, pattern == strings.ToLower(pattern))
	if err != nil {
		return tool.Result{}, err
	}
	pool := walk.NewPool()
	defer pool.Close()
	var found page
	limit, unreadable := positiveOr(args.Limit, defaultFindLimit), 0
	for entry := range walk.Tree(ctx, pool, ws.Env(), root) {
		if entry.Err != nil {
			unreadable++
		}
		if dirsOnly && !entry.IsDir || !matches(entry.Path) {
			continue
		}
		if found.lines == limit {
			found.details.ResultLimitReached = limit
			found.noteLimit(limit, "results")
			break
		}
		if !found.add(entryLine(entry.Path, entry.IsDir)) {
			break
		}
	}
	found.noteUnreadable(unreadable)
	return found.result("(nothing matches)"), ctx.Err()
}

// compileGlob returns a test for paths below root. A pattern without a slash is for the last name alone.
func compileGlob(pattern, root string, ignoreCase bool) (func(relative string) bool, error) {
	glob := filepath.ToSlash(pattern)
	wholePath := strings.Contains(glob, "/")
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), filepath.ToSlash(root)+"/")
	if glob == "" {
		glob = "*"
	} else if strings.HasSuffix(glob, "/**") {
		glob += "/*"
	}
	if !doublestar.ValidatePattern(glob) {
		return nil, fmt.Errorf("%q is not a valid glob; put a backslash before a literal [ or {", pattern)
	}
	if glob[0] == '/' || filepath.IsAbs(glob) || strings.HasPrefix(glob, "../") {
		return nil, fmt.Errorf("the glob %q leads out of %s; give the directory as path, and the rest as the glob",
			pattern, root)
	}
	if ignoreCase {
		glob = strings.ToLower(glob)
	}
	return func(subject string) bool {
		if !wholePath {
			subject = path.Base(subject)
		}
		if ignoreCase {
			subject = strings.ToLower(subject)
		}
		return doublestar.MatchUnvalidated(glob, subject)
	}, nil
}

func requireDir(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		return errors.New("it is not a directory")
	}
	return err
}

func entryLine(name string, isDir bool) string {
	if isDir {
		name += "/"
	}
	return listedName(name)
}
