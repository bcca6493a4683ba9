package permission

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell/sandbox"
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

// cacheRules opens the caches. It makes those of the installed tools that are missing, as a confined command could not.
func cacheRules(env environ.Env) (rules []sandbox.Rule) {
	caches := cmp.Or(env.Get("XDG_CACHE_HOME"), filepath.Join(env.Home(), ".cache"))
	if runtime.GOOS == "darwin" {
		caches = filepath.Join(env.Home(), "Library", "Caches")
	}
	for _, cache := range buildCaches() {
		dir := env.Get(cache.variable)
		switch name, inCaches := strings.CutPrefix(cache.path, "$"); {
		case filepath.IsAbs(dir):
		case name == "":
			continue
		case inCaches:
			dir = filepath.Join(caches, name)
		default:
			dir = filepath.Join(env.Home(), name)
		}
		if !exists(dir) && (env.Program(cache.program) == "" || os.MkdirAll(dir, 0o755) != nil) {
			continue
		}
		dir = safefile.RealPath(dir)
		if within(dir, safefile.RealPath(env.Home())) { // as with GOPATH=$HOME
			continue
		}
		rules = append(rules, sandbox.Rule{Path: dir, Access: sandbox.Write})
		for name := range strings.FieldsSeq(cache.protected) {
			rules = append(rules, sandbox.Rule{Path: filepath.Join(dir, name), Access: sandbox.Read})
		}
	}
	return rules
}
