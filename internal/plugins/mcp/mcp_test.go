package mcp

import (
	"context"
	"fmt"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/protocol"
)

func sourceWith(server string, tools ...string) source {
	s := source{member{Server: &servers.Server{Name: server}}, new(cache.Catalog)}
	for _, tool := range tools {
		name, description, _ := strings.Cut(tool, ": ")
		s.catalog.Tools = append(s.catalog.Tools, cache.Tool{Name: name, Description: description})
	}
	return s
}

func TestEveryToolGetsOneNameThatProvidersTake(t *testing.T) {
	name := rapid.OneOf(rapid.StringMatching(`[ab1._é -]{1,3}`),
		rapid.SampledFrom([]string{"read", "mcp", strings.Repeat("x", 70)}))
	rapid.Check(t, func(t *rapid.T) {
		var sources []source
		for _, server := range rapid.SliceOfNDistinct(name, 1, 4, rapid.ID).Draw(t, "servers") {
			sources = append(sources, sourceWith(server, rapid.SliceOfDistinct(name, rapid.ID).Draw(t, "tools")...))
		}
		d := newDirectory(sources, []string{"read", "mcp"}, true,
			servers.Prefix(rapid.SampledFrom(servers.Prefixes()).Draw(t, "prefix")))
		for _, s := range sources {
			require.Len(t, d.byServer[s.Name], len(s.catalog.Tools))
			for _, tool := range d.byServer[s.Name] {
				require.Regexp(t, `^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`, tool.name)
				require.NotContains(t, []string{"read", "mcp"}, tool.name)
				for _, name := range append(tool.aliases, tool.name) {
					require.Same(t, tool, d.byName[name])
				}
			}
		}
	})
}

func TestTheFirstClaimOnANameWins(t *testing.T) {
	d := newDirectory([]source{sourceWith("a", "get", "read"), sourceWith("b", "get", "put")}, []string{"read"},
		true, "none")
	assert.Equal(t, "get, put", namesOf(d.direct))
	assert.Equal(t, "get, a_read", namesOf(d.byServer["a"]))
	assert.Equal(t, "b_get, put", namesOf(d.byServer["b"]))
}

func TestManyDirectToolsAreMentionedIfTheSettingSaysSo(t *testing.T) {
	s := sourceWith("a")
	for i := range 60 {
		s.catalog.Tools = append(s.catalog.Tools, cache.Tool{
			Name: fmt.Sprint(i), Description: strings.Repeat("x", 1000),
		})
	}
	d := newDirectory([]source{s}, nil, true, "server")
	assert.Contains(t, d.notices(true)[0].text, "60 direct MCP tools add about 15,000 tokens")
	assert.Empty(t, d.notices(false))
}

func TestSearchPrefersNamesAndRareWords(t *testing.T) {
	d := newDirectory([]source{sourceWith("hub",
		"list_files: Lists the files of an issue", "createIssue: Opens a ticket", "list_issues: Lists tickets",
		"list_labels", "screenshot: Takes a picture",
	)}, nil, true, "none")
	for query, want := range map[string]string{
		"create issues": "createIssue, list_issues, list_files",
		"list issue":    "list_issues, list_files, createIssue, list_labels",
		"PICTURES":      "screenshot", "shot": "screenshot", "weather": "", "": "",
	} {
		assert.Equal(t, want, namesOf(rank(d.byServer["hub"], query)), query)
	}
}

var schemas = map[string]string{
	``:     `{"properties":{},"type":"object"}`,
	`null`: `{"properties":{},"type":"object"}`,
	`{"$schema":"x","required":null,"properties":{"required":{"type":["array","null"]}}}`: `{"properties":{"required":{"items":{},"type":["array","null"]}},"type":"object"}`,
	`{"type":["object"]}`:                           "it is not that of an object",
	`{"oneOf":[{}]}`:                                "it has oneOf at its root",
	`{"properties":{"$filter":{}}}`:                 `it has a parameter named "$filter"`,
	`{"properties":{"a":"string"}}`:                 "a part of it is no schema",
	`{"properties":{"a":{"items":{"type":"int"}}}}`: `it has the unknown type "int"`,
	`{"properties":{"a":{"required":true}}}`:        "its required is no list",
	`{"$defs":{"a":{"$ref":"https://a.example"}}}`:  "it refers to another document",
}

func TestASchemaIsMendedOrKeptFromProviders(t *testing.T) {
	for schema, want := range schemas {
		if got, err := declarable(jsonx.Value(schema)); err != nil {
			assert.EqualError(t, err, want)
		} else {
			assert.Equal(t, want, string(got))
		}
	}
}

