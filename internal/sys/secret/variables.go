package secret

import (
	"net/netip"
	"slices"
	"strings"
)

const (
	databases = `(DB|DATABASE|PG|POSTGRES|POSTGRESQL|MYSQL|MARIADB|MONGO|MONGODB|MONGO_INITDB|REDIS)`
	// containers are the names by which Docker Compose's services usually reach a database beside them.
	containers = "db database postgres postgresql pgsql mysql mariadb mongo mongodb redis rabbitmq host.docker.internal"
	// usualPasswords are known to all.
	usualPasswords = "null none true false password secret changeme example test postgres root admin guest"
)

// The patterns for names take them in upper case.
var (
	// secretName allows for a suffix, as in API_KEY_PROD, which aspectName then has a say about.
	secretName = compileLater(`(KEY|TOKEN|SECRET|PASSWORD|PASSWD|(^|_)(PASS|PAT|PW|SALT|PEPPER))S?(_|\d*$)|` +
		`(AUTH|AUTHORIZATION|CREDENTIALS|COOKIE)$`)
	// aspectName is that of a setting about a secret.
	aspectName = compileLater(`_(TYPE|MODE|METHOD|SCHEME|PROVIDER|NAME|USER|USERNAME|EMAIL|DOMAIN|HOST|SCOPES?|ID|URL|` +
		`URI|ENDPOINT|REGION|HEADER|PREFIX|ISSUER|AUDIENCE|ALG|ALGORITHM|TTL|LIFETIME|EXPIR\w*|TABLE|BROKER|ADDRESS)$|` +
		`(PROJECT|SPACE|SORT|PARTITION|PRIMARY|CACHE)_KEY$`)
	// labelName is that of a value that is no secret, however random it looks.
	labelName = compileLater(`(ACCOUNT|CLIENT|PROJECT|APP|TENANT|ZONE|PRICE|PRODUCT)_ID$|` +
		`(^|_)(SHA|COMMIT|IMAGE|VERSION|BUCKET|DIR|PATH|FILE)$`)
	// passwordName has the DB_ of DB_PASSWORD and of DB_ROOT_PASSWORD as its first group.
	passwordName = compileLater(`^(.*?)(ROOT_)?(PASSWORD|PASSWD|PASSPHRASE|PWD|\bPASS|_PASS|MNEMONIC|SEED_PHRASE)$`)
	databaseName = compileLater(`(^|_)` + databases + `(_|$)`)
	// plainDatabaseName does not say where the database is, as PROD_DB_ and SUPABASE_DB_ do.
	plainDatabaseName = compileLater(`^((TEST|DEV|LOCAL)_)?` + databases + `_?$`)
	hostName          = compileLater(`^(.*?)_?(HOST|HOSTNAME|SERVER|ADDR|ADDRESS)$`)

	// login has the password and the host of a URL or of a DSN for MySQL. People do not escape their passwords.
	login = compileLater(`^(?:[\w+:]+://[^:/@\s]*:(\S*)@|[\w-]+:(\S*)@(?:tcp|unix)\()(\[[^\]]*\]|[^:/?)\s]*)`)
	// location has the host and the rest of any other URL.
	location = compileLater(`^[\w+:]+://(?:([^/@\s]*)@)?(\[[^\]]*\]|[^:/?;\s]*)(.*)`)
	// pair matches the parts of a connection string, of a query, of JSON and of a line for a shell.
	pair      = compileLater(`([\w.-]+)["']?[ \t]*(?:[?:]?=|:-|:[ \t]*["']|: )[ \t]*["']?([^\s"';&,}]+)`)
	reference = compileLater(`\$\{\w+\}|^\$[A-Z_]+$`)
	filePath  = compileLater(`^(\./|\.\./|~/)|^[\w%./-]+\.(pem|key|json|p8|p12|txt)$`)
)

// variables are those of one file, by their names in upper case.
type variables map[string]string

func (v variables) isSecret(name, value string) bool {
	isLocalURL := location().MatchString(value) && isLocal(hostOf(v.expand(value)))
	return v.isSecretAsAWhole(name, value) || v.hasSecretPair(value, isLocalURL)
}

