// Package cloud finds the address and the credentials for Amazon Bedrock, Google Vertex AI and Azure, where a key
// is not all that it takes.
package cloud

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"archimedes/internal/sys/environ"
	"archimedes/llm"
)

// Cloud is one of them. It is safe for concurrent use.
type Cloud interface {
	// Detect names the sign-in of the cloud's own tools that an account has, or returns "". It runs nothing, and
	// stays off the network.
	Detect(Account) string
	// Authorize completes the access to a model. Where that has no key, it uses the sign-in of the cloud's tools.
	Authorize(context.Context, Account, *llm.Model, *llm.Access) error
	// Setup says what to ask of a person.
	Setup() Setup
}

// Account is how a person has set a provider up.
type Account struct {
	// Env is the environment under Stored.
	Env environ.Env
	// Stored has the variables of the provider's entry in auth.json.
	Stored map[string]string
	// Chosen says that there is such an entry, without a key. Only then is the machine itself asked for credentials,
	// since that means a request to a metadata address.
	Chosen bool
	// Custom says that models.json adds the provider, whose address no variable may then replace.
	Custom bool
}

// Setup is what a login asks for after the key.
type Setup struct {
	// SignIn names what serves without a key, or is "" if nothing does.
	SignIn string
	// Variables ends the advice "or set KEY" with what else would do.
	Variables string
	// WithKey and WithoutKey are the questions.
	WithKey, WithoutKey []Question
}

// Question asks for a variable.
type Question struct {
	Variable, Text string
	Optional       bool
}

// Clouds has them all, with the credentials that they have fetched.
type Clouds struct {
	bedrock bedrock
	vertex  vertex
}

// New returns clouds that fetch credentials with the client, until life ends.
func New(life context.Context, client *http.Client) *Clouds {
	return &Clouds{bedrock: bedrock{client: client}, vertex: vertex{life: life, client: client}}
}

// Of returns the cloud of a provider and an API, or nil.
func (c *Clouds) Of(provider string, api llm.API) Cloud {
	switch {
	case api == llm.BedrockConverse:
		return &c.bedrock
	case api == llm.GoogleVertex:
		return &c.vertex
	case api == llm.AzureResponses || provider == "azure":
		return azure{}
	}
	return nil
}

// get returns the first of the variables that is set.
func (a Account) get(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(a.Env.Get(name)); value != "" {
			return value
		}
	}
	return ""
}

// isLabel reports whether a region or a resource can be part of a host's name without leading to another host.
func isLabel(name string) bool {
	return name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// cache keeps a source of credentials for as long as all that it was made from stays the same.
type cache[T any] struct{ sources sync.Map }

func (c *cache[T]) get(madeFrom string, build func() (T, error)) (T, error) {
	once, _ := c.sources.LoadOrStore(madeFrom, sync.OnceValues(build))
	source, err := once.(func() (T, error))()
	if err != nil {
		c.sources.Delete(madeFrom)
	}
	return source, err
}
