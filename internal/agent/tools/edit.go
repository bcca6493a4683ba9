package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"archimedes/internal/agent/tools/textedit"
	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

const maxEditBytes = 64 << 20

type editArgs struct {
	Path  string        `json:"path" alias:"file_path,file,filename"`
	Edits []replacement `json:"edits" alias:"replacements,changes"`
	// All is handed down to the edits before anything else sees it.
	All bool `json:"replaceAll,omitzero" alias:"all,global,allow_multiple" declared:"false"`
}

type replacement struct {
	Old string `json:"oldText" alias:"old_string,old_str,old,search"`
	New string `json:"newText" alias:"new_string,new_str,new,replace"`
	All *bool  `json:"replaceAll,omitzero" alias:"all,global,allow_multiple"`
}

func (r replacement) all() bool { return r.All != nil && *r.All }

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
	return handingDownAll(tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name: "edit",
			Description: "Replace exact text in a file that you have read. Without replaceAll, each oldText must " +
				"occur once in the file as it was. None may overlap.",
		},
		Writes:   namedFile(ws.resolve),
		Preview:  previewing(ws.previewEdit),
		DryRun:   ws.dryRunEdit,
		Guidance: "Change existing files with edit: one call a file, with short oldText.",
	}, func(ctx context.Context, _ tool.Call, args editArgs) (tool.Result, error) {
		result, err := ws.edit(ctx, args)
		if err != nil {
			err = ws.cannotOpen(ctx, "edit", args.Path, err)
		}
		return result, err
	}))
}

// handingDownAll leaves a call one way to ask for every occurrence, so that guards and hooks need know no other.
func handingDownAll(edit tool.Tool) tool.Tool {
	prepare := edit.Prepare
	edit.Prepare = func(given jsonx.Value) (jsonx.Value, error) {
		prepared, err := prepare(given)
		var args editArgs
		if err != nil || jsonx.Unmarshal(prepared, &args) != nil || !args.All {
			return prepared, err
		}
		for i := range args.Edits {
			args.Edits[i].All = cmp.Or(args.Edits[i].All, new(true))
		}
		args.All = false
		return jsonx.Marshal(args)
	}
	return edit
}

func (ws *Workspace) edit(ctx context.Context, args editArgs) (tool.Result, error) {
	path := ws.resolve(args.Path)
	key := keyOf(path)
	unlock, err := ws.Files.lock(ctx, key)
	if err != nil {
		return tool.Result{}, err
	}
	defer unlock()
	before, as, err := readEditable(ctx, nil, path)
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
	if slices.ContainsFunc(args.Edits, replacement.all) {
		text = fmt.Sprintf("Made %s in %s.", count(change.Replacements(), "replacement"), args.Path)
	}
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
	before, _, err := readEditable(ctx, ws.Unsaved(ctx), ws.resolve(args.Path))
	if err != nil {
		return "", ws.cannotOpen(ctx, "edit", args.Path, err)
	}
	change, err := textedit.Apply(before, textEdits(args.Edits))
	if err != nil {
		return "", cannot(ctx, "edit", args.Path, err)
	}
	return change.Diff(listedName(args.Path)).Display, nil
}

// dryRunEdit turns a call with replaceAll, which Pi's edit lacks, into one replacement of the whole text.
func (ws *Workspace) dryRunEdit(ctx context.Context, prepared jsonx.Value) (jsonx.Value, error) {
	var args editArgs
	_ = jsonx.Unmarshal(prepared, &args) // Prepare has checked them.
	path := ws.resolve(args.Path)
	if !slices.ContainsFunc(args.Edits, replacement.all) {
		return prepared, ws.refuseMissing(ctx, "edit", args.Path)
	}
	before, as, err := readEditable(ctx, nil, path)
	if err == nil && (as != encoding.Nop || validText(before) != before) {
		err = errors.New("it is not UTF-8; change it with a command in bash")
	}
	if err != nil {
		return nil, ws.cannotOpen(ctx, "edit", args.Path, err)
	}
	change, err := textedit.Apply(before, textEdits(args.Edits))
	if err != nil {
		return nil, cannot(ctx, "edit", args.Path, err)
	}
	args.Edits = []replacement{{
		Old: strings.TrimPrefix(before, byteOrderMark), New: strings.TrimPrefix(change.After, byteOrderMark),
	}}
	return jsonx.Marshal(args)
}

func readEditable(ctx context.Context, unsaved buffers.Unsaved, path string) (string, encoding.Encoding, error) {
	file, err := open(ctx, unsaved, path, nil)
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
		edits[i] = textedit.Edit{Old: edit.Old, New: edit.New, All: edit.all()}
	}
	return edits
}
