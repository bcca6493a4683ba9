package setup

import (
	"context"
	"fmt"
	"os"
	"strings"

	"archimedes/internal/config"
	"archimedes/internal/jsonx"
)

const (
	usualKey  = "mcpServers"
	vsCodeKey = "servers"
	// sharedMode is that of any file which is meant to be committed.
	sharedMode = 0o666
)

// shared is what .mcp.json holds.
type shared struct {
	names map[string]bool
	// listKey is as the file spells it: a second list would hide the first.
	listKey string
}

func (p project) sharedOf(top map[string]jsonx.Value) (shared, error) {
	own := shared{names: map[string]bool{}, listKey: usualKey}
	for key, list := range top {
		if strings.EqualFold(key, usualKey) {
			own.listKey = key
		} else if !strings.EqualFold(key, vsCodeKey) {
			continue
		}
		entries, err := entriesOf(p.SharedFile(), key, list)
		if err != nil {
			return shared{}, err
		}
		for _, entry := range entries {
			own.names[entry.Name] = true
		}
	}
	return own, nil
}

func entriesOf(path, key string, list jsonx.Value) ([]jsonx.Member, error) {
	entries, ok := jsonx.Members(list)
	if !ok {
		return nil, fmt.Errorf("%s: %s must be an object, with a member for each server", path, key)
	}
	return entries, nil
}

func (p project) readShared() (shared, error) {
	var top map[string]jsonx.Value
	if err := config.ReadJSON(p.SharedFile(), &top); err != nil {
		return shared{}, err
	}
	return p.sharedOf(top)
}

// addToShared adds what choose returns, which sees the file as it is under the lock.
func (p project) addToShared(ctx context.Context, choose func(shared) ([]jsonx.Member, error)) error {
	return config.EditJSON(ctx, p.SharedFile(), sharedMode, func(doc *config.Document) error {
		var top map[string]jsonx.Value
		if err := doc.Decode(&top); err != nil {
			return err
		}
		own, err := p.sharedOf(top)
		if err != nil {
			return err
		}
		entries, err := choose(own)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = doc.Set(entries[i].Value, own.listKey, entries[i].Name)
		}
		return err
	})
}

func (p project) createShared(ctx context.Context) (created bool, err error) {
	err = config.EditJSON(ctx, p.SharedFile(), sharedMode, func(doc *config.Document) error {
		if created = !exists(p.SharedFile()); !created {
			return nil
		}
		return doc.Set(struct{}{}, usualKey)
	})
	return created, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
