package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
)

// ErrNoNPM means that npm is not on PATH.
var ErrNoNPM = errors.New("npm is not installed")

// FromNPM fetches a version or tag with the user's npm, which knows their mirror and proxy and checks the archive's
// digest.
func FromNPM(ctx context.Context, env environ.Env, version string) (*Package, error) {
	npm := env.Program("npm")
	if npm == "" {
		return nil, ErrNoNPM
	}
	dir, err := os.MkdirTemp("", "archimedes-catalog-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	// The folder is a project of its own, or npm would look above it for one and obey that one's .npmrc.
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte("{}"), 0o600); err != nil {
		return nil, err
	}
	var complaints bytes.Buffer
	cmd := shell.Exec(ctx, npm, "pack", PackageName+"@"+version, "--pack-destination=.", "--workspaces=false",
		"--ignore-scripts", "--prefer-online", "--no-update-notifier", "--loglevel=error")
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stderr = &complaints
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("npm could not fetch %s: %w\n%.2000s", PackageName, err,
			strings.TrimSpace(complaints.String()))
	}
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".tgz" {
			return FromFile(filepath.Join(dir, file.Name()))
		}
	}
	return nil, errors.Join(errors.New("npm left no archive"), err)
}

// FromFile reads a release's archive.
func FromFile(path string) (*Package, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadPackage(file)
}

// FromURL downloads a release's archive.
func FromURL(ctx context.Context, client *http.Client, address string) (*Package, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // or the client may unzip an archive that is labelled as encoded
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	return ReadPackage(http.MaxBytesReader(nil, response.Body, maxUnpackedSize))
}
