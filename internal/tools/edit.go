package tools

import (
	"context"
	"errors"
	"fmt"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
	"archimedes/internal/tool"
	"archimedes/internal/tools/textedit"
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
	Patch            string `json:"patch"`
	FirstChangedLine int    `json:"firstChangedLine"`
}

func (ws *Workspace) editTool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name: "edit",
			Description: "Change part of a file that you have read, by replacing exact text. Each oldText must occur exactly once " +
				"in the file as it was before the call, and they must not overlap. All edits apply, or none.",
		},
		Writes:   ws.namedFile,
		Guidance: "Change existing files with edit: one call for each file, and no more oldText than it takes to be unique.",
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
	file, err := open(ctx, path, nil)
	if err != nil {
		return tool.Result{}, err
	}
	before, err := file.all(maxEditBytes)
	file.close()
	if err != nil {
		return tool.Result{}, err
	}
	if file.isUTF16() {
		return tool.Result{}, errors.New("it is UTF-16; convert it with iconv in bash first")
	}
	edits := make([]textedit.Edit, len(args.Edits))
	for i, edit := range args.Edits {
		edits[i] = textedit.Edit(edit)
	}
	change, err := textedit.Apply(string(before), edits)
	if err != nil {
		return tool.Result{}, err
	}
	diff := change.Diff(listedName(args.Path))
	after := []byte(change.After)
	if err := ws.save(path, after); err != nil {
		return tool.Result{}, err
	}
	text := fmt.Sprintf("Made %s in %s.", count(len(edits), "edit"), args.Path)
	// An edit keeps what others changed, so it may go ahead. It does not show them, so a write still may not.
	if _, changed := ws.Seen.check(key, file); changed {
		text += " The file has other changes since you last read it."
	} else {
		ws.recordSaved(key, path, after)
	}
	result := tool.Text(text)
	result.Details = jsonx.MustMarshal(editDetails{diff.Display, diff.Patch, diff.FirstChangedLine})
	return result, nil
}
