package folders

import (
	"slices"
	"strings"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/script"
	"archimedes/tool"
)

// maxWords bounds the paths that are looked at for one command line.
const maxWords = 100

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
