// Package node runs the Node process that hosts Pi's extensions, and speaks to it. Its own code is in src.
package node

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
)

// PiVersion is the version of Pi's packages that the host is built on. It uses some of their private members.
const PiVersion = "1.10.0"

const (
	piPackage   = "@earendil-works/pi-coding-agent"
	leastNode   = "22.19"
	sharedPlace = "archimedes/extension-host"
)

//go:embed package.json src
var scripts embed.FS

// Command returns the command line of the host, to which Pi's word for the front end is added. It tells onInstall
// before it downloads Pi's packages.
func Command(ctx context.Context, env environ.Env, agentDir string, onInstall func(dir string)) ([]string, error) {
	node, err := findNode(ctx, env)
	if err != nil {
		return nil, err
	}
	home := filepath.Join(agentDir, sharedPlace)
	pi := piOnPath(env)
	if pi == "" {
		pi, err = installPi(ctx, env, filepath.Join(home, "pi-"+PiVersion), onInstall)
		if err != nil {
			return nil, err
		}
	}
	dir := filepath.Join(home, scriptsDigest())
	if err := ensure(dir, func(draft string) error { return os.CopyFS(draft, scripts) }); err != nil {
		return nil, err
	}
	return []string{node, "--no-warnings", filepath.Join(dir, "src", "start.ts"), pi}, nil
}

func findNode(ctx context.Context, env environ.Env) (string, error) {
	node := env.Program("node")
	if node == "" {
		return "", fmt.Errorf("they need Node %s or newer, and there is no node on PATH", leastNode)
	}
	ask := shell.Exec(ctx, node, "--version")
	ask.Env = env
	printed, err := ask.Output()
	if err != nil {
		return "", fmt.Errorf("%s does not run: %w", node, err)
	}
	found := strings.TrimPrefix(strings.TrimSpace(string(printed)), "v")
	var major, minor int
	_, _ = fmt.Sscanf(found, "%d.%d", &major, &minor) // a version that cannot be read is too old
	if major < 22 || major == 22 && minor < 19 {
		return "", fmt.Errorf("they need Node %s or newer, and %s is %s", leastNode, node, found)
	}
	return node, nil
}

// piOnPath returns the package of the command pi if that has the right version, or "".
func piOnPath(env environ.Env) string {
	command := env.Program("pi")
	if command == "" {
		return ""
	}
	for _, dir := range []string{
		filepath.Join(safefile.RealPath(command), "..", "..", ".."), // a link to dist/bundle/cli.js
		filepath.Join(command, "..", "node_modules", piPackage),     // the script that npm writes on Windows
	} {
		var manifest struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		}
		text, _ := os.ReadFile(filepath.Join(dir, "package.json")) // it may be any other program
		if jsonx.Unmarshal(text, &manifest) == nil && manifest.Name == piPackage && manifest.Version == PiVersion {
			return dir
		}
	}
	return ""
}

func installPi(ctx context.Context, env environ.Env, dir string, onInstall func(dir string)) (string, error) {
	return filepath.Join(dir, "node_modules", piPackage), ensure(dir, func(draft string) error {
		need := "they need the packages of Pi " + PiVersion
		npm := env.Program("npm")
		switch {
		case env.Offline():
			return errors.New(need + ", and PI_OFFLINE forbids the download")
		case npm == "":
			return errors.New(need + ", and there is no npm on PATH to install them")
		}
		onInstall(dir)
		install := shell.Exec(ctx, npm, "install", "--prefix", draft, "--ignore-scripts", "--no-audit", "--no-fund",
			"--no-update-notifier", "--loglevel=error", piPackage+"@"+PiVersion)
		install.Dir, install.Env = draft, env
		if printed, err := install.CombinedOutput(); err != nil {
			return fmt.Errorf("%s, and npm failed: %w: %.500s", need, err, strings.TrimSpace(string(printed)))
		}
		return nil
	})
}

// ensure makes a directory whole or not at all, so that neither a kill nor a second agent can leave half of it.
func ensure(dir string, fill func(draft string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := fill(draft); err != nil {
		return err
	}
	err = os.Rename(draft, dir)
	if _, missing := os.Stat(dir); missing == nil {
		return nil // perhaps the other agent's
	}
	return err
}

func scriptsDigest() string {
	digest := sha256.New()
	_ = fs.WalkDir(scripts, ".", func(name string, _ fs.DirEntry, _ error) error {
		text, _ := scripts.ReadFile(name) // a directory has none
		digest.Write(text)
		return nil
	})
	return hex.EncodeToString(digest.Sum(nil)[:8])
}
