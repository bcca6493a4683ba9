package models

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/provider/apis"
	"archimedes/internal/provider/catalog"
	"archimedes/internal/provider/oauth"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// providerEntry is a member of "providers" in models.json.
type providerEntry struct {
	Name       string                 `json:"name"`
	BaseURL    string                 `json:"baseUrl"`
	API        llm.API                `json:"api"`
	APIKey     string                 `json:"apiKey"`
	AuthHeader bool                   `json:"authHeader"`
	Headers    map[string]string      `json:"headers"`
	Compat     object                 `json:"compat"`
	Models     []jsonx.Value          `json:"models"`
	Overrides  map[string]jsonx.Value `json:"modelOverrides"`
	// PiOAuth names one of Pi's own sign-ins. SignIn is ours, and Pi ignores it.
	PiOAuth string        `json:"oauth"`
	SignIn  *oauth.Client `json:"signIn"`
}

// modelEntry is a member of "models" or "modelOverrides".
type modelEntry struct {
	ID      string            `json:"id"`
	API     llm.API           `json:"api"`
	BaseURL string            `json:"baseUrl"`
	Headers map[string]string `json:"headers"`
	Compat  object            `json:"compat"`
	// Type is "chat" or "", or else names a kind of model that only Pi uses.
	Type string `json:"type"`
	// Fields are the other members, which have the names and shapes of llm.Model's.
	Fields jsonx.Value `json:",embed"`
}

type object = map[string]jsonx.Value

// loader builds a providerSet, and notes what it has to leave out.
type loader struct {
	providerSet
	path string
}

func newLoader(path string) *loader {
	l := &loader{path: path, providerSet: providerSet{leftOut: map[string]error{}}}
	for _, builtIn := range catalog.Providers() {
		l.providers = append(l.providers, &provider{Provider: builtIn, builtIn: true})
		l.keyVariables = append(l.keyVariables, builtIn.KeyVariables...)
	}
	return l
}

// CheckProvider returns what would be reported about a member of "providers" in models.json.
func CheckProvider(id string, entry jsonx.Value) []error {
	l := newLoader("models.json")
	_ = l.addProvider(id, entry) // it is among the problems, unless the provider works inside Pi
	return l.problems
}

func loadProviders(agentDir string) *providerSet {
	l := newLoader(filepath.Join(agentDir, "models.json"))
	var file struct {
		Providers orderedMembers `json:"providers"`
		Others    jsonx.Value    `json:",embed"`
	}
	if err := config.ReadJSON(l.path, &file); err != nil {
		l.problems = append(l.problems, err)
	}
	l.checkKeys("", file.Others, []string{"providers", "$schema"})
	for _, member := range file.Providers {
		if err := l.addProvider(member.name, member.value); err != nil {
			// A built-in provider goes too, or requests meant for a proxy would go past it.
			l.providers = slices.DeleteFunc(l.providers, func(p *provider) bool { return p.ID == member.name })
			l.leftOut[member.name] = err
		}
	}
	cache := sync.OnceValue(func() piCache { return readPiCache(agentDir) })
	l.renamed = sync.OnceValue(func() map[string]string { return readRenamings(agentDir) })
	l.catalog = catalog.Open(agentDir)
	for _, p := range l.providers {
		p.models = sync.OnceValue(func() []*llm.Model { return p.compose(l.catalog, cache) })
	}
	return &l.providerSet
}

func (l *loader) addProvider(id string, raw jsonx.Value) error {
	p := l.provider(id)
	if p == nil || p.ID != id {
		p = &provider{Provider: catalog.Provider{ID: id, Name: id}}
		l.providers = append(l.providers, p)
	}
	var entry providerEntry
	key := "providers." + id
	l.checkKeys(key+".", raw, append(config.KeysOf[providerEntry](), "imageModelOverrides", "classifierModelOverrides"))
	if err := cmp.Or(decode(raw, &entry), entry.validate()); err != nil {
		return l.report(key, err)
	}
	p.entry = entry
	p.Name = cmp.Or(entry.Name, p.Name)
	p.definitions = nil
	p.overrides = map[string]modelEntry{}
	if entry.PiOAuth != "" {
		return l.onlyInPi(id)
	}
	var foreign []string
	var invalid error
	modelKeys := slices.Concat(config.KeysOf[modelEntry](), config.KeysOf[llm.Model](), []string{
		"promptCache", "output",
	})
	for i, raw := range entry.Models {
		l.checkKeys(fmt.Sprintf("%s.models[%d].", key, i), raw, modelKeys)
		switch definition, err := p.define(raw); {
		case errors.Is(err, errNoChat):
			invalid = cmp.Or(invalid, error(OnlyInPiError{id}))
		case errors.Is(err, errForeignAPI):
			foreign = append(foreign, id+"/"+definition.ID)
		case err != nil:
			invalid = l.report(fmt.Sprintf("%s.models[%d]", key, i), err)
		default:
			p.definitions = append(p.definitions, definition)
		}
	}
	for _, model := range slices.Sorted(maps.Keys(entry.Overrides)) {
		l.checkKeys(key+".modelOverrides."+model+".", entry.Overrides[model], modelKeys)
		if override, err := parseModelEntry(entry.Overrides[model]); err != nil {
			_ = l.report(key+".modelOverrides."+model, err)
		} else {
			p.overrides[model] = override
		}
	}
	if p.builtIn || len(p.definitions) > 0 {
		l.foreign = append(l.foreign, foreign...)
		return nil
	}
	if len(foreign) > 0 || catalog.OnlyInPi(id) {
		return l.onlyInPi(id)
	}
	if speaks(entry.API) && entry.BaseURL != "" {
		return nil // enough for an unlisted model
	}
	if invalid != nil {
		return invalid
	}
	return l.report(
		key, errors.New("is not built in, so it needs models; the provider of an extension works inside Pi"),
	)
}

