package permission

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
)

// buildCache is a directory in which a tool keeps what it has fetched or built.
type buildCache struct {
	program string
	// variable names the directory if it is set. Otherwise it is path, in the home or, after "$", in that of caches.
	variable, path string
	// protected are its entries from which programs or settings are taken.
	protected string
}

// buildCaches does not have all of ~/.cache, since shells and editors start from files there.
func buildCaches() []buildCache {
	return []buildCache{
		{program: "go", variable: "GOCACHE", path: "$go-build"},
		{program: "go", variable: "GOMODCACHE", path: "go/pkg"},
		{program: "go", variable: "GOPATH", protected: "bin src"},
		{program: "go", path: ".config/go/telemetry"},
		{program: "golangci-lint", variable: "GOLANGCI_LINT_CACHE", path: "$golangci-lint"},
		{program: "gopls", variable: "GOPLSCACHE", path: "$gopls"},
		{program: "staticcheck", path: "$staticcheck"},
		{program: "npm", variable: "npm_config_cache", path: ".npm"},
		{program: "node", path: "$node"},
		{program: "node", path: "$node-gyp"},
		{program: "pnpm", path: ".local/share/pnpm/store"},
		{program: "pnpm", path: "$pnpm"},
		{program: "yarn", variable: "YARN_CACHE_FOLDER", path: "$yarn"},
		{program: "yarn", path: ".yarn/berry"},
		{program: "bun", path: ".bun/install/cache"},
		{program: "deno", variable: "DENO_DIR", path: "$deno"},
		{program: "python3", variable: "PIP_CACHE_DIR", path: "$pip"},
		{program: "uv", variable: "UV_CACHE_DIR", path: "$uv"},
		{program: "poetry", variable: "POETRY_CACHE_DIR", path: "$pypoetry"},
		{program: "pre-commit", variable: "PRE_COMMIT_HOME", path: "$pre-commit"},
		{program: "cargo", variable: "CARGO_HOME", path: ".cargo", protected: "bin config config.toml env env.fish"},
		{program: "mvn", path: ".m2/repository"},
		{
			program: "java", variable: "GRADLE_USER_HOME", path: ".gradle",
			protected: "init.d init.gradle init.gradle.kts gradle.properties",
		},
		{program: "dotnet", variable: "NUGET_PACKAGES", path: ".nuget/packages"},
		{program: "composer", variable: "COMPOSER_CACHE_DIR", path: "$composer"},
		{program: "ccache", variable: "CCACHE_DIR", path: "$ccache"},
		{program: "zig", variable: "ZIG_GLOBAL_CACHE_DIR", path: "$zig"},
	}
}

// caches are those of this machine, whether they exist or not.
type caches struct {
	rules []sandbox.Rule
	dirs  []cacheDir
}

type cacheDir struct {
	path, program string
	isInstalled   func() bool
}

func findCaches(env environ.Env) (found caches) {
	common := cmp.Or(env.Get("XDG_CACHE_HOME"), filepath.Join(env.Home(), ".cache"))
	if runtime.GOOS == "darwin" {
		common = filepath.Join(env.Home(), "Library", "Caches")
	}
	saved := savedVariables(env)
	for _, cache := range buildCaches() {
		dir := cmp.Or(env.Get(cache.variable), env.Get(strings.ToUpper(cache.variable)), saved[cache.variable])
		dir, _, _ = strings.Cut(dir, string(filepath.ListSeparator)) // of a GOPATH, the first counts
		switch name, inCommon := strings.CutPrefix(cache.path, "$"); {
		case filepath.IsAbs(dir):
		case name == "":
			continue
		case inCommon:
			dir = filepath.Join(common, name)
		default:
			dir = filepath.Join(env.Home(), name)
		}
		dir = safefile.RealPath(dir)
		if within(dir, safefile.RealPath(env.Home())) { // as with GOPATH=$HOME
			continue
		}
		isInstalled := sync.OnceValue(func() bool { return env.Program(cache.program) != "" })
		found.dirs = append(found.dirs, cacheDir{dir, cache.program, isInstalled})
		found.rules = append(found.rules, sandbox.Rule{Path: dir, Access: sandbox.Write})
		for name := range strings.FieldsSeq(cache.protected) {
			found.rules = append(found.rules, sandbox.Rule{Path: filepath.Join(dir, name), Access: sandbox.Read})
		}
	}
	return found
}

// savedVariables returns what go env -w and npm config set have saved, by the names of the variables.
func savedVariables(env environ.Env) map[string]string {
	settings := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Home(), ".config"))
	if runtime.GOOS == "darwin" {
		settings = filepath.Join(env.Home(), "Library", "Application Support")
	}
	saved := map[string]string{}
	for prefix, file := range map[string]string{
		"":            cmp.Or(env.Get("GOENV"), filepath.Join(settings, "go", "env")),
		"npm_config_": filepath.Join(env.Home(), ".npmrc"),
	} {
		text, _ := safefile.Read(file, 1<<20)
		for line := range strings.Lines(string(text)) {
			name, value, _ := strings.Cut(line, "=")
			value = os.Expand(strings.Trim(value, "\"' \t\r\n"), env.Get)
			if strings.HasPrefix(value, "~/") {
				value = env.Home() + value[1:]
			}
			saved[prefix+strings.Trim(name, "\ufeff \t")] = value
		}
	}
	return saved
}

// open returns the rules, and makes the missing caches of the installed tools, as a confined process could not.
func (c caches) open() []sandbox.Rule {
	for _, dir := range c.dirs {
		if dir.isInstalled() {
			dir.make()
		}
	}
	return c.rules
}

// makeFor is for the tools that a script takes from a virtual environment or from npx.
func (c caches) makeFor(read script.Script) {
	for _, dir := range c.dirs {
		if slices.ContainsFunc(read.Commands, func(command *script.Command) bool { return runsTool(command, dir.program) }) {
			dir.make()
		}
	}
}

func (dir cacheDir) make() { _ = os.MkdirAll(dir.path, 0o755) } // the tool will say what is wrong

func runsTool(c *script.Command, tool string) bool {
	names := func(arg script.Word) bool { return strings.HasPrefix(arg.Text+"@", tool+"@") } // as in pnpm@9
	return c.Program == tool || c.Program == tool+"x" ||
		oneOf(c.Program, "npx corepack pipx python python3") && slices.ContainsFunc(c.Args, names)
}
