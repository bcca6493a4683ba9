package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"archimedes/internal/sys/images"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

// maxCountedBytes is how far read goes past its excerpt just to tell how many lines there are.
const maxCountedBytes = 16 << 20

// What stands for a text that no provider would take.
const (
	emptyFile = "(empty file)"
	blankPage = "(only white space)"
)

type readArgs struct {
	Path   string `json:"path" alias:"file_path,file,filename"`
	Offset int    `json:"offset,omitzero" alias:"start_line" jsonschema:"First line, from 1"`
	Limit  int    `json:"limit,omitzero" jsonschema:"Lines; only for a long file"`
}

func (a readArgs) Validate() error {
	if a.Offset < 0 {
		return errors.New("offset counts from line 1 and cannot be negative; for the end of a file, use tail in bash")
	}
	return requirePath(a.Path)
}

func (ws *Workspace) readTool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name: "read", Description: "Read a text file, up to 2000 lines at a time, an image or a directory.",
		},
		Effect:   tool.Reads,
		Reads:    namedFile(ws.resolve),
		DryRun:   ws.dryRunRead,
		Guidance: "Look at files with read, not cat or sed.",
	}, func(ctx context.Context, _ tool.Call, args readArgs) (tool.Result, error) {
		result, err := ws.read(ctx, args)
		if err != nil {
			err = ws.cannotOpen(ctx, "read", args.Path, err)
		}
		return result, err
	})
}

func (ws *Workspace) read(ctx context.Context, args readArgs) (result tool.Result, err error) {
	path := ws.resolve(args.Path)
	if requireDir(path) == nil {
		return ws.readDir(ctx, args)
	}
	file, err := open(ctx, ws.Unsaved(ctx), path, nil)
	if err != nil {
		return result, err
	}
	defer file.close()
	switch {
	case images.Sniff(file.head) != "":
		result, err = readImage(file, args.Path, ws.ImageLimit())
	case file.isBinary():
		err = fmt.Errorf("it is a binary file of %s; look into it with a command in bash", sizeText(file.info.Size()))
	default:
		result, err = readText(file, max(args.Offset, 1), args.Limit)
	}
	return result, err
}

func (ws *Workspace) readDir(ctx context.Context, args readArgs) (tool.Result, error) {
	listed, err := ws.ls(ctx, tool.Call{}, lsArgs{Path: args.Path, Limit: args.Limit})
	if err == nil {
		listed.Content[0].Text = args.Path + " is a directory:\n" + listed.Content[0].Text
	}
	return listed, err
}

// dryRunRead answers in place of Pi's read where that would only fail.
func (ws *Workspace) dryRunRead(ctx context.Context, prepared jsonx.Value) (jsonx.Value, error) {
	var args readArgs
	_ = jsonx.Unmarshal(prepared, &args) // Prepare has checked them.
	if requireDir(ws.resolve(args.Path)) != nil {
		return prepared, ws.refuseMissing(ctx, "read", args.Path)
	}
	listed, err := ws.readDir(ctx, args)
	return nil, cmp.Or(err, errors.New(listed.Content.Text()))
}

func readImage(file *openFile, name string, limit llm.ImageSize) (tool.Result, error) {
	data, err := file.all(images.MaxFileBytes)
	if err != nil {
		return tool.Result{}, err
	}
	image, note, err := images.Fit(llm.Image("", base64.StdEncoding.EncodeToString(data)), limit)
	if err != nil {
		return tool.Result{}, err
	}
	caption := strings.TrimSpace(name + " is an image (" + images.Sniff(data) + "). " + note)
	return tool.Result{Content: llm.Content{llm.Text(caption), image}}, nil
}