func (v variables) isSecretAsAWhole(name, value string) bool {
	name = strings.ToUpper(name)
	if isNoSecret(value) || filePath().MatchString(value) {
		return false
	}
	if found := login().FindStringSubmatch(value); found != nil {
		return !isLocal(v.expand(found[3])) && !isNoSecret(found[1]+found[2])
	}
	if found := location().FindStringSubmatch(value); found != nil {
		return !isLocal(found[2]) && looksRandom(found[1]+" "+found[3])
	}
	if password := passwordName().FindStringSubmatch(name); password != nil {
		return !v.isLocalDatabase(password[1], name)
	}
	if labelName().MatchString(name) {
		return false
	}
	isNamedSo := secretName().MatchString(name) && !aspectName().MatchString(name)
	return isNamedSo && !isStandIn(value) || looksRandom(value)
}

// isNoSecret knows what is empty, usual or made of other variables.
func isNoSecret(value string) bool {
	return reference().ReplaceAllString(value, "") == "" ||
		slices.Contains(strings.Fields(usualPasswords), strings.ToLower(value))
}

// holdsSecret judges text that is no variable, such as a comment.
func (v variables) holdsSecret(text string) bool {
	return v.hasSecretPair(text, false) || slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		return v.isSecret("", strings.Trim(word, "#\"'"))
	})
}

// hasSecretPair passes over the password in a connection string for this machine.
func (v variables) hasSecretPair(text string, local bool) bool {
	pairs := pair().FindAllStringSubmatch(text, -1)
	local = local || slices.ContainsFunc(pairs, func(p []string) bool {
		return hostName().MatchString(strings.ToUpper(p[1])) && isLocal(hostOf(p[2]))
	})
	return slices.ContainsFunc(pairs, func(p []string) bool {
		return (!local || !passwordName().MatchString(strings.ToUpper(p[1]))) && v.isSecretAsAWhole(p[1], p[2])
	})
}

// isLocalDatabase reports whether a password is for one on this machine, where a client looks if it is given no host.
func (v variables) isLocalDatabase(owner, passwordVariable string) bool {
	if !databaseName().MatchString(owner) {
		return false
	}
	owner = strings.TrimSuffix(owner, "_")
	hasLocalHost, othersAreRemote := false, false
	for name, value := range v {
		value = v.expand(value)
		ofHost, found := hostName().FindStringSubmatch(name), login().FindStringSubmatch(value)
		isURL := found != nil || location().MatchString(value)
		isOwn := ofHost != nil && ofHost[1] == owner || isURL && strings.HasPrefix(name, owner+"_") ||
			found != nil && found[1]+found[2] == v[passwordVariable]
		switch local := isLocal(hostOf(value)); {
		case isOwn && !local:
			return false
		case isOwn:
			hasLocalHost = true
		case ofHost != nil && plainDatabaseName().MatchString(ofHost[1]) && !local:
			othersAreRemote = true
		}
	}
	return hasLocalHost || plainDatabaseName().MatchString(owner) && !othersAreRemote
}

// expand puts in the values of other variables.
func (v variables) expand(value string) string {
	return reference().ReplaceAllStringFunc(value, func(name string) string {
		if known, is := v[strings.ToUpper(strings.Trim(name, "${}"))]; is {
			return known
		}
		return name
	})
}

func hostOf(value string) string {
	if found := login().FindStringSubmatch(value); found != nil {
		return found[3]
	}
	if found := location().FindStringSubmatch(value); found != nil {
		return found[2]
	}
	if _, err := netip.ParseAddr(value); err != nil {
		value, _, _ = strings.Cut(value, ":")
	}
	return value
}

func isLocal(host string) bool {
	host = strings.ToLower(strings.Trim(host, "[]"))
	ip, err := netip.ParseAddr(host)
	return host == "" || strings.HasSuffix("."+host, ".localhost") || strings.HasPrefix(host, "/") ||
		slices.Contains(strings.Fields(containers), host) || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}
