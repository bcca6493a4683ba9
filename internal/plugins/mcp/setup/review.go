package setup

import (
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/jsonx"
)

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	// input is VS Code's prompt for a value. It can be found in encoded JSON, as it holds no quote or escape.
	input     = pattern(`\$\{input:([^}"\\]+)\}`)
	notInName = pattern(`\W`)
	// variable leaves out a default, which is as literal as any value.
	variable   = pattern(`\$\{[\w:]+\}|\$\{(env:)?\w+:-\}|^\$[A-Z_][A-Z0-9_]*$`)
	secretName = pattern(
		`(?i)(keys?|token|secrets?|passw(or)?d|passphrase|credentials?|auth(orization)?|cookie|(^|[_-])(pat|pass|pwd))(_?\d+)?$`,
	)
	// secretValue is a password in a URL, a bearer token, or a token that says by its start who issued it.
	secretValue = pattern(
		`://[^/\s:@]*:[^/\s@]+@|(?i:bearer|basic) +[\w.~+/=-]{8}|\b(sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w-]{12}`,
	)
	// assignment is a name with its value inside an argument or a URL.
	assignment = pattern(`([\w-]+)(?:=|: *)([^&;\s]+)`)
)

// inputsAsVariables has a note for each variable. The prefix keeps an input "path" or "user" from meaning another.
func inputsAsVariables(entry jsonx.Value) (changed jsonx.Value, notes []string) {
	return input().ReplaceAllFunc(entry, func(found []byte) []byte {
		id := string(input().FindSubmatch(found)[1])
		name := "MCP_" + strings.ToUpper(notInName().ReplaceAllString(id, "_"))
		if note := string(found) + " becomes the environment variable " + name + "."; !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
		return []byte("${" + name + "}")
	}), notes
}

func addressOf(server *servers.Server) string {
	if words := strings.Fields(filepath.Base(server.Command)); server.Command != "" && len(words) > 0 {
		return words[0]
	}
	if address, err := url.Parse(server.URL); err == nil {
		return address.Host
	}
	return ""
}

// warningsOf says what should not be committed, and what means something else here than in the other tool.
func warningsOf(server *servers.Server, entry jsonx.Value) (warnings []string) {
	var secrets []string
	for _, group := range []struct {
		name   string
		values map[string]string
	}{{"env", server.Env}, {"headers", server.Headers}} {
		for _, key := range slices.Sorted(maps.Keys(group.values)) {
			if isSecret(key, group.values[key]) {
				secrets = append(secrets, group.name+"."+key)
			}
			if strings.HasPrefix(group.values[key], "!") {
				warnings = append(warnings, group.name+"."+key+" starts with !, so it would be run as a command.")
			}
		}
	}
	var foreign struct {
		EnvFile jsonx.Value `json:"envFile"`
		Auth    struct {
			ClientID     string `json:"CLIENT_ID"`
			ClientSecret string `json:"CLIENT_SECRET"`
		} `json:"auth"`
	}
	_ = jsonx.Unmarshal(entry, &foreign) // auth may be a string
	inAuth := isSecret("token", server.Token) || isSecret("secret", foreign.Auth.ClientSecret) ||
		server.OAuth != nil && isSecret("secret", server.OAuth.ClientSecret)
	line := append([]string{server.Command}, server.Args...)
	secrets = slices.Concat(secrets, when(secretInLine(line), "args"), when(isSecret("", server.URL), "url"),
		when(inAuth, "auth"))
	return slices.Concat(
		when(len(secrets) > 0, "There seems to be a secret in "+strings.Join(secrets, ", ")+". Do not commit it."),
		warnings,
		when(hasSecretVariable(line),
			"Its command line takes a secret from a variable, and other users can read it there. Pass it in env."),
		when(foreign.EnvFile != nil, "envFile is not read. Name its variables in env."),
		when(foreign.Auth.ClientID != "", "auth.CLIENT_ID is not read. Write clientId, clientSecret and scope."),
	)
}

func when(holds bool, text string) []string {
	if !holds {
		return nil
	}
	return []string{text}
}

func isSecret(name, value string) bool {
	literal := variable().ReplaceAllString(value, "")
	if secretValue().MatchString(literal) || namesSecret(name, literal) {
		return true
	}
	return slices.ContainsFunc(assignment().FindAllStringSubmatch(strings.NewReplacer("://", " ", "?",
		" ").Replace(literal), -1),
		func(found []string) bool { return namesSecret(found[1], found[2]) })
}

func namesSecret(name, literal string) bool {
	harmless := []string{"", "bearer", "basic", "token", "true", "false", "0", "1", "none", "oauth"}
	return secretName().MatchString(name) && !slices.Contains(harmless, strings.ToLower(strings.TrimSpace(literal)))
}

func secretInLine(words []string) bool {
	flag := ""
	for _, word := range words {
		if strings.HasPrefix(word, "-") {
			flag = ""
		}
		if isSecret(flag, word) {
			return true
		}
		flag = ""
		if strings.HasPrefix(word, "-") {
			flag = word
		}
	}
	return false
}

func hasSecretVariable(words []string) bool {
	return slices.ContainsFunc(variable().FindAllString(strings.Join(words, " "), -1), func(found string) bool {
		return secretName().MatchString(strings.Trim(found, "${:-}"))
	})
}
