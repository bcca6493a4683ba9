package hooks

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell/script"
)

// scripts returns the files that the hooks can be seen to run. Whoever changes one has code run outside the sandbox.
func (r *runner) scripts() (files []string) {
	for _, h := range r.hooks {
		command := r.command(h)
		files = append(files, scriptsOf(command.Script, command.Env, command.Dir)...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// scriptsOf finds each program that is named by its path, and the file that an interpreter is given.
func scriptsOf(line string, env environ.Env, dir string) (files []string) {
	for _, command := range script.Read(line).Commands {
		resolve := func(word script.Word) string {
			return env.Abs(env.Abs(dir, os.Expand(command.Dir.Text, env.Get)), os.Expand(word.Text, env.Get))
		}
		if strings.Contains(command.Name.Text, "/") && !strings.Contains(command.Name.Text, script.Hole) {
			files = append(files, resolve(command.Name))
		}
		if !isInterpreter(command.Program) {
			continue
		}
		at := slices.IndexFunc(command.Args, func(arg script.Word) bool {
			info, err := os.Stat(resolve(arg))
			if err != nil { // the model must not be the one to make it
				return slices.Contains(strings.Fields(".sh .py .js .mjs .cjs .ts .rb .pl"), path.Ext(arg.Text)) &&
					!strings.ContainsAny(arg.Text, " \n*")
			}
			return info.Mode().IsRegular()
		})
		if at >= 0 {
			files = append(files, resolve(command.Args[at]))
		}
	}
	return slices.DeleteFunc(files, isInstalled)
}

// isInstalled reports whether a file is a package manager's. Guarding it would keep that from its work, and leave all
// that the file loads open.
func isInstalled(file string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(file), "/"), func(name string) bool {
		return name == "node_modules" || name == ".venv" || name == "venv"
	})
}

func isInterpreter(program string) bool {
	const others = "source python py uv node tsx ts-node deno bun ruby perl php lua pwsh"
	return script.IsShell(program) || program == "." ||
		slices.Contains(strings.Fields(others), strings.TrimRight(program, "0123456789."))
}
