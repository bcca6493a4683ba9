package servers

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

const (
	defaultTimeout = time.Minute
	// forever stands in for spans that a Duration cannot hold.
	forever = 100 * 365 * 24 * time.Hour
)

// entry is a server as the files spell it.
type entry struct {
	Description string `json:"description"`
	Type        string `json:"type"`
	Disabled    bool   `json:"disabled"`
	Enabled     *bool  `json:"enabled"`

	Command string          `json:"command"`
	Args    []word          `json:"args"`
	Env     map[string]word `json:"env"`
	Dir     string          `json:"cwd"`
	Debug   bool            `json:"debug"`

	URL      string          `json:"url"`
	Headers  map[string]word `json:"headers"`
	Auth     auth            `json:"auth"`
	OAuth    auth            `json:"oauth"`
	Token    string          `json:"bearerToken"`
	TokenEnv string          `json:"bearerTokenEnv"`

	Lifecycle       string   `json:"lifecycle"`
	IdleMinutes     *float64 `json:"idleTimeout"`
	TimeoutSeconds  float64  `json:"timeout"`
	TimeoutMs       float64  `json:"requestTimeoutMs"`
	Protocol        string   `json:"protocol"`
	ProtocolVersion string   `json:"protocolVersion"`

	Direct          jsonx.Value `json:"directTools"`
	Include         []string    `json:"includeTools"`
	Exclude         []string    `json:"excludeTools"`
	DisabledTools   []string    `json:"disabledTools"`
	Exposure        string      `json:"exposure"`
	ToolExposure    jsonx.Value `json:"toolExposure"`
	Prefix          string      `json:"toolPrefix"`
	ExposeResources *bool       `json:"exposeResources"`
}

// word is a string, or a number or boolean that stands for its spelling, as in "PORT": 3000.
type word string

func (w *word) UnmarshalJSON(data []byte) error {
	if kind := jsonx.Value(data).Kind(); kind == '0' || kind == 't' || kind == 'f' {
		*w = word(data)
		return nil
	}
	return jsonx.Unmarshal(data, (*string)(w))
}

// auth is "oauth", a boolean, or an object with a token, a provider or the settings of OAuth.
type auth struct {
	Token, Provider string
	OAuth           *OAuth
}

func (a *auth) UnmarshalJSON(data []byte) error {
	switch strings.ToLower(string(data)) {
	case `"oauth"`, "true":
		a.OAuth = new(OAuth)
		return nil
	case `"bearer"`, "false":
		return nil
	}
	var object struct {
		Token    string `json:"token"`
		Provider string `json:"provider"`
		OAuth
	}
	if jsonx.Value(data).Kind() != '{' {
		return config.Invalid(`must be "oauth" or an object`)
	}
	if err := config.DecodeValue(data, &object); err != nil {
		return config.Invalid("has a mistake: " + err.Error())
	}
	a.Token, a.Provider = object.Token, object.Provider
	if a.Token == "" && a.Provider == "" && object.OAuth != (OAuth{}) {
		a.OAuth = &object.OAuth
	}
	return nil
}

func (f fields) decode() (e entry, err error) {
	if len(f) > 0 {
		err = config.DecodeValue(jsonx.MustMarshal(f), &e)
	}
	return e, err
}

