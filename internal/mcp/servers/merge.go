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

func (f fields) defines() bool { return f["command"] != nil || f["url"] != nil }

func (f fields) disabled() bool {
	return string(f["disabled"]) == "true" || string(f["enabled"]) == "false"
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
	origins []origin
}

// origin is what one file says of a server.
type origin struct {
	path, name string
	// own are the entry's fields, and switched those that the person's switches lay over them.
	own, switched fields
	// below is the server without this entry, and unswitched is the server with its own fields alone.
	below, unswitched fields
}

func (o origin) has(keys string) bool {
	has := func(key string) bool { return o.own[key] != nil || o.switched[key] != nil }
	return slices.ContainsFunc(strings.Fields(keys), has)
}

func (l *layers) addEntry(place Place, path string, entry jsonx.Member, switched jsonx.Value) error {
	o := origin{path: path, name: entry.Name, below: maps.Clone(l.fields)}
	o.own, _ = fieldsOf(entry.Value)
	err := l.add(entry.Value, path, place.inProject(path))
	o.unswitched = maps.Clone(l.fields)
	if err == nil && switched != nil {
		o.switched, _ = fieldsOf(switched)
		err = l.add(switched, path, place.inProject(path))
	}
	l.origins = append(l.origins, o)
	return err
}

// fieldsOf also reports whether an entry has members that mean nothing here.
func fieldsOf(entry jsonx.Value) (own fields, unknown bool) {
	members, _ := jsonx.Members(entry)
	own, known := fields{}, strings.Fields(stdioKeys+" "+secretKeys+" "+otherKeys)
	for _, member := range members {
		if at := slices.IndexFunc(known, func(key string) bool { return sameKey(key, member.Name) }); at < 0 {
			unknown = true
		} else if member.Value.Kind() != 'n' {
			own[known[at]] = member.Value
		}
	}
	return own, unknown
}

func (l *layers) add(value jsonx.Value, path string, inProject bool) (err error) {
	defer func() { l.broken = l.broken || err != nil }()
	if _, ok := jsonx.Members(value); !ok {
		return errors.New("it must be an object")
	}
	added, unknown := fieldsOf(value)
	l.unknown = l.unknown || unknown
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
	for _, synonyms := range []string{onOffKeys, "timeout requestTimeoutMs", "protocol protocolVersion"} {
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
	rest.drop(onOffKeys + " " + exposureKeys)
	return len(rest) == 0 && len(l.fields) > 0 && !l.unknown
}
