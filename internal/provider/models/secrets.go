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
var otherWork = []string{"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_CLIENT_SECRET", "GITHUB_TOKEN", "GH_TOKEN"}

// Secrets returns all that are known by now. It runs no key command: the set does, when one's output may be shown.
func (r *Registry) Secrets() *secret.Set {
	names := r.keyVariables()
	for _, source := range slices.Concat(slices.Collect(maps.Keys(names)), otherWork, []string{FromFlag, fromStore, fromModels, fromMCP}) {
		r.secrets.Add(source)
	}
	for _, pair := range r.opts.Env {
		if name, value, _ := strings.Cut(pair, "="); names[strings.ToUpper(name)] || slices.Contains(otherWork, name) {
			r.secrets.Add(name, value)
		}
	}
	r.eachKey(func(source, text string) {
		if key, err := expand.Variables(r.opts.Env, text); err == nil && !expand.IsCommand(text) {
			r.secrets.Add(source, key)
		}
	})
	for _, entry := range r.store.Read().Entries {
		if r.secrets.Add(fromStore, entry.Access); entry.Refresh != nil {
			r.secrets.Add(fromStore, *entry.Refresh)
		}
		for name, value := range entry.Env {
			r.secrets.AddNamed(fromStore, name, value)
		}
	}
	return &r.secrets
}

// loadSecrets is a secret.Loader. A key command that fails is reported by the request that needs it.
func (r *Registry) loadSecrets(ctx context.Context, line string) {
	r.loadPiTokens()
	stored := r.store.Read()
	for _, p := range r.roster.Load().providers {
		found, _ := r.locate(p, stored)
		if found.command != "" && (expand.Exposed(found.command, line) || printsKey(line, p.ID)) {
			_, _ = r.secret(ctx, p, found, 0)
		}
	}
	r.eachHeader(func(text string) {
		if expand.Exposed(text, line) {
			value, _ := expand.Value(ctx, r.opts.Env, r.opts.WorkDir, text)
			r.secrets.Add(fromModels, value)
		}
	})
}

// printsKey knows the auth commands, ours and Pi's, that print a provider's key.
func printsKey(line, provider string) bool {
	has := func(word string) bool { return strings.Contains(line, word) }
	return has("auth") && (has("print-api-key") || has("--credentials")) && (has(provider) || !has("--provider"))
}

// loadPiTokens reads the file in which Pi keeps its own sign-ins to MCP servers.
func (r *Registry) loadPiTokens() {
	var signIns map[string]struct {
		Tokens struct {
			Access  string `json:"access_token"`
			Refresh string `json:"refresh_token"`
		} `json:"tokens"`
		Client struct {
			Secret string `json:"client_secret"`
		} `json:"clientInformation"`
	}
	text, _ := safefile.Read(filepath.Join(r.opts.AgentDir, "mcp-auth.json"), 16<<20)
	_ = jsonx.Unmarshal(text, &signIns) // it is Pi's to complain of
	for _, in := range signIns {
		r.secrets.Add(fromMCP, in.Tokens.Access, in.Tokens.Refresh, in.Client.Secret)
	}
}

// Withhold returns an environment without the providers' keys, but for those that pass names, and what it took out.
func (r *Registry) Withhold(env environ.Env, pass []string) (rest environ.Env, withheld []string) {
	names := r.keyVariables()
	rest = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		isKey := names[strings.ToUpper(name)] && !slices.ContainsFunc(pass, func(p string) bool { return strings.EqualFold(p, name) })
		if isKey {
			withheld = append(withheld, name)
		}
		return isKey
	})
	return rest, withheld
}

// keyVariables are in upper case, since Windows ignores it.
func (r *Registry) keyVariables() map[string]bool {
	names := map[string]bool{"ANTHROPIC_OAUTH_TOKEN": true} // Pi's
	for _, name := range r.roster.Load().keyVariables {
		names[name] = true
	}
	r.eachKey(func(_, text string) {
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
func (r *Registry) eachKey(visit func(source, text string)) {
	key := func(source, text string) {
		if text != "" {
			visit(source, text)
		}
	}
	for _, entry := range r.store.Read().Entries {
		key(fromStore, entry.Key)
	}
	for _, p := range r.roster.Load().providers {
		key(fromModels, p.entry.APIKey)
	}
	r.eachHeader(func(text string) { key(fromModels, text) })
}

// eachHeader visits the values of the headers in models.json that are named as secrets.
func (r *Registry) eachHeader(visit func(text string)) {
	headers := func(all map[string]string) {
		for name, text := range all {
			if secret.IsName(name) {
				visit(text)
			}
		}
	}
	for _, p := range r.roster.Load().providers {
		headers(p.entry.Headers)
		for _, model := range p.definitions {
			headers(model.Headers)
		}
		for _, model := range p.overrides {
			headers(model.Headers)
		}
	}
}