func (l *loader) report(key string, err error) error {
	separator := " "
	if _, inner := errors.AsType[memberError](err); inner {
		separator = "."
	}
	err = fmt.Errorf("%s: %s%s%w", l.path, key, separator, err)
	l.problems = append(l.problems, err)
	return err
}

func (l *loader) checkKeys(prefix string, object jsonx.Value, known []string) {
	for _, err := range config.CheckKeys(object, known) {
		l.problems = append(l.problems, fmt.Errorf("%s: %s%w", l.path, prefix, err))
	}
}

func (l *loader) onlyInPi(id string) error {
	l.foreign = append(l.foreign, id)
	return OnlyInPiError{id}
}

func (e *providerEntry) validate() error {
	if e.SignIn != nil {
		if err := e.SignIn.Validate(); err != nil {
			return memberError("signIn " + err.Error())
		}
	}
	return validateURL(e.BaseURL)
}

var (
	errForeignAPI = errors.New("the API is not one that Archimedes speaks")
	errNoChat     = errors.New("the model does not chat")
)

// define checks a member of "models".
func (p *provider) define(raw jsonx.Value) (modelEntry, error) {
	entry, err := parseModelEntry(raw)
	api := cmp.Or(entry.API, p.entry.API, p.API)
	switch {
	case err != nil:
		return entry, err
	case entry.Type == "image" || entry.Type == "classifier":
		return entry, errNoChat
	case entry.ID == "":
		return entry, errors.New("needs an id")
	case onlyPiSpeaks(api) || api == "" && catalog.OnlyInPi(p.ID):
		return entry, errForeignAPI
	case !speaks(api):
		return entry,
			fmt.Errorf("has the api %q: set it or its provider's to one of %s; an extension's API works inside Pi",
				api, strings.Join(apis.Names(), ", "))
	case !p.builtIn && cmp.Or(entry.BaseURL, p.entry.BaseURL) == "":
		return entry, errors.New("needs a baseUrl, of its own or on its provider")
	}
	return entry, nil
}

// parseModelEntry tries the entry on a blank model, so that it cannot fail on a real one.
func parseModelEntry(raw jsonx.Value) (modelEntry, error) {
	// JavaScript reads 200000.0 and 2e5 as whole numbers.
	raw = raw.Clone()
	_ = raw.Format(jsonx.Options, jsontext.CanonicalizeRawFloats(true)) // decode reports what is invalid
	var entry modelEntry
	trial := new(catalog.Provider).Blank("")
	if err := cmp.Or(decode(raw, &entry), decode(raw, trial), validateURL(entry.BaseURL)); err != nil {
		return entry, err
	}
	switch {
	case trial.ContextWindow <= 0:
		return entry, memberError("contextWindow must be above 0")
	case trial.MaxTokens <= 0:
		return entry, memberError("maxTokens must be above 0")
	case slices.ContainsFunc(trial.Input,
		func(kind llm.BlockType) bool { return kind != llm.BlockText && kind != llm.BlockImage }):
		return entry, memberError(`input may hold only "text" and "image"`)
	}
	return entry, nil
}

func validateURL(address string) error {
	if address == "" {
		return nil
	}
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return memberError("baseUrl must be an address that starts with http:// or https://")
	}
	return nil
}

func speaks(api llm.API) bool {
	_, found := apis.Find(api)
	return found
}

func onlyPiSpeaks(api llm.API) bool {
	return api == "google-interactions" || api == "pi-messages"
}

// memberError is a fault whose text starts with the key of the member that has it.
type memberError string

func (e memberError) Error() string { return string(e) }

// decode names the member of the wrong type, but not its value, which may be a secret.
func decode(raw jsonx.Value, v any) error {
	if raw.Kind() != '{' {
		return errors.New("must be an object")
	}
	err := jsonx.Unmarshal(raw, v)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.GoType != nil {
		want := cmp.Or(map[string]string{
			"string": "a string", "bool": "true or false", "int": "a whole number", "float64": "a number",
			"slice": "an array",
		}[wrong.GoType.Kind().String()], "an object")
		return memberError(strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), ".") + " must be " + want)
	}
	return err
}

// orderedMembers is an object in the order of the file, which decides the default model.
type orderedMembers []member

type member struct {
	name  string
	value jsonx.Value
}

func (m *orderedMembers) UnmarshalJSON(data []byte) error {
	var values object
	if err := jsonx.Unmarshal(data, &values); err != nil || len(values) == 0 {
		return err
	}
	dec := jsontext.NewDecoder(bytes.NewReader(data), jsonx.Options)
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() == '"' {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		// A repeated name has its first place and its last value, as in JavaScript.
		if name := token.String(); values[name] != nil {
			*m = append(*m, member{name, values[name]})
			delete(values, name)
		}
		if err := dec.SkipValue(); err != nil {
			return err
		}
	}
	return nil
}
