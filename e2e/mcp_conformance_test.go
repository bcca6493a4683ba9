//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/oauth/oauthtest"
)

const (
	conformance          = "../.tools/mcp/node_modules/.bin/conformance"
	conformanceScenarios = 26
)

// errand is what the model asks of the gateway in a scenario, and a pattern for what it must be told.
type errand struct {
	args object
	want string
}

func errandFor(scenario string) errand {
	tool := func(name string) object { return object{"server": "docs", "tool": name} }
	errands := map[string]errand{
		"initialize": {object{"connect": "docs"}, "^docs has 0 tools"},
		"tools_call": {object{"server": "docs", "tool": "add_numbers", "args": object{"a": 2, "b": 3}}, "^The sum of 2 and 3 is 5$"},
		"sse-retry":  {tool("test_reconnection"), "^Reconnection test completed"},

		"elicitation-sep1034-client-defaults": {tool("test_client_elicitation_defaults"), "John Doe"},
		"auth/resource-mismatch":              {tool("test-tool"), "metadata is for another resource"},
		"auth/scope-retry-limit":              {tool("test-tool"), "asks for more scope"},
	}
	if special, ok := errands[scenario]; ok {
		return special
	}
	return errand{tool("test-tool"), "^test$"}
}

// authFor returns the "auth" that a user would write, who was given the scenario's credentials.
func authFor(scenario string, given object) any {
	auth := object{"clientId": given["client_id"], "clientSecret": given["client_secret"]}
	switch scenario {
	case "auth/basic-cimd":
		return object{"clientMetadataUrl": "https://conformance-test.local/client-metadata.json"}
	case "auth/pre-registration":
	case "auth/client-credentials-basic", "auth/client-credentials-jwt":
		auth["grantType"], auth["privateKey"] = "client_credentials", given["private_key_pem"]
	case "auth/cross-app-access-complete-flow":
		auth["grantType"] = "cross_app_access"
		auth["identityProvider"] = object{"tokenUrl": given["idp_token_endpoint"], "clientId": given["idp_client_id"], "idToken": given["idp_id_token"]}
	default:
		if !strings.HasPrefix(scenario, "auth/") {
			return nil
		}
		return "oauth"
	}
	return auth
}

// The suite starts all its servers, on every interface, and a client for each. That client hands its server over to
// this test, and ends when told to.
func TestMCPConformance(t *testing.T) {
	if !isolated(t) {
		return
	}
	w := bareWorld(t)
	handover, handoverPath := namedPipe(t)
	finished, finishedPath := namedPipe(t)
	client := w.write("client", fmt.Sprintf(`printf '%%s %%s %%s\n' "$MCP_CONFORMANCE_SCENARIO" "$1" "$MCP_CONFORMANCE_CONTEXT" >%s; read -r _ <%s`,
		handoverPath, finishedPath))
	var summary bytes.Buffer
	suite := w.utility(installed(t, conformance), "client", "--suite", "all", "--command", "sh "+client, "--timeout", "540000", "-o", w.path("results"))
	suite.Stdout = &summary
	require.NoError(t, suite.Start())
	var scenarios [][]string
	for lines := bufio.NewScanner(handover); len(scenarios) < conformanceScenarios; {
		require.True(t, lines.Scan(), lines.Err())
		scenarios = append(scenarios, strings.SplitN(lines.Text(), " ", 3))
	}
	for _, s := range scenarios {
		t.Run(s[0], func(t *testing.T) { conform(t, s[0], s[1], s[2]) })
	}
	fmt.Fprint(finished, strings.Repeat("\n", len(scenarios)))
	_ = suite.Wait() // its checks are judged one by one
	t.Log(&summary)
	require.Contains(t, summary.String(), fmt.Sprintf("(%d scenarios)", conformanceScenarios))
	for _, s := range scenarios {
		paths, err := filepath.Glob(w.path("results/" + s[0] + "-2*/checks.json"))
		require.NoError(t, err)
		require.Len(t, paths, 1, s[0])
		var checks []object
		require.NoError(t, json.Unmarshal([]byte(w.read(paths[0])), &checks))
		for _, check := range checks {
			// A busy machine earns the warning for a reconnection that is slightly late.
			if check["status"] != "WARNING" || at(check, "details.slightlyLate") != true {
				assert.Contains(t, []any{"SUCCESS", "INFO"}, check["status"], "%s: %v", s[0], check)
			}
		}
	}
}

// conform does a scenario's errand, and checks what came of it: some scenarios pass a client that does nothing.
func conform(t *testing.T, scenario, address, credentials string) {
	w := newWorld(t)
	w.signInAutomatically()
	if strings.HasPrefix(scenario, "auth/") {
		w.startKeyring()
	}
	var given object
	require.NoError(t, json.Unmarshal([]byte(cmp.Or(credentials, "{}")), &given))
	w.docsServer(address, authFor(scenario, given))
	c, errand := w.rpc(archimedes, "--no-session"), errandFor(scenario)
	w.model.Play(call("mcp", object{"connect": "docs"}), call("mcp", errand.args))
	c.send("prompt", "message", "Go")
	c.acceptUntilSettled()
	assert.Regexp(t, errand.want, at(ofType(c.seen, "tool_execution_end"), "-1.result.content.0.text"))
	assert.Zero(t, c.quit())
}

// acceptUntilSettled is a person who signs in, and who leaves each field of a form at its default.
func (c *client) acceptUntilSettled() {
	for {
		line, err := c.stdout.ReadBytes('\n')
		require.NoError(c.t, err)
		var record object
		require.NoError(c.t, json.Unmarshal(line, &record))
		c.seen = append(c.seen, record)
		switch page := regexp.MustCompile(signInPage).FindString(fmt.Sprint(record["title"])); {
		case record["type"] == "agent_settled":
			return
		case page != "":
			oauthtest.Visit(c.t, page)
		case record["method"] == "input":
			c.send("extension_ui_response", "id", record["id"], "value", "")
		case record["method"] == "select":
			choices := record["options"].([]any)
			usual := slices.IndexFunc(choices, func(choice any) bool { return strings.Contains(choice.(string), "(recommended)") })
			require.GreaterOrEqual(c.t, usual, 0, record)
			c.send("extension_ui_response", "id", record["id"], "value", choices[usual])
		}
	}
}
