package lsp

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
)

// Spec describes a language server, as an entry of languageServers in settings.json does.
type Spec struct {
	Name       string   `json:"-"`
	Command    []string `json:"command"`
	Extensions []string `json:"extensions"`
	// Options are its initializationOptions, and Settings answer its requests for configuration.
	Options  map[string]any    `json:"options"`
	Settings map[string]any    `json:"settings"`
	Env      map[string]string `json:"env"`
	Disabled bool              `json:"disabled"`

	// others are programs that do as well as the first word of Command.
	others []string
	// manifests are the names of other files whose changes it must hear of.
	manifests string
	// seesProject says that it reports on files that are not open.
	seesProject bool
	// isOwn says that the user has an entry for it.
	isOwn bool
}

type object = map[string]any

func builtIn() []Spec {
	words := strings.Fields
	return []Spec{
		{
			Name: "gopls", Command: words("gopls"), Extensions: words(".go"),
			manifests: "go.mod go.sum go.work", seesProject: true,
			// Its reports of progress then say when the errors are complete.
			Options: object{"verboseWorkDoneProgress": true, "diagnosticsDelay": "0s"},
		},
		{
			Name: "pyright", Command: words("pyright-langserver --stdio"), others: words("basedpyright-langserver"),
			Extensions: words(".py .pyi"), manifests: "pyproject.toml pyrightconfig.json",
		},
		{
			Name: "typescript", Command: words("typescript-language-server --stdio"),
			Extensions: words(".ts .tsx .mts .cts .js .jsx .mjs .cjs"),
			manifests:  "tsconfig.json jsconfig.json package.json",
			// A syntax server would answer from one file while the project loads.
			Options: object{"disableAutomaticTypingAcquisition": true, "tsserver": object{"useSyntaxServer": "never"}},
		},
		{
			Name: "rust-analyzer", Command: words("rust-analyzer"), Extensions: words(".rs"),
			manifests: "Cargo.toml Cargo.lock", seesProject: true,
		},
		{
			Name: "clangd", Command: words("clangd --log=error"),
			Extensions: words(".c .h .cc .cpp .cxx .hh .hpp .hxx"),
			manifests:  "compile_commands.json compile_flags.txt",
		},
	}
}

// Specs returns the user's servers and then the built-in ones. An entry with a known name changes what it names.
func Specs(layers []config.Layer) (specs []Spec, problems []error) {
	specs = builtIn()
	for _, layer := range layers {
		complain := func(key string, err any) {
			file := filepath.Join(layer.Dir, "settings.json")
			problems = append(problems, fmt.Errorf("%s: languageServers%s %v; it is ignored", file, key, err))
		}
		entries, isObject := jsonx.Members(layer.LanguageServers)
		if !isObject && len(layer.LanguageServers) > 0 && layer.LanguageServers.Kind() != 'n' {
			complain("", "must be an object")
		}
		for _, entry := range entries {
			isNamed := func(spec Spec) bool { return spec.Name == entry.Name }
			spec := Spec{Name: entry.Name}
			if at := slices.IndexFunc(specs, isNamed); at >= 0 {
				spec = specs[at]
			}
			spec, flaw := spec.amended(entry.Value)
			if flaw != "" {
				complain("."+entry.Name, flaw)
				continue
			}
			specs = slices.Insert(slices.DeleteFunc(specs, isNamed), 0, spec)
		}
	}
	return slices.DeleteFunc(specs, func(spec Spec) bool { return spec.Disabled }), problems
}

func (s Spec) amended(entry jsonx.Value) (_ Spec, flaw string) {
	const example = `must be like {"command": ["zls"], "extensions": [".zig"]}`
	var given Spec
	if jsonx.Unmarshal(entry, &given) != nil {
		return s, example
	}
	if len(given.Command) > 0 {
		s.Command, s.others = given.Command, nil
	}
	if len(given.Extensions) > 0 {
		s.Extensions = nil
	}
	for _, extension := range given.Extensions {
		s.Extensions = append(s.Extensions, "."+strings.ToLower(strings.TrimLeft(extension, "*.")))
	}
	s.Options, s.Settings = merged(s.Options, given.Options), merged(s.Settings, given.Settings)
	s.Env = merged(s.Env, given.Env)
	s.Disabled, s.isOwn = given.Disabled, true
	if !s.Disabled && (len(s.Command) == 0 || len(s.Extensions) == 0) {
		return s, example
	}
	return s, ""
}

