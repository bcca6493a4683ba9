// Package tools holds the built-in tools: read, bash, edit, write, grep, find and ls.
package tools

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/environ"
	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
	"archimedes/internal/shell"
	"archimedes/internal/tool"
)

// Workspace is where one conversation's tools work. Only Dir is required.
type Workspace struct {
	// Dir is the absolute working directory.
	Dir   string
	Files *Files
	Seen  *Seen
	// BackupDir holds the old content of a file while it is written in place.
	BackupDir string
	// Env is asked at each call, and may be asked by several calls at once.
	Env func() environ.Env
	// ImageLimit is the current model's, and is asked like Env.
	ImageLimit func() llm.ImageSize

	ShellPath     string
	CommandPrefix string
	// Leftovers adopts what commands leave running. Its owner reaps it when the conversation closes.
	Leftovers *shell.Leftovers
}

// Builtin returns read, bash, edit, write, grep, find and ls, in that order.
func Builtin(ws Workspace) []tool.Tool {
	if ws.Files == nil {
		ws.Files = NewFiles()
	}
	if ws.Seen == nil {
		ws.Seen = NewSeen()
	}
	if ws.Env == nil {
		ws.Env = func() environ.Env { return nil }
	}
	if ws.ImageLimit == nil {
		ws.ImageLimit = func() llm.ImageSize { return llm.ImageSize{} }
	}
	return []tool.Tool{ws.readTool(), ws.bashTool(), ws.editTool(), ws.writeTool(), ws.grepTool(), ws.findTool(), ws.lsTool()}
}

func (ws *Workspace) resolve(path string) string { return ResolvePath(ws.Env(), ws.Dir, path) }

// namedFile is the Writes of a tool that changes the file in its path argument.
func (ws *Workspace) namedFile(args jsonx.Value) []string {
	var named struct {
		Path string `json:"path"`
	}
	_ = jsonx.Unmarshal(args, &named) // Prepare has checked them.
	return []string{ws.resolve(named.Path)}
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
