package servers

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
)

// placeWith has a file for each text, in the last so many of the six layers. A text that is not "" lists the servers.
func placeWith(t testing.TB, lists ...string) Place {
	home := t.TempDir()
	place := Place{
		Env: environ.Env{"HOME=" + home}, AgentDir: filepath.Join(home, "agent"),
		WorkDir: filepath.Join(home, "project"), Trusted: true,
	}
	for i, list := range lists {
		if list != "" {
			write(t, place.Files()[6-len(lists)+i], `{"mcpServers": {`+list+`}}`)
		}
	}
	return place
}

func write(t testing.TB, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

func only(t require.TestingT, place Place) *Server {
	all, problems := Load(place)
	require.Empty(t, problems)
	require.Len(t, all, 1)
	return all[0]
}

func TestSixLayersMergeFieldByField(t *testing.T) {
	place := placeWith(t,
		`"s": {"command": "run", "args": ["one"], "timeout": 1, "enabled": false}`, `"s": {"args": ["two", 2]}`,
		`"s": {"env": {"PORT": 80}}`,
		`"s": {"lifecycle": "eager"}`, `"s": {"requestTimeoutMs": 1500, "idleTimeout": 0.5}`,
		`"s": {"disabled": false}`)
	s := only(t, place)
	assert.Equal(t, &Server{
		Name: "s", Source: place.Files()[0], Command: "run", Args: []string{"two", "2"},
		Env:     map[string]string{"PORT": "80"},
		Headers: map[string]string{}, Lifecycle: Eager, Timeout: 1500 * time.Millisecond,
		IdleTimeout: new(30 * time.Second),
		Hash:        fmt.Sprintf("%x", sha256.Sum256([]byte(`{"args":["two",2],"command":"run","env":{"PORT":80}}`))),
	}, s)

	place.Trusted = false
	assert.True(t, only(t, place).Disabled)
}

func TestSecretsStayWithTheAddressThatTheyWereGivenFor(t *testing.T) {
	const web = `"s": {"url": "https://a.example", "auth": {"token": "t"}, "oauth": {"clientId": "c"}, "headers": {"K": "t"},
		"bearerToken": "t", "bearerTokenEnv": "T", "excludeTools": ["x"]}`
	assert.Equal(t, "t", only(t, placeWith(t, web, `"s": {"url": "https://a.example"}`)).Token)
	for _, moved := range []string{`"s": {"url": "https://b.example"}`, `"s": {"command": "run"}`} {
		s := only(t, placeWith(t, web, moved))
		assert.Empty(t, s.Token+s.TokenEnv+s.Headers["K"], moved)
		assert.Nil(t, s.OAuth)
		assert.Equal(t, Hidden, s.Route("x", true), "what restricts it stays")
	}
	const local = `"s": {"command": "run", "env": {"KEY": "t"}}`
	assert.NotEmpty(t, only(t, placeWith(t, local, `"s": {"command": "run"}`)).Env)
	assert.Empty(t, only(t, placeWith(t, local, `"s": {"command": "other"}`)).Env)
}

func TestAFileAsPeopleSaveItLoadsLikeACleanOne(t *testing.T) {
	place := placeWith(t, `"s": {"command": "run", "lifecycle": "eager", "exposure": "direct"}`)
	want := only(t, place)
	for _, text := range []string{
		"\ufeff{\r\n// mine\r\n\r\n\"mcpServers\": {\"s\": {\"command\": \"run\", /* x */ \"lifecycle\": \"eager\", \"exposure\": \"direct\",},},}",
		`{"McpServers": {"s": {"Command": "run", "LifeCycle": "Eager", "exposure": "DIRECT", "url": null, "autoApprove": []}}}`,
		`{"servers": {"s": {"type": "stdio", "command": "run", "lifecycle": "eager", "exposure": "direct"}, "gone": {"disabled": true}}}`,
	} {
		write(t, place.OverrideFile(), text)
		assert.Equal(t, want, only(t, place), text)
	}
}

func TestAFileWhoseMeaningIsUnclearIsNamed(t *testing.T) {
	place := placeWith(t)
	for text, want := range map[string]string{
		`{"s": {"command": "run"}}`:                                   `the servers must stand inside {"mcpServers": {…}}`,
		`{"mcpServers": {"s": {"command": "run"}}, "mcpServers": {}}`: "has mcpServers twice",
		`{"mcpServers": {}, "mcp_servers": {}}`:                       "has mcpServers twice",
	} {
		write(t, place.OverrideFile(), text)
		_, problems := Load(place)
		assert.ErrorContains(t, errors.Join(problems...), want)
		_, err := Put(t.Context(), place.OverrideFile(), "t", jsonx.Value(`{"command":"run"}`))
		assert.ErrorContains(t, err, want)
	}
}

func TestASwitchFindsItsServerInAnyLetterCase(t *testing.T) {
	assert.True(t, only(t, placeWith(t, `"github": {"command": "run"}`, `"GitHub": {"disabled": true}`)).Disabled)
}

func TestEditsFollowTheFilesSpellingOfItsList(t *testing.T) {
	for _, key := range []string{"McpServers", "mcp_servers", "Servers"} {
		place := placeWith(t)
		write(t, place.OverrideFile(), `{"`+key+`": {"s": {"command": "run", "debug": true}, "t": {"command": "run"}}}`)
		require.NoError(t, Remove(t.Context(), place, place.OverrideFile(), "t"))
		_, _, err := SaveDisabled(t.Context(), place, *only(t, place), true)
		require.NoError(t, err)
		assert.True(t, only(t, place).Disabled, key)
		replaced, err := Put(t.Context(), place.OverrideFile(), "s", jsonx.Value(`{"command":"run"}`))
		require.NoError(t, err)
		assert.True(t, replaced)
		assert.False(t, only(t, place).Debug, key)
	}
}

func TestABrokenEntryIsNamedAndTheOthersLoad(t *testing.T) {
	for entry, want := range map[string]string{
		`"run"`:                                         "it must be an object",
		`{"comand": "run"}`:                             "it needs a command or a url",
		`{"command": "run", "url": "http://a"}`:         "it has both a command and a url",
		`{"command": "run", "args": "secret"}`:          "args must be a list",
		`{"command": "run", "env": {"K": ["secret"]}}`:  "env.K must be a string",
		`{"command": "run", "lifecycle": "never"}`:      "lifecycle must be one of lazy, eager, keep-alive, lazy-keep-alive",
		`{"command": "run", "directTools": "all"}`:      "directTools must be true, false or a list of names",
		`{"command": "run", "toolExposure": {"a": ""}}`: "toolExposure.a must be one of",
		`{"command": "run", "timeout": -1}`:             "a timeout is negative",
		`{"command": "run", "protocolVersion": "new"}`:  "protocolVersion must be a revision",
		`{"url": "file:///secret"}`:                     "url must start with http",
		`{"url": "http://a", "auth": "secret"}`:         `auth must be "oauth" or an object`,
		`{"url": "http://a", "auth": {"scope": 1}}`:     "scope must be a string",
	} {
		place := placeWith(t, `"bad": `+entry+`, "good": {"command": "run"}`)
		all, problems := Load(place)
		require.Len(t, all, 1, entry)
		assert.ErrorContains(t, errors.Join(problems...),
			place.OverrideFile()+`: the MCP server "bad" is not loaded: `, entry)
		assert.ErrorContains(t, errors.Join(problems...), want, entry)
		assert.NotContains(t, problems[0].Error(), "secret")
	}
	all, _ := Load(placeWith(t, `"s": {"command": "run"}`, `"s": {"disabled": "yes"}`))
	assert.Empty(t, all, "a restriction that cannot be read still restricts")
}

func TestRoutesFollowFiltersThenExposureThenDirectTools(t *testing.T) {
	for members, want := range map[string][3]Route{
		`"debug": false`:                          {Direct, Direct, Direct},
		`"directTools": false`:                    {Gateway, Gateway, Gateway},
		`"directTools": []`:                       {Gateway, Gateway, Gateway},
		`"directTools": ["get/a", "put"]`:         {Direct, Gateway, Direct},
		`"includeTools": ["put", "get/b"]`:        {Hidden, Direct, Direct},
		`"excludeTools": ["put"]`:                 {Direct, Direct, Hidden},
		`"exclude_tools": ["get*"]`:               {Hidden, Hidden, Direct},
		`"disabledTools": ["put"]`:                {Direct, Direct, Hidden},
		`"exposure": "codemode"`:                  {Gateway, Gateway, Gateway},
		`"exposure": "direct", "directTools": []`: {Direct, Direct, Direct},
		`"exposure": "hidden", "toolExposure": {"get*": "deferred", "*a": "hidden", "get/b": "direct"}`: {
			Gateway, Direct, Hidden,
		},
	} {
		s := only(t, placeWith(t, `"s": {"command": "run", `+members+`}`))
		assert.Equal(t, want, [3]Route{s.Route("get/a", true), s.Route("get/b", true), s.Route("put", true)}, members)
		assert.Equal(t, slices.Contains(want[:], Direct), s.MayBeDirect(true), members)
	}
}

func TestEachPrefixNamesATool(t *testing.T) {
	for prefix, want := range map[Prefix]string{
		"server": "git-mcp_a_b", "short": "git_a_b", "mcp": "mcp__git-mcp_a_b", "none": "a_b",
	} {
		assert.Equal(t, want, prefix.Name("git-mcp", "a.b"))
	}
	assert.Equal(t, "x", Prefix("short").Name("MCP", "x"))
	assert.Equal(t, "a_2e_b_x", Prefix("server").Name("a.b", "x"))
}

func TestPlaceholdersExpandAndPasswordsDoNot(t *testing.T) {
	env := append(environ.Env(os.Environ()), "HOME=/home/u", "KEY=k${X}", "EMPTY=")
	for typed, want := range map[string]string{
		"a ${KEY} ${env:KEY}": "a k${X} k${X}", "$KEY": "k${X}", "pa$$word$KEY": "pa$$word$KEY",
		"${EMPTY:-d}${EMPTY}":               "d",
		"${EMPTY:-${UNSET_HERE:-a${KEY}}}b": "ak${X}b", "${HOME:-${UNSET_HERE}}": "/home/u",
		`${HOME:-{"a":1}}`:             "/home/u",
		"${EMPTY:-${workspaceFolder}}": "/", "${1} ${KEY:-open": "${1} ${KEY:-open",
		"~/x": "/home/u/x", "${workspaceFolder}x": "/x", "!echo ' out '": "out",
	} {
		got, err := Expand(t.Context(), env, "/", typed)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := Expand(t.Context(), env, "/", "secret ${UNSET_HERE}")
	assert.EqualError(t, err, "the environment variable UNSET_HERE is not set")
}

func TestWhatIsSavedIsWhatLoadsNext(t *testing.T) {
	tools := []string{"get_a", "get_b", "put", "drop"}
	require.NoError(t, flag.Set("rapid.checks", "40"))
	rapid.Check(t, func(rt *rapid.T) {
		dialect := rapid.SampledFrom([]string{
			`"debug": true`, `"directTools": ["put"]`, `"enabled": false`, `"exposure": "direct"`,
			`"toolExposure": {"get*": "direct", "dr*": "hidden"}`,
		}).Draw(rt, "dialect")
		override := rapid.SampledFrom(
			[]string{
				"", `"s": {"enabled": true /* mine */}`, `"s": {"disabled": true /* mine */}`,
				`"s": {"Disabled": true, /* mine */ "directTools": ["get_a"]}`,
			},
		).Draw(rt, "override")
		lists := []string{"", "", "", override}
		lists[rapid.IntRange(0, 2).Draw(rt, "file")] = `"s": {"command": "run", "env": {"KEY": "secret"}, ` + dialect + `}`
		place := placeWith(t, lists...)
		s := only(rt, place)
		visible := slices.DeleteFunc(slices.Clone(tools), func(tool string) bool {
			return s.Route(tool, true) == Hidden
		})
		for range 3 {
			chosen, disabled := rapid.SliceOf(rapid.SampledFrom(tools)).Draw(rt,
				"chosen"), rapid.Bool().Draw(rt, "disabled")
			var err error
			s, _, err = SaveDirect(t.Context(), place, *s, visible, chosen)
			require.NoError(rt, err)
			s, _, err = SaveDisabled(t.Context(), place, *s, disabled)
			require.NoError(rt, err)
			for _, now := range []*Server{s, only(rt, place)} {
				require.Equal(rt, disabled, now.Disabled)
				for _, tool := range tools {
					require.Equal(rt, slices.Contains(visible, tool), now.Route(tool, true) != Hidden, tool)
					require.Equal(rt, slices.Contains(visible, tool) && slices.Contains(chosen, tool),
						now.Route(tool, true) == Direct, tool)
				}
			}
		}
		text, err := os.ReadFile(place.OverrideFile())
		require.Equal(rt, override == "", os.IsNotExist(err), "a project gets no file that would need trust")
		require.NotContains(rt, string(text), "secret")
		require.Equal(rt, override != "", strings.Contains(string(text), "/* mine */"))
	})
}

func TestRemovingOrRenamingTurnsNoServerOn(t *testing.T) {
	const on, off = `"s": {"command": "run"}`, `"s": {"command": "other", "enabled": false}`
	const oldSwitch = `"s": {"disabled": true}`

	place := placeWith(t, on, "", oldSwitch)
	require.ErrorContains(t, Remove(t.Context(), place, place.OverrideFile(), "s"), "keeps s off")
	require.NoError(t, CheckRename(place, "s", "t"))
	require.NoError(t, Rename(t.Context(), place, "s", "t"))
	assert.Equal(t, "t", only(t, place).Name)
	assert.True(t, only(t, place).Disabled)
	require.NoError(t, Remove(t.Context(), place, place.UserFile(), "t"))
	assert.Empty(t, gather(place).order, "Pi would complain of a switch without a server")

	for _, lists := range [][]string{{on, "", "", off}, {on, "", off}, {on, off}, {on, off, "", ""}, {off, on, ""}} {
		place := placeWith(t, lists...)
		require.NoError(t, Remove(t.Context(), place, place.Files()[6-len(lists)+slices.Index(lists, off)], "s"))
		assert.True(t, only(t, place).Disabled, lists)
		assert.Equal(t, "run", only(t, place).Command)
	}

	place = placeWith(t, on+`, "u": {"command": "run"}`, "")
	_, inProject, err := SaveDisabled(t.Context(), place, Server{Name: "s"}, true)
	require.NoError(t, err)
	assert.True(t, inProject)
	require.ErrorContains(t, CheckRename(place, "s", "u"), `has "u" already`)
	require.NoError(t, Remove(t.Context(), place, place.SharedFile(), "u"))
	require.NoError(t, Rename(t.Context(), place, "s", "t"))
	assert.True(t, only(t, place).Disabled)
	require.ErrorContains(t, CheckRename(placeWith(t, on, "", "", oldSwitch), "s", "t"), "has it too")
}

func TestAnotherProjectFollowsARename(t *testing.T) {
	const renamed = `"t": {"command": "run"}`
	for _, lists := range [][]string{
		{renamed, "", `"s": {"enabled": false}`},
		{renamed, `"s": {"disabled": true}`, ""},
		{renamed, `"s": {"command": "own"}`, `"s": {"enabled": false}`},
	} {
		place := placeWith(t, lists...)
		require.NoError(t, FollowRename(t.Context(), place, "s", "t"))
		all, problems := Load(place)
		assert.Empty(t, problems)
		assert.Equal(t, "t", all[0].Name)
		assert.False(t, slices.ContainsFunc(all, func(s *Server) bool { return !s.Disabled }), lists)
	}

	place := placeWith(t, renamed, `"s": {"command": "own"}`, "")
	require.NoError(t, FollowRename(t.Context(), place, "s", "t"))
	assert.Equal(t, []string{"t", "s"}, gather(place).order, "a project's own server keeps its name")
}

func FuzzAnEntryLoadsOrIsRefused(f *testing.F) {
	f.Add(`{"url": "http://a", "oauth": {"clientId": "c"}, "toolExposure": {"*": "direct"}, "timeout": 1e300}`)
	f.Add(`{"command": "run", "args": [1, true], "directTools": ["a"], "idleTimeout": 0}`)
	f.Fuzz(func(t *testing.T, text string) {
		l := &layers{fields: fields{}}
		if !jsonx.Value(text).IsValid() || l.add(jsonx.Value(text), "file", false) != nil {
			return
		}
		if s, err := l.server("s"); err == nil {
			require.NotEqual(t, s.Command == "", s.URL == "")
			require.Positive(t, s.Timeout)
		}
	})
}
