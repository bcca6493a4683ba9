package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"archimedes/internal/provider/auth"
	"archimedes/internal/provider/cloud"
	"archimedes/internal/provider/oauth"
)

// Method is a way to sign in.
type Method string

// The ways to sign in.
const (
	ByBrowser    Method = "browser"
	ByDeviceCode Method = "device"
	ByAPIKey     Method = "api_key"
)

// Prompter is how a sign-in reaches the person. Login makes one call at a time, and none after it returns.
type Prompter interface {
	oauth.Prompter
	// AskSecret is AskText for an answer that must not be shown or kept.
	AskSecret(ctx context.Context, question string) (string, error)
}

// logins adds and removes the entries of auth.json.
type logins struct{ *credentials }

// Login signs in to a provider and saves the credential in place of any earlier one.
func (l *logins) Login(ctx context.Context, provider string, method Method, person Prompter) error {
	p, err := l.current.Load().require(provider)
	switch {
	case err != nil:
		return err
	case len(p.methods()) == 0:
		return fmt.Errorf("%s signs in only through Pi: run %s, and Archimedes uses that sign-in", p.ID,
			p.piLoginCommand())
	case !slices.Contains(p.methods(), method):
		return fmt.Errorf("%s has no sign-in by %s", p.ID, method)
	}
	// Find out that the file cannot be edited before the person goes to any trouble.
	if err := l.store.Update(ctx, p.ID, func(*auth.Entry) (*auth.Entry, error) { return nil, nil }); err != nil {
		return err
	}
	var entry *auth.Entry
	if method == ByAPIKey {
		entry, err = l.askForKey(ctx, p, person)
	} else {
		entry, err = l.signIn(ctx, p, method, person)
	}
	if err != nil {
		return fmt.Errorf("could not sign in to %s: %w", p.Name, err)
	}
	l.fetcher.forget(p.ID, entry.Key)
	return l.store.Update(context.WithoutCancel(ctx), p.ID, func(*auth.Entry) (*auth.Entry, error) {
		return entry, nil
	})
}

// Logout removes a provider's entry from auth.json, and reports whether it had one. It revokes nothing.
func (l *logins) Logout(ctx context.Context, provider string) (bool, error) {
	return l.store.Delete(ctx, provider)
}

func (p *provider) methods() []Method {
	var methods []Method
	client := p.entry.SignIn
	if client != nil && client.AuthorizationURL != "" || client == nil && p.ID == "openrouter" {
		methods = append(methods, ByBrowser)
	}
	if client != nil && client.DeviceURL != "" {
		methods = append(methods, ByDeviceCode)
	}
	if !p.builtIn || len(p.KeyVariables) > 0 {
		methods = append(methods, ByAPIKey)
	}
	return methods
}

func (l *logins) signIn(ctx context.Context, p *provider, method Method, person Prompter) (*auth.Entry, error) {
	var entry auth.Entry
	var token *oauth2.Token
	var err error
	switch client := p.entry.SignIn; {
	case client == nil:
		token, err = oauth.OpenRouterLogin(ctx, l.opts.HTTP, person)
	case method == ByDeviceCode:
		entry.IssuedTo = client.ID
		token, err = client.DeviceLogin(ctx, l.opts.HTTP, person)
	default:
		entry.IssuedTo = client.ID
		token, err = client.BrowserLogin(ctx, l.opts.HTTP, person)
	}
	if err != nil {
		return nil, err
	}
	return withToken(&entry, token), nil
}

// askForKey also asks for the variables that the provider needs and the environment lacks.
func (l *logins) askForKey(ctx context.Context, p *provider, person Prompter) (*auth.Entry, error) {
	question, setup := "API key for "+p.Name, l.setupOf(p)
	if p.keyIsOptional() {
		question += " (if it has one)"
	} else if setup.SignIn != "" {
		question += " (or nothing, to use " + setup.SignIn + ")"
	}
	key, err := person.AskSecret(ctx, question)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	entry := &auth.Entry{Type: auth.APIKey, Key: strings.TrimSpace(key), Env: map[string]string{}}
	// Enter alone is an answer. A pipe that brought nothing is not.
	if entry.Key == "" && !p.keyIsOptional() && (setup.SignIn == "" || err != nil) {
		return nil, errors.New("no key was given")
	}
	if err := oneLine(entry.Key); err != nil {
		return nil, fmt.Errorf("the key is not usable: %w", err)
	}
	questions := setup.WithKey
	if entry.Key == "" {
		questions = setup.WithoutKey
	}
	for _, name := range placeholders(cmp.Or(p.entry.BaseURL, p.BaseURL)) {
		questions = append(questions, cloud.Question{Variable: name, Text: name})
	}
	if err := l.askForVariables(ctx, person, entry.Env, questions); err != nil {
		return nil, err
	}
	if validateURL(entry.Env["LLAMA_BASE_URL"]) != nil {
		return nil, errors.New("LLAMA_BASE_URL must be an address such as http://127.0.0.1:9931")
	}
	return entry, nil
}

// askForVariables puts the answers in env. A variable that is set already is kept, not asked for.
func (l *logins) askForVariables(
	ctx context.Context, person Prompter, env map[string]string, all []cloud.Question,
) error {
	for _, question := range all {
		value := l.opts.Env.Get(question.Variable)
		if value == "" {
			answer, err := person.AskText(ctx, question.Text)
			value = answer
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
		}
		value = strings.TrimSpace(value)
		switch {
		case value != "":
			env[question.Variable] = value
		case !question.Optional:
			return fmt.Errorf("no %s was given", question.Variable)
		}
	}
	return nil
}

// Stored returns the sorted ids that auth.json has a credential for, whether or not they are providers here.
func (l *logins) Stored() []string { return slices.Sorted(maps.Keys(l.store.Read().Entries)) }

// CredentialsPath returns the path of auth.json.
func (l *logins) CredentialsPath() string { return l.store.Path() }
