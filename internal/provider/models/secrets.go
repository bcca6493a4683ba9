package models

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/provider/expand"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/secret"
)

// fromMCP is the source of a server's secret, as package mcp/servers has it.
const fromMCP = "MCP"

// otherWork has the credentials that commands need for their own sake. They are masked, and not withheld.
var otherWork = []string{
	"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_CLIENT_SECRET", "GITHUB_TOKEN", "GH_TOKEN",
}

// secretIndex knows which values and variables are the providers' secrets.
type secretIndex struct {
	*credentials
	secrets *secret.Set
}

func newSecretIndex(c *credentials) *secretIndex {
	x := &secretIndex{c, &c.fetcher.secrets}
	x.secrets.AddLoader("providers", x.loadSecrets)
	return x
}

// Secrets returns all that are known by now. It runs no key command: the set does, when one's output may be shown.
func (x *secretIndex) Secrets() *secret.Set {
	names := x.keyVariables()
	for _, source := range slices.Concat(slices.Collect(maps.Keys(names)), otherWork,
		[]string{FromFlag, fromStore, fromModels, fromMCP}) {
		x.secrets.Add(source)
	}
	for _, pair := range x.opts.Env {
		if name, value, _ := strings.Cut(pair, "="); names[strings.ToUpper(name)] || slices.Contains(otherWork, name) {
			x.secrets.Add(name, value)
		}
	}
	x.eachKey(func(source, text string) {
		if key, err := expand.Variables(x.opts.Env, text); err == nil && !expand.IsCommand(text) {
			x.secrets.Add(source, key)
		}
	})
	for _, entry := range x.store.Read().Entries {
		x.secrets.Add(fromStore, entry.Access)
		if entry.Refresh != nil {
			x.secrets.Add(fromStore, *entry.Refresh)
		}
		for name, value := range entry.Env {
			x.secrets.AddNamed(fromStore, name, value)
		}
	}
	return x.secrets
}

// loadSecrets is a secret.Loader. A key command that fails is reported by the request that needs it.
func (x *secretIndex) loadSecrets(ctx context.Context, line string) {
	x.loadPiTokens()
	stored := x.store.Read()
	for _, p := range x.current.Load().providers {
		found, _ := x.locate(p, stored)
		if found.command != "" && (expand.Exposed(found.command, line) || printsKey(line, p.ID)) {
			_, _ = x.fetcher.secret(ctx, p, found, 0)
		}
	}
	x.eachHeader(func(text string) {
		if expand.Exposed(text, line) {
			value, _ := expand.Value(ctx, x.opts.Env, x.opts.WorkDir, text)
			x.secrets.Add(fromModels, value)
		}
	})
}

// printsKey knows the auth commands, ours and Pi's, that print a provider's key.
func printsKey(line, provider string) bool {
	has := func(word string) bool { return strings.Contains(line, word) }
	return has("auth") && (has("print-api-key") || has("--credentials")) && (has(provider) || !has("--provider"))
}

// loadPiTokens reads the file in which Pi keeps its own sign-ins to MCP servers.
func (x *secretIndex) loadPiTokens() {
	var signIns map[string]struct {
		Tokens struct {
			Access  string `json:"access_token"`
			Refresh string `json:"refresh_token"`
		} `json:"tokens"`
		Client struct {
			Secret string `json:"client_secret"`
		} `json:"clientInformation"`
	}
	text, _ := safefile.Read(filepath.Join(x.opts.AgentDir, "mcp-auth.json"), 16<<20)
	_ = jsonx.Unmarshal(text, &signIns) // it is Pi's to complain of
	for _, in := range signIns {
		x.secrets.Add(fromMCP, in.Tokens.Access, in.Tokens.Refresh, in.Client.Secret)
	}
}

// Withhold returns an environment without the providers' keys, but for those that pass names, and what it took out.
func (x *secretIndex) Withhold(env environ.Env, pass []string) (rest environ.Env, withheld []string) {
	names := x.keyVariables()
	rest = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		isKey := names[strings.ToUpper(name)] && !slices.ContainsFunc(pass, func(p string) bool {
			return strings.EqualFold(p, name)
		})
		if isKey {
			withheld = append(withheld, name)
		}
		return isKey
	})
	return rest, withheld
}

// keyVariables are in upper case, since Windows ignores it.
func (x *secretIndex) keyVariables() map[string]bool {
	names := map[string]bool{"ANTHROPIC_OAUTH_TOKEN": true} // Pi's
	for _, name := range x.current.Load().keyVariables {
		names[name] = true
	}
	x.eachKey(func(_, text string) {
		named := expand.Names(text)
		for _, name := range named {
			// The $USER of "$USER:$TOKEN" is no key, nor is the $HOME of a command.
			if secret.IsName(name) || len(named) == 1 && !expand.IsCommand(text) {
				names[strings.ToUpper(name)] = true
			}
		}
	})
	return names
}

// eachKey visits the keys as the two files have them.
func (x *secretIndex) eachKey(visit func(source, text string)) {
	key := func(source, text string) {
		if text != "" {
			visit(source, text)
		}
	}
	for _, entry := range x.store.Read().Entries {
		key(fromStore, entry.Key)
	}
	for _, p := range x.current.Load().providers {
		key(fromModels, p.entry.APIKey)
	}
	x.eachHeader(func(text string) { key(fromModels, text) })
}

// eachHeader visits the values of the headers in models.json that are named as secrets.
func (x *secretIndex) eachHeader(visit func(text string)) {
	headers := func(all map[string]string) {
		for name, text := range all {
			if secret.IsName(name) {
				visit(text)
			}
		}
	}
	for _, p := range x.current.Load().providers {
		headers(p.entry.Headers)
		for _, model := range p.definitions {
			headers(model.Headers)
		}
		for _, model := range p.overrides {
			headers(model.Headers)
		}
	}
}
