package servers

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
)

// fields are an entry's members, under the spelling that the entry type has for them.
type fields map[string]jsonx.Value

const (
	stdioKeys  = "command args env cwd"
	secretKeys = "auth oauth headers bearerToken bearerTokenEnv"
	// hashedKeys are those of the cache that the suite shares.
	hashedKeys = stdioKeys + " url auth headers bearerTokenEnv"
	otherKeys  = "url type description disabled enabled debug lifecycle idleTimeout timeout requestTimeoutMs " +
		"protocol protocolVersion directTools includeTools excludeTools disabledTools exposure toolExposure " +
		"toolPrefix exposeResources"
)

func (f fields) drop(keys string) {
	for key := range strings.FieldsSeq(keys) {
		delete(f, key)
	}
}

func (f fields) hash() string {
	hashed := fields{}
	for key := range strings.FieldsSeq(hashedKeys) {
		if f[key] != nil {
			hashed[key] = f[key]
		}
	}
	text := jsonx.MustMarshal(hashed)
	_ = text.Canonicalize(jsonx.Options) // it is valid
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// layers is one server's entries so far.
type layers struct {
	fields fields
	source string
	broken bool
	// unknown says that an entry has members that mean nothing here.
	unknown bool
}

func (l *layers) add(value jsonx.Value, path string, inProject bool) (err error) {
	defer func() { l.broken = l.broken || err != nil }()
	members, ok := jsonx.Members(value)
	if !ok {
		return errors.New("it must be an object")
	}
	added, known := fields{}, strings.Fields(stdioKeys+" "+secretKeys+" "+otherKeys)
	for _, member := range members {
		if at := slices.IndexFunc(known, func(key string) bool { return sameKey(key, member.Name) }); at < 0 {
			l.unknown = true
		} else if member.Value.Kind() != 'n' {
			added[known[at]] = member.Value
		}
	}
	own, err := added.decode()
	if err != nil {
		return err
	}
	if own.Auth.Provider != "" && inProject {
		return errors.New("auth.provider is allowed only in the user's own files")
	}
	below, _ := l.fields.decode() // each part of it has passed

	// Secrets go only where the layer that holds them sends them.
	switch {
	case own.Command != "" && own.URL != "":
		return errors.New("it has both a command and a url")
	case own.URL != "" && own.URL != below.URL:
		l.fields.drop(stdioKeys + " type " + secretKeys)
		l.source = path
	case own.Command != "" && own.Command != below.Command:
		l.fields.drop("url type env " + secretKeys)
		l.source = path
	}
	// The two dialects have a word each for these, and the higher layer's word decides.
	for _, synonyms := range []string{"disabled enabled", "timeout requestTimeoutMs", "protocol protocolVersion"} {
		if slices.ContainsFunc(strings.Fields(synonyms), func(key string) bool { return added[key] != nil }) {
			l.fields.drop(synonyms)
		}
	}
	maps.Copy(l.fields, added)
	return nil
}

// onlyAdjusts reports whether the entries are switches for a server that is not defined, or no longer.
func (l *layers) onlyAdjusts() bool {
	rest := maps.Clone(l.fields)
	rest.drop("disabled enabled directTools exposure toolExposure")
	return len(rest) == 0 && len(l.fields) > 0 && !l.unknown
}
