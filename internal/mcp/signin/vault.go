package signin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/zalando/go-keyring"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/tasks"
)

// The names and the layout of entries are those of pi-archimedes.
const (
	service = "pi-archimedes-mcp.oauth"
	// chunkRunes keeps an entry within the limits of Windows and macOS.
	chunkRunes = 1000
	maxChunks  = 200
	// keyringPatience leaves time to type the keyring's password.
	keyringPatience = 45 * time.Second
)

// record is what the keyring holds for a server.
type record struct {
	Tokens tokens `json:"tokens,omitzero"`
	// Client is set unless the client is a configured one.
	Client    client `json:"clientInfo,omitzero"`
	ServerURL string `json:"serverUrl"`
	// WantedScope is what the server found missing. The next sign-in, in any process, asks for it.
	WantedScope string `json:"wantedScope,omitempty"`
}

type tokens struct {
	Access  string `json:"accessToken"`
	Refresh string `json:"refreshToken,omitempty"`
	// ExpiresAt is in seconds since 1970, or 0 if it is not known.
	ExpiresAt float64 `json:"expiresAt,omitzero"`
	Scope     string  `json:"scope,omitempty"`
	Issuer    string  `json:"issuer,omitempty"`
}

func (t tokens) usable() bool {
	return t.Access != "" && (t.ExpiresAt == 0 || float64(time.Now().Unix()) < t.ExpiresAt)
}

// manifest stands in the place of a record that is kept in chunks.
type manifest struct {
	Version int    `json:"__chunks"`
	Count   int    `json:"chunkCount"`
	Digest  string `json:"chunkDigest"`
}

// secrets is a keyring.
type secrets interface {
	Get(service, account string) (string, error)
	Set(service, account, value string) error
	Delete(service, account string) error
}

type systemKeyring struct{}

func (systemKeyring) Get(service, account string) (string, error) {
	return keyring.Get(service, account)
}

func (systemKeyring) Set(service, account, value string) error {
	return keyring.Set(service, account, value)
}
func (systemKeyring) Delete(service, account string) error { return keyring.Delete(service, account) }

// vault is one server's place in the keyring. Its users hold the account's lock.
type vault struct {
	secrets secrets
	account string
}

func newVault(server string) vault { return vault{systemKeyring{}, "sha256-" + digest(server)} }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// load takes a damaged record for none, so that a sign-in replaces it.
func (v vault) load() (record, error) {
	value, chunks, err := v.head()
	for _, chunk := range chunks {
		piece, err := v.get(chunk)
		if piece == "" {
			return record{}, err
		}
		value += piece
	}
	var r record
	if jsonx.Unmarshal([]byte(value), &r) != nil {
		r = record{}
	}
	return r, err
}

// save writes the main entry after the new chunks, so that the old record or the new is whole at any time.
func (v vault) save(r record) error {
	_, stale, err := v.head()
	if err != nil {
		return err
	}
	value := string(jsonx.MustMarshal(r))
	if pieces := slices.Collect(slices.Chunk([]rune(value), chunkRunes)); len(pieces) > maxChunks {
		return errors.New("the tokens are too long for the keyring")
	} else if len(pieces) > 1 {
		m := manifest{Version: 1, Count: len(pieces), Digest: digest(value)[:16]}
		for i, chunk := range v.chunks(m) {
			if err := v.set(chunk, string(pieces[i])); err != nil {
				return err
			}
			stale = slices.DeleteFunc(stale, func(old string) bool { return old == chunk })
		}
		value = string(jsonx.MustMarshal(m))
	}
	if err := v.set(v.account, value); err != nil {
		return err
	}
	return v.delete(stale...)
}

func (v vault) remove() (existed bool, _ error) {
	value, chunks, err := v.head()
	if value == "" && chunks == nil {
		return false, err
	}
	return true, v.delete(append(chunks, v.account)...)
}

// checkWritable finds what a read does not, such as a keyring without a default collection.
func (v vault) checkWritable() error {
	if err := v.set(v.account+".check", "{}"); err != nil {
		return err
	}
	return v.delete(v.account + ".check")
}

// head returns the main entry, or else the names of the chunks that it stands for.
func (v vault) head() (value string, chunks []string, err error) {
	value, err = v.get(v.account)
	var m manifest
	if jsonx.Unmarshal([]byte(value), &m) == nil && m.Version == 1 && m.Count > 0 {
		return "", v.chunks(m), err
	}
	return value, nil, err
}

func (v vault) chunks(m manifest) (accounts []string) {
	for i := range min(m.Count, maxChunks) {
		accounts = append(accounts, fmt.Sprintf("%s.chunk.%s.%d", v.account, m.Digest, i))
	}
	return accounts
}

func (v vault) get(account string) (string, error) {
	return askKeyring(func() (string, error) { return v.secrets.Get(service, account) })
}

func (v vault) set(account, value string) error {
	_, err := askKeyring(func() (string, error) { return "", v.secrets.Set(service, account, value) })
	return err
}

func (v vault) delete(accounts ...string) error {
	for _, account := range accounts {
		if _, err := askKeyring(func() (string, error) { return "", v.secrets.Delete(service, account) }); err != nil {
			return err
		}
	}
	return nil
}

// askKeyring gives up on a call that waits at a prompt which nobody answers. A missing entry is no error.
func askKeyring(call func() (string, error)) (string, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), keyringPatience, errors.New("it did not answer"))
	defer cancel()
	value, err := tasks.Await(ctx, call)
	if err == nil || errors.Is(err, keyring.ErrNotFound) {
		return value, nil
	}
	advice := "unlock it"
	if runtime.GOOS == "linux" {
		advice = "start and unlock a Secret Service, such as GNOME Keyring"
	}
	return "", fmt.Errorf("the system keyring is unavailable or locked, and tokens are kept nowhere else: %s (%s)",
		advice, strings.TrimSpace(err.Error()))
}

// CheckKeyring says why the keyring cannot be read, if it cannot.
func CheckKeyring(ctx context.Context) error {
	_, err := tasks.Await(ctx, func() (string, error) { return keyring.Get(service, "doctor") })
	if errors.Is(err, keyring.ErrNotFound) {
		return nil
	}
	return err
}

// MaskStored has the set read a server's tokens before a command that asks the keyring for them. To read them sooner
// could bring up a prompt to unlock it.
func MaskStored(set *secret.Set, server string) {
	set.AddLoader("keyring "+server, func(ctx context.Context, line string) {
		asks := func(word string) bool { return strings.Contains(line, word) }
		if asks("pi-archimedes-mcp") || asks("secret-tool") || asks("dump-keychain") {
			r, _ := tasks.Await(ctx, newVault(server).load) // nor will the command get any
			set.Add(servers.SecretSource, r.Tokens.Access, r.Tokens.Refresh, r.Client.Secret)
		}
	})
}
