package folders

import (
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/script"
	"archimedes/tool"
)

// maxWords bounds the paths that are looked at for one command line.
const maxWords = 100

// touched returns the paths here, also for a call that works in a copy.
func (g *Guide) touched(call tool.Call) (paths []string) {
	w := g.Parts.Workspace
	if g.Remote == nil {
		return touchedBy(call, w.Env, w.Dir)
	}
	for _, path := range touchedBy(call, g.Remote.Env(), g.Remote.Dir) {
		if below, err := filepath.Rel(g.Remote.Dir, path); err == nil && strings.HasPrefix(path, g.Remote.Top+"/") {
			paths = append(paths, filepath.Join(w.Dir, below))
		}
	}
	return paths
}

// touchedBy returns the paths that a call works on. For a command, those are where it runs and the words that could
// be paths. A word that is none leads to no folder.
func touchedBy(call tool.Call, env environ.Env, workDir string) (paths []string) {
	var args struct {
		Command string `json:"command"`
	}
	if call.Name != "bash" || jsonx.Unmarshal(call.Args, &args) != nil {
		return slices.Concat(call.Reads, call.Writes)
	}
	for _, command := range script.Read(args.Command).Commands {
		if !command.Dir.Known && command.Dir.Text != "" {
			continue
		}
		dir := env.Abs(workDir, command.Dir.Text)
		if dir != workDir {
			paths = append(paths, dir)
		}
		for _, word := range pathWords(command) {
			if word.Known && word.Text != "" && !strings.HasPrefix(word.Text, "-") {
				paths = append(paths, env.Abs(dir, word.Text))
			}
		}
	}
	return paths[:min(len(paths), maxWords)]
}

func pathWords(command *script.Command) (words []script.Word) {
	if command.Program != "echo" && command.Program != "printf" {
		words = slices.Clone(command.Args)
	}
	if strings.Contains(command.Name.Text, "/") {
		words = append(words, command.Name)
	}
	for _, redirect := range command.Redirects {
		words = append(words, redirect.Target)
	}
	return words
}
