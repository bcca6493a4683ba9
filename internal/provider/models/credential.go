package models

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"archimedes/internal/provider/auth"
	"archimedes/internal/provider/cloud"
	"archimedes/internal/provider/expand"
	"archimedes/internal/sys/environ"
	"archimedes/llm"
)

// Sources of a credential, beside the name of a variable.
const (
	FromFlag   = "--api-key"
	fromStore  = "auth.json"
	fromModels = "models.json"
)

// credentials finds each provider's credential, and makes of it what lets a request in.
type credentials struct {
	opts     Options
	store    *auth.Store
	clouds   *cloud.Clouds
	fetcher  *fetcher
	current  atomic.Pointer[providerSet]
	flagKeys sync.Map // provider → the key of UseKey
}

// credential is where a provider's key is to be had. At most one of key, command and signIn is set.
type credential struct {
	source       string
	key, command string
	signIn       *auth.Entry
	// env is the environment under the overrides in the provider's entry in auth.json.
	env environ.Env
	// keyless says that the sign-in of a cloud's own tools stands in for a key.
	keyless bool
	account cloud.Account
}

// ambient reports whether the credential was found in the environment, and not set up for a model.
func (c credential) ambient() bool { return c.keyless && !c.account.Chosen }

// locate picks the credential that outranks the others, without running anything. Its error says how to get one.
func (c *credentials) locate(p *provider, stored auth.Contents) (credential, error) {
	account, entry := cloud.Account{Env: c.opts.Env, Custom: !p.builtIn}, stored.Entries[p.ID]
	if p.proxied {
		return credential{source: "Pi", env: account.Env}, nil
	}
	if entry != nil {
		account.Stored, account.Chosen = entry.Env, entry.Key == ""
		for _, name := range slices.Sorted(maps.Keys(entry.Env)) {
			if value := entry.Env[name]; value != "" {
				account.Env = account.Env.With(name, value)
			}
		}
	}
	found, err := c.locateKey(p, entry, account.Env)
	if _, none := errors.AsType[noCredentialsError](err); none && c.cloudOf(p) != nil {
		if source := c.cloudOf(p).Detect(account); source != "" {
			found, err = credential{source: source, env: account.Env, keyless: true}, nil
		}
	}
	found.account = account
	return found, err
}

func (c *credentials) locateKey(p *provider, entry *auth.Entry, env environ.Env) (credential, error) {
	for _, name := range placeholders(cmp.Or(p.entry.BaseURL, p.BaseURL)) {
		if env.Get(name) == "" {
			return credential{}, fmt.Errorf("%s needs %s: set it, or run %s", p.ID, name, p.loginCommand())
		}
	}
	if key, ok := c.flagKeys.Load(p.ID); ok {
		return credential{source: FromFlag, key: key.(string), env: env}, nil
	}
	var unresolved error
	switch {
	case entry != nil && entry.Type == auth.OAuth && p.accepts(entry):
		return credential{source: fromStore, signIn: entry, env: env}, nil
	case entry != nil && entry.Key != "":
		found, err := p.configured(fromStore, entry.Key, env)
		unresolved = err
		if err == nil {
			return found, nil
		}
	case p.entry.APIKey != "":
		return p.configured(fromModels, p.entry.APIKey, env)
	}
	for _, name := range p.KeyVariables {
		if key := strings.TrimSpace(env.Get(name)); key != "" {
			return credential{source: name, key: key, env: env}, nil
		}
	}
	if p.keyIsOptional() && (entry != nil || env.Get("LLAMA_BASE_URL") != "") {
		return credential{source: "LLAMA_BASE_URL", env: env}, nil
	}
	return credential{}, cmp.Or(unresolved, p.noCredentials(c.setupOf(p)))
}

func (p *provider) configured(source, text string, env environ.Env) (credential, error) {
	if expand.IsCommand(text) {
		return credential{source: source, command: text, env: env}, nil
	}
	key, err := expand.Variables(env, text)
	if err != nil {
		return credential{}, p.badKey(source, err)
	}
	return credential{source: source, key: strings.TrimSpace(key), env: env}, nil
}

func (p *provider) badKey(source string, err error) error {
	return fmt.Errorf("the key for %s in %s is not usable: %w", p.ID, source, err)
}

// noCredentialsError says that a provider has no key at all, and how to get one.
type noCredentialsError string

func (e noCredentialsError) Error() string { return string(e) }

func (p *provider) noCredentials(setup cloud.Setup) error {
	advice := "run " + p.loginCommand()
	switch {
	case !p.builtIn:
		advice += `, or give it an "apiKey" in models.json (any text, for a server that needs none)`
	case p.ID == "anthropic":
		advice += ", or set ANTHROPIC_API_KEY"
	case len(p.KeyVariables) > 0:
		advice += ", or set " + p.KeyVariables[0] + setup.Variables
	case p.entry.SignIn == nil:
		advice = "sign in with " + p.piLoginCommand()
	}
	return noCredentialsError(p.ID + " has no credentials: " + advice)
}

func (p *provider) loginCommand() string   { return `"archimedes auth login ` + p.ID + `"` }
func (p *provider) piLoginCommand() string { return `"pi auth login ` + p.ID + `"` }

func (p *provider) keyIsOptional() bool { return p.ID == "llama.cpp" }

func oneLine(value string) error {
	if strings.ContainsFunc(value, func(c rune) bool { return c != '\t' && unicode.IsControl(c) }) {
		return errors.New("it holds a line break or another control character")
	}
	return nil
}

func unauthorized(err error) *llm.Error {
	return &llm.Error{Fault: llm.Unauthorized, Message: err.Error(), Cause: err}
}

// HasCredentials reports whether a request to the provider could be tried. It runs no command.
func (c *credentials) HasCredentials(provider string) bool {
	p := c.current.Load().named(provider)
	if p == nil {
		return false
	}
	_, err := c.locate(p, c.store.Read())
	return err == nil
}

// UseKey gives a provider a key that outranks all others and is not saved.
func (c *credentials) UseKey(provider, key string) {
	if p := c.current.Load().named(provider); p != nil {
		provider = p.ID
	}
	c.fetcher.secrets.Add(FromFlag, key)
	c.flagKeys.Store(provider, key)
}
