package tools

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/llm"
	"archimedes/tool"
)

const defaultLsLimit = 500

type lsArgs struct {
	Path  string `json:"path,omitzero" alias:"directory,dir" jsonschema:"Default: the working directory"`
	Limit int    `json:"limit,omitzero" jsonschema:"Default 500"`
}

func (ws *Workspace) lsTool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool:   llm.Tool{Name: "ls", Description: "List a directory, hidden entries included. Directories end in /."},
		Effect: tool.Reads,
	}, ws.ls)
}

func (ws *Workspace) ls(ctx context.Context, _ tool.Call, args lsArgs) (tool.Result, error) {
	dir := ws.resolve(args.Path)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return tool.Result{}, cannot(ctx, "list", dir, err)
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int {
		return strings.Compare(strings.ToLower(a.Name()), strings.ToLower(b.Name()))
	})
	var listed page
	limit := positiveOr(args.Limit, defaultLsLimit)
	for _, entry := range entries {
		if listed.lines == limit {
			listed.details.EntryLimitReached = limit
			listed.noteLimit(limit, "entries")
			break
		}
		isDir := entry.IsDir() ||
			entry.Type()&fs.ModeSymlink != 0 && requireDir(filepath.Join(dir, entry.Name())) == nil
		if !listed.add(entryLine(entry.Name(), isDir)) {
			break
		}
	}
	return listed.result("(empty directory)"), nil
}
