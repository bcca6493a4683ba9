package models

import (
	"slices"
	"strings"

	"archimedes/internal/provider/expand"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/secret"
)

// Secrets returns all that are known by now. It runs no key command: such a key is known once it has been used.
func (r *Registry) Secrets() *secret.Set {
	names := r.keyVariables()
	for _, pair := range r.opts.Env {
		if name, value, _ := strings.Cut(pair, "="); names[strings.ToUpper(name)] || servesOtherWork(name) {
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

// servesOtherWork knows the credentials that commands need for their own sake. They are masked, and not withheld.
func servesOtherWork(name string) bool {
	switch name {
	case "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_CLIENT_SECRET", "GITHUB_TOKEN", "GH_TOKEN":
		return true
	}
	return false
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
	headers := func(all map[string]string) {
		for name, text := range all {
			if secret.IsName(name) {
				key(fromModels, text)
			}
		}
	}
	for _, entry := range r.store.Read().Entries {
		key(fromStore, entry.Key)
	}
	for _, p := range r.roster.Load().providers {
		key(fromModels, p.entry.APIKey)
		headers(p.entry.Headers)
		for _, model := range p.definitions {
			headers(model.Headers)
		}
		for _, model := range p.overrides {
			headers(model.Headers)
		}
	}
}
