package secret

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const withheldLine = "# withheld: "

var (
	// entryPattern matches a variable, whose value may span lines if it is quoted, or else one line.
	entryPattern = compileLater(`(?m)^\x{feff}?[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*` +
		`((?:"(?:\\(?s:.)|[^"\\])*"|'[^']*'|` + "`[^`]*`" + `)?.*)$|^.+$`)
	// passwordName has the DB_ of DB_PASSWORD and of DB_ROOT_PASSWORD as its first group.
	passwordName = compileLater(`^(.*?)(ROOT_)?(PASSWORD|PASSWD|PASSPHRASE|PWD|\bPASS|_PASS|MNEMONIC)$`)
	// passwordInside finds one in a connection string.
	passwordInside = compileLater(`(?i)(password|pwd)=[^;\s]|://[^/\s]*:[^/\s]+@`)
	databaseName   = compileLater(`(^|_)(DB|DATABASE|PG|POSTGRES|POSTGRESQL|MYSQL|MARIADB|MONGO|MONGODB|REDIS)(_|$)`)
	hostName       = compileLater(`^_?(HOST|HOSTNAME|SERVER|ADDR|ADDRESS)$`)
)

func compileLater(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Redact returns the text of a .env file or of a private key without its secrets. A variable is left out, since a
// program would store or upload a wrong value as readily as the right one. These stay: what public has too, what is
// made to be sent to browsers, and the passwords of databases on this machine, which tests need.
func Redact(text, public string) string {
	entries := entryPattern().FindAllStringSubmatch(text, -1)
	all := variables{}
	for _, entry := range entries {
		all[strings.ToUpper(entry[1])] = unquote(strings.TrimSpace(entry[2]))
	}
	var redacted strings.Builder
	rest, inKey := text, false
	for _, entry := range entries {
		whole, name, value := entry[0], entry[1], unquote(strings.TrimSpace(entry[2]))
		var gap string
		gap, rest, _ = strings.Cut(rest, whole)
		redacted.WriteString(gap)
		isOfKey := inKey
		if strings.Contains(whole, "PRIVATE KEY") && strings.Contains(whole, "-----") {
			isOfKey, inKey = true, !strings.Contains(whole, "-----END") && strings.Contains(rest, "-----END")
		}
		switch {
		case isOfKey && !strings.Contains(whole, "PRIVATE KEY"):
		case isOfKey, name != "" && all.isSecret(name, value) && !isPublic(name, value, public):
			redacted.WriteString(withheldLine + name)
		case name == "" && strings.HasPrefix(strings.TrimSpace(whole), "#") && remarkHoldsSecret(whole, public):
			redacted.WriteString(withheldLine)
		default:
			redacted.WriteString(whole)
		}
	}
	return redacted.String() + rest
}

// remarkHoldsSecret knows a key that is commented out.
func remarkHoldsSecret(line, public string) bool {
	line = strings.TrimPrefix(strings.TrimLeft(strings.TrimSpace(line), "# "), "export ")
	name, value, _ := strings.Cut(line, "=")
	name = strings.TrimSpace(name)
	return !strings.Contains(public, line) && (looksRandom(line) ||
		!strings.Contains(name, " ") && variables{}.isSecret(name, unquote(strings.TrimSpace(value))))
}

func isPublic(name, value, public string) bool {
	name = strings.ToUpper(name)
	return strings.HasPrefix(name, "VITE_") || strings.HasPrefix(name, "REACT_APP_") ||
		slices.Contains(words(name), "public") || slices.Contains(words(name), "publishable") ||
		strings.Contains(public, value) && slices.ContainsFunc(entryPattern().FindAllStringSubmatch(public, -1), func(entry []string) bool {
			return unquote(strings.TrimSpace(entry[2])) == value
		})
}

// variables are those of one file, by their names in upper case.
type variables map[string]string

func (v variables) isSecret(name, value string) bool {
	parts := words(name)
	if value == "" || len(parts) == 0 || strings.HasPrefix(value, "${") {
		return false
	}
	var found Set
	found.AddNamed("", name, value)
	if address, err := url.Parse(strings.TrimPrefix(value, "jdbc:")); err == nil && address.Host != "" {
		found.AddNamed("", name, address.String())
		_, hasPassword := address.User.Password()
		return !isLocal(address.Hostname()) &&
			(hasPassword || found.known != nil || looksRandom(address.User.String()+" "+address.RequestURI()))
	}
	if password := passwordName().FindStringSubmatch(strings.ToUpper(name)); password != nil {
		return !v.isLocalDatabase(password[1], value)
	}
	isNamedSo := IsName(parts[len(parts)-1]) || slices.Contains(parts, "secret")
	return isNamedSo && found.known != nil || looksRandom(value) || passwordInside().MatchString(value)
}

// isLocalDatabase reports whether a password is for one on this machine, where a client looks if it is given no host.
func (v variables) isLocalDatabase(owner, password string) bool {
	if !databaseName().MatchString(owner) {
		return false
	}
	for name, value := range v {
		aspect, isOwn := strings.CutPrefix(name, owner)
		isHost := isOwn && hostName().MatchString(aspect)
		host, _, _ := strings.Cut(value, ":")
		if address, err := url.Parse(strings.TrimPrefix(value, "jdbc:")); err == nil && address.Host != "" {
			isHost, host = isOwn || strings.Contains(value, ":"+password+"@"), address.Hostname()
		}
		if isHost && !isLocal(host) {
			return false
		}
	}
	return true
}

func isLocal(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "" || strings.EqualFold(host, "localhost") || strings.HasPrefix(host, "/") ||
		err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}
