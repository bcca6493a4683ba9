package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"

	"archimedes/internal/agent/tools/textedit"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/images"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

type writeArgs struct {
	Path    string `json:"path" alias:"file_path,file,filename"`
	Content string `json:"content" alias:"contents,text,file_text"`
}

func (a writeArgs) Validate() error {
	if strings.HasSuffix(filepath.ToSlash(a.Path), "/") {
		return errors.New("path names a directory; name a file, and its directories will be created")
	}
	return requirePath(a.Path)
}

func (ws *Workspace) writeTool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name: "write", Description: "Create a file and its directories, or replace all of its content.",
		},
		Writes:  namedFile(ws.resolveLiterally),
		Preview: previewing(ws.previewWrite),
		DryRun:  ws.dryRunWrite,
		Prepare: refusing("write replaces the whole file, so add to it with edit or with >> in bash", "append"),
	}, func(ctx context.Context, _ tool.Call, args writeArgs) (tool.Result, error) {
		note, diff, err := ws.write(ctx, args)
		if err != nil {
			return tool.Result{}, cannot(ctx, "write", args.Path, err)
		}
		result := tool.Text(fmt.Sprintf("Wrote %s to %s.%s", count(countLines(args.Content), "line"), args.Path, note))
		if diff.Display != "" {
			result.Details = jsonx.MustMarshal(editDetails{diff.Display, diff.Patch, diff.FirstChangedLine})
		}
		return result, nil
	})
}

// write returns a sentence about anything that the model may not expect, and the change to a file that was there.
func (ws *Workspace) write(ctx context.Context, args writeArgs) (note string, diff textedit.Diff, err error) {
	path := ws.resolveLiterally(args.Path)
	unlock, err := ws.Files.lock(ctx, keyOf(path))
	if err != nil {
		return "", diff, err
	}
	defer unlock()
	text, as, err := ws.planWrite(ctx, nil, path, args)
	switch {
	case err != nil:
		return "", diff, err
	case ws.resolve(args.Path) != path:
		note = " The @ is part of the new name; if you did not mean that, remove what it made and write without it."
	case text != args.Content:
		note = " It keeps its encoding and line endings; to change those, use bash."
	}
	if before, _, err := readEditable(ctx, nil, path); err == nil {
		diff = textedit.Compare(listedName(args.Path), before, text)
	}
	return note, diff, ws.save(path, text, as)
}

func (ws *Workspace) dryRunWrite(ctx context.Context, prepared jsonx.Value) (jsonx.Value, error) {
	var args writeArgs
	_ = jsonx.Unmarshal(prepared, &args) // Prepare has checked them.
	text, as, err := ws.planWrite(ctx, nil, ws.resolveLiterally(args.Path), args)
	if err == nil && as != encoding.Nop {
		err = errors.New("it is UTF-16, and would be saved as UTF-8; change it with a command in bash")
	}
	if err != nil {
		return nil, cannot(ctx, "write", args.Path, err)
	}
	args.Content = text
	return jsonx.Marshal(args)
}

func (ws *Workspace) previewWrite(ctx context.Context, args writeArgs) (string, error) {
	path := ws.resolveLiterally(args.Path)
	unsaved := ws.Unsaved(ctx)
	after, _, err := ws.planWrite(ctx, unsaved, path, args)
	if err != nil {
		return "", cannot(ctx, "write", args.Path, err)
	}
	before, _, err := readEditable(ctx, unsaved, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", cannot(ctx, "write", args.Path, err)
	}
	return textedit.Compare(listedName(args.Path), before, after).Display, nil
}

// planWrite returns the text in the form of the file that it replaces, or else why it must not be written.
func (ws *Workspace) planWrite(
	ctx context.Context, unsaved buffers.Unsaved, path string, args writeArgs,
) (text string, _ encoding.Encoding, _ error) {
	old, err := open(ctx, unsaved, path, nil)
	if errors.Is(err, fs.ErrNotExist) {
		if below, err := filepath.Rel(ws.Dir, path); err == nil && filepath.IsLocal(below) && ws.dirIsGone() {
			return "", nil, errors.New("that would make the working directory anew, with this file alone in it")
		}
		return args.Content, encoding.Nop, nil
	}
	if err != nil {
		return "", nil, err
	}
	defer old.close()
	if old.info.Size() > maxEditBytes {
		return "", nil, fmt.Errorf("it has %s, more than you can read; %s", sizeText(old.info.Size()), discardAdvice)
	}
	before, err := old.editable()
	if err != nil {
		return "", nil, err
	}
	text, misfit := textedit.Replace(before, args.Content)
	if misfit != nil || text != before {
		err = checkOverwrite(ws.knownFileOf(keyOf(path), before), old, before, args.Path)
	}
	if err != nil && ws.Secrets().Mask(before) != before { // no read would satisfy the check
		err = errors.New(
			"it holds a secret that you are not shown, which would be lost; change the other lines with edit",
		)
	}
	return text, old.encoding(), cmp.Or(err, misfit)
}

const discardAdvice = "if all of it is to be discarded, move or delete it in bash first"

// checkOverwrite refuses a write that would destroy something that the model has not seen, and says how to go on.
func checkOverwrite(known knownFile, old *openFile, text, typedPath string) error {
	typed, actual := filepath.Base(typedPath), old.info.Name()
	switch gap := known.compare(text); {
	case gap.line == 0 || strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark)) == "":
		return nil
	case known.lines == nil && typed != actual && appearance(typed) == appearance(actual):
		return fmt.Errorf(
			"the file %+q has a name that looks the same; read it first to replace it, or choose another name", actual,
		)
	case old.isBinary() || images.Sniff(old.head) != "":
		return errors.New("it is a binary file, whose content you cannot see; choose another name or, " + discardAdvice)
	case gap.tooLong:
		return fmt.Errorf("line %d is too long for read to show; change the file with edit or, %s", gap.line,
			discardAdvice)
	case known.lines == nil:
		return errors.New("it exists, and you have not seen its content; read it, and once you have the result " +
			"write it again with all that should stay, or change a part with edit")
	case gap.changed:
		return fmt.Errorf("it has changed since you last read or wrote it, first at line %d; read it again, "+
			"so that the change is not lost, or change a part with edit", gap.line)
	default:
		return fmt.Errorf("you have seen only part of it, and the rest would be lost; read it with offset=%d and on "+
			"to its end before you write, or change a part with edit", gap.line)
	}
}

func (ws *Workspace) save(path, text string, as encoding.Encoding) error {
	text, err := as.NewEncoder().String(text) // which copies nothing that stays as it is
	if err != nil {
		return err
	}
	return safefile.Write(path, []byte(text), safefile.Options{BackupDir: ws.BackupDir})
}
