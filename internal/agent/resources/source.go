package resources

import (
	"path/filepath"
	"strings"
)

// installPath returns where Pi keeps an npm or git package, below a settings directory, or "" for a local one.
func installPath(source string) string {
	source = strings.TrimSpace(source)
	if name, ok := strings.CutPrefix(source, "npm:"); ok {
		return filepath.Join("npm", "node_modules", withoutVersion(strings.TrimSpace(name)))
	}
	address, isGit := strings.CutPrefix(source, "git:")
	_, afterScheme, isURL := strings.Cut(source, "://")
	switch {
	case isURL:
		address = afterScheme
	case !isGit:
		return ""
	}
	if at := strings.IndexAny(address, "@/"); at >= 0 && address[at] == '@' {
		address = address[at+1:] // a user name
	}
	// In a URL a colon starts a port; elsewhere it starts the path, as in git@host:owner/name.
	server, repository, _ := strings.Cut(strings.TrimSpace(address), "/")
	host, owner, _ := strings.Cut(server, ":")
	switch {
	case isURL:
		owner = ""
	case host == "github" && owner != "":
		host = "github.com"
	case owner == "" && !strings.Contains(host, ".") && !strings.Contains(withoutVersion(repository), "/"):
		host, owner = "github.com", host // owner/name alone
	}
	if host == "www.github.com" {
		host = "github.com"
	}
	repository = strings.TrimSuffix(strings.TrimRight(withoutVersion(repository), "/"), ".git")
	return filepath.Join("git", host, owner, repository)
}

// withoutVersion leaves the @ that starts a scoped name.
func withoutVersion(name string) string {
	start := min(1, len(name))
	if at := strings.IndexAny(name[start:], "@#"); at >= 0 {
		return name[:start+at]
	}
	return name
}
