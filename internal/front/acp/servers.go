package acp

import (
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/jsonx"
)

// serverEntry is a server as mcp.json spells it.
type serverEntry struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// definitionsOf leaves out a server that cannot be used, so that the session still opens.
func definitionsOf(given []sdk.McpServer) (definitions []*servers.Server, problems []error) {
	for _, server := range given {
		name, entry := entryOf(server)
		if name == "" {
			problems = append(problems,
				errors.New("an MCP server of the editor's is not loaded: it needs a name, and a command or a url"))
		} else if definition, err := servers.ParseGiven(name, jsonx.MustMarshal(entry)); err != nil {
			problems = append(problems, fmt.Errorf("the editor's MCP server %q is not loaded: %w", name, err))
		} else {
			definitions = append(definitions, definition)
		}
	}
	return definitions, problems
}

func entryOf(server sdk.McpServer) (name string, entry serverEntry) {
	var headers []sdk.HttpHeader
	entry.Env, entry.Headers = map[string]string{}, map[string]string{}
	switch {
	case server.Stdio != nil:
		name, entry.Command, entry.Args = server.Stdio.Name, server.Stdio.Command, server.Stdio.Args
		for _, variable := range server.Stdio.Env {
			entry.Env[variable.Name] = variable.Value
		}
	case server.Http != nil:
		name, entry.URL, headers = server.Http.Name, server.Http.Url, server.Http.Headers
	case server.Sse != nil:
		name = server.Sse.Name
		entry.URL = server.Sse.Url
		headers = server.Sse.Headers
		entry.Type = "sse"
	}
	for _, header := range headers {
		entry.Headers[header.Name] = header.Value
	}
	return name, entry
}