func (l *layers) server(name string) (*Server, error) {
	e, _ := l.fields.decode() // each layer has passed
	s := &Server{
		Name: name, Description: e.Description, Source: l.source, Hash: l.fields.hash(),
		Disabled: e.Disabled || e.Enabled != nil && !*e.Enabled,
		Command:  e.Command, Env: texts(e.Env), Dir: e.Dir, Debug: e.Debug,
		URL: strings.TrimSpace(e.URL), Headers: texts(e.Headers), SSE: strings.EqualFold(e.Type, "sse"),
		Token: cmp.Or(e.Auth.Token, e.Token), Provider: e.Auth.Provider, TokenEnv: e.TokenEnv,
		Timeout:       cmp.Or(span(e.TimeoutMs, time.Millisecond), span(e.TimeoutSeconds, time.Second), defaultTimeout),
		Protocol:      strings.TrimPrefix(strings.ToLower(cmp.Or(e.ProtocolVersion, e.Protocol)), "auto"),
		Lifecycle:     Lifecycle(cmp.Or(strings.ToLower(e.Lifecycle), string(Lazy))),
		Prefix:        Prefix(strings.ToLower(e.Prefix)),
		HideResources: e.ExposeResources != nil && !*e.ExposeResources,
	}
	for _, arg := range e.Args {
		s.Args = append(s.Args, string(arg))
	}
	if e.IdleMinutes != nil {
		s.IdleTimeout = new(span(*e.IdleMinutes, time.Minute))
	}
	s.OAuth = cmp.Or(e.OAuth.OAuth, e.Auth.OAuth)
	if e.OAuth.OAuth != nil {
		s.OAuth.ExpandsSecret = true
	}
	var err error
	s.Exposure, err = e.exposure()
	if err != nil {
		return nil, err
	}
	if s.Timeout < 0 || s.IdleTimeout != nil && *s.IdleTimeout < 0 {
		return nil, errors.New("a timeout is negative")
	}
	return s, cmp.Or(s.checkAddress(), s.checkChoices())
}

func (s *Server) checkAddress() error {
	if s.Command != "" {
		return nil
	}
	if s.URL == "" {
		return errors.New("it needs a command or a url")
	}
	// One with variables in it is checked once they are replaced.
	if address, err := url.Parse(s.URL); !strings.Contains(s.URL, "$") && (err != nil || !IsWeb(address)) {
		return errors.New("url must start with http:// or https://, and name a host")
	}
	if s.OAuth != nil {
		return s.OAuth.check()
	}
	return nil
}

// IsWeb reports whether an address is one of HTTP.
func IsWeb(address *url.URL) bool {
	return (address.Scheme == "http" || address.Scheme == "https") && address.Host != ""
}

func (s *Server) checkChoices() error {
	if s.Protocol != "" && !regexp.MustCompile(`^\d{4}-\d\d-\d\d$`).MatchString(s.Protocol) {
		return errors.New(`protocolVersion must be a revision, such as "2025-11-25"`)
	}
	return cmp.Or(
		oneOf("lifecycle", string(s.Lifecycle), string(Lazy), string(Eager), string(KeepAlive), string(LazyKeepAlive)),
		oneOf("toolPrefix", string(s.Prefix), Prefixes()...),
	)
}

// Exposures lists Pi's words for how a tool is reached.
func Exposures() []string {
	return []string{"direct", "deferred", "codemode", "codemode-deferred", "hidden"}
}

func (e entry) exposure() (Exposure, error) {
	x := Exposure{include: patterns(e.Include), exclude: patterns(append(e.Exclude,
		e.DisabledTools...)), overall: strings.ToLower(e.Exposure)}
	if e.Direct != nil && jsonx.Unmarshal(e.Direct, &x.direct) != nil {
		x.direct = nil
		if jsonx.Unmarshal(e.Direct, &x.directOnly) != nil {
			return x, errors.New("directTools must be true, false or a list of names")
		}
	}
	members, ok := jsonx.Members(e.ToolExposure)
	if !ok {
		return x, errors.New("toolExposure must be an object")
	}
	for _, member := range members {
		exposure := strings.ToLower(strings.Trim(string(member.Value), `"`))
		if err := oneOf("toolExposure."+member.Name, cmp.Or(exposure, "nothing"), Exposures()...); err != nil {
			return x, err
		}
		x.rules = append(x.rules, newRule(member.Name, exposure))
	}
	return x, oneOf("exposure", x.overall, Exposures()...)
}

// oneOf lets "" pass.
func oneOf(key, value string, choices ...string) error {
	if value != "" && !slices.Contains(choices, value) {
		return fmt.Errorf("%s must be one of %s", key, strings.Join(choices, ", "))
	}
	return nil
}

func span(count float64, unit time.Duration) time.Duration {
	return time.Duration(max(-1, min(count*float64(unit), float64(forever))))
}

func texts(words map[string]word) map[string]string {
	texts := make(map[string]string, len(words))
	for key, value := range words {
		texts[key] = string(value)
	}
	return texts
}
