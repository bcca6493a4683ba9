package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/jsonx"
)

// newEntry is a server in Pi's dialect, so that Pi can use it too.
type newEntry struct {
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitzero"`
	Env     map[string]string `json:"env,omitempty"`
	Dir     string            `json:"cwd,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   struct {
		ClientID     string `json:"clientId,omitzero"`
		ClientSecret string `json:"clientSecret,omitzero"`
		CallbackPort int    `json:"callbackPort,omitzero"`
		ClientName   string `json:"clientName,omitzero"`
		Registration string `json:"clientRegistration,omitzero"`
	} `json:"oauth,omitzero"`
	Exposure    string `json:"exposure,omitzero"`
	Description string `json:"description,omitzero"`
}

func (m *mcpCommands) addCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add SERVER [flags] (--url URL | -- COMMAND [ARG...])",
		Short: "Add a server to mcp.json, or replace it",
		Example: "  archimedes mcp add files -- npx -y @modelcontextprotocol/server-filesystem .\n" +
			"  archimedes mcp add docs --url https://example.com/mcp --bearer-token-env-var DOCS_TOKEN",
		Args: cobra.MinimumNArgs(1),
	}
	var e newEntry
	f := cmd.Flags()
	env := f.StringArray("env", nil, "give the command a variable, as `NAME=VALUE`")
	f.StringVar(&e.Dir, "cwd", "", "run the command in this `dir`")
	f.StringVar(&e.URL, "url", "", "reach the server at this `url`")
	headers := f.StringArray("header", nil, "send a header, as `NAME=VALUE`")
	tokenEnv := f.String("bearer-token-env-var", "", "send the variable of this `name` as a bearer token")
	f.StringVar(&e.OAuth.ClientID, "oauth-client-id", "", "the `id` of a registered client")
	f.StringVar(&e.OAuth.ClientSecret, "oauth-client-secret", "", "its `secret`; best as '${NAME}' or '!command'")
	f.IntVar(&e.OAuth.CallbackPort, "oauth-callback-port", 0, "the `port` of its redirect address")
	f.StringVar(&e.OAuth.ClientName, "oauth-client-name", "", "register under this `name`")
	f.StringVar(&e.OAuth.Registration, "oauth-client-registration", "", "how to identify: `mode` is auto, cimd or dcr")
	f.StringVar(&e.Exposure, "exposure", "", "how tools are reached: `mode` is direct, deferred or hidden")
	f.StringVar(&e.Description, "description", "", "`text` that tells the model what the server is for")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		e.Env, err = pairs("--env", *env)
		if err != nil {
			return err
		}
		e.Headers, err = pairs("--header", *headers)
		if err != nil {
			return err
		}
		if *tokenEnv != "" {
			e.Headers["Authorization"] = "Bearer ${" + *tokenEnv + "}"
		}
		if len(args) > 1 {
			e.Command = args[1]
		}
		// An empty list keeps those of another file from being inherited.
		if len(args) > 2 || len(args) == 2 && m.hasArguments(args[0]) {
			e.Args = args[2:]
		}
		if err := e.check(args[0]); err != nil {
			return err
		}
		replaced, err := servers.Put(cmd.Context(), m.file(), args[0], jsonx.MustMarshal(e))
		if err != nil {
			return err
		}
		if m.local && !m.place().Trusted {
			m.warn("the server loads only once you trust this project")
		}
		done := "Added %s to %s\n"
		if replaced {
			done = "Replaced %s in %s\n"
		}
		_, err = fmt.Fprintf(m.stdout, done, args[0], m.file())
		return err
	}
	return cmd
}

func (m *mcpCommands) hasArguments(name string) bool {
	defined, _ := servers.Load(m.place())
	return slices.ContainsFunc(defined, func(s *servers.Server) bool { return s.Name == name && s.Args != nil })
}

func (e newEntry) check(name string) error {
	switch {
	case name == "" || strings.ContainsFunc(name, func(r rune) bool { return !servers.IsNameRune(r) }):
		return errors.New("a server's name may hold only letters, digits, _ and -")
	case (e.Command == "") == (e.URL == ""):
		return errors.New("give either --url, or a command after --")
	case e.Command != "" && (len(e.Headers) > 0 || e.OAuth != newEntry{}.OAuth):
		return errors.New("headers, tokens and OAuth are for a server with --url")
	case e.URL != "" && (len(e.Env) > 0 || e.Dir != ""):
		return errors.New("--env and --cwd are for a server with a command")
	}
	return nil
}

// pairs never repeats a value, which may be a secret.
func pairs(flag string, given []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		at := strings.IndexAny(pair, "=:")
		if at <= 0 {
			return nil, fmt.Errorf("%s takes NAME=VALUE", flag)
		}
		values[pair[:at]] = pair[at+1:]
		if pair[at] == ':' {
			values[pair[:at]] = strings.TrimSpace(pair[at+1:])
		}
	}
	return values, nil
}