func FuzzAMendedSchemaStaysAsItIs(f *testing.F) {
	for schema := range schemas {
		f.Add(schema)
	}
	f.Fuzz(func(t *testing.T, schema string) {
		signature(jsonx.Value(schema))
		if once, err := declarable(jsonx.Value(schema)); err == nil && len(once) < maxSchemaBytes {
			twice, err := declarable(once)
			require.NoError(t, err)
			require.Equal(t, string(once), string(twice))
		}
	})
}

var requests = map[string]string{
	`{"tool":"t","args":{"n":9007199254740993,"x":null}}`: `{"tool":"t","args":{"n":9007199254740993,"x":null}}`,
	`{"tool":"t","args":" {\"a\": 1}","search":null}`:     `{"tool":"t","args":{"a":1}}`,
	`{"tool":"t","args":"","path":"a"}`:                   `{"tool":"t","args":{"path":"a"}}`,
	`{"action":"status","args":[]}`:                       `{}`,
	`{"tool":"t","args":"{"}`:                             "args must be a JSON object",
	`{"search":["a"]}`:                                    "search must be a string",
}

func TestTheGatewayTakesArgumentsAsModelsWriteThem(t *testing.T) {
	for raw, want := range requests {
		if asked, err := readRequest(jsonx.Value(raw)); err != nil {
			assert.EqualError(t, err, want)
		} else {
			assert.Equal(t, want, string(jsonx.MustMarshal(asked)))
		}
	}
}

func FuzzARequestMeansTheSameOncePrepared(f *testing.F) {
	for raw := range requests {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		if asked, err := readRequest(jsonx.Value(raw)); err == nil {
			again, err := readRequest(jsonx.MustMarshal(asked))
			require.NoError(t, err)
			require.Equal(t, jsonx.MustMarshal(asked), jsonx.MustMarshal(again))
		}
	})
}

func TestAPromptsArgumentsGoByNameOrInOrder(t *testing.T) {
	prompt := cache.Prompt{Name: "p", Arguments: []cache.Argument{{Name: "file"}, {Name: "tone"}, {Name: "note"}}}
	args, err := assign(prompt, []string{"Tone=dry", "a.go", "why", "x=1"})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"file": "a.go", "tone": "dry", "note": "why x=1"}, args)
	_, err = assign(cache.Prompt{Name: "p"}, []string{"extra"})
	assert.EqualError(t, err, `the prompt p has no place for "extra"`)
}

// person answers each form with the next answers, and then dismisses them.
type person struct {
	plugin.Host
	answers [][]protocol.Answer
	forms   []protocol.Form
}

func (p *person) Ask(_ context.Context, form protocol.Form) ([]protocol.Answer, error) {
	p.forms = append(p.forms, form)
	if len(p.forms) > len(p.answers) {
		return nil, plugin.ErrDismissed
	}
	return p.answers[len(p.forms)-1], nil
}

func TestAnElicitationAsksAgainForWhatTheSchemaRefuses(t *testing.T) {
	asked := &sdk.ElicitParams{
		Message: "Book a table",
		RequestedSchema: jsonx.Value(`{"type":"object","required":["name","guests"],"properties":{
		"name":{"type":"string"}, "guests":{"type":"integer","maximum":8}, "note":{"type":"string"}, "outside":{"type":"boolean"},
		"sides":{"type":"array","items":{"anyOf":[{"const":"f","title":"Fries"},{"const":"s","title":"Salad"}]}},
		"time":{"type":"number","default":7.5}}}`),
	}
	p := &person{answers: [][]protocol.Answer{
		{{}, {Text: "many"}, {}, {Chosen: []string{"No"}}, {Chosen: []string{"Salad"}}, {}},
		{{Text: "Ada"}, {Text: "9"}},
		{{Text: " 2 "}},
	}}
	result, err := elicitor{p, "inn"}.ask(t.Context(), asked)
	require.NoError(t, err)
	assert.JSONEq(t, `{"action":"accept","content":{"name":"Ada","guests":2,"outside":false,"sides":["s"],"time":7.5}}`,
		string(jsonx.MustMarshal(result)))
	assert.Equal(t, "This must be a number.", p.forms[1].Questions[1].Detail)
	assert.Contains(t, p.forms[2].Questions[0].Detail, "maximum")

	for want, answers := range map[string][][]protocol.Answer{
		"cancel": nil, "decline": {{{}}}, "accept": {{{Confirmed: true}}},
	} {
		result, err = elicitor{&person{answers: answers}, "inn"}.ask(t.Context(), &sdk.ElicitParams{Message: "Go on?"})
		require.NoError(t, err)
		assert.Equal(t, want, result.Action)
	}
}
