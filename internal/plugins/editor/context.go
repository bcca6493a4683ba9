package editor

import (
	"bytes"
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/tool"
)

const toolName = "vscode_get_diagnostics"

// A result past either of these is cut, as the output of any tool is.
const (
	maxBytes = 50 << 10
	maxLines = 2000
)

func (e *editor) diagnosticsTool() tool.Tool {
	type arguments struct {
		FilePath string `json:"filePath,omitzero" alias:"path"`
	}
	return tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name: toolName,
			Description: "Get the errors and warnings that VS Code's language servers and linters report " +
				"for filePath, or without it for the workspace. Lines count from 0.",
		},
		Effect: tool.Reads,
	}, func(ctx context.Context, _ tool.Call, args arguments) (tool.Result, error) {
		text, err := e.diagnostics(ctx, args.FilePath)
		return tool.Text(text), err
	})
}

func (e *editor) diagnostics(ctx context.Context, path string) (string, error) {
	given := params{}
	if path != "" {
		given["filePath"] = e.resolve(path)
	}
	result, err := await[jsonx.Value](ctx, e.bridge, "getDiagnostics", given)
	return capped(result), err
}

func (e *editor) resolve(path string) string {
	return e.host.Shell("").Env.Abs(e.host.Info().WorkDir, strings.TrimPrefix(path, "@"))
}

func (e *editor) isFile(path string) bool {
	info, err := os.Stat(e.resolve(path))
	return err == nil && !info.IsDir()
}

func (e *editor) addCommands() {
	e.host.AddCommand(plugin.Command{
		Name: "vscode-selection", Description: "[intent] · Send the editor's selection", Run: e.sendSelection,
	})
	e.host.AddCommand(plugin.Command{
		Name: "vscode-diagnostics", Description: "[file] [intent] · Send a file's errors and warnings",
		Run: e.sendDiagnostics,
	})
}

func (e *editor) sendSelection(ctx context.Context, intent string) error {
	selection, err := call[jsonx.Value](ctx, e.bridge, "getCurrentSelection", nil)
	if err != nil {
		return err
	}
	if selection.Kind() != '{' {
		return errors.New("no file is open in VS Code")
	}
	return e.send(ctx, intent, "My selection in VS Code", capped(selection))
}

func (e *editor) sendDiagnostics(ctx context.Context, arguments string) error {
	path, intent := splitPath(arguments, e.isFile)
	if path == "" {
		now, err := call[status](ctx, e.bridge, "getStatus", nil)
		if err != nil {
			return err
		}
		path = now.FilePath
		if path == "" {
			return errors.New("no file is open in VS Code: name one, as in /vscode-diagnostics src/main.ts")
		}
	}
	text, err := e.diagnostics(ctx, path)
	if err != nil {
		return err
	}
	return e.send(ctx, intent, "VS Code's diagnostics", text)
}

// splitPath takes the first word that names a file. So that a slip is not sent as the intent, a word that can only be
// a path, with a slash and an extension, counts too. The punctuation of a sentence is no part of either,
// nor is a line's number. Quotes make one word of several.
func splitPath(arguments string, isFile func(path string) bool) (path, intent string) {
	words := regexp.MustCompile(`@?"[^"]+"\S*|\S+`).FindAllString(arguments, -1)
	around := regexp.MustCompile("^(@\"|[('\"`])+|(:\\d+)*[.,:;?!)'\"`]*$")
	bare := func(word string) string { return around.ReplaceAllString(word, "") }
	pathLike := regexp.MustCompile(`^[\w.~-]*([/\\][\w.-]+)+\.[a-z]{1,5}$`)
	at := slices.IndexFunc(words, func(word string) bool { return isFile(bare(word)) })
	if at < 0 {
		at = slices.IndexFunc(words, func(word string) bool { return pathLike.MatchString(bare(word)) })
	}
	if at < 0 {
		return "", arguments
	}
	path = bare(words[at])
	return path, strings.Join(slices.Delete(words, at, at+1), " ")
}

func (e *editor) send(ctx context.Context, intent, subject, json string) error {
	text := strings.TrimSpace(intent + "\n\n" + subject + " (lines count from 0):\n```json\n" + json + "\n```")
	return plugin.Prompt(ctx, e.host, llm.UserMessage(llm.Text(text)))
}

// capped returns a result, or valid JSON that holds its start.
func capped(result jsonx.Value) string {
	lines := bytes.Count(result, []byte("\n")) + 1
	if len(result) <= maxBytes && lines <= maxLines {
		return string(result)
	}
	// Escaping can double the size.
	prefix := strings.ToValidUTF8(string(result[:min(len(result), maxBytes/2-512)]), "")
	return string(jsonx.MustMarshal(struct {
		Truncated     bool   `json:"truncated"`
		Message       string `json:"message"`
		OriginalBytes int    `json:"originalBytes"`
		OriginalLines int    `json:"originalLines"`
		Prefix        string `json:"resultJsonPrefix"`
	}{true, "The result is too large. Ask for one file, or select less.", len(result), lines, prefix}))
}
