package setup

import (
	"context"
	"os"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

const (
	usualKey  = "mcpServers"
	vsCodeKey = "servers"
	// sharedMode is that of any file which is meant to be committed.
	sharedMode = 0o666
)

// addToShared adds what choose returns, which sees the file as it is under the lock.
func (p project) addToShared(ctx context.Context, choose func(servers.List) ([]jsonx.Member, error)) error {
	return config.EditJSON(ctx, p.SharedFile(), sharedMode, func(doc *config.Document) error {
		own, err := servers.ListIn(p.SharedFile(), doc)
		if err != nil {
			return err
		}
		entries, err := choose(own)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = doc.Set(entries[i].Value, own.Key, entries[i].Name)
		}
		return err
	})
}

func (p project) createShared(ctx context.Context) (created bool, err error) {
	err = config.EditJSON(ctx, p.SharedFile(), sharedMode, func(doc *config.Document) error {
		created = !exists(p.SharedFile())
		if !created {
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