func merged[V any](under, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// IsOwn reports whether the user's settings name the server.
func (s Spec) IsOwn() bool { return s.isOwn }

// Program returns the path of the server's program for a project, or "" if it is not installed.
func (s Spec) Program(env environ.Env, root string) string {
	if name := s.Command[0]; filepath.Base(name) != name {
		path := env.Abs(root, name)
		return environ.Env{"PATH=" + filepath.Dir(path)}.Program(filepath.Base(path))
	}
	for _, name := range append(s.Command[:1:1], s.others...) {
		if program := env.Program(name); program != "" && !isRustupStub(env, program) {
			return program
		}
	}
	return ""
}

// isRustupStub reports whether a program is one of rustup's links to itself, which it makes for every tool, and no
// toolchain has that tool.
func isRustupStub(env environ.Env, program string) bool {
	link, _ := os.Stat(program)
	rustup, err := os.Stat(filepath.Join(filepath.Dir(program), "rustup"+filepath.Ext(program)))
	if err != nil || !os.SameFile(link, rustup) {
		return false
	}
	toolchains := filepath.Join(cmp.Or(env.Get("RUSTUP_HOME"), filepath.Join(env.Home(), ".rustup")), "toolchains")
	installed, _ := os.ReadDir(toolchains)
	return !slices.ContainsFunc(installed, func(toolchain os.DirEntry) bool {
		_, err := os.Stat(filepath.Join(toolchains, toolchain.Name(), "bin", filepath.Base(program)))
		return err == nil
	})
}

func (s Spec) handles(path string) bool {
	return slices.Contains(s.Extensions, strings.ToLower(filepath.Ext(path)))
}

func (s Spec) follows(path string) bool {
	return s.handles(path) || slices.Contains(strings.Fields(s.manifests), filepath.Base(path))
}

// environment keeps the toolchains from downloading anything, and from writing in the project.
func (s Spec) environment(env environ.Env, temp string) environ.Env {
	const offline = "GOTOOLCHAIN=local GOPROXY=off GONOPROXY=none RUSTUP_AUTO_INSTALL=0 CARGO_NET_OFFLINE=true " +
		"npm_config_offline=true PYRIGHT_PYTHON_IGNORE_WARNINGS=1"
	for pair := range strings.FieldsSeq(offline) {
		name, value, _ := strings.Cut(pair, "=")
		env = env.With(name, value)
	}
	env = env.With("TMPDIR", temp).With("CARGO_TARGET_DIR", filepath.Join(temp, "target"))
	for name, value := range s.Env {
		env = env.With(name, value)
	}
	return env
}

// setting returns a section of the settings, as in "python.analysis", or nil.
func (s Spec) setting(section, root string) any {
	var found any = s.Settings
	for key := range strings.FieldsFuncSeq(section, func(r rune) bool { return r == '.' }) {
		within, _ := found.(object)
		found = within[key]
	}
	if within, _ := found.(object); section == "python" {
		environments := environ.Env{"PATH=" + strings.Join([]string{
			filepath.Join(root, ".venv", "bin"), filepath.Join(root, "venv", "bin"),
			filepath.Join(root, ".venv", "Scripts"),
		}, string(filepath.ListSeparator))}
		if python := environments.Program("python"); python != "" {
			return merged(object{"pythonPath": python}, within)
		}
	}
	return found
}

// languageOf returns the protocol's name for a file's language.
func languageOf(path string) string {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	const names = "python:py,pyi typescript:ts,mts,cts typescriptreact:tsx javascript:js,mjs,cjs javascriptreact:jsx " +
		"rust:rs c:h cpp:cc,cxx,hh,hpp,hxx ruby:rb csharp:cs kotlin:kt,kts shellscript:sh,bash haskell:hs " +
		"elixir:ex,exs ocaml:ml,mli markdown:md yaml:yml terraform:tf"
	for entry := range strings.FieldsSeq(names) {
		if name, extensions, _ := strings.Cut(entry, ":"); slices.Contains(strings.Split(extensions, ","), extension) {
			return name
		}
	}
	return extension
}
