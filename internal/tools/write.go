package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"archimedes/internal/llm"
	"archimedes/internal/safefile"
	"archimedes/internal/tool"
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
		Tool:    llm.Tool{Name: "write", Description: "Create a file and its directories, or replace all of its content."},
		Writes:  ws.namedFile,
		Prepare: refusing("write replaces the whole file, so add to it with edit or with >> in bash", "append"),
	}, func(ctx context.Context, _ tool.Call, args writeArgs) (tool.Result, error) {
		if err := ws.write(ctx, args); err != nil {
			return tool.Result{}, cannot(ctx, "write", args.Path, err)
		}
		return tool.Text(fmt.Sprintf("Wrote %s to %s.", count(countLines(args.Content), "line"), args.Path)), nil
	})
}

func (ws *Workspace) write(ctx context.Context, args writeArgs) error {
	path := ws.resolve(args.Path)
	key := keyOf(path)
	unlock, err := ws.Files.lock(ctx, key)
	if err != nil {
		return err
	}
	defer unlock()
	old, err := open(ctx, path, nil)
	if err == nil {
		old.close()
		err = ws.checkOverwrite(key, old, args)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	content := []byte(args.Content)
	if err := ws.save(path, content); err != nil {
		return err
	}
	ws.recordSaved(key, path, content)
	return nil
}

// checkOverwrite refuses a write that would destroy something that the model has not seen or cannot spell.
func (ws *Workspace) checkOverwrite(key fileKey, old *openFile, args writeArgs) error {
	known, changed := ws.Seen.check(key, old)
	typed, actual := strings.TrimPrefix(filepath.Base(args.Path), "@"), strings.TrimPrefix(old.info.Name(), "@")
	text := old.head
	if !old.whole() {
		text = text[:runeStart(text, len(text)-1)]
	}
	switch {
	case changed:
		return errors.New("it has changed since you last read or wrote it; read it again first, so that the change is not lost")
	case !known && typed != actual && appearance(typed) == appearance(actual):
		return fmt.Errorf("the file %+q has a name that looks the same; read it first to replace it, or choose another name", old.info.Name())
	case strings.Contains(args.Content, "\ufffd") && !utf8.Valid(text):
		return errors.New("it is not UTF-8, and each \ufffd would destroy the byte that it stands for; use edit, which keeps such bytes")
	}
	return nil
}

func (ws *Workspace) save(path string, content []byte) error {
	return safefile.Write(path, content, safefile.Options{BackupDir: ws.BackupDir})
}

// recordSaved goes by what was written. Reading it back could take in a save by someone else.
func (ws *Workspace) recordSaved(key fileKey, path string, content []byte) {
	if info, err := os.Stat(path); err == nil {
		ws.Seen.record(key, &openFile{info: info, head: content[:min(len(content), headBytes)]})
	}
}