func readText(file *openFile, first, limit int) (tool.Result, error) {
	part, err := excerptOf(file, first, min(positiveOr(limit, maxLines), maxLines))
	if err != nil {
		return tool.Result{}, err
	}
	if len(part.text) == 0 && first > 1 {
		return tool.Result{}, fmt.Errorf("offset %d is past its end; it has %s", first, count(part.linesBefore, "line"))
	}
	text := validText(string(part.text))
	var notes []string
	var details limitDetails
	if len(text) != len(part.text) {
		notes = append(notes, "Bytes that are not UTF-8 show as \ufffd; edit keeps them.")
	}
	if part.cut {
		notes = append(notes,
			fmt.Sprintf("Line %d is cut at %s; use bash for the rest of it.", first, sizeText(maxBytes)))
	}
	if last := first + part.lines - 1; part.linesAfter > 0 {
		total := fmt.Sprint(last + part.linesAfter)
		if !part.counted {
			total = "a " + sizeText(file.info.Size()) + " file"
		}
		notes = append(notes, fmt.Sprintf("Lines %d-%d of %s. Go on with offset=%d.", first, last, total, last+1))
	}
	if part.cut || part.linesAfter > 0 && part.lines != limit {
		details.Truncation = truncationTo(text, part.lines+part.linesAfter, len(part.text)+part.bytesAfter)
		details.Truncation.FirstLineExceedsLimit = part.cut
	}
	if len(text) == 0 {
		return report(text, emptyFile, details), nil
	}
	return report(text, blankPage, details, notes...), nil
}

// excerpt is a run of a file's lines.
type excerpt struct {
	text  []byte
	lines int
	// cut means that text is the start of a line too long to show.
	cut bool

	linesBefore, linesAfter, bytesAfter int
	// counted means that the figures reach the end of the file.
	counted bool
}

// excerptOf holds little more than maxBytes in memory, however long the file and its lines are.
func excerptOf(file *openFile, first, limit int) (excerpt, error) {
	var part excerpt
	reader := bufio.NewReaderSize(file.text(), min(len(file.head)+1, maxBytes+1))
	var err error
	part.linesBefore, err = skipLines(reader, first-1)
	if err != nil {
		return part, err
	}
	window := bytes.NewBuffer(make([]byte, 0, reader.Size()+bytes.MinRead))
	if _, err := window.ReadFrom(io.LimitReader(reader, maxBytes+1)); err != nil {
		return part, err
	}
	end := 0
	for line := range bytes.Lines(window.Bytes()) {
		if part.lines == limit || end+len(line) > maxBytes {
			break
		}
		end += len(line)
		part.lines++
	}
	if part.lines == 0 && window.Len() > 0 {
		end, part.lines, part.cut = runeStart(window.Bytes(), maxBytes), 1, true
	}
	part.text = window.Next(end)

	var rest lineCounter
	_, _ = window.WriteTo(&rest)
	if rest.bytes > 0 {
		if _, err := io.CopyN(&rest, reader, maxCountedBytes); err != nil && !errors.Is(err, io.EOF) {
			return part, err
		}
	}
	part.linesAfter, part.bytesAfter, part.counted = rest.lines(), rest.bytes, rest.bytes < maxCountedBytes
	if part.cut && part.counted {
		part.linesAfter-- // The rest of the cut line is no new one.
	}
	return part, nil
}

// skipLines returns how many lines there were to skip.
func skipLines(reader *bufio.Reader, lines int) (skipped int, _ error) {
	for midLine := false; skipped < lines; {
		piece, err := reader.ReadSlice('\n')
		switch {
		case err == nil:
			skipped, midLine = skipped+1, false
		case errors.Is(err, bufio.ErrBufferFull):
			midLine = true
		case !errors.Is(err, io.EOF):
			return skipped, err
		case midLine || len(piece) > 0:
			return skipped + 1, nil
		default:
			return skipped, nil
		}
	}
	return skipped, nil
}

type lineCounter struct {
	bytes, breaks int
	midLine       bool
}

func (c *lineCounter) Write(data []byte) (int, error) {
	if len(data) > 0 {
		c.bytes += len(data)
		c.breaks += bytes.Count(data, []byte{'\n'})
		c.midLine = data[len(data)-1] != '\n'
	}
	return len(data), nil
}

func (c *lineCounter) lines() int {
	if c.midLine {
		return c.breaks + 1
	}
	return c.breaks
}
