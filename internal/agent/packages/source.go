// Package packages installs, updates and removes Pi's packages, in the places and the ways that Pi does.
package packages

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// Kind says where a package comes from.
type Kind int

// The kinds of source.
const (
	Local Kind = iota
	NPM
	Git
)

// Source is what follows "install", or an entry of the "packages" setting.
type Source struct {
	// Text is the source as it was typed.
	Text string
	Kind Kind
	// Name is the same for all spellings and versions: npm's name, a repository's host and path, or a local path.
	Name string
	// Version is npm's version, range or tag, or git's ref.
	Version string
	// URL is what git clones.
	URL string
}

// Parse takes for a path whatever is no npm or git source.
func Parse(text string) (Source, error) {
	trimmed := strings.TrimSpace(text)
	if spec, ok := strings.CutPrefix(trimmed, "npm:"); ok {
		return parseNPM(text, strings.TrimSpace(spec))
	}
	scheme, rest, _ := strings.Cut(trimmed, ":")
	switch isURL := strings.HasPrefix(rest, "//"); {
	case isURL && slices.Contains([]string{"http", "https", "ssh", "git"}, strings.ToLower(scheme)):
		return parseGit(text, trimmed)
	case scheme == "git" && trimmed != scheme:
		return parseGit(text, strings.TrimSpace(rest))
	case isURL && scheme == "file":
		return parseFileURL(text, trimmed)
	case trimmed == "":
		return Source{}, fmt.Errorf("%q is no package: give npm:NAME, git:HOST/PATH, a URL or a path", text)
	}
	return Source{Text: text, Name: trimmed}, nil
}

func parseNPM(text, spec string) (Source, error) {
	source := Source{Text: text, Kind: NPM, Name: spec}
	if at := strings.LastIndexByte(spec, '@'); at > 0 {
		at = 1 + strings.IndexByte(spec[1:], '@') // the first may start a scope
		source.Name, source.Version = spec[:at], spec[at+1:]
	}
	scoped, slashes := strings.HasPrefix(source.Name, "@"), strings.Count(source.Name, "/")
	if !staysInside(source.Name) || slashes > 1 || scoped != (slashes == 1) {
		return Source{}, fmt.Errorf("%s names no npm package: write npm:NAME or npm:@SCOPE/NAME", text)
	}
	return source, nil
}

func parseFileURL(text, address string) (Source, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Path == "" {
		return Source{}, fmt.Errorf("%s names no path", text)
	}
	path := parsed.Path
	if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	return Source{Text: text, Name: filepath.FromSlash(path)}, nil
}

// shortHosts are the hosts that may be written as in github:owner/name.
var shortHosts = map[string]string{"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}

func parseGit(text, address string) (Source, error) {
	server, path := splitAddress(address)
	path, ref := cutAny(path, "@#")
	host := hostOf(server)
	path = strings.TrimRight(path, "/")
	if repository, branch, ok := strings.Cut(path, "/tree/"); ok && host == "github.com" {
		path, ref = repository, cmp.Or(ref, branch)
	}
	source := Source{
		Text: text, Kind: Git, Name: host + "/" + strings.TrimSuffix(path, ".git"), Version: ref, URL: server + path,
	}
	if !staysInside(source.Name) || !strings.Contains(path, "/") || strings.HasPrefix(ref, "-") ||
		strings.HasPrefix(server, "-") {
		return Source{}, fmt.Errorf("%s names no repository: write git:HOST/OWNER/NAME, with @REF if you like", text)
	}
	return source, nil
}

// splitAddress returns the start of a repository's URL, up to and with the sign before its path, and the rest.
func splitAddress(address string) (server, path string) {
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		authority, path, _ := strings.Cut(rest, "/")
		return scheme + "://" + authority + "/", path
	}
	first, rest, _ := strings.Cut(address, "/")
	host, owner, hasColon := strings.Cut(first, ":")
	switch {
	case hasColon && shortHosts[host] != "":
		return "https://" + shortHosts[host] + "/", owner + "/" + rest
	case hasColon && strings.Contains(host, "@"):
		return host + ":", owner + "/" + rest
	case !strings.Contains(host, ".") && host != "localhost":
		return "https://github.com/", address
	}
	return "https://" + first + "/", rest
}

func hostOf(server string) string {
	if !strings.Contains(server, "://") {
		server = "ssh://" + strings.TrimSuffix(server, ":")
	}
	parsed, err := url.Parse(server)
	if err != nil {
		return ""
	}
	host := strings.ToLower(parsed.Hostname())
	for _, known := range shortHosts {
		if host == "www."+known {
			return known
		}
	}
	return host
}

func cutAny(text, signs string) (before, after string) {
	if at := strings.IndexAny(text, signs); at >= 0 {
		return text[:at], text[at+1:]
	}
	return text, ""
}

// staysInside reports whether a name is safe below the directory of packages, and as an argument.
func staysInside(name string) bool {
	return !strings.ContainsAny(name, "\\\x00") && !strings.HasPrefix(name, "-") &&
		!slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.Trim(part, ".") == "" })
}
