package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/client"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/sys/filediff"
	"archimedes/internal/term"
	"archimedes/llm"
)

// calls turns a session's tool calls into updates.
type calls struct {
	workDir string
	plugins manifest.List
	open    []*call
	// uses counts each of the model's ids. Some servers repeat them, and an editor's must be unique.
	uses map[string]int
}

type call struct {
	item  *client.Item
	id    sdk.ToolCallId
	title string
	kind  sdk.ToolKind
	input json.RawMessage
	path  string
	// diffs are what the arguments would change.
	diffs []sdk.ToolCallContent
}

// arguments are those of any tool that say what a call is about.
type arguments struct {
	Path     string `json:"path"`
	FilePath string `json:"file_path"`
	Offset   int64  `json:"offset"`
	Command  string `json:"command"`
	Pattern  string `json:"pattern"`
	Tool     string `json:"tool"`
	Task     string `json:"task"`
	Content  string `json:"content"`
	Edits    []struct {
		Old string `json:"oldText"`
		New string `json:"newText"`
	} `json:"edits"`
}

func (cs *calls) kindOf(tool string) sdk.ToolKind {
	switch tool {
	case "read", "ls":
		return sdk.ToolKindRead
	case "edit", "write":
		return sdk.ToolKindEdit
	case "grep", "find":
		return sdk.ToolKindSearch
	case "bash":
		return sdk.ToolKindExecute
	}
	for _, p := range cs.plugins {
		if kind, ok := p.Capabilities.ToolKinds[tool]; ok {
			return sdk.ToolKind(kind)
		}
	}
	return sdk.ToolKindOther
}

func (cs *calls) start(it *client.Item) sdk.SessionUpdate {
	id, tool, input := it.Call.ID, it.Call.Name, it.Call.Args
	var args arguments
	_ = json.Unmarshal(input, &args) // it keeps the members that fit, and the tool complains of the others
	c := &call{item: it, id: sdk.ToolCallId(id), kind: cs.kindOf(tool), input: json.RawMessage(input)}
	cs.uses[id]++
	if cs.uses[id] > 1 {
		c.id = sdk.ToolCallId(fmt.Sprintf("%s#%d", id, cs.uses[id]))
	}
	cs.open = append(cs.open, c)

	path := cmp.Or(args.Path, args.FilePath)
	c.title = fmt.Sprintf("%.200s", term.OneLine(tool+" "+cmp.Or(args.Pattern, path, args.Tool, args.Task)))
	if c.kind == sdk.ToolKindExecute && args.Command != "" {
		c.title = term.Spelled(args.Command)
	}
	var locations []sdk.ToolCallLocation
	if path != "" && c.kind != sdk.ToolKindOther {
		c.path = cs.absolute(path)
		locations = []sdk.ToolCallLocation{{Path: c.path}}
		if args.Offset > 0 {
			locations[0].Line = &args.Offset
		}
		switch tool {
		case "write":
			c.diffs = append(c.diffs, sdk.ToolDiffContent(c.path, args.Content))
		case "edit":
			for _, edit := range args.Edits {
				c.diffs = append(c.diffs, sdk.ToolDiffContent(c.path, edit.New, edit.Old))
			}
		}
	}
	return sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{
		ToolCallId: c.id, Title: c.title, Kind: c.kind, Status: sdk.ToolCallStatusInProgress,
		RawInput: c.input, Locations: locations, Content: c.diffs,
	}}
}

func (cs *calls) absolute(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(cs.workDir, path)
}

// update reports false for an item that is no open call, and for progress with nothing to show.
func (cs *calls) update(it *client.Item) (_ sdk.SessionUpdate, ok bool) {
	at := slices.IndexFunc(cs.open, func(c *call) bool { return c.item == it })
	if at < 0 {
		return sdk.SessionUpdate{}, false
	}
	c := cs.open[at]
	if it.Live {
		content := shown(it.Call.Result.Content)
		return sdk.UpdateToolCall(c.id, sdk.WithUpdateContent(content)), len(content) > 0
	}
	cs.open = slices.Delete(cs.open, at, at+1)
	return c.end(cs.commandDiffs(it)), true
}

// commandDiffs returns what a command has changed.
func (cs *calls) commandDiffs(it *client.Item) (diffs []sdk.ToolCallContent) {
	for _, file := range filediff.In(it.Call.Result.Details).Files {
		diffs = append(diffs, hunks(cs.absolute(file.Path), file.Patch)...)
		if file.Patch == "" || file.Cut > 0 {
			diffs = append(diffs, sdk.ToolContent(sdk.TextBlock(literal(file.Summary()))))
		}
	}
	return diffs
}

func (c *call) end(changed []sdk.ToolCallContent) sdk.SessionUpdate {
	result := c.item.Call.Result
	if c.item.Call.Interrupted {
		result.Content = llm.Content{llm.Text("It has no result.")}
	}
	update := &sdk.SessionToolCallUpdate{
		ToolCallId: c.id, Status: sdk.PatchSet(sdk.ToolCallStatusCompleted),
		Content: sdk.PatchSet(append(shown(result.Content), changed...)),
	}
	if c.item.Failed {
		update.Status = sdk.PatchSet(sdk.ToolCallStatusFailed)
	} else if c.kind == sdk.ToolKindEdit && c.path != "" {
		var change struct {
			Patch string `json:"patch"`
			Line  int64  `json:"firstChangedLine"`
		}
		_ = json.Unmarshal(result.Details, &change) // without a patch, the arguments stand
		if diffs := hunks(c.path, change.Patch); diffs != nil {
			c.diffs = diffs
		}
		if c.diffs != nil {
			update.Content = sdk.PatchSet(c.diffs)
		}
		if change.Line > 0 {
			update.Locations = sdk.PatchSet([]sdk.ToolCallLocation{{Path: c.path, Line: &change.Line}})
		}
	}
	return sdk.SessionUpdate{ToolCallUpdate: update}
}

func shown(result llm.Content) []sdk.ToolCallContent {
	content := []sdk.ToolCallContent{}
	for _, block := range result {
		if block.Type == llm.BlockImage {
			content = append(content, sdk.ToolContent(sdk.ImageBlock(block.Data, block.MimeType)))
		} else if block.Text != "" {
			content = append(content, sdk.ToolContent(sdk.TextBlock(fenced(block.Text))))
		}
	}
	return content
}

// hunks returns a diff for each hunk of a unified patch. The file itself may have changed again since.
func hunks(path, patch string) (diffs []sdk.ToolCallContent) {
	for _, hunk := range strings.Split("\n"+patch, "\n@@ ")[1:] {
		var before, after strings.Builder
		for _, line := range strings.Split(hunk, "\n")[1:] {
			if strings.HasPrefix(line, " ") || strings.HasPrefix(line, "-") {
				before.WriteString(line[1:] + "\n")
			}
			if strings.HasPrefix(line, " ") || strings.HasPrefix(line, "+") {
				after.WriteString(line[1:] + "\n")
			}
		}
		diffs = append(diffs, sdk.ToolDiffContent(path, after.String(), before.String()))
	}
	return diffs
}
