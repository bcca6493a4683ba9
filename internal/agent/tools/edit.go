package tools

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/text/encoding"

	"archimedes/internal/agent/tools/textedit"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

const maxEditBytes = 64 << 20

type editArgs struct {
	Path  string        `json:"path" alias:"file_path,file,filename"`
	Edits []replacement `json:"edits" alias:"replacements,changes"`
}

type replacement struct {
	Old string `json:"oldText" alias:"old_string,old_str,old,search"`
	New string `json:"newText" alias:"new_string,new_str,new,replace"`
}

func (a editArgs) Validate() error {
	if len(a.Edits) == 0 {
		return errors.New(`edits is empty; give at least one {"oldText", "newText"}`)
	}
	return requirePath(a.Path)
}

type editDetails struct {
	Diff             string `json:"diff"`
	Patch            string `json:"patch,omitzero"`
	FirstChangedLine int    `json:"firstChangedLine"`
}

func (ws *Workspace) editTool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name: "edit",
			Description: "Change part of a file that you have read, by replacing exact text. Each oldText must " +
				"occur exactly once in the file as it was before the call, and they must not overlap. All edits " +
				"apply, or none.",
		},
		Writes:  namedFile(ws.resolve),
		Preview: previewing(ws.previewEdit),
		Guidance: "Change existing files with edit: one call for each file, and no more oldText than it takes to be " +
			"unique.",
	}, func(ctx context.Context, _ tool.Call, args editArgs) (tool.Result, error) {
		result, err := ws.edit(ctx, args)
		if err != nil {
			err = cannot(ctx, "edit", args.Path, err)
		}
		return result, err
	})
}

func (ws *Workspace) edit(ctx context.Context, args editArgs) (tool.Result, error) {
	path := ws.resolve(args.Path)
	key := keyOf(path)
	unlock, err := ws.Files.lock(ctx, key)
	if err != nil {
		return tool.Result{}, err
	}
	defer unlock()
	before, as, err := readEditable(ctx, path)
	if err != nil {
		return tool.Result{}, err
	}
	change, err := textedit.Apply(before, textEdits(args.Edits))
	if err != nil {
		return tool.Result{}, err
	}
	if err := ws.save(path, change.After, as); err != nil {
		return tool.Result{}, err
	}
	text := fmt.Sprintf("Made %s in %s.", count(len(args.Edits), "edit"), args.Path)
	// An edit keeps what others changed, so it may go ahead. It does not show them, so a write still may not.
	if ws.knownFileOf(key, before).compare(before).changed {
		text += " The file has other changes since you last read it."
	}
	diff := change.Diff(listedName(args.Path))
	result := tool.Text(text)
	result.Details = jsonx.MustMarshal(editDetails{diff.Display, diff.Patch, diff.FirstChangedLine})
	return result, nil
}

func (ws *Workspace) previewEdit(ctx context.Context, args editArgs) (string, error) {
	before, _, err := readEditable(ctx, ws.resolve(args.Path))
	if err != nil {
		return "", cannot(ctx, "edit", args.Path, err)
	}
	change, err := textedit.Apply(before, textEdits(args.Edits))
	if err != nil {
		return "", cannot(ctx, "edit", args.Path, err)
	}
	return change.Diff(listedName(args.Path)).Display, nil
}

func readEditable(ctx context.Context, path string) (string, encoding.Encoding, error) {
	file, err := open(ctx, path, nil)
	if err != nil {
		return "", nil, err
	}
	defer file.close()
	text, err := file.editable()
	return text, file.encoding(), err
}

func textEdits(replacements []replacement) []textedit.Edit {
	edits := make([]textedit.Edit, len(replacements))
	for i, edit := range replacements {
		edits[i] = textedit.Edit(edit)
	}
	return edits
}
