package lsp

import (
	"net/url"
	"path/filepath"
	"runtime"
	"strings"

	"archimedes/internal/agent/tools/problems"
)

// position counts lines and UTF-16 units from 0.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
}

type location struct {
	URI   string `json:"uri"`
	Range span   `json:"range"`
}

type diagnostic struct {
	Range    span   `json:"range"`
	Severity int    `json:"severity"`
	Message  string `json:"message"`
}

// errorsOf takes a diagnostic without a severity for an error, as the protocol advises.
func errorsOf(path string, diagnostics []diagnostic) (found []problems.Problem) {
	for _, d := range diagnostics {
		if d.Severity <= 1 {
			found = append(found, problems.Problem{Path: path, Message: d.Message, Line: d.Range.Start.Line})
		}
	}
	return found
}

func documentID(path string) object { return object{"uri": uriOf(path)} }

func uriOf(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// pathOf returns "" for what is no file.
func pathOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return ""
	}
	path := parsed.Path
	if runtime.GOOS == "windows" && len(path) > 2 && path[2] == ':' {
		path = strings.ToUpper(path[1:2]) + path[2:]
	}
	return filepath.Clean(path)
}

func clientCapabilities() object {
	dynamic := object{"dynamicRegistration": true}
	return object{
		"window": object{"workDoneProgress": true},
		"workspace": object{
			"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": dynamic, "symbol": object{},
		},
		"textDocument": object{
			"synchronization":    object{"didSave": true},
			"publishDiagnostics": object{"versionSupport": true},
			"diagnostic":         dynamic,
			"documentSymbol":     object{"hierarchicalDocumentSymbolSupport": true},
			"definition":         object{},
			"references":         object{},
		},
		"experimental": object{"serverStatusNotification": true},
	}
}
