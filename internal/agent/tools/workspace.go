// Package tools holds the built-in tools: read, bash, edit, write, grep, find and ls.
package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell"
	"archimedes/llm"
	"archimedes/tool"
)

// Workspace is where one conversation's tools work. Only Dir is required.
type Workspace struct {
	// Dir is the absolute working directory.
	Dir   string
	Files *Files
	// Context returns the conversation as the model has it, which tells what it has seen of a file.
	Context func() []*llm.Message
	// BackupDir holds the old content of a file while it is written in place.
	BackupDir string
	// Env is asked at each call, and may be asked by several calls at once.
	Env func() environ.Env
	// Secrets are masked in what is read. They are asked like Env.
	Secrets func() *secret.Set
	// ImageLimit is the current model's, and is asked like Env.
	ImageLimit func() llm.ImageSize
	// Unsaved is what an editor has in place of some files, and is asked like Env. Reads and previews show it. A change
	// is made on disk, so the editor must be flushed before one.
	Unsaved func(ctx context.Context) buffers.Unsaved

	// Command says how a script of the model's is run.
	Command func(script string) shell.Command
	// Runner returns what runs the command of a call.
	Runner func(ctx context.Context, call tool.Call) shell.Runner

	seen *seen
	// firstEnv will do for finding the home, and costs nothing after the first call.
	firstEnv func() environ.Env
}

// Builtin returns read, bash, edit, write, grep, find and ls, in that order.
func Builtin(ws Workspace) []tool.Tool {
	if ws.Files == nil {
		ws.Files = NewFiles()
	}
	if ws.Context == nil {
		ws.Context = func() []*llm.Message { return nil }
	}
	if ws.Env == nil {
		ws.Env = func() environ.Env { return nil }
	}
	ws.firstEnv = sync.OnceValue(ws.Env)
	if ws.Command == nil {
		ws.Command = func(script string) shell.Command {
			return shell.Command{Script: script, Dir: ws.Dir, Env: ws.Env()}
		}
	}
	if ws.Runner == nil {
		ws.Runner = func(context.Context, tool.Call) shell.Runner { return shell.Run }
	}
	if ws.Secrets == nil {
		ws.Secrets = func() *secret.Set { return nil }
	}
	if ws.ImageLimit == nil {
		ws.ImageLimit = func() llm.ImageSize { return llm.ImageSize{} }
	}
	if ws.Unsaved == nil {
		ws.Unsaved = buffers.None{}.Unsaved
	}
	read, edit, write := ws.tellingIfGone(ws.readTool()), ws.tellingIfGone(ws.editTool()), ws.tellingIfGone(
		ws.writeTool(),
	)
	ws.seen = newSeen(read, edit, write)
	return []tool.Tool{
		read, ws.bashTool(), edit, write, ws.tellingIfGone(ws.grepTool()), ws.tellingIfGone(ws.findTool()),
		ws.tellingIfGone(ws.lsTool()),
	}
}

// tellingIfGone adds the likely cause to a tool's failures while the working directory is missing.
func (ws *Workspace) tellingIfGone(t tool.Tool) tool.Tool {
	run := t.Run
	t.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		result, err := run(ctx, call)
		if err != nil && ws.dirIsGone() {
			err = fmt.Errorf("%w. The working directory %s has been renamed or deleted: use absolute paths to where "+
				"the project is now, or ask the user where that is", err, ws.Dir)
		}
		return result, err
	}
	return t
}

func (ws *Workspace) dirIsGone() bool {
	_, err := os.Stat(ws.Dir)
	return errors.Is(err, fs.ErrNotExist)
}

func (ws *Workspace) resolve(path string) string { return ResolvePath(ws.firstEnv(), ws.Dir, path) }

// resolveLiterally is for a file that need not exist, where nothing tells a mention from a new folder such as @types.
func (ws *Workspace) resolveLiterally(path string) string {
	return respell(absolute(ws.firstEnv(), ws.Dir, path))
}

// namedFile returns the Writes or Reads of a tool that works on the file in its path argument.
func namedFile(resolve func(path string) string) func(args jsonx.Value) []string {
	return func(args jsonx.Value) []string {
		var named struct {
			Path string `json:"path"`
		}
		_ = jsonx.Unmarshal(args, &named) // Prepare has checked them.
		return []string{resolve(named.Path)}
	}
}

// previewing returns the Preview of a tool whose prepared arguments are an Args.
func previewing[Args any](
	preview func(context.Context, Args) (string, error),
) func(context.Context, jsonx.Value) (string, error) {
	return func(ctx context.Context, prepared jsonx.Value) (string, error) {
		var args Args
		if err := jsonx.Unmarshal(prepared, &args); err != nil {
			return "", err
		}
		return preview(ctx, args)
	}
}

// refusing returns a Prepare for parameters that other agents' tools have. Dropping one as a harmless extra key
// would do something that the model did not ask for.
func refusing(advice string, keys ...string) func(jsonx.Value) (jsonx.Value, error) {
	return func(args jsonx.Value) (jsonx.Value, error) {
		var given map[string]jsonx.Value
		_ = jsonx.Unmarshal(args, &given) // What is no object is reported by the next step.
		for _, key := range keys {
			if !slices.Contains([]string{"", "null", "false", `""`, `"."`}, string(given[key])) {
				return nil, fmt.Errorf("there is no %s parameter; %s", key, advice)
			}
		}
		return args, nil
	}
}

func requirePath(path string) error {
	if strings.TrimSpace(path) == "" {
		return errors.New("path is empty; name a file")
	}
	return nil
}
