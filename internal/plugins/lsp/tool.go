package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"archimedes/internal/agent/tools/problems"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/tool"
)

const (
	toolName       = "lsp"
	lookupPatience = 45 * time.Second
	maxPlaces      = 200
	maxLineRunes   = 200
)

var details = plugin.Details[Details]{Tool: toolName}

// Details are what a call found.
type Details struct {
	Places []Place `json:"places"`
	// More counts those that are left out.
	More int `json:"more,omitzero"`
}

// Place is a line of a file, from 1, with its text or with the symbol that it declares.
type Place struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

type arguments struct {
	Action string `json:"action" enum:"definition,references,symbols" alias:"operation"`
	Symbol string `json:"symbol,omitzero" alias:"name,query"`
	Path   string `json:"path,omitzero" alias:"file,filePath,file_path"`
	Line   int    `json:"line,omitzero"`
}

func (args arguments) Validate() error {
	switch hasSymbol := strings.TrimSpace(args.Symbol) != ""; {
	case args.Action != "symbols" && !hasSymbol:
		return errors.New("give the name as symbol")
	case !hasSymbol && args.Path == "":
		return errors.New("give a path to outline, or a symbol to search for")
	}
	return nil
}

func (a *agent) tool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name: toolName,
			Description: "Ask the language server about a symbol, by its name and, if known, a path and line where " +
				"it appears. symbols outlines path, or searches the project.",
		},
		Effect:   tool.Reads,
		Usable:   func() bool { return len(a.languages()) > 0 && a.mayStart() },
		Unusable: "no language server runs for this project",
		Reads: func(raw tool.JSON) []string {
			var args arguments
			if jsonx.Unmarshal(raw, &args) != nil || args.Path == "" {
				return []string{}
			}
			return []string{a.resolve(args.Path)}
		},
	}, a.lookUp)
}

func (a *agent) resolve(path string) string {
	return a.host.Env().Abs(a.info.WorkDir, strings.TrimPrefix(path, "@"))
}

func (a *agent) lookUp(ctx context.Context, _ tool.Call, args arguments) (tool.Result, error) {
	tooSlow := errors.New("the language server is still busy: try again later, or search the text")
	ctx, cancel := context.WithTimeoutCause(ctx, lookupPatience, tooSlow)
	defer cancel()
	q := query{action: args.Action, symbol: strings.TrimSpace(args.Symbol), line: args.Line}
	if args.Path != "" {
		q.path = safefile.RealPath(a.resolve(args.Path))
	}
	if info, err := os.Stat(q.path); err == nil && info.IsDir() && q.symbol != "" {
		q.path = ""
	}
	found, err := a.ask(ctx, q)
	if err == nil && len(found) == 0 && q.path == "" && q.symbol != q.name() {
		q.symbol = q.name() // not every server says what a symbol is part of
		found, err = a.ask(ctx, q)
	}
	if err != nil {
		return tool.Result{}, err
	}
	return a.present(ctx, found), nil
}

// ask puts a query to the server of its file or, without one, to those of all the project's languages.
func (a *agent) ask(ctx context.Context, q query) (found []Place, err error) {
	if q.path != "" {
		s, err := a.serverFor(q.path)
		if err != nil {
			return nil, err
		}
		return a.askServer(ctx, s, q)
	}
	var failures []error
	for _, kind := range a.owner().kinds {
		if !a.languages()[kind.Name] {
			continue
		}
		s, err := a.serverOf(kind)
		if err != nil {
			return nil, err
		}
		places, err := a.askServer(ctx, s, q)
		found, failures = append(found, places...), append(failures, err)
	}
	if len(found) > 0 {
		return found, nil
	}
	return nil, errors.Join(failures...)
}

func (a *agent) askServer(ctx context.Context, s *server, q query) ([]Place, error) {
	var found []Place
	s.warm.Store(true)
	asked := s.submit(&job{author: a, do: func(serving context.Context, files *documents) (err error) {
		serving, cancel := context.WithCancel(serving)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		found, err = q.answer(serving, files)
		return err
	}})
	select {
	case <-asked.done:
		if ctx.Err() == nil {
			return found, asked.err
		}
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}

// present gives each place that has no text that of its line.
func (a *agent) present(ctx context.Context, found []Place) tool.Result {
	withheld := a.withheld(ctx)
	found = slices.DeleteFunc(found, func(p Place) bool { return p.Path == "" || withheld(p.Path) })
	shown := Details{Places: found[:min(len(found), maxPlaces)], More: max(len(found)-maxPlaces, 0)}
	files := map[string][]string{}
	var lines []string
	for i := range shown.Places {
		p := &shown.Places[i]
		if p.Text == "" && files[p.Path] == nil {
			text, _ := readText(p.Path) // the place is worth knowing without it
			files[p.Path] = strings.Split(a.host.Secrets().Mask(text), "\n")
		}
		if p.Text == "" && 0 < p.Line && p.Line <= len(files[p.Path]) {
			p.Text = strings.TrimSpace(files[p.Path][p.Line-1])
		}
		p.Path, p.Text = problems.Short(a.workDir(), p.Path), fmt.Sprintf("%.*s", maxLineRunes, p.Text)
		lines = append(lines, fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Text))
	}
	if shown.More > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", shown.More))
	}
	result := tool.Text(cmp.Or(strings.Join(lines, "\n"), "The language server found nothing."))
	result.Details = details.Encode(shown)
	return result
}
